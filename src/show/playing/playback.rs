//! Playing animations, and steering those that run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use jiff::{SignedDuration, Timestamp};
use menagerie_engine::{Adjustment, Engine, Interrupt, Play, PlaybackView, Refusal, SessionId, StopCount};
use menagerie_model::json::excerpt;
use menagerie_model::{Action, Id, Invalid, PlayAction, Reason, Speed, Universe};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::runtime::Runtime;
use crate::show::compiler::{Tracks, audit};
use crate::show::robots::world::Stretch;
use crate::show::{Clock, Counter, Fault, Loader, Notifier, Result, Robots, Stops, Tally, off_thread};

/// The universe and the time that a loop's request named.
pub type LoopRequest = (Option<Universe>, Option<Timestamp>);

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
    /// When the first frame is due, by the server's clock, as in `2027-10-31T19:00:00.5Z`. After that it joins late.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub start_at: Option<Timestamp>,
    /// For an interrupt: whether the playlist goes on afterwards. The default is false.
    #[serde(rename = "resumePlaylist", skip_serializing_if = "Option::is_none")]
    pub resume_playlist: Option<bool>,
    /// The name of an open WebSocket. The playback ends when that closes or falls silent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
}

impl PlayRequest {
    pub fn action(&self, is_interrupt: bool) -> Action {
        Action::Play(self.play(is_interrupt))
    }

    pub fn play(&self, is_interrupt: bool) -> PlayAction {
        PlayAction {
            animation: self.animation_id.clone(),
            universe: self.universe,
            speed: self.speed,
            looping: self.looping,
            start_ms: self.start_ms.unwrap_or(0),
            start_at: self.start_at,
            interrupt: is_interrupt.then_some(self.resume_playlist == Some(true)),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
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
    /// `play`, `ad_hoc` for an interrupt, `playlist` or `idle`.
    pub reason: Reason,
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
            reason: view.kind.into(),
            universe: universes.first().copied(),
            universes: universes.into_iter().collect(),
            position_ms: view.position_ms,
            duration_ms: view.cue.duration_ms(),
            speed: view.speed,
            looping: view.looping,
            paused: view.paused,
        }
    }
}

/// A play that is ready for the engine.
pub(in crate::show) struct LoadedPlay {
    request: PlayAction,
    play: Play,
    /// When its first frame is due, on the monotonic clock.
    due: Option<SignedDuration>,
    asked_at: StopCount,
    silent_because: Option<String>,
    edits: tokio::sync::watch::Receiver<()>,
    /// Whether a restart asks for it again.
    pub(super) is_resumable: bool,
}

/// Starts, steers and ends plays.
#[derive(new)]
pub struct Playbacks {
    clock: Arc<dyn Clock>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    tally: Arc<Tally>,
    pub(super) stops: Arc<Stops>,
    robots: Arc<Robots>,
    loader: Arc<Loader>,
    /// What each loop was asked for with, so that a restart can ask again.
    #[new(default)]
    loops: Mutex<BTreeMap<SessionId, LoopRequest>>,
    /// The pages that are connected, each with its latest playback.
    #[new(default)]
    pub(super) pages: Mutex<BTreeMap<String, Option<SessionId>>>,
}

impl Playbacks {
    /// Answers once the first frame has been sent, unless that waits for its sound or an arm.
    pub(in crate::show) async fn play(&self, request: &PlayAction) -> Result<SessionId> {
        let asked_at = self.stops.check_may_start()?;
        self.start(self.load(request.clone(), asked_at).await?).await
    }

    pub(in crate::show) async fn load(&self, request: PlayAction, asked_at: StopCount) -> Result<LoadedPlay> {
        let interrupt = request.interrupt.map(|resume| Interrupt { universe: request.universe, resume });
        if interrupt.is_some() && request.start_at.is_some() {
            return Err(Invalid::field("start_at", "an interrupt starts at once; use a play").into());
        }
        let due = request.start_at.map(|time| on_monotonic_clock(time, &*self.clock)).transpose()?;
        let (speed, edits) = (request.speed.unwrap_or(Speed::NORMAL), self.notifier.watch_clips());
        let (cue, silent_because) =
            self.loader.cue(&request.animation, Tracks::All(request.universe), speed).await?;
        let play = Play {
            session: SessionId::new_v4(),
            cue,
            looping: request.looping.unwrap_or(false),
            speed,
            start_ms: request.start_ms,
            wait: None,
            interrupt,
        };
        if !play.cue.arms.is_empty() {
            let stretch = Stretch { start_ms: play.start_ms, looping: play.looping };
            self.robots.check_cue_is_clear(&play.cue, stretch, self.robots.views().await?).await?;
        }
        if play.looping {
            let cue = play.cue.clone();
            off_thread(move || cue.prepare_to_loop()).await?;
        }
        let is_resumable = play.looping && interrupt.is_none();
        Ok(LoadedPlay { request, play, due, asked_at, silent_because, edits, is_resumable })
    }

    /// The play takes its place in the engine's queue before this first waits.
    pub(in crate::show) async fn start(&self, loaded: LoadedPlay) -> Result<SessionId> {
        let LoadedPlay { request, mut play, due, asked_at, silent_because, edits, is_resumable } = loaded;
        let (session, title) = (play.session, play.cue.animation.metadata.title.clone());
        let start = move |engine: &mut Engine, tick_due: Duration| {
            if let Some(due) = due {
                play.start_in(due.as_nanos() as i64 - tick_due.as_nanos() as i64)?;
            }
            engine.play(&play, asked_at)
        };
        self.runtime.permit()?.command_in_time(start).await??;
        self.tally.count(Counter::AnimationsPlayed);
        self.notifier.repeat_edits_since(&edits);
        self.notifier.history.note_play(&title, "request");
        if is_resumable {
            self.loops.lock().insert(session, (request.universe, request.start_at));
            self.notifier.note_turnover();
        }
        if let Some(cause) = silent_because {
            self.notifier.warn(cause);
        }
        Ok(session)
    }

    pub(in crate::show) fn loop_requests(&self) -> BTreeMap<SessionId, LoopRequest> {
        self.loops.lock().clone()
    }

    pub(in crate::show) fn forget_loops(&self, ended: &BTreeMap<SessionId, LoopRequest>) {
        self.loops.lock().retain(|session, _| !ended.contains_key(session));
    }

    pub async fn list(&self) -> Result<Vec<PlaybackReport>> {
        Ok(self.runtime.permit()?.inspect(Engine::playbacks).await?.into_iter().map(Into::into).collect())
    }

    pub async fn change(&self, session: &str, change: &PlaybackChange) -> Result<PlaybackReport> {
        let session = parse_session(session)?;
        if let Some(speed) = change.speed {
            let cue = self.runtime.permit()?.inspect(move |engine| engine.cue_of(session)).await?;
            let cue = cue.ok_or(Refusal::NoSuchPlayback(session))?;
            off_thread(move || audit(&cue, speed)).await??;
        }
        let adjustment =
            Adjustment { paused: change.paused, speed: change.speed, position_ms: change.position_ms };
        let view = self.runtime.permit()?.command(move |engine| engine.adjust(session, adjustment)).await??;
        self.notifier.note_turnover();
        Ok(view.into())
    }

    pub async fn end(&self, session: &str) -> Result<()> {
        let session = parse_session(session)?;
        Ok(self.runtime.permit_in_turn().await?.command(move |engine| engine.end(session)).await??)
    }
}

/// Ticks do not follow a step of the system's clock, so neither does a play that is waiting.
fn on_monotonic_clock(time: Timestamp, clock: &dyn Clock) -> Result<SignedDuration, Invalid> {
    let (ahead, now) = (time.duration_since(clock.now()), clock.monotonic());
    if ahead.abs() > SignedDuration::from_hours(24) {
        return Err(Invalid::field(
            "start_at",
            format!("is over a day from the server's time, {:.0}", clock.now()),
        ));
    }
    Ok(ahead + SignedDuration::try_from(now).unwrap_or_default())
}

fn parse_session(text: &str) -> Result<SessionId> {
    text.parse()
        .map_err(|_| Fault::NotFound.because(format!("no playback has the session_id {:?}", excerpt(text))))
}
