//! One decoding of each playing sound, which every sink reads at its own place.
//!
//! The sink that is furthest ahead moves the decoding on, so one that stalls holds nobody up.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use menagerie_engine::{SoundTime, Sounding, VoiceId};
use menagerie_model::Sound;
use parking_lot::Mutex;

use super::samples::{SampleStream, StartPosition};

/// A place that is less far ahead than this is reached by dropping samples. Any other is decoded anew.
const NEAR_SECONDS: f64 = 2.0;

/// How much is kept for sinks that are behind the first: the largest difference in latency, and a short stall.
const HISTORY_SECONDS: f64 = 0.75;

pub type OpenStream = Box<dyn Fn(&Arc<Sound>, StartPosition) -> SampleStream + Send + Sync>;

pub struct Decodings {
    open: OpenStream,
    history_seconds: f64,
    running: Mutex<Vec<Weak<Decoding>>>,
}

pub struct Decoding {
    voice: VoiceId,
    sound: Arc<Sound>,
    lap: Option<u64>,
    /// [`HISTORY_SECONDS`] and [`NEAR_SECONDS`], in frames.
    history: i64,
    near: i64,
    window: Mutex<Window>,
}

struct Window {
    stream: SampleStream,
    pieces: VecDeque<Vec<f32>>,
    /// The frames that the pieces hold.
    frames: std::ops::Range<i64>,
}

impl Decodings {
    pub fn new(open: OpenStream, sinks: usize) -> Self {
        Self {
            open,
            history_seconds: if sinks > 1 { HISTORY_SECONDS } else { 0.0 },
            running: Mutex::default(),
        }
    }

    /// Finds or starts a decoding from which `frame` can be read. It ends when the last sink lets go of it.
    pub fn at(&self, sounding: &Sounding, lap: Option<u64>, frame: i64) -> Arc<Decoding> {
        let Sounding { sound, time: SoundTime { id, speed, .. } } = sounding;
        let mut running = self.running.lock();
        running.retain(|decoding| decoding.strong_count() > 0);
        let is_it = |other: &Arc<Decoding>| {
            (other.voice, other.lap) == (*id, lap) && Arc::ptr_eq(&other.sound, sound) && other.reaches(frame)
        };
        if let Some(found) = running.iter().filter_map(Weak::upgrade).find(is_it) {
            return found;
        }
        let frames_in = |seconds: f64| (seconds * speed * f64::from(sound.sample_rate)) as i64;
        let (history, near) = (frames_in(self.history_seconds), frames_in(NEAR_SECONDS));
        let start = frame - history;
        let stream = (self.open)(sound, StartPosition { start, lap });
        let window = Window { stream, pieces: VecDeque::new(), frames: start..start }.into();
        let decoding = Arc::new(Decoding { voice: *id, sound: sound.clone(), lap, history, near, window });
        running.push(Arc::downgrade(&decoding));
        decoding
    }
}

impl Decoding {
    pub fn reaches(&self, frame: i64) -> bool {
        let frames = &self.window.lock().frames;
        (frames.start..frames.end + self.near).contains(&frame)
    }

    /// Fills `output` with the samples from `frame` on, and gives the frame after them. Gives `None` if they are not
    /// decoded yet, or no longer kept.
    pub fn read(&self, frame: i64, mut output: &mut [f32]) -> Option<i64> {
        let (Window { stream, pieces, frames }, channels) = (&mut *self.window.lock(), self.sound.channels);
        let frames_in = |samples: &[f32]| (samples.len() / channels) as i64;
        let end = frame + frames_in(output);
        while frames.end < end {
            let piece = stream()?;
            frames.end += frames_in(&piece);
            pieces.push_back(piece);
            while let Some(old) =
                pieces.pop_front_if(|old| frames.start + frames_in(old) <= frame - self.history)
            {
                frames.start += frames_in(&old);
            }
        }
        let mut unwanted = usize::try_from(frame - frames.start).ok()? * channels;
        for piece in pieces {
            let wanted = piece.get(unwanted..).unwrap_or_default();
            unwanted = unwanted.saturating_sub(piece.len());
            let (filled, rest) = output.split_at_mut(wanted.len().min(output.len()));
            filled.copy_from_slice(&wanted[..filled.len()]);
            output = rest;
        }
        Some(end)
    }
}
