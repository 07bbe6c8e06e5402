//! What the show remembers over restarts and takeovers, whatever is stopped.

use std::collections::BTreeMap;
use std::io;

use menagerie_engine::Rotation;
use menagerie_model::Id;
use serde::{Deserialize, Serialize};

use super::DataFolder;
use super::cached_file::CachedFile;

const SAVED: &str = "memory.json";
const NOTED: &str = "memory.cache";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    /// Every change makes it higher.
    pub serial: u64,
    /// The level of each switch that has been set.
    pub switches: BTreeMap<Id, bool>,
    /// The one that played last is last.
    pub rotations: Vec<Rotation>,
    /// When an opening last set its switches.
    pub opened_at: Option<jiff::Timestamp>,
}

/// A write to it outlasts the process, but perhaps not a power cut. It does not wear the disk.
pub struct MemoryCache(CachedFile);

impl MemoryCache {
    pub fn write(&mut self, remembered: &Remembered) -> io::Result<()> {
        self.0.write([serde_json::to_vec(remembered)?])
    }
}

impl DataFolder {
    /// Gives the later of what was saved and what was noted.
    pub fn load_memory(&self) -> (Remembered, MemoryCache) {
        let consequence = "switches may not be as they were left";
        let (saved, noted) = (self.load::<Remembered>(SAVED, consequence), self.noted(NOTED, consequence));
        let latest = saved.into_iter().chain(noted).max_by_key(|it| it.serial).unwrap_or_default();
        (latest, MemoryCache(CachedFile::at(self.path().join(NOTED))))
    }

    pub fn save_memory(&self, remembered: &Remembered) -> io::Result<()> {
        self.replace(SAVED, &serde_json::to_vec(remembered)?)
    }
}
