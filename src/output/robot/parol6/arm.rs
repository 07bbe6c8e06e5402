//! What is known of the arm, from answers and from the status.

use menagerie_formats::parol6::{Failure, Request, Status};
use menagerie_model::{Joints, LatchCause};

use crate::output::robot::interlock::Interlock;

const EMERGENCY_STOP: LatchCause = LatchCause::Controller("its emergency stop is pressed");

/// What is asked of a controller that sends no status. Angles go stale soonest, and then the emergency stop.
const POLLS: [Request; 10] = {
    use Request::{Angles, Inputs, IsSimulator, Ping, StandingError};
    [Ping, Angles, Inputs, IsSimulator, Angles, Inputs, StandingError, Angles, Inputs, Angles]
};

/// A controller that sends its status is only asked whether commands get through to an arm.
const CHECKS: [Request; 2] = [Request::Ping, Request::IsSimulator];

/// Each `None` is not known yet.
#[derive(Default)]
pub struct Arm {
    pub angles: Option<Joints>,
    pub emergency_stop: Option<bool>,
    pub has_hardware: Option<bool>,
    pub is_simulated: Option<bool>,
    pub homed: bool,
    error: Option<Option<Failure>>,
    questions: usize,
}

impl Arm {
    pub fn next_question(&mut self, has_status: bool) -> Request {
        let round = if has_status { &CHECKS[..] } else { &POLLS };
        let question = round[self.questions % round.len()];
        self.questions = self.questions.wrapping_add(1);
        question
    }

    pub fn is_known(&self) -> bool {
        let is_there = self.has_hardware == Some(true) || self.is_simulated == Some(true);
        is_there && self.angles.is_some() && self.emergency_stop.is_some() && self.error.is_some()
    }

    pub fn is_missing(&self) -> bool {
        (self.has_hardware, self.is_simulated) == (Some(false), Some(false))
    }

    pub fn note_status(&mut self, status: Status, interlock: &mut Interlock) {
        (self.angles, self.homed) = (Some(status.angles), status.homed);
        self.emergency_stop = Some(status.emergency_stop);
        self.guard(interlock);
        self.note_error(status.error, interlock);
    }

    /// Until the arm is known, a link that was lost stays so, and inputs may only be the controller's defaults.
    pub fn guard(&self, interlock: &mut Interlock) {
        if self.is_known() {
            interlock.set_hazard((self.emergency_stop == Some(true)).then_some(EMERGENCY_STOP));
        }
    }

    /// An error latches once, when it appears. The controller may keep it until the next motion, so to wait for it
    /// to go would be to wait for ever.
    pub fn note_error(&mut self, error: Option<Failure>, interlock: &mut Interlock) {
        if let Some(failure) = error.as_ref().filter(|_| self.error.as_ref() != Some(&error)) {
            fail(failure, interlock);
        }
        self.error = Some(error);
    }
}

pub fn fail(Failure { code, title, .. }: &Failure, interlock: &mut Interlock) {
    tracing::warn!("a PAROL6 controller reports error {code}, {title:?}");
    interlock.trip(LatchCause::Controller(match code {
        30 => "its homing timed out",
        35 => "its controller says that it is not homed",
        41..=43 => "its controller did not understand a command, and may be another release",
        50 => "its controller is in a protective stop",
        51 => "its emergency stop was pressed",
        52 => "its controller lost the serial port",
        54 => "its controller foresaw a collision",
        _ => "its controller reported an error",
    }));
}
