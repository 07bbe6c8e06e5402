//! What the engine knows of a robot that reports where it is.

use menagerie_model::{Feedback, Joints, LatchCause};

/// A robot may be this many ticks behind what it was sent: 300 ms.
const LAG: usize = 15;

/// A robot is at rest once no joint has moved by more than this much for this many ticks.
const STILLNESS: (f64, u8) = (0.05, 5);

#[derive(Default)]
pub struct FeedbackTracker {
    pub feedback: Feedback,
    /// While the robot follows us, what it was sent in the last ticks. Otherwise we follow the robot.
    sent: Option<[Joints; LAG]>,
    /// How often its controller has been asked to home it.
    pub homings: u32,
    /// Where it has been measured for how many ticks.
    rest: (Joints, u8),
}

impl FeedbackTracker {
    pub fn is_engaged(&self) -> bool {
        self.sent.is_some()
    }

    pub fn is_homing(&self) -> bool {
        self.feedback.homings != self.homings
    }

    pub fn is_ready(&self) -> bool {
        self.feedback.ready && self.feedback.measured.is_some() && !self.is_homing()
    }

    /// Counts one tick of a robot that is not engaged. One that is still halting must not be held back.
    pub fn has_come_to_rest(&mut self, measured: &Joints) -> bool {
        let is_still = measured.minus(&self.rest.0).largest() <= STILLNESS.0;
        self.rest = if is_still { (self.rest.0, self.rest.1.saturating_add(1)) } else { (*measured, 0) };
        self.rest.1 >= STILLNESS.1
    }

    /// Whether it has had the time to get to where it was last sent.
    pub fn has_caught_up(&self) -> bool {
        self.sent.iter().all(|sent| sent.iter().all(|position| *position == sent[0]))
    }

    pub fn engage(&mut self, position: Joints) {
        (self.sent, self.rest.1) = (Some([position; LAG]), 0);
    }

    pub fn disengage(&mut self) {
        self.sent = None;
    }

    pub fn note_sent(&mut self, tick: u64, position: Joints) {
        if let Some(sent) = &mut self.sent {
            sent[(tick % LAG as u64) as usize] = position;
        }
    }

    /// A joint that is further than `tolerance` from everywhere that it has lately been sent.
    pub fn following_error(&self, tolerance: f64) -> Option<LatchCause> {
        let sent = self.sent.as_ref()?;
        self.feedback.measured?.iter().enumerate().find_map(|(joint, measured)| {
            let offsets = || sent.iter().map(|position| measured - position[joint]);
            let error =
                offsets().fold(f64::INFINITY, f64::min).max(-offsets().fold(f64::NEG_INFINITY, f64::max));
            (error > tolerance).then_some(LatchCause::FollowingError { joint, error })
        })
    }
}
