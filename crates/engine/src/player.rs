//! The motion player: it steps through a file's rows, and offers each to the figures that it is linked to.

use std::sync::Arc;

use menagerie_model::{FigureId, MotionFile};

use super::holder::{Holder, Layer};
use super::stage::Stage;
use super::{Engine, Event, MotionCue, Refusal, TICK_MS};

/// Times are rounded to nanoseconds, and a row that is missed by one is not missed.
const SLACK_NS: i64 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PlayerState {
    #[default]
    Stopped,
    Playing,
    Paused,
    Finished,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlayerCommand {
    Play,
    Pause,
    Stop,
}

/// Applied in this order.
#[derive(Default)]
pub struct PlayerChange {
    /// The inner `None` is an id that has no file.
    pub select: Option<Option<Arc<MotionCue>>>,
    pub time_scale: Option<f64>,
    pub command: Option<PlayerCommand>,
}

#[derive(Clone, Default)]
pub struct PlayerView {
    pub state: PlayerState,
    pub active: Option<Arc<MotionCue>>,
    pub time_ns: i64,
    /// A file and one of its rows. It stays through a stop and a change of file.
    pub output: Option<(Arc<MotionFile>, usize)>,
}

pub struct Player {
    view: PlayerView,
    /// It becomes the active one on a stop, or at the end of the file.
    selected: Option<Arc<MotionCue>>,
    stride_ns: i64,
    /// It outlasts the file's end until the arms have got there.
    holder: Option<Holder>,
    /// The file's first row has been offered.
    begun: bool,
}

fn stride(time_scale: f64) -> i64 {
    (time_scale * TICK_MS as f64 * 1e6).round() as i64
}

impl Default for Player {
    fn default() -> Self {
        Self {
            view: PlayerView::default(),
            selected: None,
            stride_ns: stride(1.0),
            holder: None,
            begun: false,
        }
    }
}

impl PlayerView {
    pub fn is_under_way(&self) -> bool {
        matches!(self.state, PlayerState::Playing | PlayerState::Paused)
    }

    /// The active file's first row at or after the player's time.
    pub fn row(&self) -> usize {
        let times = self.active.as_ref().map_or(&[][..], |cue| &cue.file.times);
        times.partition_point(|time| *time < self.time_ns - SLACK_NS).min(times.len().saturating_sub(1))
    }
}

impl Engine {
    pub fn player(&self) -> PlayerView {
        self.player.view.clone()
    }

    /// If the command is refused, the rest has still been written.
    pub fn change_player(&mut self, change: &PlayerChange) -> Result<(), Refusal> {
        let Self { player, stage, .. } = self;
        change.select.iter().for_each(|cue| player.select(cue.clone(), stage));
        player.stride_ns = change.time_scale.map_or(player.stride_ns, stride);
        match (change.command, player.view.state) {
            (Some(PlayerCommand::Play), PlayerState::Paused) => player.view.state = PlayerState::Playing,
            (Some(PlayerCommand::Play), PlayerState::Stopped | PlayerState::Finished) => {
                player.play(stage)?
            }
            (Some(PlayerCommand::Pause), PlayerState::Playing) => player.view.state = PlayerState::Paused,
            // It may still be taking its arms to a queued file's first row.
            (Some(PlayerCommand::Pause), PlayerState::Stopped) | (Some(PlayerCommand::Stop), _) => {
                player.stop(stage)
            }
            _ => {}
        }
        Ok(())
    }
}

impl Player {
    /// One of its own, for a source that must not disturb the show's.
    pub fn playing(cue: Arc<MotionCue>, stage: &mut Stage) -> Result<Self, Refusal> {
        let mut player = Self { selected: Some(cue), ..Self::default() };
        player.play(stage).map(|()| player)
    }

    pub fn holder(&self) -> Option<Holder> {
        self.holder
    }

    pub fn moves(&self, robot: &FigureId) -> bool {
        let mut routes = self.view.active.iter().flat_map(|cue| &cue.arms);
        self.holder.is_some() && routes.any(|route| route.mechanism.id == *robot)
    }

    /// Rewinds, and holds the output.
    pub fn stop(&mut self, stage: &mut Stage) {
        spend(std::mem::replace(&mut self.view.active, self.selected.clone()), stage);
        (self.view.state, self.view.time_ns, self.holder, self.begun) =
            (PlayerState::Stopped, 0, None, false);
    }

    fn is_same_id_selected(&self) -> bool {
        self.selected.as_ref().map(|cue| cue.id) == self.view.active.as_ref().map(|cue| cue.id)
    }

    fn select(&mut self, cue: Option<Arc<MotionCue>>, stage: &mut Stage) {
        spend(std::mem::replace(&mut self.selected, cue), stage);
        let stays_finished = self.view.state == PlayerState::Finished && self.is_same_id_selected();
        if !self.view.is_under_way() && !stays_finished {
            self.stop(stage);
        }
    }

    fn play(&mut self, stage: &mut Stage) -> Result<(), Refusal> {
        stage.latch().check(std::iter::empty())?;
        let Some(cue) = self.selected.clone().filter(|cue| cue.playable) else { return Ok(()) };
        let places = || cue.creatures.iter().map(|route| (&route.figure, route.universe));
        stage.arms.check(cue.arms.iter().map(|route| &route.mechanism))?;
        stage.check_entry(places())?;
        places().try_for_each(|(figure, universe)| stage.enter(figure, universe).map(drop))?;
        self.stop(stage);
        (self.view.state, self.holder) = (PlayerState::Playing, Some(stage.new_holder(Layer::Foreground)));
        Ok(())
    }

    /// To be called before other sources lead their arms.
    pub fn claim(&self, stage: &mut Stage) {
        let (Some(holder), Some(cue)) = (self.holder, &self.view.active) else { return };
        for route in &cue.arms {
            stage.arms.claim(&route.mechanism.id, holder);
        }
    }

    pub fn offer(&mut self, elapsed: u64, stage: &mut Stage) {
        let mut are_there = self.gather_arms(stage);
        if are_there && self.begun && self.view.state == PlayerState::Playing {
            self.advance(elapsed, stage);
            are_there = self.gather_arms(stage);
        }
        let (Some(holder), Some(cue)) = (self.holder, self.view.active.clone()) else { return };
        let is_first = are_there && !std::mem::replace(&mut self.begun, true);
        let index = self.view.row();
        let row = cue.file.rows.row(index);
        if let Some((old, _)) = self.view.output.replace((cue.file.clone(), index)) {
            spend(Some(old).filter(|old| !Arc::ptr_eq(old, &cue.file)), stage);
        }
        let mut is_over = are_there && !is_first && !self.view.is_under_way();
        for route in &cue.arms {
            if let Some(arm) = stage.arms.claim(&route.mechanism.id, holder).filter(|arm| arm.is_with(holder))
            {
                is_over &= !arm.is_moving();
                arm.chase(route.pose(row, arm.position_on_path()), route.span(arm.position_on_path()));
            }
        }
        let is_held = self.view.state == PlayerState::Paused || self.stride_ns == 0;
        for route in cue.creatures.iter().filter(|_| self.begun) {
            let Some(actor) = stage.find(&route.figure, route.universe).and_then(|key| stage.actor_mut(key))
            else {
                continue;
            };
            if is_over {
                actor.leave(holder, &[]);
            } else {
                actor
                    .offer_unless_held(holder, route.columns.len(), is_held, |joint| route.value(joint, row));
            }
        }
        self.holder = self.holder.filter(|_| !is_over);
    }

    /// Whether every arm that it holds is with it. The others approach the present row.
    fn gather_arms(&self, stage: &mut Stage) -> bool {
        let (Some(holder), Some(cue)) = (self.holder, &self.view.active) else { return false };
        let row = cue.file.rows.row(self.view.row());
        cue.arms.iter().fold(true, |are_there, route| {
            let missing = stage.arms.claim(&route.mechanism.id, holder).filter(|arm| !arm.is_with(holder));
            let is_paused = self.view.state == PlayerState::Paused;
            missing.is_none_or(|arm| !is_paused && arm.reach(&route.pose(row, arm.position_on_path())))
                && are_there
        })
    }

    fn advance(&mut self, elapsed: u64, stage: &mut Stage) {
        let Some(cue) = self.view.active.clone() else { return };
        let (times, ticks) = (&cue.file.times, if cue.arms.is_empty() { elapsed } else { 1 });
        let end = times.last().copied().unwrap_or(0);
        let time = self.view.time_ns.saturating_add(self.stride_ns.saturating_mul(ticks.cast_signed()));
        let is_unchanged = self.selected.as_ref().is_some_and(|selected| Arc::ptr_eq(selected, &cue));
        if time <= end + SLACK_NS {
            self.view.time_ns = time;
        } else if cue.file.looping && is_unchanged {
            self.view.time_ns = (time - 1).checked_rem(end).map_or(0, |left| left + 1);
        } else if self.view.row() + 1 < times.len() {
            // The last row gets its tick before anything else happens.
            self.view.time_ns = end;
        } else if self.is_same_id_selected() && !cue.file.looping {
            let mut arms = cue.arms.iter().filter_map(|route| stage.arms.get(&route.mechanism.id));
            let is_under_way = arms.any(|arm| arm.holder() == self.holder && arm.is_moving());
            self.view.state = if is_under_way { PlayerState::Playing } else { PlayerState::Finished };
            self.view.time_ns = end;
        } else {
            self.switch(stage);
        }
    }

    /// Goes to the selected file's first row, and plays on only if that file loops.
    fn switch(&mut self, stage: &mut Stage) {
        let holder = self.holder;
        self.stop(stage);
        if self.play(stage).is_err() || self.holder.is_none() {
            return;
        }
        // It keeps its rank, so that it takes nothing from a source that came after it.
        self.holder = holder;
        let (Some(holder), Some(cue)) = (holder, &self.view.active) else { return };
        stage.arms.iter_mut().for_each(|arm| arm.part_from(holder));
        for route in &cue.creatures {
            let actor = stage.find(&route.figure, route.universe).and_then(|key| stage.actor_mut(key));
            actor.into_iter().for_each(|actor| actor.restart(holder));
        }
        if !cue.file.looping {
            self.view.state = PlayerState::Stopped;
        }
    }
}

fn spend(old: Option<Arc<impl Send + Sync + 'static>>, stage: &mut Stage) {
    stage.events.extend(old.map(|old| Event::Spent(old)));
}
