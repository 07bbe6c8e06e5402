//! The limits on JSON's depth and number of values.
//!
//! They need a pass before parsing. serde_json's own limit on depth is fixed, and it has none on values, of which
//! each that we keep under an unknown key takes some 100 bytes of memory for as little as 2 of text.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Invalid, json, limits};

pub fn check(text: &str) -> Result<(), Invalid> {
    let mut values = Size::of(text)?.values();
    if values > limits::VALUES {
        let PackedLists { tracks, joint_tracks } = json::deserialize(text)?;
        let frames = tracks.into_iter().flatten().flat_map(|track| [track.frames, track.frame_joints]);
        let curves = joint_tracks.iter().flatten().flat_map(|it| [it.times, it.positions, it.velocities]);
        let numbers = curves.clone().map(|curve| curve.commas as usize).sum();
        Invalid::check_count("numbers in joint_tracks", numbers, limits::TRACK_NUMBERS)?;
        values -= frames.chain(curves).map(Size::values).sum::<usize>();
    }
    Invalid::check_count("JSON values besides frames", values, limits::VALUES)
}

/// The lists of an animation that are packed as they are read, and so have limits of their own.
#[derive(Deserialize)]
struct PackedLists {
    tracks: Option<Vec<Track>>,
    joint_tracks: Option<Vec<JointTrack>>,
}

#[derive(Deserialize)]
struct Track {
    #[serde(default)]
    frames: Size,
    #[serde(default)]
    frame_joints: Size,
}

#[derive(Deserialize)]
struct JointTrack {
    times: Size,
    positions: Size,
    #[serde(default)]
    velocities: Size,
}

/// The punctuation of a JSON value.
#[derive(Clone, Copy, Default)]
struct Size {
    commas: u32,
    containers: u32,
}

impl Size {
    fn of(text: &str) -> Result<Self, Invalid> {
        let (mut size, mut depth, mut in_string, mut bytes) = (Self::default(), 0_usize, false, text.bytes());
        while let Some(byte) = bytes.next() {
            match (byte, in_string) {
                (b'\\', true) => drop(bytes.next()),
                (b'"', _) => in_string = !in_string,
                (b'{' | b'[', false) if depth == limits::NESTING => {
                    return Err(Invalid::new(format!("the JSON is nested more than {depth} levels deep")));
                }
                (b'{' | b'[', false) => {
                    (depth, size.containers) = (depth + 1, size.containers.saturating_add(1))
                }
                (b'}' | b']', false) => depth = depth.saturating_sub(1),
                (b',', false) => size.commas = size.commas.saturating_add(1),
                _ => {}
            }
        }
        Ok(size)
    }

    fn values(self) -> usize {
        self.commas.saturating_add(self.containers) as usize
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::of(<&RawValue>::deserialize(deserializer)?.get()).map_err(D::Error::custom)
    }
}
