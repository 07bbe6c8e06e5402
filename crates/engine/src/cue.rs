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
    /// The universe that its start named, with which a loop is built again after an edit.
    pub named_universe: Option<Universe>,
    pub sounds: Arc<[Arc<Sound>]>,
    /// The animation's frames, or as many as its `sounds` last. Only a `sound_file` rings on after the last.
    pub(super) frame_count: u64,
    /// Another station has some of its sounds.
    has_lost_sounds: bool,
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
        sounds: impl IntoIterator<Item = Arc<Sound>>,
    ) -> Self {
        let (sounds, metadata): (Arc<[_]>, _) = (sounds.into_iter().collect(), &animation.metadata);
        let placed = sounds.iter().filter(|sound| sound.placement.is_some());
        let ends =
            placed.map(|sound| sound.span_ms().end.div_ceil(metadata.milliseconds_per_frame.max(1).into()));
        let frame_count = ends.fold(metadata.number_of_frames.into(), u64::max);
        Self {
            animation,
            parts,
            arms,
            sounds,
            frame_count,
            has_lost_sounds: false,
            named_universe: None,
            seams: OnceLock::new(),
        }
    }

    pub fn duration_ms(&self) -> u64 {
        self.frame_count * u64::from(self.animation.metadata.milliseconds_per_frame)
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

    /// Leaves only a station's own figures. Sound stays if any of them perform, and a voice stays with its creature.
    pub fn trim_to(&mut self, share: &Share) {
        let had_figures = self.figures().next().is_some();
        let theirs = Vec::from_iter(self.parts.extract_if(.., |part| !share.has_universe(part.universe)));
        self.arms.retain(|part| share.has_robot(&part.mechanism));
        let performs = !had_figures || self.figures().next().is_some();
        let is_ours = |sound: &&Arc<Sound>| {
            let speaker = sound.placement.as_ref().and_then(|placement| placement.creature.as_ref());
            performs && theirs.iter().all(|part| Some(&part.figure) != speaker)
        };
        self.has_lost_sounds = !self.sounds.iter().all(|sound| is_ours(&sound));
        self.sounds = self.sounds.iter().filter(is_ours).cloned().collect();
    }

    /// How many ticks the motion waits for its sound, so that both start together.
    pub(super) fn wait(&self, lead_in: u32) -> u32 {
        // A station may have none of the sounds, but it keeps the others' time.
        let is_heard_elsewhere =
            self.has_lost_sounds || (self.figures().next().is_none() && self.animation.has_sound());
        if !self.sounds.is_empty() || is_heard_elsewhere { lead_in } else { 0 }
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
            && self.sounds == other.sounds
            && self.frame_count == other.frame_count
    }
}
