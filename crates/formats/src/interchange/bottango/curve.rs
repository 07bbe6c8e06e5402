//! One output's Bézier curves.

use crate::interchange::signal::Signal;

/// A cubic Bézier in time and value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    pub times: [f64; 4],
    pub values: [f64; 4],
}

impl Curve {
    pub fn jump(ms: f64, value: f64) -> Self {
        Self { times: [ms; 4], values: [value; 4] }
    }

    fn at(&self, ms: f64) -> f64 {
        /// Finer than a 16-bit joint can show.
        const HALVINGS: usize = 24;

        if ms >= self.times[3] {
            return self.values[3];
        }
        // Time is not linear in the curve's parameter.
        let (mut before, mut after) = (0.0, 1.0);
        for _ in 0..HALVINGS {
            let middle = f64::midpoint(before, after);
            if cubic(self.times, middle) <= ms { before = middle } else { after = middle }
        }
        cubic(self.values, before)
    }
}

fn cubic([a, b, c, d]: [f64; 4], share: f64) -> f64 {
    let left = 1.0 - share;
    left * left * (left * a + 3.0 * share * b) + share * share * (3.0 * left * c + share * d)
}

/// The signal of an output in one animation.
pub struct Movement {
    /// The curves are sorted by their start. Values are shares of the travel.
    pub curves: Vec<Curve>,
    /// The signals at shares of 0 and 1. The first is the higher on a reversed motor.
    pub ends: [f64; 2],
    pub starting_signal: f64,
}

impl Movement {
    /// The signals that it comes to rest at, or passes from one curve to the next.
    pub fn stations(&self) -> impl Iterator<Item = f64> {
        let shares = self.curves.iter().flat_map(|curve| [curve.values[0], curve.values[3]]);
        shares.map(|share| self.signal(share)).chain([self.starting_signal])
    }

    fn signal(&self, share: f64) -> f64 {
        let [min, max] = self.ends;
        min + (max - min) * share.clamp(0.0, 1.0)
    }
}

impl Signal for Movement {
    fn at(&self, ms: f64, stepped: bool) -> f64 {
        let begun = &self.curves[..self.curves.partition_point(|curve| curve.times[0] <= ms)];
        begun.last().map_or(self.starting_signal, |curve| {
            self.signal(if stepped && ms < curve.times[3] { curve.values[0] } else { curve.at(ms) })
        })
    }
}
