//! Mixes the snapshot's sounds, block by block: routing, ducking, volume and a limiter.

use std::sync::Arc;
use std::time::Duration;

use menagerie_engine::Sounding;
use menagerie_formats::resample::BLOCK;

use super::clock::DeviceClock;
use super::decoding::Decodings;
use super::routing::Routing;
use super::sink::Format;
use super::voice::{Block, Voice};
use super::{Controls, Ducking, Snapshot};

/// Outside these speeds a sound is muted, since it would only be noise.
const AUDIBLE_SPEEDS: std::ops::RangeInclusive<f64> = 0.25..=4.0;

/// Speech above -40 dB ducks the music.
const SPEECH_LEVEL: f32 = 0.01;

/// The time for a gain to cross its whole range.
const DUCK_SECONDS: f32 = 0.05;
const RECOVERY_SECONDS: f32 = 0.6;
const VOLUME_SECONDS: f32 = 0.05;

pub struct Mixer {
    sample_rate: u32,
    routing: Routing,
    ducking: Ducking,
    decodings: Arc<Decodings>,
    clock: DeviceClock,
    voices: Vec<Voice>,
    /// The block being handed out, and how many of its samples have gone.
    mix: Vec<f32>,
    handed_out: usize,
    music: Vec<f32>,
    since_speech: f32,
    ducked: f32,
    /// Both are `None` until the first block, which starts at the set volumes.
    volume: Option<f32>,
    music_volume: Option<f32>,
    limiter: f32,
}

fn is_same(voice: &Voice, sounding: &Sounding) -> bool {
    voice.sounding.time.id == sounding.time.id && Arc::ptr_eq(&voice.sounding.sound, &sounding.sound)
}

/// Moves `gain` by at most `down` or `up`, and gives it before and after.
fn slew(gain: &mut f32, target: f32, down: f32, up: f32) -> (f32, f32) {
    let before = *gain;
    *gain = target.clamp(before - down, before + up);
    (before, *gain)
}

/// A block's frames, each with its share of a ramp.
fn ramp(samples: &mut [f32], (from, to): (f32, f32)) -> impl Iterator<Item = (&mut [f32], f32)> {
    let gains = (1..).map(move |frame| from + (to - from) * frame as f32 / BLOCK as f32);
    let width = samples.len() / BLOCK;
    samples.chunks_mut(width).zip(gains)
}

fn amplify(samples: &mut [f32], gain: (f32, f32)) {
    ramp(samples, gain).for_each(|(frame, gain)| frame.iter_mut().for_each(|sample| *sample *= gain));
}

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

impl Mixer {
    pub fn new(format: &Format, ducking: Ducking, decodings: Arc<Decodings>) -> Self {
        let outputs = format.channels;
        Self {
            sample_rate: format.sample_rate,
            routing: Routing { map: format.channel_map.clone(), outputs },
            ducking,
            decodings,
            clock: DeviceClock::default(),
            voices: Vec::new(),
            mix: vec![0.0; BLOCK * outputs],
            handed_out: BLOCK * outputs,
            music: vec![0.0; BLOCK * outputs],
            since_speech: f32::INFINITY,
            ducked: 1.0,
            volume: None,
            music_volume: None,
            limiter: 1.0,
        }
    }

    /// Fills `output`, whose first frame the device expects to be heard at `heard_at`.
    pub(super) fn render(
        &mut self,
        snapshot: &Snapshot,
        controls: Controls,
        heard_at: Duration,
        mut output: &mut [f32],
    ) {
        let frames_left = (self.mix.len() - self.handed_out) / self.routing.outputs;
        self.clock.report(heard_at.as_secs_f64() + frames_left as f64 / f64::from(self.sample_rate));
        while !output.is_empty() {
            if self.handed_out == self.mix.len() {
                self.mix_block(snapshot, controls);
                self.handed_out = 0;
            }
            let count = output.len().min(self.mix.len() - self.handed_out);
            let (filled, rest) = output.split_at_mut(count);
            filled.copy_from_slice(&self.mix[self.handed_out..][..count]);
            (output, self.handed_out) = (rest, self.handed_out + count);
        }
    }

    fn mix_block(&mut self, snapshot: &Snapshot, controls: Controls) {
        let length = BLOCK as f64 / f64::from(self.sample_rate);
        let seconds =
            self.clock.take(length) - snapshot.time.as_secs_f64() - f64::from(controls.offset_ms) / 1000.0;
        let audible =
            || snapshot.sounds.iter().filter(|sounding| AUDIBLE_SPEEDS.contains(&sounding.time.speed));
        for sounding in audible() {
            match self.voices.iter_mut().find(|voice| is_same(voice, sounding)) {
                Some(voice) => voice.sounding.clone_from(sounding),
                None => self.voices.push(Voice::new(
                    sounding.clone(),
                    self.routing.sends(&sounding.sound),
                    self.sample_rate,
                )),
            }
        }
        self.mix.fill(0.0);
        self.music.fill(0.0);
        self.voices.retain_mut(|voice| {
            let (is_wanted, channels) =
                (audible().any(|sounding| is_same(voice, sounding)), voice.sounding.sound.channels);
            if let Some(Block { samples, gain, sends }) =
                voice.next(is_wanted.then_some(seconds), &self.decodings)
            {
                for send in sends {
                    let bus = if send.is_music { &mut self.music } else { &mut self.mix };
                    for ((frame, gain), source) in ramp(bus, gain).zip(samples.chunks(channels)) {
                        frame[send.output] += source[send.channel] * send.gain * gain;
                    }
                }
            }
            is_wanted || voice.is_audible()
        });
        self.master(controls, length as f32);
    }

    fn master(&mut self, controls: Controls, length: f32) {
        self.since_speech = if peak(&self.mix) > SPEECH_LEVEL { 0.0 } else { self.since_speech + length };
        let Ducking { gain, hold, release } = self.ducking;
        let wanted = if self.since_speech <= hold.as_secs_f32() { gain } else { 1.0 };
        let rise = (1.0 - gain) * length / release.as_secs_f32().max(length);
        amplify(&mut self.music, slew(&mut self.ducked, wanted, length / DUCK_SECONDS, rise));

        let follow = |present: &mut Option<f32>, wanted: f64| {
            let (wanted, step) = (wanted as f32, length / VOLUME_SECONDS);
            slew(present.get_or_insert(wanted), wanted, step, step)
        };
        amplify(&mut self.music, follow(&mut self.music_volume, controls.music_volume));
        self.mix.iter_mut().zip(&self.music).for_each(|(sample, music)| *sample += music);
        amplify(&mut self.mix, follow(&mut self.volume, controls.volume));
        // Several voices at once can pass full scale. Turning the block down is kinder than clipping it.
        let (before, after) =
            slew(&mut self.limiter, 1.0 / peak(&self.mix).max(1.0), 1.0, length / RECOVERY_SECONDS);
        amplify(&mut self.mix, (before.min(after), after));
    }
}
