//! The backups that restores leave in the data folder. They are numbered, so a second restore spares the first one's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

const PREFIX: &str = "before-restore-";
const KEPT: usize = 5;

fn path_of(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{PREFIX}{number}.tar"))
}

fn numbers_in(folder: &Path) -> io::Result<BTreeSet<u64>> {
    let number = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix(PREFIX)?.strip_suffix(".tar")?.parse().ok()
    };
    Ok(fs::read_dir(folder)?.flatten().filter_map(number).collect())
}

pub fn next_path(folder: &Path) -> io::Result<PathBuf> {
    Ok(path_of(folder, numbers_in(folder)?.last().map_or(1, |last| last.saturating_add(1))))
}

pub fn remove_oldest(folder: &Path) -> io::Result<()> {
    let mut oldest = numbers_in(folder)?.into_iter().rev().skip(KEPT);
    oldest.try_for_each(|number| fs::remove_file(path_of(folder, number)))
}
