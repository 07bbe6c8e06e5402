//! A file that is written beside its place, and takes it whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

/// The dot keeps drafts out of every list.
const DRAFT_PREFIX: &str = ".upload-";

/// A file that is being written. It vanishes unless it is kept.
pub struct Draft {
    file: TempPath,
    target: PathBuf,
}

fn builder<'a>() -> Builder<'a, 'a> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder
}

pub(super) fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    builder().prefix(DRAFT_PREFIX).tempfile_in(folder)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

impl Draft {
    /// Writes in a folder that [`Self::sweep`] looks after.
    pub fn write(target: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Self> {
        Self::write_to(draft_in, target, fill)
    }

    /// Writes `NAME.partial`, in a user's own folder: what Ctrl-C leaves is seen, and the next try replaces it.
    pub fn write_visibly(target: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Self> {
        let mut name = target.file_name().unwrap_or_default().to_owned();
        name.push(".partial");
        let create = |folder: &Path| {
            let _ = fs::remove_file(folder.join(&name));
            builder().prefix(&name).rand_bytes(0).tempfile_in(folder)
        };
        Self::write_to(create, target, fill)
    }

    /// Removes the drafts of a process that was killed.
    pub fn sweep(folder: &Path) -> io::Result<()> {
        let entries = fs::read_dir(folder)?.flatten();
        let mut drafts =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
        drafts.try_for_each(|draft| fs::remove_file(draft.path()))
    }

    fn write_to(
        create: impl FnOnce(&Path) -> io::Result<NamedTempFile>,
        target: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let old = target.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is there already, and is not a plain file"));
        }
        fs::create_dir_all(folder_of(target))?;
        let mut file = create(folder_of(target))?;
        // Permissions are set only where they differ, since a FAT disk refuses any change.
        if let Some(kept) = old.map(|old| old.permissions())
            && kept != file.as_file().metadata()?.permissions()
        {
            file.as_file().set_permissions(kept)?;
        }
        fill(file.as_file_mut())?;
        file.as_file().sync_all()?;
        Ok(Self { file: file.into_temp_path(), target: target.into() })
    }

    pub fn open(&self) -> io::Result<File> {
        File::open(&self.file)
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    pub fn keep(self) -> io::Result<()> {
        self.file.persist(&self.target)?;
        #[cfg(unix)]
        File::open(folder_of(&self.target))?.sync_all()?;
        Ok(())
    }
}
