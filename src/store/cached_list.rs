//! A list that changes too often for an SD card, and that the next start goes on from.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cached_file::CachedFile;

pub struct CachedList(pub(super) CachedFile);

impl CachedList {
    /// Items are lines of JSON, in records that are too small for a crash to tear.
    pub fn write(&mut self, items: &[impl Serialize]) -> io::Result<()> {
        let mut records: Vec<Vec<u8>> = Vec::new();
        for item in items {
            let mut line = serde_json::to_vec(item)?;
            line.push(b'\n');
            match records.last_mut().filter(|last| last.len() + line.len() <= CachedFile::WHOLE_RECORD) {
                Some(last) => last.extend(line),
                None => records.push(line),
            }
        }
        self.0.write(records)
    }

    pub(super) fn read<T: DeserializeOwned>(records: &[Vec<u8>]) -> Vec<T> {
        let items =
            records.iter().flat_map(|record| serde_json::Deserializer::from_slice(record).into_iter());
        items.filter_map(Result::ok).collect()
    }
}
