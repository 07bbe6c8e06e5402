//! Distances between capsules and obstacles.

use glam::{DAffine3, DVec3};
use menagerie_model::{Capsule, Obstacle, Shape};

/// Everything within `radius` of a line segment.
#[derive(Clone, Copy, Default)]
pub struct Rod {
    pub ends: [DVec3; 2],
    pub radius: f64,
}

pub enum Solid {
    Rod(Rod),
    Box { from_world: DAffine3, half: DVec3 },
}

impl From<&Obstacle> for Solid {
    fn from(obstacle: &Obstacle) -> Self {
        Self::new(obstacle.shape, &obstacle.pose.transform())
    }
}

impl Solid {
    pub fn new(shape: Shape, pose: &DAffine3) -> Self {
        let rod = |radius, length: f64| {
            Self::Rod(Rod {
                ends: [-0.5, 0.5].map(|end| pose.transform_point3(DVec3::Z * end * length)),
                radius,
            })
        };
        match shape {
            Shape::Box(size) => Self::Box { from_world: inverse(pose), half: DVec3::from(size) / 2.0 },
            Shape::Sphere(radius) => rod(radius, 0.0),
            Shape::Capsule([radius, length]) => rod(radius, length),
        }
    }
}

/// Inverts a pose, which only turns and shifts.
fn inverse(pose: &DAffine3) -> DAffine3 {
    let turn = pose.matrix3.transpose();
    DAffine3::from_mat3_translation(turn, -(turn * pose.translation))
}

impl Solid {
    pub fn rod(ends: [DVec3; 2], radius: f64) -> Self {
        Self::Rod(Rod { ends, radius })
    }

    /// The distance between two solids, or 0 or less where they touch.
    pub fn gap(&self, other: &Self) -> f64 {
        match (self, other) {
            (_, Self::Rod(rod)) => self.distance(rod),
            (Self::Rod(rod), _) => other.distance(rod),
            // Two boxes are nearest, or first touch, where an edge of one is.
            _ => self
                .edges()
                .map(|edge| other.distance(&edge))
                .chain(other.edges().map(|edge| self.distance(&edge)))
                .fold(f64::INFINITY, f64::min),
        }
    }

    pub fn touches(&self, other: &Self) -> bool {
        /// Solids this many millimetres apart touch. Otherwise rounding would decide anew in each tick for those that
        /// just meet.
        const SLACK: f64 = 1e-9;

        // The gap between two boxes is slow to measure, and a ball around one of them rules most out.
        if let (Self::Box { .. }, Self::Box { from_world, half }) = (self, other)
            && self.distance(&Rod { ends: [inverse(from_world).translation; 2], radius: half.length() })
                > SLACK
        {
            return false;
        }
        self.gap(other) <= SLACK
    }

    fn edges(&self) -> impl Iterator<Item = Rod> {
        let corners =
            if let Self::Box { from_world, half } = self { Some((inverse(from_world), *half)) } else { None };
        corners.into_iter().flat_map(|(pose, half)| {
            (0..12).map(move |edge| {
                let [along, first, second] = [0, 1, 2].map(|turn| DVec3::AXES[(edge / 4 + turn) % 3] * half);
                let middle = first * [-1.0, 1.0][edge % 2] + second * [-1.0, 1.0][edge / 2 % 2];
                Rod {
                    ends: [middle - along, middle + along].map(|end| pose.transform_point3(end)),
                    radius: 0.0,
                }
            })
        })
    }

    /// The distance is negative where they overlap.
    pub fn distance(&self, rod: &Rod) -> f64 {
        match self {
            Self::Rod(other) => rod.distance(other),
            Self::Box { from_world, half } => {
                let [start, end] = rod.ends;
                segment_to_box([from_world.transform_point3(start), from_world.transform_point3(end)], *half)
                    - rod.radius
            }
        }
    }
}

impl Rod {
    /// Places a capsule, given its link's frame.
    pub fn of(capsule: &Capsule, link: &DAffine3) -> Self {
        let end = |end: [f64; 3]| link.transform_point3(end.into());
        Self { ends: [end(capsule.from), end(capsule.to)], radius: capsule.radius }
    }

    pub fn middle(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    pub fn distance(&self, other: &Self) -> f64 {
        let ([start, end], [other_start, other_end]) = (self.ends, other.ends);
        let (along, other_along) = (end - start, other_end - other_start);
        let nearest_on = |start: DVec3, along: DVec3, point: DVec3| {
            start + along * ((point - start).dot(along) / along.length_squared().max(1e-18)).clamp(0.0, 1.0)
        };
        // From where the two lines pass closest, each end that was passed moves the other point once.
        let normal = along.cross(other_along);
        let share = (other_start - start).cross(other_along).dot(normal) / normal.length_squared().max(1e-18);
        let theirs = nearest_on(other_start, other_along, start + along * share.clamp(0.0, 1.0));
        nearest_on(start, along, theirs).distance(theirs) - self.radius - other.radius
    }
}

/// The squared distance is convex along the segment, and its slope is straight between the box's planes.
fn segment_to_box([start, end]: [DVec3; 2], half: DVec3) -> f64 {
    let along = end - start;
    let outside = |share: f64| (start + along * share) - (start + along * share).clamp(-half, half);
    let slope = |share: f64| (share, outside(share).dot(along));
    let (mut falling, mut rising) = (slope(0.0), slope(1.0));
    if falling.1 >= 0.0 || rising.1 <= 0.0 {
        return outside(if falling.1 >= 0.0 { 0.0 } else { 1.0 }).length();
    }
    for crossing in [half, -half].into_iter().flat_map(|planes| ((planes - start) / along).to_array()) {
        if falling.0 < crossing && crossing < rising.0 {
            let here = slope(crossing);
            *(if here.1 < 0.0 { &mut falling } else { &mut rising }) = here;
        }
    }
    outside(falling.0 + (rising.0 - falling.0) * falling.1 / (falling.1 - rising.1)).length()
}
