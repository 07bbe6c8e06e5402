//! A folder of show files as a bake job, for `bake` and `diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use menagerie_model::{Animation, Document, Kind, SoundName, with_kind};

use super::files::{self, Hint, Item};
use super::settings::Settings;
use crate::show::{BakeJob, BakeRequest, BakeSubject, Compiler, examine_sound};

#[derive(clap::Args)]
pub struct ShowDir {
    /// A folder of show files, as `export` writes it
    show_dir: PathBuf,
    /// The sequence's id or name
    sequence: String,
    /// Another sequence to run beside it
    #[arg(long, value_name = "SEQUENCE")]
    with: Vec<String>,
    /// Give up after this much show time [default: 120]
    #[arg(long, value_name = "SECONDS")]
    max_duration: Option<f64>,
    /// A TOML file of settings, for the clearance, the sACN rate, sound and motion files
    #[arg(long, value_name = "FILE", env = "MENAGERIE_CONFIG")]
    config: Option<PathBuf>,
}

impl ShowDir {
    pub fn bake_job(&self) -> Result<BakeJob> {
        let config = Settings::load(self.config.as_deref(), toml::Table::new())?.show;
        let (timing, mut compiler) = (config.timing(), Compiler::new(config));
        let mut animations = Vec::new();
        for (place, item) in files::read(std::slice::from_ref(&self.show_dir), Hint::None)? {
            let added = item.and_then(|item| add(&mut compiler, &place.path, item));
            animations.extend(added.with_context(|| place.to_string())?.map(|animation| (place, animation)));
        }
        for (place, animation) in animations {
            compiler.add_animation(animation).with_context(|| place.to_string())?;
        }
        let request = BakeRequest { max_duration: self.max_duration, ..BakeRequest::default() };
        Ok(compiler.bake_job(&BakeSubject::sequences(&self.sequence, Some(&self.with)), &request, timing)?)
    }
}

/// An animation is given back, since its figures must come first.
fn add(compiler: &mut Compiler, path: &Path, item: Item) -> Result<Option<Animation>> {
    match item {
        Item::Sound => {
            if files::is_audio(path) {
                let name = SoundName::new(&files::name_of(path))?;
                compiler.add_sound(name.as_str(), examine_sound(&name, path)?);
            }
        }
        Item::PassedOver(_) => {}
        Item::Foreign(bytes) => files::check_is_trajectory(path, &bytes)?,
        Item::Document(entry) => match entry.kind {
            // A bake has no time of day.
            Kind::Schedule => {}
            Kind::Animation => return Ok(Some(Animation::read(entry.body().as_bytes())?)),
            kind => with_kind!(kind, D => compiler.add::<D>(entry.body().as_bytes()))?,
        },
    }
    Ok(None)
}
