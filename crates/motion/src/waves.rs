//! Waves and their filter. They run at 500 Hz within each tick, so that `alpha` means what it does on a UR controller.

use std::f64::consts::TAU;

use menagerie_model::{Offset, PathOffset, Wave, WaveShape, Weave, WeaveShape};

pub const CYCLES_A_SECOND: f64 = 500.0;

/// One cycle of the filter.
pub fn smooth(filtered: f64, wanted: f64, alpha: f64) -> f64 {
    // It would otherwise creep on for ever by amounts that no motor can show.
    if (wanted - filtered).abs() < 1e-9 && alpha > 0.0 {
        wanted
    } else {
        alpha * wanted + (1.0 - alpha) * filtered
    }
}

pub fn wave_at(wave: &Wave, cycle: u64) -> f64 {
    let periods = cycle as f64 * wave.frequency / CYCLES_A_SECOND;
    let height = match wave.shape {
        WaveShape::Sine => libm::sin(TAU * periods.fract()),
        WaveShape::Square => 1_f64.copysign(0.5 - 1e-9 - periods.fract()),
        WaveShape::Noise => noise(wave.seed.unwrap_or(0), 2.0 * periods),
    };
    wave.amplitude * height
}

/// The noise starts at 0, and eases to a new random height from -1 to 1 at each whole number.
fn noise(seed: u64, place: f64) -> f64 {
    let height = |index: u64| match index {
        0 => 0.0,
        _ => 2.0 * fastrand::Rng::with_seed(seed ^ index.wrapping_mul(0x9E37_79B9_7F4A_7C15)).f64() - 1.0,
    };
    let (from, to, on) = (height(place as u64), height(place as u64 + 1), place.fract());
    from + (to - from) * on * on * on * (10.0 + on * (6.0 * on - 15.0))
}

/// Turns a path offset's settings into the offset of each cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weaver {
    pub applied: Offset,
    /// The offset and the weave came to more than `max_offset`.
    pub clipped: bool,
    cycle: u64,
    /// How many cycles a square weave's strokes across and along take in this period, and where the weave has got to.
    strokes: [u64; 2],
    place: [f64; 2],
}

impl Weaver {
    /// Starts a new weave.
    pub fn rewind(&mut self) {
        (self.cycle, self.place) = (0, [0.0; 2]);
    }

    /// `speed` is the tool's along its path, without the offset.
    pub fn cycle(&mut self, settings: &mut PathOffset, speed: f64) {
        let mut wanted = settings.offset;
        let [along, across] = settings.weave.map_or([0.0; 2], |weave| self.weave(&weave, speed));
        (wanted[0], wanted[1]) = (wanted[0] + along, wanted[1] + across);
        let allowed = settings.clip(&wanted);
        self.clipped = allowed != wanted;
        self.applied = std::array::from_fn(|axis| smooth(self.applied[axis], allowed[axis], settings.alpha));
        if let Some(seconds) = settings.alpha_ramp {
            settings.alpha += (1.0 - settings.alpha) / (seconds * CYCLES_A_SECOND).max(1.0);
            settings.alpha_ramp = Some(seconds - 1.0 / CYCLES_A_SECOND).filter(|left| *left > 0.0);
        }
    }

    fn weave(&mut self, &Weave { shape, frequency, amplitude }: &Weave, speed: f64) -> [f64; 2] {
        let (cycle, period) = (self.cycle, CYCLES_A_SECOND / frequency);
        self.cycle += 1;
        if shape == WeaveShape::Sine {
            return [0.0, amplitude * libm::sin(TAU * (cycle as f64 / period).fract())];
        }
        if cycle == 0 {
            // Each stroke's time is in proportion to its length, so that the tool keeps one speed.
            let along = speed / frequency / 2.0;
            self.strokes = [amplitude, along]
                .map(|length| ((period * length / (4.0 * amplitude + 2.0 * along)) as u64).max(1));
            self.place[1] = 0.0;
        }
        let ([across, along], advance) = (self.strokes, speed / CYCLES_A_SECOND);
        let sideways = amplitude / across as f64;
        // Across the path it cancels the tool's advance, and along it makes that up.
        let (forward, catching_up) = (-advance, 2.0 * advance * across as f64 / along as f64);
        let step = match cycle {
            _ if cycle < across => [forward, sideways],
            _ if cycle < across + along => [catching_up, 0.0],
            _ if cycle < 3 * across + along => [forward, -sideways],
            _ if cycle < 3 * across + 2 * along => [catching_up, 0.0],
            _ => [forward, sideways],
        };
        self.cycle %= 4 * across + 2 * along;
        self.place = [self.place[0] + step[0], self.place[1] + step[1]];
        self.place
    }
}
