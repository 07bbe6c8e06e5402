//! The whole show as one archive, and back. It works on a running show, or on the folders of one that is not.

mod contents;
mod files;
mod item;
mod restore;
mod undo;
mod write;

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use derive_new::new;
use tokio::runtime::Handle;

pub use contents::{Backup, BackupReport, check_document};

use super::problems::EarlierLengths;
use super::{Config, Editor, Error, Fault, MotionPlayer, Problems, Result, Sounds, off_thread};
use crate::store::{DataFolder, Database};

/// Where a show is kept. Its methods block, on a thread that may.
struct Storage<'a> {
    config: &'a Config,
    database: &'a Database,
    lengths: EarlierLengths,
    runtime: Handle,
}

fn disk_failure(cause: io::Error) -> Error {
    Fault::Internal.because(format!("cannot read or write a file: {cause}"))
}

/// Backs up and restores a running show.
#[derive(new)]
pub struct Backups {
    config: Arc<Config>,
    folder: Arc<DataFolder>,
    database: Arc<Database>,
    sounds: Arc<Sounds>,
    motion_player: Option<Arc<MotionPlayer>>,
    editor: Arc<Editor>,
    problems: Arc<Problems>,
}

impl Backups {
    fn storage(&self) -> Storage<'_> {
        Storage {
            config: &self.config,
            database: &self.database,
            lengths: self.problems.lengths(),
            runtime: Handle::current(),
        }
    }

    /// Refuses what it can before the first byte. The future writes the archive, and edits go on meanwhile.
    pub async fn back_up<W: Write + Send + 'static>(
        self: Arc<Self>,
        writer: W,
    ) -> Result<impl Future<Output = Result<()>>> {
        let alone = self.sounds.lock_for_archive()?;
        let snapshot = self.database.snapshot().await?;
        let this = self.clone();
        let files = off_thread(move || this.storage().all_files()).await??;
        Ok(async move {
            off_thread(move || {
                let written = self.storage().write(snapshot, &files, writer);
                drop(alone);
                written
            })
            .await?
        })
    }

    /// A file to write an upload to, for [`Self::restore`]. It has no name, so not even a crash leaves it behind.
    pub fn draft(&self) -> Result<File> {
        tempfile::tempfile_in(self.folder.path()).map_err(disk_failure)
    }

    pub async fn restore(self: &Arc<Self>, file: File) -> Result<BackupReport> {
        let _alone = self.sounds.lock_for_archive()?;
        let backup = off_thread(move || Backup::open(file)).await??;
        let (turn, this) = (self.editor.lock().await?, self.clone());
        let restored = off_thread(move || this.storage().restore(&backup)).await?;
        // The library is reloaded after a failure too, which may have come after the commit.
        let followed = self.editor.reload_library(&turn).await;
        if let Ok((_, lengths)) = &restored {
            self.problems.replace_lengths(lengths.clone()).await;
        }
        drop(turn);
        self.sounds.announce_change();
        self.sounds.review_sharing();
        self.editor.trash_changed();
        let (report, _) = restored?;
        let reloaded = match &self.motion_player {
            Some(player) => player.reload().await,
            None => Ok(()),
        };
        followed.and(reloaded).map_err(|error| {
            error
                .fault
                .because(format!("the backup is restored, but takes effect only at a restart: {error}"))
        })?;
        tracing::info!("restored the backup of {}", report.created);
        Ok(report)
    }
}

/// Runs `work` on a show without starting it.
fn with_storage<T>(
    config: &Config,
    writes: bool,
    work: impl FnOnce(&Storage) -> Result<T>,
) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let (_entered, location) = (runtime.enter(), config.location());
    let database = if writes {
        runtime.block_on(Database::open(&location))
    } else {
        runtime.block_on(Database::open_unchanged(&location))
    };
    let database =
        database.map_err(|cause| anyhow::anyhow!("cannot open the library in {location}: {cause}"))?;
    let lengths = DataFolder::sound_lengths_in(&config.data_dir);
    let outcome = work(&Storage { config, database: &database, lengths, runtime: Handle::current() });
    runtime.block_on(database.close());
    Ok(outcome?)
}

/// A backup only reads, so a server may be running.
pub fn back_up_folder(config: &Config, writer: impl Write) -> anyhow::Result<()> {
    let location = config.location();
    anyhow::ensure!(!location.is_absent(), "there is no library in {location}; --data-dir names another");
    with_storage(config, false, |storage| {
        storage.write(storage.runtime.block_on(storage.database.snapshot())?, &storage.all_files()?, writer)
    })
}

/// A restore is refused while a server uses the data folder.
pub fn restore_folder(config: &Config, backup: &Backup) -> anyhow::Result<BackupReport> {
    let folder = DataFolder::open(&config.data_dir).map_err(|cause| {
        anyhow::anyhow!("cannot use the data folder {}: {cause}", config.data_dir.display())
    })?;
    let (mut report, lengths) = with_storage(config, true, |storage| storage.restore(backup))?;
    let unsaved = folder.save_sound_lengths(&lengths).err();
    report.warnings.extend(unsaved.map(|cause| format!("cannot save the lengths of sounds: {cause}")));
    Ok(report)
}
