//! Where things are on the wire: universes, channels and runs of slots.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The number of slots in a universe.
pub const SLOTS: usize = 512;

/// The values of one universe. Index 0 is slot 1.
pub type Slots = [u8; SLOTS];

/// An sACN universe, 1 to 63999.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "i64")]
pub struct Universe(u16);

impl Universe {
    pub const FIRST: Self = Self(1);

    pub fn number(self) -> u16 {
        self.0
    }
}

impl TryFrom<i64> for Universe {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        match u16::try_from(number) {
            Ok(valid @ 1..=63_999) => Ok(Self(valid)),
            _ => Err(format!("{number} is not a universe; use 1 to 63999")),
        }
    }
}

impl FromStr for Universe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<i64>().map_err(|_| format!("{text:?} is not a universe; use 1 to 63999"))?.try_into()
    }
}

impl fmt::Display for Universe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A DMX slot's number, 1 to 512.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "i64")]
pub struct Channel(u16);

impl Channel {
    pub fn all() -> impl Iterator<Item = Self> {
        (1..=SLOTS as u16).map(Self)
    }

    /// Where this channel is in [`Slots`].
    pub fn index(self) -> usize {
        usize::from(self.0) - 1
    }

    /// How many slots there are from this one to the universe's end.
    pub fn room(self) -> usize {
        SLOTS - self.index()
    }
}

impl TryFrom<i64> for Channel {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        match u16::try_from(number) {
            Ok(valid @ 1..=512) => Ok(Self(valid)),
            Ok(0) => {
                Err("slots are numbered from 1 to 512, and 0 is the start code; use 1 for the first".into())
            }
            _ => Err(format!("{number} is not a slot; slots are numbered from 1 to 512")),
        }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The run of slots that a figure takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Footprint {
    pub first: Channel,
    pub last: Channel,
}

impl Footprint {
    /// At least one slot, and none past the universe's end.
    pub fn new(first: Channel, slots: usize) -> Self {
        Self { first, last: Channel(first.0 + slots.clamp(1, first.room()) as u16 - 1) }
    }

    pub fn shared_with(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last })
    }
}

impl fmt::Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            write!(f, "slot {}", self.first)
        } else {
            write!(f, "slots {} to {}", self.first, self.last)
        }
    }
}
