//! Numbers as spreadsheets write them.

use menagerie_model::Invalid;
use menagerie_model::json::excerpt;

/// Reads the numbers of a column or a table, which must keep to one decimal mark.
#[derive(Default)]
pub struct Numbers {
    mark: Option<char>,
    /// The first cell, like `1,250`, whose mark might group thousands instead, with its line.
    doubtful: Option<(usize, String)>,
    /// Whether a cell, like `0,5`, has shown that the mark is a decimal one.
    has_decimals: bool,
}

impl Numbers {
    pub(super) fn with_mark(mark: Option<char>) -> Self {
        Self { mark, ..Self::default() }
    }

    /// The decimal mark so far, for examples in messages.
    pub fn mark(&self) -> char {
        self.mark.unwrap_or('.')
    }

    pub fn read(&mut self, cell: &str, line: usize) -> Result<f64, String> {
        let mark = cell.chars().find(|mark| ['.', ','].contains(mark));
        self.mark = self.mark.or(mark);
        // Spreadsheets in Sweden, Norway and Finland write a true minus sign.
        let number = cell.replace(',', ".").replace('\u{2212}', "-").parse::<f64>().ok();
        let number = number.filter(|number| number.is_finite() && (mark.is_none() || mark == self.mark));
        let example = self.mark();
        let number = number
            .ok_or_else(|| format!("{:?} is not a plain number, like 1250{example}5", excerpt(cell)))?;
        match cell.split_once(['.', ',']) {
            Some((whole, fraction)) if fraction.len() == 3 && whole.len() <= 3 && number >= 1.0 => {
                self.doubtful.get_or_insert_with(|| (line, cell.into()));
            }
            Some(_) => self.has_decimals = true,
            None => {}
        }
        Ok(number)
    }

    /// Seconds, from `M:SS.s` or `H:MM:SS.s`.
    pub(super) fn read_clock(&mut self, cell: &str, line: usize) -> Result<f64, String> {
        let (larger, seconds) = cell.rsplit_once(':').unwrap_or_default();
        let (hours, minutes) = larger.split_once(':').unwrap_or(("0", larger));
        let (Ok(hours), Ok(minutes)) = (hours.parse::<u32>(), minutes.parse::<u32>()) else {
            return Err(format!("{:?} is not a time, like 75.5 or 1:15.5", excerpt(cell)));
        };
        self.has_decimals = true;
        Ok(f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + self.read(seconds, line)?)
    }

    /// Refuses a column whose marks may all group thousands. Only a column of large numbers needs this.
    pub fn check_is_plain(&self) -> Result<(), Invalid> {
        match &self.doubtful {
            Some((line, cell)) if !self.has_decimals => Err(Invalid::new(format!(
                "line {line}: {cell:?} may have decimals or a thousands separator; format the column without either"
            ))),
            _ => Ok(()),
        }
    }
}
