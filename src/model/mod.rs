//! Documents, bounded types and their validation. No I/O.

mod address;
mod animation;
mod creature;
mod document;
mod figure;
mod frames;
mod id;
pub mod json;
pub mod limits;
mod neighbours;
mod own;
mod speed;
#[cfg(test)]
mod tests;

pub use address::{Channel, Footprint, SLOTS, Slots, Universe};
pub use animation::{Animation, Metadata, Synopsis};
pub use creature::Creature;
pub use document::{Document, Invalid, Kind, Named};
pub use figure::{Figure, FigureId, Joint};
pub use frames::{Frames, decode_frame};
pub use id::Id;
pub use neighbours::Neighbours;
pub use own::Own;
pub use speed::Speed;
