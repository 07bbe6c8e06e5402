//! Deadlines on a fixed grid from time zero, which neither drift nor bunch up after a stall.

use std::time::Duration;

const SECOND: u128 = 1_000_000_000;

pub struct Ticker {
    per_second: u128,
    /// The grid point that is due next.
    next: u64,
    /// The one after the last that was taken.
    taken: u64,
}

impl Ticker {
    pub fn new(per_second: u32) -> Self {
        Self { per_second: per_second.max(1).into(), next: 0, taken: 0 }
    }

    pub fn due(&self) -> Duration {
        self.time_of(self.next)
    }

    pub fn period(&self) -> Duration {
        self.time_of(1)
    }

    /// When the beat that was last taken was due.
    pub fn latest(&self) -> Duration {
        self.time_of(self.taken.saturating_sub(1))
    }

    fn time_of(&self, beat: u64) -> Duration {
        Duration::from_nanos((u128::from(beat) * SECOND).div_ceil(self.per_second) as u64)
    }

    /// If a beat is due, how many have passed since the last: 1, unless some were missed.
    pub fn take(&mut self, now: Duration) -> Option<u64> {
        let position = now.as_nanos() * self.per_second;
        let (latest, past_it) = ((position / SECOND) as u64, position % SECOND);
        if latest < self.next {
            return None;
        }
        let missed_some = latest > self.next;
        self.next = latest + 1;
        // After a stall, wait for a beat that is nearly here rather than send two almost together.
        if missed_some && past_it > SECOND / 2 {
            return None;
        }
        Some(self.next - std::mem::replace(&mut self.taken, self.next))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken_at(milliseconds: &[u64]) -> Vec<Option<u64>> {
        let mut ticker = Ticker::new(50);
        milliseconds.iter().map(|now| ticker.take(Duration::from_millis(*now))).collect()
    }

    #[test]
    fn a_late_beat_does_not_move_the_next() {
        assert_eq!(taken_at(&[0, 19, 35, 39, 40]), [Some(1), None, Some(1), None, Some(1)]);
    }

    #[test]
    fn fault_11_a_stall_is_counted_and_never_made_up_in_a_burst() {
        assert_eq!(taken_at(&[0, 103, 104, 120]), [Some(1), Some(5), None, Some(1)]);
        assert_eq!(taken_at(&[0, 118, 119, 120]), [Some(1), None, None, Some(6)]);
    }

    #[test]
    fn a_rate_that_does_not_divide_a_second_does_not_drift() {
        let mut ticker = Ticker::new(44);
        (0..44 * 3600).for_each(|_| assert_eq!(ticker.take(ticker.due()), Some(1)));
        assert_eq!(ticker.due(), Duration::from_secs(3600));
    }
}
