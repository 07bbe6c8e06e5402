//! Sounds: their names, and what is known of one that is ready to play.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use super::id::check_label;
use super::json::excerpt;
use super::{FigureId, Id, Invalid, limits};

pub const AUDIO_EXTENSIONS: [&str; 13] =
    ["wav", "mp3", "flac", "ogg", "oga", "opus", "m4a", "aac", "aiff", "aif", "aifc", "mp4", "mov"];

/// Files that belong to the sound with the same stem: Rhubarb's cues, or a transcript.
pub const COMPANION_EXTENSIONS: [&str; 3] = ["json", "tsv", "txt"];

/// In a multitrack file this channel is background music, and those before it are creatures' voices.
pub const MUSIC_CHANNEL: usize = 17;

/// A bare file name, which cannot leave the sound folder.
#[derive(Clone, Debug, PartialEq)]
pub struct SoundName(String);

impl SoundName {
    pub fn new(name: &str) -> Result<Self, Invalid> {
        let refuse = |cause: &str| Invalid::new(format!("the file name {:?} {cause}", excerpt(name)));
        check_label(name, limits::FILE_NAME_BYTES).map_err(|cause| refuse(&cause))?;
        if name.starts_with('.') || name.contains(['/', '\\', ':']) {
            return Err(refuse("must not start with a dot or contain / \\ or :"));
        }
        Ok(Self(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn stem(&self) -> &str {
        self.0.rsplit_once('.').map_or(&self.0, |(stem, _)| stem)
    }

    /// The same name with another ending.
    pub fn with_extension(&self, extension: &str) -> Self {
        Self(format!("{}.{extension}", self.stem()))
    }

    /// Of `sounds`, the one with this name, or else the first with its stem, as `clip.mp3` is for `clip.mp4`.
    pub fn best_of<'a>(&self, sounds: &'a [Self]) -> Option<&'a Self> {
        let with_the_same = |part: fn(&Self) -> &str| {
            let wanted = Id::key_of(part(self));
            sounds.iter().find(|sound| sound.is_audio() && Id::key_of(part(sound)) == wanted)
        };
        with_the_same(Self::as_str).or_else(|| with_the_same(Self::stem))
    }

    pub fn has_extension_among(&self, extensions: &[&str]) -> bool {
        self.0
            .rsplit_once('.')
            .is_some_and(|(_, own)| extensions.iter().any(|other| own.eq_ignore_ascii_case(other)))
    }

    pub fn is_audio(&self) -> bool {
        self.has_extension_among(&AUDIO_EXTENSIONS)
    }

    pub fn check_is_audio(&self) -> Result<(), Invalid> {
        if self.is_audio() {
            return Ok(());
        }
        Err(Invalid::new(format!("{self} is not a sound; use .{}", AUDIO_EXTENSIONS.join(", ."))))
    }
}

impl fmt::Display for SoundName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A file that has been found and examined.
#[derive(Clone, Debug, PartialEq)]
pub struct Sound {
    pub path: PathBuf,
    pub sample_rate: u32,
    pub channels: usize,
    /// The length of the whole file.
    pub frames: u64,
    pub purpose: Purpose,
    /// Why only a part of it plays. An upload with a flaw is refused, but a file may be copied in by hand.
    pub flaw: Option<String>,
    /// Only one of an animation's `sounds` has it. Any other plays whole, from the start.
    pub placement: Option<Placement>,
}

/// Which part of a file is heard when, in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub at: f64,
    pub from: f64,
    /// Infinite unless the end is trimmed.
    pub to: f64,
    pub volume: f64,
    pub creature: Option<FigureId>,
}

/// What a sound's channels carry, which decides their speakers and what ducks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Speech or effects for the whole room.
    Foreground,
    /// Music that ducks under everything else.
    Background,
    /// One creature on each channel, and music on [`MUSIC_CHANNEL`].
    Multitrack,
    /// The voice of the creature that has this `audio_channel`.
    Voice(usize),
}

impl Sound {
    /// The length of the whole file.
    pub fn duration_ms(&self) -> u64 {
        self.frames.saturating_mul(1000).div_ceil(self.sample_rate.into())
    }

    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// The frames of silence before it, and the frames of the file that are then heard.
    pub fn part(&self) -> (u64, Range<u64>) {
        let Some(Placement { at, from, to, .. }) = self.placement else { return (0, 0..u64::MAX) };
        let [at, from, to] =
            [at, from, to].map(|seconds| (seconds * f64::from(self.sample_rate)).round() as u64);
        (at, from..to)
    }

    /// When it is heard, in milliseconds from the start of whatever plays it.
    pub fn span_ms(&self) -> Range<u64> {
        let (at, part) = self.part();
        let end = at.saturating_add(part.end.min(self.frames).saturating_sub(part.start));
        let [start, end] =
            [at, end].map(|frame| frame.saturating_mul(1000).div_ceil(self.sample_rate.into()));
        start..end
    }

    /// A file of more than two channels is multitrack, unless it is wanted as music.
    pub fn used_as(self, purpose: Purpose) -> Self {
        let is_multitrack = self.channels > 2 && purpose != Purpose::Background;
        Self { purpose: if is_multitrack { Purpose::Multitrack } else { purpose }, ..self }
    }
}
