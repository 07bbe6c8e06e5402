//! Where frames and sound leave the machine.

pub mod sacn;
pub mod sound;
