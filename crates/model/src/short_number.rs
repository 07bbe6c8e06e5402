//! Numbers in messages.

use std::fmt;

/// Shows a number as usual, unless that takes so many digits that an exponent reads better, as for 1e300.
pub struct ShortNumber<T>(pub T);

impl<T: fmt::Display> fmt::Display for ShortNumber<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 24;

        let usual = match f.precision() {
            Some(decimals) => format!("{:.decimals$}", self.0),
            None => self.0.to_string(),
        };
        match usual.parse::<f64>() {
            Ok(number) if usual.len() > LONGEST => write!(f, "{number:e}"),
            _ => f.write_str(&usual),
        }
    }
}
