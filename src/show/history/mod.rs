//! What has happened in the last 90 days.

mod batch;

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use menagerie_model::Invalid;
use menagerie_model::json::excerpt;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Notify;
use tokio::time::Instant;
use utoipa::IntoParams;

use super::saver::WriteLimiter;
use super::{Clock, Fault, Result, off_thread};
use crate::store::{HistoryEntry, HistoryFiles, HistoryKind};
use batch::Batch;

pub const DAYS_KEPT: usize = 90;

/// The messages of an opening and of a closing.
pub const OPENED: &str = "the show has opened";
pub const CLOSED: &str = "the show has closed";

const MOST_BYTES: u64 = 256 << 20;
const MOST_LISTED: usize = 10_000;

/// The time between writes, and so what a crash may lose.
const BATCH_TIME: Duration = Duration::from_secs(60);

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// Only entries from this time on, as in `2027-10-31T18:00:00Z`.
    pub since: Option<String>,
    /// Only entries before this time.
    pub until: Option<String>,
    /// `firing`, `refusal`, `play`, `stop`, `opening`, `restart` or `problem`, or several with commas.
    pub kind: Option<String>,
    /// How many entries, up to 10,000. The default is 1,000.
    pub limit: Option<usize>,
}

pub struct History {
    clock: Arc<dyn Clock>,
    /// Held for a whole write or read, so that a reader finds each entry once: in the files, or in the batch.
    files: Mutex<HistoryFiles>,
    batch: Mutex<Batch>,
    urgent: Notify,
}

/// An empty parameter is as good as none.
fn read_time(field: &str, text: Option<&str>) -> Result<Option<Timestamp>, Invalid> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(None) };
    // The plus of an offset arrives as a space, unless the client has escaped it.
    let time = text.parse::<Timestamp>().or_else(|_| text.replace(' ', "+").parse());
    let wrong =
        |_| Invalid::field(field, format!("{:?} is not a time like 2027-10-31T18:00:00Z", excerpt(text)));
    time.map(Some).map_err(wrong)
}

fn read_kind(text: &str) -> Result<HistoryKind, Invalid> {
    let kinds = "firing, refusal, play, stop, opening, restart and problem";
    serde_json::from_value(text.trim().into())
        .map_err(|_| Invalid::field("kind", format!("{:?} is not one of {kinds}", excerpt(text))))
}

impl History {
    pub(super) fn new(clock: Arc<dyn Clock>, files: HistoryFiles) -> Self {
        Self { clock, files: files.into(), batch: Mutex::default(), urgent: Notify::new() }
    }

    pub(super) fn note(&self, kind: HistoryKind, name: &str, message: &str) {
        self.add(kind, name, message, false);
    }

    /// `by` is the name of what has started the animation or sound.
    pub(super) fn note_play(&self, title: &str, by: &str) {
        self.note(HistoryKind::Play, title, &format!("{title} is played by {by}"));
    }

    pub fn note_trouble(&self, kind: HistoryKind, name: &str, message: &str) {
        self.add(kind, name, message, true);
    }

    fn add(&self, kind: HistoryKind, name: &str, message: &str, trouble: bool) {
        let (time, name, message) = (self.clock.now(), excerpt(name), excerpt(message));
        self.batch.lock().add(HistoryEntry { time, kind, name, message, count: 1, trouble });
        // These are rare, and are what someone looks for after a crash.
        if !matches!(kind, HistoryKind::Firing | HistoryKind::Refusal | HistoryKind::Play) {
            self.urgent.notify_one();
        }
    }

    fn oldest_kept(&self) -> Timestamp {
        self.clock
            .now()
            .checked_sub(SignedDuration::from_hours(24 * DAYS_KEPT as i64))
            .unwrap_or(Timestamp::MIN)
    }

    /// The newest first.
    pub async fn list(self: &Arc<Self>, query: &HistoryQuery) -> Result<Vec<HistoryEntry>> {
        let since = read_time("since", query.since.as_deref())?.unwrap_or(Timestamp::MIN);
        let until = read_time("until", query.until.as_deref())?.unwrap_or(Timestamp::MAX);
        let kinds = query.kind.iter().flat_map(|kinds| kinds.split_terminator(','));
        let kinds: Vec<_> = kinds.map(read_kind).collect::<Result<_, _>>()?;
        let (this, limit) = (self.clone(), query.limit.unwrap_or(1000));
        Invalid::check_range("limit", limit, 1..=MOST_LISTED)?;
        off_thread(move || this.find(since..until, limit, |it| kinds.is_empty() || kinds.contains(&it.kind)))
            .await?
    }

    /// The newest first. This waits for the disk.
    pub(super) fn find(
        &self,
        times: Range<Timestamp>,
        limit: usize,
        is_wanted: impl Fn(&HistoryEntry) -> bool,
    ) -> Result<Vec<HistoryEntry>> {
        let (files, times) = (self.files.lock(), times.start.max(self.oldest_kept())..times.end);
        let is_wanted = |entry: &HistoryEntry| times.contains(&entry.time) && is_wanted(entry);
        let mut found = Vec::from_iter(self.batch.lock().entries().filter(|it| is_wanted(it)).cloned());
        found.reverse();
        let (waiting, days) =
            (found.len(), HistoryFiles::day_of(times.start)..=HistoryFiles::day_of(times.end));
        for day in files.days().into_iter().filter(|day| days.contains(day)) {
            if found.len() - waiting >= limit {
                break;
            }
            let unreadable =
                |cause| Fault::Internal.because(format!("cannot read the history of {day}: {cause}"));
            found.extend(files.read(day, is_wanted).map_err(unreadable)?.into_iter().rev());
        }
        found.sort_by_key(|entry| std::cmp::Reverse(entry.time));
        found.truncate(limit);
        Ok(found)
    }

    fn write(&self) -> io::Result<()> {
        let files = self.files.lock();
        let mut entries = self.batch.lock().take();
        // Old days go first, which may make the room that a full disk lacks.
        let pruned = files.prune(HistoryFiles::day_of(self.oldest_kept()), MOST_BYTES);
        while let Some(day) = entries.first().map(|entry| HistoryFiles::day_of(entry.time)) {
            let count = entries.iter().take_while(|entry| HistoryFiles::day_of(entry.time) == day).count();
            if let Err(cause) = files.append(day, &entries[..count]) {
                self.batch.lock().put_back(entries);
                return Err(cause);
            }
            entries.drain(..count);
        }
        pruned
    }

    pub(super) async fn save(self: &Arc<Self>) -> Result<()> {
        let this = self.clone();
        let unwritable =
            |cause| Fault::Internal.because(format!("cannot write the history to the data folder: {cause}"));
        off_thread(move || this.write()).await?.map_err(unwritable)
    }

    pub(super) async fn keep_saving(self: Arc<Self>) {
        let (mut limiter, mut was_failing) = (WriteLimiter::new(BATCH_TIME), false);
        loop {
            let _ = tokio::time::timeout(BATCH_TIME, self.urgent.notified()).await;
            let failure = self.save().await.err();
            if let Some(error) = failure.as_ref().filter(|_| !was_failing) {
                tracing::warn!("{error}");
            }
            was_failing = failure.is_some();
            tokio::time::sleep(limiter.spend(Instant::now())).await;
        }
    }
}
