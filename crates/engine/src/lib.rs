//! One tick: sources offer values, the highest holder of each joint wins, then come the crossfade, the
//! limits and the figure's address.
//!
//! The engine is pure. It has no clock, socket or unseeded randomness, and time is a count of ticks.

mod activity;
mod actor;
mod arm;
mod arms;
mod canvas;
mod closing;
mod cue;
mod escort;
mod event;
mod holder;
mod joint_state;
mod lamps;
mod latch;
mod limit_hits;
mod lockstep;
mod motion_cue;
mod moves;
mod overlay;
mod playback;
mod playbacks;
mod player;
mod playhead;
mod plays;
mod pose;
mod posture;
mod prefetch;
mod queue;
mod relays;
mod robots;
mod rota;
mod sequence;
mod sounds;
mod stage;
mod stream;
mod take;
#[cfg(test)]
mod tests;
mod universe;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

pub use activity::Activity;
pub use arm::{OffsetFault, Unfit};
pub use cue::{ArmPart, Choice, Cue, Part, Repertoire};
pub use event::{Event, Refusal};
pub use latch::Latch;
pub use limit_hits::Limit;
pub use motion_cue::{ArmRoute, Column, CreatureRoute, MotionCue};
pub use playback::{Adjustment, Interrupt, Play, SessionId};
pub use player::{PlayerChange, PlayerCommand, PlayerState, PlayerView};
pub use pose::Pose;
pub use queue::{Halt, MoveState, QueueView, Submission};
pub use robots::RobotView;
pub use sequence::{
    Block, Body, Deed, Failure, Floor, Happening, LaneKind, MoveList, Rider, Scenery, Script, ScriptStep,
    SequenceView, SignalUse, Test, Watcher, displacement,
};
pub use sounds::{Sounding, VoiceId};
pub use stream::{ConsoleId, SlotSet};
pub use take::{Reel, Take};
pub use view::{FigureView, HeldBy, PlaybackView, PlaylistView};

pub use menagerie_model::TICK_MS;

use menagerie_model::{Figure, FigureId, Look, Slots, Sway, Universe};
use menagerie_motion::Lookout;

use holder::Holder;
use lamps::Lamps;
use playback::Tick;
use playbacks::Playbacks;
use player::Player;
use sequence::{Sequencer, Signals};
use sounds::FreeSounds;
use stage::Stage;
use stream::Streams;

pub const TICK_SECONDS: f64 = TICK_MS as f64 / 1000.0;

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
    /// For a bake: every robot does as it is told, and the clock waits while a move is planned.
    pub is_rehearsal: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { shortest_pulse: 1, is_rehearsal: false }
    }
}

pub struct Engine {
    tick: u64,
    /// How many ticks a sound needs before it can be heard.
    lead_in: u32,
    stage: Stage,
    streams: Streams,
    lamps: Lamps,
    playbacks: Playbacks,
    player: Player,
    queues: BTreeMap<FigureId, queue::Queue>,
    lookout: Lookout,
    /// `None` only while it is at work.
    sequencer: Option<Box<Sequencer>>,
    signals: Signals,
    floor: Floor,
    /// The place among the signals of each lane that the floor writes.
    lanes: Vec<usize>,
    relays: relays::Relays,
    /// The creatures whose present overlay a sequence has set, with its mark.
    overlay_owners: BTreeMap<FigureId, Holder>,
    is_rehearsal: bool,
    /// Robots on their way to their `home`.
    going_home: Vec<(FigureId, Holder)>,
    sounds: FreeSounds,
    takes: Vec<Take>,
}

impl Engine {
    pub fn new(config: Config) -> Self {
        Self {
            tick: 0,
            lead_in: 0,
            stage: Stage::new(config),
            streams: Streams::default(),
            lamps: Lamps::default(),
            playbacks: Playbacks::default(),
            player: Player::default(),
            queues: BTreeMap::new(),
            lookout: Lookout::default(),
            sequencer: Some(Box::default()),
            signals: Signals::default(),
            floor: Floor::default(),
            lanes: Vec::new(),
            relays: relays::Relays::default(),
            overlay_owners: BTreeMap::new(),
            is_rehearsal: config.is_rehearsal,
            going_home: Vec::new(),
            sounds: FreeSounds::default(),
            takes: Vec::new(),
        }
    }

    /// Works out the next frame. `elapsed` is 1, or more if ticks were missed.
    pub fn step(&mut self, elapsed: u64) {
        self.tick += elapsed;
        self.stage.prefetch_actors();
        if elapsed > LONGEST_UNEASED_GAP {
            self.stage.refade_all();
        }
        self.check_robots(elapsed);
        self.sounds.advance(elapsed);
        self.streams.offer(self.tick, &mut self.stage);
        self.lamps.offer(elapsed, &mut self.stage);
        // Playbacks go from the highest down, so only the other sources' claims must be known beforehand.
        self.claim_for_queues();
        self.claim_for_sequences();
        self.player.claim(&mut self.stage);
        self.playbacks.offer(&mut Tick {
            elapsed,
            lead_in: self.lead_in,
            stage: &mut self.stage,
            sounds: &mut self.sounds,
        });
        self.player.offer(elapsed, &mut self.stage);
        self.lead_home();
        self.lead_queues();
        self.scan(elapsed);
        self.stage.step();
        self.guard_arms();
        self.capture(elapsed);
        self.report_activity();
    }

    /// The sounds that are playing or about to, those that matter most first.
    pub fn sounds(&self) -> impl Iterator<Item = Sounding> {
        self.playbacks.iter().flat_map(playback::Playback::sounds).chain(self.sounds.iter().rev().cloned())
    }

    /// How long the sound device needs to make a sound heard. An animation with sound waits that long.
    pub fn set_lead_in(&mut self, milliseconds: u32) {
        self.lead_in = ticks_in(milliseconds);
    }

    /// Changes [`Config::shortest_pulse`], which follows the slowest output.
    pub fn set_shortest_pulse(&mut self, ticks: u8) {
        self.stage.config.shortest_pulse = ticks;
    }

    /// The universes to send, in rising order, as of the last step.
    pub fn frames(&self) -> impl Iterator<Item = (Universe, &Slots)> {
        self.stage.frames()
    }

    /// What has happened and has not been taken yet, oldest first.
    pub fn events(&mut self) -> &mut VecDeque<Event> {
        &mut self.stage.events
    }

    /// Adds a figure, or replaces it while it goes on with what it is doing.
    pub fn cast(&mut self, figure: Arc<Figure>) {
        if let Some(old) =
            self.stage.creature(&figure.id).filter(|old| (old.home, &old.name) != (figure.home, &figure.name))
        {
            self.lamps.part_from(old);
        }
        if !self.stage.creature(&figure.id).is_some_and(|old| overlay::outlasts_edit(old, &figure)) {
            self.overlay_owners.remove(&figure.id);
        }
        self.lamps.cast(&figure);
        self.relays.cast(&figure, &mut self.signals);
        self.stage.cast(figure);
    }

    pub fn dismiss(&mut self, figure: &FigureId) {
        self.playbacks.set_idle(figure, None, 0, &mut self.stage);
        self.stage.creature(figure).into_iter().for_each(|creature| self.lamps.part_from(creature));
        self.lamps.dismiss(figure);
        self.relays.dismiss(figure);
        self.overlay_owners.remove(figure);
        self.stage.dismiss(figure);
    }

    /// Takes the place of a creature's stored overlay, until that is edited. With `None` it fades out.
    pub fn set_overlay(&mut self, creature: &FigureId, sway: Option<&Arc<Sway>>) {
        self.overlay_owners.remove(creature);
        self.stage.set_overlay(creature, sway);
    }

    /// Stages a live frame for the next step.
    pub fn stream_part(
        &mut self,
        console: ConsoleId,
        figure: &FigureId,
        universe: Universe,
        frame: &[u8],
        skipped: SlotSet,
    ) -> Result<(), Refusal> {
        self.stage.latch().check([figure].into_iter())?;
        let actor = self.stage.enter(figure, universe)?;
        self.streams.stage(console, actor, frame, skipped, self.tick, &mut self.stage)
    }

    /// Lets go of a figure at once, where silence would take a second.
    pub fn end_stream(&mut self, console: ConsoleId, figure: &FigureId, universe: Universe) {
        if let Some(actor) = self.stage.find(figure, universe) {
            self.streams.end(console, actor);
        }
    }

    /// Runs a pattern on a fixture. False if live values are in its way.
    pub fn show_look(
        &mut self,
        fixture: &FigureId,
        look: &Look,
        stop_after_ms: Option<u32>,
    ) -> Result<bool, Refusal> {
        self.lamps.show(fixture, look, stop_after_ms, None, &mut self.stage)
    }

    pub fn set_live(
        &mut self,
        fixture: &FigureId,
        values: &[(u16, u8)],
        timeout_ms: u32,
    ) -> Result<(), Refusal> {
        self.lamps.set_live(fixture, values, timeout_ms, &mut self.stage)
    }

    pub fn release_look(&mut self, fixture: &FigureId) {
        self.lamps.release(fixture, &mut self.stage);
    }

    /// Takes a universe off the wire, until a figure is next stored or driven there.
    pub fn terminate(&mut self, universe: Universe) -> Result<(), Refusal> {
        self.stage.terminate(universe)?;
        self.streams.end_where(&self.stage, |actor| actor.universe == Some(universe));
        self.lamps.cancel_where(|fixture| fixture.home == Some(universe));
        self.stop_playlist(universe, false);
        self.playbacks.cancel_confined_to(&mut self.stage, |_, other| other == universe);
        Ok(())
    }

    pub fn poses(&self) -> Vec<Pose> {
        self.stage.poses()
    }

    /// Puts a universe as an earlier run left it. Its figures then ease to rest, unless they are stopped.
    pub fn restore(&mut self, pose: &Pose) {
        self.stage.restore(pose);
    }

    /// Has a universe's figures ease from what receivers hold, which is not what it last gave.
    pub fn go_on_from(&mut self, universe: Universe, slots: impl Iterator<Item = Option<u8>>) {
        self.stage.go_on_from(universe, slots);
    }
}
