//! One output's Bézier curves, and the keys that they become.

use menagerie_model::{Ease, Keyframe, bezier, bezier_parameter};

use crate::interchange::signal::Signal;

/// Where the value jumps, the key before the jump is this much earlier, in seconds.
const JUMP: f64 = 1e-5;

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
        if ms >= self.times[3] {
            self.values[3]
        } else {
            bezier(self.values, bezier_parameter(self.times, ms))
        }
    }

    /// The parts before and after a parameter, by de Casteljau's construction.
    fn split(&self, parameter: f64) -> [Self; 2] {
        let mix = |from: f64, to: f64| from + (to - from) * parameter;
        let [times, values] = [self.times, self.values].map(|[a, b, c, d]| {
            let (ab, bc, cd) = (mix(a, b), mix(b, c), mix(c, d));
            let (abc, bcd) = (mix(ab, bc), mix(bc, cd));
            [[a, ab, abc, mix(abc, bcd)], [mix(abc, bcd), bcd, cd, d]]
        });
        [0, 1].map(|part| Self { times: times[part], values: values[part] })
    }

    /// Adds a key for its start. An ease is in shares of the way, so a curve that returns to where it began takes
    /// several, by up to this many halvings.
    fn add_keys(&self, halvings: u32, keys: &mut Vec<Keyframe>) {
        let share = |points: [f64; 4], index: usize| {
            ((points[index] - points[0]) / (points[3] - points[0]) * 1e6).round() / 1e6
        };
        let [[x1, x2], [y1, y2]] = [self.times, self.values].map(|it| [share(it, 1), share(it, 2)]);
        let is_ease =
            [x1, x2].iter().all(|x| (0.0..=1.0).contains(x)) && [y1, y2].iter().all(|y| y.abs() <= 10.0);
        let is_flat = self.values.iter().all(|value| *value == self.values[0]);
        if is_ease || is_flat || halvings == 0 {
            let ease = if is_ease { Ease::Bezier([x1, y1, x2, y2]) } else { Ease::Linear };
            add_key(self.times[0], self.values[0], ease, keys);
        } else {
            self.split(0.5).iter().for_each(|half| half.add_keys(halvings - 1, keys));
        }
    }
}

/// The new key takes the place of one at the same time, unless a curve leads to another value there.
fn add_key(ms: f64, value: f64, ease: Ease, keys: &mut Vec<Keyframe>) {
    let at = (ms * 1000.0).round() / 1e6;
    if let Some(last) = keys.pop_if(|last| last.at >= at) {
        let is_led_to = keys.last().is_some_and(|key| key.ease != Some(Ease::Step) && key.at < at - JUMP);
        if is_led_to && last.value != value {
            keys.push(Keyframe { at: at - JUMP, ..last });
        }
    }
    keys.push(Keyframe { at, value, ease: Some(ease) });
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

    fn curve(&self, stepped: bool) -> Option<menagerie_model::Curve> {
        let (mut keys, [min, max]) = (Vec::new(), self.ends);
        add_key(0.0, self.starting_signal, Ease::Step, &mut keys);
        for (index, curve) in self.curves.iter().enumerate() {
            let mut curve = Curve { values: curve.values.map(|share| min + (max - min) * share), ..*curve };
            // A curve lasts only until the next begins.
            let end =
                self.curves.get(index + 1).map_or(f64::INFINITY, |next| next.times[0]).min(curve.times[3]);
            if end < curve.times[3] {
                [curve, _] = curve.split(bezier_parameter(curve.times, end));
            }
            if curve.times[0] < end && stepped {
                add_key(curve.times[0], curve.values[0], Ease::Step, &mut keys);
            } else if curve.times[0] < end {
                curve.add_keys(4, &mut keys);
            }
            add_key(end, curve.values[3], Ease::Step, &mut keys);
        }
        Some(menagerie_model::Curve(keys))
    }
}
