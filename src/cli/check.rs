//! `menagerie check`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use menagerie_formats::audio::Decoder;
use menagerie_formats::rhubarb;
use menagerie_formats::show_file::Entry;
use menagerie_model::{
    Animation, Creature, Document, Figure, Fixture, Id, Kind, Neighbours, Obstacle, Playlist, Robot, Scene,
    Schedule, Sequence, SoundName, Trigger, limits,
};

use super::files::{self, Findings, Found};
use super::settings::Settings;
use super::{say, trajectory};

#[derive(clap::Args)]
pub struct Args {
    /// Show files, folders of them, or a .toml file of settings
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A TOML file of settings
    #[arg(long, value_name = "FILE", env = "MENAGERIE_CONFIG")]
    config: Option<PathBuf>,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

/// What is needed to check the documents against each other.
#[derive(Default)]
struct Checker {
    findings: Findings,
    figures: Vec<Figure>,
    /// The file that each id was first seen in.
    ids: BTreeMap<(Kind, Id), String>,
    /// Who refers to which kind of document, and by what id or name.
    references: BTreeSet<(String, &'static str, String)>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut checker = Checker::default();
    let (mut settings_files, show_paths): (Vec<_>, Vec<_>) =
        args.paths.iter().cloned().partition(|path| files::has_extension(path, "toml"));
    settings_files.extend(args.config.clone());
    let mut sources: Vec<_> = settings_files.iter().map(|path| Some(path.as_path())).collect();
    if sources.is_empty() && show_paths.is_empty() {
        sources.push(None);
    }
    for file in sources {
        if checker.check_settings(file) && !args.json {
            say(file.map_or("ok: settings, from defaults and variables".into(), |path| {
                format!("ok: settings ({})", path.display())
            }))?;
        }
    }
    for path in files::find(&show_paths)? {
        checker.check_file(&path);
    }
    checker.check_together();
    checker.findings.report("ok:", args.json)
}

impl Checker {
    fn check_settings(&mut self, file: Option<&Path>) -> bool {
        let loaded = Settings::load(file, toml::Table::new());
        match &loaded {
            Ok(settings) => self.findings.warnings.extend(settings.warnings.clone()),
            Err(cause) => self.findings.errors.push(format!("{cause:#}")),
        }
        loaded.is_ok()
    }

    fn check_sound(&mut self, path: &Path) -> Result<()> {
        let name = SoundName::new(&path.file_name().unwrap_or_default().to_string_lossy())?;
        if name.is_audio() {
            ensure!(Decoder::open(std::fs::File::open(path)?)?.read().is_some(), "it holds no audio");
        } else if !files::has_extension(path, "txt") {
            rhubarb::read(&std::fs::read(path)?)?;
        }
        self.findings.add_sound(path, name.as_str());
        Ok(())
    }

    fn check_file(&mut self, path: &Path) {
        if files::is_for_sound_folder(path) {
            return self.check_sound(path).unwrap_or_else(|cause| self.findings.fail(path, (0, 1), &cause));
        }
        if files::is_trajectory(path) {
            let outcome = trajectory::import::check(path, &mut self.findings);
            return outcome.unwrap_or_else(|cause| self.findings.fail(path, (0, 1), &cause));
        }
        let entries = files::read(path)
            .inspect_err(|cause| self.findings.fail(path, (0, 1), cause))
            .unwrap_or_default();
        for (index, entry) in entries.iter().enumerate() {
            if let Err(cause) = self.check_entry(path, entry) {
                self.findings.fail(path, (index, entries.len()), &cause);
            }
        }
    }

    fn check_entry(&mut self, path: &Path, entry: &Entry) -> Result<()> {
        self.findings.check_spelling(path, entry);
        match entry.kind {
            Kind::Creature => {
                let creature: Creature = self.read(path, entry)?;
                self.figures.push(creature.figure());
                let clips =
                    creature.idle_animation_ids.iter().chain(&creature.speech_loop_animation_ids).flatten();
                self.refer(&creature.name, "animation", clips);
            }
            Kind::Fixture => {
                let fixture: Fixture = self.read(path, entry)?;
                self.figures.push(fixture.figure());
                self.refer(
                    &fixture.name,
                    "creature",
                    fixture.bindings.iter().map(|binding| &binding.creature_id),
                );
            }
            Kind::Robot => drop(self.read::<Robot>(path, entry)?),
            Kind::Obstacle => drop(self.read::<Obstacle>(path, entry)?),
            Kind::Scene => drop(self.read::<Scene>(path, entry)?),
            Kind::Sequence => drop(self.read::<Sequence>(path, entry)?),
            Kind::Trigger => {
                let trigger: Trigger = self.read(path, entry)?;
                for named in trigger.actions.iter().flat_map(menagerie_model::Action::references) {
                    if let menagerie_model::Reference::Document(kind, name) = named {
                        self.refer(&trigger.name, kind.noun(), [&name.to_owned()].into_iter());
                    }
                }
            }
            Kind::Schedule => {
                let schedule: Schedule = self.read(path, entry)?;
                schedule
                    .references()
                    .for_each(|(kind, name)| self.refer(&schedule.name, kind.noun(), [name].into_iter()));
            }
            Kind::Animation => {
                let animation: Animation = self.read(path, entry)?;
                let Animation { metadata, tracks, .. } = &animation;
                self.refer(
                    &metadata.title,
                    "robot",
                    animation.joint_tracks().iter().map(|track| &track.robot_id),
                );
                self.refer(&metadata.title, "creature", tracks.iter().map(|track| &track.creature_id));
                self.refer(&metadata.title, "fixture", tracks.iter().map(|track| &track.fixture_id));
                self.refer(&metadata.title, "sound", [&metadata.sound_file].into_iter());
            }
            Kind::Playlist => {
                let playlist: Playlist = self.read(path, entry)?;
                self.refer(&playlist.name, "animation", playlist.items.iter().map(|item| &item.animation_id));
            }
        }
        Ok(())
    }

    fn refer<'a>(
        &mut self,
        referrer: &str,
        kind: &'static str,
        references: impl Iterator<Item = &'a String>,
    ) {
        let given = references.filter(|reference| !reference.is_empty());
        self.references.extend(given.map(|reference| (referrer.to_owned(), kind, reference.clone())));
    }

    fn read<D: Document>(&mut self, path: &Path, entry: &Entry) -> Result<D> {
        let (body, file, limit) = (entry.body(), path.display().to_string(), D::KIND.most_bytes());
        ensure!(
            body.len() <= limit,
            "it is larger than {} MiB, the limit for one {}",
            limit / limits::MIB,
            D::KIND
        );
        let document = D::read(body.as_bytes())?;
        if let Some(earlier) = self.ids.insert((D::KIND, document.id().clone()), file.clone()) {
            self.findings.warnings.push(format!("{file} has the same id as {earlier}, and would replace it"));
        }
        let (id, name) = (document.id().to_string(), document.name().to_owned());
        self.findings.documents.push(Found { kind: D::KIND.noun(), id, name, file });
        Ok(document)
    }

    /// These are warnings, since the server may hold what the files lack.
    fn check_together(&mut self) {
        let Findings { documents, warnings, .. } = &mut self.findings;
        warnings.extend(Neighbours::new(&self.figures).all_overlaps());
        let keys_of =
            |found: &Found| [(found.kind, Id::key_of(&found.id)), (found.kind, Id::key_of(&found.name))];
        let known: BTreeSet<_> = documents.iter().flat_map(keys_of).collect();
        for (referrer, kind, reference) in &self.references {
            if !known.contains(&(*kind, Id::key_of(reference))) {
                warnings
                    .push(format!("{referrer} needs the {kind} {reference:?}, which is not in these files"));
            }
        }
    }
}
