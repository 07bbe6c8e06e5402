//! The CSV form: a header of `t` and the joints' names, then a row for each time.

use std::io::Write;

use csv::{ReaderBuilder, StringRecord, Trim};
use menagerie_model::json::excerpt;
use menagerie_model::{Invalid, Rows};

use super::Waypoints;
use crate::text::{self, line_of};

/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 5] = ['=', '+', '-', '@', '\''];

/// How far rounding may part two rows that stand for one waypoint.
const ROUNDING: f64 = 1e-3;

pub fn read(text: &str) -> Result<Waypoints, Invalid> {
    let text = text::lines(text).collect::<Vec<_>>().join("\n");
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let delimiter = [',', ';', '\t'].into_iter().max_by_key(|mark| first_line.matches(*mark).count());
    let delimiter = delimiter.unwrap_or(',') as u8;
    let records = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .into_records();
    let mut records = records.filter(|record| !record.as_ref().is_ok_and(|record| cells(record).is_empty()));
    let header = records.next().ok_or_else(|| Invalid::new("the file is empty"))?.map_err(Invalid::new)?;
    let at = |record: &StringRecord, cause| Invalid::field(format!("line {}", line_of(record, &text)), cause);
    let (time_column, names) = read_header(cells(&header)).map_err(|cause| at(&header, cause))?;
    // Where the numbers have points too, a comma may group thousands.
    let has_points = text.trim_start().lines().skip(1).any(|line| line.contains('.'));
    let decimal_comma = delimiter != b',' && !has_points;

    let mut table =
        Table { width: names.len(), time_column, decimal_comma, times: Vec::new(), values: Vec::new() };
    let mut records = records.peekable();
    while let Some(record) = records.next() {
        let record = record.map_err(Invalid::new)?;
        table.add(&cells(&record), records.peek().is_none()).map_err(|cause| at(&record, cause))?;
    }
    if table.times.is_empty() {
        return Err(Invalid::new("the file has a header but no rows"));
    }
    let positions = Rows::new(table.width, table.values);
    Ok(Waypoints { joint_names: names, positions, times: table.times, velocities: None })
}

/// Without the empty ones that spreadsheets leave at the end.
fn cells(record: &StringRecord) -> Vec<&str> {
    let mut cells: Vec<_> = record.iter().collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// The column of the times, and the names of the others.
fn read_header(mut cells: Vec<&str>) -> Result<(usize, Vec<String>), String> {
    let is_time = |cell: &&str| ["t", "time"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    let Some(time_column) = cells.iter().position(is_time).filter(|_| cells.len() > 1) else {
        return Err("expected a header of t, for seconds, and the joints' names, as in t,waist,wrist".into());
    };
    cells.remove(time_column);
    Ok((time_column, cells.iter().map(|name| name.strip_prefix('\'').unwrap_or(name).to_owned()).collect()))
}

struct Table {
    width: usize,
    time_column: usize,
    decimal_comma: bool,
    times: Vec<f64>,
    values: Vec<f64>,
}

impl Table {
    fn add(&mut self, cells: &[&str], is_last: bool) -> Result<(), String> {
        if cells.len() != self.width + 1 {
            return Err(format!("the header has {} columns, and this row {}", self.width + 1, cells.len()));
        }
        let mut row = cells.iter().map(|cell| self.number(cell)).collect::<Result<Vec<_>, _>>()?;
        let time = row.remove(self.time_column);
        let row_before = &self.values[self.values.len().saturating_sub(self.width)..];
        let is_still = row.iter().zip(row_before).all(|(now, before)| (now - before).abs() <= ROUNDING);
        match self.times.last() {
            None if time != 0.0 => return Err(format!("the first time must be 0, not {time}")),
            // Exporters add a row for the very end, even where their last step fell on it.
            Some(before) if time == *before && is_last && is_still => return Ok(()),
            Some(before) if time <= *before => {
                return Err(format!("the time must go up, but {time} follows {before}"));
            }
            _ => {}
        }
        self.times.push(time);
        self.values.extend(row);
        Ok(())
    }

    fn number(&self, cell: &str) -> Result<f64, String> {
        let number = if self.decimal_comma { cell.replace(',', ".").parse() } else { cell.parse::<f64>() };
        let number = number.ok().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("{:?} is not a plain number, like -1.25", excerpt(cell)))
    }
}

/// Six decimals, and no velocities. Of rows whose times print alike, only the last is written.
pub fn write(waypoints: &Waypoints, file: impl Write) -> csv::Result<()> {
    let harmless = |name: &String| {
        if name.trim_start().starts_with(FORMULA_STARTS) { format!("'{name}") } else { name.clone() }
    };
    let decimals = |number: &f64| format!("{number:.6}").replace("-0.000000", "0.000000");
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record(["t".to_owned()].into_iter().chain(waypoints.joint_names.iter().map(harmless)))?;
    let mut rows = waypoints.times.iter().map(decimals).zip(waypoints.positions.iter()).peekable();
    while let Some((time, row)) = rows.next() {
        if rows.peek().is_none_or(|(next, _)| *next != time) {
            writer.write_record([time].into_iter().chain(row.iter().map(decimals)))?;
        }
    }
    Ok(writer.flush()?)
}
