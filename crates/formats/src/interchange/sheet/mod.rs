//! A spreadsheet's CSV: a column of times, and a column of values for each input.

mod cells;
mod header;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use header::is_one;
pub use read::read;
pub use write::write;
