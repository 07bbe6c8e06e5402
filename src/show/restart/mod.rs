//! Remembers what goes on until someone ends it, and starts it again after a restart.

mod poses;
pub mod saving;
mod thrift;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use menagerie_engine::{Body, Cue, Deed, Engine, Part, Script, SessionId};
use menagerie_model::{Kind, Universe};
use parking_lot::Mutex;

use super::{Fault, PlayRequest, Result, Show, StartRequest, off_thread};
use crate::store::{Ongoing, Running};
use thrift::Thrift;

const RETRY: Duration = Duration::from_secs(3);

/// The universe and the time that a loop's request named.
type Terms = (Option<Universe>, Option<Timestamp>);

pub struct Restart {
    /// What was running before, and has not been started again.
    waiting: Mutex<Vec<Ongoing>>,
    retry_at: Mutex<Instant>,
    had_any: bool,
    /// The last run did not end properly, and a station has yet to latch its arms for that.
    has_crashed: AtomicBool,
    loops: Mutex<BTreeMap<SessionId, Terms>>,
}

impl Restart {
    pub fn new(before: Running) -> Self {
        Self {
            had_any: !before.ongoing.is_empty(),
            has_crashed: before.in_use.into(),
            waiting: before.ongoing.into(),
            retry_at: Instant::now().into(),
            loops: Mutex::default(),
        }
    }

    pub fn take_crash(&self) -> bool {
        self.has_crashed.swap(false, Relaxed)
    }

    /// At a takeover: resumes what a predecessor was running, or else what we were. Gives that.
    pub fn take_up(&self, theirs: Option<Vec<Ongoing>>, is_stopped: bool) -> Vec<Ongoing> {
        let mut waiting = self.waiting.lock();
        *waiting = if is_stopped { Vec::new() } else { theirs.unwrap_or_else(|| waiting.clone()) };
        *self.retry_at.lock() = Instant::now();
        waiting.clone()
    }
}

impl Show {
    pub(super) fn keep_for_a_restart(self: &Arc<Self>) {
        tokio::spawn(self.clone().keep_running());
        tokio::spawn(self.clone().keep_poses());
        tokio::spawn(self.clone().keep_standbys_informed());
    }

    pub(super) fn has_resumed(&self) -> bool {
        self.restart.had_any
    }

    pub(super) fn is_waiting_to_resume(&self) -> bool {
        self.is_open() && !self.restart.waiting.lock().is_empty()
    }

    pub(super) fn remember_loop(&self, session: SessionId, terms: Terms) {
        self.restart.loops.lock().insert(session, terms);
        self.note_turnover();
    }

    /// After a stop or a closing, or because the schedule has a show of its own.
    pub(super) fn forgo_resuming(&self) {
        if !std::mem::take(&mut *self.restart.waiting.lock()).is_empty() {
            self.note_turnover();
        }
    }

    /// To be called again and again. What needs an arm waits until that has been reset.
    pub(super) async fn resume(&self) {
        let waiting = self.restart.waiting.lock().clone();
        if waiting.is_empty() || Instant::now() < *self.restart.retry_at.lock() {
            return;
        }
        *self.restart.retry_at.lock() = Instant::now() + RETRY;
        for ongoing in waiting {
            if !self.restart.waiting.lock().contains(&ongoing) {
                continue;
            }
            let Err(error) = self.start_again(&ongoing).await.inspect(|()| self.stop_waiting_for(&ongoing))
            else {
                continue;
            };
            use Fault::{Busy, DatabaseUnavailable, Disconnected, NotHomed, Stopped};
            if !matches!(error.fault, Busy | DatabaseUnavailable | Disconnected | NotHomed | Stopped) {
                self.warn(format!("something that was running before the restart is not resumed: {error}"));
                self.stop_waiting_for(&ongoing);
            }
        }
    }

    fn stop_waiting_for(&self, ongoing: &Ongoing) {
        self.restart.waiting.lock().retain(|other| other != ongoing);
        self.note_turnover();
    }

    async fn start_again(&self, ongoing: &Ongoing) -> Result<()> {
        match *ongoing {
            Ongoing::Playlist { ref id, universe } => {
                self.start_playlist(id.as_str(), universe).await.map(drop)
            }
            Ongoing::Sequence { ref id } => {
                self.start_sequence(id.as_str(), StartRequest::default()).await.map(drop)
            }
            Ongoing::Loop { ref id, universe, speed, start_at } => {
                let start_at = start_at.filter(|time| *time > Timestamp::now());
                let (animation_id, looping, speed) = (id.to_string(), Some(true), Some(speed));
                self.play(&PlayRequest {
                    animation_id,
                    universe,
                    looping,
                    speed,
                    start_at,
                    ..PlayRequest::default()
                })
                .await
                .map(drop)
            }
        }
    }

    /// Playlists, loops, and sequences that repeat for ever.
    pub(super) async fn ongoing(&self) -> Result<Vec<Ongoing>> {
        // Read first: whatever has left these by the time that the engine answers is in its answer.
        let (mut all, mut loops) = (self.restart.waiting.lock().clone(), self.restart.loops.lock().clone());
        // A rehearsal at night must not start by itself at the next opening.
        if !self.is_open() {
            return Ok(all);
        }
        let has_loops = !loops.is_empty();
        let read = move |engine: &Engine| {
            let sequences = engine.sequences();
            let may_loop = has_loops || sequences.iter().any(|view| view.script.kind == Kind::Trigger);
            (engine.playlists(), sequences, if may_loop { engine.playbacks() } else { Vec::new() })
        };
        let (playlists, sequences, playbacks) = self.runtime.urgent_ticket().await?.inspect(read).await?;
        let of_triggers: Vec<_> = sequences
            .iter()
            .filter(|view| view.script.kind == Kind::Trigger)
            .flat_map(|view| view.script.deeds())
            .collect();
        let playlists = playlists.into_iter().rev().filter_map(|view| {
            Some(Ongoing::Playlist { id: view.playlist?, universe: self.rotas.named_universe(view.universe) })
        });
        let is_endless = |script: &Script| {
            script.kind == Kind::Sequence
                && script.steps.iter().any(|step| matches!(step.body, Body::Repeat(None, _)))
        };
        let sequences = sequences.iter().filter(|view| is_endless(&view.script));
        let looping = playbacks.iter().filter_map(|view| {
            let is_its_play = |deed: &&Deed| matches!(deed, Deed::Play { cue, looping: true, .. } if Arc::ptr_eq(cue, &view.cue));
            let triggered = || of_triggers.iter().any(is_its_play).then(|| (self.away_universe(&view.cue), None));
            let (universe, start_at) = loops.remove(&view.session).or_else(triggered).filter(|_| !view.paused)?;
            Some(Ongoing::Loop { id: view.cue.animation.id.clone(), universe, speed: view.speed, start_at })
        });
        let running = playlists
            .chain(looping)
            .chain(sequences.map(|view| Ongoing::Sequence { id: view.script.id.clone() }));
        for ongoing in running {
            all.retain(|other| *other != ongoing);
            all.push(ongoing);
        }
        self.restart.loops.lock().retain(|session, _| !loops.contains_key(session));
        Ok(all)
    }

    /// The one that its request must have named, because a creature is not at home there.
    fn away_universe(&self, cue: &Cue) -> Option<Universe> {
        let library = self.library.read();
        let is_away = |part: &&Part| {
            let creature =
                library.creatures.get(part.figure.id()).filter(|creature| creature.derived.id == part.figure);
            creature.is_some_and(|creature| creature.derived.home != Some(part.universe))
        };
        cue.parts.iter().find(is_away).map(|part| part.universe)
    }

    async fn keep_running(self: Arc<Self>) {
        let (mut thrift, mut turnover) = (Thrift::new(Duration::from_secs(30)), self.turnover.subscribe());
        let (mut saved, mut has_warned) = (None, false);
        loop {
            let saving = self.stops.saving.lock().await;
            let Ok(ongoing) = self.ongoing().await else { return };
            if saved.as_ref() != Some(&ongoing) {
                let outcome = self.save_running(Running { ongoing: ongoing.clone(), in_use: true }).await;
                drop(saving);
                saved = outcome.is_ok().then_some(ongoing);
                if let Some(error) = outcome.err().filter(|_| !std::mem::replace(&mut has_warned, true)) {
                    tracing::warn!("{error}");
                }
                tokio::time::sleep(thrift.spend(Instant::now())).await;
            } else {
                drop(saving);
            }
            if saved.is_some() {
                let _ = turnover.changed().await;
            }
        }
    }

    /// Unlike the disk, they may hear of every change.
    async fn keep_standbys_informed(self: Arc<Self>) {
        let (Some(station), mut turnover) = (&self.station, self.turnover.subscribe()) else { return };
        while turnover.changed().await.is_ok() {
            let _saving = self.stops.saving.lock().await;
            let Ok(ongoing) = self.ongoing().await else { return };
            station.pass_on(None, Some(&ongoing));
        }
    }

    pub(super) async fn save_running(&self, running: Running) -> Result<()> {
        self.station.iter().for_each(|station| station.pass_on(None, Some(&running.ongoing)));
        let folder = self.folder.clone();
        off_thread(move || folder.save_running(&running)).await?.map_err(|cause| {
            Fault::Internal.because(format!(
                "a restart would not resume the show: cannot write to the data folder: {cause}"
            ))
        })
    }
}
