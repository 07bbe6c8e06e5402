//! An FSEQ, Blender, Bottango or CSV file, sent to the server with what it has to be told.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use menagerie_formats::interchange::Format;
use menagerie_model::{Invalid, Kind, limits};

use super::{REDRAW, progress_bar, query};
use crate::cli::client::Client;
use crate::cli::counted;
use crate::cli::files::{self, Findings, Found};
use crate::cli::import::Common;
use crate::show::{ImportProgress, ImportReport, ImportedAnimation};

const ROUTE: &str = "/import";

#[derive(clap::Args)]
#[group(id = "interchange", conflicts_with = "robot")]
pub struct Options {
    /// FSEQ: the file's channel, from 1, at which a creature or fixture starts. Repeat it for each
    #[arg(long, value_name = "CREATURE=CHANNEL")]
    map: Vec<String>,
    /// FSEQ: whether a zero is a position, holds the last one, or rests the joint [default: keep]
    #[arg(long, value_parser = ["keep", "hold", "rest"], ignore_case = true)]
    zeros: Option<String>,
    /// Blender, Bottango, CSV: the creature that the file drives
    #[arg(long, value_name = "NAME")]
    creature: Option<String>,
    /// Blender, Bottango: a servo's input, and its values at that input's ends. Repeat it for each [default: in order]
    #[arg(long, value_name = "[CONTROLLER/]ID=INPUT[:MIN:MAX]")]
    servo: Vec<String>,
    /// Blender: the true frame rate, such as 29.97 [default: the file's]
    #[arg(long, value_name = "RATE")]
    fps: Option<f64>,
    /// Bottango: take only this animation [default: all]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// Bottango: the value of a full movement [default: 8192]
    #[arg(long, value_name = "VALUE")]
    scale: Option<f64>,
    /// Bottango: add the way back to the first pose, for an animation that will loop
    #[arg(long)]
    with_loop: bool,
}

impl Options {
    pub fn has_mapping(&self) -> bool {
        self.creature.is_some() || !self.map.is_empty() || !self.servo.is_empty()
    }

    /// The file's content, if it is another tool's. Of one that is too large, only a little too much is read.
    pub fn claim(&self, path: &Path) -> Option<Vec<u8>> {
        // A `.tsv` beside a sound is its cues, unless it is said to be for a creature.
        if files::is_audio(path) || (self.creature.is_none() && files::is_for_sound_folder(path)) {
            return None;
        }
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(limits::IMPORT_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
        let is_named_so =
            ["fseq", "csv", "xlsx", "xls", "ods"].iter().any(|ending| files::has_extension(path, ending));
        (is_named_so || Format::of(&bytes).is_some()).then_some(bytes)
    }

    fn query(&self, common: &Common, file: &str) -> String {
        let switch = |is_on: bool| is_on.then(|| "true".into());
        let single = [
            ("file", Some(file.into())),
            ("title", common.title.clone()),
            ("dry_run", switch(common.dry_run)),
            ("zeros", self.zeros.clone()),
            ("creature", self.creature.clone()),
            ("fps", self.fps.map(|fps| fps.to_string())),
            ("animation", self.animation.clone()),
            ("scale", self.scale.map(|scale| scale.to_string())),
            ("with_loop", switch(self.with_loop)),
        ];
        let maps = self.map.iter().map(|map| ("map", Some(map.clone())));
        let servos = self.servo.iter().map(|servo| ("servo", Some(servo.clone())));
        query(single.into_iter().chain(maps).chain(servos))
    }
}

pub fn store(
    client: &Client,
    (path, bytes): (&Path, &[u8]),
    (options, common): (&Options, &Common),
    findings: &mut Findings,
) -> Result<()> {
    let limit = limits::IMPORT_BYTES / limits::MIB;
    let too_large = Invalid::new(format!("it is larger than {limit} MiB, the limit for an import"));
    ensure!(bytes.len() <= limits::IMPORT_BYTES, too_large);
    let name = path.file_name().context("it is not a file")?.to_string_lossy();
    let report = send(client, &name, &options.query(common, &name), bytes)?;
    for mut animation in report.animations {
        let (title, file) = (&animation.title, path.display().to_string());
        findings.warnings.extend(animation.warnings.drain(..).map(|warning| format!("{title}: {warning}")));
        findings.documents.push(Found {
            kind: Kind::Animation.noun(),
            id: animation.id.to_string(),
            name: title.clone(),
            file,
        });
        findings.conversions.push(animation);
    }
    Ok(())
}

/// Its length, its sound and its mapping.
pub fn describe(animation: &ImportedAnimation) -> String {
    let (frames, period) = (animation.number_of_frames, animation.milliseconds_per_frame);
    let seconds = f64::from(frames) * f64::from(period) / 1000.0;
    let mut lines = vec![format!("  {} of {period} ms, {seconds} s", counted(frames, "frame"))];
    lines.extend((!animation.sound_file.is_empty()).then(|| format!("  sound {}", animation.sound_file)));
    lines.extend(animation.replaces.then(|| "  replaces the stored one, which is kept as a version".into()));
    lines.extend(
        animation.mapping.iter().map(|wire| format!("  {} -> {}/{}", wire.from, wire.figure, wire.input)),
    );
    lines.join("\n")
}

fn send(client: &Client, name: &str, query: &str, bytes: &[u8]) -> Result<ImportReport> {
    let bar = progress_bar("{msg} {wide_bar} {percent}% {elapsed}", format!("sending {name}"));
    bar.set_length(bytes.len() as u64);
    let (working, ended) = channel::<()>();
    std::thread::scope(|scope| {
        let bar = &bar;
        scope.spawn(move || {
            while !bar.is_hidden() && ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                follow(client, name, bar);
            }
        });
        let _working = working;
        client.post_stream(&format!("{ROUTE}?{query}"), &mut bar.wrap_read(bytes))
    })
}

/// Shows how far the server is, once it has the whole file.
fn follow(client: &Client, name: &str, bar: &ProgressBar) {
    let imports = client.list::<ImportProgress>(ROUTE).unwrap_or_default();
    if let Some(ImportProgress { percent, .. }) = imports.into_iter().find(|import| import.file == name) {
        bar.update(|state| {
            state.set_len(100);
            state.set_pos(percent.into());
        });
        bar.set_message(format!("{} {name}", if percent < 100 { "reading" } else { "storing" }));
    }
}
