//! Sound that follows the frame clock.
//!
//! On every tick the frame thread publishes a score: which sounds are playing, and where each is. The sound
//! thread works out when its next samples will be heard, and resamples each sound to be in its place then. Since
//! the score is a state and not a series of events, a device that comes back simply joins in.

#[cfg(any(not(target_os = "linux"), feature = "alsa"))]
mod card;
mod clock;
mod mixer;
mod player;
#[cfg(target_os = "linux")]
mod pulse;
mod routing;
mod tape;
#[cfg(test)]
mod tests;
mod voice;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use menagerie_engine::Sounding;
use menagerie_model::limits;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use triple_buffer::{Input, TripleBuffer};
use utoipa::ToSchema;

use player::Player;

#[derive(Clone, Debug, PartialEq)]
pub enum Device {
    None,
    /// A PulseAudio or PipeWire sink, or the default one.
    #[cfg(target_os = "linux")]
    Pulse(Option<String>),
    /// A sound card whose name has this text, or the default one.
    #[cfg(any(not(target_os = "linux"), feature = "alsa"))]
    Card(Option<String>),
}

impl std::str::FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = |name: &str| Some(name.to_owned()).filter(|name| !name.is_empty() && name != "default");
        match text.strip_prefix("alsa:") {
            _ if text.eq_ignore_ascii_case("none") => Ok(Self::None),
            #[cfg(feature = "alsa")]
            Some(card) => Ok(Self::Card(named(card))),
            #[cfg(not(feature = "alsa"))]
            Some(_) => Err("this build has no ALSA support; build it with --features alsa"),
            #[cfg(target_os = "linux")]
            None => Ok(Self::Pulse(named(text))),
            #[cfg(not(target_os = "linux"))]
            None => Ok(Self::Card(named(text))),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub device: Device,
    /// How much sound the device is asked to buffer.
    pub latency: Duration,
    /// For channels of a multitrack file, the device's outputs. Both count from 1.
    pub channel_map: BTreeMap<usize, Vec<usize>>,
    /// The gain of background music under speech.
    pub ducking: f32,
}

/// What can be changed while sound plays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Controls {
    /// From 0 to 1.
    pub volume: f64,
    /// Of background music, from 0 to 1.
    pub music_volume: f64,
    /// How much later than the motion sound is heard, for slow servos.
    pub offset_ms: i32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = SoundHealth)]
pub struct Health {
    pub available: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    pub channels: usize,
    /// From mixing a sample to hearing it.
    pub latency_ms: u32,
    /// Why there is no sound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// Where every sound was at `time` on the monotonic clock.
struct Score {
    time: Duration,
    sounds: Vec<Sounding>,
}

impl Default for Score {
    fn default() -> Self {
        Self { time: Duration::ZERO, sounds: Vec::with_capacity(limits::VOICES) }
    }
}

struct Shared {
    controls: Mutex<Controls>,
    health: Mutex<Health>,
    lead_in_ms: AtomicU32,
}

/// The frame thread's end. It never waits.
#[derive(Default)]
pub struct Conductor(Option<(Input<Score>, Arc<Shared>)>);

/// The show's end.
pub struct Desk(Arc<Shared>);

/// Succeeds without a device, and goes on looking for one.
pub fn open(config: Config, controls: Controls) -> io::Result<(Conductor, Desk)> {
    let (score, scores) = TripleBuffer::default().split();
    let shared =
        Arc::new(Shared { controls: Mutex::new(controls), health: Mutex::default(), lead_in_ms: 0.into() });
    Player::start(config, scores, shared.clone())?;
    Ok((Conductor(Some((score, shared.clone()))), Desk(shared)))
}

impl Conductor {
    /// How long before it is heard a sound must be in the score. 0 without a device.
    pub fn lead_in_ms(&self) -> u32 {
        self.0.as_ref().map_or(0, |(_, shared)| shared.lead_in_ms.load(Ordering::Relaxed))
    }

    pub fn probes(&self) -> impl Iterator<Item = Arc<dyn super::Probe>> {
        std::iter::empty()
    }

    /// `time` is the deadline of the tick that the engine has just run.
    pub fn publish<S: Iterator<Item = Sounding>>(&mut self, time: Duration, sounds: impl Fn() -> S) {
        let Some((input, _)) = &mut self.0 else { return };
        let score = input.input_buffer_mut();
        score.time = time;
        score.sounds.clear();
        score.sounds.extend(sounds().take(limits::VOICES));
        input.publish();
    }
}

impl Desk {
    pub fn health(&self) -> Health {
        self.0.health.lock().clone()
    }

    pub fn controls(&self) -> Controls {
        *self.0.controls.lock()
    }

    pub fn set(&self, controls: Controls) {
        *self.0.controls.lock() = controls;
    }
}
