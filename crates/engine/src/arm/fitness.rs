//! What passes between an arm and its link, and whether it may move.

use menagerie_model::{Demand, Feedback, Trouble};

use super::Arm;
use super::limiter::Limiter;
use super::tether::Tether;
use crate::{LONGEST_UNEASED_GAP, TICK_MS};

/// Why a robot cannot be moved now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfit {
    /// Another server runs it.
    Remote,
    Stopped(Option<Trouble>),
    Disconnected,
    NotHomed,
    Homing,
    /// Its controller is not taking positions.
    NotReady,
    /// It has been edited or deleted since the source was checked against it.
    Changed,
}

impl Arm {
    /// Its link is closed or opened in the same tick.
    pub fn set_remote(&mut self, is_remote: bool) {
        if std::mem::replace(&mut self.is_remote, is_remote) != is_remote {
            self.tether.iter_mut().for_each(|tether| *tether = Tether::default());
        }
    }

    pub fn trouble(&self) -> Option<Trouble> {
        self.trouble
    }

    /// Without a link that reports, that of a robot which does as it is told.
    pub fn feedback(&self) -> Feedback {
        let ideal = Feedback {
            measured: self.is_located().then(|| *self.position()),
            homed: true,
            ready: true,
            ..Feedback::default()
        };
        self.tether.as_ref().map_or(ideal, |tether| tether.feedback)
    }

    pub fn is_located(&self) -> bool {
        !self.is_remote && self.tether.as_ref().is_none_or(|tether| tether.feedback.measured.is_some())
    }

    pub fn is_homing(&self) -> bool {
        self.wants_homing || self.tether.as_ref().is_some_and(Tether::is_homing)
    }

    pub fn fitness(&self) -> Result<(), Unfit> {
        Err(match &self.tether {
            _ if self.is_remote => Unfit::Remote,
            _ if self.frozen => Unfit::Stopped(self.trouble),
            _ if !self.is_located() => Unfit::Disconnected,
            _ if self.is_homing() => Unfit::Homing,
            Some(tether) if !tether.feedback.homed => Unfit::NotHomed,
            Some(tether) if !tether.is_engaged() => Unfit::NotReady,
            _ => return Ok(()),
        })
    }

    pub fn ask_for_homing(&mut self) {
        self.wants_homing = !self.is_homing() || self.wants_homing;
    }

    pub fn sense(&mut self, feedback: Feedback) {
        if let Some(tether) = &mut self.tether {
            tether.feedback = feedback;
        }
    }

    pub fn demand(&self) -> Demand {
        Demand {
            tick: self.ticks,
            joints: *self.position(),
            follow: self.tether.as_ref().is_none_or(Tether::is_engaged),
            stopped: self.frozen,
            homings: self.tether.as_ref().map_or(0, |tether| tether.homings),
        }
    }

    /// To be called before sources claim it. Gives what must latch it, if anything has newly gone wrong.
    pub fn check(&mut self, elapsed: u64) -> Option<Trouble> {
        let is_busy = self.is_moving() || self.holder.is_some();
        let gap = Trouble::Gap { milliseconds: elapsed * TICK_MS };
        let mut trouble = (elapsed > LONGEST_UNEASED_GAP && self.is_moving()).then_some(gap);
        if let Some(tether) = &mut self.tether {
            let dropped_out = tether.is_engaged() && !tether.is_ready();
            trouble = trouble
                .or(tether.feedback.trouble)
                .or((dropped_out && is_busy).then_some(Trouble::LinkLost))
                .or_else(|| tether.following_error(self.mechanism.following_error));
            let is_wanted = !self.frozen && !self.wants_homing && trouble.is_none();
            // With trouble it is not where we think, so it is left to its controller to halt it.
            if trouble.is_some() || dropped_out || (!is_wanted && tether.has_caught_up()) {
                tether.disengage();
            }
            if !tether.is_engaged() {
                self.offset.end();
                tether.homings = tether.homings.wrapping_add(std::mem::take(&mut self.wants_homing).into());
                let position = tether.feedback.measured.unwrap_or(*self.limiter.position());
                (self.limiter, self.approach) = (Limiter::resting_at(position), None);
                if tether.has_come_to_rest(&position) && is_wanted && tether.is_ready() {
                    tether.engage(position);
                }
            }
        }
        trouble.filter(|_| self.trouble.is_none())
    }

    /// Keeps the cause of its stop, until that is reset.
    pub fn blame(&mut self, trouble: Trouble) {
        self.trouble = Some(trouble);
    }
}
