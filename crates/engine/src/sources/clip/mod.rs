//! The source that plays animations: a single one, or clip after clip for a playlist or an idle.

mod arm_sync;
mod commands;
mod edit;
mod picker;
mod playhead;
mod sounds;

use std::sync::Arc;

pub use commands::{Adjustment, Interrupt, Play, PlaylistStop};
pub use edit::LoopEdit;
use menagerie_model::{FigureId, Id, Speed, Track, Universe};
use uuid::Uuid;

use super::{Description, End, Layer, Progress, Source, SourceId, Targets, Tick};
use crate::actor::ActorKey;
use crate::prefetch::prefetch;
use crate::rig::Rig;
use crate::{ClipList, Cue, Event, Fade, HeldBy, stride, ticks_in};
use arm_sync::ArmSync;
use picker::ClipPicker;
use playhead::{Moment, Playhead};

pub type SessionId = Uuid;

/// How many clips whose robots cannot move are passed over in one tick.
const MOST_SKIPPED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaybackKind {
    Play,
    Interrupt,
    Playlist,
    Idle,
}

pub struct PlaybackView {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub kind: PlaybackKind,
    pub position_ms: u64,
    pub speed: Speed,
    pub looping: bool,
    pub paused: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlaylistView {
    pub universe: Universe,
    /// `None` once the playlist has ended.
    pub playlist: Option<Id>,
    /// `None` between clips.
    pub animation: Option<Id>,
}

#[derive(PartialEq)]
enum Role {
    Play,
    Interrupt,
    /// Plays along with a take.
    Backing,
    Playlist(Universe),
    Idle(Box<FigureId>, Universe),
}

pub struct ClipSource {
    role: Role,
    /// Chooses what comes next. A single play has none, and nor has a playlist that ends after its present clip.
    picker: Option<Box<ClipPicker>>,
    /// The id of a playlist's document.
    list_id: Option<Id>,
    /// `None` while a playlist or an idle has nothing to play, or has made way.
    clip: Option<Clip>,
    clips_begun: u64,
    /// A clip's sound has outlasted it, and may still be playing.
    has_left_sound: bool,
    /// The gain of its sounds, which goes down while a higher play has all of its creatures.
    fade: Fade,
    /// One for each of the clip's parts.
    actors: Vec<ActorKey>,
}

struct Clip {
    session: SessionId,
    cue: Arc<Cue>,
    playhead: Playhead,
    /// The first frame has been offered.
    begun: bool,
    /// The clip loops, but its arms end elsewhere than they start, so each lap waits for them as the first did.
    restarts: bool,
    awaits_arm: bool,
    /// The clip has gone back to its start in this tick, to wait for its arms.
    has_restarted: bool,
}

impl Clip {
    fn loops(&self) -> bool {
        self.playhead.looping || self.restarts
    }

    /// Moves the time and the arms on. Gives `None` at the clip's end.
    fn advance(&mut self, tick: &mut Tick) -> Option<Moment> {
        let Self { cue, playhead, .. } = self;
        if cue.arms.is_empty() {
            let ticks = if playhead.paused { 0 } else { tick.elapsed.cast_signed() };
            return playhead.advance(stride(playhead.speed).saturating_mul(ticks), cue);
        }
        // An arm cannot make up for a missed tick, so the clip falls behind with it.
        let mut arms = ArmSync { id: tick.id, cue, arms: &mut tick.rig.arms };
        let pace = arms.pace(playhead);
        self.awaits_arm = pace.is_none();
        if self.awaits_arm {
            playhead.hold(cue.wait(tick.rig.lead_in));
        }
        let moment = playhead.advance(pace.unwrap_or(0), cue);
        arms.lead(playhead);
        if moment.is_some() || !self.restarts {
            return moment;
        }
        arms.part();
        playhead.seek(0);
        (self.awaits_arm, self.has_restarted) = (true, true);
        playhead.advance(0, cue)
    }
}

impl Source for ClipSource {
    fn targets(&self) -> Targets<'_> {
        let cue = self.clip.as_ref().map(|clip| clip.cue.as_ref());
        match self.role {
            Role::Playlist(_) => cue.map_or(Targets::Nothing, Targets::ArmsOf),
            Role::Play | Role::Interrupt | Role::Backing | Role::Idle(..) => {
                cue.map_or(Targets::Nothing, Targets::Cue)
            }
        }
    }

    fn offer(&mut self, tick: &mut Tick) -> Progress {
        self.fade.advance(tick.elapsed);
        if self.must_make_way(tick.rig) {
            let (had_left_sound, fading) =
                (std::mem::take(&mut self.has_left_sound), self.fading_sound(tick.id, tick.rig));
            let fading = fading.map(|mut sound| {
                // The clip has not moved on in this tick, but its sound must.
                sound.offer(tick);
                sound
            });
            tick.leftover = (had_left_sound || fading.is_some()).then_some(fading);
            self.cut(tick.rig);
        } else if self.perform(tick) {
            return Progress::Running;
        } else {
            self.go_on(tick);
        }
        if self.picker.is_some() { Progress::Running } else { self.retire(tick.id, tick.rig) }
    }

    fn end(&mut self, id: SourceId, why: End, rig: &mut Rig) -> Progress {
        match (&self.role, why) {
            // A take goes on after closing time, as its stream does.
            (Role::Backing, End::Closing) => Progress::Running,
            // An idle returns when its creature is free, and a playlist has clips that do not need the robot.
            (Role::Idle(..), End::Stop | End::Closing | End::Terminated)
            | (Role::Idle(..) | Role::Playlist(_), End::RobotLost(_)) => {
                self.cut(rig);
                Progress::Running
            }
            _ => self.retire(id, rig),
        }
    }

    fn describe(&self) -> Description {
        let will_end = |clip: &Clip| !(clip.loops() || clip.playhead.paused);
        Description {
            held_by: self.session().map_or(HeldBy::Nobody, |session| HeldBy::Playback(session, self.kind())),
            is_mid_scene: !matches!(self.role, Role::Idle(..)) && self.clip.as_ref().is_some_and(will_end),
            has_run_out: false,
        }
    }
}

impl ClipSource {
    fn new(role: Role, list: Option<(&Arc<ClipList>, u64)>) -> Self {
        let picker = list.map(|(list, seed)| Box::new(ClipPicker::new(list.clone(), seed)));
        let list_id = list.map(|(list, _)| list.id.clone());
        let mut source = Self {
            role,
            picker,
            list_id,
            clip: None,
            clips_begun: 0,
            has_left_sound: false,
            fade: Fade::steady(1.0),
            actors: Vec::new(),
        };
        source.make_room();
        source
    }

    fn kind(&self) -> PlaybackKind {
        match self.role {
            Role::Play | Role::Backing => PlaybackKind::Play,
            Role::Interrupt => PlaybackKind::Interrupt,
            Role::Playlist(_) => PlaybackKind::Playlist,
            Role::Idle(..) => PlaybackKind::Idle,
        }
    }

    pub fn session(&self) -> Option<SessionId> {
        self.clip.as_ref().map(|clip| clip.session)
    }

    fn is_loop_of(&self, cue: &Cue) -> bool {
        self.role != Role::Backing
            && self.clip.as_ref().is_some_and(|clip| clip.loops() && clip.cue.is_same_performance(cue))
    }

    /// The present clip finishes, and the next comes from the new list.
    fn replace_list(&mut self, list: &Arc<ClipList>, rig: &mut Rig) {
        rig.spend(self.picker.as_mut().map(|picker| picker.replace(list.clone())));
        self.make_room();
    }

    /// Reserves enough that going on to another clip allocates nothing.
    fn make_room(&mut self) {
        let clips = self.picker.iter().flat_map(|picker| &picker.list.clips);
        self.actors.reserve(clips.map(|clip| clip.cue.parts.len()).max().unwrap_or(0));
    }

    fn begin(
        &mut self,
        id: SourceId,
        session: SessionId,
        cue: Arc<Cue>,
        mut playhead: Playhead,
        rig: &mut Rig,
    ) {
        ArmSync { id, cue: &cue, arms: &mut rig.arms }.part();
        let restarts = playhead.looping && !cue.arms.iter().all(|part| part.trajectory.is_closed());
        playhead.looping &= !restarts;
        self.actors.clear();
        self.actors
            .extend(cue.places().map(|(figure, universe)| rig.find(figure, universe).unwrap_or_default()));
        self.clip = Some(Clip {
            session,
            cue,
            playhead,
            begun: false,
            restarts,
            awaits_arm: false,
            has_restarted: false,
        });
        self.clips_begun += 1;
    }

    /// Ends the present clip where it is, and its sound with it.
    fn cut(&mut self, rig: &mut Rig) {
        if let Some(clip) = self.clip.take() {
            rig.spend(Some(clip.cue));
            rig.events.extend(self.playlist().map(Event::Playlist));
        }
    }

    fn retire(&mut self, id: SourceId, rig: &mut Rig) -> Progress {
        rig.interrupted.retain(|(_, interrupt)| *interrupt != id);
        if let Role::Playlist(universe) = self.role {
            rig.events.push_back(Event::Playlist(PlaylistView { universe, playlist: None, animation: None }));
        }
        Progress::Ended
    }

    fn must_make_way(&self, rig: &mut Rig) -> bool {
        match &self.role {
            Role::Playlist(universe) => rig.interrupted.iter().any(|(other, _)| other == universe),
            Role::Idle(creature, universe) => {
                let cues = self.picker.iter().flat_map(|picker| &picker.list.clips).map(|clip| &clip.cue);
                let tracks =
                    cues.flat_map(|cue| cue.parts.iter().map(|part| &cue.animation.tracks[part.track]));
                rig.is_parked()
                    || !rig.find_mut(creature, *universe).is_some_and(|actor| actor.may_idle(tracks))
            }
            Role::Play | Role::Interrupt | Role::Backing => false,
        }
    }

    /// Begins the list's next clip, if there is one that can play.
    fn go_on(&mut self, tick: &mut Tick) {
        let Some(picker) = &mut self.picker else { return };
        let (was_playing, gap) = (self.clip.is_some(), ticks_in(picker.list.gap_ms));
        let is_playable = |(_, cue): &(SessionId, Arc<Cue>)| tick.rig.arms.check(cue.robots()).is_ok();
        let next = std::iter::from_fn(|| picker.advance()).take(MOST_SKIPPED).find(is_playable);
        tick.rig.spend(self.clip.take().map(|clip| clip.cue));
        if let Some((session, cue)) = next {
            // A clip that follows another has had its sound made known already, unless an arm might delay it.
            let lead_in = if was_playing && cue.arms.is_empty() { 0 } else { cue.wait(tick.rig.lead_in) };
            let wait = if was_playing { gap.max(lead_in) } else { lead_in };
            // Two playlists may have one seed, and must not share a session.
            let session = SessionId::from_u128(session.as_u128() ^ u128::from(tick.id));
            self.begin(tick.id, session, cue, Playhead::new(0, Speed::NORMAL, false, wait), tick.rig);
            self.perform(tick);
        }
        if was_playing && self.clip.as_ref().is_none_or(|clip| !clip.begun) {
            tick.rig.events.extend(self.playlist().map(Event::Playlist));
        }
    }

    /// Asks for what [`Self::perform`] will read, following one more pointer with each `depth`.
    #[inline]
    pub(super) fn prefetch(&self, depth: usize, rig: &Rig) {
        if depth == 0 {
            return prefetch(self);
        }
        let Some(Clip { cue, playhead, .. }) = &self.clip else { return };
        let tracks = || cue.parts.iter().map(|part| &cue.animation.tracks[part.track]);
        match depth {
            1 => {
                prefetch(cue.as_ref());
                prefetch(&self.actors[..]);
            }
            2 => {
                prefetch(cue.animation.as_ref());
                prefetch(&cue.parts[..]);
            }
            3 => tracks().for_each(|track| {
                prefetch(&track.frames);
                prefetch(&track.layout);
            }),
            _ => {
                let frame = playhead.coming_frame(cue);
                tracks().map(|track| track.frames.held_at(frame)).for_each(prefetch);
                self.actors.iter().filter_map(|key| rig.actor(*key)).for_each(prefetch);
            }
        }
    }

    /// Offers the present clip's values. Gives false if there is no clip, or it has just come to its end.
    fn perform(&mut self, tick: &mut Tick) -> bool {
        self.follow_higher_plays(tick);
        let Some(clip) = &mut self.clip else { return false };
        let (id, moment) = (tick.id, clip.advance(tick));
        let is_waiting = clip.awaits_arm || clip.playhead.is_waiting();
        if is_waiting && !clip.begun {
            return true;
        }
        let is_held = is_waiting || clip.playhead.paused;
        let is_first = !std::mem::replace(&mut clip.begun, true);
        let exact_frame = moment.filter(|_| !is_held).and_then(Moment::exact_frame);
        let has_wrapped = std::mem::take(&mut clip.has_restarted) || moment.is_some_and(Moment::has_wrapped);
        let needs_seams = clip.loops() && (has_wrapped || exact_frame.is_none());
        for (part, key) in clip.cue.parts.iter().zip(&mut self.actors) {
            if tick.rig.actor(*key).is_none() {
                // The figure has been deleted, and may have been stored again.
                *key = tick.rig.find(&part.figure, part.universe).unwrap_or_default();
            }
            let now = tick.rig.tick;
            let Some(actor) = tick.rig.actor_mut(*key) else { continue };
            if id.is_on(Layer::Foreground) {
                actor.played = actor.played.max(Some((now, id)));
            }
            if is_first {
                actor.restart(id);
            }
            let Track { frames, layout, .. } = &clip.cue.animation.tracks[part.track];
            let refit = actor.refit(layout);
            let seam = needs_seams.then(|| &clip.cue.seams()[part.track]);
            let seam = seam.filter(|seam| !seam.is_smooth() && actor.figure.handover_ms > 0);
            if let Some(seam) = seam.filter(|_| has_wrapped) {
                actor.ease_seam(id, |joint| seam.jumps(joint, &refit));
            }
            // A track that is shorter than the others no longer holds anything on.
            let has_run_out = moment.is_some_and(|it| it.is_past(frames)) && actor.figure.has_safe_values();
            match (exact_frame.filter(|_| !has_run_out), moment) {
                (Some(frame), _) if refit.is_needed() => {
                    actor.offer_refitted(id, frames.held_at(frame), &refit)
                }
                (Some(frame), _) => actor.offer_frame(id, frames.held_at(frame)),
                (None, Some(moment)) => {
                    let (slots, value_of) = moment.read(frames, &refit, seam);
                    actor.offer_pausable(id, slots, is_held || has_run_out, value_of);
                }
                (None, None) => {
                    // At any speed but 1, the last tick may have fallen short of the last frame.
                    actor.leave(id, |joint| refit.read(joint, frames.held_at(usize::MAX)));
                    continue;
                }
            }
            if refit.is_needed() {
                actor.leave_rest_to_idle();
            } else {
                actor.suspend_idle();
            }
        }
        if moment.is_none()
            && let Some(sound) = self.left_sound(id, self.fade)
        {
            (tick.leftover, self.has_left_sound) = (Some(Some(sound)), true);
        }
        if is_first {
            tick.rig.events.extend(self.playlist().map(Event::Playlist));
        }
        moment.is_some()
    }

    pub fn view(&self) -> Option<PlaybackView> {
        let clip @ Clip { session, cue, playhead, .. } = self.clip.as_ref()?;
        Some(PlaybackView {
            session: *session,
            cue: cue.clone(),
            kind: self.kind(),
            position_ms: playhead.position_ms(cue),
            speed: playhead.speed,
            looping: clip.loops(),
            paused: playhead.paused,
        })
    }

    fn playlist(&self) -> Option<PlaylistView> {
        let Role::Playlist(universe) = self.role else { return None };
        let animation =
            self.clip.as_ref().filter(|clip| clip.begun).map(|clip| clip.cue.animation.id.clone());
        Some(PlaylistView { universe, playlist: self.list_id.clone(), animation })
    }
}
