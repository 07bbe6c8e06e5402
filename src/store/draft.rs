//! A file that is written beside its place, and takes it whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// The dot keeps drafts out of every list.
pub(super) const DRAFT_PREFIX: &str = ".upload-";

/// It vanishes unless it is kept.
pub struct Draft {
    file: TempPath,
    target: PathBuf,
}

pub(super) fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(DRAFT_PREFIX).tempfile_in(folder)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

impl Draft {
    pub fn write(target: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Self> {
        if target.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is there already, and is not a plain file"));
        }
        fs::create_dir_all(folder_of(target))?;
        let mut file = draft_in(folder_of(target))?;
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
