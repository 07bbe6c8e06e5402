//! Where frames leave the machine.

pub mod sacn;
