//! One sound, held to its place in the score.

use std::sync::Arc;

use menagerie_engine::Sounding;
use menagerie_formats::resample::Resampler;
use menagerie_model::Sound;

use super::routing::Send;
use super::tape::{Tape, Threading};

/// Further out of place than this, a sound jumps. Nearer, it is sped up or slowed down.
const JUMP_SECONDS: f64 = 0.012;

/// The most that it is, which is 5 cents of pitch and 15 times a poor sound card's error.
const LARGEST_TRIM: f64 = 0.003;

/// The time in which a small error would be made up.
const SETTLING_SECONDS: f64 = 0.5;

/// A sound that is less behind than this catches up by dropping samples. Any other is opened anew.
const NEAR_SECONDS: f64 = 2.0;

pub type OpenTape = Box<dyn Fn(&Arc<Sound>, Threading) -> Tape + std::marker::Send>;

pub struct Voice {
    pub sounding: Sounding,
    pub sends: Vec<Send>,
    output_rate: u32,
    reel: Option<Reel>,
    /// Whether the last block ended at full gain. Every start and stop is a ramp of one block, to avoid a click.
    audible: bool,
}

struct Reel {
    tape: Tape,
    resampler: Resampler,
    waiting: Vec<f32>,
    /// The tape's frame that the resampler's position counts from.
    origin: i64,
}

/// One block of a voice, and its gain at both ends.
pub struct Block<'a> {
    pub samples: &'a [f32],
    pub gain: (f32, f32),
    pub sends: &'a [Send],
}

impl Voice {
    pub fn new(sounding: Sounding, sends: Vec<Send>, output_rate: u32) -> Self {
        Self { sounding, sends, output_rate, reel: None, audible: false }
    }

    pub fn is_audible(&self) -> bool {
        self.audible
    }

    /// The next block, which is heard `seconds` after the score's time. With `None` it fades out.
    pub fn next(&mut self, seconds: Option<f64>, open: &OpenTape) -> Option<Block<'_>> {
        let (sound, speed) = (self.sounding.sound.clone(), self.sounding.speed);
        let (rate, channels) = (f64::from(sound.sample_rate), sound.channels);
        let wanted = seconds.map(|seconds| self.frame_at(seconds));
        let lateness = |reel: &Reel| Some((wanted? - reel.position()) / rate / speed);

        if let (false, Some(wanted)) = (self.audible, wanted) {
            if !self
                .reel
                .as_ref()
                .and_then(lateness)
                .is_some_and(|late| (-JUMP_SECONDS..NEAR_SECONDS).contains(&late))
            {
                let resampler = Resampler::new(sound.sample_rate, self.output_rate, channels)?;
                let origin = (wanted - resampler.position()).floor() as i64;
                let tape = open(&sound, Threading { start: origin, lap: self.lap_frames() });
                self.reel = Some(Reel { tape, resampler, waiting: Vec::new(), origin });
            }
            self.reel.as_mut()?.drop_frames_before(wanted, channels);
        }
        let reel = self.reel.as_mut()?;
        let late = lateness(reel).filter(|late| late.abs() < JUMP_SECONDS);
        let was_audible = std::mem::take(&mut self.audible);
        if let Some(late) = late {
            reel.resampler
                .set_speed(speed * (1.0 + (late / SETTLING_SECONDS).clamp(-LARGEST_TRIM, LARGEST_TRIM)));
        } else if !was_audible {
            return None;
        }
        let samples = reel.read()?;
        self.audible = late.is_some();
        Some(Block { samples, gain: (f32::from(was_audible), f32::from(self.audible)), sends: &self.sends })
    }

    fn lap_frames(&self) -> Option<u64> {
        self.sounding
            .lap_ms
            .map(|lap_ms| (lap_ms * u64::from(self.sounding.sound.sample_rate)).div_ceil(1000))
    }

    /// A lap is a whole number of frames on the tape, so laps are counted apart from the place within one.
    fn frame_at(&self, seconds: f64) -> f64 {
        let Sounding { sound, position_ns, speed, lap_ms, .. } = &self.sounding;
        let (position, rate) = (*position_ns as f64 / 1e9 + seconds * speed, f64::from(sound.sample_rate));
        match lap_ms.zip(self.lap_frames()).filter(|_| position > 0.0) {
            Some((lap_ms, lap_frames)) => {
                let (lap, laps) = (lap_ms as f64 / 1000.0, (position * 1000.0 / lap_ms as f64).floor());
                laps * lap_frames as f64 + (position - laps * lap) * rate
            }
            None => position * rate,
        }
    }
}

impl Reel {
    fn position(&self) -> f64 {
        self.origin as f64 + self.resampler.position()
    }

    /// As far as the decoder has got.
    fn drop_frames_before(&mut self, frame: f64, channels: usize) {
        while frame - self.position() >= 1.0 && self.fill(channels) {
            let frames = ((frame - self.position()) as usize).min(self.waiting.len() / channels);
            self.waiting.drain(..frames * channels);
            self.origin += frames as i64;
        }
    }

    fn fill(&mut self, samples: usize) -> bool {
        while self.waiting.len() < samples {
            let Some(piece) = (self.tape)() else { return false };
            self.waiting.extend(piece);
        }
        true
    }

    /// One block, unless the decoder has fallen behind.
    fn read(&mut self) -> Option<&[f32]> {
        let needed = self.resampler.samples_needed();
        self.fill(needed).then_some(())?;
        let block = self.resampler.process(&self.waiting[..needed]);
        self.waiting.drain(..needed);
        block
    }
}
