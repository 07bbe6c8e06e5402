//! What is known of each file in the sound folder.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Instant, SystemTime};

use menagerie_model::{Id, Kind, Reference, Sound};

use crate::show::sounds::SoundFiles;
use crate::show::{Library, Result};

#[derive(Clone, PartialEq, Hash)]
pub enum SoundState {
    /// Nothing uses it, or its turn to be read has not come.
    Unread,
    Lasts(u64),
    Partial(String),
    Unplayable(String),
}

impl SoundState {
    pub fn of(sound: &Result<Sound>) -> Self {
        match sound {
            Ok(Sound { path, flaw: Some(flaw), .. }) => {
                let name = path.file_name().unwrap_or_default().display();
                Self::Partial(format!("{name} plays only in part: {flaw}"))
            }
            Ok(sound) => Self::Lasts(sound.duration_ms()),
            Err(error) => Self::Unplayable(error.to_string()),
        }
    }
}

/// By the key of each file's name.
pub type SoundStates = BTreeMap<String, SoundState>;

#[derive(Default)]
pub struct SoundIndex {
    pub states: SoundStates,
    /// Each file's size and time.
    stamps: BTreeMap<String, (u64, Option<SystemTime>)>,
}

impl SoundIndex {
    /// Lists the folder, and says whether anything in it has changed. This blocks.
    pub fn list(&mut self, files: &SoundFiles) -> bool {
        let stamped =
            files.folder.files().into_iter().map(|(key, file)| {
                (key, (file.size, file.path.metadata().and_then(|it| it.modified()).ok()))
            });
        let stamps: BTreeMap<_, _> = stamped.collect();
        if stamps == self.stamps {
            return false;
        }
        self.states.retain(|key, _| stamps.get(key) == self.stamps.get(key));
        for key in stamps.keys() {
            self.states.entry(key.clone()).or_insert(SoundState::Unread);
        }
        self.stamps = stamps;
        true
    }

    /// Reads the sounds that the library uses, and says whether the time was enough for all. This blocks.
    pub fn read(&mut self, files: &SoundFiles, library: &Library, deadline: Instant) -> bool {
        for name in library.used_sounds() {
            if let Some(state @ SoundState::Unread) = self.states.get_mut(&Id::key_of(name)) {
                *state = SoundState::of(&files.examine_named(name));
                if Instant::now() > deadline {
                    return false;
                }
            }
        }
        true
    }
}

impl Library {
    pub(in crate::show) fn used_sounds(&self) -> BTreeSet<&str> {
        let all = Kind::ALL.into_iter().flat_map(|kind| self.dependencies(kind));
        all.filter_map(|it| if let Reference::Sound(name) = it.on { Some(name) } else { None }).collect()
    }
}
