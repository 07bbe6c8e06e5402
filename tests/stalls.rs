//! The harness's repeat after a stall. The test is alone in its program, because it stops its whole process.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use menagerie_harness::*;

/// Stops this process as a stalled host would.
fn stall() {
    let script = "kill -STOP $PPID; sleep 0.2; kill -CONT $PPID";
    assert!(Command::new("sh").args(["-c", script]).status().unwrap().success());
}

/// Gives how often the test ran, and whether it passed. `test` is given the number of its run, from 1.
fn runs_of(test: impl Fn(u32)) -> (u32, bool) {
    let runs = Cell::new(0);
    let counted = || {
        runs.update(|runs| runs + 1);
        test(runs.get());
    };
    let has_passed = catch_unwind(AssertUnwindSafe(|| repeat_if_stalled(counted))).is_ok();
    (runs.get(), has_passed)
}

#[test]
fn a_test_is_repeated_only_if_it_fails_during_a_stall() {
    let stall_and_fail = |until: u32| {
        move |run| {
            stall();
            assert!(run >= until);
        }
    };
    assert_eq!(runs_of(stall_and_fail(1)), (1, true));
    assert_eq!(runs_of(stall_and_fail(2)), (2, true));
    assert_eq!(runs_of(stall_and_fail(u32::MAX)), (3, false));
    // A real stall would rightly cause a repeat here.
    repeat_if_stalled(|| assert_eq!(runs_of(|run| assert!(run > 1)), (1, false)));
}
