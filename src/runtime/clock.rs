//! The monotonic clock, and sleeping to a deadline on it.

pub use platform::{now, sleep_until};

#[cfg(target_os = "linux")]
mod platform {
    use std::time::Duration;

    use rustix::io::Errno;
    use rustix::thread::clock_nanosleep_absolute;
    use rustix::time::{ClockId, Timespec, clock_gettime};

    pub fn now() -> Duration {
        clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
    }

    pub fn sleep_until(deadline: Duration) {
        let Ok(deadline) = Timespec::try_from(deadline) else { return };
        while clock_nanosleep_absolute(ClockId::Monotonic, &deadline) == Err(Errno::INTR) {}
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::sync::LazyLock;
    use std::time::{Duration, Instant};

    pub fn now() -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }

    pub fn sleep_until(deadline: Duration) {
        std::thread::sleep(deadline.saturating_sub(now()));
    }
}
