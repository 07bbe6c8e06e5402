//! Joint positions at any time: a cubic Hermite curve through waypoints.

use menagerie_model::{JointTrack, Joints, Rows};

/// A trajectory has at least one waypoint, and holds its end values outside its own time.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    times: Vec<f64>,
    positions: Rows,
    velocities: Rows,
}

/// One joint between two waypoints: `a + b·u + c·u² + d·u³`, with `u` from 0 to 1.
pub(super) struct Cubic(pub [f64; 4]);

impl Cubic {
    pub fn at(&self, u: f64) -> f64 {
        let [a, b, c, d] = self.0;
        a + u * (b + u * (c + u * d))
    }

    pub fn slope(&self, u: f64) -> f64 {
        let [_, b, c, d] = self.0;
        b + u * (2.0 * c + 3.0 * d * u)
    }
}

impl From<&JointTrack> for Trajectory {
    fn from(track: &JointTrack) -> Self {
        Self::new(track.times.clone(), track.positions.clone(), track.velocities.clone())
    }
}

impl Trajectory {
    pub fn new(times: Vec<f64>, positions: Rows, velocities: Option<Rows>) -> Self {
        let velocities = velocities.unwrap_or_else(|| {
            let slopes =
                (0..times.len()).flat_map(|index| (0..positions.width()).map(move |joint| (index, joint)));
            let slope = |(index, joint)| smooth_slope(&times, |index| positions.row(index)[joint], index);
            Rows::new(positions.width(), slopes.map(slope).collect())
        });
        Self { times, positions, velocities }
    }

    /// Gives the times, positions and velocities.
    pub fn into_parts(self) -> (Vec<f64>, Rows, Rows) {
        (self.times, self.positions, self.velocities)
    }

    pub fn times(&self) -> &[f64] {
        &self.times
    }

    pub fn velocities(&self) -> &Rows {
        &self.velocities
    }

    pub fn seconds(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }

    pub fn at(&self, time: f64) -> Joints {
        let next = self.times.partition_point(|waypoint| *waypoint <= time);
        if next == 0 || next == self.times.len() {
            return self.positions.row(next.saturating_sub(1)).into();
        }
        let (start, end) = (self.times[next - 1], self.times[next]);
        let (cubic, share) = (self.cubics(next - 1), (time - start) / (end - start));
        Joints::from_fn(self.positions.width(), |joint| cubic(joint).at(share))
    }

    pub fn velocity_at(&self, time: f64) -> Joints {
        let next = self.times.partition_point(|waypoint| *waypoint <= time).max(1);
        let (start, Some(end)) = (self.times[next - 1], self.times.get(next)) else {
            return self.velocities.row(next - 1).into();
        };
        let length = end - start;
        Joints::from_fn(self.positions.width(), |joint| {
            self.cubic(next - 1, joint).slope((time - start) / length) / length
        })
    }

    /// The time up to which a later version of the trajectory is the same. That version may have dropped its beginning.
    pub fn agrees_until(&self, later: &Self) -> f64 {
        let skipped = self.times.partition_point(|time| *time < later.times[0] - 1e-9);
        let is_same = |&(ours, theirs): &(usize, usize)| {
            let near = |one: &[f64], other: &[f64]| {
                one.iter().zip(other).all(|(one, other)| (one - other).abs() < 1e-7)
            };
            near(&self.times[ours..=ours], &later.times[theirs..=theirs])
                && near(self.positions.row(ours), later.positions.row(theirs))
                && near(self.velocities.row(ours), later.velocities.row(theirs))
        };
        let shared = (skipped..self.times.len()).zip(0..later.times.len()).take_while(is_same);
        shared.last().map_or(f64::NEG_INFINITY, |(ours, _)| self.times[ours])
    }

    /// Gives a time every `step` seconds from 0, and the end.
    pub fn sample_times(&self, step: f64) -> impl Iterator<Item = f64> + Clone + use<> {
        let end = self.seconds();
        (0..)
            .map(move |index| f64::from(index) * step)
            .take_while(move |time| *time < end - 1e-6)
            .chain([end])
    }

    /// Whether the trajectory ends where it starts, so that it can loop without a move in between.
    pub fn is_closed(&self) -> bool {
        self.at(0.0).minus(&self.at(self.seconds())).largest() <= super::SLACK
    }

    pub(super) fn cubic(&self, segment: usize, joint: usize) -> Cubic {
        self.cubics(segment)(joint)
    }

    /// Gives each joint's cubic in a segment.
    #[inline]
    fn cubics(&self, segment: usize) -> impl Fn(usize) -> Cubic {
        let length = self.times[segment + 1] - self.times[segment];
        let (from, to) = (self.positions.row(segment), self.positions.row(segment + 1));
        let (leaving, arriving) = (self.velocities.row(segment), self.velocities.row(segment + 1));
        move |joint| {
            let (rise, leaving, arriving) =
                (to[joint] - from[joint], length * leaving[joint], length * arriving[joint]);
            Cubic([
                from[joint],
                leaving,
                3.0 * rise - 2.0 * leaving - arriving,
                leaving + arriving - 2.0 * rise,
            ])
        }
    }
}

/// The slope of the parabola through a waypoint and its neighbours, held back so that the curve neither drifts
/// during a hold nor swings past a key pose, as a spline would.
fn smooth_slope(times: &[f64], position: impl Fn(usize) -> f64, index: usize) -> f64 {
    if index == 0 || index + 1 == times.len() {
        return 0.0;
    }
    let gap = |segment: usize| times[segment + 1] - times[segment];
    let chord = |segment: usize| (position(segment + 1) - position(segment)) / gap(segment);
    let (before, after) = (chord(index - 1), chord(index));
    let slope = (before * gap(index) + after * gap(index - 1)) / (gap(index - 1) + gap(index));

    // A finely sampled curve turns between its samples, and flattening it there would be a jolt.
    let bend = |waypoint: usize| chord(waypoint) - chord(waypoint - 1);
    let bends_alike = |waypoint: usize| (0.5..=2.0).contains(&(bend(waypoint) / bend(index)));
    if index >= 3 && index + 3 < times.len() && (index - 2..=index + 2).all(bends_alike) {
        return slope;
    }
    let most = if before * after > 0.0 { 3.0 * before.abs().min(after.abs()) } else { 0.0 };
    slope.clamp(-most, most)
}
