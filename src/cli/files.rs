//! Finding and reading the show files that `import` and `check` are given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use menagerie_formats::interchange::Format;
use menagerie_formats::show_file::{self, Entry};
use menagerie_formats::{rhubarb, trajectory};
use menagerie_model::{
    AUDIO_EXTENSIONS, Creature, Document, Fixture, Kind, Playlist, Schedule, Sequence, Trigger, limits,
    misspellings,
};
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::trajectory::import::FLAGS;
use super::{counted, interchange, say, say_json};
use crate::show::ImportedAnimation;

/// Room for the largest animation when it is indented.
const FILE_BYTES: u64 = 4 * limits::ANIMATION_BYTES as u64;

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn is_audio(path: &Path) -> bool {
    AUDIO_EXTENSIONS.iter().any(|extension| has_extension(path, extension))
}

/// A sound, or its cues or transcript. An animation may well share its sound's name, so JSON is told by its content.
pub fn is_for_sound_folder(path: &Path) -> bool {
    let has_sound = || {
        AUDIO_EXTENSIONS.iter().any(|extension| {
            [extension.to_string(), extension.to_uppercase()]
                .iter()
                .any(|spelling| path.with_extension(spelling).is_file())
        })
    };
    let is_small = || path.metadata().is_ok_and(|file| file.len() <= limits::COMPANION_BYTES);
    is_audio(path)
        || ((has_extension(path, "tsv") || has_extension(path, "txt")) && has_sound())
        || (has_extension(path, "json")
            && is_small()
            && std::fs::read(path).is_ok_and(|bytes| rhubarb::is_json(&bytes)))
}

/// Files as they are given, and below each folder every `.json` file, and every sound with what belongs to it.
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
                (entry.file_type().is_file()
                    && (has_extension(entry.path(), "json") || is_for_sound_folder(entry.path())))
                .then(|| entry.into_path()),
            );
        }
        // An export of an empty show has its folders and nothing in them.
        ensure!(
            files.len() > before || path.join("creatures").is_dir(),
            "there are no .json files or sounds in {}",
            path.display()
        );
    }
    Ok(files)
}

pub fn is_trajectory(path: &Path) -> bool {
    has_extension(path, "csv")
        || (path.is_file() && bytes_of(path).is_ok_and(|bytes| trajectory::is_json(&bytes)))
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let bytes = bytes_of(path)?;
    show_file::read(&bytes).or_else(|cause| {
        ensure!(!is_trajectory(path), "to import a trajectory, add {FLAGS}");
        match Format::of(&bytes) {
            Some(format) => bail!("it is a {format} file, which only `import` reads; try `import --dry-run`"),
            None => Err(cause.into()),
        }
    })
}

pub fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let size = path.metadata().context("cannot read it")?.len();
    ensure!(
        size <= FILE_BYTES,
        "it is larger than {} MiB, the limit for a file",
        FILE_BYTES / limits::MIB as u64
    );
    std::fs::read(path).context("cannot read it")
}

/// What became of a run over several files.
#[derive(Default, Serialize)]
pub struct Findings {
    pub documents: Vec<Found>,
    /// How each of the documents that were other tools' files was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conversions: Vec<ImportedAnimation>,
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

    pub fn add_sound(&mut self, path: &Path, name: &str) {
        self.documents.push(Found {
            kind: "sound",
            id: name.into(),
            name: name.into(),
            file: path.display().to_string(),
        });
    }

    /// Warns of keys that were probably meant to be ours.
    pub fn check_spelling(&mut self, path: &Path, entry: &Entry) {
        fn of<D: Document>(entry: &Entry) -> Vec<String> {
            menagerie_model::json::parse(entry.json.as_bytes()).map(misspellings::<D>).unwrap_or_default()
        }
        let found = match entry.kind {
            Kind::Creature => of::<Creature>(entry),
            Kind::Fixture => of::<Fixture>(entry),
            Kind::Playlist => of::<Playlist>(entry),
            Kind::Sequence => of::<Sequence>(entry),
            Kind::Trigger => of::<Trigger>(entry),
            Kind::Schedule => of::<Schedule>(entry),
            Kind::Scene | Kind::Robot | Kind::Obstacle | Kind::Animation => Vec::new(),
        };
        self.warnings.extend(found.into_iter().map(|warning| format!("{}: {warning}", path.display())));
    }

    /// Prints them, and fails if there were errors.
    pub fn report(&self, verb: &str, json: bool) -> Result<()> {
        if json {
            say_json(self)?;
        } else {
            for found in &self.documents {
                say(format!("{verb} {} {} ({})", found.kind, found.name, found.file))?;
                let conversion = self.conversions.iter().find(|animation| animation.id.as_str() == found.id);
                conversion.map_or(Ok(()), |animation| say(interchange::import::describe(animation)))?;
            }
            self.warnings.iter().try_for_each(|warning| say(format!("warning: {warning}")))?;
        }
        match &self.errors[..] {
            [] => Ok(()),
            [only] => bail!("{only}"),
            all => bail!("{}:\n  {}", counted(all.len(), "problem"), all.join("\n  ")),
        }
    }
}
