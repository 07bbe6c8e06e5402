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

use tokio::runtime::Handle;

pub use contents::{Backup, BackupReport, check_document};

use super::{Config, Error, Fault, Result, Show, off_thread};
use crate::store::{DataFolder, Database};

/// Where a show is kept. Its methods block, on a thread that may.
struct Vault<'a> {
    config: &'a Config,
    database: &'a Database,
    runtime: Handle,
}

fn disk_failure(cause: io::Error) -> Error {
    Fault::Internal.because(format!("cannot read or write a file: {cause}"))
}

fn under_way<T>(_: T) -> Error {
    Fault::Busy.because("a backup or a restore is under way; try again when it is done")
}

impl Show {
    fn vault(&self) -> Vault<'_> {
        Vault { config: &self.config, database: &self.database, runtime: Handle::current() }
    }

    /// Held while a sound is deleted, which a backup that is under way may still have to copy.
    pub(super) fn check_not_archiving(&self) -> Result<impl Send + '_> {
        self.archiving.try_read().map_err(under_way)
    }

    /// Refuses what it can before the first byte. The future writes the archive, and edits go on meanwhile.
    pub async fn back_up<W: Write + Send + 'static>(
        self: Arc<Self>,
        writer: W,
    ) -> Result<impl Future<Output = Result<()>>> {
        let alone = self.archiving.clone().try_write_owned().map_err(under_way)?;
        let snapshot = self.database.snapshot().await?;
        let show = self.clone();
        let files = off_thread(move || show.vault().all_files()).await??;
        Ok(async move {
            off_thread(move || {
                let written = self.vault().write(snapshot, &files, writer);
                drop(alone);
                written
            })
            .await?
        })
    }

    /// A file to write an upload to, for [`Self::restore`]. It has no name, so not even a crash leaves it behind.
    pub fn draft_backup(&self) -> Result<File> {
        tempfile::tempfile_in(self.folder.path()).map_err(disk_failure)
    }

    pub async fn restore(self: &Arc<Self>, file: File) -> Result<BackupReport> {
        let _alone = self.archiving.try_write().map_err(under_way)?;
        let backup = off_thread(move || Backup::open(file)).await??;
        let (turn, show) = (self.turn_to_edit().await?, self.clone());
        let restored = off_thread(move || show.vault().restore(&backup)).await?;
        // Also after a failure, which may have come after the commit.
        let followed = self.reload_library(&turn).await;
        drop(turn);
        self.sounds_changed();
        self.sound_sharing.review();
        let report = restored?;
        followed.and(self.reload_motion_player().await).map_err(|error| {
            error
                .fault
                .because(format!("the backup is restored, but takes effect only at a restart: {error}"))
        })?;
        tracing::info!("restored the backup of {}", report.created);
        Ok(report)
    }
}

/// Runs `work` on a show without starting it.
fn with_vault<T>(config: &Config, writes: bool, work: impl FnOnce(&Vault) -> Result<T>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let (_entered, location) = (runtime.enter(), config.location());
    let database = if writes {
        runtime.block_on(Database::open(&location))
    } else {
        runtime.block_on(Database::open_unchanged(&location))
    };
    let database =
        database.map_err(|cause| anyhow::anyhow!("cannot open the library in {location}: {cause}"))?;
    let outcome = work(&Vault { config, database: &database, runtime: Handle::current() });
    runtime.block_on(database.close());
    Ok(outcome?)
}

/// It only reads, so a server may be running.
pub fn back_up_folder(config: &Config, writer: impl Write) -> anyhow::Result<()> {
    let location = config.location();
    anyhow::ensure!(!location.is_absent(), "there is no library in {location}; --data-dir names another");
    with_vault(config, false, |vault| {
        vault.write(vault.runtime.block_on(vault.database.snapshot())?, &vault.all_files()?, writer)
    })
}

/// Refused while a server uses the data folder.
pub fn restore_folder(config: &Config, backup: &Backup) -> anyhow::Result<BackupReport> {
    let _lock = DataFolder::open(&config.data_dir).map_err(|cause| {
        anyhow::anyhow!("cannot use the data folder {}: {cause}", config.data_dir.display())
    })?;
    with_vault(config, true, |vault| vault.restore(backup))
}
