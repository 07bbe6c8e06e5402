//! Making tracks of a sheet's columns.

use csv::StringRecord;
use menagerie_model::json::excerpt;
use menagerie_model::{Invalid, limits};

use super::cells::{Numbers, time_unit};
use super::header::{Header, rows, with_plain_line_ends};
use crate::interchange::puppet::{Room, full_scale};
use crate::interchange::signal::{Drive, Grid, Keys, sample};
use crate::interchange::{Cast, Clip, Options, Puppet, listed, unrecognised};
use crate::text;

pub fn read(bytes: &[u8], options: &Options, cast: Cast) -> Result<Clip, Invalid> {
    let text = with_plain_line_ends(&text::decode_any(bytes));
    let header = Header::find(&text).ok_or_else(|| unrecognised(bytes))?;
    let cells = text.bytes().filter(|byte| *byte == header.delimiter).count();
    Invalid::check_count("cells besides the times", cells, limits::IMPORT_VALUES)?;
    let mut table = Table::under(&header, options, cast)?;
    for (line, row) in rows(&text, header.delimiter).skip(header.row + 1) {
        table.add(&row, line).map_err(|cause| Invalid::field(format!("line {line}"), cause))?;
    }
    table.into_clip(header.stated_period(&text))
}

struct Column<'a> {
    place: usize,
    heading: &'a str,
    puppet: usize,
    input: usize,
    full_scale: f64,
    numbers: Numbers,
    keys: Keys,
}

struct Table<'a> {
    header: &'a Header,
    puppets: Vec<Puppet>,
    columns: Vec<Column<'a>>,
    left_out: Vec<&'a str>,
    clock: Numbers,
    /// In milliseconds. A row of units under the header may change it.
    time_unit: f64,
    times: Vec<f64>,
}

impl<'a> Table<'a> {
    fn under(header: &'a Header, options: &Options, cast: Cast) -> Result<Self, Invalid> {
        Invalid::check_count("columns", header.cells.len(), limits::IMPORT_COLUMNS)?;
        let creature = options.creature.as_deref().map(cast).transpose()?;
        let (mut puppets, mut columns, mut left_out) =
            (Vec::<Puppet>::new(), Vec::<Column>::new(), Vec::new());
        for (place, heading) in header.headings() {
            let Some((puppet, input)) = target(heading, creature.as_ref(), cast) else {
                left_out.push(heading);
                continue;
            };
            let full_scale = full_scale(&puppet.inputs[input].1);
            let known = puppets.iter().position(|other| other.figure.id == puppet.figure.id);
            let puppet = known.unwrap_or_else(|| {
                puppets.push(puppet);
                puppets.len() - 1
            });
            if columns.iter().any(|other| (other.puppet, other.input) == (puppet, input)) {
                return Err(Invalid::new(format!("two columns are headed {:?}", excerpt(heading))));
            }
            let (numbers, keys) = Default::default();
            columns.push(Column { place, heading, puppet, input, full_scale, numbers, keys });
        }
        if columns.is_empty() {
            let remedy = match creature {
                Some(puppet) => {
                    format!("{} has {}", puppet.name(), listed(puppet.inputs.iter().map(|input| &input.0)))
                }
                None => "add --creature NAME, or --robot NAME --units rad|deg for a trajectory".into(),
            };
            return Err(Invalid::new(format!("no column ({}) names an input; {remedy}", listed(left_out))));
        }
        Ok(Self {
            header,
            puppets,
            columns,
            left_out,
            clock: Numbers::default(),
            time_unit: header.time_unit,
            times: Vec::new(),
        })
    }

    fn add(&mut self, row: &StringRecord, line: usize) -> Result<(), String> {
        let Header { time_column, cells: headings, delimiter, .. } = self.header;
        let last_used = self.columns.last().map_or(0, |column| column.place).max(*time_column);
        if row.len() <= last_used || row.iter().skip(headings.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("the header has {} columns, and this row {}", headings.len(), row.len()));
        }
        // A note may run over several lines, but an open quote would swallow rows without a word.
        let is_a_row = |text: &str| text.matches(char::from(*delimiter)).count() >= last_used;
        if row
            .iter()
            .any(|cell| cell.lines().skip(1).any(|text| is_a_row(text) && text.starts_with(char::is_numeric)))
        {
            return Err("a quote is not closed".into());
        }
        let time = &row[*time_column];
        if time.is_empty() {
            let is_note = self.columns.iter().all(|column| row[column.place].is_empty());
            return if is_note { Ok(()) } else { Err("the row has values, but no time".into()) };
        }
        if self.times.is_empty()
            && let Some(unit) = time_unit(time)
        {
            self.time_unit = unit;
            return Ok(());
        }
        let ms = self.clock.read_time(time, self.time_unit, line)?;
        if !(0.0..=limits::TRACK_SECONDS * 1000.0).contains(&ms) {
            return Err(format!("the time {} is not between 0 and a day", excerpt(time)));
        }
        if self.times.last().is_some_and(|before| ms <= *before) {
            return Err(format!("the time must go up, but {} is not after the row before", excerpt(time)));
        }
        self.times.push(ms);
        self.columns.iter_mut().try_for_each(|column| {
            column.add(ms, &row[column.place], line).map_err(|cause| format!("{}: {cause}", column.heading))
        })
    }

    fn grid(&self, stated_period: Option<u32>) -> Option<Grid> {
        let (last, rows) = (*self.times.last()?, self.times.len());
        let period = last / (rows - 1).max(1) as f64;
        let fits = |grid: &Grid| {
            self.times
                .iter()
                .zip(0..)
                .all(|(ms, row)| (ms - f64::from(row) * f64::from(grid.period_ms)).abs() < 1e-3)
        };
        let own = [stated_period.map(|period| Grid::of(rows, period)), Grid::exactly(rows, period)];
        own.into_iter().flatten().find(fits).or(Some(Grid::up_to(last)))
    }

    fn into_clip(self, stated_period: Option<u32>) -> Result<Clip, Invalid> {
        let grid =
            self.grid(stated_period).ok_or_else(|| Invalid::new("the sheet has a header but no rows"))?;
        let wide =
            self.columns.iter().filter(|column| column.full_scale > 255.0).map(|column| &column.numbers);
        let mut in_thousands = wide.chain((self.time_unit == 1.0).then_some(&self.clock));
        in_thousands.try_for_each(Numbers::check_is_plain).map_err(Invalid::new)?;

        let (mut clip, mut room) = (Clip { period_ms: grid.period_ms, ..Clip::default() }, Room::default());
        for (index, puppet) in self.puppets.iter().enumerate() {
            let mut drives = Vec::new();
            for column in
                self.columns.iter().filter(|column| column.puppet == index && !column.keys.0.is_empty())
            {
                clip.mapping.push(puppet.wire(format!("column {}", column.place + 1), column.input));
                drives.push(Drive {
                    input: column.input,
                    signal: &column.keys,
                    range: [0.0, column.full_scale],
                });
            }
            if !drives.is_empty() {
                clip.tracks.push(sample(puppet, &drives, grid, &mut room)?);
            }
        }
        if clip.tracks.is_empty() {
            return Err(Invalid::new("the sheet has times but no values"));
        }
        if !self.left_out.is_empty() {
            clip.warnings
                .push(format!("these columns name no input, and are left out: {}", listed(self.left_out)));
        }
        Ok(clip)
    }
}

impl Column<'_> {
    /// An empty cell is no key, so the value passes straight from the one above to the one below.
    fn add(&mut self, ms: f64, cell: &str, line: usize) -> Result<(), String> {
        let value = match cell.strip_suffix('%') {
            Some(percent) => self.numbers.read(percent.trim_end(), line)? * self.full_scale / 100.0,
            None if cell.is_empty() => return Ok(()),
            None if cell.eq_ignore_ascii_case("true") => self.full_scale,
            None if cell.eq_ignore_ascii_case("false") => 0.0,
            None => self.numbers.read(cell, line)?,
        };
        if !(0.0..=self.full_scale).contains(&value) {
            return Err(format!(
                "{} is out of range; use 0 to {}, or 0% to 100%",
                excerpt(cell),
                self.full_scale
            ));
        }
        self.keys.0.push((ms, value));
        Ok(())
    }
}

/// The figure and input of a heading: `INPUT` of the named creature, or `FIGURE/INPUT`. Names may have slashes too.
fn target(heading: &str, creature: Option<&Puppet>, cast: Cast) -> Option<(Puppet, usize)> {
    let own = creature.and_then(|puppet| Some((puppet.clone(), puppet.input(heading).ok()?)));
    own.or_else(|| {
        heading.match_indices('/').take_while(|(slash, _)| *slash <= limits::NAME_BYTES).find_map(
            |(slash, _)| {
                let puppet = cast(&heading[..slash]).ok()?;
                let input = puppet.input(&heading[slash + 1..]).ok()?;
                Some((puppet, input))
            },
        )
    })
}
