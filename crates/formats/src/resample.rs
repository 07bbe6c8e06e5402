//! Changes a sound's rate by a ratio that may vary, and knows exactly how far it has got.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Adjustable, Async, FixedAsync, Resampler as _, SincInterpolationParameters, SincInterpolationType,
    WindowFunction,
};

/// Frames of output at a time: 5 ms at 48 kHz.
pub const BLOCK: usize = 240;

/// The most that a sound may be sped up or slowed down.
pub const WIDEST_SPEED: f64 = 4.1;

const FILTER_FRAMES: usize = 64;

pub struct Resampler {
    inner: Async<f32>,
    channels: usize,
    output: Vec<f32>,
    position: f64,
}

impl Resampler {
    pub fn new(from_rate: u32, to_rate: u32, channels: usize) -> Option<Self> {
        let filter = SincInterpolationParameters {
            sinc_len: FILTER_FRAMES,
            f_cutoff: None,
            oversampling_factor: 128,
            interpolation: SincInterpolationType::Linear,
            window: WindowFunction::Blackman2,
        };
        let ratio = f64::from(to_rate) / f64::from(from_rate);
        let inner =
            Async::new_sinc(ratio, WIDEST_SPEED, &filter, BLOCK, channels, FixedAsync::Output).ok()?;
        let position = -(inner.output_delay() as f64) / ratio;
        Some(Self { inner, channels, output: vec![0.0; BLOCK * channels], position })
    }

    /// Which frame of the input the next block starts at. It begins below 0, by the filter's delay.
    pub fn position(&self) -> f64 {
        self.position
    }

    /// 1 keeps the pitch. A speed outside [`WIDEST_SPEED`] is ignored.
    pub fn set_speed(&mut self, speed: f64) {
        let _ = self.inner.set_resample_ratio_relative(1.0 / speed, false);
    }

    /// How many interleaved samples the next block takes.
    pub fn samples_needed(&self) -> usize {
        self.inner.input_frames_next() * self.channels
    }

    /// Makes one block from [`Self::samples_needed`] samples.
    pub fn process(&mut self, input: &[f32]) -> Option<&[f32]> {
        let input = InterleavedSlice::new(input, self.channels, input.len() / self.channels).ok()?;
        let mut output = InterleavedSlice::new_mut(&mut self.output, self.channels, BLOCK).ok()?;
        self.inner.process_into_buffer(&input, &mut output, None).ok()?;
        self.position += BLOCK as f64 / self.inner.resample_ratio();
        Some(&self.output)
    }
}
