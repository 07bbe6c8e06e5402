//! A position in an animation, and the joint values there.

use super::TICK_MS;
use crate::model::{Animation, Frames, Joint, Speed};

const NANOSECONDS_PER_MS: u64 = 1_000_000;

/// How far back a `step` joint looks for a pulse in frames that one tick passed over.
const MOST_SKIPPED: usize = 64;

/// Counts whole nanoseconds, so frame n is due at exactly n periods however long it plays.
#[derive(Clone, Copy, Debug)]
pub struct Playhead {
    pub speed: Speed,
    pub looping: bool,
    pub paused: bool,
    position: u64,
    /// The position was just set, and the next tick shows it before time moves on.
    cued: bool,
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

impl Playhead {
    pub fn new(position_ms: u64, speed: Speed, looping: bool) -> Self {
        Self {
            speed,
            looping,
            paused: false,
            position: position_ms.saturating_mul(NANOSECONDS_PER_MS),
            cued: true,
        }
    }

    pub fn position_ms(&self) -> u64 {
        self.position / NANOSECONDS_PER_MS
    }

    pub fn seek(&mut self, position_ms: u64) {
        (self.position, self.cued) = (position_ms.saturating_mul(NANOSECONDS_PER_MS), true);
    }

    /// Moves on by `elapsed` ticks. `None` once the animation is over.
    pub fn advance(&mut self, elapsed: u64, animation: &Animation) -> Option<Moment> {
        let period = u64::from(animation.metadata.milliseconds_per_frame) * NANOSECONDS_PER_MS;
        let frame_count = animation.metadata.number_of_frames as usize;
        let duration = period * frame_count as u64;
        let frame_before = self.position.checked_div(period)?;
        if !std::mem::take(&mut self.cued) && !self.paused {
            self.position = self.position.saturating_add(self.speed.nanoseconds_in(elapsed * TICK_MS));
        }
        let advanced = (self.position / period - frame_before) as usize;
        if self.position >= duration && !self.paused {
            self.position = self.position.checked_rem(duration).filter(|_| self.looping)?;
        }
        let frame = (self.position / period) as usize;
        let next_frame = if self.looping && frame + 1 == frame_count { 0 } else { frame + 1 };
        let fraction = (self.position % period) as f64 / period as f64;
        Some(Moment { frame, next_frame, fraction, advanced, frame_count })
    }
}

impl Moment {
    /// The length of the track's frame here, and the value of any joint within it.
    pub fn read(self, frames: &Frames) -> (usize, impl Fn(&Joint) -> Option<f64>) {
        let here = frames.held_at(self.frame);
        let next = if self.fraction > 0.0 { frames.held_at(self.next_frame) } else { here };
        let value_of = move |joint: &Joint| {
            let value = joint.read(here)?;
            if joint.step {
                return Some(self.skipped_pulse(frames, joint, value).unwrap_or(value).into());
            }
            let (from, to) = (f64::from(value), f64::from(joint.read(next).unwrap_or(value)));
            Some(from + (to - from) * self.fraction)
        };
        (here.len(), value_of)
    }

    /// A value that came and went between two ticks. A one-frame trigger must survive a fast or late tick.
    fn skipped_pulse(&self, frames: &Frames, joint: &Joint, now: u16) -> Option<u16> {
        if self.advanced > MOST_SKIPPED {
            return None;
        }
        let back = |count: usize| {
            joint.read(
                frames.held_at((self.frame + self.frame_count * MOST_SKIPPED - count) % self.frame_count),
            )
        };
        (1..self.advanced).filter_map(back).find(|value| *value != now && Some(*value) != back(self.advanced))
    }
}
