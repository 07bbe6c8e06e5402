//! Animations that are playing.

use std::sync::Arc;

use uuid::Uuid;

use super::actor::ActorKey;
use super::holder::{Holder, Layer};
use super::playhead::Playhead;
use super::stage::Stage;
use super::{Event, PlaybackView, Refusal};
use crate::model::{Animation, FigureId, Speed, Universe, limits};

pub type SessionId = Uuid;

/// An animation with its frames loaded and its tracks matched to figures.
pub struct Cue {
    pub animation: Arc<Animation>,
    pub parts: Vec<Part>,
}

/// Which figure performs a track, and where.
pub struct Part {
    pub track: usize,
    pub figure: FigureId,
    pub universe: Universe,
}

pub struct Play {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub looping: bool,
    pub speed: Speed,
    pub start_ms: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustment {
    pub paused: Option<bool>,
    pub speed: Option<Speed>,
    pub position_ms: Option<u64>,
}

pub struct Playback {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    holder: Holder,
    playhead: Playhead,
    /// One for each of the cue's parts.
    actors: Vec<ActorKey>,
}

impl Playback {
    pub(super) fn plays_only_on(&self, universe: Universe) -> bool {
        self.cue.parts.iter().all(|part| part.universe == universe)
    }

    pub(super) fn view(&self) -> PlaybackView {
        PlaybackView {
            session: self.session,
            cue: self.cue.clone(),
            position_ms: self.playhead.position_ms(),
            speed: self.playhead.speed,
            looping: self.playhead.looping,
            paused: self.playhead.paused,
        }
    }

    /// Offers this tick's values, and says whether it goes on.
    fn offer(&mut self, elapsed: u64, stage: &mut Stage) -> bool {
        let moment = self.playhead.advance(elapsed, &self.cue.animation);
        for (part, key) in self.cue.parts.iter().zip(&self.actors) {
            let Some(actor) = stage.actor_mut(*key) else { continue };
            let frames = &self.cue.animation.tracks[part.track].frames;
            match moment.map(|moment| moment.read(frames)) {
                Some((slots, value_of)) => actor.offer(self.holder, slots, value_of),
                // At any speed but 1, the last tick may have fallen short of the last frame.
                None => actor.leave(self.holder, frames.held_at(usize::MAX)),
            }
        }
        moment.is_some()
    }
}

#[derive(Default)]
pub struct Playbacks {
    /// Oldest first. Boxed, so that an ended one leaves in an event without an allocation.
    #[expect(clippy::vec_box)]
    running: Vec<Box<Playback>>,
    started: u64,
}

impl Playbacks {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Playback> {
        self.running.iter().map(Box::as_ref)
    }

    pub fn find(&self, holder: Holder) -> Option<&Playback> {
        let index = self.running.binary_search_by_key(&holder, |playback| playback.holder).ok()?;
        Some(&self.running[index])
    }

    pub fn start(&mut self, play: &Play, stage: &mut Stage) -> Result<(), Refusal> {
        let places = || play.cue.parts.iter().map(|part| (&part.figure, part.universe));
        stage.check_entry(places())?;
        Refusal::check_room("playbacks", self.running.len(), limits::PLAYBACKS)?;
        let duration_ms = play.cue.animation.duration_ms();
        if play.start_ms >= duration_ms {
            return Err(Refusal::PastTheEnd { field: "start_ms", duration_ms });
        }
        let actors =
            places().map(|(figure, universe)| stage.enter(figure, universe)).collect::<Result<_, _>>()?;
        self.started += 1;
        self.running.push(Box::new(Playback {
            session: play.session,
            cue: play.cue.clone(),
            holder: Holder::new(Layer::Foreground, self.started),
            playhead: Playhead::new(play.start_ms, play.speed, play.looping),
            actors,
        }));
        Ok(())
    }

    pub fn adjust(
        &mut self,
        session: SessionId,
        change: Adjustment,
        stage: &mut Stage,
    ) -> Result<PlaybackView, Refusal> {
        let playback = self.running.iter_mut().find(|playback| playback.session == session);
        let playback = playback.ok_or(Refusal::NoSuchPlayback(session))?;
        if let Some(position_ms) = change.position_ms {
            let duration_ms = playback.cue.animation.duration_ms();
            if position_ms > duration_ms {
                return Err(Refusal::PastTheEnd { field: "position_ms", duration_ms });
            }
            playback.playhead.seek(position_ms);
            for key in &playback.actors {
                if let Some(actor) = stage.actor_mut(*key) {
                    actor.refade(|holder| holder == playback.holder);
                }
            }
        }
        playback.playhead.paused = change.paused.unwrap_or(playback.playhead.paused);
        playback.playhead.speed = change.speed.unwrap_or(playback.playhead.speed);
        Ok(playback.view())
    }

    /// Ends playbacks where they are, and counts them.
    pub fn cancel_where(&mut self, stage: &mut Stage, is_cancelled: impl Fn(&Playback) -> bool) -> usize {
        let before = self.running.len();
        stage.events.extend(self.running.extract_if(.., |playback| is_cancelled(playback)).map(Event::Ended));
        before - self.running.len()
    }

    pub fn offer(&mut self, elapsed: u64, stage: &mut Stage) {
        let mut events = std::mem::take(&mut stage.events);
        events.extend(
            self.running.extract_if(.., |playback| !playback.offer(elapsed, stage)).map(Event::Ended),
        );
        stage.events = events;
    }
}
