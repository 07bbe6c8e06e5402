//! `menagerie check`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use menagerie_formats::interchange::trajectory::FLAGS;
use menagerie_formats::show_file::Entry;
use menagerie_formats::trajectory;
use menagerie_model::{Animation, Document, Id, Kind, SoundName, limits, with_kind};

use super::files::{self, Hint, Item};
use super::findings::Findings;
use super::say;
use super::settings::Settings;
use crate::show::{Compiler, InLibrary, examine_sound, verify_sound};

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
struct Checker {
    findings: Findings,
    compiler: Compiler,
    /// The file that each id was first seen in.
    ids: BTreeMap<(Kind, Id), String>,
    /// Each with its file. They wait until their figures have been read.
    animations: Vec<(String, Animation)>,
}

pub fn run(args: &Args) -> Result<()> {
    let (mut settings_files, show_paths): (Vec<_>, Vec<_>) =
        args.paths.iter().cloned().partition(|path| files::has_extension(path, "toml"));
    settings_files.extend(args.config.clone());
    // A mistake in the settings is reported below, and the documents are checked all the same.
    let settings = Settings::load(settings_files.last().map(PathBuf::as_path), toml::Table::new());
    let compiler = Compiler::new(settings.or_else(|_| Settings::defaults())?.show);
    let mut checker =
        Checker { findings: Findings::default(), compiler, ids: BTreeMap::new(), animations: Vec::new() };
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
    for (place, item) in files::read(&show_paths, Hint::None)? {
        let outcome = item.and_then(|item| match item {
            Item::Document(entry) => {
                with_kind!(entry.kind, D => checker.check_document::<D>(&place.path, &entry))
            }
            Item::Sound => checker.check_sound(&place.path),
            Item::PassedOver(warning) => {
                checker.findings.warnings.push(warning);
                Ok(())
            }
            Item::Foreign(bytes) => checker.check_trajectory(&place.path, &bytes),
        });
        if let Err(cause) = outcome {
            checker.findings.fail(&place, &cause);
        }
    }
    for (file, animation) in std::mem::take(&mut checker.animations) {
        if let Err(cause) = checker.compiler.add_animation(animation) {
            checker.findings.fail(file, &cause.into());
        }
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
        let name = SoundName::new(&files::name_of(path))?;
        verify_sound(&name, path)?;
        self.findings.check_sound_is_new(name.as_str(), path)?;
        if name.is_audio() {
            self.compiler.add_sound(name.as_str(), examine_sound(&name, path)?);
        }
        self.findings.add_sound(name.as_str(), path);
        Ok(())
    }

    fn check_trajectory(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        files::check_is_trajectory(path, bytes)?;
        trajectory::read(bytes, "any", |_| false)?;
        let (name, file) = (path.file_stem().unwrap_or_default().to_string_lossy(), path.display());
        self.findings
            .warnings
            .push(format!("{file} is a trajectory, which `import` reads only with {FLAGS}"));
        self.findings.add("trajectory", &name, &name, path);
        Ok(())
    }

    fn check_document<D: InLibrary>(&mut self, path: &Path, entry: &Entry) -> Result<()> {
        let (body, file, limit) = (entry.body(), path.display().to_string(), D::MOST_BYTES / limits::MIB);
        ensure!(body.len() <= D::MOST_BYTES, "it is larger than {limit} MiB, the limit for one {}", D::KIND);
        let document = D::read(body.as_bytes())?;
        if let Some(earlier) = self.ids.insert((D::KIND, document.id().clone()), file.clone()) {
            self.findings.warnings.push(format!("{file} has the same id as {earlier}, and would replace it"));
        }
        self.findings.add(D::KIND.noun(), document.id(), document.name(), path);
        match D::KIND {
            Kind::Animation => self.animations.push((file, Animation::decode(body.as_bytes())?)),
            _ => self.compiler.add::<D>(body.as_bytes())?,
        }
        Ok(())
    }

    /// These are warnings, since the server may hold what the files lack.
    fn check_together(&mut self) {
        let problems = self.compiler.problems(&Default::default(), &Default::default());
        self.findings.warnings.extend(problems.iter().map(|problem| problem.message.clone()));
        self.findings.problems = Some(problems);
    }
}
