//! A smooth piece of path in joint space, and the limits along it.

use std::sync::Arc;

use glam::DVec3;
use menagerie_model::{Joints, Mechanism, ToolLimits};

use super::spline::Spline;
use super::toppra::{Bound, Constraints};
use crate::kinematics::{forward, turn_between};

/// Limits are held at grid points, so a curve stays this far below them to be safe in between.
const CURVE_MARGIN: f64 = 0.995;

/// The shares of the robot's limits that a move may use.
#[derive(Clone, Copy)]
pub struct Pace {
    pub joints: Shares,
    /// `None` for a joint move, which the tool's limits do not bind.
    pub tool: Option<Shares>,
}

#[derive(Clone, Copy)]
pub struct Shares {
    pub speed: f64,
    pub accel: f64,
}

impl Shares {
    pub const WHOLE: Self = Self { speed: 1.0, accel: 1.0 };

    fn least(self, other: Self) -> Self {
        Self { speed: self.speed.min(other.speed), accel: self.accel.min(other.accel) }
    }
}

impl Pace {
    pub fn least(self, other: Self) -> Self {
        let tool = self.tool.zip(other.tool).map(|(one, other)| one.least(other));
        Self { joints: self.joints.least(other.joints), tool: tool.or(self.tool).or(other.tool) }
    }
}

#[derive(Clone)]
pub struct Segment {
    pub spline: Arc<Spline>,
    pub pace: Pace,
    /// Below 1 the segment takes longer by that factor, to fill a `duration`.
    pub tempo: f64,
    /// The points at which the segment is timed. Blends trim them from the ends.
    pub points: Vec<GridPoint>,
    /// Whether the arm must be at rest at the segment's end.
    pub stops: bool,
}

#[derive(Clone)]
pub struct GridPoint {
    pub progress: f64,
    pub joints: Joints,
    /// The first and second derivatives by progress.
    pub slope: Joints,
    pub bend: Joints,
    /// Those derivatives of the tool's position, and of its rotation in degrees.
    tool: [[DVec3; 2]; 2],
}

impl Segment {
    pub fn straight(mechanism: &Mechanism, from: &Joints, to: &Joints, pace: Pace) -> Self {
        Self::new(mechanism, Spline::new(vec![0.0, 1.0], vec![*from, *to]), pace, 1)
    }

    /// Puts a grid point on each knot, and `cells` between them at least.
    pub fn new(mechanism: &Mechanism, spline: Spline, pace: Pace, cells: usize) -> Self {
        Self { spline: Arc::new(spline), pace, tempo: 1.0, points: Vec::new(), stops: true }
            .divided(mechanism, cells)
    }

    pub fn divided(self, mechanism: &Mechanism, cells: usize) -> Self {
        let places = self.spline.knots().windows(2).flat_map(|ends| {
            let parts = ((ends[1] - ends[0]) * cells as f64).ceil().max(1.0);
            (0..parts as usize).map(move |part| ends[0] + (ends[1] - ends[0]) * part as f64 / parts)
        });
        Self { points: places.chain([1.0]).map(|progress| self.point(mechanism, progress)).collect(), ..self }
    }

    pub fn is_straight(&self) -> bool {
        self.spline.knots().len() == 2
    }

    pub fn first(&self) -> &GridPoint {
        &self.points[0]
    }

    pub fn last(&self) -> &GridPoint {
        &self.points[self.points.len() - 1]
    }

    pub fn point(&self, mechanism: &Mechanism, progress: f64) -> GridPoint {
        let [joints, slope, bend] = self.spline.at(progress);
        let tool = mechanism.chain.as_ref().filter(|_| self.pace.tool.is_some()).map_or(
            [[DVec3::ZERO; 2]; 2],
            |chain| {
                let step = (0.02 / slope.largest()).min(1e-3);
                let [before, here, after] = [-step, 0.0, step]
                    .map(|on| forward(chain, &joints.plus(on, &slope).plus(on * on / 2.0, &bend)));
                let shifts = [here.translation - before.translation, after.translation - here.translation];
                let turns = [turn_between(&before, &here), turn_between(&here, &after)]
                    .map(|turn| turn * 1_f64.to_degrees());
                [shifts, turns].map(|[into, out]| [(into + out) / (2.0 * step), (out - into) / (step * step)])
            },
        );
        GridPoint { progress, joints, slope, bend, tool }
    }

    /// Puts a grid point in the middle of each of these cells, which are in rising order.
    pub fn halve(&mut self, mechanism: &Mechanism, cells: &[usize]) {
        for &cell in cells.iter().rev() {
            let middle =
                self.point(mechanism, self.points[cell].progress.midpoint(self.points[cell + 1].progress));
            self.points.insert(cell + 1, middle);
        }
    }

    /// Keeps what lies between two places, and the grid points there as they are.
    pub fn trim(&mut self, mechanism: &Mechanism, from: f64, to: f64) {
        let mut points = vec![self.point(mechanism, from)];
        for three in self.points.windows(3) {
            // One that is very near a new end would make a sliver of time.
            let (before, here, after) = (three[0].progress, three[1].progress, three[2].progress);
            points.extend(
                (from < here - (here - before) / 4.0 && here + (after - here) / 4.0 < to)
                    .then(|| three[1].clone()),
            );
        }
        points.push(self.point(mechanism, to));
        self.points = points;
    }

    /// The largest share of any acceleration limit that it takes to keep the tool at its full speed all along.
    pub fn strain_at_speed(&self, mechanism: &Mechanism) -> f64 {
        let mut limits = Constraints::default();
        let strains = self.points.iter().map(|point| {
            self.constraints(mechanism, point, &mut limits);
            let ([slope, bend], rate_sq) = (point.tool[0], limits.max_rate_sq);
            let path_accel = -rate_sq * slope.dot(bend) / slope.length_squared().max(1e-9);
            limits.strain(path_accel, rate_sq)
        });
        strains.fold(0.0, f64::max)
    }

    pub fn constraints(&self, mechanism: &Mechanism, point: &GridPoint, constraints: &mut Constraints) {
        let margin = if self.is_straight() { 1.0 } else { CURVE_MARGIN };
        let (speed_scale, accel_scale) = (margin * self.tempo, margin * self.tempo * self.tempo);
        let joints = self.pace.joints;
        constraints.clear();
        for (joint, axis) in mechanism.axes.iter().enumerate() {
            let (slope, bend) = (point.slope[joint], point.bend[joint]);
            constraints.limit_speed(slope, axis.max_speed * joints.speed * speed_scale);
            constraints.bounds.push(Bound {
                slope,
                bend,
                across: 0.0,
                most: axis.max_accel * joints.accel * accel_scale,
            });
        }
        let Some(shares) = self.pace.tool else { return };
        let ToolLimits { speed, accel, angular_speed, angular_accel } = mechanism.tool_limits;
        for ([slope, bend], (speed, accel)) in
            point.tool.into_iter().zip([(speed, accel), (angular_speed, angular_accel)])
        {
            let (length, direction, most) = (slope.length(), slope.normalize_or_zero(), accel * accel_scale);
            let (along, across) = (bend.dot(direction), bend.reject_from_normalized(direction).length());
            constraints.limit_speed(length, speed * shares.speed * self.tempo);
            // The share binds speeding up and slowing down. A bend may use the whole limit: these two sides of an
            // octagon keep the sum of both within it.
            let side = std::f64::consts::SQRT_2 - 1.0;
            constraints.bounds.extend([
                Bound { slope: length, bend: along, across: 0.0, most: most * shares.accel },
                Bound { slope: length, bend: along, across: side * across, most },
                Bound { slope: side * length, bend: side * along, across, most },
            ]);
        }
    }
}

impl Constraints {
    /// The largest share of any acceleration limit that this acceleration and squared rate take.
    pub fn strain(&self, path_accel: f64, rate_sq: f64) -> f64 {
        let share = |bound: &Bound| {
            ((bound.slope * path_accel + bound.bend * rate_sq).abs() + bound.across * rate_sq) / bound.most
        };
        self.bounds.iter().map(share).fold(0.0, f64::max)
    }
}
