//! A table with a column of times, and a column of values under each other heading.

use menagerie_model::json::excerpt;
use menagerie_model::{Invalid, limits};

use super::{Numbers, Row, Table};

const SECOND_MS: f64 = 1000.0;

pub struct TimedTable {
    pub table: Table,
    time_column: usize,
    /// The milliseconds in one unit of the times.
    unit_ms: f64,
    /// A row of units under the header.
    units: Option<Row>,
}

/// A heading's name and the unit after it, as in `J1 (deg)`, `J1 [deg]` or `neck %`.
pub fn split_unit(heading: &str) -> Option<(&str, &str)> {
    let bracketed = || heading.strip_suffix([')', ']'])?.rsplit_once(['(', '[']);
    let signed = || heading.strip_suffix(['%', '°']).map(|name| heading.split_at(name.len()));
    bracketed().or_else(signed).map(|(name, unit)| (name.trim(), unit.trim()))
}

/// A time in the unit that it was written in, so that reading it in that unit rounds nothing.
#[derive(Clone, Copy)]
pub struct Time {
    count: f64,
    unit_ms: f64,
}

impl Time {
    pub fn ms(self) -> f64 {
        self.count * self.unit_ms
    }

    pub fn seconds(self) -> f64 {
        self.count / (SECOND_MS / self.unit_ms)
    }
}

impl TimedTable {
    /// The header is the row with most words among those that head a column of times. A title may speak of time too.
    pub fn find(text: &str) -> Option<Self> {
        let table = Table::find(text, |row| {
            let (column, _) = time_column(row)?;
            let words = headings(row, column).filter(|(_, name)| name.starts_with(char::is_alphabetic));
            let count = headings(row, column).count();
            // Of a header and a row of units under it, only the header says `time`.
            (count > 0).then(|| (words.count(), count, says_time(row.cell(column))))
        })?;
        let (time_column, unit_ms) = time_column(&table.header)?;
        let is_units = |row: &Row| match row.cell(time_column) {
            "" | "-" => row
                .cells
                .iter()
                .all(|cell| cell.replace(',', ".").trim_end_matches('%').parse::<f64>().is_err()),
            cell => time_unit(cell).is_some(),
        };
        // Notes may come first, so a row without a time counts only if the times' own row is none.
        let timed = table.rows().find(|row| !row.cell(time_column).is_empty()).filter(is_units);
        let units = timed.or_else(|| table.rows().next().filter(is_units));
        let stated_unit = units.as_ref().and_then(|row| time_unit(row.cell(time_column)));
        Some(Self { table, time_column, unit_ms: stated_unit.unwrap_or(unit_ms), units })
    }

    /// What the row of units says of a column.
    pub fn unit_under(&self, column: usize) -> Option<&str> {
        let cell = self.units.as_ref()?.cell(column).trim_matches(['(', ')', '[', ']']);
        Some(cell).filter(|unit| !["", "-"].contains(unit))
    }

    /// Every heading but the time's, with its column.
    pub fn headings(&self) -> impl Iterator<Item = (usize, &str)> {
        headings(&self.table.header, self.time_column)
    }

    /// The first cell of a row that is filled, but has no heading.
    pub fn unheaded<'a>(&self, row: &'a Row) -> Option<&'a str> {
        let columns = (0..row.cells.len()).filter(|column| self.table.header.cell(*column).is_empty());
        columns.map(|column| row.cell(column)).find(|cell| !cell.is_empty())
    }

    /// The rows that have a time and reach the columns that are `used`. A note between them is passed over.
    pub fn rows(&self, used: &[usize]) -> impl Iterator<Item = Result<Row, Invalid>> {
        let last_used = used.iter().copied().fold(self.time_column, usize::max);
        let units_line = self.units.as_ref().map(|row| row.line);
        self.table.rows().filter(move |row| Some(row.line) != units_line).filter_map(move |row| {
            let has_values = || used.iter().any(|column| !row.cell(*column).is_empty());
            match self.check_shape(&row, last_used) {
                Err(cause) => Some(Err(row.error(cause))),
                Ok(()) if !row.cell(self.time_column).is_empty() => Some(Ok(row)),
                Ok(()) => has_values().then(|| Err(row.error("the row has values, but no time"))),
            }
        })
    }

    fn check_shape(&self, row: &Row, last_used: usize) -> Result<(), String> {
        let (width, wanted) = (row.cells.len(), self.table.header.cells.len());
        if width <= last_used || row.cells.iter().skip(wanted).any(|cell| !cell.is_empty()) {
            return Err(format!("the header has {wanted} columns, and this row {width}"));
        }
        // A note may run over several lines, but an open quote would swallow rows without a word.
        let is_a_row = |line: &str| {
            line.starts_with(char::is_numeric)
                && line.matches(char::from(self.table.separator)).count() >= last_used
        };
        if row.cells.iter().any(|cell| cell.lines().skip(1).any(is_a_row)) {
            return Err("a quote is not closed".into());
        }
        Ok(())
    }

    /// A row's time: a number of the column's unit, `M:SS.s` or `H:MM:SS.s`.
    pub fn time(&self, row: &Row, numbers: &mut Numbers) -> Result<Time, String> {
        let cell = row.cell(self.time_column);
        let time = if cell.contains(':') {
            Time { count: numbers.read_clock(cell, row.line)?, unit_ms: SECOND_MS }
        } else {
            Time { count: numbers.read(cell, row.line)?, unit_ms: self.unit_ms }
        };
        if !(0.0..=limits::TRACK_SECONDS).contains(&time.seconds()) {
            return Err(format!("the time {} is not between 0 and a day", excerpt(cell)));
        }
        Ok(time)
    }

    /// The error for a row whose time does not go up.
    pub fn out_of_order(&self, row: &Row) -> String {
        format!(
            "the time must go up, but {} is not after the row before",
            excerpt(row.cell(self.time_column))
        )
    }

    /// Refuses milliseconds such as `1,250`. `numbers` has read all the times.
    pub fn check_times(&self, numbers: &Numbers) -> Result<(), Invalid> {
        if self.unit_ms == SECOND_MS { Ok(()) } else { numbers.check_is_plain() }
    }
}

fn headings(header: &Row, time_column: usize) -> impl Iterator<Item = (usize, &str)> {
    let named = (0..header.cells.len()).filter(move |column| *column != time_column);
    named.filter(|column| !header.cell(*column).is_empty()).map(|column| (column, header.name(column)))
}

/// The column of times and their unit. `time` comes before `s`, which may be an input.
fn time_column(header: &Row) -> Option<(usize, f64)> {
    let units = header.cells.iter().enumerate().filter_map(|(column, cell)| Some((column, time_unit(cell)?)));
    units.min_by_key(|(column, _)| !says_time(header.cell(*column)))
}

fn says_time(heading: &str) -> bool {
    heading.starts_with(['t', 'T'])
}

/// The milliseconds in one unit of a column with this heading, if it is one of times: `Time`, `t [ms]`, `seconds`.
fn time_unit(heading: &str) -> Option<f64> {
    let heading = heading.to_lowercase();
    let mut words =
        heading.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).peekable();
    let is_time = words.next_if(|word| ["t", "time", "timestamp"].contains(word)).is_some();
    words.next_if_eq(&"in");
    let unit = match words.next() {
        None if is_time => SECOND_MS,
        Some("s" | "sec" | "secs" | "seconds") => SECOND_MS,
        Some("ms" | "millis" | "milliseconds") => 1.0,
        _ => return None,
    };
    words.next().is_none().then_some(unit)
}
