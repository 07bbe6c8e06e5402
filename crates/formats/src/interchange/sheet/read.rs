//! Making tracks of a sheet's columns.

use menagerie_model::json::excerpt;
use menagerie_model::{Invalid, limits};

use super::PERIOD;
use super::unit::range_of;
use crate::interchange::layout::{SizeBudget, full_scale};
use crate::interchange::signal::{Drive, Grid, Keys, sample};
use crate::interchange::{Clip, FindLayout, Layout, Options, listed, trajectory, unrecognised};
use crate::table::{Numbers, Row, TimedTable, split_unit};
use crate::text;

pub fn read(bytes: &[u8], options: &Options, find: FindLayout) -> Result<Clip, Invalid> {
    let source = TimedTable::find(&text::decode_any(bytes)).ok_or_else(|| unrecognised(bytes))?;
    Invalid::check_count("cells besides the times", source.table.size(), limits::IMPORT_VALUES)?;
    let mut sheet = Sheet::new(&source, options, find)?;
    let used: Vec<_> = sheet.columns.iter().map(|column| column.place).collect();
    for row in source.rows(&used) {
        let row = row?;
        sheet.add(&row).map_err(|cause| row.error(cause))?;
    }
    sheet.into_clip()
}

struct Column<'a> {
    place: usize,
    heading: &'a str,
    layout: usize,
    input: usize,
    full_scale: f64,
    /// The numbers for the input's two ends, if the column has a unit that gives them.
    range: Option<[f64; 2]>,
    /// The largest number so far that was taken as the input's own value, and whether any had decimals.
    plain: (f64, bool),
    numbers: Numbers,
    keys: Keys,
}

struct Sheet<'a> {
    source: &'a TimedTable,
    layouts: Vec<Layout>,
    columns: Vec<Column<'a>>,
    left_out: Vec<&'a str>,
    clock: Numbers,
    /// Each row's time in milliseconds.
    times: Vec<f64>,
}

impl<'a> Sheet<'a> {
    fn new(source: &'a TimedTable, options: &Options, find: FindLayout) -> Result<Self, Invalid> {
        Invalid::check_count("columns", source.table.header.cells.len(), limits::IMPORT_COLUMNS)?;
        let creature = options.creature.as_deref().map(find).transpose()?;
        let (mut layouts, mut columns, mut left_out) =
            (Vec::<Layout>::new(), Vec::<Column>::new(), Vec::new());
        for (place, heading) in source.headings() {
            let whole = target(heading, creature.as_ref(), find).map(|target| (target, None));
            let split = || {
                let (name, unit) = split_unit(heading)?;
                Some((target(name, creature.as_ref(), find)?, Some(unit)))
            };
            let Some(((layout, input), unit)) = whole.or_else(split) else {
                left_out.push(heading);
                continue;
            };
            let full_scale = full_scale(&layout.inputs[input].1);
            let range = unit.or(source.unit_under(place)).map(|unit| range_of(unit, full_scale)).transpose();
            let range = range.map_err(|cause| Invalid::field(excerpt(heading), cause))?;
            let known = layouts.iter().position(|other| other.figure.id == layout.figure.id);
            let layout = known.unwrap_or_else(|| {
                layouts.push(layout);
                layouts.len() - 1
            });
            if columns.iter().any(|other| (other.layout, other.input) == (layout, input)) {
                return Err(Invalid::new(format!("two columns are headed {:?}", excerpt(heading))));
            }
            let (plain, numbers, keys) = Default::default();
            columns.push(Column { place, heading, layout, input, full_scale, range, plain, numbers, keys });
        }
        if columns.is_empty() {
            let remedy = match creature {
                Some(layout) => {
                    format!("{} has {}", layout.name(), listed(layout.inputs.iter().map(|input| &input.0)))
                }
                None => format!("add --creature NAME, or {} for a trajectory", trajectory::FLAGS),
            };
            return Err(Invalid::new(format!("no column ({}) names an input; {remedy}", listed(left_out))));
        }
        Ok(Self { source, layouts, columns, left_out, clock: Numbers::default(), times: Vec::new() })
    }

    fn add(&mut self, row: &Row) -> Result<(), String> {
        let ms = self.source.time(row, &mut self.clock)?.ms();
        if self.times.last().is_some_and(|before| ms <= *before) {
            return Err(self.source.out_of_order(row));
        }
        self.times.push(ms);
        for column in &mut self.columns {
            column.add(ms, row).map_err(|cause| format!("{}: {cause}", column.heading))?;
        }
        Ok(())
    }

    fn stated_period(&self) -> Option<u32> {
        let row = self.source.table.titles().find(|row| row.cell(0) == PERIOD)?;
        row.cell(1).parse().ok().filter(|ms| (1..=limits::MILLISECONDS_PER_FRAME).contains(ms))
    }

    fn grid(&self) -> Option<Grid> {
        let (last, rows) = (*self.times.last()?, self.times.len());
        let period = last / (rows - 1).max(1) as f64;
        let fits = |grid: &Grid| {
            self.times
                .iter()
                .zip(0..)
                .all(|(ms, row)| (ms - f64::from(row) * f64::from(grid.period_ms)).abs() < 1e-3)
        };
        let own = [self.stated_period().map(|period| Grid::of(rows, period)), Grid::exactly(rows, period)];
        own.into_iter().flatten().find(fits).or(Some(Grid::up_to(last)))
    }

    fn into_clip(self) -> Result<Clip, Invalid> {
        let grid = self.grid().ok_or_else(|| Invalid::new("the sheet has a header but no rows"))?;
        let has_thousands =
            |column: &&Column| column.range.map_or(column.full_scale, |[low, high]| low.max(high)) >= 1000.0;
        for wide in self.columns.iter().filter(has_thousands) {
            wide.numbers.check_is_plain()?;
        }
        self.source.check_times(&self.clock)?;

        let (mut clip, mut budget) =
            (Clip { period_ms: grid.period_ms, ..Clip::default() }, SizeBudget::default());
        for column in &self.columns {
            clip.warnings.extend(column.check_scale()?);
        }
        for (index, layout) in self.layouts.iter().enumerate() {
            let mut drives = Vec::new();
            for column in
                self.columns.iter().filter(|column| column.layout == index && !column.keys.0.is_empty())
            {
                clip.mapping.push(layout.mapping(format!("column {}", column.place + 1), column.input));
                drives.push(Drive {
                    input: column.input,
                    signal: &column.keys,
                    range: [0.0, column.full_scale],
                });
            }
            if !drives.is_empty() {
                clip.tracks.push(sample(layout, &drives, grid, &mut budget)?);
            }
        }
        if clip.tracks.is_empty() {
            return Err(Invalid::new("the sheet has times but no values"));
        }
        let empty =
            Vec::from_iter(self.columns.iter().filter(|it| it.keys.0.is_empty()).map(|it| it.heading));
        if !empty.is_empty() {
            clip.warnings.push(format!("these columns have no values, and drive nothing: {}", listed(empty)));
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
    fn add(&mut self, ms: f64, row: &Row) -> Result<(), String> {
        let (cell, line) = (row.cell(self.place), row.line);
        let [low, high] = self.range.unwrap_or([0.0, self.full_scale]);
        let value = match cell.strip_suffix('%') {
            Some(percent) => self.numbers.read(percent.trim_end(), line)? * self.full_scale / 100.0,
            None if cell.is_empty() => return Ok(()),
            None if cell.eq_ignore_ascii_case("true") => self.full_scale,
            None if cell.eq_ignore_ascii_case("false") => 0.0,
            None if self.range.is_some() => {
                (self.numbers.read(cell, line)? - low) / (high - low) * self.full_scale
            }
            None => {
                let number = self.numbers.read(cell, line)?;
                self.plain = (self.plain.0.max(number), self.plain.1 || number.fract() != 0.0);
                number
            }
        };
        if !(0.0..=self.full_scale).contains(&value) {
            return Err(format!("{} is out of range; use {low} to {high}, or 0% to 100%", excerpt(cell)));
        }
        self.keys.0.push((ms, value));
        Ok(())
    }

    /// Refuses fractions, which would all lie at the end stop. Only 0 and 1 may be meant, and get a warning.
    fn check_scale(&self) -> Result<Option<String>, Invalid> {
        let (heading, full_scale, (largest, has_decimals)) = (self.heading, self.full_scale, self.plain);
        let doubt = || {
            format!(
                "the column {heading} looks like 0 to 1, but its input runs from 0 to {full_scale}; head it \
                 \"{heading} (0-1)\" if it is, or else \"{heading} (0-{full_scale})\""
            )
        };
        if has_decimals && largest <= 1.0 {
            return Err(Invalid::new(doubt()));
        }
        Ok((largest == 1.0 && self.keys.0.iter().any(|(_, value)| *value == 0.0)).then(doubt))
    }
}

/// The figure and input of a heading: `INPUT` of the named creature, or `FIGURE/INPUT`. Names may have slashes too.
fn target(heading: &str, creature: Option<&Layout>, find: FindLayout) -> Option<(Layout, usize)> {
    let own = creature.and_then(|layout| Some((layout.clone(), layout.input(heading).ok()?)));
    own.or_else(|| {
        heading.match_indices('/').take_while(|(slash, _)| *slash <= limits::NAME_BYTES).find_map(
            |(slash, _)| {
                let layout = find(&heading[..slash]).ok()?;
                let input = layout.input(&heading[slash + 1..]).ok()?;
                Some((layout, input))
            },
        )
    })
}
