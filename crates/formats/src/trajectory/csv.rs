//! The CSV form: a header of `t` and the joints' names, then a row for each time.

use menagerie_model::json::excerpt;
use menagerie_model::{Invalid, Rows};

use super::Waypoints;
use crate::table::{Numbers, Table, TimedTable, name_cell, split_unit};

/// How far rounding may part two rows that stand for one waypoint.
const ROUNDING: f64 = 1e-3;

/// Gives the joints' columns, and the headings of the others. Without a joint's heading, it takes the columns of numbers.
pub fn read(text: &str, is_joint: impl Fn(&str) -> bool) -> Result<(Waypoints, Vec<String>), Invalid> {
    if text.trim().is_empty() {
        return Err(Invalid::new("the file is empty"));
    }
    let source = TimedTable::find(text).ok_or_else(|| {
        Invalid::new("expected a header of t, for seconds, and the joints' names, as in t,waist,wrist")
    })?;
    let with_unit = |(column, name): (usize, &str)| {
        let unit = source.unit_under(column).filter(|_| split_unit(name).is_none());
        (column, unit.map_or_else(|| name.to_owned(), |unit| format!("{name} ({unit})")))
    };
    let (mut used, mut others): (Vec<_>, Vec<_>) = source.headings().partition(|(_, name)| is_joint(name));
    if used.is_empty() {
        let numeric = numeric_columns(&source.table);
        (used, others) = source.headings().partition(|(column, _)| numeric[*column]);
    }
    // With no numbers at all, the first cell says best what is wrong.
    if used.is_empty() {
        used.append(&mut others);
    }
    let (columns, joint_names): (Vec<_>, Vec<_>) = used.into_iter().map(with_unit).unzip();
    // All columns keep to one decimal mark, since in a file with both, one groups thousands.
    let (mut numbers, mut times, mut values) = (source.table.numbers(), Vec::<f64>::new(), Vec::<f64>::new());
    let mut rows = source.rows(&columns).peekable();
    while let Some(row) = rows.next().transpose()? {
        // The joints' values may have slipped by a column.
        if let Some(cell) = source.unheaded(&row) {
            return Err(row.error(format!("{:?} is in a column without a heading", excerpt(cell))));
        }
        let time = source.time(&row, &mut numbers).map_err(|cause| row.error(cause))?.seconds();
        let pose = columns.iter().zip(&joint_names).map(|(column, name)| {
            numbers.read(row.cell(*column), row.line).map_err(|cause| format!("{}: {cause}", excerpt(name)))
        });
        let pose: Vec<_> = pose.collect::<Result<_, _>>().map_err(|cause| row.error(cause))?;
        let pose_before = &values[values.len().saturating_sub(pose.len())..];
        let is_still = pose.iter().zip(pose_before).all(|(now, before)| (now - before).abs() <= ROUNDING);
        match times.last() {
            None if time != 0.0 => return Err(row.error(format!("the first time must be 0, not {time}"))),
            // Exporters add a row for the very end, even where their last step fell on it.
            Some(before) if time == *before && is_still && rows.peek().is_none() => break,
            Some(before) if time <= *before => return Err(row.error(source.out_of_order(&row))),
            _ => times.push(time),
        }
        values.extend(pose);
    }
    if times.is_empty() {
        return Err(Invalid::new("the file has a header but no rows"));
    }
    source.check_times(&numbers)?;
    let positions = Rows::new(columns.len(), values);
    let others = others.into_iter().map(|(_, name)| name.into()).collect();
    Ok((Waypoints { joint_names, positions, times, velocities: None }, others))
}

/// Whether at least half of each column is numbers. A typing mistake must not turn a joint's column into notes.
fn numeric_columns(table: &Table) -> Vec<bool> {
    let (mut counts, mut rows) = (vec![0; table.header.cells.len()], 0);
    for row in table.rows() {
        rows += 1;
        for (count, cell) in counts.iter_mut().zip(&row.cells) {
            *count += usize::from(Numbers::default().read(cell, row.line).is_ok());
        }
    }
    counts.into_iter().map(|count| 2 * count >= rows).collect()
}

/// Numbers get six decimals, and velocities are left out. Of rows whose times print alike, only the last is written.
pub fn write(waypoints: &Waypoints, mut file: impl std::io::Write) -> std::io::Result<()> {
    let decimals = |number: &f64| format!("{number:.6}").replace("-0.000000", "0.000000");
    writeln!(
        file,
        "t,{}",
        Vec::from_iter(waypoints.joint_names.iter().map(|name| name_cell(name))).join(",")
    )?;
    let mut rows = waypoints.times.iter().map(decimals).zip(waypoints.positions.iter()).peekable();
    while let Some((time, row)) = rows.next() {
        if rows.peek().is_none_or(|(next, _)| *next != time) {
            writeln!(file, "{time},{}", Vec::from_iter(row.iter().map(decimals)).join(","))?;
        }
    }
    Ok(())
}
