//! Who may move a joint.

use std::num::NonZeroU64;

/// The kinds of source, lowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Idle,
    Playlist,
    /// Plays, interrupts and fixtures' patterns.
    Foreground,
    /// Consoles, and fixtures' live values.
    Stream,
}

/// One source's claim. The greater wins: the higher layer, and within a layer the newer.
///
/// Both are packed into one word because every joint keeps two of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder(NonZeroU64);

impl Holder {
    const SERIAL_BITS: u32 = 56;

    pub fn new(layer: Layer, serial: u64) -> Self {
        Self(NonZeroU64::MIN.saturating_add((layer as u64) << Self::SERIAL_BITS | serial))
    }

    pub fn is_on(self, layer: Layer) -> bool {
        (self.0.get() - 1) >> Self::SERIAL_BITS == layer as u64
    }
}
