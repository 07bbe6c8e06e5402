//! What a mouth follows: a sound's cues, or the loudness of one of its channels or of all.

use std::fs;

use menagerie_formats::rhubarb::{self, Cue};
use menagerie_formats::speech::{self, FRAME_MS};
use menagerie_model::{COMPANION_EXTENSIONS, Creature, Figure, Invalid, Joint, Sound, SoundName, limits};
use serde::Serialize;

use crate::show::Result;
use crate::show::sounds::{SoundFiles, decoder, disk_failure};

/// Cues that go on this long after their sound were made for another recording.
const STALE_SECONDS: f64 = 0.5;

#[derive(Serialize)]
pub struct LipSyncReport {
    /// What the mouth followed, in words.
    pub followed: String,
    pub warnings: Vec<String>,
}

pub(super) struct Mouth {
    pub sound: Sound,
    /// From 0 to 1, for each frame.
    pub openings: Vec<f32>,
    pub report: LipSyncReport,
}

/// The value of the slots before the mouth of a creature that declares no inputs, where 0 would be an end stop.
pub(super) const CENTRE: u8 = 128;

/// The joint that speaks, and its values at both ends.
#[derive(Clone, Copy)]
pub(super) struct Jaw {
    pub joint: Joint,
    pub closed: u16,
    open: u16,
}

impl Jaw {
    pub fn of(creature: &Creature, figure: &Figure) -> Result<Self, Invalid> {
        let slot = creature.mouth()?;
        let joint = figure
            .joints
            .iter()
            .find(|joint| joint.end() > slot.into())
            .copied()
            .unwrap_or(Joint::plain(slot));
        let (closed, open) =
            if creature.rests_high(slot) { (joint.max, joint.min) } else { (joint.min, joint.max) };
        Ok(Self { joint, closed, open })
    }

    pub fn value(&self, opening: f32) -> u16 {
        (f32::from(self.closed) + (f32::from(self.open) - f32::from(self.closed)) * opening).round() as u16
    }
}

/// Follows the `channel` that is asked for, or else a cue file, or else a multitrack file's channel `voice`.
pub(super) fn follow(
    sounds: &SoundFiles,
    name: &SoundName,
    channel: Option<usize>,
    voice: Option<u8>,
) -> Result<Mouth> {
    let sound = sounds.examine(name)?;
    let frames = usize::try_from(sound.duration_ms().div_ceil(FRAME_MS.into())).unwrap_or(usize::MAX);
    Invalid::check_range(format_args!("the number of frames in {name}"), frames, 1..=limits::FRAMES)?;
    let mut warnings =
        Vec::from_iter(sound.flaw.iter().map(|flaw| format!("{name} plays only in part: {flaw}")));
    let cues = if channel.is_none() { cues_beside(sounds, name)? } else { None };
    let (followed, openings, remedy) = if let Some((file, cues)) = cues {
        let (end, seconds) = (cues.last().map_or(0.0, |cue| cue.start), sound.duration_ms() as f64 / 1000.0);
        if end > seconds + STALE_SECONDS {
            warnings
                .push(format!("{file} lasts {end:.1} s and {name} only {seconds:.1}; make the cues again"));
        }
        (format!("the cues in {file}"), speech::openings_from_cues(&cues, frames), "make the cues again")
    } else {
        let whose = if channel.is_some() { "channel" } else { "the creature's audio_channel" };
        let channel = channel.or((sound.channels > 2).then(|| voice.unwrap_or(1).into()));
        Invalid::check_range(format_args!("{whose} in {name}"), channel.unwrap_or(1), 1..=sound.channels)?;
        let mut decoder = decoder(name, &sound.path)?;
        decoder.channels = sound.channels;
        let levels = speech::levels(decoder, channel.map(|channel| channel - 1), frames);
        let part = channel.map(|channel| format!("channel {channel} of ")).unwrap_or_default();
        let remedy = match sound.channels {
            1 => "use a recording of the voice alone, or Rhubarb's cues",
            _ => "if the voice is on one channel, choose that channel",
        };
        (format!("the loudness of {part}{name}"), speech::openings_from_levels(&levels), remedy)
    };
    warnings.extend(speech::never(&openings).map(|moves| format!("the mouth never {moves}; {remedy}")));
    Ok(Mouth { sound, openings, report: LipSyncReport { followed, warnings } })
}

fn cues_beside(sounds: &SoundFiles, name: &SoundName) -> Result<Option<(SoundName, Vec<Cue>)>> {
    for extension in COMPANION_EXTENSIONS {
        let Some(file) = sounds.folder.find(&name.with_extension(extension)) else { continue };
        Invalid::check_range(
            format_args!("the size of {}", file.name),
            file.size,
            0..=limits::COMPANION_BYTES,
        )?;
        let bytes = fs::read(&file.path).map_err(disk_failure)?;
        if extension == "tsv" || rhubarb::is_cues(&bytes) {
            let cues = rhubarb::read(&bytes).map_err(|cause| Invalid::field(&file.name, cause))?;
            return Ok(Some((file.name, cues)));
        }
    }
    Ok(None)
}
