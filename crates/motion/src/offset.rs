//! What a path offset does to the tool's pose, and what a weave asks of the arm.

use glam::{DAffine3, DMat3, DVec3};
use menagerie_model::{Mechanism, Offset, OffsetFrame, PathOffset};

use super::kinematics::{rotation, turn_between};
use super::waves::{CYCLES_A_SECOND, Weaver};
use super::{Rejection, RejectionKind};

/// The tool on its path, before any offset. All poses are in the world.
pub struct OffsetFrames {
    pub base: DAffine3,
    pub tool: DAffine3,
    /// The motion frame, if the tool has moved yet.
    pub heading: Option<DMat3>,
}

/// Gives `None` at rest, and for a motion along the tool's own Z.
pub fn motion_frame(tool: &DAffine3, shift: DVec3) -> Option<DMat3> {
    let along = Some(shift).filter(|shift| shift.length() > 1e-6)?.normalize();
    let across = Some(along.cross(tool.matrix3.z_axis)).filter(|across| across.length() > 1e-3)?.normalize();
    Some(DMat3::from_cols(along, across, along.cross(across)))
}

impl OffsetFrames {
    fn axes(&self, frame: OffsetFrame) -> DMat3 {
        match frame {
            OffsetFrame::Base | OffsetFrame::World => self.base.matrix3,
            OffsetFrame::Tool => self.tool.matrix3,
            OffsetFrame::Motion => self.heading.unwrap_or(self.tool.matrix3),
        }
    }

    pub fn shifted(&self, frame: OffsetFrame, offset: &Offset) -> DAffine3 {
        let (shift, turn) = (DVec3::from_slice(offset), DVec3::from_slice(&offset[3..]) * 1_f64.to_radians());
        if frame == OffsetFrame::World {
            return self.base
                * DAffine3::from_mat3_translation(rotation(turn), shift).inverse()
                * self.base.inverse()
                * self.tool;
        }
        let axes = self.axes(frame);
        DAffine3::from_mat3_translation(
            rotation(axes * turn) * self.tool.matrix3,
            self.tool.translation + axes * shift,
        )
    }

    /// The offset in this frame that puts the tool at `shifted`.
    pub fn offset_to(&self, frame: OffsetFrame, shifted: &DAffine3) -> Offset {
        let (shift, turn) = if frame == OffsetFrame::World {
            let pose = self.base.inverse() * self.tool * shifted.inverse() * self.base;
            (pose.translation, turn_between(&DAffine3::IDENTITY, &pose))
        } else {
            let back = self.axes(frame).transpose();
            (back * (shifted.translation - self.tool.translation), back * turn_between(&self.tool, shifted))
        };
        [shift.x, shift.y, shift.z, turn.x.to_degrees(), turn.y.to_degrees(), turn.z.to_degrees()]
    }
}

/// Refuses a weave that would break the tool's limits, as it is sent every `tick` seconds.
pub fn check_weave(mechanism: &Mechanism, settings: &PathOffset, tick: f64) -> Result<(), Rejection> {
    let Some(weave) = settings.weave else { return Ok(()) };
    let (mut settings, mut weaver) = (PathOffset { offset: [0.0; 6], ..*settings }, Weaver::default());
    let (mut last, mut last_speed, mut peaks) = (0.0, 0.0, [0.0_f64; 2]);
    let seconds = 3.0 / weave.frequency + settings.alpha_ramp.unwrap_or(0.0);
    for _ in 0..(seconds / tick) as usize + 2 {
        for _ in 0..(tick * CYCLES_A_SECOND).round() as usize {
            weaver.cycle(&mut settings, 0.0);
        }
        let speed = (weaver.applied[1] - std::mem::replace(&mut last, weaver.applied[1])) / tick;
        peaks = [
            peaks[0].max(speed.abs()),
            peaks[1].max((speed - std::mem::replace(&mut last_speed, speed)).abs() / tick),
        ];
    }
    let limits = mechanism.tool_limits;
    for (peak, limit, unit, key, of_joints) in [
        (peaks[1], limits.accel, "mm/s²", "tool_accel", "max_accel"),
        (peaks[0], limits.speed, "mm/s", "tool_speed", "max_speed"),
    ] {
        if peak > limit {
            let (name, remedy) = (&mechanism.name, "lower its frequency, amplitude or alpha");
            return Err(RejectionKind::JointLimit.because(format!(
                "the weave needs {peak:.0} {unit} sideways, but {name}'s {key} is {limit}; {remedy}, or raise both \
                 that and its joints' {of_joints} if the arm allows it"
            )));
        }
    }
    Ok(())
}
