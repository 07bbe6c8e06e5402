//! One joint's keys, and the curve through them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Invalid, limits};

/// A frame this close to a key is at that key, in seconds.
const ROUNDING: f64 = 1e-9;

/// A track's curves, by the names of their joints.
pub type Curves = BTreeMap<String, Curve>;

/// Keys whose times rise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve(pub Vec<Keyframe>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(expecting = "a key, such as {\"at\": 1.5, \"value\": 200}")]
pub struct Keyframe {
    /// Seconds.
    #[serde(serialize_with = "plainly")]
    pub at: f64,
    /// From 0 to 255, or to 65535 for a 16-bit input.
    #[serde(serialize_with = "plainly")]
    pub value: f64,
    /// The way to the next key: `smooth`, which is the default, `linear`, `step`, or a Bézier's `[x1, y1, x2, y2]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub ease: Option<Ease>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Ease {
    Smooth,
    Linear,
    Step,
    /// The two handles, in shares of the time and of the way, as CSS has them.
    Bezier([f64; 4]),
}

fn plain(number: f64) -> Value {
    if number == f64::from(number as i32) { json!(number as i32) } else { json!(number) }
}

/// Writes a whole number as people do, so that a file comes back as it was written.
pub(super) fn plainly<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    plain(*number).serialize(serializer)
}

impl TryFrom<Value> for Ease {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_str() {
            Some("smooth") => Ok(Self::Smooth),
            Some("linear") => Ok(Self::Linear),
            Some("step") => Ok(Self::Step),
            _ => serde_json::from_value(value)
                .map(Self::Bezier)
                .map_err(|_| "expected \"smooth\", \"linear\", \"step\" or four numbers [x1, y1, x2, y2]"),
        }
    }
}

impl From<Ease> for Value {
    fn from(ease: Ease) -> Self {
        match ease {
            Ease::Smooth => "smooth".into(),
            Ease::Linear => "linear".into(),
            Ease::Step => "step".into(),
            Ease::Bezier(handles) => handles.into_iter().map(plain).collect(),
        }
    }
}

/// One coordinate of a cubic Bézier, at a parameter from 0 to 1.
pub fn bezier([a, b, c, d]: [f64; 4], parameter: f64) -> f64 {
    let left = 1.0 - parameter;
    left * left * (left * a + 3.0 * parameter * b) + parameter * parameter * (3.0 * left * c + parameter * d)
}

/// The parameter at which a Bézier's rising coordinate has this value.
pub fn bezier_parameter(points: [f64; 4], wanted: f64) -> f64 {
    /// Far finer than a 16-bit joint can show.
    const HALVINGS: usize = 32;

    let (mut before, mut after) = (0.0, 1.0);
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(before, after);
        if bezier(points, middle) <= wanted { before = middle } else { after = middle }
    }
    before
}

impl Ease {
    /// The share of the way that is done after this share of the time.
    fn progress(self, time: f64) -> f64 {
        match self {
            Self::Smooth => time * time * (3.0 - 2.0 * time),
            Self::Linear => time,
            Self::Step => 0.0,
            Self::Bezier([x1, y1, x2, y2]) => {
                bezier([0.0, y1, y2, 1.0], bezier_parameter([0.0, x1, x2, 1.0], time))
            }
        }
    }
}

impl Curve {
    /// The value in a frame, before it is rounded. A `stepped` joint takes no value between two keys.
    pub fn in_frame(&self, frame: usize, period: u32, stepped: bool) -> f64 {
        let now = frame as f64 * f64::from(period) / 1000.0;
        let (past, coming) = self.0.split_at(self.0.partition_point(|key| key.at <= now + ROUNDING));
        match (past.last(), coming.first()) {
            (Some(from), Some(to)) if !stepped => {
                let time = ((now - from.at) / (to.at - from.at)).max(0.0);
                from.value + (to.value - from.value) * from.ease.unwrap_or(Ease::Smooth).progress(time)
            }
            (Some(key), _) | (None, Some(key)) => key.value,
            (None, None) => 0.0,
        }
    }

    pub fn has_begun_by(&self, frame: usize, period: u32) -> bool {
        self.0.first().is_some_and(|key| key.at <= frame as f64 * f64::from(period) / 1000.0 + ROUNDING)
    }

    /// How many frames it takes to reach the last key.
    pub fn frames(&self, period: u32) -> usize {
        let periods = |key: &Keyframe| ((key.at - ROUNDING) * 1000.0 / f64::from(period.max(1))).ceil();
        self.0.last().map_or(0, |key| (periods(key) as usize).saturating_add(1))
    }

    /// The error starts with the key's index, as in `[2].at`.
    pub fn validate(&self, full_scale: f64) -> Result<(), Invalid> {
        let mut before = f64::NEG_INFINITY;
        for (index, &Keyframe { at, value, ease }) in self.0.iter().enumerate() {
            Invalid::check_range(format_args!("[{index}].at"), at, 0.0..=limits::TRACK_SECONDS)?;
            if at <= before {
                let cause = format!("{at} must be later than the key before it, which is at {before}");
                return Err(Invalid::field(format!("[{index}].at"), cause));
            }
            before = at;
            Invalid::check_range(format_args!("[{index}].value"), value, 0.0..=full_scale)?;
            if let Some(Ease::Bezier(handles)) = ease {
                let ranges = [0.0..=1.0, -limits::EASE_HEIGHT..=limits::EASE_HEIGHT].into_iter().cycle();
                for (place, (number, range)) in handles.into_iter().zip(ranges).enumerate() {
                    Invalid::check_range(format_args!("[{index}].ease[{place}]"), number, range)?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rise(ease: Value) -> Curve {
        let keys = json!([{"at": 0.1, "value": 0, "ease": ease}, {"at": 0.5, "value": 1000}]);
        serde_json::from_value(keys).unwrap()
    }

    fn values(curve: &Curve, stepped: bool) -> [f64; 7] {
        std::array::from_fn(|frame| curve.in_frame(frame, 100, stepped).round())
    }

    #[test]
    fn each_ease_has_its_shape_and_the_ends_hold() {
        for (ease, between) in [
            (Value::Null, [156.0, 500.0, 844.0]),
            (json!("smooth"), [156.0, 500.0, 844.0]),
            (json!("linear"), [250.0, 500.0, 750.0]),
            (json!("step"), [0.0; 3]),
            // This is CSS's `ease`.
            (json!([0.25, 0.1, 0.25, 1]), [409.0, 802.0, 960.0]),
        ] {
            let (curve, [a, b, c]) = (rise(ease.clone()), between);
            assert_eq!(values(&curve, false), [0.0, 0.0, a, b, c, 1000.0, 1000.0], "{ease}");
            assert_eq!(values(&curve, true), values(&rise(json!("step")), false));
            assert_eq!(json!(curve)[0]["ease"], ease);
        }
    }

    #[test]
    fn a_key_on_a_frame_is_reached_in_that_frame_and_any_other_in_the_next() {
        for frame in 0..3000 {
            for (early, frames) in [(0.0, frame + 2), (0.019, frame + 2), (-0.001, frame + 3)] {
                let at = (frame + 1) as f64 * 0.02 - early;
                let curve = Curve(
                    [(0.0, 0.0), (at, 9.0)].map(|(at, value)| Keyframe { at, value, ease: None }).into(),
                );
                assert_eq!(curve.frames(20), frames, "{at}");
                assert_eq!([2, 1].map(|back| curve.in_frame(frames - back, 20, true)), [0.0, 9.0], "{at}");
            }
        }
    }
}
