//! A robot as the engine sees it: joints, limits, and perhaps geometry.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Chain, Link};
use crate::{FigureId, Invalid, Joints, ShortNumber, limits};

/// Files round their numbers, so a position may be this far past a limit. It is then sent as the limit.
const ROUNDING: f64 = 1e-3;

#[derive(Clone, Debug)]
pub struct Mechanism {
    pub id: FigureId,
    pub name: String,
    /// The one name by which stations know it. With two, one station could hold the lock of each.
    pub listed_name: String,
    pub link: Link,
    pub axes: Vec<Axis>,
    pub home: Joints,
    pub chain: Option<Chain>,
    pub tool_limits: ToolLimits,
    pub following_error: f64,
    pub model_error: f64,
}

/// A renamed robot is the same machine, and what was planned for it holds.
impl PartialEq for Mechanism {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            id,
            name: _,
            listed_name: _,
            link,
            axes,
            home,
            chain,
            tool_limits,
            following_error,
            model_error,
        } = self;
        (id, link, axes, home, chain) == (&other.id, &other.link, &other.axes, &other.home, &other.chain)
            && (tool_limits, following_error, model_error)
                == (&other.tool_limits, &other.following_error, &other.model_error)
    }
}

/// One joint, with its limits in its unit and seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Axis {
    pub name: String,
    pub unit: Unit,
    pub min: f64,
    pub max: f64,
    pub max_speed: f64,
    pub max_accel: f64,
    pub max_jerk: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub enum Unit {
    #[default]
    #[serde(rename = "deg")]
    Degrees,
    #[serde(rename = "mm")]
    Millimetres,
}

/// In millimetres, degrees and seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolLimits {
    pub speed: f64,
    pub accel: f64,
    pub angular_speed: f64,
    pub angular_accel: f64,
}

impl ToolLimits {
    pub(super) const CAUTIOUS: Self =
        Self { speed: 250.0, accel: 500.0, angular_speed: 60.0, angular_accel: 120.0 };
}

/// As it follows a number.
impl std::fmt::Display for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Degrees { "°" } else { " mm" })
    }
}

/// For a speed, an acceleration or a jerk.
pub(super) fn check_rate(field: impl std::fmt::Display, rate: f64) -> Result<(), Invalid> {
    Invalid::check_range(field, rate, 0.01..=limits::MAGNITUDE)
}

impl Axis {
    /// It reaches its acceleration in a tenth of a second.
    pub(super) fn new(name: &str, unit: Unit, [min, max]: [f64; 2], max_speed: f64, max_accel: f64) -> Self {
        let max_jerk = (10.0 * max_accel).min(limits::MAGNITUDE);
        Self { name: name.into(), unit, min, max, max_speed, max_accel, max_jerk }
    }

    pub fn admits(&self, position: f64) -> bool {
        (self.min - ROUNDING..=self.max + ROUNDING).contains(&position)
    }

    pub fn out_of_range(&self, position: f64) -> String {
        let (Self { name, unit, min, max, .. }, position) = (self, ShortNumber(position));
        format!(
            "joint {name} would be at {position:.3}{unit}, outside its range of {min:.3} to {max:.3}{unit}"
        )
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        Invalid::check_name("a joint's name", &self.name)?;
        let field = |key: &str| format!("{key} of joint {}", self.name);
        Invalid::check_range(field("min"), self.min, -limits::MAGNITUDE..=limits::MAGNITUDE)?;
        Invalid::check_range(field("max"), self.max, self.min..=limits::MAGNITUDE)?;
        check_rate(field("max_speed"), self.max_speed)?;
        check_rate(field("max_accel"), self.max_accel)?;
        check_rate(field("max_jerk"), self.max_jerk)
    }
}

impl Mechanism {
    /// Reads one number for each joint.
    pub fn joints(&self, field: &str, values: &[f64]) -> Result<Joints, Invalid> {
        let (given, count) = (values.len(), self.axes.len());
        if given != count {
            return Err(Invalid::field(
                field,
                format!("needs a value for each of the {count} joints of {}, not {given}", self.name),
            ));
        }
        let range = -limits::MAGNITUDE..=limits::MAGNITUDE;
        values.iter().try_for_each(|value| Invalid::check_range(field, *value, range.clone()))?;
        Ok(values.into())
    }

    pub fn check_range(&self, joints: &Joints) -> Result<(), String> {
        let outside = self.axes.iter().zip(joints.iter()).find(|(axis, position)| !axis.admits(**position));
        outside.map_or(Ok(()), |(axis, position)| Err(axis.out_of_range(*position)))
    }

    pub fn clamp(&self, joints: &Joints) -> Joints {
        self.axes
            .iter()
            .zip(joints.iter())
            .map(|(axis, position)| position.clamp(axis.min, axis.max))
            .collect()
    }

    /// The least and the most of each joint.
    pub fn range(&self) -> [Joints; 2] {
        [self.axes.iter().map(|axis| axis.min).collect(), self.axes.iter().map(|axis| axis.max).collect()]
    }

    /// Anywhere in its range.
    pub fn any_pose(&self, dice: &mut fastrand::Rng) -> Joints {
        self.axes.iter().map(|axis| axis.min + (axis.max - axis.min) * dice.f64()).collect()
    }

    pub fn geometry(&self) -> Result<&Chain, Invalid> {
        let none = || {
            Invalid::new(format!(
                "{} has only axes, and so no geometry; give it a model or a urdf",
                self.name
            ))
        };
        self.chain.as_ref().ok_or_else(none)
    }

    /// Whether both may be the same machine, so that one must go on where the other is.
    pub fn is_wired_like(&self, other: &Self) -> bool {
        let is_same_rig = matches!((&self.link, &other.link), (Link::Udp { .. }, Link::Udp { .. }));
        (self.link == other.link || is_same_rig) && self.axes.len() == other.axes.len()
    }
}
