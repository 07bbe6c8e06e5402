//! Forward kinematics: where an arm is in the world, given its joints.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use menagerie_model::{Chain, Joints};

/// Gives each joint's frame after it has moved, from the base outwards.
pub fn frames(chain: &Chain, joints: &Joints) -> impl Iterator<Item = DAffine3> {
    chain.joints.iter().zip(joints.iter()).scan(chain.base, |frame, (joint, position)| {
        frame.translation += frame.matrix3 * joint.origin.translation;
        // Many joints are only shifted from the one before.
        if joint.origin.matrix3 != DMat3::IDENTITY {
            frame.matrix3 *= joint.origin.matrix3;
        }
        if joint.slides {
            frame.translation += frame.matrix3 * (joint.axis * *position);
        } else {
            frame.matrix3 *= DMat3::from_axis_angle(joint.axis, position.to_radians());
        }
        Some(*frame)
    })
}

pub fn flange(chain: &Chain, joints: &Joints) -> DAffine3 {
    frames(chain, joints).last().unwrap_or(chain.base) * chain.flange
}

/// The rotation vector, in radians and in the world, that turns one pose as the other is.
pub fn turn_between(from: &DAffine3, to: &DAffine3) -> DVec3 {
    let turn = DQuat::from_mat3(&(to.matrix3 * from.matrix3.transpose()));
    let (sine, cosine) = (turn.xyz() * 1_f64.copysign(turn.w), turn.w.abs());
    sine.normalize_or_zero() * 2.0 * libm::atan2(sine.length(), cosine)
}

pub fn rotation(turn: DVec3) -> DMat3 {
    turn.try_normalize().map_or(DMat3::IDENTITY, |axis| DMat3::from_axis_angle(axis, turn.length()))
}

/// Position and rotation each go their own shortest way.
pub fn between(from: &DAffine3, to: &DAffine3, share: f64) -> DAffine3 {
    DAffine3::from_mat3_translation(
        rotation(turn_between(from, to) * share) * from.matrix3,
        from.translation.lerp(to.translation, share),
    )
}

/// The tool's pose.
pub fn forward(chain: &Chain, joints: &Joints) -> DAffine3 {
    flange(chain, joints) * chain.tool
}
