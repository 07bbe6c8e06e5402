//! Follows a path of the tool with the joints, without ever changing branch.

use glam::DAffine3;
use menagerie_model::{Invalid, Joints, Mechanism};

use super::spline::Spline;
use crate::kinematics::forward;
use crate::{Rejection, RejectionKind, ik};

/// The longest steps between two samples: a joint's degrees or millimetres, and the tool's millimetres.
const JOINT_STEP: f64 = 2.0;
const TOOL_STEP: f64 = 6.0;

/// How far the spline through the samples may take the tool off its path, in millimetres.
const STRAY: f64 = 0.01;

/// If the joints still jump over a step this short, the path has left its branch.
const SHORTEST: f64 = 1e-8;

const MOST_SAMPLES: usize = 50_000;

pub type ToolPath<'a> = &'a dyn Fn(f64) -> DAffine3;

/// Takes at least `samples` samples.
pub fn trace(
    mechanism: &Mechanism,
    path: ToolPath,
    start: &Joints,
    samples: usize,
) -> Result<Spline, Rejection> {
    let (chain, mut worst) = (mechanism.geometry()?, 0.0);
    for fineness in [1.0, 4.0, 16.0] {
        let spline = sample(mechanism, path, start, samples, fineness)?;
        let strays = |middle: &f64| {
            forward(chain, &spline.at(*middle)[0]).translation.distance(path(*middle).translation) > STRAY
        };
        let stray = spline.knots().windows(2).map(|pair| pair[0].midpoint(pair[1])).find(strays);
        match stray {
            Some(middle) => worst = middle,
            None => return Ok(spline),
        }
    }
    Err(RejectionKind::Unreachable
        .because(format!("{:.0} % of the way along, the path passes too near a singularity", worst * 100.0)))
}

/// At a singularity some joints can turn without moving the tool. A path may only be able to leave once they have,
/// so this also gives another start, if it needs one.
pub fn trace_from_rest(
    mechanism: &Mechanism,
    path: ToolPath,
    start: &Joints,
    samples: usize,
) -> Result<Spline, Rejection> {
    trace(mechanism, path, start, samples).or_else(|rejection| {
        let (chain, here) = (mechanism.geometry()?, path(0.0));
        let mut starts = Vec::new();
        ik::each_solution(mechanism, &path(0.1 / samples as f64), start, |onward| {
            starts.extend(ik::nearest(mechanism, &here, &onward))
        });
        let keeps_tool_still = |other: &Joints| {
            let travel = other.minus(start);
            travel.largest() > 0.01
                && [0.3, 0.7]
                    .iter()
                    .all(|share| forward(chain, &start.plus(*share, &travel)).abs_diff_eq(here, STRAY))
        };
        starts.retain(keeps_tool_still);
        starts.sort_by(|one, other| one.minus(start).length().total_cmp(&other.minus(start).length()));
        let mut outcome = Err(rejection);
        for other in &starts {
            outcome = outcome.or_else(|_| trace(mechanism, path, other, samples));
        }
        outcome
    })
}

fn sample(
    mechanism: &Mechanism,
    path: ToolPath,
    start: &Joints,
    samples: usize,
    fineness: f64,
) -> Result<Spline, Rejection> {
    let longest = 1.0 / (samples as f64 * fineness);
    let (mut knots, mut points, mut slope) = (vec![0.0], vec![*start], Joints::zeros(start.len()));
    let (mut progress, mut joints, mut place, mut step) = (0.0, *start, path(0.0).translation, longest);
    while progress < 1.0 {
        // The last step is never a sliver.
        let next = if progress + 1.4 * step >= 1.0 { 1.0 } else { progress + step };
        let (pose, expected) = (path(next), joints.plus(next - progress, &slope));
        let tool_share = pose.translation.distance(place) * fineness / TOOL_STEP;
        let found = (tool_share <= 1.0).then(|| ik::nearest(mechanism, &pose, &expected)).flatten();
        let share = found.map_or(f64::INFINITY, |found| {
            tool_share.max(found.minus(&joints).largest() * fineness / JOINT_STEP)
        });
        match found.filter(|_| share <= 1.0) {
            Some(found) => {
                slope = Joints::zeros(start.len()).plus(1.0 / (next - progress), &found.minus(&joints));
                (progress, joints, place) = (next, found, pose.translation);
                step = longest.min(step * (0.7 / share).clamp(0.7, 1.5));
                knots.push(next);
                points.push(found);
                Invalid::check_count("samples that the path needs; split it", knots.len(), MOST_SAMPLES)?;
            }
            None if step > SHORTEST => step /= 2.0,
            None => {
                // A little further on, the cause is beyond rounding.
                let cause = ik::why_not(mechanism, &path((progress + 1e-3).min(1.0)), &joints);
                return Err(RejectionKind::Unreachable
                    .because(format!("{:.0} % of the way along, {cause}", progress * 100.0)));
            }
        }
    }
    Ok(Spline::new(knots, points))
}
