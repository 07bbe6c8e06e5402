//! What `docs/faults.md` promises. These run as root under `scripts/isolated`, side by side.

mod clients;
mod contract;
mod crashes;
mod disk;
mod log;
mod panics;
mod postgres;
mod soak;
mod suspension;
mod witness;

pub use witness::assert_counts_on;

use menagerie_harness::*;

use crate::isolated::ensure_isolation;

fn is_long() -> bool {
    match std::env::var("TEST_FAULTS").as_deref() {
        Ok("long") => true,
        Ok("short" | "") | Err(_) => false,
        Ok(other) => panic!("TEST_FAULTS is short or long, not {other}"),
    }
}

fn short_or_long<T>(short: T, long: T) -> T {
    if is_long() { long } else { short }
}

fn setup(settings: &str) -> Setup {
    ensure_isolation();
    Setup::new(settings)
}

/// A debug build that panics where [`plant_panic`] says.
pub fn with_fail_points(mut setup: Setup) -> Setup {
    setup.variables.push(("TEST_FAIL_POINTS", setup.folder.path().into()));
    setup
}

pub fn plant_panic(server: &Server, fail_point: &str) {
    std::fs::write(server.setup.path(fail_point), "").unwrap();
}

/// The exit code of a server that ends by itself.
fn exit_code(server: &mut Server) -> Option<i32> {
    eventually("the process has ended", || server.process.0.try_wait().unwrap().is_some());
    server.process.0.wait().unwrap().code()
}
