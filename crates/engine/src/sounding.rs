//! What the outputs are told of a sound: where it is, and how loud.

use std::sync::Arc;

use menagerie_model::{Sound, limits};

use crate::TICK_MS;
use crate::sources::{Layer, SourceId};

/// A coming sound is made known this long ahead, which is more than any lead-in.
pub const NOTICE_MS: u64 = 2000;

/// A sound may be heard this much later than its place in the engine.
pub const LATEST_MS: u64 = limits::SOUND_OFFSET_MS.unsigned_abs() as u64;

/// One sound's place at this tick.
#[derive(Clone, Debug)]
pub struct Sounding {
    pub sound: Arc<Sound>,
    pub time: SoundTime,
}

/// The time that all sounds of one source keep.
#[derive(Clone, Copy, Debug)]
pub struct SoundTime {
    pub id: VoiceId,
    /// The position is negative before the source begins, and counts on through the laps of a loop.
    pub position_ns: i64,
    pub speed: f64,
    /// The length of a lap, if it loops.
    pub lap_ns: Option<i64>,
    pub fade: Fade,
}

impl SoundTime {
    /// Those of the sounds that can be heard now or soon, so that a long conversation takes only a few voices.
    pub(crate) fn of(self, sounds: &[Arc<Sound>]) -> impl Iterator<Item = Sounding> {
        let sounds = if self.fade.has_been_silent_for(LATEST_MS) { &[] } else { sounds };
        let near = sounds.iter().filter(move |sound| sound.placement.is_none() || self.is_near(sound));
        near.map(move |sound| Sounding { sound: sound.clone(), time: self })
    }

    fn is_near(&self, sound: &Sound) -> bool {
        let (span, pace) = (sound.span_ms(), self.speed.max(1.0));
        let (first, last) =
            (span.start as f64 - NOTICE_MS as f64 * pace, span.end as f64 + LATEST_MS as f64 * pace);
        let since_first = self.position_ns as f64 / 1e6 - first;
        let in_lap = self.lap_ns.map_or(since_first, |lap_ns| since_first.rem_euclid(lap_ns as f64 / 1e6));
        (0.0..=last - first).contains(&in_lap)
    }
}

/// Names a source's sounds for as long as they play: the source, and which of its clips they are of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoiceId(pub(crate) SourceId, pub(crate) u64);

impl VoiceId {
    /// Names a sound that no source plays.
    pub fn numbered(number: u64) -> Self {
        Self(SourceId::new(Layer::Idle, 0), number)
    }
}

/// A gain on its way to another. It keeps the clock's time, so neither a seek nor a speed changes it.
#[derive(Clone, Copy, Debug)]
pub struct Fade {
    from: f64,
    pub(crate) to: f64,
    length_ms: f64,
    /// Negative before it begins.
    elapsed_ms: f64,
}

impl Fade {
    pub fn steady(gain: f64) -> Self {
        Self { from: gain, to: gain, length_ms: 0.0, elapsed_ms: f64::INFINITY }
    }

    /// The gain this many seconds after the tick.
    pub fn gain(&self, seconds: f64) -> f64 {
        let elapsed_ms = self.elapsed_ms + seconds * 1000.0;
        self.from + (self.to - self.from) * (elapsed_ms / self.length_ms.max(1.0)).clamp(0.0, 1.0)
    }

    /// Sets off for another gain in `wait` ticks, since the outputs have mixed that far ahead.
    pub(crate) fn turn_to(&mut self, gain: f64, length_ms: u32, wait: u32) {
        let wait_ms = f64::from(wait) * TICK_MS as f64;
        *self = Self {
            from: self.gain(wait_ms / 1000.0),
            to: gain,
            length_ms: length_ms.into(),
            elapsed_ms: -wait_ms,
        };
    }

    pub(crate) fn advance(&mut self, ticks: u64) {
        self.elapsed_ms += ticks as f64 * TICK_MS as f64;
    }

    pub(crate) fn left_ms(&self) -> f64 {
        self.length_ms - self.elapsed_ms
    }

    pub(crate) fn has_been_silent_for(&self, milliseconds: u64) -> bool {
        self.to == 0.0 && -self.left_ms() > milliseconds as f64
    }
}
