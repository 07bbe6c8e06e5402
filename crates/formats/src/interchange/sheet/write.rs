//! An animation as a sheet, with a row for each frame.

use std::fmt::Write;

use menagerie_model::{Animation, Invalid, limits};

use super::PERIOD;
use crate::interchange::signal::{LONGEST_GUESS_MS, TICK_MS};
use crate::interchange::{FindLayout, Layout};
use crate::table::name_cell;

/// `layouts` has the figure of each track. With several, the headings are `FIGURE/INPUT`.
pub fn write(animation: &Animation, layouts: &[Layout], find: FindLayout) -> Result<String, Invalid> {
    let (mut sheet, mut columns) = (String::from("time"), Vec::new());
    for (track, layout) in animation.tracks.iter().zip(layouts) {
        let is_found_by_name = find(layout.name()).is_ok_and(|found| found.figure.id == layout.figure.id);
        let figure = if is_found_by_name { layout.name() } else { layout.figure.id.id().as_str() };
        for (input, joint) in &layout.inputs {
            let heading = if layouts.len() > 1 { format!("{figure}/{input}") } else { input.clone() };
            sheet.extend([",", &name_cell(&heading)]);
            columns.push((&track.frames, joint));
        }
    }
    if columns.is_empty() {
        return Err(Invalid::new(
            "no creature or fixture is driven; a robot's track is exported with --units",
        ));
    }
    let rows = animation.metadata.number_of_frames as usize;
    Invalid::check_count(
        "cells besides the times",
        columns.len().saturating_mul(rows + 1),
        limits::IMPORT_VALUES,
    )?;
    // The period is stated only where the times alone would be read as another.
    let period = animation.metadata.milliseconds_per_frame;
    if period > LONGEST_GUESS_MS || (rows == 1 && period != TICK_MS) {
        sheet.insert_str(0, &format!("{PERIOD},{period}\n"));
    }
    // Without the mark, Excel takes UTF-8 for the local code page.
    if !sheet.is_ascii() {
        sheet.insert(0, '\u{FEFF}');
    }
    for row in 0..rows {
        let ms = row as u64 * u64::from(period);
        write!(sheet, "\n{}.{:03}", ms / 1000, ms % 1000).map_err(Invalid::new)?;
        for (frames, joint) in &columns {
            sheet.push(',');
            sheet.extend(joint.read(frames.held_at(row)).map(|value| value.to_string()));
        }
    }
    Ok(sheet + "\n")
}
