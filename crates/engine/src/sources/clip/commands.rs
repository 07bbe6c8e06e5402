//! Starts, steers and ends plays, playlists and idles.

use std::sync::Arc;

use menagerie_model::{FigureId, Id, Speed, Universe, limits};

use super::arm_sync::ArmSync;
use super::playhead::Playhead;
use super::{ClipSource, PlaybackView, PlaylistView, Role, SessionId};
use crate::rig::Rig;
use crate::sources::{End, Layer, Scope, SourceId, Sources, Targets};
use crate::{ClipItem, ClipList, Cue, Engine, Op, Refusal, StopCount, StopScope, TICK_MS, stride};

pub struct Play {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub looping: bool,
    pub speed: Speed,
    pub start_ms: u64,
    /// Exactly how many ticks pass before the first frame. By default, as many as the sound needs.
    pub wait: Option<u32>,
    pub interrupt: Option<Interrupt>,
}

impl Play {
    /// Has the first frame come in the first tick that is at least this long after the next. If that time has passed,
    /// the play starts where it would be by now.
    pub fn start_in(&mut self, nanoseconds: i64) -> Result<(), Refusal> {
        let (tick, duration_ms) = (stride(Speed::NORMAL), self.cue.duration_ms());
        let ticks = nanoseconds.saturating_add(tick - 1).div_euclid(tick);
        self.wait = Some(ticks.try_into().unwrap_or(0));
        if ticks < 0 && self.start_ms < duration_ms {
            self.start_ms += self.speed.nanoseconds_in(TICK_MS) * ticks.unsigned_abs() / 1_000_000;
            if self.start_ms >= duration_ms && !self.looping {
                return Err(Refusal::PastTheEnd { field: "start_at", duration_ms });
            }
            self.start_ms %= duration_ms;
        }
        Ok(())
    }
}

/// A play that the playlist of its universe makes way for.
#[derive(Clone, Copy)]
pub struct Interrupt {
    /// The universe that the request named. Those on which the play has creatures make way too.
    pub universe: Option<Universe>,
    /// Whether the playlist goes on afterwards.
    pub resume: bool,
}

/// Stops every playlist that matches what is given.
pub struct PlaylistStop {
    pub playlist: Option<Id>,
    pub universe: Option<Universe>,
    /// Lets the present clip finish.
    pub finish: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustment {
    pub paused: Option<bool>,
    pub speed: Option<Speed>,
    pub position_ms: Option<u64>,
}

/// Leaves out the clips that have lost a figure since the list was built, as building it now would. A step's list is as
/// old as its sequence's start. A list with nothing left is refused.
fn playable(list: &Arc<ClipList>, rig: &Rig) -> Result<Arc<ClipList>, Refusal> {
    let loss = |clip: &ClipItem| {
        rig.check_entry(clip.cue.places()).err().filter(|it| matches!(it, Refusal::NoSuchFigure(_)))
    };
    let Some(refusal) = list.clips.iter().find_map(loss) else { return Ok(list.clone()) };
    let clips = Vec::from_iter(list.clips.iter().filter(|clip| loss(clip).is_none()).cloned());
    if clips.is_empty() {
        return Err(refusal);
    }
    Ok(Arc::new(ClipList { id: list.id.clone(), clips, ..**list }))
}

impl Sources {
    /// Brings every figure of these cues onto its universe, or none.
    fn admit<'a>(&self, cues: impl Iterator<Item = &'a Cue> + Clone, rig: &mut Rig) -> Result<(), Refusal> {
        Refusal::check_room("playbacks", self.all::<ClipSource>().count(), limits::PLAYBACKS)?;
        rig.enter_all(cues.flat_map(Cue::places))
    }

    pub fn play(&mut self, play: &Play, rig: &mut Rig) -> Result<SourceId, Refusal> {
        self.play_as(if play.interrupt.is_some() { Role::Interrupt } else { Role::Play }, play, rig)
    }

    /// Starts the animation that plays along with a take.
    pub fn play_backing(&mut self, play: &Play, rig: &mut Rig) -> Result<SourceId, Refusal> {
        self.play_as(Role::Backing, play, rig)
    }

    fn play_as(&mut self, role: Role, play: &Play, rig: &mut Rig) -> Result<SourceId, Refusal> {
        let creatures = play.cue.places().filter(|(figure, _)| matches!(figure, FigureId::Creature(_)));
        rig.latch().check(creatures.clone().map(|(figure, _)| figure))?;
        rig.arms.check(play.cue.robots())?;
        let duration_ms = play.cue.duration_ms();
        if play.start_ms >= duration_ms {
            return Err(Refusal::PastTheEnd { field: "start_ms", duration_ms });
        }
        self.admit([play.cue.as_ref()].into_iter(), rig)?;
        if play.looping && role != Role::Backing {
            play.cue.prepare_to_loop();
            // An older loop would run on unseen underneath, and keep its copy of the frames.
            while let Some(older) = self.find(|source: &ClipSource| source.is_loop_of(&play.cue)) {
                self.end(Scope::Source(older), End::Replaced, rig);
            }
        }
        let (id, mut source) = (rig.new_source_id(Layer::Foreground), ClipSource::new(role, None));
        let wait = play.wait.unwrap_or(play.cue.wait(rig.lead_in));
        source.begin(
            id,
            play.session,
            play.cue.clone(),
            Playhead::new(play.start_ms, play.speed, play.looping, wait),
            rig,
        );
        if let Some(interrupt) = play.interrupt {
            for universe in creatures.map(|(_, universe)| universe).chain(interrupt.universe) {
                if !rig.interrupted.contains(&(universe, id)) {
                    rig.interrupted.push((universe, id));
                    if let Some(playlist) = self.playlist_on(universe).filter(|_| !interrupt.resume) {
                        if let Some(sound) =
                            self.get(playlist).and_then(|it: &ClipSource| it.fading_sound(playlist, rig))
                        {
                            // With every voice taken, it is cut short.
                            let _ = self.start_sound(sound, rig);
                        }
                        self.end(Scope::Source(playlist), End::Replaced, rig);
                    }
                }
            }
        }
        Ok(self.start(id, source))
    }

    /// Takes the place of the universe's playlist, if it has one.
    pub fn start_playlist(
        &mut self,
        universe: Universe,
        clips: &Arc<ClipList>,
        seed: u64,
        rig: &mut Rig,
    ) -> Result<SourceId, Refusal> {
        rig.latch().check([])?;
        let clips = &playable(clips, rig)?;
        self.admit(clips.clips.iter().map(|clip| clip.cue.as_ref()), rig)?;
        if let Some(old) = self.playlist_on(universe) {
            self.end(Scope::Source(old), End::Replaced, rig);
        }
        let playlist = ClipSource::new(Role::Playlist(universe), Some((clips, seed)));
        Ok(self.start(rig.new_source_id(Layer::Playlist), playlist))
    }

    pub fn stop_playlist(&mut self, universe: Universe, let_finish: bool, rig: &mut Rig) {
        let Some((id, playlist)) = self.clip_mut(|source| source.role == Role::Playlist(universe)) else {
            return;
        };
        if let_finish && playlist.clip.as_ref().is_some_and(|clip| clip.begun) {
            return rig.spend(playlist.picker.take().map(Arc::<super::ClipPicker>::from));
        }
        self.end(Scope::Source(id), End::Cancelled, rig);
        if !let_finish {
            self.end(Scope::OwnedBy(id), End::Cancelled, rig);
        }
    }

    /// Also voids the starts that are still loading.
    pub fn stop_playlists(&mut self, stop: &PlaylistStop, count: StopCount, rig: &mut Rig) {
        rig.stops.record(StopScope::Playlist(stop.playlist.clone(), stop.universe), count);
        for view in self.playlists() {
            let is_named = stop.playlist.is_none() || stop.playlist == view.playlist;
            if is_named && stop.universe.is_none_or(|universe| universe == view.universe) {
                self.stop_playlist(view.universe, stop.finish, rig);
            }
        }
    }

    fn playlists(&self) -> Vec<PlaylistView> {
        self.all::<ClipSource>().filter_map(|(_, source)| source.playlist()).collect()
    }

    fn playlist_on(&self, universe: Universe) -> Option<SourceId> {
        self.find(|source: &ClipSource| source.role == Role::Playlist(universe))
    }

    fn clip_mut(&mut self, is_wanted: impl Fn(&ClipSource) -> bool) -> Option<(SourceId, &mut ClipSource)> {
        let id = self.find(is_wanted)?;
        Some((id, self.get_mut(id)?))
    }

    pub(super) fn with_session(
        &mut self,
        session: SessionId,
    ) -> Result<(SourceId, &mut ClipSource), Refusal> {
        self.clip_mut(|source| source.session() == Some(session)).ok_or(Refusal::NoSuchPlayback(session))
    }
}

impl Engine {
    /// Starts an animation on the next step, or after the lead-in if it has a sound.
    pub fn play(&mut self, play: &Play, asked_at: StopCount) -> Result<(), Refusal> {
        self.rig.check_start(Targets::Cue(&play.cue), asked_at)?;
        for (figure, universe) in play.cue.places().filter(|_| play.interrupt.is_some()) {
            if self.stream_on(figure, universe).is_some() {
                return Err(Refusal::Streaming(figure.clone()));
            }
        }
        self.sources.play(play, &mut self.rig).map(drop)
    }

    pub fn adjust(&mut self, session: SessionId, change: Adjustment) -> Result<PlaybackView, Refusal> {
        let (id, source) = self.sources.with_session(session)?;
        let clip = source.clip.as_mut().filter(|_| source.role != Role::Backing).ok_or(Refusal::Backing)?;
        if let Some(position_ms) = change.position_ms {
            let duration_ms = clip.cue.duration_ms();
            if position_ms > duration_ms {
                return Err(Refusal::PastTheEnd { field: "position_ms", duration_ms });
            }
            clip.playhead.seek(position_ms);
            ArmSync { id, cue: &clip.cue, arms: &mut self.rig.arms }.part();
            for key in &source.actors {
                if let Some(actor) = self.rig.actor_mut(*key) {
                    actor.refade(|holder| holder == id);
                }
            }
        }
        clip.playhead.paused = change.paused.unwrap_or(clip.playhead.paused);
        clip.playhead.speed = change.speed.unwrap_or(clip.playhead.speed);
        source.view().ok_or(Refusal::NoSuchPlayback(session))
    }

    /// Ends a clip. A playlist or an idle goes on with its next.
    pub fn end(&mut self, session: SessionId) -> Result<(), Refusal> {
        match self.sources.with_session(session)? {
            (_, source) if source.list_id.is_some() => source.cut(&mut self.rig),
            (id, _) => self.cancel(id),
        }
        Ok(())
    }

    pub fn start_playlist(
        &mut self,
        universe: Universe,
        clips: &Arc<ClipList>,
        seed: u64,
        asked_at: StopCount,
    ) -> Result<(), Refusal> {
        self.rig.check_start(Targets::Nothing, asked_at)?;
        self.rig.stops.check(StopScope::Universe(universe), asked_at)?;
        for (playlist, place) in
            [(Some(&clips.id), Some(universe)), (Some(&clips.id), None), (None, Some(universe)), (None, None)]
        {
            self.rig.stops.check(StopScope::Playlist(playlist.cloned(), place), asked_at)?;
        }
        self.sources.start_playlist(universe, clips, seed, &mut self.rig).map(drop)
    }

    /// Does nothing if another playlist, or none, runs on the universe by now.
    pub fn update_playlist(&mut self, universe: Universe, clips: &Arc<ClipList>) {
        let is_it =
            |it: &ClipSource| it.role == Role::Playlist(universe) && it.list_id.as_ref() == Some(&clips.id);
        let Some((_, playlist)) = self.sources.clip_mut(is_it) else { return };
        for (figure, universe) in clips.clips.iter().flat_map(|clip| clip.cue.places()) {
            if self.rig.find(figure, universe).is_none() {
                // A figure that finds no room sits its clips out.
                let _ = self.rig.enter(figure, universe);
            }
        }
        playlist.replace_list(clips, &mut self.rig);
        self.report_interruptions(
            |op, _| matches!(op, Op::Playlist { clips: old, .. } if old.id == clips.id),
        );
    }

    pub fn stop_playlists(&mut self, stop: &PlaylistStop, count: StopCount) {
        self.sources.stop_playlists(stop, count, &mut self.rig);
    }

    pub fn stop_playlist(&mut self, universe: Universe, let_finish: bool) {
        self.sources.stop_playlist(universe, let_finish, &mut self.rig);
    }

    /// Sets what a creature plays on a universe whenever nothing else wants it. An idle outlasts a stop.
    pub fn set_idle(&mut self, creature: &FigureId, idle: Option<(Universe, &Arc<ClipList>)>, seed: u64) {
        let idle = idle.map(|(universe, clips)| (Role::Idle(Box::new(creature.clone()), universe), clips));
        let running =
            self.sources.clip_mut(|it| matches!(&it.role, Role::Idle(figure, _) if **figure == *creature));
        match (running, &idle) {
            (Some((_, old)), Some((role, clips))) if old.role == *role => {
                return old.replace_list(clips, &mut self.rig);
            }
            (Some((old, _)), _) => self.cancel(old),
            (None, _) => {}
        }
        if let Some((role, clips)) = idle {
            self.sources
                .start(self.rig.new_source_id(Layer::Idle), ClipSource::new(role, Some((clips, seed))));
        }
    }

    /// The clips that are playing, lowest first.
    pub fn playbacks(&self) -> Vec<PlaybackView> {
        self.sources.all::<ClipSource>().rev().filter_map(|(_, source)| source.view()).collect()
    }

    pub fn cue_of(&self, session: SessionId) -> Option<Arc<Cue>> {
        let mut clips = self.sources.all::<ClipSource>().filter_map(|(_, source)| source.clip.as_ref());
        clips.find(|clip| clip.session == session).map(|clip| clip.cue.clone())
    }

    pub fn playlists(&self) -> Vec<PlaylistView> {
        self.sources.playlists()
    }

    /// What each playlist draws its next clip from, oldest first. One that ends after its present clip is left out.
    pub fn playlist_clips(&self) -> Vec<(Universe, Arc<ClipList>)> {
        let clips = |(_, source): (_, &ClipSource)| {
            let Role::Playlist(universe) = source.role else { return None };
            Some((universe, source.picker.as_ref()?.list.clone()))
        };
        self.sources.all::<ClipSource>().rev().filter_map(clips).collect()
    }
}
