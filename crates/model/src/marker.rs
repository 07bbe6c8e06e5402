//! Named times in an animation, which only its editors use.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::curve::plainly;
use super::json::RareExtra;
use super::{Invalid, limits};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(expecting = "a marker, such as {\"at\": 1.5, \"name\": \"scream\"}")]
pub struct Marker {
    /// Seconds.
    #[serde(serialize_with = "plainly")]
    pub at: f64,
    pub name: String,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra: RareExtra,
}

impl Marker {
    pub(super) fn validate_all(markers: &[Self]) -> Result<(), Invalid> {
        Invalid::check_count("markers", markers.len(), limits::MARKERS)?;
        markers.iter().enumerate().try_for_each(|(index, Self { at, name, .. })| {
            Invalid::check_range(format_args!("markers[{index}].at"), *at, 0.0..=limits::TRACK_SECONDS)?;
            Invalid::check_name(format_args!("markers[{index}].name"), name)
        })
    }
}
