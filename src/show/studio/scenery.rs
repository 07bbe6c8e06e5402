//! Joins the scenes into one scenery.

use std::collections::BTreeSet;
use std::sync::Arc;

use menagerie_engine::{Rider, Scenery, Watcher};
use menagerie_model::{Id, Invalid, MoverKind, Scene, limits};

use crate::show::library::Library;

impl Library {
    /// A name that two scenes share would keep every sequence from starting.
    pub fn check_scene(&self, scene: &Scene) -> Result<(), Invalid> {
        let names = |scene: &Scene| -> BTreeSet<_> {
            let lanes = scene
                .sensors
                .iter()
                .map(|sensor| &sensor.name)
                .chain(scene.movers.iter().map(|mover| &mover.name));
            let props = scene.props.iter().map(|prop| ("prop", Id::key_of(&prop.name)));
            lanes.map(|name| ("sensor or mover", Id::key_of(name))).chain(props).collect()
        };
        let ours = names(scene);
        self.scenes.iter().filter(|other| other.id != scene.id).try_for_each(|other| {
            ours.intersection(&names(other)).next().map_or(Ok(()), |(noun, name)| {
                Err(Invalid::new(format!("the scene {:?} already has a {noun} named {name:?}", other.name)))
            })
        })
    }

    pub fn scenery(&self) -> Result<Arc<Scenery>, Invalid> {
        let scenes = self.scenes.by_name();
        let mut scenery = Scenery {
            robots: self
                .robots
                .by_name()
                .iter()
                .map(|robot| Rider { it: robot.derived.clone(), rides: None })
                .collect(),
            props: scenes
                .iter()
                .flat_map(|scene| &scene.props)
                .map(|prop| Rider { it: prop.clone(), rides: None })
                .collect(),
            sensors: Vec::new(),
            movers: scenes.iter().flat_map(|scene| &scene.movers).cloned().collect(),
        };
        for sensor in scenes.iter().flat_map(|scene| &scene.sensors) {
            let mut watcher = Watcher { sensor: sensor.clone(), props: Vec::new(), robots: Vec::new() };
            watcher.props.extend((0..scenery.props.len()).filter(|_| sensor.watch.is_none()));
            for name in sensor.watch.iter().flatten() {
                match piece(&scenery, name)
                    .map_err(|cause| Invalid::field(format!("sensor {:?}", sensor.name), cause))?
                {
                    Piece::Prop(prop) => watcher.props.push(prop),
                    Piece::Robot(robot) => watcher.robots.push(robot),
                }
            }
            scenery.sensors.push(watcher);
        }
        for (index, mover) in scenery.movers.clone().iter().enumerate() {
            let in_mover = |cause: Invalid| Invalid::field(format!("mover {:?}", mover.name), cause);
            for name in &mover.carries {
                let rides = match (piece(&scenery, name).map_err(in_mover)?, &mover.kind) {
                    (_, MoverKind::Conveyor { .. } | MoverKind::Sink { .. })
                    | (Piece::Robot(_), MoverKind::Source { .. }) => {
                        return Err(in_mover(Invalid::new(format!("this kind cannot carry {name:?}"))));
                    }
                    (Piece::Prop(prop), _) => &mut scenery.props[prop].rides,
                    (Piece::Robot(robot), _) => &mut scenery.robots[robot].rides,
                };
                rides
                    .replace(index)
                    .map_or(Ok(()), |_| Err(in_mover(Invalid::new(format!("{name:?} is carried twice")))))?;
            }
        }
        for (noun, count) in [
            ("props", scenery.props.len()),
            ("sensors", scenery.sensors.len()),
            ("movers", scenery.movers.len()),
        ] {
            Invalid::check_count(format_args!("the stage's {noun}"), count, limits::STAGE_PIECES)?;
        }
        check_unique("props", scenery.props.iter().map(|prop| prop.it.name.clone()))?;
        check_unique("sensors or movers", scenery.lanes().into_iter().map(|(name, _)| name))?;
        Ok(Arc::new(scenery))
    }
}

enum Piece {
    Prop(usize),
    Robot(usize),
}

fn piece(scenery: &Scenery, name: &str) -> Result<Piece, Invalid> {
    let props = || scenery.props.iter().map(|prop| prop.it.name.as_str());
    let found = Invalid::find("", name, props())
        .map(Piece::Prop)
        .or_else(|_| scenery.robot_named(name).map(Piece::Robot));
    found.map_err(|_| {
        Invalid::unknown(
            "prop or robot",
            name,
            props().chain(scenery.robots.iter().map(|robot| robot.it.name.as_str())),
        )
    })
}

fn check_unique(noun: &str, mut names: impl Iterator<Item = String>) -> Result<(), Invalid> {
    let mut seen = BTreeSet::new();
    names
        .find(|name| !seen.insert(Id::key_of(name)))
        .map_or(Ok(()), |name| Err(Invalid::new(format!("the stage has two {noun} named {name:?}"))))
}
