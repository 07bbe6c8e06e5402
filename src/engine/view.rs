//! Snapshots of the engine. They share its documents, so taking one is quick.

use std::sync::Arc;

use super::actor::Actor;
use super::holder::Layer;
use super::playback::Playback;
use super::{Cue, Engine, SessionId};
use crate::model::{Figure, Footprint, Slots, Speed, Universe};

pub struct UniverseView {
    pub slots: Slots,
    /// Where footprints overlap, the later one wins.
    pub figures: Vec<FigureView>,
}

pub struct FigureView {
    pub figure: Arc<Figure>,
    pub footprint: Footprint,
    pub held_by: HeldBy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeldBy {
    Nobody,
    Playback(SessionId),
    Stream,
    Stop,
}

pub struct PlaybackView {
    pub session: SessionId,
    pub cue: Arc<Cue>,
    pub position_ms: u64,
    pub speed: Speed,
    pub looping: bool,
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Census {
    pub streams: usize,
    pub playbacks: usize,
}

impl Engine {
    pub fn census(&self) -> Census {
        Census { streams: self.streams.len(), playbacks: self.playbacks.iter().len() }
    }

    pub fn playbacks(&self) -> Vec<PlaybackView> {
        self.playbacks.iter().map(Playback::view).collect()
    }

    pub fn universe(&self, universe: Universe) -> Option<UniverseView> {
        let (slots, actors) = self.stage.inspect(universe)?;
        let view = |actor: &Actor| FigureView {
            figure: actor.figure.clone(),
            footprint: actor.footprint(),
            held_by: self.held_by(actor),
        };
        Some(UniverseView { slots: *slots, figures: actors.map(view).collect() })
    }

    fn held_by(&self, actor: &Actor) -> HeldBy {
        match actor.holder() {
            _ if self.is_stopped() => HeldBy::Stop,
            Some(holder) if holder.is_on(Layer::Stream) => HeldBy::Stream,
            Some(holder) => {
                self.playbacks.find(holder).map_or(HeldBy::Nobody, |found| HeldBy::Playback(found.session))
            }
            None => HeldBy::Nobody,
        }
    }
}
