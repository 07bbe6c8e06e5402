//! The arms that need no URDF, from their makers' published dimensions. Their capsules are estimates.

use glam::{DAffine3, DMat3, DVec3};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Axis, Build, Capsule, Chain, ChainJoint, ToolLimits, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = RobotModel)]
pub enum Model {
    Parol6,
    Ur5e,
    Ur10e,
}

impl Model {
    pub(super) fn build(self) -> Build {
        match self {
            Self::Parol6 => parol6(),
            Self::Ur5e => universal_robot(self, [162.5, -425.0, -392.2, 133.3, 99.7, 99.6], 180.0),
            Self::Ur10e => universal_robot(self, [180.7, -612.7, -571.55, 174.15, 119.85, 116.55], 120.0),
        }
    }
}

/// A shift, and then a roll about X.
fn offset(shift: [f64; 3], roll: f64) -> DAffine3 {
    DAffine3::from_mat3_translation(DMat3::from_rotation_x(roll.to_radians()), shift.into())
}

fn about_z(origin: DAffine3) -> ChainJoint {
    ChainJoint { origin, axis: DVec3::Z, slides: false }
}

fn parol6() -> Build {
    let joints = [
        ("J1", offset([0.0, 0.0, 110.5], 0.0), [-123.046875, 123.046875], 131.8359375),
        ("J2", offset([23.4207210610375, 0.0, 0.0], -90.0), [-145.0088, -3.375], 70.3125),
        ("J3", offset([180.0, 0.0, 0.0], 180.0), [107.866, 287.8675], 99.4736842),
        ("J4", offset([-43.5, 176.35, 0.0], 90.0), [-105.46975, 105.46975], 140.625),
        ("J5", offset([0.0, 0.0, 0.0], -90.0), [-90.0, 90.0], 140.625),
        ("J6", offset([0.0, 37.0, 0.0], 90.0), [0.0, 360.0], 151.875),
    ];
    let capsules = [
        Capsule::new(0, [0.0, 0.0, 20.0], [0.0, 0.0, 50.0], 60.0),
        Capsule::new(1, [0.0, 0.0, -10.0], [23.0, 0.0, 0.0], 50.0),
        Capsule::new(2, [0.0; 3], [180.0, 0.0, 0.0], 40.0),
        Capsule::new(3, [0.0; 3], [-43.5, 0.0, 0.0], 40.0),
        Capsule::new(4, [0.0, 0.0, 176.35], [0.0; 3], 32.0),
        Capsule::new(6, [0.0, 0.0, 37.0], [0.0, 0.0, 15.0], 25.0),
    ];
    let chain = joints.map(|(_, origin, ..)| about_z(origin)).into();
    Build {
        axes: joints
            .map(|(name, _, range, speed)| Axis::new(name, Unit::Degrees, range, speed, 3.0 * speed))
            .into(),
        chain: Some(Chain::new(chain, DAffine3::IDENTITY, capsules.into(), Some(Model::Parol6))),
        home: Some([90.0, -90.0, 180.0, 0.0, 0.0, 180.0].into_iter().collect()),
        tool_limits: ToolLimits { speed: 200.0, accel: 550.0, angular_speed: 100.0, angular_accel: 275.0 },
    }
}

/// From its Denavit-Hartenberg lengths, and the speed of its first two joints.
fn universal_robot(model: Model, [d1, a2, a3, d4, d5, d6]: [f64; 6], shoulder_speed: f64) -> Build {
    /// The maker publishes no limit. This is just under the default of its own `movej`.
    const ACCEL: f64 = 80.0;

    let joints = [
        ("base", DAffine3::IDENTITY, 360.0, shoulder_speed),
        ("shoulder", offset([0.0, 0.0, d1], 90.0), 360.0, shoulder_speed),
        ("elbow", offset([a2, 0.0, 0.0], 0.0), 180.0, 180.0),
        ("wrist_1", offset([a3, 0.0, 0.0], 0.0), 360.0, 180.0),
        ("wrist_2", offset([0.0, 0.0, d4], 90.0), 360.0, 180.0),
        ("wrist_3", offset([0.0, 0.0, d5], -90.0), 360.0, 180.0),
    ];
    // How far the upper arm and the forearm stand out from the base's axis, and the radii from the base outwards.
    let ([upper, fore], radii) = match model {
        Model::Ur10e => ([176.0, 39.0], [80.0, 90.0, 85.0, 65.0, 58.0, 52.0]),
        _ => ([138.0, 7.0], [62.0, 70.0, 65.0, 55.0, 50.0, 45.0]),
    };
    let capsules = [
        Capsule::new(0, [0.0; 3], [0.0, 0.0, d1 / 2.0], radii[0]),
        Capsule::new(1, [0.0, 0.0, d1], [0.0, -upper, d1], radii[1]),
        Capsule::new(2, [0.0, 0.0, upper], [a2, 0.0, upper], radii[2]),
        Capsule::new(3, [0.0, 0.0, upper], [0.0, 0.0, fore], radii[2]),
        Capsule::new(3, [0.0, 0.0, fore], [a3, 0.0, fore], radii[3]),
        Capsule::new(4, [0.0, 0.0, fore], [0.0, 0.0, d4], radii[4]),
        Capsule::new(5, [0.0; 3], [0.0, 0.0, d5], radii[4]),
        Capsule::new(6, [0.0; 3], [0.0, 0.0, d6 - 35.0], radii[5]),
    ];
    let chain = joints.map(|(_, origin, ..)| about_z(origin)).into();
    Build {
        axes: joints
            .map(|(name, _, reach, speed)| Axis::new(name, Unit::Degrees, [-reach, reach], speed, ACCEL))
            .into(),
        chain: Some(Chain::new(chain, offset([0.0, 0.0, d6], 0.0), capsules.into(), Some(model))),
        home: Some([0.0, -90.0, 90.0, -90.0, -90.0, 0.0].into_iter().collect()),
        tool_limits: ToolLimits { speed: 1000.0, accel: 1200.0, ..ToolLimits::CAUTIOUS },
    }
}
