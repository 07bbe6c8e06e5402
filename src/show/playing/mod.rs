//! What plays on creatures and fixtures: animations, playlists, idles, patterns and overlays.

pub mod activity;
pub mod cues;
pub mod fixtures;
pub mod overlays;
pub mod playback;
pub mod playlists;
pub mod rotas;
