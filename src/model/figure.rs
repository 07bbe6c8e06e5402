//! A figure as the engine sees it: an address and joints.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Channel, Footprint, Id, SLOTS, Universe};

/// Figures of different kinds may have the same id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureId {
    Creature(Id),
}

impl FigureId {
    pub fn id(&self) -> &Id {
        match self {
            Self::Creature(id) => id,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub id: FigureId,
    pub name: String,
    pub start: Channel,
    pub home: Option<Universe>,
    pub handover_ms: u32,
    /// In slot order and without gaps: a slot that no input names is a plain joint.
    pub joints: Cow<'static, [Joint]>,
    /// How many slots its inputs span. With no inputs it takes what it is sent, up to the next figure.
    pub declared_slots: Option<usize>,
}

impl Figure {
    /// The slots that it is known to take.
    pub fn footprint(&self) -> Footprint {
        Footprint::new(self.start, self.declared_slots.unwrap_or(1))
    }
}

/// One value of a figure, in one slot or two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// Where it starts within the figure's frame, from 0.
    pub slot: u16,
    /// Sixteen bits, high byte first.
    pub wide: bool,
    /// A relay or gobo, which never takes a value between two others.
    pub step: bool,
    pub min: u16,
    pub max: u16,
    /// Without one, nothing is written until something drives the joint.
    pub rest: Option<u16>,
    /// Values a second; infinite when unlimited.
    pub max_speed: f64,
}

impl Joint {
    pub fn plain(slot: u16) -> Self {
        Self { slot, wide: false, step: false, min: 0, max: 255, rest: None, max_speed: f64::INFINITY }
    }

    /// A plain joint for every slot of a universe, shared by all figures that declare no inputs.
    pub fn all_plain() -> &'static [Self] {
        static JOINTS: LazyLock<Vec<Joint>> = LazyLock::new(|| (0..SLOTS as u16).map(Joint::plain).collect());
        &JOINTS
    }

    /// The first slot of the frame after this joint.
    pub fn end(&self) -> usize {
        usize::from(self.slot) + 1 + usize::from(self.wide)
    }

    /// Its value in a frame, unless the frame is too short to hold all of it.
    pub fn read(&self, frame: &[u8]) -> Option<u16> {
        let slot = usize::from(self.slot);
        let first = *frame.get(slot)?;
        Some(if self.wide { u16::from_be_bytes([first, *frame.get(slot + 1)?]) } else { first.into() })
    }

    pub fn write(&self, value: u16, frame: &mut [u8]) {
        match frame.get_mut(self.slot.into()..self.end()) {
            Some([high, low]) => [*high, *low] = value.to_be_bytes(),
            Some([only]) => *only = value as u8,
            _ => {}
        }
    }
}
