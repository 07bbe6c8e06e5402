//! Playing animations, and steering those that run.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::library::Library;
use super::{Error, Fault, Result, Show};
use crate::engine::{Adjustment, Cue, Engine, Part, Play, PlaybackView, Refusal, SessionId};
use crate::model::json::excerpt;
use crate::model::{Animation, Figure, Id, Invalid, Speed, Universe};

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct PlayRequest {
    /// An id, or a title that only one animation has.
    pub animation_id: String,
    /// When left out, each creature performs on its home universe.
    pub universe: Option<Universe>,
    #[serde(rename = "loop")]
    pub looping: Option<bool>,
    pub speed: Option<Speed>,
    pub start_ms: Option<u64>,
}

#[derive(Deserialize, ToSchema)]
pub struct PlaybackChange {
    pub paused: Option<bool>,
    pub speed: Option<Speed>,
    /// Seeks, with a crossfade.
    pub position_ms: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Playback)]
pub struct PlaybackReport {
    pub session_id: Uuid,
    pub animation_id: Id,
    pub title: String,
    /// The lowest of `universes`.
    pub universe: Option<Universe>,
    pub universes: Vec<Universe>,
    pub position_ms: u64,
    pub duration_ms: u64,
    pub speed: Speed,
    #[serde(rename = "loop")]
    pub looping: bool,
    pub paused: bool,
}

impl From<PlaybackView> for PlaybackReport {
    fn from(view: PlaybackView) -> Self {
        let universes: BTreeSet<_> = view.cue.parts.iter().map(|part| part.universe).collect();
        Self {
            session_id: view.session,
            animation_id: view.cue.animation.id.clone(),
            title: view.cue.animation.metadata.title.clone(),
            universe: universes.first().copied(),
            universes: universes.into_iter().collect(),
            position_ms: view.position_ms,
            duration_ms: view.cue.animation.duration_ms(),
            speed: view.speed,
            looping: view.looping,
            paused: view.paused,
        }
    }
}

impl Show {
    /// Answers once the first frame has been sent.
    pub async fn play(&self, request: &PlayRequest) -> Result<SessionId> {
        // The engine would refuse too, but the database may be away before we get that far.
        if self.runtime.stats().is_stopped() {
            return Err(Refusal::Stopped.into());
        }
        let animation = self.animation(&request.animation_id).await?;
        let play = Play {
            session: SessionId::new_v4(),
            cue: self.library.read().cue(animation, request.universe)?,
            looping: request.looping.unwrap_or(false),
            speed: request.speed.unwrap_or(Speed::NORMAL),
            start_ms: request.start_ms.unwrap_or(0),
        };
        let session = play.session;
        self.runtime.ticket()?.command(move |engine| engine.play(&play)).await??;
        Ok(session)
    }

    pub async fn playbacks(&self) -> Result<Vec<PlaybackReport>> {
        Ok(self.runtime.ticket()?.inspect(Engine::playbacks).await?.into_iter().map(Into::into).collect())
    }

    pub async fn change_playback(&self, session: &str, change: &PlaybackChange) -> Result<PlaybackReport> {
        let session = parse_session(session)?;
        let adjustment =
            Adjustment { paused: change.paused, speed: change.speed, position_ms: change.position_ms };
        Ok(self.runtime.ticket()?.command(move |engine| engine.adjust(session, adjustment)).await??.into())
    }

    pub async fn end_playback(&self, session: &str) -> Result<()> {
        let session = parse_session(session)?;
        Ok(self.runtime.ticket()?.command(move |engine| engine.end(session)).await??)
    }
}

fn parse_session(text: &str) -> Result<SessionId> {
    text.parse()
        .map_err(|_| Fault::NotFound.because(format!("no playback has the session_id {:?}", excerpt(text))))
}

/// The universe that a request names, or else the figure's home.
pub(super) fn universe_for(figure: &Figure, named: Option<Universe>) -> Result<Universe> {
    let homeless =
        || Invalid::field("universe", format!("is needed, because {} has no home universe", figure.name));
    Ok(named.or(figure.home).ok_or_else(homeless)?)
}

impl Library {
    /// Matches every track to its figure, or refuses the whole animation.
    fn cue(&self, animation: Arc<Animation>, universe: Option<Universe>) -> Result<Arc<Cue>> {
        let title = &animation.metadata.title;
        if animation.duration_ms() == 0 {
            return Err(Invalid::new(format!("animation {title:?} has no frames")).into());
        }
        let mut parts = Vec::new();
        for (index, track) in
            animation.tracks.iter().enumerate().filter(|(_, track)| track.fixture_id.is_empty())
        {
            let in_track =
                |error: Error| error.fault.because(format!("tracks[{index}] of {title:?}: {error}"));
            let figure = &self.creatures.find(&track.creature_id).map_err(in_track)?.derived;
            parts.push(Part {
                track: index,
                figure: figure.id.clone(),
                universe: universe_for(figure, universe)?,
            });
        }
        Ok(Arc::new(Cue { animation, parts }))
    }
}
