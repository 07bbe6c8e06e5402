//! Remembers what goes on until someone ends it, and starts it again after a restart.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use derive_new::new;
use menagerie_engine::{Body, Engine, Op, Script, SoundPlay};
use menagerie_model::{
    Action, Kind, PlayAction, Purpose, SoundAction, StartPlaylistAction, StartSequenceAction,
};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::Instant;

use super::saver::{Saving, WriteLimiter};
use super::{
    Clock, Day, Fault, Notifier, Performer, Playbacks, Result, Saver, SharedLibrary, Stations, off_thread,
};
use crate::runtime::Runtime;
use crate::store::{DataFolder, Ongoing, Running};

const RETRY: Duration = Duration::from_secs(3);

/// Saves what is running, and resumes what was.
#[derive(new)]
pub struct Restart {
    clock: Arc<dyn Clock>,
    folder: Arc<DataFolder>,
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    day: Arc<Day>,
    playbacks: Arc<Playbacks>,
    performer: Arc<Performer>,
    saver: Arc<Saver>,
    /// What was running before, and has not been started again.
    #[new(into)]
    waiting: Mutex<Vec<Ongoing>>,
    /// The last run did not end properly, and the arms have yet to be latched for that.
    #[new(into)]
    has_crashed: AtomicBool,
    had_any: bool,
    /// What the data folder was last told.
    noted: watch::Sender<Running>,
    /// Held from asking the engine to noting its answer. It is true once a shutdown has ended everything.
    #[new(default)]
    is_final: tokio::sync::Mutex<bool>,
    #[new(default)]
    retry_at: Mutex<Option<Instant>>,
}

impl Restart {
    pub fn take_crash(&self) -> bool {
        self.has_crashed.swap(false, Relaxed)
    }

    /// At a takeover: resumes what a predecessor was running, or else what we were. Gives that.
    pub fn take_up(&self, theirs: Option<Vec<Ongoing>>, is_stopped: bool) -> Vec<Ongoing> {
        let mut waiting = self.waiting.lock();
        *waiting = if is_stopped { Vec::new() } else { theirs.unwrap_or_else(|| waiting.clone()) };
        *self.retry_at.lock() = None;
        waiting.clone()
    }

    pub(super) fn has_resumed(&self) -> bool {
        self.had_any
    }

    pub(super) fn is_waiting_to_resume(&self) -> bool {
        self.day.is_open() && !self.waiting.lock().is_empty()
    }

    /// Nothing is resumed after a stop or a closing.
    pub(super) fn forgo_resuming(&self) {
        if !std::mem::take(&mut *self.waiting.lock()).is_empty() {
            self.notifier.note_turnover();
        }
    }

    /// A schedule's own show takes the place of all that was running but looping sounds, which never start twice.
    pub(super) async fn resume_only_sounds(&self) {
        if self.waiting.lock().extract_if(.., |it| !matches!(it, Ongoing::Sound { .. })).count() > 0 {
            self.notifier.note_turnover();
        }
        self.resume().await;
    }

    /// Tries to start what is still waiting. What needs an arm waits until that has been reset.
    pub(super) async fn resume(&self) {
        let waiting = self.waiting.lock().clone();
        if waiting.is_empty() || Some(Instant::now()) < *self.retry_at.lock() {
            return;
        }
        *self.retry_at.lock() = Some(Instant::now() + RETRY);
        for ongoing in waiting {
            if !self.waiting.lock().contains(&ongoing) {
                continue;
            }
            let Err(error) = self.start_again(&ongoing).await.inspect(|()| self.stop_waiting_for(&ongoing))
            else {
                continue;
            };
            use Fault::{Busy, DatabaseUnavailable, Disconnected, NotHomed, Stopped};
            let may_pass = matches!(error.fault, Busy | DatabaseUnavailable | Disconnected | NotHomed)
                || (error.fault == Stopped && !self.is_loop_of_creatures(&ongoing));
            if !may_pass {
                self.notifier
                    .warn(format!("something that was running before the restart is not resumed: {error}"));
                self.stop_waiting_for(&ongoing);
            }
        }
    }

    /// Their stop would have ended it, had the server been running then.
    fn is_loop_of_creatures(&self, ongoing: &Ongoing) -> bool {
        let Ongoing::Loop { id, .. } = ongoing else { return false };
        self.library.read().animations.get(id).is_some_and(|animation| !animation.moves_robots)
    }

    fn stop_waiting_for(&self, ongoing: &Ongoing) {
        self.waiting.lock().retain(|other| other != ongoing);
        self.notifier.note_turnover();
    }

    async fn start_again(&self, ongoing: &Ongoing) -> Result<()> {
        let action = match *ongoing {
            Ongoing::Playlist { ref id, universe } => {
                Action::StartPlaylist(StartPlaylistAction { playlist: id.to_string(), universe })
            }
            Ongoing::Sequence { ref id } => {
                Action::StartSequence(StartSequenceAction { sequence: id.to_string(), ..Default::default() })
            }
            Ongoing::Loop { ref id, universe, speed, start_at } => Action::Play(PlayAction {
                animation: id.to_string(),
                universe,
                speed: Some(speed),
                looping: Some(true),
                start_at: start_at.filter(|time| *time > self.clock.now()),
                ..PlayAction::default()
            }),
            Ongoing::Sound { ref file, background, volume, fade_ms } => Action::Sound(SoundAction {
                file: file.clone(),
                background: Some(background),
                looping: Some(true),
                volume: Some(volume),
                fade_ms: Some(fade_ms),
            }),
        };
        self.performer.perform(action).await.map(drop)
    }

    /// Playlists, loops, looping sounds, and sequences that repeat for ever.
    async fn ongoing(&self) -> Result<Vec<Ongoing>> {
        // Read first: whatever has left these by the time that the engine answers is in its answer.
        let (mut all, mut loops) = (self.waiting.lock().clone(), self.playbacks.loop_requests());
        // A rehearsal at night must not start by itself at the next opening.
        if !self.day.is_open() {
            return Ok(all);
        }
        let has_loops = !loops.is_empty();
        let read = move |engine: &Engine| {
            let sequences = engine.sequences();
            let may_loop = has_loops || sequences.iter().any(|view| view.script.kind == Kind::Trigger);
            (
                engine.playlist_clips(),
                sequences,
                if may_loop { engine.playbacks() } else { Vec::new() },
                engine.sound_loops(),
            )
        };
        let (playlists, sequences, playbacks, sounds) =
            self.runtime.urgent_permit().await?.inspect(read).await?;
        let of_triggers: Vec<_> = sequences
            .iter()
            .filter(|view| view.script.kind == Kind::Trigger)
            .flat_map(|view| view.script.ops())
            .collect();
        let playlists = playlists
            .iter()
            .map(|(_, clips)| Ongoing::Playlist { id: clips.id.clone(), universe: clips.named_universe });
        let is_endless = |script: &Script| {
            script.kind == Kind::Sequence
                && script.steps.iter().any(|step| matches!(step.body, Body::Repeat(None, _)))
        };
        let sequences = sequences.iter().filter(|view| is_endless(&view.script));
        let looping = playbacks.iter().filter_map(|view| {
            let is_its_play =
                |op: &&Op| matches!(op, Op::Play { cue, looping: true, .. } if view.looping && cue.is_same_performance(&view.cue));
            let triggered =
                || of_triggers.iter().any(is_its_play).then(|| (view.cue.named_universe, None));
            let (universe, start_at) =
                loops.remove(&view.session).or_else(triggered).filter(|_| !view.paused)?;
            Some(Ongoing::Loop { id: view.cue.animation.id.clone(), universe, speed: view.speed, start_at })
        });
        let sounds = sounds.iter().map(|&SoundPlay { ref sound, volume, fade_ms, .. }| {
            let background = sound.purpose == Purpose::Background;
            Ongoing::Sound { file: sound.name().into(), background, volume, fade_ms }
        });
        let running = playlists
            .chain(sounds)
            .chain(looping)
            .chain(sequences.map(|view| Ongoing::Sequence { id: view.script.id.clone() }));
        for ongoing in running {
            all.retain(|other| *other != ongoing);
            all.push(ongoing);
        }
        self.playbacks.forget_loops(&loops);
        Ok(all)
    }

    /// Tells the data folder and the standbys what is running now, unless the last word has been said.
    async fn note(&self, is_last: bool) -> Result<Running> {
        let mut is_final = self.is_final.lock().await;
        let mut running = self.noted.borrow().clone();
        if *is_final {
            return Ok(running);
        }
        let ongoing = self.ongoing().await?;
        *is_final = is_last;
        if let Some(station) = self.stations.own() {
            station.pass_on(|handover| handover.ongoing.clone_from(&ongoing));
        }
        if !running.in_use || running.ongoing != ongoing {
            running = Running { serial: running.serial.saturating_add(1), in_use: true, ongoing };
            let (folder, noted) = (self.folder.clone(), running.clone());
            // `keep_saving` warns of a disk that cannot be written.
            let _ = off_thread(move || folder.note_running(&noted)).await;
            self.noted.send_replace(running.clone());
        }
        Ok(running)
    }

    /// With a stop and before a reset, so that not even a power cut brings back what the stop has ended.
    pub(super) async fn save_now(&self, saving: &Saving<'_>) -> Result<()> {
        saving.save_running(self.note(false).await?).await
    }

    /// At a shutdown. Gives what to save when the arms have come to rest.
    pub(super) async fn finish(&self) -> Result<Running> {
        let Running { serial, ongoing, .. } = self.note(true).await?;
        Ok(Running { serial: serial.saturating_add(1), in_use: self.has_crashed.load(Relaxed), ongoing })
    }

    /// Notes every change at once, which is enough for a crash.
    pub(super) async fn keep_noting(self: Arc<Self>) {
        let mut turnover = self.notifier.watch_turnover();
        while self.note(false).await.is_ok() && turnover.changed().await.is_ok() {}
    }

    /// Saves what has been noted for a power cut, as often as an SD card can bear.
    pub(super) async fn keep_saving(self: Arc<Self>) {
        let (mut limiter, mut noted) = (WriteLimiter::new(Duration::from_secs(30)), self.noted.subscribe());
        let mut has_warned = false;
        loop {
            let Ok(saving) = self.saver.lock().await else { return };
            let running = noted.borrow_and_update().clone();
            let outcome = saving.save_running(running).await;
            drop(saving);
            if let Err(error) = &outcome
                && !std::mem::replace(&mut has_warned, true)
            {
                tracing::warn!("{error}");
            }
            tokio::time::sleep(limiter.spend(Instant::now())).await;
            if outcome.is_ok() {
                let _ = noted.changed().await;
            }
        }
    }
}
