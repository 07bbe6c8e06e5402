//! Sound that follows the frame clock.
//!
//! On every tick the frame thread publishes a snapshot: which sounds are playing, and where each is. Each sink's
//! thread works out when its next samples will be heard, and resamples each sound to be in its place then. Since
//! the snapshot is a state and not a series of events, a device that comes back simply joins in.

#[cfg(any(not(target_os = "linux"), feature = "alsa"))]
mod card;
mod clock;
mod decoding;
mod lead_in;
mod mixer;
#[cfg(target_os = "linux")]
mod pulse;
#[cfg(any(test, not(target_os = "linux"), feature = "alsa"))]
mod ring;
mod routing;
mod samples;
mod sink;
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

use super::Probe;
use decoding::{Decodings, OpenStream};
use sink::{Sink, SinkStatus};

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
    /// The device's outputs for each channel of a multitrack file. Both count from 1.
    pub channel_map: BTreeMap<usize, Vec<usize>>,
    pub ducking: Ducking,
}

/// How background music makes way for everything else.
#[derive(Clone, Copy, Debug)]
pub struct Ducking {
    /// The music's gain under speech.
    pub gain: f32,
    /// The music stays down this long after speech, so that it does not swell between lines.
    pub hold: Duration,
    /// The time that it then takes to come back.
    pub release: Duration,
}

impl Config {
    fn sinks(&self) -> Vec<Box<dyn Sink>> {
        match self.device.clone() {
            Device::None => Vec::new(),
            #[cfg(target_os = "linux")]
            Device::Pulse(name) => vec![Box::new(pulse::Pulse { name, config: self.clone() })],
            #[cfg(any(not(target_os = "linux"), feature = "alsa"))]
            Device::Card(name) => vec![Box::new(card::Card { name, config: self.clone() })],
        }
    }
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
struct Snapshot {
    time: Duration,
    sounds: Vec<Sounding>,
}

impl Default for Snapshot {
    fn default() -> Self {
        Self { time: Duration::ZERO, sounds: Vec::with_capacity(limits::VOICES) }
    }
}

/// What all sinks have in common.
struct Shared {
    controls: Mutex<Controls>,
    ducking: Ducking,
    decodings: Arc<Decodings>,
    /// The latency that devices are asked for.
    latency_ms: u32,
    /// The lead-in that the latency and the controls come to. The frame thread cannot take their lock.
    lead_in_ms: AtomicU32,
}

/// The frame thread's end. It never waits.
#[derive(Default)]
pub struct Publisher(Vec<Outlet>);

/// What the frame thread holds of one sink.
struct Outlet {
    snapshots: Input<Snapshot>,
    status: Arc<SinkStatus>,
    shared: Arc<Shared>,
}

/// The show's end.
pub struct Handle {
    shared: Arc<Shared>,
    first_sink: Option<Arc<SinkStatus>>,
}

/// Succeeds without a device, and goes on looking for one. With [`Device::None`] it starts no thread.
pub fn open(config: Config, controls: Controls) -> io::Result<(Publisher, Handle)> {
    start(config.sinks(), config.latency_ms(), config.ducking, controls, Box::new(samples::from_file))
}

fn start(
    sinks: Vec<Box<dyn Sink>>,
    latency_ms: u32,
    ducking: Ducking,
    controls: Controls,
    open: OpenStream,
) -> io::Result<(Publisher, Handle)> {
    let decodings = Arc::new(Decodings::new(open, sinks.len()));
    let lead_in_ms = lead_in::planned_ms(latency_ms, controls).into();
    let shared = Arc::new(Shared { controls: controls.into(), ducking, decodings, latency_ms, lead_in_ms });
    let mut started = Vec::new();
    for sink in sinks {
        let (input, snapshots) = TripleBuffer::default().split();
        let status = sink::start(sink, started.is_empty(), snapshots, shared.clone())?;
        started.push(Outlet { snapshots: input, status, shared: shared.clone() });
    }
    let first_sink = started.first().map(|outlet| outlet.status.clone());
    Ok((Publisher(started), Handle { shared, first_sink }))
}

impl Publisher {
    /// How long before it is heard a sound must be in the snapshot, for the slowest sink. It is 0 without a sink.
    pub fn lead_in_ms(&self) -> u32 {
        let lead_in = |Outlet { status, shared, .. }: &Outlet| {
            shared.lead_in_ms.load(Ordering::Relaxed) + status.excess_ms.load(Ordering::Relaxed)
        };
        self.0.iter().map(lead_in).max().unwrap_or(0)
    }

    pub fn probes(&self) -> impl Iterator<Item = Arc<dyn Probe>> {
        self.0.iter().map(|outlet| outlet.status.clone() as _)
    }

    /// `time` is the deadline of the tick that the engine has just run.
    pub fn publish<S: Iterator<Item = Sounding>>(&mut self, time: Duration, sounds: impl Fn() -> S) {
        for Outlet { snapshots: input, .. } in &mut self.0 {
            let snapshot = input.input_buffer_mut();
            snapshot.time = time;
            snapshot.sounds.clear();
            snapshot.sounds.extend(sounds().take(limits::VOICES));
            input.publish();
        }
    }
}

impl Handle {
    /// The first sink's health. [`Publisher::probes`] has that of every sink.
    pub fn health(&self) -> Health {
        match &self.first_sink {
            Some(status) => status.health.lock().clone(),
            None => Health { problem: Some("sound_device is \"none\"".into()), ..Health::default() },
        }
    }

    pub fn controls(&self) -> Controls {
        *self.shared.controls.lock()
    }

    pub fn set(&self, controls: Controls) {
        *self.shared.controls.lock() = controls;
        self.shared
            .lead_in_ms
            .store(lead_in::planned_ms(self.shared.latency_ms, controls), Ordering::Relaxed);
    }
}
