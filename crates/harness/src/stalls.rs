//! Repeats a test that failed while the host stood still, and no other.
//!
//! A virtual machine can stop for over 100 ms, which rightly latches a moving arm. The watchers are threads of the
//! test, so a server that holds up its own ticks still fails.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

/// The shortest wait for a core that counts as a stall.
const STALL: Duration = Duration::from_millis(60);

const NAP: Duration = Duration::from_millis(5);

const MOST_RUNS: usize = 3;

/// Runs a test through [`repeat_if_stalled`]. Write `#[apply(stall_aware)]` above its `#[test]`.
#[macro_export]
macro_rules! stall_aware {
    ($(#[$attribute:meta])* fn $name:ident() $body:block) => {
        $(#[$attribute])*
        fn $name() {
            $crate::repeat_if_stalled(|| $body);
        }
    };
}

pub fn repeat_if_stalled(test: impl Fn()) {
    for _ in 1..MOST_RUNS {
        let (outcome, longest_wait) = watch(|| catch_unwind(AssertUnwindSafe(&test)));
        match outcome {
            Ok(()) => return,
            Err(failure) if longest_wait < STALL => resume_unwind(failure),
            Err(_) => {
                let name = thread::current().name().unwrap_or("a test").to_owned();
                // The test runner would hide `eprintln!` once the test passes.
                let notice =
                    format!("{name} failed while the host stalled for {longest_wait:.0?}; repeating it\n");
                std::io::stderr().write_all(notice.as_bytes()).unwrap();
            }
        }
    }
    test();
}

/// Gives the outcome of `work`, and the longest that a thread on any core overslept meanwhile.
fn watch<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let is_over = &AtomicBool::new(false);
    thread::scope(|scope| {
        let watcher = |core| {
            let mut woke = Instant::now();
            scope.spawn(move || {
                pin_to(core);
                let mut longest = Duration::ZERO;
                loop {
                    let is_last = is_over.load(Relaxed);
                    thread::sleep(NAP);
                    let before = std::mem::replace(&mut woke, Instant::now());
                    longest = longest.max((woke - before).saturating_sub(NAP));
                    if is_last {
                        return longest;
                    }
                }
            })
        };
        let watchers: Vec<_> = (0..thread::available_parallelism().unwrap().get()).map(watcher).collect();
        let outcome = work();
        is_over.store(true, Relaxed);
        (outcome, watchers.into_iter().map(|watcher| watcher.join().unwrap()).max().unwrap())
    })
}

/// A hypervisor can stop one core alone, so each of those that the process may use has its own watcher.
#[cfg(target_os = "linux")]
fn pin_to(nth_core: usize) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let (allowed, mut one) = (sched_getaffinity(None).unwrap(), CpuSet::new());
    one.set((0..CpuSet::MAX_CPU).filter(|core| allowed.is_set(*core)).nth(nth_core).unwrap());
    sched_setaffinity(None, &one).unwrap();
}

#[cfg(not(target_os = "linux"))]
fn pin_to(_: usize) {}
