//! The one vocabulary of things to do, for requests, triggers, schedules and sequences.

mod arguments;
mod list;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Deserialize;
use utoipa::ToSchema;

pub use arguments::{
    AttachAction, DetachAction, MotionFileAction, MoveAction, MoverAction, MoverCommand, MoverGoal,
    OffsetAction, OverlayAction, PatternAction, PlayAction, RampAction, SoundAction, StartPlaylistAction,
    StartSequenceAction, StopPatternAction, StopPlaylistAction, StopSequenceAction, StopSoundAction,
};
use arguments::{ShortForm, short_form};
pub use list::Actions;

use crate::{Invalid, Kind, MoveKind, Reference, SLOTS, limits};

/// An object with one key. Some actions also take their first argument alone, as in `{"play": "wave"}`.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, PlayAction>)]
    Play(PlayAction),
    /// Animations, of which each plays before any comes again, and none twice in a row.
    PlayOneOf(Vec<String>),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, SoundAction>)]
    Sound(SoundAction),
    Pattern(PatternAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<u32, MotionFileAction>)]
    MotionFile(MotionFileAction),
    MoveJ(MoveAction),
    MoveL(MoveAction),
    MoveC(MoveAction),
    MoveS(MoveAction),
    MoveP(MoveAction),
    Ramp(RampAction),
    /// Levels, by signal.
    Set(BTreeMap<String, bool>),
    PathOffset(OffsetAction),
    Overlay(OverlayAction),
    Attach(AttachAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, DetachAction>)]
    Detach(DetachAction),
    Mover(MoverAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, StartPlaylistAction>)]
    StartPlaylist(StartPlaylistAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, StopPlaylistAction>)]
    StopPlaylist(StopPlaylistAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, StartSequenceAction>)]
    StartSequence(StartSequenceAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, StopSequenceAction>)]
    StopSequence(StopSequenceAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, StopSoundAction>)]
    StopSound(StopSoundAction),
    #[serde(deserialize_with = "short_form")]
    #[schema(value_type = ShortForm<String, StopPatternAction>)]
    StopPattern(StopPatternAction),
}

/// A stop, or the start of a whole playlist or sequence. In a trigger or a request, the show performs it.
pub enum Control<'a> {
    StartPlaylist(&'a StartPlaylistAction),
    StopPlaylist(&'a StopPlaylistAction),
    StartSequence(&'a StartSequenceAction),
    StopSequence(&'a StopSequenceAction),
    StopSound(&'a StopSoundAction),
    StopPattern(&'a StopPatternAction),
}

/// What an action does with a name.
enum Use<'a> {
    Starts(Reference<'a>),
    Names(Reference<'a>),
}

impl Action {
    /// Props, movers and motion files are not documents of their own, so only the compiler looks them up.
    fn uses(&self) -> Vec<Use<'_>> {
        use Reference::{Document, Figure, Signal, Sound};
        use Use::{Names, Starts};

        match self {
            Self::Play(play) => vec![Starts(Document(Kind::Animation, &play.animation))],
            Self::PlayOneOf(names) => {
                names.iter().map(|name| Starts(Document(Kind::Animation, name))).collect()
            }
            Self::Sound(sound) => vec![Starts(Sound(&sound.file))],
            Self::Pattern(pattern) => vec![Names(Document(Kind::Fixture, &pattern.fixture))],
            Self::MoveJ(MoveAction { robot, .. })
            | Self::MoveL(MoveAction { robot, .. })
            | Self::MoveC(MoveAction { robot, .. })
            | Self::MoveS(MoveAction { robot, .. })
            | Self::MoveP(MoveAction { robot, .. })
            | Self::PathOffset(OffsetAction { robot, .. })
            | Self::Attach(AttachAction { robot, .. }) => vec![Names(Document(Kind::Robot, robot))],
            Self::Ramp(ramp) => vec![Names(Figure(&ramp.figure))],
            Self::Set(levels) => levels.keys().map(|signal| Names(Signal(signal))).collect(),
            Self::Overlay(overlay) => vec![Names(Document(Kind::Creature, &overlay.creature))],
            Self::StartPlaylist(start) => vec![Starts(Document(Kind::Playlist, &start.playlist))],
            Self::StopPlaylist(stop) => {
                stop.playlist.iter().map(|name| Names(Document(Kind::Playlist, name))).collect()
            }
            Self::StartSequence(start) => {
                start.sequences().map(|name| Starts(Document(Kind::Sequence, name))).collect()
            }
            Self::StopSequence(stop) => vec![Names(Document(Kind::Sequence, &stop.sequence))],
            Self::StopSound(stop) => stop.file.iter().map(|file| Names(Sound(file))).collect(),
            Self::StopPattern(stop) => vec![Names(Document(Kind::Fixture, &stop.fixture))],
            Self::MotionFile(_) | Self::Detach(_) | Self::Mover(_) => Vec::new(),
        }
    }

    /// Everything that must exist for the action to succeed.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        self.uses().into_iter().map(|(Use::Starts(reference) | Use::Names(reference))| reference)
    }

    /// The animations, sounds, playlists and sequences that the action starts, which have to be loaded first.
    pub fn starts(&self) -> impl Iterator<Item = Reference<'_>> {
        self.uses().into_iter().filter_map(|used| if let Use::Starts(it) = used { Some(it) } else { None })
    }

    /// The fixture and the pattern, if it names one.
    pub fn pattern(&self) -> Option<(&str, &str)> {
        if let Self::Pattern(PatternAction { fixture, pattern, .. })
        | Self::StopPattern(StopPatternAction { fixture, pattern: Some(pattern) }) = self
        {
            return Some((fixture, pattern));
        }
        None
    }

    /// Checks the arguments, as far as that needs no library.
    pub fn validate(&self) -> Result<(), Invalid> {
        let check_fade = |fade_ms: Option<u32>| {
            Invalid::check_range("fade_ms", fade_ms.unwrap_or(0), 0..=limits::SOUND_FADE_MS)
        };
        match self {
            Self::Sound(sound) => {
                Invalid::check_range("volume", sound.volume.unwrap_or(1.0), 0.0..=limits::SOUND_VOLUME)?;
                check_fade(sound.fade_ms)
            }
            Self::StopSound(stop) => check_fade(stop.fade_ms),
            Self::Pattern(PatternAction { stop_after_ms, .. }) => Invalid::check_range(
                "stop_after_ms",
                stop_after_ms.unwrap_or(1),
                1..=limits::FIXTURE_TIMEOUT_MS,
            ),
            Self::PlayOneOf(names) => {
                Invalid::check_range("the number of animations", names.len(), 1..=limits::ALTERNATIVES)
            }
            Self::MoveJ(wanted) => wanted.arguments.read(MoveKind::Joint).map(drop),
            Self::MoveL(wanted) => wanted.arguments.read(MoveKind::Line).map(drop),
            Self::MoveC(wanted) => wanted.arguments.read(MoveKind::Arc).map(drop),
            Self::MoveS(wanted) => wanted.arguments.read(MoveKind::Spline).map(drop),
            Self::MoveP(wanted) => wanted.arguments.read(MoveKind::Process).map(drop),
            Self::Ramp(ramp) => {
                Invalid::check_range("duration", ramp.duration, 0.001..=limits::TRACK_SECONDS)?;
                Invalid::check_range("the number of targets", ramp.targets.len(), 1..=SLOTS)
            }
            Self::StopPlaylist(StopPlaylistAction { playlist: None, universe: None, .. }) => {
                Err(Invalid::new("name a playlist or a universe"))
            }
            Self::StartSequence(start) => {
                Invalid::check_count("sequences", start.sequences().count(), limits::RUNNING_SEQUENCES)
            }
            Self::Play(_)
            | Self::StopPattern(_)
            | Self::MotionFile(_)
            | Self::Set(_)
            | Self::PathOffset(_)
            | Self::Overlay(_)
            | Self::Attach(_)
            | Self::Detach(_)
            | Self::Mover(_)
            | Self::StartPlaylist(_)
            | Self::StopPlaylist(_)
            | Self::StopSequence(_) => Ok(()),
        }
    }

    /// Gives `None` for an action that only a script can take.
    pub fn control(&self) -> Option<Control<'_>> {
        match self {
            Self::StartPlaylist(start) => Some(Control::StartPlaylist(start)),
            Self::StopPlaylist(stop) => Some(Control::StopPlaylist(stop)),
            Self::StartSequence(start) => Some(Control::StartSequence(start)),
            Self::StopSequence(stop) => Some(Control::StopSequence(stop)),
            Self::StopSound(stop) => Some(Control::StopSound(stop)),
            Self::StopPattern(stop) => Some(Control::StopPattern(stop)),
            Self::Play(_)
            | Self::PlayOneOf(_)
            | Self::Sound(_)
            | Self::Pattern(_)
            | Self::MotionFile(_)
            | Self::MoveJ(_)
            | Self::MoveL(_)
            | Self::MoveC(_)
            | Self::MoveS(_)
            | Self::MoveP(_)
            | Self::Ramp(_)
            | Self::Set(_)
            | Self::PathOffset(_)
            | Self::Overlay(_)
            | Self::Attach(_)
            | Self::Detach(_)
            | Self::Mover(_) => None,
        }
    }

    pub fn not_for_a_step() -> Invalid {
        Invalid::new("a step cannot start or stop a sequence; set a signal that fires a trigger")
    }
}
