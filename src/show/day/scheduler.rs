//! Opens and closes the show, and fires cron entries.
//!
//! The scheduler compares the show with what the schedules want now, so no jump of the clock can pass over a moment.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use derive_new::new;
use jiff::Timestamp;
use menagerie_engine::Engine;
use menagerie_model::{CronEntry, Schedule};
use tokio::time::Instant;

use super::clock::{CronClock, Reading, Seen};
use super::opening::Opening;
use super::outlook::{Schedules, Wanted};
use crate::runtime::Runtime;
use crate::show::history::{CLOSED, OPENED};
use crate::show::library::Entry;
use crate::show::{
    Cause, Clock, Config, Day, FireRequest, HistoryKind, Memory, Notification, Notifier, Performer, Restart,
    Result, Robots, Sequences, SharedLibrary, Stations, Triggers, off_thread,
};
use crate::store::DataFolder;

/// Firings closer than this are saved ahead, so that they do not each take a write.
const FREQUENT: Duration = Duration::from_secs(59);

/// The parts that opening, closing and cron entries act on.
#[derive(new)]
pub struct Scheduler {
    config: Arc<Config>,
    clock: Arc<dyn Clock>,
    folder: Arc<DataFolder>,
    pub(super) library: Arc<SharedLibrary>,
    pub(super) runtime: Arc<Runtime>,
    pub(super) notifier: Arc<Notifier>,
    pub(super) stations: Arc<Stations>,
    pub(super) day: Arc<Day>,
    robots: Arc<Robots>,
    pub(super) performer: Arc<Performer>,
    pub(super) sequences: Arc<Sequences>,
    triggers: Arc<Triggers>,
    pub(super) restart: Arc<Restart>,
    pub(super) memory: Arc<Memory>,
}

impl Scheduler {
    /// Starts what should be running now, and gives the loop that goes on from there.
    pub async fn begin(self: Arc<Self>) -> impl Future<Output = ()> {
        let mut schedule = ScheduleLoop::new(self);
        schedule.look(false).await;
        schedule.run()
    }
}

struct ScheduleLoop {
    parts: Arc<Scheduler>,
    clock: CronClock,
    saved: Seen,
    fired_at: Option<Instant>,
    phase: Phase,
    /// It lasts until the show is parked, in case the show opens again before that.
    opening: Opening,
    /// The name of the schedule that is open, or last was.
    opened_by: Option<String>,
    /// The entries that wait for the closing to be over.
    due: Vec<CronEntry>,
}

enum Phase {
    Open,
    /// Closing lasts until the scene is over, or the deadline has come.
    Closing {
        deadline: Instant,
        was_quiet: bool,
    },
    Closed,
}

impl ScheduleLoop {
    fn new(parts: Arc<Scheduler>) -> Self {
        let saved: Seen = parts.folder.load_cron();
        let phase = if parts.day.is_open() { Phase::Open } else { Phase::Closed };
        let (clock, opening) = (CronClock::new(saved.clone()), Opening::default());
        Self { parts, clock, saved, fired_at: None, phase, opening, opened_by: None, due: Vec::new() }
    }

    async fn run(mut self) {
        loop {
            // Just after each whole second, since that is when things fall due.
            let wait = Duration::from_millis(
                1002 - u64::from(self.parts.clock.now().subsec_millisecond().unsigned_abs()),
            );
            let was_edited = tokio::time::timeout(wait, self.parts.day.due.notified()).await.is_ok();
            self.look(was_edited).await;
        }
    }

    async fn look(&mut self, was_edited: bool) {
        let schedules = Schedules::of(&self.parts.library.read(), &self.parts.config);
        let Reading { now, new } = self.clock.read(self.parts.clock.now());
        let kept = match schedules.wanted(now) {
            Wanted::Open(chooser) => self.keep_open(chooser.as_deref(), now).await,
            Wanted::Closed => self.keep_closed(&schedules).await,
        };
        kept.unwrap_or_else(|error| tracing::debug!("the schedule will try again: {error}"));

        let due = schedules.due(&new);
        // An edit saves too, so that a restart does not catch up on an entry from before it was written.
        if was_edited || !due.is_empty() {
            let is_frequent = !due.is_empty()
                && self.fired_at.replace(Instant::now()).is_some_and(|time| time.elapsed() < FREQUENT);
            self.save(if is_frequent { self.clock.seen_to_end_of_minute() } else { self.clock.seen() }).await;
        }
        for entry in due {
            if !self.due.contains(entry) {
                self.due.push(entry.clone());
            }
        }
        // Parking would end what they start.
        let is_closing = matches!(self.phase, Phase::Closing { .. });
        for entry in self.due.extract_if(.., |entry| !(entry.when_closed && is_closing)).collect::<Vec<_>>() {
            let request = FireRequest { when_closed: entry.when_closed };
            if let Err(error) = self.parts.triggers.fire(&entry.trigger, Cause::Schedule, &request).await {
                self.parts.notifier.warn(format!("the cron entry {:?} fired nothing: {error}", entry.at));
            }
        }
    }

    async fn save(&mut self, seen: Seen) {
        let folder = self.parts.folder.clone();
        if std::mem::replace(&mut self.saved, seen.clone()) != seen
            && let Ok(Err(cause)) = off_thread(move || folder.save_cron(&seen)).await
        {
            tracing::warn!("a restart may fire a cron entry twice: cannot write to the data folder: {cause}");
        }
    }

    fn tell(&self, is_open: bool) {
        self.parts.day.is_open.store(is_open, SeqCst);
        tracing::info!("the show is {}", if is_open { "opening" } else { "closing" });
        let message = if is_open { OPENED } else { CLOSED };
        self.parts.notifier.history.note(
            HistoryKind::Opening,
            self.opened_by.as_deref().unwrap_or("show"),
            message,
        );
        self.parts.notifier.note_turnover();
        self.parts.notifier.announce(Notification::Opening(is_open));
    }

    async fn keep_open(&mut self, chooser: Option<&Entry<Schedule>>, now: Timestamp) -> Result<()> {
        self.opened_by = chooser.map(|schedule| schedule.name.clone());
        if !matches!(self.phase, Phase::Open) {
            self.parts.runtime.permit()?.tell(Engine::open);
            self.phase = Phase::Open;
            self.opening.rewind();
            self.tell(true);
        }
        self.opening.keep(chooser, now, &self.parts).await
    }

    async fn keep_closed(&mut self, schedules: &Schedules) -> Result<()> {
        let runtime = &self.parts.runtime;
        match &mut self.phase {
            Phase::Open => {
                let (permit, deadline) = (
                    runtime.permit()?,
                    Instant::now() + self.opening.time_to_finish(schedules.first_with_hours()),
                );
                self.tell(false);
                self.parts.triggers.drop_queues();
                self.parts.restart.forgo_resuming();
                permit.tell(Engine::begin_closing);
                self.phase = Phase::Closing { deadline, was_quiet: false };
            }
            Phase::Closing { deadline, was_quiet } => {
                let is_quiet = !runtime.permit()?.inspect(Engine::is_mid_scene).await?;
                // One look might fall between two steps.
                if (std::mem::replace(was_quiet, is_quiet) && is_quiet) || Instant::now() >= *deadline {
                    runtime.permit()?.command(Engine::park).await?;
                    self.phase = Phase::Closed;
                    tokio::spawn(self.parts.robots.clone().park_all());
                    std::mem::take(&mut self.opening).finish(&self.parts).await;
                }
            }
            Phase::Closed => {}
        }
        Ok(())
    }
}
