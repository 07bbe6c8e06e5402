//! What each target does with its bytes. A panic is a finding, and so is a result that breaks a promise.

mod documents;
mod imports;
mod packets;

pub use documents::*;
pub use imports::*;
pub use packets::*;
