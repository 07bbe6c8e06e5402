//! When the next sample will be heard: a steady estimate from a device's jittery reports.

/// How much of each report's disagreement is believed. At 100 reports a second, a card that is 200 ppm off
/// leaves the estimate 0.1 ms behind.
const TRUST: f64 = 0.02;

/// A disagreement this large, this many times in a row, is no jitter: the device has skipped or stalled.
const SLIP_SECONDS: f64 = 0.008;
const SLIP_REPORTS: u8 = 4;

/// A single disagreement this large is a stall.
const STALL_SECONDS: f64 = 0.25;

#[derive(Default)]
pub struct DeviceClock {
    /// The estimate, in seconds on the monotonic clock.
    next_sample: Option<f64>,
    slipped_reports: u8,
}

impl DeviceClock {
    pub fn report(&mut self, heard_at: f64) {
        let estimate = self.next_sample.get_or_insert(heard_at);
        let disagreement = heard_at - *estimate;
        self.slipped_reports = if disagreement.abs() > SLIP_SECONDS { self.slipped_reports + 1 } else { 0 };
        if self.slipped_reports == SLIP_REPORTS || disagreement.abs() > STALL_SECONDS {
            (*estimate, self.slipped_reports) = (heard_at, 0);
        } else {
            *estimate += TRUST * disagreement.clamp(-SLIP_SECONDS, SLIP_SECONDS);
        }
    }

    /// When a block of this length starts. The estimate moves on to its end.
    pub fn take(&mut self, seconds: f64) -> f64 {
        let start = self.next_sample.unwrap_or(0.0);
        self.next_sample = Some(start + seconds);
        start
    }
}
