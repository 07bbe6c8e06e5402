//! Finding and reading the show files that `import` and `check` are given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::{counted, say, say_json};
use crate::formats::show_file::{self, Entry};
use crate::model::limits;

/// Room for the largest animation when it is indented.
const FILE_BYTES: u64 = 4 * limits::ANIMATION_BYTES as u64;

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Files as they are given, and every `.json` file below each folder.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        let is_visible =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        for entry in
            WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
        {
            let entry = entry?;
            files.extend(
                (entry.file_type().is_file() && has_extension(entry.path(), "json"))
                    .then(|| entry.into_path()),
            );
        }
        // An export of an empty show has its folders and nothing in them.
        ensure!(
            files.len() > before || path.join("creatures").is_dir(),
            "there are no .json files in {}",
            path.display()
        );
    }
    Ok(files)
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let size = path.metadata().context("cannot read it")?.len();
    ensure!(
        size <= FILE_BYTES,
        "it is larger than {} MiB, the limit for a file",
        FILE_BYTES / limits::MIB as u64
    );
    Ok(show_file::read(&std::fs::read(path).context("cannot read it")?)?)
}

/// What became of a run over several files.
#[derive(Default, Serialize)]
pub struct Findings {
    pub documents: Vec<Found>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
}

#[derive(Serialize)]
pub struct Found {
    pub kind: &'static str,
    pub id: String,
    pub name: String,
    pub file: String,
}

impl Findings {
    /// `index` says which of `count` documents in the file it was.
    pub fn fail(&mut self, path: &Path, (index, count): (usize, usize), cause: &anyhow::Error) {
        let place = if count > 1 { format!(", document {}", index + 1) } else { String::new() };
        self.errors.push(format!("{}{place}: {cause:#}", path.display()));
    }

    /// Prints them, and fails if there were errors.
    pub fn report(&self, verb: &str, json: bool) -> Result<()> {
        if json {
            say_json(self)?;
        } else {
            self.documents.iter().try_for_each(|found| {
                say(format!("{verb} {} {} ({})", found.kind, found.name, found.file))
            })?;
            self.warnings.iter().try_for_each(|warning| say(format!("warning: {warning}")))?;
        }
        match &self.errors[..] {
            [] => Ok(()),
            [only] => bail!("{only}"),
            all => bail!("{}:\n  {}", counted(all.len(), "problem"), all.join("\n  ")),
        }
    }
}
