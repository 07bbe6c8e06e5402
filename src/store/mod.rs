//! What outlasts the process: the library in SQL, and this machine's own state in the data folder.

mod animations;
mod connection;
mod data_folder;
mod documents;

pub use connection::{Database, DatabaseError, Location};
pub use data_folder::{DataFolder, Latch, SavedState};
