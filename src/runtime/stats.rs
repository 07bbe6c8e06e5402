//! What the frame thread counts. Plain atomics, so that a reader can never hold it up.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use menagerie_engine::Engine;

const BOUNDS_MICROSECONDS: [u64; 11] = [25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 20_000, 100_000];

#[derive(Debug, Default)]
pub struct Stats {
    pub ticks: Count,
    pub missed_ticks: Count,
    /// From a tick's deadline to its first packet.
    pub lateness: Histogram,
    /// Working out a tick, and sending it.
    pub work: Histogram,
    pub universes: Count,
    pub streams: Count,
    pub playbacks: Count,
    pub(super) stopped: AtomicBool,
    pub(super) real_time: AtomicBool,
    pub(super) closing: AtomicBool,
}

impl Stats {
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// Whether the system granted the frame thread real-time priority.
    pub fn is_real_time(&self) -> bool {
        self.real_time.load(Relaxed)
    }

    pub(super) fn count(&self, engine: &Engine) {
        let census = engine.census();
        self.universes.set(engine.frames().count());
        self.streams.set(census.streams);
        self.playbacks.set(census.playbacks);
        self.stopped.store(engine.latch().stopped, Relaxed);
    }
}

#[derive(Debug, Default)]
pub struct Count(AtomicU64);

impl Count {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn add(&self, more: u64) {
        self.0.fetch_add(more, Relaxed);
    }

    fn set(&self, count: usize) {
        self.0.store(count as u64, Relaxed);
    }
}

#[derive(Debug, Default)]
pub struct Histogram {
    /// One more than there are bounds, for everything above the last.
    buckets: [Count; BOUNDS_MICROSECONDS.len() + 1],
    nanoseconds: Count,
}

impl Histogram {
    pub(super) fn record(&self, time: Duration) {
        self.buckets[BOUNDS_MICROSECONDS.partition_point(|bound| Duration::from_micros(*bound) < time)]
            .add(1);
        self.nanoseconds.add(time.as_nanos() as u64);
    }

    /// Each bucket's upper bound in seconds, and how many fell in it.
    pub fn buckets(&self) -> Vec<(f64, u64)> {
        let bounds = BOUNDS_MICROSECONDS.iter().map(|bound| *bound as f64 / 1e6).chain([f64::INFINITY]);
        bounds.zip(self.buckets.iter().map(Count::get)).collect()
    }

    pub fn total_seconds(&self) -> f64 {
        self.nanoseconds.get() as f64 / 1e9
    }
}
