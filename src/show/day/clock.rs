//! A wall clock that may jump, as a board's does when it has no battery and finds the network.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// A firing that was missed by no more than this still happens, and a step back of no more is waited out.
pub const GRACE: SignedDuration = SignedDuration::from_mins(5);

const MOST_STRETCHES: usize = 32;

/// The stretches of time that have been looked at, each from after its first instant to its last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen(Vec<[Timestamp; 2]>);

impl Seen {
    /// Adds a stretch, and gives the parts of it that are new.
    fn add(&mut self, [start, end]: [Timestamp; 2]) -> Vec<[Timestamp; 2]> {
        let mut touched: Vec<_> = self.0.extract_if(.., |[from, to]| *from <= end && start <= *to).collect();
        touched.sort();
        let (mut new, mut next) = (Vec::new(), start);
        for [from, to] in touched.iter().chain([&[end, end]]) {
            new.extend((next < *from).then_some([next, *from]));
            next = next.max(*to);
        }
        if self.0.len() >= MOST_STRETCHES {
            self.0.remove(0);
        }
        self.0.push([touched.first().map_or(start, |[from, _]| start.min(*from)), next]);
        new
    }
}

pub struct CronClock {
    latest: Timestamp,
    seen: Seen,
}

pub struct Reading {
    /// The time that opening hours go by.
    pub now: Timestamp,
    /// The recent time that no reading has had before, in this run or an earlier one. Firings go by it.
    pub new: Vec<[Timestamp; 2]>,
}

impl CronClock {
    pub fn new(seen: Seen) -> Self {
        Self { latest: Timestamp::MIN, seen }
    }

    pub fn read(&mut self, wall: Timestamp) -> Reading {
        // Otherwise a small correction just after opening would close the show and open it again.
        if !(SignedDuration::ZERO..=GRACE).contains(&self.latest.duration_since(wall)) {
            self.latest = wall;
        }
        let start = self.latest.checked_sub(GRACE).unwrap_or(self.latest);
        Reading { now: self.latest, new: self.seen.add([start, self.latest]) }
    }

    pub fn seen(&self) -> Seen {
        self.seen.clone()
    }

    pub fn seen_to_end_of_minute(&self) -> Seen {
        let mut seen = self.seen.clone();
        let last_second = Timestamp::from_second(self.latest.as_second().div_euclid(60) * 60 + 59);
        seen.add([self.latest, last_second.unwrap_or(self.latest).max(self.latest)]);
        seen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> Timestamp {
        format!("2027-06-01T{time}Z").parse().unwrap()
    }

    /// At which of these readings something that is due at 18:00 fires.
    fn firings(clock: &mut CronClock, readings: &[&'static str]) -> Vec<&'static str> {
        let is_due = |[from, to]: &[Timestamp; 2]| *from < at("18:00") && at("18:00") <= *to;
        readings.iter().copied().filter(|time| clock.read(at(time)).new.iter().any(is_due)).collect()
    }

    #[test]
    fn a_jump_neither_skips_a_recent_firing_nor_repeats_one() {
        let fresh = |readings| firings(&mut CronClock::new(Seen::default()), readings);
        assert_eq!(fresh(&["17:59:59", "18:00", "18:00:01"]), ["18:00"]);
        assert_eq!(fresh(&["09:00", "18:03", "18:04"]), ["18:03"]);
        assert_eq!(fresh(&["09:00", "18:30"]), [""; 0]);
        assert_eq!(fresh(&["17:59", "18:01", "17:00", "17:58", "18:00:30", "18:02"]), ["18:01"]);
        // A clock that was far ahead for a while must not silence the time in between.
        assert_eq!(fresh(&["23:00", "17:59", "18:00:02"]), ["18:00:02"]);
    }

    #[test]
    fn a_restart_with_a_stale_clock_remembers_what_has_fired() {
        let mut clock = CronClock::new(Seen::default());
        assert_eq!(firings(&mut clock, &["17:59:30"]), [""; 0]);
        assert_eq!(firings(&mut CronClock::new(clock.seen_to_end_of_minute()), &["18:02"]), ["18:02"]);
        assert_eq!(firings(&mut clock, &["18:00"]), ["18:00"]);
        assert_eq!(
            firings(&mut CronClock::new(clock.seen()), &["17:20", "17:59", "18:00", "18:02"]),
            [""; 0]
        );
    }

    #[test]
    fn a_small_step_back_is_waited_out_and_a_large_one_is_followed() {
        let mut clock = CronClock::new(Seen::default());
        let told = ["18:00:01", "17:59:50", "18:00:02", "12:00"].map(|time| clock.read(at(time)).now);
        assert_eq!(told, ["18:00:01", "18:00:01", "18:00:02", "12:00"].map(at));
    }
}
