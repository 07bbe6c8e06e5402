//! Playback speed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const UNIT: u32 = 1_000_000;

/// A factor from 0.01 to 100, kept in millionths so that hours of playback gather no rounding error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "f64", into = "f64")]
#[schema(value_type = f64)]
pub struct Speed(u32);

impl Speed {
    pub const NORMAL: Self = Self(UNIT);

    /// How many nanoseconds of an animation pass in `milliseconds` of real time.
    pub fn nanoseconds_in(self, milliseconds: u64) -> u64 {
        milliseconds.saturating_mul(self.0.into())
    }
}

impl TryFrom<f64> for Speed {
    type Error = String;

    fn try_from(factor: f64) -> Result<Self, String> {
        if (0.01..=100.0).contains(&factor) {
            Ok(Self((factor * f64::from(UNIT)).round() as u32))
        } else {
            Err(format!("{factor} is out of range; use 0.01 to 100, where 1 is as recorded"))
        }
    }
}

impl From<Speed> for f64 {
    fn from(speed: Speed) -> f64 {
        f64::from(speed.0) / f64::from(UNIT)
    }
}
