//! `menagerie import`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::ProgressIterator;
use menagerie_formats::show_file::Entry;
use menagerie_model::{Invalid, Kind};
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::{Client, Refused, Remote, segment};
use super::files::{self, Findings, Found};
use super::{interchange, trajectory};

#[derive(clap::Args)]
pub struct Args {
    /// Show files, sounds or folders of them; FSEQ, Blender, Bottango or CSV files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    interchange: interchange::import::Options,
    #[command(flatten)]
    trajectory: trajectory::import::Options,
    #[command(flatten)]
    remote: Remote,
}

/// For every file that is made into an animation.
#[derive(clap::Args)]
pub struct Common {
    /// The animation's title [default: the file's name]
    #[arg(long)]
    pub title: Option<String>,
    /// Show what would drive each input, and store nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Common {
    pub fn verb(&self) -> &'static str {
        if self.dry_run { "would import" } else { "imported" }
    }
}

/// A bad file does not keep the others out. A server that cannot be used ends the run.
pub fn run(args: &Args) -> Result<()> {
    let common = &args.common;
    let titled = args.paths.iter().filter(|path| !files::is_audio(path)).count();
    ensure!(common.title.is_none() || titled == 1, "--title is for one file at a time");
    if let Some(outcome) = trajectory::import::run(&args.paths, &args.trajectory, common, &args.remote) {
        return outcome;
    }
    let (client, mut findings) = (args.remote.client(), Findings::default());
    let only_this_file = |cause: &anyhow::Error| {
        cause.downcast_ref().is_some_and(|Refused(status)| matches!(status.code, 400 | 403 | 409 | 413))
            || cause.is::<std::io::Error>()
            || cause.is::<Invalid>()
    };
    'files: for path in files::find(&args.paths)?.iter().progress() {
        if let Some(outcome) = store_whole(&client, path, args, &mut findings) {
            match outcome.inspect_err(|cause| findings.fail(path, (0, 1), cause)) {
                Err(cause) if !only_this_file(&cause) => break,
                _ => continue,
            }
        }
        let entries =
            files::read(path).inspect_err(|cause| findings.fail(path, (0, 1), cause)).unwrap_or_default();
        for (index, entry) in entries.iter().enumerate() {
            findings.check_spelling(path, entry);
            if let Err(cause) = store(&client, path, entry, &mut findings) {
                findings.fail(path, (index, entries.len()), &cause);
                if !only_this_file(&cause) {
                    break 'files;
                }
            }
        }
    }
    findings.report(common.verb(), args.remote.json)
}

/// `None` for a show file, whose documents are stored one by one.
fn store_whole(client: &Client, path: &Path, args: &Args, findings: &mut Findings) -> Option<Result<()>> {
    let Args { interchange: options, common, .. } = args;
    if let Some(bytes) = options.claim(path) {
        return Some(interchange::import::store(client, (path, &bytes), (options, common), findings));
    }
    if files::is_for_sound_folder(path) {
        return Some(upload(client, path, common.dry_run, findings));
    }
    let cause = "--title, --dry-run and mappings are not for show files; `menagerie check` tries those";
    let refusal =
        || files::read(path).map_or_else(|error| Invalid::new(format!("{error:#}")), |_| Invalid::new(cause));
    (common.dry_run || common.title.is_some() || options.has_mapping()).then(|| Err(refusal().into()))
}

fn upload(client: &Client, path: &Path, dry_run: bool, findings: &mut Findings) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let file = std::fs::File::open(path)?;
    if !dry_run {
        client.upload::<Value>(&format!("/sound/{}", segment(&name)), &file)?;
    }
    findings.add_sound(path, &name);
    Ok(())
}

fn store(client: &Client, path: &Path, entry: &Entry, findings: &mut Findings) -> Result<()> {
    // Raw, so that an hour of frames is not parsed again.
    let stored: BTreeMap<String, Box<RawValue>> =
        client.post(&format!("/{}", entry.kind), entry.body().as_bytes())?;
    let value = |key: &str| {
        stored.get(key).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or(Value::Null)
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let name =
        text(&if entry.kind == Kind::Animation { value("metadata")["title"].clone() } else { value("name") });
    findings.documents.push(Found {
        kind: entry.kind.noun(),
        id: text(&value("id")),
        name,
        file: path.display().to_string(),
    });
    findings.warnings.extend(value("runtime")["warnings"].as_array().into_iter().flatten().map(text));
    Ok(())
}
