//! How the server is doing, and what is on the wire.

pub mod counters;
pub mod inputs;
pub mod status;
pub mod universes;
