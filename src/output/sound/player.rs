//! The sound thread: it keeps a device open, and gives it the mix whenever it asks.

use std::io;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use triple_buffer::Output;

use super::mixer::Mixer;
use super::{Config, Device, Health, Score, Shared, tape};

const RETRY: Duration = Duration::from_millis(500);

/// How long start-up waits to be able to say whether there is a device.
const FIRST_ANSWER: Duration = Duration::from_millis(300);

/// On top of the device's latency: until it next asks for samples, and for opening the file.
const HEAD_START_MS: u32 = 30;

/// A device that is slower than this clips the start of a sound rather than hold up the motion.
const LONGEST_LATENCY_MS: u32 = 400;

#[derive(Clone)]
pub struct Player {
    pub config: Config,
    /// Only one device's callback uses it at a time.
    scores: Arc<Mutex<Output<Score>>>,
    shared: Arc<Shared>,
    answered: mpsc::SyncSender<()>,
}

/// One open device's mix.
pub struct Performance {
    player: Player,
    mixer: Mixer,
    sample_rate: u32,
    channels: usize,
    latency_ms: f64,
}

impl Player {
    pub(super) fn start(config: Config, scores: Output<Score>, shared: Arc<Shared>) -> io::Result<()> {
        let (answered, first_answer) = mpsc::sync_channel(1);
        let player = Self { config, scores: Arc::new(Mutex::new(scores)), shared, answered };
        std::thread::Builder::new().name("sound".into()).spawn(move || player.run())?;
        let _ = first_answer.recv_timeout(FIRST_ANSWER);
        Ok(())
    }

    fn run(self) {
        loop {
            let Err(cause): anyhow::Result<std::convert::Infallible> = match &self.config.device {
                Device::None => return self.report_silence("sound_device is \"none\"".into()),
                #[cfg(target_os = "linux")]
                Device::Pulse(sink) => super::pulse::play(sink.as_deref(), &self),
                #[cfg(any(not(target_os = "linux"), feature = "alsa"))]
                Device::Card(name) => super::card::play(name.as_deref(), &self),
            };
            self.report_silence(format!("{cause:#}"));
            std::thread::sleep(RETRY);
        }
    }

    fn report_silence(&self, problem: String) {
        self.shared.lead_in_ms.store(0, Ordering::Relaxed);
        let before = std::mem::replace(
            &mut *self.shared.health.lock(),
            Health { problem: Some(problem.clone()), ..Health::default() },
        );
        if before.available {
            tracing::warn!("sound is lost, and motion goes on: {problem}");
        }
        let _ = self.answered.try_send(());
    }

    /// To be called when a device has been opened.
    pub fn begin(&self, device: String, sample_rate: u32, channels: usize) -> Performance {
        let latency_ms = self.config.latency.as_millis() as u32;
        let health =
            Health { available: true, device: Some(device.clone()), channels, latency_ms, problem: None };
        if std::mem::replace(&mut *self.shared.health.lock(), health).problem.is_some() {
            tracing::info!("sound is playing on {device}");
        }
        let mixer = Mixer::new(&self.config, sample_rate, channels, Box::new(tape::from_file));
        let performance =
            Performance { player: self.clone(), mixer, sample_rate, channels, latency_ms: latency_ms.into() };
        performance.publish_latency();
        let _ = self.answered.try_send(());
        performance
    }
}

impl Performance {
    /// Fills `output`, whose first frame will be heard at `heard_at` on the monotonic clock.
    pub fn render(&mut self, heard_at: Duration, output: &mut [f32]) {
        let controls = *self.player.shared.controls.lock();
        self.mixer.render(self.player.scores.lock().read(), controls, heard_at, output);

        let length = Duration::from_secs((output.len() / self.channels) as u64) / self.sample_rate;
        let latency_ms = (heard_at + length).saturating_sub(crate::os::now()).as_secs_f64() * 1000.0;
        self.latency_ms += 0.05 * (latency_ms.min(LONGEST_LATENCY_MS.into()) - self.latency_ms);
        self.publish_latency();
    }

    fn publish_latency(&self) {
        let (shared, latency_ms) = (&self.player.shared, self.latency_ms.round() as u32);
        // A negative offset wants sound before the motion, which must then wait for it.
        let earlier_ms = shared.controls.lock().offset_ms.min(0).unsigned_abs();
        shared.lead_in_ms.store(latency_ms + HEAD_START_MS + earlier_ms, Ordering::Relaxed);
        if let Some(mut health) = shared.health.try_lock() {
            health.latency_ms = latency_ms;
        }
    }
}
