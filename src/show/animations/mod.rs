//! Making animations: from other tools' files, from a sound, and from a take.

pub mod interchange;
pub mod lip_sync;
mod merge;
pub mod mouth;
pub mod recording;
mod splice;
mod voices;
