//! A planner's trajectory as a robot's joint track, with its columns matched to the joints and its units converted.

use std::collections::BTreeSet;

use menagerie_model::{Id, Invalid, JointTrack, Mechanism, Rows};

use super::signal::TICK_MS;
use super::{Clip, Mapping, Options, listed, loosely};
use crate::table::split_unit;
use crate::trajectory::{self, File, Units};

/// What an import of a trajectory has to be told.
pub const FLAGS: &str = "--robot NAME --units rad|deg";

pub fn read(bytes: &[u8], options: &Options, robot: Option<&Mechanism>) -> Result<Clip, Invalid> {
    let (Some(robot), Some(units)) = (robot, options.units) else {
        return Err(Invalid::new(format!("to import a trajectory, add {FLAGS}")));
    };
    let is_joint = |heading: &str| robot.axes.iter().any(|axis| names_joint(heading, &axis.name));
    let File { joint_names: names, track, mut left_out } =
        trajectory::read(bytes, robot.id.id().as_str(), is_joint)?;
    let mut clip = Clip { period_ms: TICK_MS, ..Clip::default() };
    let columns = columns(&names, robot, &mut clip.warnings)?;
    let unused = (0..names.len()).filter(|place| columns.iter().all(|column| column.place != *place));
    left_out.extend(unused.map(|place| names[place].clone()));
    if !left_out.is_empty() {
        clip.warnings.push(format!("these columns name no joint, and are left out: {}", listed(left_out)));
    }
    let mut sizes = Vec::new();
    for (Column { place, unit }, axis) in columns.iter().zip(&robot.axes) {
        let heading = &names[*place];
        let own = unit.map_or(Some(units), |word| Units::named(word, axis.unit)).ok_or_else(|| {
            Invalid::new(format!(
                "{heading:?} has no unit that a position can have; use deg or rad, or mm or m"
            ))
        })?;
        if own != units {
            clip.warnings.push(format!("{heading:?} is read in its own unit, and not as --units says"));
        }
        sizes.push((*place, own.size_in(axis.unit)));
        let (figure, input) = (robot.name.clone(), axis.name.clone());
        clip.mapping.push(Mapping { from: heading.clone(), figure, input, joint: None });
    }
    let convert = |rows: &Rows| {
        let values = rows.iter().flat_map(|row| sizes.iter().map(|(place, size)| row[*place] * size));
        Rows::new(sizes.len(), values.collect())
    };
    let (positions, velocities) = (convert(&track.positions), track.velocities.as_ref().map(convert));
    clip.joint_track = Some(JointTrack { positions, velocities, ..track });
    Ok(clip)
}

fn names_joint(heading: &str, joint: &str) -> bool {
    let without_unit = split_unit(heading).map_or(heading, |(name, _)| name);
    [heading, without_unit].into_iter().any(|name| loosely(name) == loosely(joint))
}

struct Column<'a> {
    place: usize,
    /// The one that its heading gives.
    unit: Option<&'a str>,
}

/// The column for each of the robot's joints: by name, or in order if no heading is a joint's.
fn columns<'a>(
    names: &'a [String],
    robot: &Mechanism,
    warnings: &mut Vec<String>,
) -> Result<Vec<Column<'a>>, Invalid> {
    let (name, joints) = (&robot.name, || robot.axes.iter().map(|axis| &axis.name));
    let (given, wanted) = (listed(names), listed(joints()));
    let (count, needed) = (names.len(), robot.axes.len());
    let with_unit = |place: usize| Column { place, unit: split_unit(&names[place]).map(|(_, unit)| unit) };
    let column_of = |joint: &String| {
        let is_alike = |heading: &String| names_joint(heading, joint);
        let exact = names.iter().position(|heading| Id::key_of(heading) == Id::key_of(joint));
        exact
            .map(|place| Column { place, unit: None })
            .or_else(|| names.iter().position(is_alike).map(with_unit))
    };
    let by_name: Vec<_> = joints().filter_map(column_of).collect();
    let used = BTreeSet::from_iter(by_name.iter().map(|column| column.place));
    if used.len() == needed {
        return Ok(by_name);
    }
    if !used.is_empty() {
        let found = listed(used.iter().map(|place| &names[*place]));
        return Err(Invalid::new(format!(
            "only some names ({found}) are joints of {name}; head the columns {wanted}, in any order"
        )));
    }
    if count != needed {
        let noun = if count == 1 { "joint" } else { "joints" };
        return Err(Invalid::new(format!(
            "it has {count} {noun} ({given}), but {name} has {needed} ({wanted})"
        )));
    }
    warnings.push(format!("no heading is a joint of {name}, so {given} are taken in order, as {wanted}"));
    Ok((0..needed).map(with_unit).collect())
}
