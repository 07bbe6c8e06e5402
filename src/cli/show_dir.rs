//! A folder of show files as a rehearsal, for `bake` and `diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use menagerie_model::{
    Animation, Creature, Document, Fixture, Kind, Obstacle, Playlist, Robot, Scene, Sequence, SoundName,
    Trigger,
};

use super::files;
use super::settings::Settings;
use crate::show::{BakeRequest, Rehearsal, Studio, Subject, examine_sound};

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
    /// A TOML file of settings, for the clearance, the sACN rate and motion files
    #[arg(long, value_name = "FILE", env = "MENAGERIE_CONFIG")]
    config: Option<PathBuf>,
}

impl ShowDir {
    pub fn rehearsal(&self) -> Result<Rehearsal> {
        let mut studio = Studio::new(&Settings::load(self.config.as_deref(), toml::Table::new())?.show);
        for path in files::find(std::slice::from_ref(&self.show_dir))? {
            add_file(&mut studio, &path).with_context(|| path.display().to_string())?;
        }
        let request = BakeRequest { max_duration: self.max_duration, ..BakeRequest::default() };
        Ok(studio.rehearsal(&Subject::sequences(&self.sequence, Some(&self.with)), &request)?)
    }
}

fn add_file(studio: &mut Studio, path: &Path) -> Result<()> {
    if files::is_audio(path) {
        let name = SoundName::new(&path.file_name().unwrap_or_default().to_string_lossy())?;
        studio.add_sound(name.as_str(), examine_sound(&name, path)?);
    }
    if files::is_for_sound_folder(path) || files::is_trajectory(path) {
        return Ok(());
    }
    for entry in files::read(path)? {
        let body = entry.body();
        let json = body.as_bytes();
        match entry.kind {
            Kind::Creature => studio.add::<Creature>(json)?,
            Kind::Fixture => studio.add::<Fixture>(json)?,
            Kind::Robot => studio.add::<Robot>(json)?,
            Kind::Obstacle => studio.add::<Obstacle>(json)?,
            Kind::Scene => studio.add::<Scene>(json)?,
            Kind::Sequence => studio.add::<Sequence>(json)?,
            Kind::Trigger => studio.add::<Trigger>(json)?,
            Kind::Schedule => {}
            Kind::Playlist => studio.add::<Playlist>(json)?,
            Kind::Animation => studio.add_animation(Animation::read(json)?),
        }
    }
    Ok(())
}
