//! The link's own latch: after any trouble nothing moves until the engine has stopped, and been reset.

use menagerie_model::{Demand, LatchCause};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Clear,
    /// The engine has yet to stop.
    Tripped(LatchCause),
    /// The engine has stopped, and has yet to be reset.
    Acknowledged(LatchCause),
}

#[derive(Default)]
pub struct Interlock {
    state: State,
    hazard: Option<LatchCause>,
}

impl Interlock {
    /// Notes trouble that has happened, and is over.
    pub fn trip(&mut self, trouble: LatchCause) {
        if !matches!(self.state, State::Tripped(_)) {
            self.state = State::Tripped(trouble);
        }
    }

    /// Notes trouble that lasts until this is called with `None`.
    pub fn set_hazard(&mut self, hazard: Option<LatchCause>) {
        if let Some(trouble) = hazard.filter(|_| hazard != self.hazard) {
            self.trip(trouble);
        }
        self.hazard = hazard;
    }

    pub fn see(&mut self, demand: &Demand) {
        self.state = match self.state {
            State::Tripped(trouble) if demand.stopped => State::Acknowledged(trouble),
            // An engine that follows at once was reset before it heard of the trouble.
            State::Acknowledged(trouble) if !demand.stopped && demand.follow => State::Tripped(trouble),
            State::Acknowledged(_) if !demand.stopped => self.hazard.map_or(State::Clear, State::Tripped),
            unchanged => unchanged,
        };
    }

    /// Whether the robot may move.
    pub fn is_clear(&self) -> bool {
        self.state == State::Clear
    }

    /// What to tell the engine.
    pub fn trouble(&self) -> Option<LatchCause> {
        match self.state {
            State::Tripped(trouble) => self.hazard.or(Some(trouble)),
            State::Clear | State::Acknowledged(_) => self.hazard,
        }
    }

    /// Why the robot may not move.
    pub fn cause(&self) -> Option<LatchCause> {
        match self.state {
            State::Clear => None,
            State::Tripped(trouble) | State::Acknowledged(trouble) => Some(trouble),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TROUBLE: LatchCause = LatchCause::LinkLost;

    /// Whether the interlock is then clear, and what it reports.
    fn after(interlock: &mut Interlock, stopped: bool, follow: bool) -> (bool, Option<LatchCause>) {
        interlock.see(&Demand { stopped, follow, ..Demand::default() });
        (interlock.is_clear(), interlock.trouble())
    }

    #[test]
    fn passing_trouble_is_repeated_until_the_stop_and_bars_motion_until_the_reset() {
        let interlock = &mut Interlock::default();
        assert_eq!(after(interlock, true, true), (true, None));
        interlock.trip(TROUBLE);
        assert_eq!(after(interlock, false, false), (false, Some(TROUBLE)));
        assert_eq!(after(interlock, true, true), (false, None));
        assert_eq!(after(interlock, false, false), (true, None));
    }

    #[test]
    fn a_hazard_outlasts_a_reset_and_its_end_is_no_reset() {
        let interlock = &mut Interlock::default();
        interlock.set_hazard(Some(TROUBLE));
        assert_eq!(after(interlock, true, false), (false, Some(TROUBLE)));
        assert_eq!(after(interlock, false, false), (false, Some(TROUBLE)));
        interlock.set_hazard(None);
        assert_eq!(after(interlock, false, false), (false, Some(TROUBLE)));
        assert_eq!(after(interlock, true, false), (false, None));
        assert_eq!(after(interlock, false, false), (true, None));
    }

    #[test]
    fn trouble_that_crosses_a_reset_is_not_lost() {
        let interlock = &mut Interlock::default();
        interlock.trip(TROUBLE);
        after(interlock, true, false);
        assert_eq!(after(interlock, false, true), (false, Some(TROUBLE)));
    }
}
