//! Other tools' files: imported as ordinary animations, and animations exported for them.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use derive_new::new;
use menagerie_formats::interchange::fseq::{self, ExportOptions};
use menagerie_formats::interchange::{self, Clip, Format, Options, Puppet, Wire, sheet};
use menagerie_model::json::excerpt;
use menagerie_model::{Animation, Document, Figure, Id, Invalid, Metadata, SoundName, Synopsis, Track};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::show::library::Library;
use crate::show::{Editor, Fault, Precondition, Result, SharedLibrary, Sounds, off_thread};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    pub format: Format,
    pub dry_run: bool,
    pub animations: Vec<ImportedAnimation>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportedAnimation {
    pub id: Id,
    pub title: String,
    /// Whether it becomes the newest version of a stored animation.
    pub replaces: bool,
    pub milliseconds_per_frame: u32,
    pub number_of_frames: u32,
    pub sound_file: String,
    pub mapping: Vec<Wire>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportProgress {
    /// As the import named it.
    pub file: String,
    /// How much of it has been read.
    pub percent: u32,
}

struct Job {
    file: String,
    percent: AtomicU32,
}

/// Imports and exports animations.
#[derive(new)]
pub struct Interchange {
    library: Arc<SharedLibrary>,
    sounds: Arc<Sounds>,
    editor: Arc<Editor>,
    /// The imports that are under way.
    #[new(default)]
    jobs: Mutex<Vec<Weak<Job>>>,
}

impl Interchange {
    /// The job is listed for as long as it is kept.
    fn begin(&self, file: String) -> Arc<Job> {
        let (job, mut jobs) = (Arc::new(Job { file, percent: 0.into() }), self.jobs.lock());
        jobs.retain(|job| job.strong_count() > 0);
        jobs.push(Arc::downgrade(&job));
        job
    }

    pub fn progress(&self) -> Vec<ImportProgress> {
        let report = |job: Arc<Job>| ImportProgress {
            file: job.file.clone(),
            percent: job.percent.load(Ordering::Relaxed),
        };
        self.jobs.lock().iter().filter_map(Weak::upgrade).map(report).collect()
    }

    /// Nothing is stored until the whole file has been read and found good.
    pub async fn import(
        self: &Arc<Self>,
        bytes: Vec<u8>,
        options: Options,
        precondition: &Precondition,
    ) -> Result<ImportReport> {
        let job = self.begin(options.file.clone().unwrap_or_default());
        let (this, reading) = (self.clone(), job.clone());
        let (mut report, animations) = off_thread(move || this.convert(&bytes, &options, &reading)).await??;
        job.percent.store(100, Ordering::Relaxed);
        for (imported, animation) in report.animations.iter_mut().zip(&animations) {
            imported.warnings.extend(self.warning_of_dropped_tracks(animation).await?);
        }
        if !report.dry_run {
            let turn = self.editor.lock().await?;
            let new = report.animations.iter().filter(|animation| !animation.replaces).count();
            self.library.read().animations.check_room_for(new)?;
            for animation in animations {
                self.editor.store_animation(&turn, animation, precondition).await?;
            }
        }
        Ok(report)
    }

    async fn warning_of_dropped_tracks(&self, imported: &Animation) -> Result<Option<String>> {
        let stored = match self.library.animation(imported.id.as_str()).await {
            Ok(stored) => stored,
            Err(error) if error.fault == Fault::DatabaseUnavailable => return Err(error),
            // There is none, or it is damaged and the import mends it.
            Err(_) => return Ok(None),
        };
        let dropped = self.library.read().dropped_figures(&stored, imported);
        Ok((!dropped.is_empty()).then(|| dropped_tracks(dropped)))
    }

    fn convert(&self, bytes: &[u8], options: &Options, job: &Job) -> Result<(ImportReport, Vec<Animation>)> {
        let cast = |reference: &str| self.library.read().puppet(reference);
        let progress = |share: f32| job.percent.store((share * 100.0) as u32, Ordering::Relaxed);
        let (format, clips) = interchange::read(bytes, options, &cast, progress)?;
        let (reports, animations) =
            clips.into_iter().map(|clip| self.finish(clip, options)).collect::<Result<_>>()?;
        Ok((ImportReport { format, dry_run: options.dry_run, animations: reports }, animations))
    }

    fn finish(&self, clip: Clip, options: &Options) -> Result<(ImportedAnimation, Animation)> {
        let Clip { name, sound_file, period_ms, tracks, mapping, mut warnings } = clip;
        let named = name.or_else(|| options.file.as_deref().or(sound_file.as_deref()).map(stem));
        let untitled = || Invalid::new("the file does not name its animation; give title or file");
        let title = options.title.clone().or(named).ok_or_else(untitled)?;
        Invalid::check_name("title", &title)?;
        let id = self.library.read().animations.id_for(&title)?;
        let stored = self.library.read().animations.get(&id).map(|entry| entry.document.clone());
        let replaces = stored.is_some();

        // An animation that comes back from a spreadsheet still has its sound and its note.
        let mut animation = Animation::new(id.clone(), title.clone(), tracks);
        let metadata = &mut animation.metadata;
        if let Some(Synopsis { metadata: kept, .. }) = stored {
            *metadata =
                Metadata { title: title.clone(), number_of_frames: metadata.number_of_frames, ..kept };
        }
        metadata.milliseconds_per_frame = period_ms;
        if let Some(named) = sound_file.filter(|named| *named != metadata.sound_file) {
            (metadata.sound_file, metadata.multitrack_audio) = (named, false);
        }
        let sound_file = metadata.sound_file.clone();
        animation.validate()?;
        if SoundName::new(&sound_file).is_ok_and(|name| !self.sounds.has(&name)) {
            warnings.push(format!("the server has no sound {sound_file:?} yet; import it too"));
        }
        let report = ImportedAnimation {
            id,
            title,
            replaces,
            milliseconds_per_frame: period_ms,
            number_of_frames: animation.metadata.number_of_frames,
            sound_file,
            mapping,
            warnings,
        };
        Ok((report, animation))
    }

    pub async fn export_fseq(self: &Arc<Self>, reference: &str, options: ExportOptions) -> Result<Vec<u8>> {
        let (this, animation) = (self.clone(), self.library.animation(reference).await?);
        off_thread(move || {
            let cast = |reference: &str| this.library.read().puppet(reference);
            Ok(fseq::export(&animation, &this.puppets_of(&animation)?, &options, &cast)?)
        })
        .await?
    }

    pub async fn export_sheet(self: &Arc<Self>, reference: &str) -> Result<String> {
        let (this, animation) = (self.clone(), self.library.animation(reference).await?);
        off_thread(move || {
            let cast = |reference: &str| this.library.read().puppet(reference);
            Ok(sheet::write(&animation, &this.puppets_of(&animation)?, &cast)?)
        })
        .await?
    }

    /// The figure of each track.
    fn puppets_of(&self, animation: &Animation) -> Result<Vec<Puppet>> {
        let puppets = animation.tracks.iter().map(|track| {
            let puppet = if track.fixture_id.is_empty() {
                Puppet::from(&self.library.read().creatures.find(&track.creature_id)?.document)
            } else {
                Puppet::from(&self.library.read().fixtures.find(&track.fixture_id)?.document)
            };
            Ok(puppet.fitted_to(track.frames.iter().map(<[u8]>::len).max().unwrap_or(0).max(1)))
        });
        puppets.collect()
    }
}

/// The warning for an import that replaces an animation in which these figures have tracks.
pub fn dropped_tracks(figures: BTreeSet<String>) -> String {
    let figures = excerpt(&Vec::from_iter(figures).join(", "));
    format!("the stored tracks of {figures} are not in the file, and stay only in the earlier version")
}

fn stem(file: &str) -> String {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem).into()
}

impl Library {
    /// The figures that have a track in `stored`, and none in `imported`.
    fn dropped_figures(&self, stored: &Animation, imported: &Animation) -> BTreeSet<String> {
        let kept = imported.tracks.iter().filter_map(|track| self.figure_of(track).ok());
        let kept: BTreeSet<_> = kept.map(|figure| &figure.id).collect();
        let dropped = stored.tracks.iter().filter_map(|track| match self.figure_of(track) {
            Ok(figure) => (!kept.contains(&figure.id)).then(|| figure.name.clone()),
            Err(_) => Some(track.target().to_owned()),
        });
        dropped.collect()
    }

    pub(in crate::show) fn figure_of(&self, track: &Track) -> Result<&Figure> {
        Ok(match track.fixture_id.is_empty() {
            true => &self.creatures.find(&track.creature_id)?.derived,
            false => &self.fixtures.find(&track.fixture_id)?.derived,
        })
    }

    /// A creature, or else a fixture.
    fn puppet(&self, reference: &str) -> Result<Puppet, Invalid> {
        match (self.creatures.find(reference), self.fixtures.find(reference)) {
            (Ok(creature), _) => Ok((&creature.document).into()),
            (Err(error), _) | (_, Err(error)) if error.fault == Fault::AmbiguousName => {
                Err(Invalid::new(error))
            }
            (_, Ok(fixture)) => Ok((&fixture.document).into()),
            _ => Err(Invalid::new(format!(
                "no creature or fixture has the id or name {:?}",
                excerpt(reference)
            ))),
        }
    }
}
