//! What plays on creatures and fixtures: animations, playlists, idles, patterns and overlays.

pub mod activity;
pub mod fixtures;

pub mod clip_lists;
pub mod loops;
mod pages;
pub mod playback;
pub mod playlists;
