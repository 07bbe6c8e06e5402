//! What each target does with its bytes. A panic is a finding, and so is a result that breaks a promise.
//!
//! The parsers are pure, so they are compiled in here from their own files. Menagerie exports nothing for this, and
//! the server, its database and its sound need not be built.

#[allow(dead_code, unused_imports)]
#[path = "../../src/formats"]
mod formats {
    pub mod interchange;
    pub mod link_file;
    pub mod motion_file;
    pub mod osc;
    pub mod parol6;
    pub mod rhubarb;
    pub mod rtde;
    pub mod sacn;
    pub mod show_file;
    pub mod text;
    pub mod trace;
    pub mod trajectory;
}
#[allow(dead_code, unused_imports)]
#[path = "../../src/model/mod.rs"]
mod model;
#[allow(dead_code)]
#[path = "../../src/api/inputs/sacn/receiver.rs"]
mod receiver;

mod documents;
mod imports;
mod packets;

pub use documents::*;
pub use imports::*;
pub use packets::*;
