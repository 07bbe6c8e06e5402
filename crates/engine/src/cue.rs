//! What sources are handed: everything loaded, and matched to figures.

use std::sync::Arc;

use menagerie_model::{Animation, FigureId, Id, Mechanism, Mode, Share, Sound, Universe};
use menagerie_motion::Trajectory;

/// An animation with its frames loaded and its tracks matched to figures.
pub struct Cue {
    pub animation: Arc<Animation>,
    pub parts: Vec<Part>,
    pub arms: Vec<ArmPart>,
    pub sound: Option<Arc<Sound>>,
}

/// Which figure performs a track, and where.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub track: usize,
    pub figure: FigureId,
    pub universe: Universe,
}

/// A joint track, and the robot whose limits it has been checked against.
#[derive(Clone)]
pub struct ArmPart {
    pub mechanism: Arc<Mechanism>,
    pub trajectory: Arc<Trajectory>,
}

/// The clips of a playlist, or of a creature's idle.
#[derive(PartialEq)]
pub struct ClipList {
    /// The playlist's, or the creature's.
    pub id: Id,
    pub clips: Vec<ClipItem>,
    pub mode: Mode,
    pub gap_ms: u32,
}

#[derive(PartialEq)]
pub struct ClipItem {
    pub cue: Arc<Cue>,
    /// Above 0.
    pub weight: u32,
    /// The clip's place in the document's list, which missing clips do not shift.
    pub place: usize,
}

impl Cue {
    pub fn figures(&self) -> impl Iterator<Item = &FigureId> {
        self.parts.iter().map(|part| &part.figure).chain(self.robots().map(|robot| &robot.id))
    }

    pub fn robots(&self) -> impl Iterator<Item = &Arc<Mechanism>> {
        self.arms.iter().map(|part| &part.mechanism)
    }

    /// Leaves only a station's own figures, and the sound only if any of them perform.
    pub fn trim_to(&mut self, share: &Share) {
        let had_figures = self.figures().next().is_some();
        self.parts.retain(|part| share.has_universe(part.universe));
        self.arms.retain(|part| share.has_robot(&part.mechanism));
        if had_figures && self.figures().next().is_none() {
            self.sound = None;
        }
    }

    /// How many ticks the motion waits for its sound, so that both start together.
    pub(super) fn wait(&self, lead_in: u32) -> u32 {
        if self.sound.is_some() { lead_in } else { 0 }
    }

    pub(super) fn places(&self) -> impl Iterator<Item = (&FigureId, Universe)> + Clone {
        self.parts.iter().map(|part| (&part.figure, part.universe))
    }
}

/// The library shares one copy of each version of an animation, so frames need no comparing.
impl PartialEq for Cue {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.animation, &other.animation)
            && self.parts == other.parts
            && self.robots().eq(other.robots())
            && self.sound == other.sound
    }
}
