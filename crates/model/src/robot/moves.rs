//! Planned moves, as they are asked for.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ToolPose;
use crate::{Invalid, limits};

/// How the speed along a move is shaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schema(as = MotionProfile)]
pub enum Profile {
    #[default]
    Toppra,
    Ruckig,
    Quintic,
    Trapezoid,
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = MoveFrame)]
pub enum Frame {
    #[default]
    #[serde(rename = "WRF")]
    World,
    /// The tool's, where the move starts.
    #[serde(rename = "TRF")]
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MoveKind {
    #[serde(rename = "move_j")]
    Joint,
    #[serde(rename = "move_l")]
    Line,
    #[serde(rename = "move_c")]
    Arc,
    #[serde(rename = "move_s")]
    Spline,
    #[serde(rename = "move_p")]
    Process,
}

/// The arguments of any of the five moves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MoveArguments {
    /// For `move_j`, unless it has a `pose`.
    pub angles: Option<Vec<f64>>,
    /// For `move_l` or `move_j`.
    pub pose: Option<ToolPose>,
    /// With `end`, for `move_c`.
    pub via: Option<ToolPose>,
    pub end: Option<ToolPose>,
    /// Two or more, for `move_s` and `move_p`.
    pub waypoints: Option<Vec<ToolPose>>,
    pub frame: Option<Frame>,
    /// The target counts from where the move starts.
    pub rel: Option<bool>,
    /// A share of the robot's limits. The default is 0.5.
    pub speed: Option<f64>,
    /// The same. With a `duration` the default is 1.
    pub accel: Option<f64>,
    /// Seconds. `speed` is then ignored.
    pub duration: Option<f64>,
    /// How far from its target it blends into the next move, in millimetres. On `move_p`, the same for its corners.
    pub r: Option<f64>,
}

/// A move whose arguments have been checked, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub target: Target,
    pub frame: Frame,
    pub relative: bool,
    pub speed: f64,
    pub accel: f64,
    pub duration: Option<f64>,
    pub radius: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Angles(Vec<f64>),
    /// Reached by a joint move.
    Pose(ToolPose),
    Line(ToolPose),
    Arc {
        via: ToolPose,
        end: ToolPose,
    },
    Spline(Vec<ToolPose>),
    Process(Vec<ToolPose>),
}

impl MoveArguments {
    pub fn read(&self, kind: MoveKind) -> Result<Move, Invalid> {
        let share = |key, given: Option<f64>| {
            let share = given.unwrap_or(if self.duration.is_some() { 1.0 } else { 0.5 });
            Invalid::check_range(key, share, 0.0001..=1.0).map(|()| share)
        };
        self.duration.iter().try_for_each(|seconds| {
            Invalid::check_range("duration", *seconds, 0.001..=limits::MOVE_SECONDS)
        })?;
        let radius = self.r.unwrap_or(0.0);
        Invalid::check_range("r", radius, 0.0..=limits::MILLIMETRES)?;
        Ok(Move {
            target: self.target(kind)?,
            frame: self.frame.unwrap_or_default(),
            relative: self.rel.unwrap_or(false),
            speed: share("speed", self.speed.filter(|_| self.duration.is_none()))?,
            accel: share("accel", self.accel)?,
            duration: self.duration,
            radius,
        })
    }

    fn target(&self, kind: MoveKind) -> Result<Target, Invalid> {
        let waypoints = |poses: &[ToolPose]| {
            Invalid::check_range("the number of waypoints", poses.len(), 2..=limits::WAYPOINTS)?;
            poses.iter().map(|pose| pose.checked("waypoints")).collect::<Result<_, _>>()
        };
        Ok(match (kind, &self.angles, self.pose, self.via, self.end, &self.waypoints) {
            (MoveKind::Joint, Some(angles), None, None, None, None) => Target::Angles(angles.clone()),
            (MoveKind::Joint, None, Some(pose), None, None, None) => Target::Pose(pose.checked("pose")?),
            (MoveKind::Line, None, Some(pose), None, None, None) => Target::Line(pose.checked("pose")?),
            (MoveKind::Arc, None, None, Some(via), Some(end), None) => {
                Target::Arc { via: via.checked("via")?, end: end.checked("end")? }
            }
            (MoveKind::Spline, None, None, None, None, Some(poses)) => Target::Spline(waypoints(poses)?),
            (MoveKind::Process, None, None, None, None, Some(poses)) => Target::Process(waypoints(poses)?),
            (MoveKind::Joint, ..) => {
                return Err(Invalid::new("move_j takes either angles or pose as its target"));
            }
            (MoveKind::Line, ..) => return Err(Invalid::new("move_l takes pose as its target")),
            (MoveKind::Arc, ..) => return Err(Invalid::new("move_c takes via and end as its target")),
            (MoveKind::Spline | MoveKind::Process, ..) => {
                return Err(Invalid::new("move_s and move_p take waypoints as their target"));
            }
        })
    }
}
