//! How long before its deadline a tick is worked out, so that its packets leave on the beat however long that takes.

use std::time::Duration;

/// Every moment of a head start delays live frames.
const MOST: Duration = Duration::from_millis(8);

const MARGIN: Duration = Duration::from_micros(50);

pub struct HeadStart(Duration);

impl Default for HeadStart {
    fn default() -> Self {
        Self(10 * MARGIN)
    }
}

impl HeadStart {
    pub fn get(&self) -> Duration {
        self.0
    }

    /// The head start grows within a few ticks, though not far for one stall, and halves in 14 s.
    pub fn learn(&mut self, needed: Duration) {
        let wanted = (needed + needed / 4 + MARGIN).min(self.0 + self.0 / 2).min(MOST);
        self.0 = wanted.max(self.0 - self.0 / 1000);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_work_and_forgets_a_stall() {
        let mut head_start = HeadStart::default();
        let mut after = |ticks: u32, microseconds| {
            (0..ticks).for_each(|_| head_start.learn(Duration::from_micros(microseconds)));
            head_start.get().as_micros()
        };
        assert_eq!(
            [after(6, 2000), after(5000, 200), after(1, 5_000_000), after(500, 200)],
            [2550, 300, 450, 300]
        );
        assert_eq!(after(50, 30_000), 8000);
    }
}
