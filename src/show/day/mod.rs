//! The day of an unattended show: opening hours, and firings by the clock.

mod clock;
mod keeper;
mod opening;
mod outlook;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jiff::Timestamp;
use tokio::sync::Notify;

pub use outlook::Outlook;

use menagerie_model::Invalid;

use super::library::Library;
use super::{Config, Result, Show, off_thread};
use keeper::Keeper;
use outlook::{Schedules, Wanted};

const MOST_LISTED: usize = 1000;

pub struct Day {
    is_open: AtomicBool,
    /// The whole show has been stopped since the keeper last looked.
    was_stopped: AtomicBool,
    /// The same for a reset of anything.
    was_reset: AtomicBool,
    due: Notify,
}

impl Day {
    pub fn new(library: &Library, config: &Config) -> Self {
        let is_open = matches!(Schedules::of(library, config).wanted(Timestamp::now()), Wanted::Open(_));
        Self {
            is_open: is_open.into(),
            was_stopped: false.into(),
            was_reset: false.into(),
            due: Notify::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(SeqCst)
    }

    pub fn review(&self) {
        self.due.notify_one();
    }

    /// The schedule's show starts again after the reset.
    pub fn note_stop(&self) {
        self.was_stopped.store(true, SeqCst);
    }

    pub fn note_reset(&self) {
        self.was_reset.store(true, SeqCst);
    }
}

impl Show {
    /// Whether triggers are armed.
    pub fn is_open(&self) -> bool {
        self.day.is_open()
    }

    /// Returns when what should be running now has been started.
    pub(super) async fn begin_day(self: &Arc<Self>) {
        let mut keeper = Keeper::new(self.clone());
        keeper.look(false).await;
        tokio::spawn(keeper.run());
    }

    /// The next `count` openings, closings and firings, within a year.
    pub async fn outlook(&self, count: usize) -> Result<Outlook> {
        Invalid::check_range("count", count, 1..=MOST_LISTED)?;
        let schedules = Schedules::of(&self.library.read(), &self.config);
        off_thread(move || schedules.outlook(Timestamp::now(), count)).await
    }
}
