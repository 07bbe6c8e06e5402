//! Opens and closes the show, and fires cron entries.
//!
//! It compares what is with what the schedules want now, and never waits for a moment that a jump could pass over.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::clock::{Clock, Reading, Seen};
use super::outlook::{Schedules, Wanted};
use crate::engine::Engine;
use crate::model::{Id, Opener, Playlist, Sequence};
use crate::show::run_log::SequenceState;
use crate::show::{Cause, FireRequest, News, Result, Show, StartRequest, off_thread};

/// Before the schedule's show is tried again.
const RETRY: Duration = Duration::from_secs(5);

pub struct Keeper {
    show: Arc<Show>,
    clock: Clock,
    saved: Seen,
    phase: Phase,
}

enum Phase {
    Open(Opening),
    /// Until the scene is over, or this time has come.
    Closing {
        deadline: Instant,
        was_quiet: bool,
    },
    Closed,
}

#[derive(Default)]
struct Opening {
    opener: Option<Opener>,
    time_to_finish: Duration,
    /// Once it has been started, an operator may end it and it stays ended.
    has_begun: bool,
    retry_at: Option<Instant>,
    /// Each is told once.
    trouble: String,
}

impl Keeper {
    pub fn new(show: Arc<Show>) -> Self {
        let saved: Seen = show.folder.load_cron();
        let phase = if show.is_open() { Phase::Open(Opening::default()) } else { Phase::Closed };
        Self { show, clock: Clock::new(saved.clone()), saved, phase }
    }

    pub async fn run(mut self) {
        loop {
            // Just after each whole second, since that is when things fall due.
            let wait =
                Duration::from_millis(1002 - u64::from(Timestamp::now().subsec_millisecond().unsigned_abs()));
            let was_edited = tokio::time::timeout(wait, self.show.day.due.notified()).await.is_ok();
            self.look(was_edited).await;
        }
    }

    pub async fn look(&mut self, was_edited: bool) {
        let schedules = Schedules::of(&self.show.library.read());
        let Reading { now, new } = self.clock.read(Timestamp::now());
        let kept = match schedules.wanted(now) {
            Wanted::Open(chooser) => {
                let opener = chooser.as_ref().and_then(|schedule| schedule.start.clone());
                self.keep_open(opener, chooser.map(|schedule| schedule.time_to_finish()).unwrap_or_default())
                    .await
            }
            Wanted::Closed => self.keep_closed().await,
        };
        kept.unwrap_or_else(|error| tracing::debug!("the schedule will try again: {error}"));

        let due = schedules.due(&new);
        // After an edit too, so that a restart does not catch up on an entry from before it was written.
        if was_edited || !due.is_empty() {
            self.save_seen().await;
        }
        for (schedule, entry) in due {
            let request = FireRequest { when_closed: entry.when_closed };
            if (entry.when_closed || self.show.is_open())
                && let Err(error) = self.show.fire(&entry.trigger, Cause::Schedule, &request).await
            {
                self.show.warn(format!("schedule {schedule:?} fired nothing: {error}"));
            }
        }
    }

    async fn save_seen(&mut self) {
        let (seen, folder) = (self.clock.to_save(), self.show.folder.clone());
        if std::mem::replace(&mut self.saved, seen.clone()) != seen
            && let Ok(Err(cause)) = off_thread(move || folder.save_cron(&seen)).await
        {
            tracing::warn!("a restart may fire a cron entry twice: cannot write to the data folder: {cause}");
        }
    }

    fn tell(&self, is_open: bool) {
        self.show.day.is_open.store(is_open, SeqCst);
        tracing::info!("the show is {}", if is_open { "opening" } else { "closing" });
        self.show.announce(News::Opening(is_open));
    }

    async fn keep_open(&mut self, opener: Option<Opener>, time_to_finish: Duration) -> Result<()> {
        if !matches!(self.phase, Phase::Open(_)) {
            self.show.runtime.ticket()?.tell(Engine::open);
            self.phase = Phase::Open(Opening::default());
            self.tell(true);
        }
        let (show, Phase::Open(opening)) = (&self.show, &mut self.phase) else { return Ok(()) };
        if opening.opener != opener {
            if let Some(old) = opening.opener.as_ref().filter(|_| opener.is_some()) {
                show.end_opener(old)?;
            }
            *opening = Opening { opener, ..Opening::default() };
        }
        opening.time_to_finish = time_to_finish;
        opening.has_begun &= !show.day.was_stopped.swap(false, SeqCst);
        match opening.opener.clone() {
            _ if show.stats().is_stopped() => opening.has_begun = false,
            Some(opener) => {
                show.forgo_resuming();
                opening.keep_running(&opener, show).await;
            }
            None => show.resume().await,
        }
        Ok(())
    }

    async fn keep_closed(&mut self) -> Result<()> {
        let runtime = &self.show.runtime;
        match &mut self.phase {
            Phase::Open(opening) => {
                let (ticket, deadline) = (runtime.ticket()?, Instant::now() + opening.time_to_finish);
                self.tell(false);
                self.show.triggers.drop_queues();
                self.show.forgo_resuming();
                ticket.tell(Engine::wind_up);
                self.phase = Phase::Closing { deadline, was_quiet: false };
            }
            Phase::Closing { deadline, was_quiet } => {
                let is_quiet = !runtime.ticket()?.inspect(Engine::is_mid_scene).await?;
                // One look might fall between two steps.
                if (std::mem::replace(was_quiet, is_quiet) && is_quiet) || Instant::now() >= *deadline {
                    runtime.ticket()?.command(Engine::park).await?;
                    self.phase = Phase::Closed;
                    tokio::spawn(self.show.clone().park_robots());
                }
            }
            Phase::Closed => {}
        }
        Ok(())
    }
}

impl Opening {
    /// A sequence that has failed is started again.
    async fn keep_running(&mut self, opener: &Opener, show: &Show) {
        let state = opener.sequence.as_ref().and_then(|name| show.find::<Sequence>(name).ok());
        let state = state.map(|sequence| show.runs.status(&sequence).state);
        self.has_begun = match state {
            Some(SequenceState::Running) => true,
            Some(SequenceState::Failed) => false,
            _ => self.has_begun,
        };
        if self.has_begun || self.retry_at.is_some_and(|time| Instant::now() < time) {
            return;
        }
        self.retry_at = Some(Instant::now() + RETRY);
        let started = match opener {
            Opener { playlist: Some(name), universe, .. } => {
                show.start_playlist(name, *universe).await.map(drop)
            }
            Opener { sequence, .. } => show
                .start_sequence(sequence.as_deref().unwrap_or_default(), StartRequest::default())
                .await
                .map(drop),
        };
        self.has_begun = started.is_ok();
        let trouble = started
            .err()
            .map(|error| format!("the schedule's show cannot start, and will be tried again: {error}"));
        if let Some(trouble) = trouble.filter(|trouble| *trouble != self.trouble) {
            show.warn(trouble.clone());
            self.trouble = trouble;
        }
    }
}

impl Show {
    /// When another schedule, or an edit, chooses another show.
    fn end_opener(&self, opener: &Opener) -> Result<()> {
        let playlist: Option<Id> =
            opener.playlist.as_ref().and_then(|name| Some(self.find::<Playlist>(name).ok()?.id.clone()));
        let sequence: Option<Id> =
            opener.sequence.as_ref().and_then(|name| Some(self.find::<Sequence>(name).ok()?.id.clone()));
        self.runtime.ticket()?.tell(move |engine| {
            playlist.iter().for_each(|playlist| engine.stop_playlist_by_id(playlist, true));
            sequence.iter().for_each(|sequence| engine.stop_sequence(sequence));
        });
        Ok(())
    }
}
