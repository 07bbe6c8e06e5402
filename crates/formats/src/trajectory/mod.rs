//! Joint trajectories as motion planners exchange them, in CSV or JSON. Most files do not say their units.

mod csv;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use menagerie_model::json::excerpt;
use menagerie_model::{Id, Invalid, JointTrack, Rows, Unit};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::text;

pub use csv::write as write_csv;

/// The units of a file, which its user has to give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Radians, and metres on sliding joints.
    Rad,
    /// Degrees, and millimetres on sliding joints.
    Deg,
}

impl Units {
    /// The units that a heading's word, such as `deg`, stands for on a joint of this kind.
    pub fn named(word: &str, unit: Unit) -> Option<Self> {
        match (word.to_lowercase().as_str(), unit) {
            ("deg" | "degs" | "degree" | "degrees" | "°", Unit::Degrees) | ("mm", Unit::Millimetres) => {
                Some(Self::Deg)
            }
            ("rad" | "rads" | "radian" | "radians", Unit::Degrees) | ("m", Unit::Millimetres) => {
                Some(Self::Rad)
            }
            _ => None,
        }
    }

    /// One of the file's units, in a joint's own.
    pub fn size_in(self, unit: Unit) -> f64 {
        match (self, unit) {
            (Self::Deg, _) => 1.0,
            (Self::Rad, Unit::Millimetres) => 1000.0,
            (Self::Rad, Unit::Degrees) => 1_f64.to_degrees(),
        }
    }
}

impl std::str::FromStr for Units {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Ok([Self::Rad, Self::Deg][Invalid::find("unit", text, ["rad", "deg"])?])
    }
}

/// The fields are the JSON file's keys, in its order.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Waypoints {
    pub joint_names: Vec<String>,
    pub positions: Rows,
    pub times: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub velocities: Option<Rows>,
}

/// Tells a trajectory's JSON from a show file's.
pub fn is_json(text: &str) -> bool {
    text.contains("\"joint_names\"")
        && serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text)
            .is_ok_and(|keys| keys.contains_key("joint_names") && keys.contains_key("times"))
}

#[derive(Debug)]
pub struct File {
    pub joint_names: Vec<String>,
    /// Valid, and in the file's own units and order.
    pub track: JointTrack,
    /// The headings of a CSV's columns that were not read.
    pub left_out: Vec<String>,
}

pub fn read(bytes: &[u8], robot_id: &str, is_joint: impl Fn(&str) -> bool) -> Result<File, Invalid> {
    let text = text::decode_any(bytes);
    let is_json = text.trim_start().starts_with('{') || text.contains("\"joint_names\"");
    let (Waypoints { joint_names, positions, times, velocities }, left_out) = if is_json {
        let malformed =
            |error: serde_json::Error| Invalid::field("malformed JSON", excerpt(&error.to_string()));
        (serde_json::from_str(&text).map_err(malformed)?, Vec::new())
    } else {
        csv::read(&text, is_joint)?
    };
    let track =
        JointTrack { robot_id: robot_id.into(), times, positions, velocities, ..JointTrack::default() };
    track.validate()?;
    check_names(&joint_names, track.positions.width())?;
    Ok(File { joint_names, track, left_out })
}

fn check_names(names: &[String], joints: usize) -> Result<(), Invalid> {
    if names.len() != joints {
        return Err(Invalid::field("joint_names", format!("there are {} for {joints} joints", names.len())));
    }
    let mut seen = BTreeSet::new();
    for (name, number) in names.iter().zip(1..) {
        Invalid::check_name(format_args!("the name of joint {number}"), name)?;
        if !seen.insert(Id::key_of(name)) {
            return Err(Invalid::new(format!("the joint {name:?} is named twice")));
        }
    }
    Ok(())
}
