//! The history's files: one for each day in UTC, with a line of JSON for each entry.
//!
//! They are in the data folder, so that an outage of the database is recorded like anything else.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::DataFolder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum HistoryKind {
    Firing,
    Refusal,
    Play,
    /// A stop or a reset.
    Stop,
    /// An opening or a closing.
    Opening,
    /// A start, a shutdown or a takeover.
    Restart,
    Problem,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HistoryEntry {
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    pub kind: HistoryKind,
    /// What it is about, such as a trigger, an animation, `show` or `server`.
    pub name: String,
    pub message: String,
    /// Given where the entry stands for more than one event. `time` is that of the last.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub count: u32,
    /// Given for a problem, a stop, a crash and a takeover.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trouble: bool,
}

fn one() -> u32 {
    1
}

fn is_one(count: &u32) -> bool {
    *count == 1
}

pub struct HistoryFiles(PathBuf);

impl DataFolder {
    pub fn history(&self) -> HistoryFiles {
        HistoryFiles(self.path().join("history"))
    }
}

impl HistoryFiles {
    pub fn day_of(time: Timestamp) -> Date {
        TimeZone::UTC.to_datetime(time).date()
    }

    fn path(&self, day: Date) -> PathBuf {
        self.0.join(format!("{day}.jsonl"))
    }

    /// The days that have a file, the latest first.
    pub fn days(&self) -> Vec<Date> {
        let names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|file| file.file_name());
        let mut days: Vec<Date> =
            names.filter_map(|name| name.to_str()?.strip_suffix(".jsonl")?.parse().ok()).collect();
        days.sort_by_key(|day| std::cmp::Reverse(*day));
        days
    }

    /// Writes all of the entries to the disk, or none.
    pub fn append(&self, day: Date, entries: &[HistoryEntry]) -> io::Result<()> {
        let mut lines = Vec::new();
        for entry in entries {
            // The break comes first, so that a line which a power cut has torn does not spoil the next.
            lines.push(b'\n');
            serde_json::to_writer(&mut lines, entry)?;
        }
        fs::create_dir_all(&self.0)?;
        let mut file = File::options().create(true).append(true).open(self.path(day))?;
        let length = file.metadata()?.len();
        file.write_all(&lines).and_then(|()| file.sync_data()).inspect_err(|_| drop(file.set_len(length)))
    }

    /// A day's entries in the order of their writing, without any that is damaged.
    pub fn read(
        &self,
        day: Date,
        is_wanted: impl Fn(&HistoryEntry) -> bool,
    ) -> io::Result<Vec<HistoryEntry>> {
        let (file, mut entries) = match File::open(self.path(day)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => (file?, Vec::new()),
        };
        for line in BufReader::new(file).split(b'\n') {
            entries.extend(serde_json::from_slice(&line?).ok().filter(&is_wanted));
        }
        Ok(entries)
    }

    /// Removes the days before `first`, and the oldest of those that do not fit in `most_bytes`.
    pub fn prune(&self, first: Date, most_bytes: u64) -> io::Result<()> {
        let mut bytes = 0;
        for day in self.days() {
            bytes += fs::metadata(self.path(day))?.len();
            if day < first || bytes > most_bytes {
                fs::remove_file(self.path(day))?;
            }
        }
        Ok(())
    }
}
