//! The entries that wait to be written. Whatever repeats too often is counted, and not listed.

use std::collections::BTreeMap;

use crate::store::{HistoryEntry, HistoryKind};

/// The most entries of one kind that are listed in an hour. Further ones are counted together.
const OF_A_KIND: u32 = 1000;

/// What waits for a disk that cannot be written. Beyond this the older half is dropped.
const MOST_WAITING: usize = 10_000;

/// How often the same entry is listed in an hour.
fn most_alike(kind: HistoryKind) -> u32 {
    match kind {
        HistoryKind::Refusal | HistoryKind::Problem => 60,
        HistoryKind::Firing
        | HistoryKind::Play
        | HistoryKind::Stop
        | HistoryKind::Opening
        | HistoryKind::Restart => 300,
    }
}

/// A kind, a name and a message.
type Likeness = (HistoryKind, String, String);

#[derive(Default)]
pub struct Batch {
    listed: Vec<HistoryEntry>,
    counted: BTreeMap<Likeness, HistoryEntry>,
    /// In hours since 1970. The two tallies are of this hour.
    hour: i64,
    alike: BTreeMap<Likeness, u32>,
    of_kind: BTreeMap<HistoryKind, u32>,
}

impl Batch {
    pub fn add(&mut self, mut entry: HistoryEntry) {
        let hour = entry.time.as_second().div_euclid(3600);
        if hour != self.hour {
            *self = Self { listed: self.take(), hour, ..Self::default() };
        }
        if self.listed.len() >= MOST_WAITING {
            self.listed.drain(..MOST_WAITING / 2);
        }
        let mut likeness = (entry.kind, entry.name.clone(), entry.message.clone());
        let lines = self.of_kind.entry(entry.kind).or_default();
        if *lines < OF_A_KIND {
            let alike = self.alike.entry(likeness.clone()).or_default();
            if *alike < most_alike(entry.kind) {
                (*alike, *lines) = (*alike + 1, *lines + 1);
                return self.listed.push(entry);
            }
        } else if !self.counted.contains_key(&likeness) {
            (entry.name, entry.message) =
                ("others".into(), "there were too many in this hour to list".into());
            likeness = (entry.kind, entry.name.clone(), entry.message.clone());
        }
        match self.counted.get_mut(&likeness) {
            Some(earlier) => {
                (earlier.time, earlier.count) = (entry.time, earlier.count.saturating_add(1));
                earlier.trouble |= entry.trouble;
            }
            None => {
                *lines = lines.saturating_add(1);
                self.counted.insert(likeness, entry);
            }
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &HistoryEntry> {
        self.listed.iter().chain(self.counted.values())
    }

    pub fn take(&mut self) -> Vec<HistoryEntry> {
        let mut entries = std::mem::take(&mut self.listed);
        entries.extend(std::mem::take(&mut self.counted).into_values());
        entries
    }

    /// Takes back what could not be written.
    pub fn put_back(&mut self, entries: Vec<HistoryEntry>) {
        self.listed.splice(..0, entries);
    }
}
