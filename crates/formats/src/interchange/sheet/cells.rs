//! Times and numbers as spreadsheets write them.

use menagerie_model::json::excerpt;

/// The milliseconds in one unit of a column with this heading, if it is one of times: `Time`, `t [ms]`, `seconds`.
pub fn time_unit(heading: &str) -> Option<f64> {
    let heading = heading.to_lowercase();
    let mut words =
        heading.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).peekable();
    let is_time = words.next_if(|word| ["t", "time", "timestamp"].contains(word)).is_some();
    words.next_if_eq(&"in");
    let unit = match words.next() {
        None if is_time => 1000.0,
        Some("s" | "sec" | "secs" | "seconds") => 1000.0,
        Some("ms" | "millis" | "milliseconds") => 1.0,
        _ => return None,
    };
    words.next().is_none().then_some(unit)
}

/// Reads the numbers of one column, which keeps to one decimal mark.
#[derive(Default)]
pub struct Numbers {
    mark: Option<char>,
    /// The first cell, like `1,250`, whose mark might group thousands instead, with its line.
    doubtful: Option<(usize, String)>,
    /// Whether a cell, like `0,5`, has shown that the mark is a decimal one.
    has_decimals: bool,
}

impl Numbers {
    pub fn read(&mut self, cell: &str, line: usize) -> Result<f64, String> {
        let mark = cell.chars().find(|mark| ['.', ','].contains(mark));
        self.mark = self.mark.or(mark);
        let number = cell.replace(',', ".").parse::<f64>().ok();
        let number = number.filter(|number| number.is_finite() && (mark.is_none() || mark == self.mark));
        let example = self.mark.unwrap_or('.');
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

    /// Milliseconds, from a number of `unit`, or from `M:SS.s` or `H:MM:SS.s`.
    pub fn read_time(&mut self, cell: &str, unit: f64, line: usize) -> Result<f64, String> {
        let Some((larger, seconds)) = cell.rsplit_once(':') else { return Ok(self.read(cell, line)? * unit) };
        let (hours, minutes) = larger.split_once(':').unwrap_or(("0", larger));
        let (Ok(hours), Ok(minutes)) = (hours.parse::<u32>(), minutes.parse::<u32>()) else {
            return Err(format!("{:?} is not a time, like 75.5 or 1:15.5", excerpt(cell)));
        };
        self.has_decimals = true;
        Ok((f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + self.read(seconds, line)?) * 1000.0)
    }

    /// For a column in which thousands are likely, once it has been read.
    pub fn check_is_plain(&self) -> Result<(), String> {
        match &self.doubtful {
            Some((line, cell)) if !self.has_decimals => Err(format!(
                "line {line}: {cell:?} may have decimals or a thousands separator; format the column without either"
            )),
            _ => Ok(()),
        }
    }
}
