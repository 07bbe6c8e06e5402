//! The sound folder. Files are known by their bare names, at any depth, so people may also copy them in by hand.
//!
//! Everything here blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use menagerie_model::{Id, SoundName};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::draft::{Draft, draft_in};

const DEEPEST: usize = 16;

/// Deleted files are in folders in here, which are named after the time and the suffix of its id.
const TRASH: &str = ".trash";

pub struct SoundFolder {
    root: PathBuf,
    /// MP3s that have been encoded for previews.
    previews: PathBuf,
}

#[derive(Clone)]
pub struct SoundFile {
    pub name: SoundName,
    pub path: PathBuf,
    pub size: u64,
}

pub struct DeletedSound {
    /// Its name, with a suffix if the trash had a file of that name.
    pub id: String,
    pub name: SoundName,
    /// Seconds since 1970.
    pub deleted_at: i64,
    /// The name of its folder in the trash.
    pub folder: String,
    pub path: PathBuf,
}

/// A subfolder may be another disk.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices => {
            fs::copy(from, to)?;
            File::open(to)?.sync_all()?;
            fs::remove_file(from)
        }
        moved => moved,
    }
}

impl SoundFolder {
    pub fn at(root: PathBuf, previews: PathBuf) -> Self {
        Self { root, previews }
    }

    /// Opens the folder for a server, and clears what an earlier run left behind.
    pub fn open(self) -> io::Result<Self> {
        fs::create_dir_all(&self.root)?;
        Draft::sweep(&self.root)?;
        for folder in fs::read_dir(self.root.join(TRASH)).into_iter().flatten().flatten() {
            let _ = Draft::sweep(&folder.path());
        }
        if self.previews.exists() {
            fs::remove_dir_all(&self.previews)?;
        }
        Ok(self)
    }

    /// Links are not followed, so nothing outside the folder can be reached.
    fn walk(&self) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> {
        let walk = WalkDir::new(&self.root).min_depth(1).max_depth(DEEPEST).sort_by_file_name().into_iter();
        // A disk of its own has a `lost+found`, which only root may read.
        walk.filter_entry(|entry| {
            !entry.file_name().to_string_lossy().starts_with('.') && entry.file_name() != "lost+found"
        })
    }

    /// Fails where [`Self::files`] would pass over something that it cannot read.
    pub fn check_readable(&self) -> io::Result<()> {
        fs::read_dir(&self.root)?;
        Ok(self.walk().try_for_each(|entry| entry?.metadata().map(drop))?)
    }

    /// Every file by its name in lower case. Of two with one name, the one nearer the top counts.
    pub fn files(&self) -> BTreeMap<String, SoundFile> {
        let mut entries: Vec<_> = self.walk().flatten().filter(|entry| entry.file_type().is_file()).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.depth()));
        let describe = |entry: walkdir::DirEntry| {
            let (name, size) =
                (SoundName::new(entry.file_name().to_str()?).ok()?, entry.metadata().ok()?.len());
            Some((Id::key_of(name.as_str()), SoundFile { name, size, path: entry.into_path() }))
        };
        entries.into_iter().filter_map(describe).collect()
    }

    pub fn find(&self, name: &SoundName) -> Option<SoundFile> {
        let path = self.root.join(name.as_str());
        match path.symlink_metadata() {
            Ok(found) if found.is_file() => Some(SoundFile { name: name.clone(), path, size: found.len() }),
            _ => self.files().remove(&Id::key_of(name.as_str())),
        }
    }

    /// A file that vanishes unless it is given to [`Self::keep`].
    pub fn draft(&self) -> io::Result<NamedTempFile> {
        draft_in(&self.root)
    }

    /// Puts a draft in the place of any file of that name, whole or not at all.
    pub fn keep(&self, draft: NamedTempFile, name: &SoundName) -> io::Result<()> {
        let path = self.find(name).map_or_else(|| self.root.join(name.as_str()), |old| old.path);
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        #[cfg(unix)]
        File::open(path.parent().unwrap_or(&self.root))?.sync_all()?;
        Ok(())
    }

    /// Hides a file that another is about to replace, so that it is not lost. Gives its new place.
    pub fn set_aside(&self, file: &SoundFile) -> io::Result<PathBuf> {
        let path = file.path.with_file_name(format!(".replaced-{}", file.name));
        fs::rename(&file.path, &path).map(|()| path)
    }

    /// Moves a file to the trash.
    pub fn delete(&self, file: &SoundFile) -> io::Result<()> {
        let _ = fs::remove_file(self.preview_path(file));
        let key = Id::key_of(file.name.as_str());
        let is_taken = self.trash().iter().any(|old| Id::has_key(&old.id, &key));
        let suffix = if is_taken { format!("~{:08x}", fastrand::u32(..)) } else { String::new() };
        let folder = self.in_trash(&format!("{}_{suffix}", Timestamp::now().as_second()));
        fs::create_dir_all(&folder)?;
        move_file(&file.path, &folder.join(file.name.as_str()))
    }

    pub fn in_trash(&self, folder: &str) -> PathBuf {
        self.root.join(TRASH).join(folder)
    }

    pub fn trash(&self) -> Vec<DeletedSound> {
        let mut ids = BTreeSet::new();
        let describe = |entry: walkdir::DirEntry| {
            let folder = entry.path().parent()?.file_name()?.to_str()?.to_owned();
            let (time, suffix) = folder.split_once('_')?;
            let name = SoundName::new(entry.file_name().to_str()?).ok()?;
            let (mut id, deleted_at) = (format!("{name}{suffix}"), time.parse().ok()?);
            // A backup may have brought another of this name.
            if !ids.insert(Id::key_of(&id)) {
                id = format!("{id}~{time}");
            }
            Some(DeletedSound { id, name, deleted_at, folder, path: entry.into_path() })
        };
        let entries = WalkDir::new(self.root.join(TRASH)).min_depth(2).max_depth(2).sort_by_file_name();
        entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .filter_map(describe)
            .collect()
    }

    /// Puts a deleted file at the top of the folder, or with `false` deletes it for good.
    pub fn take_from_trash(&self, sound: &DeletedSound, is_kept: bool) -> io::Result<()> {
        if is_kept {
            move_file(&sound.path, &self.root.join(sound.name.as_str()))?;
        } else {
            fs::remove_file(&sound.path)?;
        }
        // This fails while the folder has others that were deleted in the same second.
        let _ = sound.path.parent().map(fs::remove_dir);
        Ok(())
    }

    /// The sound's preview, which `encode` writes unless there is one of this very file.
    pub fn preview(
        &self,
        file: &SoundFile,
        encode: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let modified = |path: &Path| path.metadata()?.modified();
        let (path, source_time) = (self.preview_path(file), modified(&file.path)?);
        if modified(&path).ok() != Some(source_time) {
            fs::create_dir_all(&self.previews)?;
            let mut draft = NamedTempFile::new_in(&self.previews)?;
            encode(draft.as_file_mut())?;
            draft.as_file().set_modified(source_time)?;
            draft.persist(&path)?;
        }
        Ok(path)
    }

    fn preview_path(&self, file: &SoundFile) -> PathBuf {
        self.previews.join(format!("{}.mp3", Id::key_of(file.name.as_str())))
    }
}
