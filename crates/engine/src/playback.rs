//! One source that plays animations: a single one, or clip after clip for a playlist or an idle.

use std::sync::Arc;

use menagerie_model::{FigureId, Reason, Speed, Universe};
use uuid::Uuid;

use super::actor::ActorKey;
use super::escort::Escort;
use super::holder::{Holder, Layer};
use super::playhead::{Moment, Playhead, stride};
use super::prefetch::prefetch;
use super::rota::Rota;
use super::sounds::{FreeSounds, Sounding, VoiceId};
use super::stage::Stage;
use super::{Cue, Event, PlaybackView, PlaylistView, Refusal, Repertoire, TICK_MS, ticks_in};

pub type SessionId = Uuid;

/// A coming sound is made known this many ticks ahead, which is more than any lead-in.
const FORESIGHT: u64 = 100;

/// How many clips whose robots cannot move are passed over in one tick.
const MOST_SKIPPED: usize = 16;

pub struct Play {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub looping: bool,
    pub speed: Speed,
    pub start_ms: u64,
    /// Exactly how many ticks it waits before its first frame. By default, as long as its sound needs.
    pub wait: Option<u32>,
    pub interrupt: Option<Interrupt>,
}

impl Play {
    /// Has its first frame come in the first tick that is at least this long after the next. If that time has passed,
    /// it starts where it would be by now.
    pub fn start_in(&mut self, nanoseconds: i64) -> Result<(), Refusal> {
        let (tick, duration_ms) = (stride(Speed::NORMAL), self.cue.animation.duration_ms());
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
    /// The universe that the request named. Those on which it has creatures make way too.
    pub universe: Option<Universe>,
    /// Whether the playlist goes on afterwards.
    pub resume: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustment {
    pub paused: Option<bool>,
    pub speed: Option<Speed>,
    pub position_ms: Option<u64>,
}

pub enum Role {
    Play,
    Interrupt,
    /// Plays along with a take.
    Backing,
    Playlist {
        universe: Universe,
        rota: Rota,
        finishing: bool,
    },
    Idle {
        figure: FigureId,
        universe: Universe,
        rota: Rota,
    },
}

pub struct Playback {
    pub(super) holder: Holder,
    pub(super) role: Role,
    /// `None` while a playlist or an idle has nothing to play, or has made way.
    clip: Option<Clip>,
    clips_begun: u64,
    /// One for each of the clip's parts.
    actors: Vec<ActorKey>,
}

struct Clip {
    session: SessionId,
    cue: Arc<Cue>,
    playhead: Playhead,
    /// Its first frame has been offered.
    begun: bool,
    /// It loops, but its arms end elsewhere than they start, so each lap waits for them as the first did.
    restarts: bool,
    /// It is waiting for an arm.
    held: bool,
    /// Its cue's, which a silent clip then need not look up.
    has_sound: bool,
}

impl Clip {
    /// Moves its time and its arms on. `None` at its end.
    fn advance(&mut self, holder: Holder, tick: &mut Tick) -> Option<Moment> {
        let Self { cue, playhead, .. } = self;
        if cue.arms.is_empty() {
            let ticks = if playhead.paused { 0 } else { tick.elapsed.cast_signed() };
            return playhead.advance(stride(playhead.speed).saturating_mul(ticks), &cue.animation);
        }
        // An arm cannot make up for a missed tick, so the clip falls behind with it.
        let mut escort = Escort { holder, cue, arms: &mut tick.stage.arms };
        let pace = escort.pace(playhead);
        self.held = pace.is_none();
        if self.held {
            playhead.hold(wait_for(cue, tick.lead_in));
        }
        let moment = playhead.advance(pace.unwrap_or(0), &cue.animation);
        escort.lead(playhead);
        if moment.is_some() || !self.restarts {
            return moment;
        }
        escort.part();
        playhead.seek(0);
        self.held = true;
        playhead.advance(0, &cue.animation)
    }
}

/// What a playback works with during a tick.
pub struct Tick<'a> {
    pub elapsed: u64,
    /// How many ticks a sound needs before it can be heard.
    pub lead_in: u32,
    pub stage: &'a mut Stage,
    pub sounds: &'a mut FreeSounds,
}

/// Motion waits for its sound, so that both start together.
pub fn wait_for(cue: &Cue, lead_in: u32) -> u32 {
    if cue.sound.is_some() { lead_in } else { 0 }
}

impl Playback {
    pub(super) fn new(role: Role, stage: &mut Stage) -> Box<Self> {
        let layer = match role {
            Role::Play | Role::Interrupt | Role::Backing => Layer::Foreground,
            Role::Playlist { .. } => Layer::Playlist,
            Role::Idle { .. } => Layer::Idle,
        };
        let mut playback =
            Self { holder: stage.new_holder(layer), role, clip: None, clips_begun: 0, actors: Vec::new() };
        playback.make_room();
        Box::new(playback)
    }

    pub(super) fn reason(&self) -> Reason {
        match self.role {
            Role::Play | Role::Backing => Reason::Play,
            Role::Interrupt => Reason::AdHoc,
            Role::Playlist { .. } => Reason::Playlist,
            Role::Idle { .. } => Reason::Idle,
        }
    }

    pub(super) fn session(&self) -> Option<SessionId> {
        self.clip.as_ref().map(|clip| clip.session)
    }

    pub(super) fn cue(&self) -> Option<&Arc<Cue>> {
        self.clip.as_ref().map(|clip| &clip.cue)
    }

    pub(super) fn is_rota(&self) -> bool {
        self.rota().is_some()
    }

    fn rota(&self) -> Option<&Rota> {
        match &self.role {
            Role::Playlist { rota, .. } | Role::Idle { rota, .. } => Some(rota),
            Role::Play | Role::Interrupt | Role::Backing => None,
        }
    }

    /// The clip that is playing finishes, and the next comes from the new list.
    pub(super) fn replace_repertoire(&mut self, repertoire: Arc<Repertoire>, stage: &mut Stage) {
        if let Role::Playlist { rota, .. } | Role::Idle { rota, .. } = &mut self.role {
            stage.events.push_back(Event::Spent(rota.replace(repertoire)));
        }
        self.make_room();
    }

    /// So that going on to another clip allocates nothing.
    fn make_room(&mut self) {
        let clips =
            self.rota().iter().flat_map(|rota| &rota.repertoire.clips).map(|clip| clip.cue.parts.len()).max();
        self.actors.reserve(clips.unwrap_or(0));
    }

    pub(super) fn begin(
        &mut self,
        session: SessionId,
        cue: Arc<Cue>,
        mut playhead: Playhead,
        stage: &mut Stage,
    ) {
        Escort { holder: self.holder, cue: &cue, arms: &mut stage.arms }.part();
        let restarts = playhead.looping && !cue.arms.iter().all(|part| part.trajectory.is_closed());
        playhead.looping &= !restarts;
        self.actors.clear();
        self.actors
            .extend(cue.places().map(|(figure, universe)| stage.find(figure, universe).unwrap_or_default()));
        let has_sound = cue.sound.is_some();
        self.clip = Some(Clip { session, cue, playhead, begun: false, restarts, held: false, has_sound });
        self.clips_begun += 1;
    }

    /// Ends the clip where it is, and its sound with it.
    pub(super) fn cut(&mut self, stage: &mut Stage) {
        if let Some(clip) = self.clip.take() {
            stage.events.push_back(Event::Spent(clip.cue));
            stage.events.extend(self.playlist().map(Event::Playlist));
        }
    }

    pub(super) fn adjust(&mut self, change: Adjustment, stage: &mut Stage) -> Result<(), Refusal> {
        let Some(clip) = self.clip.as_mut().filter(|_| !matches!(self.role, Role::Backing)) else {
            return Err(Refusal::Backing);
        };
        if let Some(position_ms) = change.position_ms {
            let duration_ms = clip.cue.animation.duration_ms();
            if position_ms > duration_ms {
                return Err(Refusal::PastTheEnd { field: "position_ms", duration_ms });
            }
            clip.playhead.seek(position_ms);
            Escort { holder: self.holder, cue: &clip.cue, arms: &mut stage.arms }.part();
            for key in &self.actors {
                if let Some(actor) = stage.actor_mut(*key) {
                    actor.refade(|holder| holder == self.holder);
                }
            }
        }
        clip.playhead.paused = change.paused.unwrap_or(clip.playhead.paused);
        clip.playhead.speed = change.speed.unwrap_or(clip.playhead.speed);
        Ok(())
    }

    /// Offers this tick's values, and says whether the playback goes on.
    pub(super) fn offer(&mut self, tick: &mut Tick) -> bool {
        let was_playing = self.clip.is_some();
        if self.perform(tick) {
            return true;
        }
        let (Role::Playlist { rota, finishing: false, .. } | Role::Idle { rota, .. }) = &mut self.role else {
            return false;
        };
        let gap = ticks_in(rota.repertoire.gap_ms);
        let is_playable = |(_, cue): &(SessionId, Arc<Cue>)| tick.stage.arms.check(cue.robots()).is_ok();
        let next = std::iter::from_fn(|| rota.advance()).take(MOST_SKIPPED).find(is_playable);
        tick.stage.events.extend(self.clip.take().map(|clip| Event::Spent(clip.cue)));
        let mut is_still = true;
        if let Some((session, cue)) = next {
            // A clip that follows another has had its sound made known already, unless an arm might delay it.
            let lead_in = if was_playing && cue.arms.is_empty() { 0 } else { wait_for(&cue, tick.lead_in) };
            let wait = if was_playing { gap.max(lead_in) } else { lead_in };
            self.begin(session, cue, Playhead::new(0, Speed::NORMAL, false, wait), tick.stage);
            self.perform(tick);
            is_still = self.clip.as_ref().is_some_and(|clip| !clip.begun);
        }
        tick.stage.events.extend(self.playlist().filter(|_| was_playing && is_still).map(Event::Playlist));
        true
    }

    /// Asks for what [`Self::perform`] will read, following one more pointer with each `depth`.
    #[inline]
    pub(super) fn prefetch(&self, depth: usize, stage: &Stage) {
        if depth == 0 {
            return prefetch(self);
        }
        let Some(Clip { cue, playhead, .. }) = &self.clip else { return };
        let tracks = || cue.parts.iter().map(|part| &cue.animation.tracks[part.track].frames);
        match depth {
            1 => {
                prefetch(cue.as_ref());
                prefetch(&self.actors[..]);
            }
            2 => {
                prefetch(cue.animation.as_ref());
                prefetch(&cue.parts[..]);
            }
            3 => tracks().for_each(prefetch),
            _ => {
                let frame = playhead.coming_frame(&cue.animation);
                tracks().for_each(|frames| prefetch(frames.held_at(frame)));
                self.actors.iter().filter_map(|key| stage.actor(*key)).for_each(prefetch);
            }
        }
    }

    /// False if there is no clip, or it has just come to its end.
    fn perform(&mut self, tick: &mut Tick) -> bool {
        let Some(clip) = &mut self.clip else { return false };
        let moment = clip.advance(self.holder, tick);
        let is_waiting = clip.held || clip.playhead.is_waiting();
        if is_waiting && !clip.begun {
            return true;
        }
        let is_held = is_waiting || clip.playhead.paused;
        let is_first = !std::mem::replace(&mut clip.begun, true);
        let exact_frame = moment.filter(|_| !is_held).and_then(Moment::exact_frame);
        for (part, key) in clip.cue.parts.iter().zip(&mut self.actors) {
            if tick.stage.actor(*key).is_none() {
                // Its figure has been deleted, and may have been stored again.
                *key = tick.stage.find(&part.figure, part.universe).unwrap_or_default();
            }
            let Some(actor) = tick.stage.actor_mut(*key) else { continue };
            if is_first {
                actor.restart(self.holder);
            }
            let frames = &clip.cue.animation.tracks[part.track].frames;
            if let Some(frame) = exact_frame {
                actor.offer_frame(self.holder, frames.held_at(frame));
                continue;
            }
            match moment.map(|moment| moment.read(frames)) {
                Some((slots, value_of)) => actor.offer_unless_held(self.holder, slots, is_held, value_of),
                // At any speed but 1, the last tick may have fallen short of the last frame.
                None => actor.leave(self.holder, frames.held_at(usize::MAX)),
            }
        }
        let speed = clip.playhead.speed;
        if moment.is_none()
            && let Some(rest_of_sound) = self.sounding()
        {
            tick.sounds.end_those_of(self.holder);
            // With every voice taken, it is cut short.
            let _ = tick.sounds.add(rest_of_sound, speed);
        }
        tick.stage.events.extend(is_first.then(|| self.playlist()).flatten().map(Event::Playlist));
        moment.is_some()
    }

    fn sounding(&self) -> Option<Sounding> {
        let Clip { cue, playhead, .. } =
            self.clip.as_ref().filter(|clip| clip.has_sound && !clip.playhead.paused && !clip.held)?;
        // Arms take time to change speed, and the sound keeps with them.
        let is_governed = !cue.arms.is_empty() && playhead.last_stride() > 0;
        let stride_ns = if is_governed { playhead.last_stride() } else { stride(playhead.speed) };
        Some(Sounding {
            id: VoiceId(self.holder, self.clips_begun),
            sound: cue.sound.clone()?,
            position_ns: playhead.position_ns(),
            speed: (stride_ns as f64 / stride(Speed::NORMAL) as f64).max(0.01),
            lap_ms: playhead.looping.then(|| cue.animation.duration_ms()),
        })
    }

    fn next_sounding(&self) -> Option<Sounding> {
        let (Role::Playlist { rota, finishing: false, .. } | Role::Idle { rota, .. }) = &self.role else {
            return None;
        };
        let (sound, clip) =
            (rota.upcoming().filter(|cue| cue.arms.is_empty())?.sound.as_ref()?, self.clip.as_ref()?);
        let ticks =
            clip.playhead.ticks_left(&clip.cue.animation)? + u64::from(ticks_in(rota.repertoire.gap_ms));
        (ticks <= FORESIGHT).then(|| Sounding {
            id: VoiceId(self.holder, self.clips_begun + 1),
            sound: sound.clone(),
            position_ns: -ticks.cast_signed() * stride(Speed::NORMAL),
            speed: 1.0,
            lap_ms: None,
        })
    }

    pub(super) fn sounds(&self) -> impl Iterator<Item = Sounding> {
        self.sounding().into_iter().chain(self.next_sounding())
    }

    pub(super) fn view(&self) -> Option<PlaybackView> {
        let Clip { session, cue, playhead, restarts, .. } = self.clip.as_ref()?;
        Some(PlaybackView {
            session: *session,
            cue: cue.clone(),
            reason: self.reason(),
            position_ms: playhead.position_ms(&cue.animation),
            speed: playhead.speed,
            looping: playhead.looping || *restarts,
            paused: playhead.paused,
        })
    }

    pub(super) fn playlist(&self) -> Option<PlaylistView> {
        let Role::Playlist { universe, rota, .. } = &self.role else { return None };
        let animation =
            self.clip.as_ref().filter(|clip| clip.begun).map(|clip| clip.cue.animation.id.clone());
        Some(PlaylistView { universe: *universe, playlist: Some(rota.repertoire.id.clone()), animation })
    }
}
