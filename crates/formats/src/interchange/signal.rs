//! Values over time, and the frames that they are sampled into.

use menagerie_model::{Curve, Frames, Invalid, Joint, Track};

use super::Layout;
use super::layout::{SizeBudget, full_scale};

/// The period of what has no usable one of its own.
pub const TICK_MS: u32 = menagerie_model::TICK_MS as u32;

/// Slower rows are keys, unless the file says that they are frames. The last frame lasts a period too, which would be
/// seen in a sheet of a row a second.
pub const LONGEST_GUESS_MS: u32 = 100;

/// A time this close to a key is that key's, in milliseconds.
const ROUNDING: f64 = 1e-6;

pub trait Signal {
    /// `stepped` is for a joint that must take no value between two keys.
    fn at(&self, ms: f64, stepped: bool) -> f64;

    /// The same as keys, if the file has curves. Their values are the signal's.
    fn curve(&self, _stepped: bool) -> Option<Curve> {
        None
    }
}

/// Milliseconds, which rise, and values. Lines join them, and the first and last value hold.
#[derive(Debug, Default, PartialEq)]
pub struct Keys(pub Vec<(f64, f64)>);

impl Signal for Keys {
    fn at(&self, ms: f64, stepped: bool) -> f64 {
        let (past, coming) = self.0.split_at(self.0.partition_point(|(time, _)| *time <= ms + ROUNDING));
        match (past.last(), coming.first()) {
            (Some((start, from)), Some((end, to))) if !stepped => {
                from + (to - from) * ((ms - start) / (end - start)).max(0.0)
            }
            (Some((_, value)), _) | (None, Some((_, value))) => *value,
            (None, None) => 0.0,
        }
    }
}

/// When frames are taken. A rate that is not a whole number of milliseconds is resampled, never rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub period_ms: u32,
    pub frames: usize,
    /// When the last one is taken.
    last_ms: f64,
}

impl Grid {
    pub fn of(frames: usize, period_ms: u32) -> Self {
        Self { period_ms, frames, last_ms: (frames as f64 - 1.0) * f64::from(period_ms) }
    }

    /// The file's own frames, if an animation can have their period.
    pub fn exactly(frames: usize, period_ms: f64) -> Option<Self> {
        let whole = period_ms.round();
        ((period_ms - whole).abs() < ROUNDING && (1.0..=LONGEST_GUESS_MS.into()).contains(&whole))
            .then(|| Self::of(frames, whole as u32))
    }

    pub fn lasting(ms: f64) -> Self {
        let frames = (ms / f64::from(TICK_MS)).round().max(1.0);
        Self { period_ms: TICK_MS, frames: frames as usize, last_ms: (frames - 1.0) * f64::from(TICK_MS) }
    }

    /// A grid whose last frame has the pose at `ms`.
    pub fn up_to(ms: f64) -> Self {
        let frames = ((ms + ROUNDING) / f64::from(TICK_MS)).floor() + 1.0;
        Self { period_ms: TICK_MS, frames: frames as usize, last_ms: ms }
    }

    /// A grid whose last frame is the first at or after `ms`, as that of keys is.
    pub fn reaching(ms: f64) -> Self {
        Self::of(((ms - ROUNDING) / f64::from(TICK_MS)).ceil() as usize + 1, TICK_MS)
    }

    fn times(self) -> impl Iterator<Item = f64> {
        let period = f64::from(self.period_ms);
        (1..self.frames).map(move |number| (number - 1) as f64 * period).chain([self.last_ms])
    }
}

/// A signal on its way to an input.
pub struct Drive<'a> {
    pub input: usize,
    pub signal: &'a dyn Signal,
    /// The signal's values for the input's 0 and its full scale.
    pub range: [f64; 2],
}

/// Inputs that nothing drives are at rest.
pub fn sample(
    layout: &Layout,
    drives: &[Drive],
    grid: Grid,
    budget: &mut SizeBudget,
) -> Result<Track, Invalid> {
    let layout = layout.clone().fitted_to(drives.iter().map(|drive| drive.input + 1).max().unwrap_or(0));
    budget.take(grid.frames, &layout)?;
    let mut frame = layout.rest_frame();
    let mut frames = Frames::with_room(grid.frames, frame.len());
    for ms in grid.times() {
        for Drive { input, signal, range: [low, high] } in drives {
            let (_, joint) = &layout.inputs[*input];
            let value = (signal.at(ms, joint.step) - low) * full_scale(joint) / (high - low);
            joint.write(value.round().clamp(0.0, full_scale(joint)) as u16, &mut frame);
        }
        frames.push(&frame);
    }
    Ok(layout.track(frames))
}

impl Drive<'_> {
    /// Turns the signal's keys into the input's. `None` unless they make the frames that were sampled, which they cannot
    /// where the range cuts a curve off.
    pub fn keys_for(&self, mut curve: Curve, joint: &Joint, frames: &Frames, period: u32) -> Option<Curve> {
        let ([low, high], full) = (self.range, full_scale(joint));
        for key in &mut curve.0 {
            key.value =
                (((key.value - low) * full / (high - low)).clamp(0.0, full) * 1000.0).round() / 1000.0;
        }
        let is_near = |(index, frame): (usize, &[u8])| {
            let drawn = curve.in_frame(index, period, joint.step).clamp(0.0, full);
            joint.read(frame).is_some_and(|value| (f64::from(value) - drawn).abs() <= full / 255.0)
        };
        (curve.validate(full).is_ok() && frames.iter().enumerate().all(is_near)).then_some(curve)
    }
}
