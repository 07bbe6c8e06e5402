//! Telling when the controller's homing is over.

use std::time::{Duration, Instant};

use menagerie_formats::parol6::Status;
use menagerie_model::Joints;

/// Where homing ends.
const STANDBY: [f64; 6] = [90.0, -90.0, 180.0, 0.0, 0.0, 180.0];
const NEAR_DEGREES: f64 = 0.5;

/// Long enough for a search that starts at standby to have left it.
const SETTLING: Duration = Duration::from_secs(2);

const PATIENCE_FOR_ANSWER: Duration = Duration::from_secs(2);
const PATIENCE_FOR_END: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
enum Phase {
    Wanted,
    /// The controller is never asked twice, as a lost answer would then home the arm twice.
    Asked,
    Queued {
        index: i64,
    },
}

pub struct Homing {
    phase: Phase,
    began: Instant,
    at_standby_since: Option<Instant>,
}

impl Homing {
    pub fn new() -> Self {
        Self { phase: Phase::Wanted, began: Instant::now(), at_standby_since: None }
    }

    /// Gives true once, when the command is to be sent.
    pub fn should_ask(&mut self) -> bool {
        let wanted = matches!(self.phase, Phase::Wanted);
        if wanted {
            self.phase = Phase::Asked;
        }
        wanted
    }

    pub fn queued(&mut self, index: i64) {
        if matches!(self.phase, Phase::Asked) {
            self.phase = Phase::Queued { index };
        }
    }

    pub fn is_completed_in(&self, status: &Status) -> bool {
        matches!(self.phase, Phase::Queued { index } if status.completed >= index) && status.homed
    }

    /// Without the status, the only sign of success is that the arm comes to rest at standby.
    pub fn has_settled(&mut self, angles: &Joints) -> bool {
        let there = matches!(self.phase, Phase::Queued { .. })
            && angles.minus(&STANDBY[..].into()).largest() < NEAR_DEGREES;
        self.at_standby_since = there.then(|| self.at_standby_since.unwrap_or_else(Instant::now));
        self.at_standby_since.is_some_and(|since| since.elapsed() >= SETTLING)
    }

    pub fn is_overdue(&self) -> bool {
        let queued = matches!(self.phase, Phase::Queued { .. });
        self.began.elapsed() > if queued { PATIENCE_FOR_END } else { PATIENCE_FOR_ANSWER }
    }
}
