//! The level that OSC or MQTT last gave each signal and valve, with which the first after a start is compared.

use std::collections::BTreeMap;
use std::io;

use super::DataFolder;
use super::cached_file::CachedFile;

pub struct LastLevels(CachedFile);

impl LastLevels {
    /// Also gives the levels. A damaged file has none.
    pub fn open(folder: &DataFolder) -> (Self, BTreeMap<String, bool>) {
        const NAME: &str = "levels.cache";
        let levels = folder.noted(NAME, "the levels of signals were forgotten");
        (Self(CachedFile::at(folder.path().join(NAME))), levels.unwrap_or_default())
    }

    pub fn write(&mut self, levels: &BTreeMap<String, bool>) -> io::Result<()> {
        self.0.write([serde_json::to_vec(levels)?])
    }
}
