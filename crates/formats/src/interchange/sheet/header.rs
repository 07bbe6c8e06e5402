//! Finding the table in a sheet: its separator, and its header among the titles.

use csv::{ReaderBuilder, StringRecord, Trim};
use menagerie_model::limits;

use super::cells::time_unit;
use crate::text;

/// How many rows of titles and notes may be above the header.
const LONGEST_PREAMBLE: usize = 32;

/// Starts a row above the header, whose next cell says that the rows are frames of that period.
pub const PERIOD: &str = "milliseconds_per_frame";

pub fn is_one(text: &str) -> bool {
    Header::find(text).is_some()
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// With their lines, and without the blank ones.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    // Text in memory cannot fail to be read.
    let records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let filled = records.filter(|row| row.iter().any(|cell| !cell.is_empty()));
    filled.map(|row| (text::line_of(&row, text) as usize, row))
}

fn says_time(heading: &str) -> bool {
    heading.starts_with(['t', 'T'])
}

pub struct Header {
    pub delimiter: u8,
    /// Among those that are not blank.
    pub row: usize,
    pub cells: StringRecord,
    pub time_column: usize,
    /// In milliseconds.
    pub time_unit: f64,
}

impl Header {
    /// Of the rows with a heading for times, the one with most words. A title or a note may speak of time too.
    pub fn find(text: &str) -> Option<Self> {
        let top = with_plain_line_ends(&text[..text.floor_char_boundary(limits::MIB)]);
        let candidates = b",;\t|".iter().flat_map(|&delimiter| {
            let rows = rows(&top, delimiter).take(LONGEST_PREAMBLE + 1).enumerate();
            rows.filter_map(move |(row, (_, cells))| Self::of(cells, delimiter, row))
        });
        let is_word = |(_, heading): &(usize, &str)| heading.starts_with(char::is_alphabetic);
        candidates.max_by_key(|header| {
            // Of a header and a row of units under it, only the first says `time`.
            (
                header.headings().filter(is_word).count(),
                header.headings().count(),
                says_time(&header.cells[header.time_column]),
            )
        })
    }

    fn of(cells: StringRecord, delimiter: u8, row: usize) -> Option<Self> {
        let units = cells.iter().enumerate().filter_map(|(column, cell)| Some((column, time_unit(cell)?)));
        // `time` comes before `s`, which may be an input.
        let (time_column, time_unit) = units.min_by_key(|(column, _)| !says_time(&cells[*column]))?;
        Some(Self { delimiter, row, cells, time_column, time_unit })
            .filter(|header| header.headings().count() > 0)
    }

    pub fn stated_period(&self, text: &str) -> Option<u32> {
        let (_, row) =
            rows(text, self.delimiter).take(self.row).find(|(_, row)| row.get(0) == Some(PERIOD))?;
        row.get(1)?.parse().ok().filter(|ms| (1..=limits::MILLISECONDS_PER_FRAME).contains(ms))
    }

    /// All but the time's, with their columns.
    pub fn headings(&self) -> impl Iterator<Item = (usize, &str)> {
        let others = self.cells.iter().enumerate().filter(|(column, _)| *column != self.time_column);
        let named = others.filter(|(_, cell)| !cell.is_empty());
        named.map(|(column, cell)| (column, cell.strip_prefix('\'').unwrap_or(cell)))
    }
}
