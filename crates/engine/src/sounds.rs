//! Where each sound is. The engine only keeps their time; `output::sound` makes them heard.

use std::sync::Arc;

use menagerie_model::{Sound, Speed, limits};

use super::Refusal;
use super::holder::Holder;
use super::playhead::stride;

/// One sound's place at this tick.
#[derive(Clone, Debug)]
pub struct Sounding {
    pub id: VoiceId,
    pub sound: Arc<Sound>,
    /// Negative before it begins. It counts on through the laps of a loop.
    pub position_ns: i64,
    pub speed: f64,
    /// The length of a lap, if it loops.
    pub lap_ms: Option<u64>,
}

/// The same for as long as one sound plays: its source, and which of that source's clips it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoiceId(pub(super) Holder, pub(super) u64);

impl VoiceId {
    /// Names a sound that no source plays.
    pub fn numbered(number: u64) -> Self {
        Self(Holder::new(super::holder::Layer::Idle, 0), number)
    }
}

/// Sounds with no animation to follow: those played by themselves, and those that outlast their last frame.
pub struct FreeSounds(Vec<(Sounding, Speed)>);

impl Default for FreeSounds {
    fn default() -> Self {
        Self(Vec::with_capacity(limits::VOICES))
    }
}

impl FreeSounds {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Sounding> {
        self.0.iter().map(|(sounding, _)| sounding)
    }

    pub fn add(&mut self, sounding: Sounding, speed: Speed) -> Result<(), Refusal> {
        if self.0.len() == limits::VOICES {
            self.0.retain(|(sounding, _)| !sounding.has_been_over_for(0));
        }
        Refusal::check_room("sounds playing", self.0.len(), limits::VOICES)?;
        self.0.push((sounding, speed));
        Ok(())
    }

    pub fn end_those_of(&mut self, source: Holder) {
        self.0.retain(|(sounding, _)| sounding.id.0 != source);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn advance(&mut self, elapsed: u64) {
        self.0.retain_mut(|(sounding, speed)| {
            sounding.position_ns =
                sounding.position_ns.saturating_add(stride(*speed).saturating_mul(elapsed.cast_signed()));
            // It may be heard this much later than its place here.
            !sounding.has_been_over_for(limits::SOUND_OFFSET_MS.unsigned_abs().into())
        });
    }
}

impl Sounding {
    pub fn has_been_over_for(&self, milliseconds: u64) -> bool {
        self.lap_ms.is_none()
            && self.position_ns / 1_000_000 > (self.sound.duration_ms + milliseconds).cast_signed()
    }
}
