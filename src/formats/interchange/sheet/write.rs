//! An animation as a sheet, with a row for each frame.

use std::fmt::Write;

use crate::formats::interchange::Puppet;
use crate::formats::text;
use crate::model::{Animation, Invalid, limits};

/// `puppets` has the figure of each track. With several, the headings are `FIGURE/INPUT`.
pub fn write(animation: &Animation, puppets: &[Puppet]) -> Result<String, Invalid> {
    let (mut sheet, mut columns) = (String::from("time"), Vec::new());
    for (track, puppet) in animation.tracks.iter().zip(puppets) {
        for (input, joint) in &puppet.inputs {
            let heading =
                if puppets.len() > 1 { format!("{}/{input}", puppet.name()) } else { input.clone() };
            sheet.extend([",", &text::cell(&heading)]);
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
    // Without the mark, Excel takes UTF-8 for the local code page.
    if !sheet.is_ascii() {
        sheet.insert(0, '\u{FEFF}');
    }
    for row in 0..rows {
        let ms = row as u64 * u64::from(animation.metadata.milliseconds_per_frame);
        write!(sheet, "\n{}.{:03}", ms / 1000, ms % 1000).map_err(Invalid::new)?;
        for (frames, joint) in &columns {
            sheet.push(',');
            sheet.extend(joint.read(frames.held_at(row)).map(|value| value.to_string()));
        }
    }
    Ok(sheet + "\n")
}
