//! Bytes to model and back. No I/O.

pub mod sacn;
pub mod show_file;
pub mod text;
