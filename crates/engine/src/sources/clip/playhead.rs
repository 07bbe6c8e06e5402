//! A position in an animation, and the joint values there.

use menagerie_model::{Frames, Joint, Refit, Speed};

use crate::seam::Seam;
use crate::{Cue, stride};

const NANOSECONDS_PER_MS: i64 = 1_000_000;

/// How far back a `step` joint looks for a pulse in frames that one tick passed over.
const MOST_SKIPPED: usize = 64;

/// Counts whole nanoseconds, so frame n is due at exactly n periods however long it plays.
#[derive(Clone, Copy, Debug)]
pub struct Playhead {
    pub speed: Speed,
    pub looping: bool,
    pub paused: bool,
    /// The position counts on through the laps of a loop, and is below `start` while the playback waits to begin.
    position: i64,
    start: i64,
    /// The position was just set, and the next tick shows it before time moves on.
    cued: bool,
    /// How far the last tick moved what it shows.
    last_stride: i64,
}

/// The place of one tick among an animation's frames.
#[derive(Clone, Copy)]
pub struct Moment {
    frame: usize,
    next_frame: usize,
    /// How far from `frame` to `next_frame`, from 0 to 1.
    fraction: f64,
    /// How many frames on from the tick before.
    advanced: usize,
    frame_count: usize,
}

fn nanoseconds(milliseconds: u64) -> i64 {
    milliseconds.cast_signed().saturating_mul(NANOSECONDS_PER_MS)
}

impl Playhead {
    /// The first frame is `wait` ticks after the next.
    pub fn new(start_ms: u64, speed: Speed, looping: bool, wait: u32) -> Self {
        let start = nanoseconds(start_ms);
        Self {
            speed,
            looping,
            paused: false,
            position: start - i64::from(wait) * stride(speed),
            start,
            cued: true,
            last_stride: 0,
        }
    }

    pub fn position_ns(&self) -> i64 {
        self.position
    }

    /// The position, or the start while the playhead waits for that.
    pub fn shown_ns(&self) -> i64 {
        self.position.max(self.start)
    }

    pub fn last_stride(&self) -> i64 {
        self.last_stride
    }

    pub fn lap_ns(&self, cue: &Cue) -> Option<i64> {
        self.looping.then(|| nanoseconds(cue.duration_ms()))
    }

    pub fn is_waiting(&self) -> bool {
        self.position < self.start
    }

    /// Whether the next tick would move what it shows.
    pub fn is_under_way(&self) -> bool {
        !self.cued && !self.is_waiting()
    }

    /// The position within the lap.
    pub fn position_ms(&self, cue: &Cue) -> u64 {
        let position_ms = (self.shown_ns() / NANOSECONDS_PER_MS).unsigned_abs();
        position_ms.checked_rem(cue.duration_ms()).filter(|_| self.looping).unwrap_or(position_ms)
    }

    /// The frame that the next tick shows, or one beside it.
    pub fn coming_frame(&self, cue: &Cue) -> usize {
        (self.position_ms(cue) / u64::from(cue.animation.metadata.milliseconds_per_frame.max(1))) as usize + 1
    }

    /// The ticks until the clip is over, if it goes on as it is.
    pub fn ticks_left(&self, cue: &Cue) -> Option<u64> {
        let left = (nanoseconds(cue.duration_ms()) - self.position).max(0).unsigned_abs();
        (!self.looping && !self.paused).then(|| left.div_ceil(stride(self.speed).unsigned_abs()))
    }

    pub fn seek(&mut self, position_ms: u64) {
        (self.position, self.start, self.cued) = (nanoseconds(position_ms), nanoseconds(position_ms), true);
        self.last_stride = 0;
    }

    /// Goes to its place within the lap of `old`, or to the start if `new` ends before that.
    pub fn carry_over(&mut self, old: &Cue, new: &Cue) {
        let shown = self.shown_ns();
        let in_lap = self.lap_ns(old).and_then(|lap| shown.checked_rem(lap)).unwrap_or(shown);
        let back = if in_lap < nanoseconds(new.duration_ms()) { shown - in_lap } else { shown };
        (self.position, self.start) = (self.position - back, (self.start - back).max(0));
    }

    /// Stays where it is for this tick. When it is let go, it waits for `wait` more ticks at least.
    pub fn hold(&mut self, wait: u32) {
        let (shown, stride) = (self.shown_ns(), stride(self.speed));
        self.position = self.position.saturating_add(stride).min(shown - i64::from(wait) * stride);
        (self.start, self.cued) = (shown, true);
    }

    /// Moves on by `nanoseconds_on`. `None` if that takes it past the end.
    pub fn advance(&mut self, nanoseconds_on: i64, cue: &Cue) -> Option<Moment> {
        let period = nanoseconds(cue.animation.metadata.milliseconds_per_frame.max(1).into());
        let frame_count = cue.frame_count as usize;
        let before = self.shown_ns();
        if !std::mem::take(&mut self.cued) {
            self.position = self.position.saturating_add(nanoseconds_on);
        }
        self.last_stride = self.shown_ns() - before;
        let (frames_before, frames) = ((before / period) as usize, (self.shown_ns() / period) as usize);
        if frame_count == 0 || (frames >= frame_count && !self.looping && !self.paused) {
            return None;
        }
        let within_lap =
            |frames: usize| if self.looping { frames % frame_count } else { frames.min(frame_count - 1) };
        Some(Moment {
            frame: within_lap(frames),
            next_frame: within_lap(frames + 1),
            fraction: (self.shown_ns() % period) as f64 / period as f64,
            advanced: frames - frames_before,
            frame_count,
        })
    }
}

impl Moment {
    /// The frame whose bytes are this tick's values, if there is nothing to blend and no pulse to catch.
    pub fn exact_frame(self) -> Option<usize> {
        (self.fraction == 0.0 && self.advanced <= 1).then_some(self.frame)
    }

    pub fn is_past(self, frames: &Frames) -> bool {
        self.frame >= frames.len()
    }

    /// Whether a new lap has begun since the tick before.
    pub fn has_wrapped(self) -> bool {
        self.advanced > self.frame
    }

    /// The length of the track's frame here, and the value of any joint within it. A seam's jumps are not interpolated.
    pub fn read(
        self,
        frames: &Frames,
        refit: &Refit,
        seam: Option<&Seam>,
    ) -> (usize, impl Fn(&Joint) -> Option<f64>) {
        let here = frames.held_at(self.frame);
        let next = if self.fraction > 0.0 { frames.held_at(self.next_frame) } else { here };
        let value_of = move |joint: &Joint| {
            let value = refit.read(joint, here)?;
            if joint.step {
                return Some(
                    self.skipped_pulse(frames, |frame| refit.read(joint, frame), value)
                        .unwrap_or(value)
                        .into(),
                );
            }
            let is_at_jump =
                self.next_frame < self.frame && seam.is_some_and(|seam| seam.jumps(joint, refit));
            let (from, to) = (
                f64::from(value),
                f64::from(refit.read(joint, next).filter(|_| !is_at_jump).unwrap_or(value)),
            );
            Some(from + (to - from) * self.fraction)
        };
        (refit.width(here), value_of)
    }

    /// A value that came and went between two ticks. A one-frame trigger must survive a fast or late tick.
    fn skipped_pulse(&self, frames: &Frames, read: impl Fn(&[u8]) -> Option<u16>, now: u16) -> Option<u16> {
        if self.advanced > MOST_SKIPPED {
            return None;
        }
        let back = |count: usize| {
            read(frames.held_at((self.frame + self.frame_count * MOST_SKIPPED - count) % self.frame_count))
        };
        (1..self.advanced).filter_map(back).find(|value| *value != now && Some(*value) != back(self.advanced))
    }
}
