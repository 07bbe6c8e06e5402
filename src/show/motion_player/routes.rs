//! Matches the motion player's links to figures, and checks a file against them.

use std::sync::Arc;

use menagerie_engine::{ArmRoute, Column, CreatureRoute, MotionCue};
use menagerie_model::{Creature, Destination, Figure, Invalid, Mechanism, MotionLink, Robot};

use crate::show::compiler::universe_for;
use crate::show::library::Library;
use crate::show::{Fault, Result};
use crate::store::LoadedFile;

impl Library {
    /// `machine` is the robot that the stock destination means, if a setting names one.
    pub fn motion_cue(
        &self,
        id: u32,
        loaded: &LoadedFile,
        links: &[MotionLink],
        machine: Option<&str>,
    ) -> Result<MotionCue> {
        let mut cue = MotionCue {
            id,
            file: loaded.file.clone(),
            playable: true,
            arms: Vec::new(),
            creatures: Vec::new(),
        };
        for link in links {
            match (&link.destination, machine) {
                (Destination::Creature(name), _) => {
                    link_creature(&mut cue, link, &self.find_from_outside::<Creature>(name)?.derived)
                }
                (Destination::Robot(name), _) => {
                    link_robot(&mut cue, link, &self.find_from_outside::<Robot>(name)?.derived)
                }
                (Destination::Machine, Some(name)) => {
                    link_robot(&mut cue, link, &self.find_from_outside::<Robot>(name)?.derived)
                }
                (Destination::Machine, None) => link_robot(&mut cue, link, self.only_robot()?),
            }?;
        }
        cue.arms.iter().try_for_each(|route| check_range(&cue, route))?;
        Ok(cue)
    }

    fn only_robot(&self) -> Result<&Arc<Mechanism>> {
        let count = self.robots.len();
        let only = self.robots.iter().next().filter(|_| count == 1).map(|robot| &robot.derived);
        let remedy = if count == 0 { "store one" } else { "name one with the setting motion_player_robot" };
        let unclear = || {
            Invalid::new(format!(
                "hostInJointPosition1 means the only robot, but there are {count}; {remedy}"
            ))
        };
        Ok(only.ok_or_else(unclear)?)
    }
}

fn link_robot(cue: &mut MotionCue, link: &MotionLink, mechanism: &Arc<Mechanism>) -> Result<()> {
    let columns = columns(cue, link, mechanism.axes.len(), &mechanism.name, "joints")?;
    match cue.arms.iter_mut().find(|route| route.mechanism.id == mechanism.id) {
        Some(route) => merge(&mut route.columns, columns),
        None => cue.arms.push(ArmRoute { mechanism: mechanism.clone(), columns }),
    }
    Ok(())
}

fn link_creature(cue: &mut MotionCue, link: &MotionLink, figure: &Figure) -> Result<()> {
    let homeless = |_| Invalid::new(format!("{} has no home universe", figure.name));
    let universe = universe_for(figure, None).map_err(homeless)?;
    let mut columns =
        columns(cue, link, figure.declared_slots.unwrap_or(figure.start.room()), &figure.name, "slots")?;
    while columns.pop_if(|column| column.is_none()).is_some() {}
    match cue.creatures.iter_mut().find(|route| route.figure == figure.id) {
        Some(route) => merge(&mut route.columns, columns),
        None => cue.creatures.push(CreatureRoute { figure: figure.id.clone(), universe, columns }),
    }
    Ok(())
}

/// Where two links meet, the later wins.
fn merge(columns: &mut Vec<Option<Column>>, later: Vec<Option<Column>>) {
    columns.resize(columns.len().max(later.len()), None);
    columns.iter_mut().zip(later).for_each(|(column, later)| *column = later.or(*column));
}

/// What a link gives each of a figure's `room` joints or slots.
fn columns(
    cue: &MotionCue,
    link: &MotionLink,
    room: usize,
    name: &str,
    noun: &str,
) -> Result<Vec<Option<Column>>> {
    let (&MotionLink { from, to, gain, offset, .. }, rows) = (link, &cue.file.rows);
    let length = link.length.unwrap_or(rows.width().saturating_sub(from).min(room.saturating_sub(to)).max(1));
    if from + length > rows.width() {
        let (needed, width) = (from + length, rows.width());
        return Err(Invalid::new(format!(
            "the link to {name} needs {needed} values in a row, but there are {width}"
        ))
        .into());
    }
    if to + length > room {
        return Err(Invalid::new(format!(
            "the link to {name} at Index {to} needs {} {noun}, but there are {room}",
            to + length
        ))
        .into());
    }
    let column = |index: usize| {
        let [one, other] = rows.span(index).map(|value| gain * value + offset);
        Column {
            index,
            gain,
            offset,
            span: [one.min(other), one.max(other)],
            jumps_at_seam: rows.jumps_at_seam(index),
        }
    };
    Ok((0..room).map(|place| (to..to + length).contains(&place).then(|| column(from + place - to))).collect())
}

fn check_range(cue: &MotionCue, route: &ArmRoute) -> Result<()> {
    let Mechanism { name, home, .. } = route.mechanism.as_ref();
    cue.file.times.iter().zip(cue.file.rows.iter()).try_for_each(|(time, row)| {
        let outside =
            |cause| Fault::JointLimit.because(format!("{name}: at {:.2} s {cause}", *time as f64 / 1e9));
        route.mechanism.check_range(&route.pose(row, home)).map_err(outside)
    })
}
