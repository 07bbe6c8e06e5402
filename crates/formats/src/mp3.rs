//! Encodes any sound as an MP3, for previews.

use std::io::{self, Seek, Write};

use rusty_mp3::{Mp3Encoder, Mp3EncoderConfig};

use super::audio::Decoder;
use super::resample::{BLOCK, Resampler};

/// Every player takes these. Any other is resampled to the last.
const RATES: [u32; 3] = [32_000, 44_100, 48_000];

/// A variable rate lets the encoder keep nothing back, so that an hour takes no more memory than a second.
const AVERAGE_KBPS: f32 = 160.0;

/// More than two channels are mixed down to one.
pub fn encode(mut decoder: Decoder, file: &mut (impl Write + Seek)) -> io::Result<()> {
    let (from_rate, from_channels) = (decoder.sample_rate, decoder.channels);
    let channels = if from_channels == 2 { 2 } else { 1 };
    let rate = if RATES.contains(&from_rate) { from_rate } else { RATES[2] };
    let mut encoder = Mp3Encoder::new(Mp3EncoderConfig { bitrate_kbps: 0, vbr_quality: Some(AVERAGE_KBPS) });
    let mut push = |samples: &[f32]| {
        encoder.push_pcm_f32(samples, channels as u16, rate).map_err(io::Error::other)?;
        std::iter::from_fn(|| encoder.next_packet().ok()).try_for_each(|packet| file.write_all(&packet))
    };
    let mut converter = Resampler::new(from_rate, rate, channels).filter(|_| rate != from_rate);
    let (mut waiting, mut frames_read, mut ended) = (Vec::new(), 0, false);
    while !ended {
        match decoder.read() {
            Some(samples) => {
                frames_read += samples.len() / from_channels;
                let mixed = samples.chunks(from_channels / channels).map(|frame| frame.iter().sum::<f32>());
                waiting.extend(mixed.map(|sample| sample.clamp(-1.0, 1.0)));
            }
            None => ended = true,
        }
        let Some(converter) = &mut converter else {
            push(&waiting)?;
            waiting.clear();
            continue;
        };
        while converter.position() < frames_read as f64
            && (ended || waiting.len() >= converter.samples_needed())
        {
            let (needed, frames_early) =
                (converter.samples_needed(), -converter.position() * f64::from(rate) / f64::from(from_rate));
            waiting.resize(waiting.len().max(needed), 0.0);
            let block =
                converter.process(&waiting[..needed]).ok_or_else(|| io::Error::other("cannot resample"))?;
            push(&block[(frames_early.max(0.0) as usize).min(BLOCK) * channels..])?;
            waiting.drain(..needed);
        }
    }
    encoder.finish();
    std::iter::from_fn(|| encoder.next_packet().ok()).try_for_each(|packet| file.write_all(&packet))?;
    // The first frame gives the length and the encoder's delay, which are known only now.
    file.rewind()?;
    file.write_all(encoder.lame_tag_frame().unwrap_or_default())
}
