//! A receiver that is blind to priority, as creature controllers are: it obeys every packet.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use menagerie_harness::*;

/// After this a receiver gives up on its source.
pub const TIMEOUT: Duration = Duration::from_millis(2500);

pub struct Controller {
    arrivals: Receiver<Packet>,
    pub heard: Vec<Packet>,
}

impl Controller {
    pub fn on(wire: Wire) -> Self {
        let (sender, arrivals) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| wire.next_within(PATIENCE)).try_for_each(|it| sender.send(it))
        });
        Self { arrivals, heard: Vec::new() }
    }

    /// Waits for this many packets from `source`, counting from now.
    #[track_caller]
    pub fn hears(&mut self, source: &str, count: usize) -> &[Packet] {
        self.heard.extend(self.arrivals.try_iter());
        let first = self.heard.len();
        eventually(&format!("{source} is heard"), || {
            self.heard.extend(self.arrivals.try_iter());
            self.heard[first..].iter().filter(|packet| packet.source_name == source).count() >= count
        });
        &self.heard[first..]
    }

    /// Each unbroken run of one source's packets, as its name and priority.
    pub fn turns(&self) -> Vec<(&str, u8)> {
        let runs = self.heard.chunk_by(|one, next| one.source_name == next.source_name);
        runs.map(|run| (run[0].source_name.as_str(), run[0].priority)).collect()
    }

    #[track_caller]
    pub fn assert_never_timed_out(&self) {
        let longest = self.heard.windows(2).map(|pair| pair[1].time - pair[0].time).max().unwrap();
        println!("{}: the wire was silent for {longest:.2?}", std::thread::current().name().unwrap());
        assert!(longest < TIMEOUT, "the wire was silent for {longest:?}");
    }

    /// Of the first slot.
    pub fn largest_step(&self) -> u8 {
        self.heard.windows(2).map(|pair| pair[0].slots[1].abs_diff(pair[1].slots[1])).max().unwrap()
    }
}
