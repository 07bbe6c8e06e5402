//! One source that plays animations: a single one, or clip after clip for a playlist or an idle.

use std::sync::Arc;

use uuid::Uuid;

use super::actor::ActorKey;
use super::holder::{Holder, Layer};
use super::playhead::{Playhead, Progress, stride};
use super::rota::Rota;
use super::sounds::{FreeSounds, Sounding, VoiceId};
use super::stage::Stage;
use super::{Cue, Event, PlaybackView, PlaylistView, Refusal, Repertoire, ticks_in};
use crate::model::{FigureId, Reason, Speed, Universe};

pub type SessionId = Uuid;

/// A coming sound is made known this many ticks ahead, which is more than any lead-in.
const FORESIGHT: u64 = 100;

pub struct Play {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub looping: bool,
    pub speed: Speed,
    pub start_ms: u64,
    pub interrupt: Option<Interrupt>,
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
            stage.events.push_back(Event::Replaced(rota.replace(repertoire)));
        }
        self.make_room();
    }

    /// So that going on to another clip allocates nothing.
    fn make_room(&mut self) {
        let clips =
            self.rota().iter().flat_map(|rota| &rota.repertoire.clips).map(|clip| clip.cue.parts.len()).max();
        self.actors.reserve(clips.unwrap_or(0));
    }

    pub(super) fn begin(&mut self, session: SessionId, cue: Arc<Cue>, playhead: Playhead, stage: &Stage) {
        self.actors.clear();
        self.actors
            .extend(cue.places().map(|(figure, universe)| stage.find(figure, universe).unwrap_or_default()));
        self.clip = Some(Clip { session, cue, playhead, begun: false });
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
        let next = rota.advance();
        tick.stage.events.extend(self.clip.take().map(|clip| Event::Spent(clip.cue)));
        let mut is_still = true;
        if let Some((session, cue)) = next {
            // A clip that follows another has had its sound made known already.
            let wait = if was_playing { gap } else { wait_for(&cue, tick.lead_in) };
            self.begin(session, cue, Playhead::new(0, Speed::NORMAL, false, wait), tick.stage);
            self.perform(tick);
            is_still = wait > 0;
        }
        tick.stage.events.extend(self.playlist().filter(|_| was_playing && is_still).map(Event::Playlist));
        true
    }

    /// False if there is no clip, or it has just come to its end.
    fn perform(&mut self, tick: &mut Tick) -> bool {
        let Some(clip) = &mut self.clip else { return false };
        let moment = match clip.playhead.advance(tick.elapsed, &clip.cue.animation) {
            Progress::Waiting => return true,
            Progress::At(moment) => Some(moment),
            Progress::Over => None,
        };
        let is_first = !std::mem::replace(&mut clip.begun, true);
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
            match moment.map(|moment| moment.read(frames)) {
                Some((slots, value_of)) if clip.playhead.paused => {
                    // A pause may last for hours, and fog must not.
                    actor.offer(self.holder, slots, |joint| {
                        if joint.safe == Some(0) { Some(0.0) } else { value_of(joint) }
                    });
                }
                Some((slots, value_of)) => actor.offer(self.holder, slots, value_of),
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
        let Clip { cue, playhead, .. } = self.clip.as_ref().filter(|clip| !clip.playhead.paused)?;
        Some(Sounding {
            id: VoiceId(self.holder, self.clips_begun),
            sound: cue.sound.clone()?,
            position_ns: playhead.position_ns(),
            speed: playhead.speed.into(),
            lap_ms: playhead.looping.then(|| cue.animation.duration_ms()),
        })
    }

    fn next_sounding(&self) -> Option<Sounding> {
        let (Role::Playlist { rota, finishing: false, .. } | Role::Idle { rota, .. }) = &self.role else {
            return None;
        };
        let (sound, clip) = (rota.upcoming()?.sound.as_ref()?, self.clip.as_ref()?);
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
        let Clip { session, cue, playhead, .. } = self.clip.as_ref()?;
        Some(PlaybackView {
            session: *session,
            cue: cue.clone(),
            reason: self.reason(),
            position_ms: playhead.position_ms(&cue.animation),
            speed: playhead.speed,
            looping: playhead.looping,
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
