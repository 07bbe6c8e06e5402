//! A figure as the engine sees it: an address and joints.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::{
    Calibration, Channel, Footprint, FrameLayout, Id, Kind, Layouts, OverlayCue, Place, Reason, Refit, SLOTS,
    State, Universe,
};

/// Figures of different kinds may have the same id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureId {
    Creature(Id),
    Fixture(Id),
    Robot(Id),
}

impl FigureId {
    pub fn id(&self) -> &Id {
        match self {
            Self::Creature(id) | Self::Fixture(id) | Self::Robot(id) => id,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Creature(_) => Kind::Creature,
            Self::Fixture(_) => Kind::Fixture,
            Self::Robot(_) => Kind::Robot,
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
    pub layouts: Layouts,
    pub overlay: Option<Arc<OverlayCue>>,
    pub signal_channels: Vec<SignalChannel>,
    pub kind: FigureKind,
}

/// A slot that follows a signal.
#[derive(Clone, Debug, PartialEq)]
pub struct SignalChannel {
    pub signal: String,
    pub slot: u16,
    pub on: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FigureKind {
    Creature { idle_enabled: bool },
    Fixture { reactions: Vec<CompiledBinding> },
}

/// A fixture's binding: the pattern that it takes while a creature's activity matches.
#[derive(Clone, Debug, PartialEq)]
pub struct CompiledBinding {
    /// An id or a name, as a key.
    pub creature: String,
    pub reason: Option<Reason>,
    pub state: Option<State>,
    pub while_performing: bool,
    pub pattern: Arc<PatternCue>,
}

impl CompiledBinding {
    pub fn matches(&self, state: State, reason: Reason) -> bool {
        self.reason.is_none_or(|wanted| wanted == reason)
            && self.state.is_none_or(|wanted| wanted == state)
            && (!self.while_performing || (state == State::Running && reason != Reason::Idle))
    }
}

/// A fixture's pattern, ready to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PatternCue {
    /// The stored pattern that it was made of, if any.
    pub id: Option<Id>,
    /// By slot within the fixture. All others are at their rest.
    pub values: Vec<(u16, u8)>,
    /// The fixture's layout when those slots were looked up.
    pub layout: FrameLayout,
    pub fade_in_ms: u32,
    /// 0 holds until it is released.
    pub hold_ms: u32,
    pub fade_out_ms: u32,
}

impl PatternCue {
    /// Its values by the slots that their channels have now.
    pub fn values_on(&self, fixture: &Figure) -> impl Iterator<Item = (u16, u8)> + use<'_> {
        let refit = Refit::new(&self.layout, &fixture.layouts.present);
        self.values.iter().filter_map(move |&(slot, value)| Some((refit.forward(slot, 0.0)?.0, value)))
    }
}

impl Figure {
    /// Reads a stored track of this layout.
    pub fn refit(&self, track: &FrameLayout) -> Refit {
        Refit::new(track.or(&self.layouts.first), &self.layouts.present)
    }

    /// The joint that a place of any layout is for, unless it has been removed.
    pub(super) fn joint_in(&self, place: &Place) -> Option<&Joint> {
        let slot = self.layouts.present.find(place)?.slot;
        self.joints.iter().find(|joint| joint.slot == slot)
    }

    /// A frame of the present layout with every input at its rest.
    pub(super) fn rest_frame(&self) -> Vec<u8> {
        // A creature that no longer declares its inputs has no rests, and 0 would be an end stop.
        let mut frame =
            vec![if self.declared_slots.is_some() { 0 } else { 128 }; self.layouts.present.width()];
        for joint in self.joints.iter() {
            if let Some(rest) = joint.rest {
                joint.write(rest, &mut frame);
            }
        }
        frame
    }

    /// A creature may be driven on any universe. A fixture is wired to one.
    pub fn roams(&self) -> bool {
        matches!(self.kind, FigureKind::Creature { .. })
    }

    pub fn has_safe_values(&self) -> bool {
        self.joints.iter().any(|joint| joint.safe.is_some())
    }

    /// Whether the joint is a valve, a relay or an effect, whose safe value is never eased or held back.
    pub fn is_effect(&self, joint: &Joint) -> bool {
        joint.safe.is_some() && (joint.step || !self.roams())
    }

    /// A frame without the half of a 16-bit value that it may end in.
    pub fn whole_joints<'a>(&self, frame: &'a [u8]) -> &'a [u8] {
        let is_split = self.joints.iter().any(|joint| joint.wide && joint.end() == frame.len() + 1);
        &frame[..frame.len() - usize::from(is_split)]
    }

    /// Whether `key` is its id or its name. It allocates nothing.
    pub fn answers_to(&self, key: &str) -> bool {
        self.id.id().key() == key || Id::has_key(&self.name, key)
    }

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
    /// What it takes on a stop, and whenever its holder lets go. Other joints stay where they are.
    pub safe: Option<u16>,
    /// What its slots are left at when the figure leaves them. A motor with no safe value has none.
    pub off: Option<u16>,
    /// Values a second; infinite when unlimited.
    pub max_speed: f64,
    /// It comes last, so every other field is in the show's own values.
    pub calibration: Calibration,
}

impl Joint {
    pub fn plain(slot: u16) -> Self {
        Self {
            slot,
            wide: false,
            step: false,
            min: 0,
            max: 255,
            rest: None,
            safe: None,
            off: None,
            max_speed: f64::INFINITY,
            calibration: Calibration::NONE,
        }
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

    pub fn is_calibrated(&self) -> bool {
        self.calibration != Calibration::NONE
    }

    /// The nearest value that its slots can hold.
    pub fn nearest(&self, value: f64) -> u16 {
        // The cast saturates, and is several times as fast as `round`.
        ((value + 0.5) as u16).min(if self.wide { u16::MAX } else { u8::MAX.into() })
    }

    /// What is sent for one of the show's values.
    pub fn on_wire(&self, value: f64) -> u16 {
        self.nearest(self.calibration.apply(value))
    }

    /// Its slots in the universe, from 0, each with the byte that is sent for `off`. The figure starts at `start`.
    pub fn off_slots(&self, start: Channel) -> impl Iterator<Item = (usize, u8)> + use<> {
        let off = self.off.map(|off| self.on_wire(off.into()));
        let bytes = off.into_iter().flat_map(u16::to_be_bytes).skip(usize::from(!self.wide));
        (start.index() + usize::from(self.slot)..SLOTS).zip(bytes)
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
