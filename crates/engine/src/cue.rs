//! What sources are handed: everything loaded, and matched to figures.

use std::sync::{Arc, OnceLock};

use menagerie_model::{Animation, FigureId, Id, Mechanism, Mode, Share, Sound, Universe};
use menagerie_motion::Trajectory;

use crate::seam::Seam;

/// An animation with its frames loaded and its tracks matched to figures.
pub struct Cue {
    pub animation: Arc<Animation>,
    pub parts: Vec<Part>,
    pub arms: Vec<ArmPart>,
    pub sound: Option<Arc<Sound>>,
    /// The universe that its start named, with which a loop is built again after an edit.
    pub named_universe: Option<Universe>,
    /// One for each track. Only a loop needs them.
    seams: OnceLock<Box<[Seam]>>,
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
    /// The universe that a playlist's start named, with which it is built again after an edit or a restart.
    pub named_universe: Option<Universe>,
}

#[derive(Clone, PartialEq)]
pub struct ClipItem {
    pub cue: Arc<Cue>,
    /// Above 0.
    pub weight: u32,
    /// The clip's place in the document's list, which missing clips do not shift.
    pub place: usize,
}

impl Cue {
    pub fn new(
        animation: Arc<Animation>,
        parts: Vec<Part>,
        arms: Vec<ArmPart>,
        sound: Option<Arc<Sound>>,
    ) -> Self {
        Self { animation, parts, arms, sound, named_universe: None, seams: OnceLock::new() }
    }

    /// Reads every frame for the seams of a loop, so that no tick has to.
    pub fn prepare_to_loop(&self) {
        self.seams();
    }

    pub(super) fn seams(&self) -> &[Seam] {
        self.seams.get_or_init(|| self.animation.tracks.iter().map(|track| Seam::of(&track.frames)).collect())
    }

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
        // A station that has none of the figures has no sound either, but its scripts keep the others' time.
        let is_heard_elsewhere = self.figures().next().is_none() && self.animation.metadata.sound().is_some();
        if self.sound.is_some() || is_heard_elsewhere { lead_in } else { 0 }
    }

    /// Whether both play one animation on a universe that they share. Fixtures do not count, since each has only one.
    pub fn is_same_performance(&self, other: &Self) -> bool {
        fn universes(cue: &Cue) -> impl Iterator<Item = Universe> {
            cue.parts
                .iter()
                .filter(|part| matches!(part.figure, FigureId::Creature(_)))
                .map(|part| part.universe)
        }
        self.animation.id == other.animation.id
            && (universes(self).next().is_none()
                || universes(other).next().is_none()
                || universes(self).any(|ours| universes(other).any(|theirs| ours == theirs)))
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
