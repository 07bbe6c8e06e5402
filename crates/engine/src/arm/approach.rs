//! An arm's crossfade: a straight, jerk-limited move from rest to where a new source starts.

use menagerie_model::{Axis, Joints};
use menagerie_motion::{Rates, SCurve};

use crate::TICK_SECONDS;

/// Of each joint's speed and acceleration. Nobody has drawn this move, so it is not made at full tilt.
const SHARE: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Approach {
    pub goal: Joints,
    travel: Joints,
    curve: SCurve,
    ticks: u64,
}

impl Approach {
    /// The two must differ.
    pub fn new(from: &Joints, goal: Joints, axes: &[Axis]) -> Self {
        let travel = goal.minus(from);
        Self { goal, travel, curve: SCurve::new(Rates::along(&travel, axes).scaled(SHARE, SHARE)), ticks: 0 }
    }

    pub fn advance(&mut self) -> Joints {
        self.ticks += 1;
        self.goal.plus(self.curve.progress(self.ticks as f64 * TICK_SECONDS) - 1.0, &self.travel)
    }

    pub fn is_over(&self) -> bool {
        self.ticks as f64 * TICK_SECONDS >= self.curve.seconds()
    }
}
