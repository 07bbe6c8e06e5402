//! One value for each joint of an arm.

use std::ops::{Deref, DerefMut};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::limits::JOINTS;

/// Degrees, or millimetres on a sliding joint. It is a plain value, so a tick can make any number of them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Joints {
    count: usize,
    values: [f64; JOINTS],
}

impl Joints {
    #[inline]
    pub fn from_fn(count: usize, mut value: impl FnMut(usize) -> f64) -> Self {
        let mut joints = Self::zeros(count);
        for joint in 0..joints.count {
            joints.values[joint] = value(joint);
        }
        joints
    }

    #[inline]
    pub fn zeros(count: usize) -> Self {
        Self { count: count.min(JOINTS), values: [0.0; JOINTS] }
    }

    #[inline]
    pub fn minus(&self, other: &Self) -> Self {
        Self::from_fn(self.count, |joint| self.values[joint] - other.values[joint])
    }

    /// This, and `factor` times `other`.
    #[inline]
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        Self::from_fn(self.count, |joint| self.values[joint] + factor * other.values[joint])
    }

    pub fn length(&self) -> f64 {
        self.iter().map(|value| value * value).sum::<f64>().sqrt()
    }

    /// The largest value, whatever its sign.
    pub fn largest(&self) -> f64 {
        self.iter().fold(0.0, |largest, value| value.abs().max(largest))
    }
}

/// Values beyond the limit on joints are dropped.
impl FromIterator<f64> for Joints {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut joints = Self::default();
        for (place, value) in joints.values.iter_mut().zip(values) {
            *place = value;
            joints.count += 1;
        }
        joints
    }
}

impl From<&[f64]> for Joints {
    fn from(values: &[f64]) -> Self {
        values.iter().copied().collect()
    }
}

impl Deref for Joints {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.values[..self.count]
    }
}

impl DerefMut for Joints {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.values[..self.count]
    }
}

impl std::fmt::Debug for Joints {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self[..].fmt(f)
    }
}

impl<'de> Deserialize<'de> for Joints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = Vec::<f64>::deserialize(deserializer)?;
        if values.len() > JOINTS {
            return Err(D::Error::custom(format!("an arm has at most {JOINTS} joints")));
        }
        Ok(values[..].into())
    }
}

impl Serialize for Joints {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self[..].serialize(serializer)
    }
}
