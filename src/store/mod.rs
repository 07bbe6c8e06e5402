//! What outlasts the process: the library in SQL, sounds in their folder, and this machine's own state.

mod animations;
mod archive;
mod connection;
mod data_folder;
mod documents;
mod draft;
mod motion_folder;
mod sounds;
mod whole;

pub use archive::{Archive, ArchiveWriter, Member, checksum_of};
pub use connection::{Database, DatabaseError, Location};
pub use data_folder::{DataFolder, Ongoing, Running, SavedState};
pub use draft::Draft;
pub use motion_folder::{LoadedFile, MotionFiles, MotionFolder, SkippedFile};
pub use sounds::{SoundFile, SoundFolder};
pub use whole::Whole;
