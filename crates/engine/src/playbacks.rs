//! Everything that plays animations, and how each makes way for another.

use std::sync::Arc;

use menagerie_model::{FigureId, Universe, limits};

use super::actor::Actor;
use super::holder::{Holder, Layer};
use super::playback::{Playback, Role, Tick, wait_for};
use super::playhead::Playhead;
use super::rota::Rota;
use super::stage::Stage;
use super::{Adjustment, Cue, Event, Play, PlaybackView, PlaylistView, Refusal, Repertoire, SessionId};

/// How many playbacks ahead of the one that is playing each level of pointers is followed.
const PREFETCH_DISTANCES: [usize; 5] = [6, 5, 4, 3, 1];

#[derive(Default)]
pub struct Playbacks {
    /// The highest holder first, so that idle can see whether anything else wants its creature.
    /// Boxed, so that an ended one leaves in an event without an allocation.
    #[expect(clippy::vec_box)]
    running: Vec<Box<Playback>>,
    /// The universes of the interrupts that are running, each with its interrupt.
    interrupted: Vec<(Universe, Holder)>,
}

/// The universes on which a cue has creatures, and so on which it is in a playlist's way.
fn creature_universes(cue: &Cue) -> impl Iterator<Item = Universe> {
    cue.places().filter(|(figure, _)| matches!(figure, FigureId::Creature(_))).map(|(_, universe)| universe)
}

fn is_playlist_on(playback: &Playback, wanted: Universe) -> bool {
    matches!(playback.role, Role::Playlist { universe, .. } if universe == wanted)
}

impl Playbacks {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Playback> {
        self.running.iter().map(Box::as_ref)
    }

    pub fn find(&self, holder: Holder) -> Option<&Playback> {
        Some(&self.running[self.running.binary_search_by(|playback| holder.cmp(&playback.holder)).ok()?])
    }

    fn add(&mut self, playback: Box<Playback>) {
        self.running.insert(self.running.partition_point(|other| other.holder > playback.holder), playback);
    }

    /// Brings every figure of these cues onto its universe, or none.
    fn admit<'a>(
        &self,
        cues: impl Iterator<Item = &'a Cue> + Clone,
        stage: &mut Stage,
    ) -> Result<(), Refusal> {
        Refusal::check_room("playbacks", self.running.len(), limits::PLAYBACKS)?;
        stage.check_entry(cues.clone().flat_map(Cue::places))?;
        cues.flat_map(Cue::places).try_for_each(|(figure, universe)| stage.enter(figure, universe).map(drop))
    }

    pub fn start(&mut self, play: &Play, role: Role, lead_in: u32, stage: &mut Stage) -> Result<(), Refusal> {
        stage.latch().check(
            play.cue
                .places()
                .map(|(figure, _)| figure)
                .filter(|figure| matches!(figure, FigureId::Creature(_))),
        )?;
        stage.arms.check(play.cue.robots())?;
        let duration_ms = play.cue.animation.duration_ms();
        if play.start_ms >= duration_ms {
            return Err(Refusal::PastTheEnd { field: "start_ms", duration_ms });
        }
        self.admit([play.cue.as_ref()].into_iter(), stage)?;
        let mut playback = Playback::new(role, stage);
        let wait = play.wait.unwrap_or_else(|| wait_for(&play.cue, lead_in));
        let playhead = Playhead::new(play.start_ms, play.speed, play.looping, wait);
        playback.begin(play.session, play.cue.clone(), playhead, stage);
        if let Some(interrupt) = play.interrupt {
            for universe in creature_universes(&play.cue).chain(interrupt.universe) {
                if !self.interrupted.contains(&(universe, playback.holder)) {
                    self.interrupted.push((universe, playback.holder));
                    self.cancel_where(stage, |other| !interrupt.resume && is_playlist_on(other, universe));
                }
            }
        }
        self.add(playback);
        Ok(())
    }

    /// Takes the place of the universe's playlist, if it has one.
    pub fn start_playlist(
        &mut self,
        universe: Universe,
        clips: &Arc<Repertoire>,
        seed: u64,
        stage: &mut Stage,
    ) -> Result<(), Refusal> {
        stage.latch().check(std::iter::empty())?;
        self.admit(clips.clips.iter().map(|clip| clip.cue.as_ref()), stage)?;
        self.cancel_where(stage, |playback| is_playlist_on(playback, universe));
        self.add(Playback::new(
            Role::Playlist { universe, rota: Rota::new(clips.clone(), seed), finishing: false },
            stage,
        ));
        Ok(())
    }

    /// Does nothing if another playlist, or none, runs there by now.
    pub fn update_playlist(&mut self, universe: Universe, clips: &Arc<Repertoire>, stage: &mut Stage) {
        let is_it = |playback: &Playback| {
            playback
                .playlist()
                .is_some_and(|view| view.universe == universe && view.playlist.as_ref() == Some(&clips.id))
        };
        let Some(playback) = self.running.iter_mut().find(|playback| is_it(playback)) else { return };
        for (figure, universe) in clips.clips.iter().flat_map(|clip| clip.cue.places()) {
            // A figure that finds no room sits its clips out.
            let _ = stage.find(figure, universe).map_or_else(|| stage.enter(figure, universe), Ok);
        }
        playback.replace_repertoire(clips.clone(), stage);
    }

    pub fn playlist_on(&self, universe: Universe) -> Option<Holder> {
        self.iter().find(|playback| is_playlist_on(playback, universe)).map(|playback| playback.holder)
    }

    pub fn stop_playlist(&mut self, universe: Universe, let_finish: bool, stage: &mut Stage) {
        for playback in self.running.iter_mut().filter(|playback| is_playlist_on(playback, universe)) {
            let is_mid_clip = playback.playlist().is_some_and(|view| view.animation.is_some());
            if let (Role::Playlist { finishing, .. }, true) = (&mut playback.role, let_finish && is_mid_clip)
            {
                *finishing = true;
                return;
            }
        }
        self.cancel_where(stage, |playback| is_playlist_on(playback, universe));
    }

    /// With `None` the creature stops idling, and stays where it is.
    pub fn set_idle(
        &mut self,
        creature: &FigureId,
        idle: Option<(Universe, &Arc<Repertoire>)>,
        seed: u64,
        stage: &mut Stage,
    ) {
        let home = |playback: &Playback| match &playback.role {
            Role::Idle { figure, universe, .. } if figure == creature => Some(*universe),
            _ => None,
        };
        let wanted_home = idle.map(|(universe, _)| universe);
        self.cancel_where(stage, |playback| home(playback).is_some_and(|home| Some(home) != wanted_home));
        let Some((universe, clips)) = idle else { return };
        match self.running.iter_mut().find(|playback| home(playback).is_some()) {
            Some(playback) => playback.replace_repertoire(clips.clone(), stage),
            None => {
                let role =
                    Role::Idle { figure: creature.clone(), universe, rota: Rota::new(clips.clone(), seed) };
                self.add(Playback::new(role, stage));
            }
        }
    }

    fn with_session(&mut self, session: SessionId) -> Result<&mut Playback, Refusal> {
        let found = self.running.iter_mut().find(|playback| playback.session() == Some(session));
        found.map(Box::as_mut).ok_or(Refusal::NoSuchPlayback(session))
    }

    pub fn adjust(
        &mut self,
        session: SessionId,
        change: Adjustment,
        stage: &mut Stage,
    ) -> Result<PlaybackView, Refusal> {
        let playback = self.with_session(session)?;
        playback.adjust(change, stage)?;
        playback.view().ok_or(Refusal::NoSuchPlayback(session))
    }

    /// A playlist or an idle goes on with its next clip.
    pub fn end(&mut self, session: SessionId, stage: &mut Stage) -> Result<(), Refusal> {
        let playback = self.with_session(session)?;
        if playback.is_rota() {
            playback.cut(stage);
        } else {
            self.cancel_where(stage, |playback| playback.session() == Some(session));
        }
        Ok(())
    }

    /// Ends the plays whose creatures are all lost, or whose fixtures are if they have none, and that move no arm.
    pub fn cancel_confined_to(&mut self, stage: &mut Stage, is_lost: impl Fn(&FigureId, Universe) -> bool) {
        self.cancel_where(stage, |playback| {
            let is_confined = |cue: &Arc<Cue>| {
                let has_creatures = creature_universes(cue).next().is_some();
                let mut leads = cue
                    .places()
                    .filter(|(figure, _)| !has_creatures || matches!(figure, FigureId::Creature(_)));
                !cue.parts.is_empty()
                    && cue.arms.is_empty()
                    && leads.all(|(figure, universe)| is_lost(figure, universe))
            };
            !playback.is_rota() && playback.cue().is_some_and(is_confined)
        });
    }

    /// A playlist goes on, with the clips that do not need the robot.
    pub fn end_those_moving(&mut self, robot: &FigureId, stage: &mut Stage) {
        let moves_it = |playback: &Playback| {
            playback.cue().is_some_and(|cue| cue.robots().any(|other| other.id == *robot))
        };
        let rotas = self.running.iter_mut().filter(|playback| playback.is_rota() && moves_it(playback));
        rotas.for_each(|playback| playback.cut(stage));
        self.cancel_where(stage, moves_it);
    }

    /// Ends playbacks where they are.
    pub fn cancel_where(&mut self, stage: &mut Stage, is_cancelled: impl Fn(&Playback) -> bool) {
        for playback in self.running.extract_if(.., |playback| is_cancelled(playback)) {
            retire(playback, &mut self.interrupted, stage);
        }
    }

    /// The first tick of one that has just been started, which cannot be its last.
    pub fn offer_newest_of(&mut self, layer: Layer, tick: &mut Tick) {
        if let Some(playback) = self.running.iter_mut().find(|playback| playback.holder.is_on(layer)) {
            playback.offer(tick);
        }
    }

    pub fn offer(&mut self, tick: &mut Tick) {
        let (mut index, is_crowded) = (0, self.running.len() > PREFETCH_DISTANCES[0]);
        while index < self.running.len() {
            for (depth, ahead) in PREFETCH_DISTANCES.into_iter().enumerate().filter(|_| is_crowded) {
                self.running.get(index + ahead).inspect(|coming| coming.prefetch(depth, tick.stage));
            }
            let playback = &mut self.running[index];
            let (must_wait, is_finishing) = match &playback.role {
                Role::Playlist { universe, finishing, .. } => {
                    (self.interrupted.iter().any(|(other, _)| other == universe), *finishing)
                }
                Role::Idle { figure, universe, .. } => {
                    let actor = tick.stage.find(figure, *universe).and_then(|key| tick.stage.actor(key));
                    let is_free = actor.is_some_and(Actor::is_unclaimed) && tick.stage.is_live(*universe);
                    (!is_free || tick.stage.is_parked(), false)
                }
                Role::Play | Role::Interrupt | Role::Backing => (false, false),
            };
            if must_wait {
                playback.cut(tick.stage);
                tick.sounds.end_those_of(playback.holder);
            }
            let goes_on = if must_wait { !is_finishing } else { playback.offer(tick) };
            if goes_on {
                index += 1;
            } else {
                retire(self.running.remove(index), &mut self.interrupted, tick.stage);
            }
        }
    }
}

fn retire(playback: Box<Playback>, interrupted: &mut Vec<(Universe, Holder)>, stage: &mut Stage) {
    interrupted.retain(|(_, holder)| *holder != playback.holder);
    let ended = playback.playlist().map(|view| PlaylistView { playlist: None, animation: None, ..view });
    stage.events.extend(ended.map(Event::Playlist));
    stage.events.push_back(Event::Ended(playback));
}
