//! Rounds the corner between two segments.
//!
//! The end of the first fades out while the start of the second fades in, and the two are added. Between straight
//! lines that is a quadratic Bézier curve with the corner as its control point.

use glam::DAffine3;
use menagerie_model::{Joints, Mechanism};

use super::segment::Segment;
use super::spline::Spline;
use super::trace::trace;
use crate::kinematics::forward;

const CELLS: usize = 64;

/// A blend takes just under half of a segment, so that something is left between two blends.
const MOST_OF_A_SEGMENT: f64 = 0.499;

/// Trims both, and gives what joins them. `radius` is along the tool's path, or in joint units without geometry.
pub fn blend(
    mechanism: &Mechanism,
    first: &mut Segment,
    second: &mut Segment,
    radius: f64,
) -> Option<Segment> {
    let lengths = [ArcLength::new(mechanism, first), ArcLength::new(mechanism, second)];
    // A move that only turns the tool has no length to cut the radius to.
    let halves = lengths.iter().map(|arc| arc.whole() * MOST_OF_A_SEGMENT).filter(|half| *half > 0.01);
    let radius = halves.fold(radius, f64::min);
    let leave = lengths[0].progress_at(lengths[0].whole() - radius).unwrap_or(1.0 - MOST_OF_A_SEGMENT);
    let join = lengths[1].progress_at(radius).unwrap_or(MOST_OF_A_SEGMENT);
    let (leave, join) = (leave.max(first.first().progress + 1e-3), join.min(second.last().progress - 1e-3));
    if leave > 1.0 - 1e-6 || join < 1e-6 {
        return None;
    }

    let corner = first.last().joints;
    let parts = |share: f64| {
        let fading = first.spline.at(1.0 - (1.0 - leave) * (1.0 - share) * (1.0 - share))[0];
        [fading, second.spline.at(join * share * share)[0]]
    };
    let ends =
        [(&first.spline, leave, 1.0 - leave), (&second.spline, join, join)].map(|(spline, place, part)| {
            let [joints, slope, _] = spline.at(place);
            [joints, Joints::zeros(slope.len()).plus(2.0 * part, &slope)]
        });
    let of_the_tool = || {
        let chain =
            mechanism.chain.as_ref().filter(|_| first.pace.tool.is_some() && second.pace.tool.is_some())?;
        let corner = forward(chain, &corner);
        let path = |share| {
            let [fading, rising] = parts(share).map(|joints| forward(chain, &joints));
            let rotation = fading.matrix3 * corner.matrix3.transpose() * rising.matrix3;
            DAffine3::from_mat3_translation(
                rotation,
                fading.translation + rising.translation - corner.translation,
            )
        };
        trace(mechanism, &path, &parts(0.0)[0], CELLS / 2).ok().filter(|spline| meets(spline, &ends))
    };
    let spline = of_the_tool().unwrap_or_else(|| {
        let shares: Vec<_> = (0..=CELLS).map(|cell| cell as f64 / CELLS as f64).collect();
        let points = shares
            .iter()
            .map(|share| parts(*share))
            .map(|[fading, rising]| fading.plus(1.0, &rising.minus(&corner)));
        Spline::new(shares.clone(), points.collect())
    });
    let curve = Segment::new(mechanism, spline.pinned(&ends), first.pace.least(second.pace), CELLS);
    curve.points.iter().try_for_each(|point| mechanism.check_range(&point.joints)).ok()?;

    let (from, to) = (first.first().progress, second.last().progress);
    first.trim(mechanism, from, leave);
    second.trim(mechanism, join, to);
    first.stops = false;
    Some(Segment { stops: false, tempo: first.tempo.max(second.tempo), ..curve })
}

/// Near a singularity, or with joints to spare, the tool can be right while the joints are not.
fn meets(curve: &Spline, ends: &[[Joints; 2]; 2]) -> bool {
    [curve.at(0.0), curve.at(1.0)].iter().zip(ends).all(|(ours, [joints, slope])| {
        ours[0].minus(joints).largest() < 1e-5 && ours[1].minus(slope).largest() < 1e-3 * slope.largest()
    })
}

/// The distance along a whole segment, as it was before any trimming.
struct ArcLength(Vec<f64>);

impl ArcLength {
    const MARKS: usize = 128;

    fn new(mechanism: &Mechanism, segment: &Segment) -> Self {
        let place = |mark: usize| {
            let [joints, ..] = segment.spline.at(mark as f64 / Self::MARKS as f64);
            mechanism
                .chain
                .as_ref()
                .map_or(joints, |chain| forward(chain, &joints).translation.to_array()[..].into())
        };
        let distances = (0..=Self::MARKS).map(place).scan((0.0, place(0)), |(distance, last), here| {
            *distance += here.minus(&std::mem::replace(last, here)).length();
            Some(*distance)
        });
        Self(distances.collect())
    }

    fn whole(&self) -> f64 {
        self.0[Self::MARKS]
    }

    fn progress_at(&self, distance: f64) -> Option<f64> {
        let after = self.0.partition_point(|mark| *mark < distance);
        let (from, to) = (self.0.get(after.checked_sub(1)?)?, self.0.get(after)?);
        Some((after as f64 - (to - distance) / (to - from)) / Self::MARKS as f64)
    }
}
