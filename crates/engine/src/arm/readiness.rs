//! What passes between an arm and its link, and whether it may move.

use menagerie_model::{Demand, Feedback, LatchCause};

use super::Arm;
use super::feedback::FeedbackTracker;
use super::limiter::Limiter;
use crate::{LONGEST_UNEASED_GAP, TICK_MS};

/// Why a robot cannot be moved now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NotReady {
    /// Another server runs it.
    Remote,
    Stopped(Option<LatchCause>),
    Disconnected,
    NotHomed,
    Homing,
    /// The robot's controller is not taking positions.
    Controller,
    /// The robot has been edited or deleted since the source was checked against it.
    Changed,
}

impl Arm {
    /// The robot's link is closed or opened in the same tick.
    pub fn set_remote(&mut self, is_remote: bool) {
        if std::mem::replace(&mut self.is_remote, is_remote) != is_remote
            && let Some(tracker) = &mut self.tracker
        {
            *tracker = FeedbackTracker::default();
        }
    }

    pub fn trouble(&self) -> Option<LatchCause> {
        self.trouble
    }

    /// A robot whose link reports nothing is taken to do as it is told.
    pub fn feedback(&self) -> Feedback {
        let ideal = Feedback {
            measured: self.is_located().then(|| *self.position()),
            homed: true,
            ready: true,
            ..Feedback::default()
        };
        self.tracker.as_ref().map_or(ideal, |tracker| tracker.feedback)
    }

    pub fn is_located(&self) -> bool {
        !self.is_remote && self.tracker.as_ref().is_none_or(|tracker| tracker.feedback.measured.is_some())
    }

    pub fn is_homing(&self) -> bool {
        self.wants_homing || self.tracker.as_ref().is_some_and(FeedbackTracker::is_homing)
    }

    pub fn readiness(&self) -> Result<(), NotReady> {
        Err(match &self.tracker {
            _ if self.is_remote => NotReady::Remote,
            _ if self.frozen => NotReady::Stopped(self.trouble),
            _ if !self.is_located() => NotReady::Disconnected,
            _ if self.is_homing() => NotReady::Homing,
            Some(tracker) if !tracker.feedback.homed => NotReady::NotHomed,
            Some(tracker) if !tracker.is_engaged() => NotReady::Controller,
            _ => return Ok(()),
        })
    }

    pub fn ask_for_homing(&mut self) {
        self.wants_homing = !self.is_homing() || self.wants_homing;
    }

    pub fn sense(&mut self, feedback: Feedback) {
        if let Some(tracker) = &mut self.tracker {
            tracker.feedback = feedback;
        }
    }

    pub fn demand(&self) -> Demand {
        Demand {
            tick: self.ticks,
            joints: *self.position(),
            follow: self.tracker.as_ref().is_none_or(FeedbackTracker::is_engaged),
            stopped: self.frozen,
            homings: self.tracker.as_ref().map_or(0, |tracker| tracker.homings),
        }
    }

    /// Opens the arm's tick, and gives what must latch it, if anything has newly gone wrong.
    pub fn check(&mut self, elapsed: u64) -> Option<LatchCause> {
        let is_busy = self.is_moving() || self.holder.is_some();
        let gap = LatchCause::Gap { milliseconds: elapsed * TICK_MS };
        let mut trouble = (elapsed > LONGEST_UNEASED_GAP && self.is_moving()).then_some(gap);
        if let Some(tracker) = &mut self.tracker {
            let dropped_out = tracker.is_engaged() && !tracker.is_ready();
            trouble = trouble
                .or(tracker.feedback.trouble)
                .or((dropped_out && is_busy).then_some(LatchCause::LinkLost))
                .or_else(|| tracker.following_error(self.mechanism.following_error));
            let is_wanted = !self.frozen && !self.wants_homing && trouble.is_none();
            // A robot in trouble is not where we think, so its controller is left to halt it.
            if trouble.is_some() || dropped_out || (!is_wanted && tracker.has_caught_up()) {
                tracker.disengage();
            }
            if !tracker.is_engaged() {
                self.offset.end();
                tracker.homings = tracker.homings.wrapping_add(std::mem::take(&mut self.wants_homing).into());
                let position = tracker.feedback.measured.unwrap_or(*self.limiter.position());
                (self.limiter, self.approach) = (Limiter::resting_at(position), None);
                if tracker.has_come_to_rest(&position) && is_wanted && tracker.is_ready() {
                    tracker.engage(position);
                }
            }
        }
        trouble.filter(|_| self.trouble.is_none())
    }

    /// Keeps the cause of its stop, until that is reset.
    pub fn blame(&mut self, trouble: LatchCause) {
        self.trouble = Some(trouble);
    }
}
