//! What a bake starts from, and what it must show.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Sequence;
use crate::{Id, Invalid, ShortNumber, ToolPose, limits};

/// The scenario that changes nothing.
pub const BASELINE: &str = "baseline";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// Levels at the start.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signals: BTreeMap<String, bool>,
    /// Signals and sensors that keep a level whatever happens.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stuck: BTreeMap<String, bool>,
    /// Where props start.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub poses: BTreeMap<String, ToolPose>,
    /// Where robots start.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub joints: BTreeMap<String, Vec<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<TimedEvent>,
    /// In place of each sequence's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TimedEvent {
    /// Seconds.
    pub at: f64,
    pub set: BTreeMap<String, bool>,
}

impl Scenario {
    pub(super) fn validate(&self, name: &str) -> Result<(), Invalid> {
        Invalid::check_name("a scenario's name", name)?;
        if Id::key_of(name) == BASELINE {
            return Err(Invalid::field("scenarios", "baseline is the name of the bake without a scenario"));
        }
        let field = format!("scenario {name:?}");
        self.poses.values().try_for_each(|pose| pose.checked(&field).map(drop))?;
        self.events.iter().try_for_each(|event| {
            Invalid::check_range(format_args!("{field}: at"), event.at, 0.0..=limits::TRACK_SECONDS)
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// Without one, it holds in every scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The step that `end` is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<Bounds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<Bounds>,
    /// Millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_clearance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_limit_hit: Option<bool>,
}

/// Seconds: exactly these, or from the first to the second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected seconds, or [least, most]")]
pub enum Bounds {
    Exactly(f64),
    #[schema(value_type = Vec<f64>)]
    Between([f64; 2]),
}

impl Bounds {
    pub fn admit(self, seconds: f64) -> bool {
        let [least, most] = match self {
            Self::Exactly(only) => [only; 2],
            Self::Between(both) => both,
        };
        (least - 1e-9..=most + 1e-9).contains(&seconds)
    }
}

impl std::fmt::Display for Bounds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exactly(only) => write!(f, "{} s", ShortNumber(only)),
            Self::Between([least, most]) => write!(f, "{} to {} s", ShortNumber(least), ShortNumber(most)),
        }
    }
}

impl Expectation {
    pub(super) fn validate(&self, sequence: &Sequence) -> Result<(), Invalid> {
        if let Some(name) = &self.scenario {
            Invalid::find(
                "scenario",
                name,
                [BASELINE].into_iter().chain(sequence.scenarios.keys().map(String::as_str)),
            )?;
        }
        if let Some(name) = &self.step {
            Invalid::find("step", name, sequence.all_steps().iter().map(|step| step.name.as_str()))?;
        }
        let checks_nothing =
            Self { scenario: None, no_limit_hit: self.no_limit_hit.filter(|is_on| *is_on), ..self.clone() }
                == Self::default();
        if checks_nothing || self.step.is_some() != self.end.is_some() {
            return Err(Invalid::new("needs step and end, or duration, min_clearance or no_limit_hit"));
        }
        Ok(())
    }
}
