//! What is added to a creature's joints, on top of whatever moves them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::json::excerpt;
use super::{Creature, FrameLayout, Invalid, Refit, limits};

/// Values are DMX values, and count to 65535 on a 16-bit input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    /// By input.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub offsets: BTreeMap<String, f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waves: Vec<Wave>,
    /// The share of the remaining way that is taken every 2 ms. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Wave {
    pub input: String,
    pub shape: WaveShape,
    /// Hertz.
    pub frequency: f64,
    /// To either side.
    pub amplitude: f64,
    /// For noise. By default it follows from the creature, the input and the wave's place in the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaveShape {
    Sine,
    Square,
    Noise,
}

/// An overlay as the engine sees it.
#[derive(Debug, PartialEq)]
pub struct OverlayCue {
    pub alpha: f64,
    /// By the slot on which a joint starts.
    pub joints: BTreeMap<u16, JointOverlay>,
    /// The creature's layout when those slots were looked up.
    pub layout: FrameLayout,
}

#[derive(Debug, Default, PartialEq)]
pub struct JointOverlay {
    pub offset: f64,
    /// Each with its seed.
    pub waves: Vec<Wave>,
}

impl OverlayCue {
    /// The same overlay on the same joints, wherever they are now.
    pub fn refitted(&self, layout: &FrameLayout) -> Self {
        let refit = Refit::new(&self.layout, layout);
        let moved = |(slot, joint): (&u16, &JointOverlay)| {
            let (slot, scale) = refit.forward(*slot, 1.0)?;
            let waves =
                joint.waves.iter().map(|wave| Wave { amplitude: wave.amplitude * scale, ..wave.clone() });
            Some((slot, JointOverlay { offset: joint.offset * scale, waves: waves.collect() }))
        };
        Self {
            alpha: self.alpha,
            joints: self.joints.iter().filter_map(moved).collect(),
            layout: layout.clone(),
        }
    }
}

impl Overlay {
    pub fn cue(&self, creature: &Creature) -> Result<OverlayCue, Invalid> {
        let (alpha, layout) = (self.alpha.unwrap_or(1.0), creature.layouts().present);
        let mut cue = OverlayCue { alpha, joints: BTreeMap::new(), layout };
        Invalid::check_range("alpha", cue.alpha, 0.0..=1.0)?;
        Invalid::check_count("waves", self.waves.len(), limits::WAVES)?;
        let slot_for = |field: &str, name: &str, value: f64| {
            let missing =
                || Invalid::field(field, format!("{} has no input {:?}", creature.name, excerpt(name)));
            let input = creature.input_once_named(name).ok_or_else(missing)?;
            if input.step.get() == Some(true) {
                return Err(Invalid::field(
                    field,
                    format!("{} is a step input, which takes no values in between", input.name),
                ));
            }
            let most = f64::from(input.full_scale());
            Invalid::check_range(field, value, -most..=most).map(|()| input.slot)
        };
        for (name, offset) in &self.offsets {
            cue.joints.entry(slot_for("offsets", name, *offset)?).or_default().offset = *offset;
        }
        let own_seed = creature.id.seed();
        for (index, wave) in self.waves.iter().enumerate() {
            let slot = slot_for(&format!("waves[{index}]"), &wave.input, wave.amplitude)?;
            Invalid::check_range(
                format_args!("waves[{index}].frequency"),
                wave.frequency,
                limits::FREQUENCIES,
            )?;
            let seed = wave.seed.or(Some(own_seed ^ (u64::from(slot) << 48) ^ ((index as u64) << 32)));
            cue.joints.entry(slot).or_default().waves.push(Wave { seed, ..wave.clone() });
        }
        Ok(cue)
    }
}
