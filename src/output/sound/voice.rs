//! One sound, held to its place in the snapshot.

use std::sync::Arc;

use menagerie_engine::{SoundTime, Sounding};
use menagerie_formats::resample::{BLOCK, Resampler};

use super::decoding::{Decoding, Decodings};
use super::routing::Send;

/// Further out of place than this, a sound jumps. Nearer, it is sped up or slowed down.
const JUMP_SECONDS: f64 = 0.012;

/// The largest change of speed is 5 cents of pitch, and 15 times a poor sound card's error.
const LARGEST_TRIM: f64 = 0.003;

/// The time in which a small error would be made up.
const SETTLING_SECONDS: f64 = 0.5;

pub struct Voice {
    pub sounding: Sounding,
    pub sends: Vec<Send>,
    output_rate: u32,
    cursor: Option<Cursor>,
    /// Whether the last block ended in its place. Every start and stop is a ramp of one block, to avoid a click.
    audible: bool,
    /// The gain at which it ended.
    gain: f32,
}

/// A voice's place in its decoding.
struct Cursor {
    decoding: Arc<Decoding>,
    resampler: Resampler,
    input: Vec<f32>,
    /// The frame that the resampler's position counts from, and the one that it takes next.
    origin: i64,
    next_frame: i64,
}

/// One block of a voice, and its gain at both ends.
pub struct Block<'a> {
    pub samples: &'a [f32],
    pub gain: (f32, f32),
    pub sends: &'a [Send],
}

impl Voice {
    pub fn new(sounding: Sounding, sends: Vec<Send>, output_rate: u32) -> Self {
        Self { sounding, sends, output_rate, cursor: None, audible: false, gain: 0.0 }
    }

    pub fn is_audible(&self) -> bool {
        self.audible
    }

    /// The next block, which is heard `seconds` after the snapshot's time. With `None` it fades out.
    pub fn next(&mut self, seconds: Option<f64>, decodings: &Decodings) -> Option<Block<'_>> {
        let (sound, speed) = (&self.sounding.sound, self.sounding.time.speed);
        let wanted = seconds.map(|seconds| self.frame_at(seconds));
        let lateness =
            |cursor: &Cursor| Some((wanted? - cursor.position()) / f64::from(sound.sample_rate) / speed);

        if let (false, Some(wanted)) = (self.audible, wanted) {
            let behind = self.cursor.as_mut().filter(|cursor| lateness(cursor) >= Some(-JUMP_SECONDS));
            if !behind.is_some_and(|cursor| cursor.skip_to(wanted)) {
                let resampler = Resampler::new(sound.sample_rate, self.output_rate, sound.channels)?;
                let origin = (wanted - resampler.position()).floor() as i64;
                let decoding = decodings.at(&self.sounding, self.lap_frames(), origin);
                self.cursor =
                    Some(Cursor { decoding, resampler, input: Vec::new(), origin, next_frame: origin });
            }
        }
        let cursor = self.cursor.as_mut()?;
        let late = lateness(cursor).filter(|late| late.abs() < JUMP_SECONDS);
        let was_audible = std::mem::take(&mut self.audible);
        if let Some(late) = late {
            cursor
                .resampler
                .set_speed(speed * (1.0 + (late / SETTLING_SECONDS).clamp(-LARGEST_TRIM, LARGEST_TRIM)));
        } else if !was_audible {
            return None;
        }
        let samples = cursor.read()?;
        self.audible = late.is_some();
        let before = if was_audible { self.gain } else { 0.0 };
        let block_end = late.and(seconds).map(|start| start + BLOCK as f64 / f64::from(self.output_rate));
        self.gain = block_end.map_or(0.0, |end| self.sounding.time.fade.gain(end) as f32);
        Some(Block { samples, gain: (before, self.gain), sends: &self.sends })
    }

    fn lap_frames(&self) -> Option<u64> {
        let Sounding { sound, time } = &self.sounding;
        time.lap_ns.map(|lap_ns| (lap_ns as f64 / 1e9 * f64::from(sound.sample_rate)).round() as u64)
    }

    /// A lap is a whole number of frames in a decoding, so laps are counted apart from the place within one.
    fn frame_at(&self, seconds: f64) -> f64 {
        let Sounding { sound, time: SoundTime { position_ns, speed, lap_ns, .. } } = &self.sounding;
        let (position, rate) = (*position_ns as f64 / 1e9 + seconds * speed, f64::from(sound.sample_rate));
        match lap_ns.zip(self.lap_frames()).filter(|_| position > 0.0) {
            Some((lap_ns, lap_frames)) => {
                let (lap, laps) = (lap_ns as f64 / 1e9, (position * 1e9 / lap_ns as f64).floor());
                laps * lap_frames as f64 + (position - laps * lap) * rate
            }
            None => position * rate,
        }
    }
}

impl Cursor {
    fn position(&self) -> f64 {
        self.origin as f64 + self.resampler.position()
    }

    /// Goes forward, and says whether the decoding can follow.
    fn skip_to(&mut self, frame: f64) -> bool {
        let frames = (frame - self.position()).max(0.0) as i64;
        self.origin += frames;
        self.next_frame += frames;
        self.decoding.reaches(self.next_frame)
    }

    /// One block, unless the decoder has fallen behind.
    fn read(&mut self) -> Option<&[f32]> {
        self.input.resize(self.resampler.samples_needed(), 0.0);
        self.next_frame = self.decoding.read(self.next_frame, &mut self.input)?;
        self.resampler.process(&self.input)
    }
}
