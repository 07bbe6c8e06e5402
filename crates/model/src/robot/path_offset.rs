//! What is added to an arm's path, after URScript's `path_offset_set`.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Invalid, Patch, limits};

/// Millimetres along three axes, and then a rotation vector in degrees.
pub type Offset = [f64; 6];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum OffsetFrame {
    Base = 1,
    Tool = 2,
    /// X along the path, and Y across it and across the tool's Z.
    Motion = 3,
    /// The offset is the base's pose in the world.
    World = 4,
}

impl TryFrom<u8> for OffsetFrame {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        let all = [Self::Base, Self::Tool, Self::Motion, Self::World];
        all.into_iter()
            .find(|frame| *frame as u8 == number)
            .ok_or("use 1 (base), 2 (tool), 3 (motion) or 4 (world)")
    }
}

impl From<OffsetFrame> for u8 {
    fn from(frame: OffsetFrame) -> Self {
        frame as u8
    }
}

/// Along Y of the offset's frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Weave {
    pub shape: WeaveShape,
    /// Hertz.
    pub frequency: f64,
    /// Millimetres to either side.
    pub amplitude: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WeaveShape {
    Sine,
    Square,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathOffset {
    pub enabled: bool,
    pub offset: Offset,
    pub frame: Option<OffsetFrame>,
    pub alpha: f64,
    /// The seconds that `alpha` has left in which to reach 1.
    pub alpha_ramp: Option<f64>,
    pub max_offset: [f64; 2],
    pub weave: Option<Weave>,
}

impl Default for PathOffset {
    fn default() -> Self {
        Self {
            enabled: false,
            offset: [0.0; 6],
            frame: None,
            alpha: 1.0,
            alpha_ramp: None,
            max_offset: [100.0, 30.0],
            weave: None,
        }
    }
}

/// A key that is left out keeps its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = PathOffsetChange)]
pub struct OffsetChange {
    pub enabled: Option<bool>,
    /// Millimetres, and a rotation vector in degrees.
    #[schema(value_type = Option<Vec<f64>>)]
    pub offset: Option<Offset>,
    /// 1 base, 2 tool, 3 motion, 4 world.
    #[serde(rename = "type")]
    #[schema(value_type = Option<u8>)]
    pub frame: Option<OffsetFrame>,
    /// The share of the remaining way that is taken every 2 ms.
    pub alpha: Option<f64>,
    /// The seconds over which `alpha` rises to 1.
    pub alpha_ramp: Option<f64>,
    /// Millimetres and degrees, on each axis.
    #[schema(value_type = Option<Vec<f64>>)]
    pub max_offset: Option<[f64; 2]>,
    /// `null` ends it.
    #[serde(default, skip_serializing_if = "Patch::is_left_out")]
    #[schema(value_type = Option<Weave>)]
    pub weave: Patch<Weave>,
}

impl PathOffset {
    /// Until one is named, the one that the weave's example uses.
    pub fn frame(&self) -> OffsetFrame {
        self.frame.unwrap_or(match self.weave.map(|weave| weave.shape) {
            Some(WeaveShape::Sine) => OffsetFrame::Tool,
            Some(WeaveShape::Square) => OffsetFrame::Motion,
            None => OffsetFrame::Base,
        })
    }

    pub fn changed(&self, change: &OffsetChange) -> Self {
        Self {
            enabled: change.enabled.unwrap_or(self.enabled),
            offset: change.offset.unwrap_or(self.offset),
            frame: change.frame.or(self.frame),
            alpha: change.alpha.unwrap_or(self.alpha),
            alpha_ramp: change.alpha_ramp.or(self.alpha_ramp.filter(|_| change.alpha.is_none())),
            max_offset: change.max_offset.unwrap_or(self.max_offset),
            weave: if change.weave.is_left_out() { self.weave } else { change.weave.get() },
        }
    }

    /// Within `max_offset`.
    pub fn clip(&self, offset: &Offset) -> Offset {
        std::array::from_fn(|axis| offset[axis].clamp(-self.max_offset[axis / 3], self.max_offset[axis / 3]))
    }

    /// Checks a change to these settings.
    pub fn check(&self, change: &OffsetChange) -> Result<(), Invalid> {
        let Self { alpha, alpha_ramp, max_offset, weave, .. } = self.changed(change);
        Invalid::check_range("alpha", alpha, 0.0..=1.0)?;
        Invalid::check_range("alpha_ramp", alpha_ramp.unwrap_or(0.0), 0.0..=limits::MOVE_SECONDS)?;
        Invalid::check_range("max_offset[0]", max_offset[0], 0.0..=limits::MILLIMETRES)?;
        Invalid::check_range("max_offset[1]", max_offset[1], 0.0..=180.0)?;
        for (axis, value) in change.offset.into_iter().flatten().enumerate() {
            let most = max_offset[axis / 3];
            Invalid::check_range(
                format_args!("offset[{axis}], which max_offset bounds"),
                value,
                -most..=most,
            )?;
        }
        weave.iter().try_for_each(|weave| {
            Invalid::check_range("weave.frequency", weave.frequency, limits::FREQUENCIES)?;
            Invalid::check_range(
                "weave.amplitude, which max_offset bounds",
                weave.amplitude,
                0.0..=max_offset[0],
            )
        })
    }
}
