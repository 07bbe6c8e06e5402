//! A sound card through the system's own interface: Core Audio, WASAPI, or ALSA with the `alsa` feature.

use std::convert::Infallible;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{
    BufferSize, ErrorKind, FromSample, OutputCallbackInfo, SampleFormat, SizedSample, StreamConfig,
    SupportedBufferSize,
};

use super::player::Player;

/// A card that asks for nothing for this long is gone.
const SILENCE: Duration = Duration::from_secs(3);

/// Plays until the stream is lost.
pub fn play(name: Option<&str>, player: &Player) -> Result<Infallible> {
    let host = cpal::default_host();
    let device = match name {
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
    let period = (player.config.latency * supported.sample_rate() / 2).as_secs() as u32;
    let buffer_size = match *supported.buffer_size() {
        SupportedBufferSize::Range { min, max } => BufferSize::Fixed(period.max(min).min(max)),
        SupportedBufferSize::Unknown => BufferSize::Default,
    };
    let config = StreamConfig { buffer_size, ..supported.config() };
    match supported.sample_format() {
        SampleFormat::I16 => stream::<i16>(&device, config, player),
        SampleFormat::I32 => stream::<i32>(&device, config, player),
        _ => stream::<f32>(&device, config, player),
    }
}

fn stream<S: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: StreamConfig,
    player: &Player,
) -> Result<Infallible> {
    let (pulse, pulses) = mpsc::sync_channel(16);
    let (failure, player, name) = (pulse.clone(), player.clone(), device.to_string());
    let (sample_rate, channels) = (config.sample_rate, usize::from(config.channels));
    let (mut performance, mut samples) = (None, Vec::new());
    let fill = move |output: &mut [S], info: &OutputCallbackInfo| {
        let performance =
            performance.get_or_insert_with(|| player.begin(name.clone(), sample_rate, channels));
        let times = info.timestamp();
        samples.resize(output.len(), 0.0);
        performance.render(crate::os::now() + times.playback.duration_since(times.callback), &mut samples);
        output.iter_mut().zip(&samples).for_each(|(output, sample)| *output = S::from_sample(*sample));
        let _ = pulse.try_send(Ok(()));
    };
    let report = move |error: cpal::Error| {
        if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::RealtimeDenied) {
            let _ = failure.try_send(Err(error));
        }
    };
    let stream = device.build_output_stream(config, fill, report, Some(SILENCE))?;
    stream.play()?;
    while let Ok(pulse) = pulses.recv_timeout(SILENCE) {
        pulse.context("the sound card has failed")?;
    }
    bail!("the sound card has stopped")
}
