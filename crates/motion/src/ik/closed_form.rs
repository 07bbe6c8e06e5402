//! Every branch of the built-in arms. A goal is the flange's pose from the base.
//!
//! These give candidates, in degrees. One for a goal that is out of reach is merely near, and the caller checks.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec2, DVec3};
use libm::{acos, asin, atan2, cos, sin};
use menagerie_model::{Axis, Chain, Joints};

use super::near;

/// Below this sine of the middle wrist joint, the other two may be free to trade their angles.
const NEARLY_STRAIGHT: f64 = 1e-3;

/// A rotation as turns about Z, Y and Z.
struct Wrist(DMat3);

impl Wrist {
    /// Gives the two first turns that fit, unless the wrist is straight.
    fn first_turns(&self) -> [f64; 2] {
        let turn = atan2(self.0.z_axis.y, self.0.z_axis.x);
        [turn, turn + PI]
    }

    fn is_straight(&self) -> bool {
        self.0.z_axis.truncate().length() < NEARLY_STRAIGHT
    }

    /// The second and third turns.
    fn after(&self, first: f64) -> [f64; 2] {
        let rest = DMat3::from_rotation_z(-first) * self.0;
        [atan2(rest.z_axis.x, rest.z_axis.z), atan2(rest.x_axis.y, rest.y_axis.y)]
    }
}

fn angle_of(vector: DVec2) -> f64 {
    atan2(vector.y, vector.x)
}

/// The angles at shoulder and elbow with which two links reach a point in their plane, elbow up and down.
fn two_links(upper: f64, lower: f64, point: DVec2) -> [[f64; 2]; 2] {
    let cosine = (point.length_squared() - upper * upper - lower * lower) / (2.0 * upper * lower);
    let bend = acos(cosine.clamp(-1.0, 1.0));
    [bend, -bend]
        .map(|elbow| [angle_of(point) - atan2(lower * sin(elbow), upper + lower * cos(elbow)), elbow])
}

fn degrees(radians: [f64; 6]) -> Joints {
    radians.into_iter().map(f64::to_degrees).collect()
}

/// The PAROL6's last three axes meet in a point.
pub fn parol6(chain: &Chain, axes: &[Axis], goal: &DAffine3, seed: &Joints, mut visit: impl FnMut(Joints)) {
    let shift = |joint: usize| chain.joints[joint].origin.translation;
    let (centre, forearm) = (goal.translation + shift(5).y * goal.matrix3.z_axis, shift(3).truncate());
    let is_overhead = centre.truncate().length() < 1e-3;
    let heading = if is_overhead { seed[0].to_radians() } else { angle_of(centre.truncate()) };
    let others = is_overhead.then_some([0.0, PI / 2.0, -PI / 2.0]).into_iter().flatten();
    for q1 in [heading, heading + PI].into_iter().chain(others) {
        let point = DVec2::new(centre.x * cos(q1) + centre.y * sin(q1) - shift(1).x, shift(0).z - centre.z);
        for [q2, elbow] in two_links(shift(2).x, forearm.length(), point) {
            let q3 = -elbow - angle_of(forearm);
            let turn =
                |joint: usize, angle| chain.joints[joint].origin.matrix3 * DMat3::from_rotation_z(angle);
            let wrist =
                Wrist((turn(0, q1) * turn(1, q2) * turn(2, q3) * turn(3, 0.0)).transpose() * goal.matrix3);
            let trades = wrist.is_straight().then(|| {
                let missing = near(wrist.after(seed[3].to_radians())[1].to_degrees(), seed[5]) - seed[5];
                [0.5, 0.0, 1.0]
                    .map(|share| (seed[3] + share * missing).clamp(axes[3].min, axes[3].max).to_radians())
            });
            for q4 in wrist.first_turns().into_iter().chain(trades.into_iter().flatten()) {
                let [q5, q6] = wrist.after(q4);
                visit(degrees([q1, q2, q3, q4, q5, q6]));
            }
        }
    }
}

/// A Universal Robot's shoulder, elbow and first wrist axes are parallel.
pub fn universal_robot(chain: &Chain, goal: &DAffine3, seed: &Joints, mut visit: impl FnMut(Joints)) {
    let shift = |joint: usize| chain.joints[joint].origin.translation;
    let (upper, lower, sideways, drop) = (shift(2).x, shift(3).x, shift(4).z, shift(5).z);
    let centre = goal.translation - chain.flange.translation.z * goal.matrix3.z_axis;
    let (heading, lean) =
        (angle_of(centre.truncate()), asin((sideways / centre.truncate().length()).min(1.0)));
    for q1 in [heading + lean, heading + PI - lean] {
        let into_plane = (DMat3::from_rotation_z(q1) * chain.joints[1].origin.matrix3).transpose();
        let point = (into_plane * (centre - DVec3::Z * shift(1).z)).truncate();
        let wrist = Wrist(into_plane * goal.matrix3);
        // With a straight wrist any pitch fits the rotation. These keep the pitch, the last joint or the elbow.
        let trades = wrist.is_straight().then(|| {
            let pitch = (seed[1] + seed[2] + seed[3]).to_radians();
            let missing = (wrist.after(pitch)[1] - seed[5].to_radians()) * wrist.0.z_axis.z.signum();
            let reach = upper * upper + lower * lower + 2.0 * upper * lower * cos(seed[2].to_radians());
            let cosine = (point.length_squared() + drop * drop - reach) / (2.0 * drop * point.length());
            let (towards, swing) = (angle_of(point) + PI / 2.0, acos(cosine.clamp(-1.0, 1.0)));
            [pitch, pitch + missing, towards + swing, towards - swing]
        });
        for pitch in wrist.first_turns().into_iter().chain(trades.into_iter().flatten()) {
            let [tilt, q6] = wrist.after(pitch);
            for [q2, q3] in two_links(upper, lower, point - drop * DVec2::new(sin(pitch), -cos(pitch))) {
                visit(degrees([q1, q2, q3, pitch - q2 - q3, -tilt, q6]));
            }
        }
    }
}
