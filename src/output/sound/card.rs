//! A sound card through the system's own interface: Core Audio, WASAPI, or ALSA with the `alsa` feature.

use std::convert::Infallible;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{
    BufferSize, ErrorKind, FromSample, OutputCallbackInfo, SampleFormat, SizedSample, StreamConfig,
    SupportedBufferSize,
};

use super::sink::{Format, Sink, SinkInput};
use super::{Config, ring};

/// A card that asks for nothing for this long is gone.
const SILENCE: Duration = Duration::from_secs(3);

pub struct Card {
    /// The default card plays when this is `None`.
    pub name: Option<String>,
    pub config: Config,
}

impl Sink for Card {
    fn name(&self) -> &str {
        "sound"
    }

    fn play(&mut self, input: &mut SinkInput) -> Result<Infallible> {
        let host = cpal::default_host();
        let device = match self.name.as_deref() {
            Some(name) => {
                let is_it = |device: &cpal::Device| {
                    device.to_string().contains(name)
                        || device.id().is_ok_and(|id| id.to_string().ends_with(name))
                };
                host.output_devices()?
                    .find(is_it)
                    .with_context(|| format!("no sound card's name has {name:?}"))?
            }
            None => host.default_output_device().context("there is no sound card")?,
        };
        let supported = device.default_output_config()?;
        // The card buffers two periods, and the ring two more.
        let period = (self.config.latency * supported.sample_rate() / 4).as_secs() as u32;
        let buffer_size = match *supported.buffer_size() {
            SupportedBufferSize::Range { min, max } => BufferSize::Fixed(period.max(min).min(max)),
            SupportedBufferSize::Unknown => BufferSize::Default,
        };
        let config = StreamConfig { buffer_size, ..supported.config() };
        match supported.sample_format() {
            SampleFormat::I16 => self.stream::<i16>(&device, config, input),
            SampleFormat::I32 => self.stream::<i32>(&device, config, input),
            _ => self.stream::<f32>(&device, config, input),
        }
    }
}

impl Card {
    fn stream<S: SizedSample + FromSample<f32>>(
        &self,
        device: &cpal::Device,
        config: StreamConfig,
        input: &mut SinkInput,
    ) -> Result<Infallible> {
        let (sample_rate, channels, latency) = (config.sample_rate, config.channels, self.config.latency);
        ensure!(sample_rate > 0 && channels > 0, "the sound card has no format");
        let (mut writer, mut reader) = ring::open(sample_rate, channels, latency / 2);
        let this_thread = thread::current();
        let fill = move |output: &mut [S], info: &OutputCallbackInfo| {
            let times = info.timestamp();
            reader.read(
                crate::os::now() + times.playback.duration_since(times.callback),
                output,
                S::from_sample,
            );
            this_thread.unpark();
        };
        let ((failure, failures), this_thread) = (mpsc::sync_channel(1), thread::current());
        let report = move |error: cpal::Error| {
            if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::RealtimeDenied) {
                let _ = failure.try_send(error);
                this_thread.unpark();
            }
        };
        let stream = device.build_output_stream(config, fill, report, Some(SILENCE))?;
        stream.play()?;

        let await_callback = |writer: &mut ring::Writer| {
            let began = Instant::now();
            loop {
                if let Ok(error) = failures.try_recv() {
                    return Err(error).context("the sound card has failed");
                }
                if let Some(wanted) = writer.wanted() {
                    return Ok(wanted);
                }
                ensure!(began.elapsed() < SILENCE, "the sound card has stopped");
                thread::park_timeout(SILENCE);
            }
        };
        // A card counts as available only once it asks for sound.
        await_callback(&mut writer)?;
        let (device, channel_map) = (device.to_string(), self.config.channel_map.clone());
        let mut renderer =
            input.begin(Format { device, sample_rate, channels: channels.into(), latency, channel_map });
        let mut samples = Vec::new();
        loop {
            let (heard_at, count) = await_callback(&mut writer)?;
            samples.resize(count, 0.0);
            renderer.render(heard_at, &mut samples);
            writer.write(&samples);
        }
    }
}
