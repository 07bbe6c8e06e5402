//! What outlasts the process: the library in SQL, sounds in their folder, and this machine's own state.

mod animations;
mod connection;
mod data_folder;
mod documents;
mod motion_folder;
mod sounds;

pub use connection::{Database, DatabaseError, Location};
pub use data_folder::{DataFolder, Ongoing, Running, SavedState};
pub use motion_folder::{LoadedFile, MotionFiles, MotionFolder, SkippedFile};
pub use sounds::{SoundFile, SoundFolder};
