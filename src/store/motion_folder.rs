//! The motion player's folder and its link file.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use menagerie_formats::link_file;
use menagerie_formats::motion_file::{self, Fault};
use menagerie_model::{MotionFile, MotionLink, limits};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq)]
pub struct MotionFolder {
    pub path: PathBuf,
    /// The link file.
    pub linking: Option<PathBuf>,
}

#[derive(Default)]
pub struct MotionFiles {
    pub profiles: BTreeMap<u32, LoadedFile>,
    pub skipped: Vec<SkippedFile>,
    pub links: Vec<MotionLink>,
    pub warnings: Vec<String>,
    pub load_time: Duration,
}

#[derive(Clone)]
pub struct LoadedFile {
    /// The file's whole name.
    pub name: String,
    pub file: Arc<MotionFile>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SkippedFile {
    pub file: String,
    pub reason: String,
    /// The line that is at fault, from 1, if one is.
    pub line: Option<usize>,
}

impl MotionFolder {
    /// The names in the data folder, unless the settings give others.
    pub const NAME: &str = "motionfiles";
    pub const LINK_FILE: &str = "motion-player.link.json";

    /// Blocks. Whatever cannot be read is skipped or becomes a warning.
    pub fn load(&self) -> MotionFiles {
        let (started, mut files) = (Instant::now(), MotionFiles::default());
        if let Err(cause) = files.add_folder(&self.path, limits::MOTION_NUMBERS) {
            files.warnings.push(format!("cannot read the motion folder {}: {cause}", self.path.display()));
        }
        if let Some(path) = &self.linking {
            files.add_links(path);
        }
        MotionFiles { load_time: started.elapsed(), ..files }
    }
}

impl MotionFiles {
    /// `room` is how many numbers may be loaded.
    fn add_folder(&mut self, folder: &Path, mut room: usize) -> io::Result<()> {
        for name in self.first_names(folder)? {
            if let Err(Fault { reason, line }) = self.add_file(folder, &name, &mut room) {
                self.skipped.push(SkippedFile { file: name.to_string_lossy().into(), reason, line });
            }
        }
        Ok(())
    }

    /// Sorted, so that the same file wins an id on every machine.
    fn first_names(&mut self, folder: &Path) -> io::Result<BTreeSet<OsString>> {
        let (mut names, mut left_out) = (BTreeSet::new(), 0_u64);
        for entry in fs::read_dir(folder)? {
            names.insert(entry?.file_name());
            if names.len() > limits::MOTION_FILES {
                names.pop_last();
                left_out += 1;
            }
        }
        if left_out > 0 {
            let (folder, limit) = (folder.display(), limits::MOTION_FILES);
            self.warnings.push(format!("{folder} has over {limit} files; the last {left_out} are not read"));
        }
        Ok(names)
    }

    fn add_file(&mut self, folder: &Path, name: &OsStr, room: &mut usize) -> Result<(), Fault> {
        let (path, name) = (folder.join(name), name.to_string_lossy().into_owned());
        let id = motion_file::id_of(&name)?;
        if let Some(first) = self.profiles.get(&id) {
            return Err(format!("the id {id} is already taken by {}", first.name).into());
        }
        let file = motion_file::read(&read_plain_file(&path, limits::MOTION_FILE_BYTES)?)?;
        *room = room.checked_sub(file.times.len() + file.rows.values().len()).ok_or_else(|| {
            format!("with it the motion files would hold more than {} numbers", limits::MOTION_NUMBERS)
        })?;
        self.profiles.insert(id, LoadedFile { name, file: Arc::new(file) });
        Ok(())
    }

    fn add_links(&mut self, path: &Path) {
        let (links, warnings) = read_plain_file(path, limits::DOCUMENT_BYTES)
            .and_then(|bytes| link_file::read(&bytes).map_err(|cause| cause.to_string()))
            .unwrap_or_else(|cause| (Vec::new(), vec![format!("nothing is linked: {cause}")]));
        self.links = links;
        self.warnings.extend(warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
    }
}

/// Looks before it opens, since opening a pipe waits for a writer.
fn read_plain_file(path: &Path, most_bytes: usize) -> Result<Vec<u8>, String> {
    let unreadable = |cause: io::Error| format!("cannot read it: {cause}");
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err("it is not a plain file".into());
    }
    let size = metadata.len();
    if size > most_bytes as u64 {
        return Err(format!("it is larger than the limit of {} MiB", most_bytes / limits::MIB));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    fs::File::open(path).and_then(|file| file.take(size + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
    if bytes.len() as u64 > size {
        return Err("it is still being written".into());
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        folder
    }

    fn loaded(files: &MotionFiles) -> Vec<(u32, &str)> {
        files.profiles.iter().map(|(id, file)| (*id, file.name.as_str())).collect()
    }

    #[test]
    fn the_first_good_file_takes_an_id() {
        let files = [("7_c.csv", "0 1"), ("07_b.csv", "0 1"), ("007_a.csv", "0 1\n0 1"), ("notes.txt", "")];
        let folder = folder_of(&files);
        let files = MotionFolder { path: folder.path().into(), linking: None }.load();
        assert_eq!(loaded(&files), [(7, "07_b.csv")]);
        let skipped: Vec<_> = files.skipped.iter().map(|file| (file.file.as_str(), file.line)).collect();
        assert_eq!(skipped, [("007_a.csv", Some(2)), ("7_c.csv", None), ("notes.txt", None)]);
    }

    #[cfg(unix)]
    #[test]
    fn pipes_folders_and_huge_files_are_not_opened() {
        let folder = folder_of(&[("4_good.csv", "0 1")]);
        let [pipe, inner, huge] = ["1_a.csv", "2_a.csv", "3_a.csv"].map(|name| folder.path().join(name));
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        fs::create_dir(inner).unwrap();
        fs::File::create(huge).unwrap().set_len(limits::MOTION_FILE_BYTES as u64 + 1).unwrap();
        let files = MotionFolder { path: folder.path().into(), linking: Some(pipe) }.load();
        assert_eq!((loaded(&files), files.skipped.len()), (vec![(4, "4_good.csv")], 3));
        assert!(files.warnings[0].ends_with("nothing is linked: it is not a plain file"));
    }

    #[test]
    fn a_file_that_does_not_fit_leaves_its_room_to_the_next() {
        let folder = folder_of(&[("1_a.csv", "0 1"), ("2_a.csv", "0 1 2"), ("3_a.csv", "0 1")]);
        let mut files = MotionFiles::default();
        files.add_folder(folder.path(), 4).unwrap();
        assert_eq!(loaded(&files), [(1, "1_a.csv"), (3, "3_a.csv")]);
    }

    #[test]
    fn a_missing_folder_and_a_bad_link_file_are_warnings() {
        let folder = folder_of(&[("link.json", "{")]);
        let (path, linking) = (folder.path().join("absent"), Some(folder.path().join("link.json")));
        let warnings = MotionFolder { path, linking }.load().warnings;
        assert!(warnings[0].contains("absent") && warnings[1].contains("malformed JSON"), "{warnings:?}");
    }
}
