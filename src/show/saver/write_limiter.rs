//! Spaces out writes, so that no show can wear out an SD card.

use std::time::Duration;

use tokio::time::Instant;

/// A few writes go at once, and then one in each `interval`.
pub struct WriteLimiter {
    interval: Duration,
    /// When every write so far will have been made up for.
    repaid_at: Option<Instant>,
}

impl WriteLimiter {
    const BURST: u32 = 20;

    pub fn new(interval: Duration) -> Self {
        Self { interval, repaid_at: None }
    }

    /// Counts a write, and says how long to wait before the next.
    pub fn spend(&mut self, now: Instant) -> Duration {
        let repaid_at =
            self.repaid_at.insert(self.repaid_at.map_or(now, |time| time.max(now)) + self.interval);
        repaid_at.duration_since(now).saturating_sub(self.interval * Self::BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_constant_change_makes_one_write_a_minute_after_a_burst() {
        let (mut limiter, start) = (WriteLimiter::new(Duration::from_secs(60)), Instant::now());
        let times = std::iter::successors(Some(start), |now| Some(*now + limiter.spend(*now)));
        let times: Vec<_> = times.take_while(|time| *time < start + Duration::from_secs(86_400)).collect();
        assert_eq!((times.iter().filter(|time| **time == start).count(), times.len()), (21, 1440 + 20));
    }
}
