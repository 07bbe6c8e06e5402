//! Checks a trajectory against a robot's limits before anything moves.

use menagerie_model::Axis;

use super::Trajectory;
use super::trajectory::Cubic;

/// How far one tick may be over a limit, in degrees or millimetres. Files round their numbers, and the arm's own
/// limits absorb this much unseen.
pub const SLACK: f64 = 2e-4;

/// After this many breaches, a track is refused for the worst so far.
const MOST_BREACHES: u32 = 1_000_000;

/// A limit that would be broken.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("at {time:.2} s {cause}")]
pub struct Breach {
    pub time: f64,
    pub cause: String,
}

/// Finds the worst breach when the trajectory is played from rest to rest at `speed`, with a position sent every `tick`
/// seconds.
///
/// Range is checked on the whole curve. Speed and acceleration are checked between waypoints and on the positions that
/// would be sent, so that rounding in a finely sampled file does not count as a jolt.
pub fn audit(trajectory: &Trajectory, axes: &[Axis], speed: f64, tick: f64) -> Result<(), Breach> {
    let mut auditor = Auditor {
        trajectory,
        axes,
        tick,
        stride: speed * tick,
        next_tick: 0,
        breaches_left: MOST_BREACHES,
        worst: None,
    };
    axes.iter()
        .zip(trajectory.at(0.0).iter())
        .try_for_each(|(axis, start)| check_range(axis, *start, 0.0))?;
    auditor.check_ticks(0.0, 0.0);
    for (segment, ends) in trajectory.times().windows(2).enumerate() {
        let (length, mut is_calm) = (ends[1] - ends[0], true);
        for (joint, axis) in axes.iter().enumerate() {
            let cubic = trajectory.cubic(segment, joint);
            for u in turning_points(&cubic).chain([1.0]) {
                check_range(axis, cubic.at(u), ends[0] + u * length)?;
            }
            let ((slope, bend), rate) = (peaks(&cubic), speed / length);
            is_calm &= slope * rate <= axis.max_speed && bend * rate * rate <= axis.max_accel;
            // A spike may fall between two ticks.
            auditor.note(
                Excess::Speed,
                joint,
                ((cubic.at(1.0) - cubic.at(0.0)).abs() - SLACK) * rate,
                ends[0],
            );
        }
        if !is_calm {
            auditor.check_ticks(ends[0], ends[1]);
        }
    }
    auditor.check_ticks(trajectory.seconds(), trajectory.seconds());
    auditor.worst.map_or(Ok(()), |worst| Err(auditor.describe(&worst)))
}

#[derive(Clone, Copy)]
enum Excess {
    Speed,
    Accel,
}

#[derive(Clone, Copy)]
struct Finding {
    excess: Excess,
    joint: usize,
    value: f64,
    time: f64,
    /// How many times slower the trajectory would have to be played.
    factor: f64,
}

struct Auditor<'a> {
    trajectory: &'a Trajectory,
    axes: &'a [Axis],
    tick: f64,
    stride: f64,
    next_tick: u64,
    /// How many more breaches are looked at for a worse one.
    breaches_left: u32,
    worst: Option<Finding>,
}

impl Auditor<'_> {
    fn check_ticks(&mut self, from: f64, to: f64) {
        self.next_tick = self.next_tick.max((from / self.stride) as u64);
        while self.next_tick <= (to / self.stride) as u64 + 1 && self.breaches_left > 0 {
            let time = self.next_tick as f64 * self.stride;
            let [before, now, next] =
                [time - self.stride, time, time + self.stride].map(|time| self.trajectory.at(time));
            for joint in 0..self.axes.len() {
                let step = next[joint] - now[joint];
                let change = step - (now[joint] - before[joint]);
                self.note(Excess::Speed, joint, (step.abs() - SLACK) / self.tick, time);
                self.note(Excess::Accel, joint, (change.abs() - SLACK) / (self.tick * self.tick), time);
            }
            self.next_tick += 1;
        }
    }

    fn note(&mut self, excess: Excess, joint: usize, value: f64, time: f64) {
        let factor = match excess {
            Excess::Speed => value / self.axes[joint].max_speed,
            Excess::Accel => (value.max(0.0) / self.axes[joint].max_accel).sqrt(),
        };
        self.breaches_left = self.breaches_left.saturating_sub((factor > 1.0).into());
        if factor > self.worst.map_or(1.0, |worst| worst.factor + 1e-9) {
            self.worst = Some(Finding { excess, joint, value, time, factor });
        }
    }

    fn describe(&self, &Finding { excess, joint, value, time, factor }: &Finding) -> Breach {
        let (Axis { name, unit, max_speed, max_accel, .. }, end) =
            (&self.axes[joint], self.trajectory.seconds());
        let cause = match excess {
            Excess::Speed => format!("move at {value:.1}{unit}/s, over its speed limit of {max_speed:.1}"),
            Excess::Accel => {
                format!("accelerate at {value:.0}{unit}/s², over its acceleration limit of {max_accel:.0}")
            }
        };
        let moves_at =
            |edge: f64| (time - edge).abs() <= self.stride && self.trajectory.velocity_at(edge)[joint] != 0.0;
        let remedy = match excess {
            Excess::Accel if moves_at(0.0) || moves_at(end) => "a track must start and end at rest".into(),
            _ => {
                format!("try a speed below {:.2}", (100.0 * self.stride / self.tick / factor).floor() / 100.0)
            }
        };
        Breach { time: time.min(end), cause: format!("joint {name} would {cause}; {remedy}") }
    }
}

fn check_range(axis: &Axis, position: f64, time: f64) -> Result<(), Breach> {
    if axis.admits(position) { Ok(()) } else { Err(Breach { time, cause: axis.out_of_range(position) }) }
}

/// Finds where a cubic's slope is 0, between its ends.
fn turning_points(&Cubic([_, b, c, d]): &Cubic) -> impl Iterator<Item = f64> {
    // In this form neither root is lost as `d` nears 0. Without real roots both are NaN.
    let q = -(c + (c * c - 3.0 * b * d).sqrt().copysign(c));
    [b / q, q / (3.0 * d)].into_iter().filter(|u| (0.0..1.0).contains(u))
}

/// Gives a cubic's greatest first and second derivatives, whatever their signs.
fn peaks(cubic: &Cubic) -> (f64, f64) {
    let ([.., c, d], slope) = (cubic.0, |u: f64| cubic.slope(u).abs());
    let steepest = [0.0, 1.0, (-c / (3.0 * d)).clamp(0.0, 1.0)].map(slope).into_iter().fold(0.0, f64::max);
    (steepest, (2.0 * c).abs().max((2.0 * c + 6.0 * d).abs()))
}
