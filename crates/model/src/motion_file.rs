//! What the motion player plays, and where its output goes.

use super::Rows;

/// A recorded motion. It has at least one row.
#[derive(Debug, PartialEq)]
pub struct MotionFile {
    pub looping: bool,
    /// Nanoseconds, rising from 0.
    pub times: Vec<i64>,
    /// One for each time.
    pub rows: Rows,
}

/// One link of a link file: `destination[to + k] = gain × output[from + k] + offset`.
#[derive(Clone, Debug, PartialEq)]
pub struct MotionLink {
    pub destination: Destination,
    pub from: usize,
    pub to: usize,
    /// With `None`, as many as both ends have.
    pub length: Option<usize>,
    pub gain: f64,
    pub offset: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// An id or a name.
    Robot(String),
    Creature(String),
    /// The only robot, or the one that a setting names.
    Machine,
}
