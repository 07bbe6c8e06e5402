//! How much the server takes. `docs/limits.md` gives the same figures to users.

pub const MIB: usize = 1 << 20;

/// Any request body but an animation, and an animation's metadata.
pub const DOCUMENT_BYTES: usize = MIB;
/// An hour for 16 creatures of 8 joints is 43 MB of JSON, and 135 MB with 32 joints each.
pub const ANIMATION_BYTES: usize = 256 * MIB;
/// Half of what serde_json reads, so that a document still parses inside a list.
pub const NESTING: usize = 64;
pub const ID_BYTES: usize = 128;
pub const NAME_BYTES: usize = 256;

pub const FIGURES: usize = 32_768;
pub const ANIMATIONS: usize = 100_000;
pub const TRACKS: usize = 16_384;
/// A day at 20 ms a frame.
pub const FRAMES: usize = 4_320_000;
pub const MILLISECONDS_PER_FRAME: u32 = 60_000;
pub const HANDOVER_MS: u32 = 60_000;

/// Universes that plays and streams may bring to life. A figure's home is never refused.
pub const UNIVERSES: usize = 8_192;
/// Figures on universes, a figure counting once for each universe that it has been driven on.
pub const ACTORS: usize = 131_072;
pub const PLAYBACKS: usize = 32_768;
/// Pairs of creature and universe that are being streamed, over all consoles.
pub const STREAMS: usize = 16_384;
