//! What the engine tells its caller.

use std::sync::Arc;

use super::SessionId;
use super::playback::Playback;
use crate::model::{Figure, FigureId, Footprint, Universe};

pub enum Event {
    /// Carries the playback out, so that its frames are freed by the receiver and not in a tick.
    Ended(Box<Playback>),
    /// A figure was driven onto a universe where another already takes some of its slots.
    Overlap { universe: Universe, figures: [Arc<Figure>; 2], shared: Footprint },
}

/// Why a command changed nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Stopped,
    HeldByAnotherConsole,
    NoSuchFigure(FigureId),
    NoSuchPlayback(SessionId),
    NotLive(Universe),
    PastTheEnd { field: &'static str, duration_ms: u64 },
    TooMany { what: &'static str, limit: usize },
}

impl Refusal {
    pub(super) fn check_room(what: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count < limit { Ok(()) } else { Err(Self::TooMany { what, limit }) }
    }
}
