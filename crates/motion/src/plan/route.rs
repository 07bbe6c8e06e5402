//! Turns what a move asks for into a path in joint space.

use glam::DAffine3;
use menagerie_model::{Frame, Joints, Mechanism, Move, Target, ToolPose};

use super::blend::blend;
use super::segment::{Pace, Segment, Shares};
use super::tool_path;
use super::trace::{ToolPath, trace_from_rest};
use crate::kinematics::{forward, turn_between};
use crate::{Rejection, RejectionKind, ik};

/// With fewer cells in a segment, the quickest timing would be over 0.5 % slower than it could be.
pub const CELLS: usize = 256;

/// A first waypoint this near to the tool, in millimetres, is taken to be where it is.
const SAME_START: f64 = 5.0;

/// Gives no segments if the move goes nowhere.
pub fn route(mechanism: &Mechanism, start: &Joints, request: &Move) -> Result<Vec<Segment>, Rejection> {
    let shares = Shares { speed: request.speed, accel: request.accel };
    let mut router = Router { mechanism, shares, at: *start, segments: Vec::new() };
    let here = || mechanism.geometry().map(|chain| forward(chain, start));
    let place = |pose: &ToolPose| here().map(|here| resolve(&here, pose, request));
    match &request.target {
        Target::Angles(angles) => {
            let angles = mechanism.joints("angles", angles)?;
            let goal = if request.relative { start.plus(1.0, &angles) } else { angles };
            mechanism.check_range(&goal).map_err(|cause| RejectionKind::JointLimit.because(cause))?;
            router.swing(&mechanism.clamp(&goal));
        }
        Target::Pose(pose) => router.swing(&ik::solve(mechanism, &place(pose)?, start)?),
        Target::Line(end) => router.line(place(end)?, CELLS)?,
        Target::Arc { via, end } => {
            router.follow(&tool_path::arc(here()?, place(via)?.translation, place(end)?)?, 32, CELLS)?
        }
        Target::Spline(waypoints) | Target::Process(waypoints) => {
            let (here, mut poses) = (here()?, waypoints.iter().map(place).collect::<Result<Vec<_>, _>>()?);
            let is_start = poses[0].translation.distance(here.translation) <= SAME_START;
            poses.splice(..usize::from(is_start), [here]);
            if let Target::Process(_) = request.target {
                router.process(&poses[1..], request.radius)?;
            } else if !poses.iter().all(|pose| is_same(pose, &here)) {
                router.follow(&tool_path::spline(&poses), 16 * poses.len(), CELLS)?;
            }
        }
    }
    Ok(router.segments)
}

fn resolve(here: &DAffine3, pose: &ToolPose, request: &Move) -> DAffine3 {
    let given = pose.transform();
    match request.frame {
        Frame::Tool => *here * given,
        // It turns about the tool's point, and not about the world's origin.
        Frame::World if request.relative => DAffine3::from_mat3_translation(
            given.matrix3 * here.matrix3,
            here.translation + given.translation,
        ),
        Frame::World => given,
    }
}

/// Whether two poses are too near for the solver to tell apart.
fn is_same(one: &DAffine3, other: &DAffine3) -> bool {
    one.translation.distance(other.translation) < 0.005 && turn_between(one, other).length() < 5e-5
}

struct Router<'a> {
    mechanism: &'a Mechanism,
    shares: Shares,
    at: Joints,
    segments: Vec<Segment>,
}

impl Router<'_> {
    fn swing(&mut self, goal: &Joints) {
        if goal.minus(&self.at).largest() > 1e-9 {
            self.segments.push(Segment::straight(
                self.mechanism,
                &self.at,
                goal,
                Pace { joints: self.shares, tool: None },
            ));
            self.at = *goal;
        }
    }

    fn follow(&mut self, path: ToolPath, samples: usize, cells: usize) -> Result<(), Rejection> {
        let spline = trace_from_rest(self.mechanism, path, &self.at, samples)?;
        let segment = Segment::new(
            self.mechanism,
            spline,
            Pace { joints: Shares::WHOLE, tool: Some(self.shares) },
            cells,
        );
        self.swing(&segment.first().joints);
        self.at = segment.last().joints;
        self.segments.push(segment);
        Ok(())
    }

    fn line(&mut self, end: DAffine3, cells: usize) -> Result<(), Rejection> {
        let start = forward(self.mechanism.geometry()?, &self.at);
        if is_same(&start, &end) { Ok(()) } else { self.follow(&tool_path::line(start, end), 16, cells) }
    }

    fn process(&mut self, poses: &[DAffine3], radius: f64) -> Result<(), Rejection> {
        for (index, pose) in poses.iter().enumerate() {
            let (before, cells) = (self.segments.len(), (4 * CELLS / poses.len()).clamp(32, CELLS));
            self.line(*pose, cells)
                .map_err(|rejection| rejection.kind.because(format!("on leg {}, {rejection}", index + 1)))?;
            if let Some([first, second]) =
                before.checked_sub(1).and_then(|last| self.segments.get_mut(last..))
            {
                let radius =
                    if radius > 0.0 { radius } else { radius_for_speed(self.mechanism, first, second) };
                let corner = blend(self.mechanism, first, second, radius);
                self.segments.splice(before..before, corner);
            }
        }
        Ok(())
    }
}

/// Estimates the smallest radius with which the tool keeps its speed. The accelerations that it takes fall as the
/// radius grows.
fn radius_for_speed(mechanism: &Mechanism, first: &Segment, second: &Segment) -> f64 {
    (0..3).fold(1.0, |radius, _| {
        let corner = blend(mechanism, &mut first.clone(), &mut second.clone(), radius);
        radius * corner.map_or(1.0, |corner| (1.1 * corner.strain_at_speed(mechanism)).max(1.0))
    })
}
