//! The tool's paths. Each gives a pose for any progress from 0 to 1.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use menagerie_model::{Invalid, Joints};

use super::spline::Spline;
use crate::kinematics::{between, rotation};

/// Points this near to one line, in millimetres, were meant to be on it.
const STRAIGHT: f64 = 0.01;

/// An arc that ends this near to its start, in millimetres, is a full circle.
const CLOSED: f64 = 1.0;

pub fn line(start: DAffine3, end: DAffine3) -> impl Fn(f64) -> DAffine3 {
    move |progress| between(&start, &end, progress)
}

/// The rotation goes from start to end, whatever it is at `via`.
pub fn arc(start: DAffine3, via: DVec3, end: DAffine3) -> Result<impl Fn(f64) -> DAffine3, Invalid> {
    let (to_via, to_end) = (via - start.translation, end.translation - start.translation);
    let across = to_via.cross(to_end);
    let is_closed = to_end.length() <= CLOSED && to_via.length() > CLOSED;
    if !is_closed && across.length() <= STRAIGHT * to_via.length().max(to_end.length()) {
        return Err(Invalid::new("the start, via and end lie on one line, so no circle passes through them"));
    }
    let (to_centre, normal) = if is_closed {
        let other = if to_via.normalize().z.abs() > 0.9 { DVec3::X } else { DVec3::Z };
        (to_via / 2.0, to_via.cross(other).normalize())
    } else {
        let weighted = to_via.length_squared() * to_end - to_end.length_squared() * to_via;
        (weighted.cross(across) / (2.0 * across.length_squared()), across.normalize())
    };
    let (first, last) = (-to_centre, to_end - to_centre);
    let sweep = if is_closed {
        TAU
    } else {
        libm::atan2(first.cross(last).dot(normal), first.dot(last)).rem_euclid(TAU)
    };
    let (straight, gap) = (line(start, end), if is_closed { to_end } else { DVec3::ZERO });
    Ok(move |progress: f64| DAffine3 {
        translation: start.translation
            + to_centre
            + rotation(normal * sweep * progress) * first
            + gap * progress,
        ..straight(progress)
    })
}

/// The knots are evenly spaced. The rotations are splined too, so that the wrist does not jolt at a waypoint.
pub fn spline(poses: &[DAffine3]) -> impl Fn(f64) -> DAffine3 + use<> {
    let points = poses.iter().scan(DQuat::IDENTITY, |last, pose| {
        let turn = DQuat::from_mat3(&pose.matrix3);
        *last = if turn.dot(*last) < 0.0 { -turn } else { turn };
        Some(pose.translation.to_array().into_iter().chain(last.to_array()).collect::<Joints>())
    });
    let knots = (0..poses.len()).map(|index| index as f64 / (poses.len() - 1) as f64);
    let spline = Spline::new(knots.collect(), points.collect());
    move |progress| {
        let [point, ..] = spline.at(progress);
        DAffine3::from_mat3_translation(
            DMat3::from_quat(DQuat::from_slice(&point[3..]).normalize()),
            DVec3::from_slice(&point),
        )
    }
}
