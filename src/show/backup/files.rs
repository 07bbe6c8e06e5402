//! Where a show's sounds, motion files and link file are on this machine.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use super::item::Item;
use super::{Storage, disk_failure};
use crate::show::{Config, Fault, Result};
use crate::store::{Draft, MotionFolder};

pub type Files = BTreeMap<Item, PathBuf>;

impl Config {
    /// While the motion player is off, its files wait in the data folder.
    pub(super) fn motion_folder(&self) -> PathBuf {
        let configured = self.motion_player.as_ref().map(|player| player.path.clone());
        configured.unwrap_or_else(|| self.data_dir.join(MotionFolder::NAME))
    }

    pub(super) fn link_file(&self) -> PathBuf {
        let configured = self.motion_player.as_ref().and_then(|player| player.linking.clone());
        configured.unwrap_or_else(|| self.data_dir.join(MotionFolder::LINK_FILE))
    }

    /// Clears what an interrupted restore left behind. Only the holder of the data folder may.
    pub(in crate::show) fn sweep_drafts(&self) {
        for folder in [self.data_dir.clone(), self.motion_folder()].iter().filter(|folder| folder.is_dir()) {
            if let Err(cause) = Draft::sweep(folder) {
                tracing::warn!("cannot clear the unfinished files in {}: {cause}", folder.display());
            }
        }
    }
}

impl Storage<'_> {
    /// Gives [`Self::files`], but fails if sounds may be missing from them.
    pub(super) fn all_files(&self) -> Result<Files> {
        let folder = self.config.sound_dir();
        let is_absent = folder.symlink_metadata().is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound);
        if self.config.sound_dir.is_some() || !is_absent {
            self.config.sound_folder().check_readable().map_err(|cause| {
                Fault::Internal.because(format!(
                    "cannot read the sound folder {}: {cause}; mount it, allow reading it, or correct sound_dir",
                    folder.display()
                ))
            })?;
        }
        self.files()
    }

    /// The files that the show can use, and the deleted sounds.
    pub(super) fn files(&self) -> Result<Files> {
        let sounds = self.config.sound_folder().files().into_values();
        let mut files: Files = sounds.map(|file| (Item::Sound(file.name.to_string()), file.path)).collect();
        for sound in self.config.sound_folder().trash() {
            files.insert(
                Item::DeletedSound { folder: sound.folder, name: sound.name.to_string() },
                sound.path,
            );
        }
        files.insert(Item::LinkFile, self.config.link_file());
        match fs::read_dir(self.config.motion_folder()) {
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
