//! Where a show's sounds, motion files and link file are on this machine.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use super::item::Item;
use super::{Vault, disk_failure};
use crate::show::Result;

pub type Files = BTreeMap<Item, PathBuf>;

impl Vault<'_> {
    /// While the motion player is off, its files wait in the data folder.
    pub(super) fn motion_folder(&self) -> PathBuf {
        let configured = self.config.motion_player.as_ref().map(|player| player.path.clone());
        configured.unwrap_or_else(|| self.config.data_dir.join("motionfiles"))
    }

    pub(super) fn link_file(&self) -> PathBuf {
        let configured = self.config.motion_player.as_ref().and_then(|player| player.linking.clone());
        configured.unwrap_or_else(|| self.config.data_dir.join("motion-player.link.json"))
    }

    /// Those that the show can use.
    pub(super) fn files(&self) -> Result<Files> {
        let sounds = self.config.sound_folder().files().into_values();
        let mut files: Files = sounds.map(|file| (Item::Sound(file.name.to_string()), file.path)).collect();
        files.insert(Item::LinkFile, self.link_file());
        match fs::read_dir(self.motion_folder()) {
            Ok(entries) => {
                for entry in entries {
                    let entry = entry.map_err(disk_failure)?;
                    files.insert(Item::MotionFile(entry.file_name().to_string_lossy().into()), entry.path());
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(disk_failure(error)),
        }
        files.retain(|item, path| {
            let found = path.metadata().ok().filter(fs::Metadata::is_file);
            found.zip(item.most_bytes()).is_some_and(|(file, most)| file.len() <= most)
        });
        Ok(files)
    }
}
