//! What a document or an action refers to.

use super::Kind;

/// Something that is referred to by its id or its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reference<'a> {
    Document(Kind, &'a str),
    /// A creature, a fixture or a robot.
    Figure(&'a str),
    /// A file in the sound folder.
    Sound(&'a str),
}
