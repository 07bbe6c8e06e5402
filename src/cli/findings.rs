//! What became of a run over several files, for `import`, `export` and `check`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use menagerie_model::{Id, Invalid};
use serde::Serialize;

use super::{counted, interchange, say, say_json};
use crate::show::{ImportedAnimation, Problem};

#[derive(Default, Serialize)]
pub struct Findings {
    documents: Vec<Found>,
    /// What `--prune` has deleted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed: Vec<Found>,
    /// How each of the documents that were other tools' files was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conversions: Vec<ImportedAnimation>,
    /// What `check` has found among the documents. `warnings` has their messages too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problems: Option<Vec<Problem>>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
    /// The file of each sound, by the key of its name.
    #[serde(skip)]
    sounds: BTreeMap<String, PathBuf>,
}

#[derive(Serialize)]
struct Found {
    kind: &'static str,
    id: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
}

/// How a document or a sound compares with what the other side has.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    New,
    Changed,
    Unchanged,
}

impl Change {
    pub fn of<T>(old: Option<T>, is_same: impl FnOnce(T) -> bool) -> Self {
        old.map_or(Self::New, |old| if is_same(old) { Self::Unchanged } else { Self::Changed })
    }
}

impl Found {
    fn new(kind: &'static str, id: impl Display, name: &str, path: Option<&Path>) -> Self {
        let file = path.map(|path| path.display().to_string());
        Self { kind, id: id.to_string(), name: name.into(), file, change: None }
    }
}

impl Display for Found {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)?;
        self.file.iter().try_for_each(|file| write!(f, " ({file})"))?;
        if self.change == Some(Change::Changed) { f.write_str(", changed") } else { Ok(()) }
    }
}

impl Findings {
    pub fn add(&mut self, kind: &'static str, id: impl Display, name: &str, path: &Path) {
        self.documents.push(Found::new(kind, id, name, Some(path)));
    }

    pub fn add_change(&mut self, change: Change, kind: &'static str, id: &str, name: &str, path: &Path) {
        self.documents.push(Found { change: Some(change), ..Found::new(kind, id, name, Some(path)) });
    }

    pub fn add_removed(&mut self, kind: &'static str, id: &str, name: &str, path: Option<&Path>) {
        self.removed.push(Found::new(kind, id, name, path));
    }

    pub fn add_sound(&mut self, name: &str, path: &Path) {
        self.add("sound", name, name, path);
    }

    /// Refuses a second file of one name, which would take the first one's place.
    pub fn check_sound_is_new(&mut self, name: &str, path: &Path) -> Result<(), Invalid> {
        let first = self.sounds.entry(Id::key_of(name)).or_insert_with(|| path.into());
        if first == path {
            return Ok(());
        }
        let first = first.display();
        Err(Invalid::new(format!(
            "{first} has the same name, and sounds are known by that alone; rename one"
        )))
    }

    pub fn fail(&mut self, place: impl Display, cause: &anyhow::Error) {
        let (place, cause) = (place.to_string(), format!("{cause:#}"));
        // The server's refusal of a sound starts with the file's name too.
        let unnamed = cause.split_once(": ").filter(|(name, _)| Path::new(&place).ends_with(name));
        self.errors.push(format!("{place}: {}", unnamed.map_or(&*cause, |(_, rest)| rest)));
    }

    /// Prints the findings, and fails if there were errors.
    pub fn report(&self, verb: &str, json: bool) -> Result<()> {
        self.report_changes([verb, ""], json)
    }

    /// The same, with a second verb for what was removed.
    pub fn report_changes(&self, [verb, removal]: [&str; 2], json: bool) -> Result<()> {
        if json {
            say_json(self)?;
        } else {
            let (same, others): (Vec<_>, Vec<_>) =
                self.documents.iter().partition(|found| found.change == Some(Change::Unchanged));
            for found in others {
                say(format!("{verb} {found}"))?;
                if let Some(animation) = self.conversions.iter().find(|it| it.id.as_str() == found.id) {
                    say(interchange::import::describe(animation))?;
                }
            }
            self.removed.iter().try_for_each(|found| say(format!("{removal} {found}")))?;
            if !same.is_empty() {
                say(format!("{} unchanged", same.len()))?;
            }
            for warning in &self.warnings {
                say(format!("warning: {warning}"))?;
            }
        }
        match &self.errors[..] {
            [] => Ok(()),
            [only] => bail!("{only}"),
            all => bail!("{}:\n  {}", counted(all.len(), "problem"), all.join("\n  ")),
        }
    }
}
