//! Whether a trigger, or any of a group, may fire now. It has no clock of its own.

use std::collections::VecDeque;
use std::time::Duration;

use menagerie_engine::StopCount;
use menagerie_model::{Id, Trigger, WhileBusy, limits};
use tokio::time::Instant;

use super::firing::{Cause, Hindrance};

/// A firing keeps the count of stops at its arrival, however long it queues.
#[derive(Debug, PartialEq)]
pub struct Arrival {
    pub trigger: Id,
    pub cause: Cause,
    pub count: StopCount,
}

/// When a trigger's input last changed, either way.
#[derive(Default)]
pub struct Debounce(Option<Instant>);

impl Debounce {
    /// Notes a change of the input, and says whether that had been quiet for long enough.
    pub fn note(&mut self, trigger: &Trigger, now: Instant) -> bool {
        left(self.0.replace(now), trigger.debounce_ms, now).is_zero()
    }
}

/// `T` is whatever a firing has started.
pub struct Gate<T> {
    phase: Phase<T>,
    queue: VecDeque<Arrival>,
    ended_at: Option<Instant>,
    /// Counts the starts, so that whoever watches a run can tell that it has been replaced.
    turn: u64,
}

enum Phase<T> {
    Free,
    Starting,
    Running(T),
}

/// The right to start. It must be followed by [`Gate::started`].
#[derive(Debug, PartialEq)]
pub struct Grant<T> {
    pub number: u64,
    /// What a restart has to end first.
    pub replaces: Option<T>,
}

#[derive(Debug, PartialEq)]
pub enum Admission<T> {
    Start(Grant<T>),
    Queued,
}

impl<T> Default for Gate<T> {
    fn default() -> Self {
        Self { phase: Phase::Free, queue: VecDeque::new(), ended_at: None, turn: 0 }
    }
}

fn left(since: Option<Instant>, milliseconds: Option<u32>, now: Instant) -> Duration {
    let length = Duration::from_millis(milliseconds.unwrap_or(0).into());
    since.map_or(Duration::ZERO, |since| length.saturating_sub(now.saturating_duration_since(since)))
}

impl<T> Gate<T> {
    pub fn admit(
        &mut self,
        trigger: &Trigger,
        cooldown_ms: Option<u32>,
        arrival: Arrival,
        now: Instant,
    ) -> Result<Admission<T>, Hindrance> {
        match (trigger.while_busy.unwrap_or_default(), &self.phase) {
            (_, Phase::Free) if self.queue.is_empty() => {
                let is_cool = self.cooldown_left(cooldown_ms, now).is_zero();
                is_cool.then(|| Admission::Start(self.grant())).ok_or(Hindrance::Cooldown)
            }
            (WhileBusy::Restart, Phase::Running(_)) => Ok(Admission::Start(self.grant())),
            (WhileBusy::Ignore | WhileBusy::Restart, _) => Err(Hindrance::Busy),
            (WhileBusy::Queue, _) if self.queue.len() >= limits::QUEUED_FIRINGS => Err(Hindrance::QueueFull),
            (WhileBusy::Queue, _) => {
                self.queue.push_back(arrival);
                Ok(Admission::Queued)
            }
        }
    }

    fn grant(&mut self) -> Grant<T> {
        self.turn += 1;
        let replaces = match std::mem::replace(&mut self.phase, Phase::Starting) {
            Phase::Running(run) => Some(run),
            Phase::Free | Phase::Starting => None,
        };
        Grant { number: self.turn, replaces }
    }

    /// A firing that started nothing costs no cooldown.
    pub fn started(&mut self, run: Option<T>) {
        self.phase = run.map_or(Phase::Free, Phase::Running);
    }

    /// False if a restart has taken this turn's place.
    pub fn ended(&mut self, turn: u64, now: Instant) -> bool {
        if turn == self.turn && matches!(self.phase, Phase::Running(_)) {
            (self.phase, self.ended_at) = (Phase::Free, Some(now));
        }
        turn == self.turn
    }

    /// The firing that has waited longest, for whoever had this turn and has let the cooldown pass.
    pub fn next_after(&mut self, turn: u64) -> Option<(Arrival, Grant<T>)> {
        let arrival = self.queue.pop_front_if(|_| turn == self.turn)?;
        Some((arrival, self.grant()))
    }

    /// Drops the queued firings of one trigger, or of all.
    pub fn drop_queue(&mut self, trigger: Option<&Id>) {
        self.queue.retain(|arrival| trigger.is_some_and(|it| *it != arrival.trigger));
    }

    pub fn is_busy(&self) -> bool {
        !matches!(self.phase, Phase::Free)
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    pub fn cooldown_left(&self, cooldown_ms: Option<u32>, now: Instant) -> Duration {
        left(self.ended_at.filter(|_| !self.is_busy()), cooldown_ms, now)
    }
}

#[cfg(test)]
mod tests {
    use menagerie_model::Document;
    use serde_json::json;

    use super::*;

    struct Rig(Gate<&'static str>, Trigger, Instant);

    impl Rig {
        fn new(while_busy: &str) -> Self {
            let trigger = json!({"name": "door", "do": [{"play": "boo"}], "cooldown_ms": 1000, "debounce_ms": 50, "while_busy": while_busy});
            let mut rig =
                Self(Gate::default(), Trigger::read(trigger.to_string().as_bytes()).unwrap(), Instant::now());
            assert_eq!(rig.admit(0), start(1, None));
            rig
        }

        fn at(&self, milliseconds: u64) -> Instant {
            self.2 + Duration::from_millis(milliseconds)
        }

        fn admit(&mut self, milliseconds: u64) -> Result<Admission<&'static str>, Hindrance> {
            let now = self.at(milliseconds);
            self.0.admit(&self.1, self.1.cooldown_ms, arrival(), now)
        }
    }

    fn arrival() -> Arrival {
        Arrival { trigger: Id::derived_from("door"), cause: Cause::Request, count: StopCount::default() }
    }

    fn start(number: u64, replaces: Option<&str>) -> Result<Admission<&str>, Hindrance> {
        Ok(Admission::Start(Grant { number, replaces }))
    }

    #[test]
    fn the_cooldown_runs_from_the_end_and_not_from_a_failure() {
        let mut rig = Rig::new("ignore");
        rig.0.started(Some("scene"));
        assert_eq!(rig.admit(4000), Err(Hindrance::Busy));
        assert!(rig.0.ended(1, rig.at(5000)));
        assert_eq!([rig.admit(5999), rig.admit(6000)], [Err(Hindrance::Cooldown), start(2, None)]);
        rig.0.started(None);
        assert!(rig.0.ended(2, rig.at(6001)));
        assert_eq!(rig.admit(6002), start(3, None));
    }

    #[test]
    fn a_restart_takes_the_run_over_but_not_while_it_is_being_started() {
        let mut rig = Rig::new("restart");
        assert_eq!(rig.admit(1), Err(Hindrance::Busy));
        rig.0.started(Some("first"));
        assert_eq!(rig.admit(100), start(2, Some("first")));
        rig.0.started(Some("second"));
        assert!(!rig.0.ended(1, rig.at(120)) && rig.0.is_busy());
    }

    #[test]
    fn a_queue_is_bounded_and_cannot_be_jumped() {
        let mut rig = Rig::new("queue");
        rig.0.started(Some("first"));
        assert!((0..limits::QUEUED_FIRINGS).all(|_| rig.admit(10) == Ok(Admission::Queued)));
        rig.0.ended(1, rig.at(500));
        assert_eq!(rig.admit(2000), Err(Hindrance::QueueFull));
        assert_eq!(rig.0.next_after(1), Some((arrival(), Grant { number: 2, replaces: None })));
        assert_eq!((rig.0.next_after(1), rig.0.queued()), (None, limits::QUEUED_FIRINGS - 1));
    }

    #[test]
    fn a_contact_that_bounces_counts_once_for_each_quiet_spell() {
        let (Rig(_, trigger, start), mut debounce) = (Rig::new("ignore"), Debounce::default());
        let quiet =
            [0, 5, 40, 80, 130, 179].map(|time| debounce.note(&trigger, start + Duration::from_millis(time)));
        assert_eq!(quiet, [true, false, false, false, true, false]);
    }
}
