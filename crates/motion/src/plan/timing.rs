//! Gives segments their times: as fast as the limits allow, or in a profile's shape.

use std::sync::Arc;

use menagerie_model::{Joints, Mechanism, Profile};

use super::segment::{GridPoint, Segment};
use super::toppra::{self, Constraints, Grid};
use crate::{Rates, SCurve};

/// A waypoint of a trajectory, with the time since the one before.
#[derive(Clone)]
pub struct Knot {
    pub after: f64,
    pub joints: Joints,
    pub velocity: Joints,
}

impl Knot {
    fn new(after: f64, point: &GridPoint, rate: f64) -> Self {
        Self {
            after,
            joints: point.joints,
            velocity: Joints::zeros(point.slope.len()).plus(rate, &point.slope),
        }
    }

    /// How many times slower the curve to the next knot would have to be, to keep within the joints' limits.
    fn strain_to(&self, next: &Self, mechanism: &Mechanism) -> f64 {
        let strains = mechanism.axes.iter().enumerate().map(|(joint, axis)| {
            let mean = (next.joints[joint] - self.joints[joint]) / next.after;
            let [leaving, arriving] = [self, next].map(|knot| knot.velocity[joint] - mean);
            let accel = (4.0 * leaving + 2.0 * arriving).abs().max((2.0 * leaving + 4.0 * arriving).abs())
                / next.after;
            ((mean - (leaving + arriving) / 4.0).abs() / axis.max_speed).max((accel / axis.max_accel).sqrt())
        });
        strains.fold(0.0, f64::max)
    }

    pub fn slow(&mut self, tempo: f64) {
        self.after /= tempo;
        for velocity in self.velocity.iter_mut() {
            *velocity *= tempo;
        }
    }
}

pub fn seconds<'a>(knots: impl IntoIterator<Item = &'a Knot>) -> f64 {
    knots.into_iter().map(|knot| knot.after).sum()
}

impl Grid for (&Mechanism, &Segment) {
    fn cells(&self) -> usize {
        self.1.points.len() - 1
    }

    fn length(&self, cell: usize) -> f64 {
        self.1.points[cell + 1].progress - self.1.points[cell].progress
    }

    fn constraints(&self, point: usize, constraints: &mut Constraints) {
        self.1.constraints(self.0, &self.1.points[point], constraints);
    }
}

/// Gives each segment's knots but its first, from a joint `velocity` to rest, or `None` if that is too fast to start
/// with.
///
/// Limits are only held at grid points. Where the curve between two would break one, it adds a grid point and tries
/// again.
pub fn time_optimally(
    mechanism: &Mechanism,
    segments: &mut [Arc<Segment>],
    velocity: &Joints,
) -> Option<Vec<Vec<Knot>>> {
    const REFINEMENTS: usize = 8;

    let mut timed = time_at_points(mechanism, segments, velocity)?;
    for _ in 0..REFINEMENTS {
        let (mut velocity_before, mut is_sound) = (*velocity, true);
        for (segment, knots) in segments.iter_mut().zip(&timed) {
            let start = Knot { after: 0.0, joints: segment.first().joints, velocity: velocity_before };
            let cells = [&start].into_iter().chain(knots).zip(knots).enumerate();
            let rough: Vec<_> = cells
                .filter(|(_, (from, to))| from.strain_to(to, mechanism) > 1.0001)
                .map(|(cell, _)| cell)
                .collect();
            if !rough.is_empty() {
                Arc::make_mut(segment).halve(mechanism, &rough);
                is_sound = false;
            }
            velocity_before = knots.last().map_or(velocity_before, |knot| knot.velocity);
        }
        if is_sound {
            break;
        }
        timed = time_at_points(mechanism, segments, velocity)?;
    }
    Some(timed)
}

fn time_at_points(
    mechanism: &Mechanism,
    segments: &[Arc<Segment>],
    velocity: &Joints,
) -> Option<Vec<Vec<Knot>>> {
    // Segments measure progress differently. What carries over from one to the next is the joints' speed.
    let rate_sq = |speed: f64, point: &GridPoint| {
        if speed > 0.0 { (speed / point.slope.length()).powi(2) } else { 0.0 }
    };
    let mut speed = 0.0;
    let backwards = segments.iter().rev().map(|segment| {
        let reach = toppra::reach(
            &(mechanism, segment.as_ref()),
            rate_sq(if segment.stops { 0.0 } else { speed }, segment.last()),
        );
        speed = reach[0].sqrt() * segment.first().slope.length();
        reach
    });
    let reaches: Vec<_> = backwards.collect();
    if velocity.length() > speed * (1.0 + 1e-9) {
        return None;
    }
    speed = velocity.length();
    let forwards = segments.iter().zip(reaches.iter().rev()).map(|(segment, reach)| {
        let grid = (mechanism, segment.as_ref());
        let rates_sq = toppra::fastest(&grid, reach, rate_sq(speed, segment.first()));
        speed = rates_sq[grid.cells()].sqrt() * segment.last().slope.length();
        let knot = |cell: usize| {
            let after = toppra::seconds_across(grid.length(cell), [rates_sq[cell], rates_sq[cell + 1]]);
            Knot::new(after, &segment.points[cell + 1], rates_sq[cell + 1].sqrt())
        };
        (0..grid.cells()).map(knot).collect()
    });
    Some(forwards.collect())
}

/// Progress over time, from rest to rest.
#[derive(Clone, Copy)]
pub enum Shape {
    Curve(SCurve),
    /// A quintic takes 1 s.
    Quintic,
    Trapezoid {
        speed: f64,
        accel: f64,
    },
    Constant {
        seconds: f64,
    },
}

impl Shape {
    /// Only a straight segment can be jerk-limited, and only there is a trapezoid the quickest.
    pub fn of(profile: Profile, mechanism: &Mechanism, segment: &Segment) -> Option<Self> {
        let Rates { speed, accel, jerk } = rates(mechanism, segment);
        match profile {
            Profile::Toppra | Profile::Ruckig if !segment.is_straight() => None,
            Profile::Toppra | Profile::Trapezoid => Some(Self::trapezoid(speed, accel)),
            Profile::Ruckig => Some(Self::Curve(SCurve::new(Rates { speed, accel, jerk }))),
            Profile::Quintic => Some(Self::Quintic),
            Profile::Linear => {
                Some(Self::Constant { seconds: (1.0 / speed).max(2.0 * (2.0 / accel).sqrt()) })
            }
        }
    }

    pub fn trapezoid(speed: f64, accel: f64) -> Self {
        // A ramp of under a millionth of the move would be lost to rounding.
        Self::Trapezoid { speed: speed.min(accel.sqrt()), accel: accel.min(1e6 * speed * speed) }
    }

    fn seconds(self) -> f64 {
        match self {
            Self::Curve(curve) => curve.seconds(),
            Self::Quintic => 1.0,
            Self::Trapezoid { speed, accel } => 1.0 / speed + speed / accel,
            Self::Constant { seconds } => seconds,
        }
    }

    /// The times in the shape's first half at which its formula changes or peaks.
    fn corners(self) -> Vec<f64> {
        match self {
            Self::Curve(curve) => curve.corners().into(),
            Self::Quintic => (1..=64).map(|step| f64::from(step) / 128.0).collect(),
            Self::Trapezoid { speed, accel } => vec![speed / accel],
            Self::Constant { .. } => Vec::new(),
        }
    }

    /// Progress, and its first and second derivatives. At a corner, those of the side that is nearer an end.
    fn at(self, time: f64) -> [f64; 3] {
        if time > self.seconds() / 2.0 {
            let [progress, rate, path_accel] = self.at(self.seconds() - time);
            return [1.0 - progress, rate, -path_accel];
        }
        match self {
            Self::Curve(curve) => curve.state(time),
            Self::Quintic => {
                let both = time * (1.0 - time);
                [
                    time * time * time * (10.0 + time * (6.0 * time - 15.0)),
                    30.0 * both * both,
                    60.0 * both * (1.0 - 2.0 * time),
                ]
            }
            Self::Trapezoid { speed, accel } if time <= speed / accel * (1.0 + 1e-9) => {
                [accel * time * time / 2.0, accel * time, accel]
            }
            Self::Trapezoid { speed, accel } => [speed * (time - speed / accel / 2.0), speed, 0.0],
            Self::Constant { seconds } => [time / seconds, 1.0 / seconds, 0.0],
        }
    }

    fn time_of(self, progress: f64) -> f64 {
        let halve = |[early, late]: [f64; 2], _| {
            let middle = early.midpoint(late);
            if self.at(middle)[0] < progress { [middle, late] } else { [early, middle] }
        };
        (0..40).fold([0.0, self.seconds()], halve)[1]
    }

    /// Gives a whole segment's knots but its first. The shape is stretched until it keeps to its limits everywhere.
    pub fn knots(self, mechanism: &Mechanism, segment: &Segment) -> Vec<Knot> {
        let (whole, corners) = (self.seconds(), self.corners());
        let mut times: Vec<_> =
            corners.iter().flat_map(|time| [*time, whole - time]).chain([0.0, whole]).collect();
        let inner = segment.points.windows(3).map(|three| self.time_of(three[1].progress));
        let apart: Vec<_> =
            inner.filter(|time| times.iter().all(|corner| (corner - time).abs() > 1e-5 * whole)).collect();
        times.extend(apart);
        times.sort_by(f64::total_cmp);
        times.dedup_by(|later, earlier| *later - *earlier < 1e-9 * whole);

        let states: Vec<_> = times.iter().map(|time| self.at(*time)).collect();
        let points: Vec<_> =
            states.iter().map(|[progress, ..]| segment.point(mechanism, *progress)).collect();
        // Only a quintic has no length of its own to keep.
        let (mut stretch, mut limits) =
            (if let Self::Quintic = self { 0.0 } else { 1.0_f64 }, Constraints::default());
        for (&[_, rate, path_accel], point) in states.iter().zip(&points) {
            segment.constraints(mechanism, point, &mut limits);
            let rate_sq = rate * rate;
            stretch =
                stretch.max(limits.strain(path_accel, rate_sq).max(rate_sq / limits.max_rate_sq).sqrt());
        }
        let knot = |index: usize| {
            Knot::new((times[index] - times[index - 1]) * stretch, &points[index], states[index][1] / stretch)
        };
        let mut knots: Vec<_> = (1..times.len()).map(knot).collect();
        if !segment.is_straight() && states[0][1] == 0.0 {
            let start = Knot::new(0.0, segment.first(), 0.0);
            let strain = [&start]
                .into_iter()
                .chain(&knots)
                .zip(&knots)
                .map(|(from, to)| from.strain_to(to, mechanism))
                .fold(1.0, f64::max);
            for knot in knots.iter_mut() {
                knot.slow(1.0 / strain);
            }
        }
        knots
    }
}

/// The limits on progress at a segment's tightest grid points, its bends aside.
pub fn rates(mechanism: &Mechanism, segment: &Segment) -> Rates {
    let mut rates = Rates {
        speed: f64::INFINITY,
        accel: f64::INFINITY,
        ..Rates::along(&segment.first().slope, &mechanism.axes)
    };
    let mut limits = Constraints::default();
    for point in &segment.points {
        segment.constraints(mechanism, point, &mut limits);
        rates.speed = rates.speed.min(limits.max_rate_sq.sqrt());
        rates.accel =
            limits.bounds.iter().map(|bound| bound.most / bound.slope.abs()).fold(rates.accel, f64::min);
    }
    rates
}
