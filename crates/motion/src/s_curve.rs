//! The quickest move from rest to rest under limits on speed, acceleration and jerk.

use menagerie_model::{Axis, Joints};

/// Limits on progress along a path.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub speed: f64,
    pub accel: f64,
    pub jerk: f64,
}

impl Rates {
    /// Gives the rates for a straight line in joint space, on which progress runs from 0 to 1. Some joint must move.
    pub fn along(travel: &Joints, axes: &[Axis]) -> Self {
        let tightest = |limit: fn(&Axis) -> f64| {
            let each = axes.iter().zip(travel.iter()).map(|(axis, distance)| limit(axis) / distance.abs());
            each.fold(f64::INFINITY, f64::min)
        };
        Self {
            speed: tightest(|axis| axis.max_speed),
            accel: tightest(|axis| axis.max_accel),
            jerk: tightest(|axis| axis.max_jerk),
        }
    }

    pub fn scaled(self, speed: f64, accel: f64) -> Self {
        Self { speed: self.speed * speed, accel: self.accel * accel, ..self }
    }
}

/// Progress from 0 to 1. The second half mirrors the first.
#[derive(Clone, Copy, Debug)]
pub struct SCurve {
    jerk: f64,
    /// How long the acceleration takes to build up, and how long it then stays.
    building: f64,
    pushing: f64,
    seconds: f64,
}

impl SCurve {
    pub fn new(Rates { speed, accel, jerk }: Rates) -> Self {
        let to_full_accel = accel / jerk;
        let unlimited_peak = if 2.0 * accel * to_full_accel * to_full_accel <= 1.0 {
            2.0 / (to_full_accel + (to_full_accel * to_full_accel + 4.0 / accel).sqrt())
        } else {
            libm::cbrt(jerk / 4.0)
        };
        let peak = speed.min(unlimited_peak);
        let building = to_full_accel.min((peak / jerk).sqrt());
        let pushing = (peak / (jerk * building) - building).max(0.0);
        Self { jerk, building, pushing, seconds: 2.0 * building + pushing + 1.0 / peak }
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The times in its first half at which its jerk changes.
    pub fn corners(&self) -> [f64; 3] {
        [self.building, self.building + self.pushing, 2.0 * self.building + self.pushing]
    }

    pub fn progress(&self, time: f64) -> f64 {
        if time > self.seconds / 2.0 { 1.0 - self.state(self.seconds - time)[0] } else { self.state(time)[0] }
    }

    /// Progress, speed and acceleration, at a time in its first half.
    pub fn state(&self, time: f64) -> [f64; 3] {
        let phases =
            [(self.building, self.jerk), (self.pushing, 0.0), (self.building, -self.jerk), (time, 0.0)];
        let (mut left, mut progress, mut speed, mut accel) = (time.max(0.0), 0.0, 0.0, 0.0);
        for (length, jerk) in phases {
            let span = left.min(length.max(0.0));
            progress += span * (speed + span * (accel / 2.0 + span * jerk / 6.0));
            speed += span * (accel + span * jerk / 2.0);
            accel += span * jerk;
            left -= span;
        }
        [progress, speed, accel]
    }
}
