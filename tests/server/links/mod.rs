//! Robot links, against simulated controllers.

mod either;
mod parol6;
mod peer;
pub mod rig;
pub mod simulators;
mod udp;
mod ur;
