//! One tick: sources offer values, the highest holder of each joint wins, then come the crossfade, the
//! limits and the figure's address.
//!
//! The engine is pure. It has no clock, socket or unseeded randomness, and time is a count of ticks.

mod actor;
mod event;
mod holder;
mod joint_state;
mod playback;
mod playhead;
mod pose;
mod stage;
mod stream;
#[cfg(test)]
mod tests;
mod universe;
mod view;

use std::collections::VecDeque;
use std::sync::Arc;

pub use event::{Event, Refusal};
pub use playback::{Adjustment, Cue, Part, Play, SessionId};
pub use pose::Pose;
pub use stream::ConsoleId;
pub use view::{FigureView, HeldBy, PlaybackView};

use crate::model::{Figure, FigureId, Slots, Universe};
use playback::Playbacks;
use stage::Stage;
use stream::Streams;

pub const TICK_MS: u64 = 20;

/// After more than 100 ms without a tick, a figure is too far behind to jump to where it should be.
const LONGEST_UNEASED_GAP: u64 = 100 / TICK_MS;

/// Rounds up, so that nothing is shorter than was asked for.
fn ticks_in(milliseconds: u32) -> u32 {
    milliseconds.div_ceil(TICK_MS as u32)
}

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// How many ticks a `step` joint keeps a new value at least, so that a slower wire cannot miss it.
    pub shortest_pulse: u8,
}

impl Default for Config {
    fn default() -> Self {
        Self { shortest_pulse: 1 }
    }
}

pub struct Engine {
    tick: u64,
    stage: Stage,
    streams: Streams,
    playbacks: Playbacks,
}

impl Engine {
    pub fn new(config: Config) -> Self {
        Self {
            tick: 0,
            stage: Stage::new(config),
            streams: Streams::default(),
            playbacks: Playbacks::default(),
        }
    }

    /// Works out the next frame. `elapsed` is 1, or more if ticks were missed.
    pub fn step(&mut self, elapsed: u64) {
        self.tick += elapsed;
        if elapsed > LONGEST_UNEASED_GAP {
            self.stage.refade_all();
        }
        self.playbacks.offer(elapsed, &mut self.stage);
        self.streams.offer(self.tick, &mut self.stage);
        self.stage.step();
    }

    /// The live universes in rising order, as of the last step.
    pub fn frames(&self) -> impl Iterator<Item = (Universe, &Slots)> {
        self.stage.frames()
    }

    /// What has happened and has not been taken yet, oldest first.
    pub fn events(&mut self) -> &mut VecDeque<Event> {
        &mut self.stage.events
    }

    /// Adds a figure, or replaces it while it goes on with what it is doing.
    pub fn cast(&mut self, figure: Arc<Figure>) {
        self.stage.cast(figure);
    }

    pub fn dismiss(&mut self, figure: &FigureId) {
        self.stage.dismiss(figure);
    }

    /// Stages a live frame for the next step.
    pub fn stream(
        &mut self,
        console: ConsoleId,
        figure: &FigureId,
        universe: Universe,
        frame: &[u8],
    ) -> Result<(), Refusal> {
        let actor = self.stage.enter(figure, universe)?;
        self.streams.stage(console, actor, frame, self.tick)
    }

    /// Lets go of a figure at once, where silence would take a second.
    pub fn end_stream(&mut self, console: ConsoleId, figure: &FigureId, universe: Universe) {
        if let Some(actor) = self.stage.find(figure, universe) {
            self.streams.end(console, actor);
        }
    }

    /// Starts an animation on the next step.
    pub fn play(&mut self, play: &Play) -> Result<(), Refusal> {
        self.playbacks.start(play, &mut self.stage)
    }

    pub fn adjust(&mut self, session: SessionId, adjustment: Adjustment) -> Result<PlaybackView, Refusal> {
        self.playbacks.adjust(session, adjustment, &mut self.stage)
    }

    pub fn end(&mut self, session: SessionId) -> Result<(), Refusal> {
        match self.playbacks.cancel_where(&mut self.stage, |playback| playback.session == session) {
            0 => Err(Refusal::NoSuchPlayback(session)),
            _ => Ok(()),
        }
    }

    /// Takes a universe off the wire, until a figure is next stored or driven there.
    pub fn terminate(&mut self, universe: Universe) -> Result<(), Refusal> {
        self.stage.terminate(universe)?;
        self.streams.end_where(&self.stage, |actor| actor.universe == Some(universe));
        self.playbacks.cancel_where(&mut self.stage, |playback| playback.plays_only_on(universe));
        Ok(())
    }

    /// Ends everything and freezes every figure where it is, until [`Self::reset`].
    pub fn stop(&mut self) {
        self.playbacks.cancel_where(&mut self.stage, |_| true);
        self.streams.end_where(&self.stage, |_| true);
        self.stage.freeze();
    }

    pub fn reset(&mut self) {
        self.stage.thaw();
    }

    pub fn is_stopped(&self) -> bool {
        self.stage.is_frozen()
    }

    pub fn poses(&self) -> Vec<Pose> {
        self.stage.poses()
    }

    /// Puts a figure where an earlier run left it. Unless stopped, it then eases to rest.
    pub fn restore(&mut self, pose: &Pose) {
        self.stage.restore(pose);
    }
}
