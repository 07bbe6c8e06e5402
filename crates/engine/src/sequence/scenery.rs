//! The stage that sequences share, with every name found.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use menagerie_model::{Invalid, Mechanism, Mover, MoverKind, Prop, Sensor};

#[derive(Default, PartialEq)]
pub struct Scenery {
    /// Every robot, by name.
    pub robots: Vec<Rider<Arc<Mechanism>>>,
    pub props: Vec<Rider<Prop>>,
    pub sensors: Vec<Watcher>,
    pub movers: Vec<Mover>,
}

/// Something that a mover may carry.
#[derive(PartialEq)]
pub struct Rider<T> {
    pub it: T,
    /// A place among the movers. For a prop that may be the source whose pool it is in.
    pub rides: Option<usize>,
}

#[derive(PartialEq)]
pub struct Watcher {
    pub sensor: Sensor,
    pub props: Vec<usize>,
    pub robots: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LaneKind {
    Signal,
    Sensor,
    /// A mover, while it moves.
    Device,
}

impl Scenery {
    /// Finds a robot by its id or its name.
    pub fn robot_named(&self, name: &str) -> Result<usize, Invalid> {
        let by_id = Invalid::find("", name, self.robots.iter().map(|robot| robot.it.id.id().as_str()));
        by_id
            .or_else(|_| Invalid::find("robot", name, self.robots.iter().map(|robot| robot.it.name.as_str())))
    }

    /// The signals that the scenery writes: each sensor, and then each mover followed by its stops.
    pub fn lanes(&self) -> Vec<(String, LaneKind)> {
        let mut lanes: Vec<_> =
            self.sensors.iter().map(|watcher| (watcher.sensor.name.clone(), LaneKind::Sensor)).collect();
        for mover in &self.movers {
            lanes.push((mover.name.clone(), LaneKind::Device));
            lanes.extend(mover.stops.keys().map(|stop| (format!("{}/{stop}", mover.name), LaneKind::Sensor)));
        }
        lanes
    }
}

/// What a mover at this position has done to the world poses of its riders.
pub fn displacement(mover: &Mover, position: f64) -> DAffine3 {
    match &mover.kind {
        MoverKind::Axis { direction, .. } => {
            DAffine3::from_translation(DVec3::from(*direction).normalize() * position)
        }
        MoverKind::Turntable { pose } => {
            pose.transform() * DAffine3::from_rotation_z(position.to_radians()) * pose.transform().inverse()
        }
        MoverKind::Vehicle { path } => {
            let (mut shift, mut left) = (DVec3::ZERO, position);
            for leg in path.windows(2).map(|pair| DVec3::from(pair[1]) - DVec3::from(pair[0])) {
                shift += leg.clamp_length_max(left.max(0.0));
                left -= leg.length();
            }
            DAffine3::from_translation(shift)
        }
        MoverKind::Conveyor { .. } | MoverKind::Source { .. } | MoverKind::Sink { .. } => DAffine3::IDENTITY,
    }
}
