//! Snapshots of the engine. They share its documents, so taking one is quick.

use std::sync::Arc;

use menagerie_model::{Figure, Footprint, Id, Reason, Slots, Speed, Universe};

use super::actor::Actor;
use super::holder::Holder;
use super::playback::Playback;
use super::{Cue, Engine, SessionId};

pub struct UniverseView {
    pub slots: Slots,
    /// Where footprints overlap, the later one wins.
    pub figures: Vec<FigureView>,
}

pub struct FigureView {
    pub figure: Arc<Figure>,
    pub footprint: Footprint,
    pub held_by: HeldBy,
    pub under_overlay: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeldBy {
    Nobody,
    Playback(SessionId, Reason),
    MotionPlayer,
    Move,
    Pattern,
    Stream,
    Stop,
}

pub struct PlaybackView {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub reason: Reason,
    pub position_ms: u64,
    pub speed: Speed,
    pub looping: bool,
    pub paused: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlaylistView {
    pub universe: Universe,
    /// `None` once it has ended.
    pub playlist: Option<Id>,
    /// `None` between clips.
    pub animation: Option<Id>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Census {
    pub streams: usize,
    pub playbacks: usize,
}

impl Engine {
    pub fn census(&self) -> Census {
        Census {
            streams: self.streams.len(),
            playbacks: self.playbacks.iter().filter_map(Playback::session).count(),
        }
    }

    /// The lowest holder first.
    pub fn playbacks(&self) -> Vec<PlaybackView> {
        self.playbacks.iter().rev().filter_map(Playback::view).collect()
    }

    pub fn cue_of(&self, session: SessionId) -> Option<Arc<Cue>> {
        self.playbacks.iter().find(|playback| playback.session() == Some(session))?.cue().cloned()
    }

    pub fn playlists(&self) -> Vec<PlaylistView> {
        self.playbacks.iter().filter_map(Playback::playlist).collect()
    }

    pub fn live_universes(&self) -> Vec<Universe> {
        self.frames().map(|(universe, _)| universe).filter(|universe| self.stage.is_live(*universe)).collect()
    }

    pub fn universe(&self, universe: Universe) -> Option<UniverseView> {
        let (slots, actors) = self.stage.inspect(universe)?;
        let view = |actor: &Actor| FigureView {
            figure: actor.figure.clone(),
            footprint: actor.footprint(),
            held_by: self.held_by(actor),
            under_overlay: actor.frame_under_overlay(),
        };
        Some(UniverseView { slots: *slots, figures: actors.map(view).collect() })
    }

    fn held_by(&self, actor: &Actor) -> HeldBy {
        match actor.holder() {
            _ if actor.is_frozen() => HeldBy::Stop,
            _ if actor.is_streamed() => HeldBy::Stream,
            holder => match self.source_of(holder) {
                HeldBy::Nobody if holder.is_some() => HeldBy::Pattern,
                source => source,
            },
        }
    }

    pub(super) fn source_of(&self, holder: Option<Holder>) -> HeldBy {
        let playback = holder.and_then(|holder| self.playbacks.find(holder));
        match playback.and_then(|playback| Some((playback.session()?, playback.reason()))) {
            Some((session, reason)) => HeldBy::Playback(session, reason),
            None if holder.is_some() && holder == self.player.holder() => HeldBy::MotionPlayer,
            None if self.going_home.iter().any(|(_, errand)| Some(*errand) == holder) => HeldBy::Move,
            None if holder.is_some() && self.queues.values().any(|queue| queue.holder() == holder) => {
                HeldBy::Move
            }
            None => HeldBy::Nobody,
        }
    }
}
