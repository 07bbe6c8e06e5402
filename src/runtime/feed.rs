//! A wait-free slot for one console's frames for one figure, in which the latest replaces the one before.

use menagerie_engine::{ConsoleId, Engine, SlotSet, TICK_MS};
use menagerie_model::{FigureId, SLOTS, Slots, Universe};
use triple_buffer::{Input, Output, triple_buffer};

use super::Report;

/// A console that keeps being refused is told once a second.
const COMPLAINT_TICKS: u64 = 1000 / TICK_MS;

#[derive(Clone)]
struct Message {
    frame: Slots,
    length: usize,
    skipped: SlotSet,
    closed: bool,
}

/// The console's end. Dropping it lets go of the figure.
pub struct Feed {
    input: Input<Message>,
    latest: Message,
}

/// The frame thread's end.
pub struct FeedReader {
    output: Output<Message>,
    console: ConsoleId,
    figure: FigureId,
    universe: Universe,
    quiet_until: u64,
}

pub fn open(console: ConsoleId, figure: FigureId, universe: Universe) -> (Feed, Box<FeedReader>) {
    let latest = Message { frame: [0; SLOTS], length: 0, skipped: SlotSet::NONE, closed: false };
    let (input, output) = triple_buffer(&latest);
    (Feed { input, latest }, Box::new(FeedReader { output, console, figure, universe, quiet_until: 0 }))
}

impl Feed {
    pub fn send(&mut self, frame: &[u8], skipped: SlotSet) {
        // A short frame must not hide the tail of a longer one that no tick has seen yet.
        let unseen = if self.input.consumed() { 0 } else { self.latest.length };
        let length = frame.len().min(SLOTS);
        self.latest.frame[..length].copy_from_slice(&frame[..length]);
        (self.latest.length, self.latest.skipped) = (length.max(unseen), skipped);
        self.input.write(self.latest.clone());
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.latest.closed = true;
        self.send(&[], self.latest.skipped);
    }
}

impl FeedReader {
    /// Hands the engine a new frame, if there is one. Says whether the feed is still open.
    pub fn drain(&mut self, engine: &mut Engine, tick: u64, mut report: impl FnMut(Report)) -> bool {
        if !self.output.update() {
            return true;
        }
        let Message { frame, length, skipped, closed } = self.output.output_buffer();
        if *length > 0
            && let Err(refusal) =
                engine.stream_part(self.console, &self.figure, self.universe, &frame[..*length], *skipped)
            && tick >= self.quiet_until
        {
            self.quiet_until = tick + COMPLAINT_TICKS;
            let (console, figure, universe) = (self.console, self.figure.clone(), self.universe);
            report(Report::StreamRefused { console, figure, universe, refusal });
        }
        if *closed {
            engine.end_stream(self.console, &self.figure, self.universe);
        }
        !closed
    }
}
