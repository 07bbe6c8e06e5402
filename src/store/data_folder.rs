//! State that belongs to this machine and must not depend on the database: the CID, the stop, poses, and what is
//! running.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use menagerie_engine::{Latch, Pose};
use menagerie_model::{Id, Speed, Universe};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

const CID: &str = "cid";
const LATCH: &str = "stop.json";
const POSES: &str = "poses.json";
const MIXER: &str = "mixer.json";
const RUNNING: &str = "running.json";
const CRON: &str = "cron.json";
const SHARED_SOUNDS: &str = "shared-sounds.json";

pub struct DataFolder {
    path: PathBuf,
    /// Two servers with one CID would look like a single source that jumps between two poses.
    lock: File,
}

#[derive(Debug, Default)]
pub struct SavedState {
    pub latch: Latch,
    pub poses: Vec<Pose>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Running {
    /// Only a proper shutdown makes this false.
    pub in_use: bool,
    /// The oldest of each kind first, since the newest wins.
    pub ongoing: Vec<Ongoing>,
}

/// Something that goes on until someone ends it. The universe is the one that its request named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ongoing {
    Playlist {
        id: Id,
        universe: Option<Universe>,
    },
    Loop {
        id: Id,
        universe: Option<Universe>,
        speed: Speed,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        start_at: Option<jiff::Timestamp>,
    },
    Sequence {
        id: Id,
    },
}

impl Drop for DataFolder {
    /// Closing the file is not enough while a child process that is just starting still has it open.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

impl DataFolder {
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let lock = File::create(path.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), lock }),
            Err(TryLockError::WouldBlock) => {
                Err(io::Error::other("another server is using it; pick another with --data-dir"))
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_in_use(path: &Path) -> bool {
        File::open(path.join("lock"))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The CID of a folder that is not open.
    pub fn cid_in(path: &Path) -> Option<Uuid> {
        Uuid::try_parse_ascii(fs::read(path.join(CID)).ok()?.trim_ascii()).ok()
    }

    /// This installation's sACN identity, made on first use.
    pub fn cid(&self) -> io::Result<Uuid> {
        match fs::read(self.path.join(CID)).map(|text| Uuid::try_parse_ascii(text.trim_ascii())) {
            Ok(Ok(cid)) => return Ok(cid),
            Ok(Err(cause)) => {
                tracing::warn!("the file {CID} is damaged ({cause}); making a new sACN identity")
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        let cid = Uuid::new_v4();
        self.replace(CID, format!("{cid}\n").as_bytes())?;
        Ok(cid)
    }

    pub fn load(&self) -> SavedState {
        let latch = self.read(LATCH).unwrap_or_else(|cause| {
            tracing::error!("cannot read {LATCH} ({cause}); starting stopped, since it may have held a stop");
            Latch { stopped: true, ..Latch::default() }
        });
        let poses = self.read(POSES).unwrap_or_else(|cause| {
            tracing::warn!("cannot read {POSES} ({cause}); figures start at rest");
            Vec::new()
        });
        SavedState { latch, poses }
    }

    /// Tries both files whatever becomes of the first.
    pub fn save(&self, state: &SavedState) -> io::Result<()> {
        let poses = self.replace(POSES, &serde_json::to_vec(&state.poses)?);
        self.replace(LATCH, &serde_json::to_vec(&state.latch)?).and(poses)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The sound controls that were set while the server ran.
    pub fn load_mixer<T: DeserializeOwned + Default>(&self) -> T {
        self.read(MIXER)
            .inspect_err(|cause| tracing::warn!("cannot read {MIXER} ({cause}); using the settings"))
            .unwrap_or_default()
    }

    pub fn save_mixer(&self, mixer: &impl Serialize) -> io::Result<()> {
        self.replace(MIXER, &serde_json::to_vec(mixer)?)
    }

    pub fn load_running(&self) -> Running {
        self.read(RUNNING).unwrap_or_else(|cause| {
            tracing::warn!("cannot read {RUNNING} ({cause}); nothing is resumed");
            Running { in_use: true, ongoing: Vec::new() }
        })
    }

    pub fn save_running(&self, running: &Running) -> io::Result<()> {
        self.replace(RUNNING, &serde_json::to_vec(running)?)
    }

    /// The times for which cron entries have been fired.
    pub fn load_cron<T: DeserializeOwned + Default>(&self) -> T {
        self.read(CRON)
            .inspect_err(|cause| {
                tracing::warn!("cannot read {CRON} ({cause}); a recent cron entry may fire again")
            })
            .unwrap_or_default()
    }

    pub fn save_cron(&self, seen: &impl Serialize) -> io::Result<()> {
        self.replace(CRON, &serde_json::to_vec(seen)?)
    }

    /// Which of the sound folder's files were the same as the database's when the two were last compared.
    pub fn load_shared_sounds<T: DeserializeOwned + Default>(&self) -> T {
        self.read(SHARED_SOUNDS).unwrap_or_default()
    }

    pub fn save_shared_sounds(&self, agreed: &impl Serialize) -> io::Result<()> {
        self.replace(SHARED_SOUNDS, &serde_json::to_vec(agreed)?)
    }

    fn read<T: DeserializeOwned + Default>(&self, name: &str) -> io::Result<T> {
        match fs::read(self.path.join(name)) {
            Ok(json) => Ok(serde_json::from_slice(&json)?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
            Err(error) => Err(error),
        }
    }

    /// A power cut leaves the old file or the new one, never a part. Nothing is written if they are the same.
    fn replace(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        if fs::read(self.path.join(name)).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        let draft = self.path.join(format!("{name}.new"));
        let mut file = File::create(&draft)?;
        file.write_all(contents)?;
        file.sync_all()?;
        fs::rename(draft, self.path.join(name))?;
        #[cfg(unix)]
        File::open(&self.path)?.sync_all()?;
        Ok(())
    }
}
