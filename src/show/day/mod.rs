//! The day of an unattended show: opening hours, and firings by the clock.

mod clock;
mod night;
mod opening;
mod outlook;
pub mod scheduler;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use derive_new::new;
use tokio::sync::Notify;

pub use night::Night;
pub use outlook::Outlook;

use menagerie_model::Invalid;

use super::{Clock, Config, Result, SharedLibrary, off_thread};

use outlook::{Schedules, Wanted};

const MOST_LISTED: usize = 1000;

#[derive(new)]
pub struct Day {
    #[new(value = "is_open_now(&config, &*clock, &library).into()")]
    is_open: AtomicBool,
    config: Arc<Config>,
    clock: Arc<dyn Clock>,
    library: Arc<SharedLibrary>,
    /// The whole show has been stopped since the scheduler last looked.
    #[new(default)]
    was_stopped: AtomicBool,
    /// Something has been reset since then.
    #[new(default)]
    was_reset: AtomicBool,
    #[new(default)]
    due: Notify,
}

/// A show whose library is not loaded is closed, since its hours are not known.
fn is_open_now(config: &Config, clock: &dyn Clock, library: &SharedLibrary) -> bool {
    library.is_loaded()
        && matches!(Schedules::of(&library.read(), config).wanted(clock.now()), Wanted::Open(_))
}

impl Day {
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

    /// Whether triggers are armed.
    pub fn is_open(&self) -> bool {
        self.is_open.load(SeqCst)
    }

    /// The next `count` openings, closings and firings, within a year.
    pub async fn outlook(&self, count: usize) -> Result<Outlook> {
        Invalid::check_range("count", count, 1..=MOST_LISTED)?;
        let schedules = Schedules::of(&self.library.read(), &self.config);
        let now = self.clock.now();
        off_thread(move || schedules.outlook(now, count)).await
    }
}
