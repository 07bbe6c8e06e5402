//! Other tools' files: imported as ordinary animations, and animations exported for them.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use derive_new::new;
use menagerie_formats::interchange::fseq::{self, ExportOptions};
use menagerie_formats::interchange::{self, Clip, Format, Layout, Mapping, Options, sheet};
use menagerie_model::json::excerpt;
use menagerie_model::{
    Animation, AnimationSummary, Document, Id, Invalid, Kind, Metadata, Patch, Reference, Robot, SoundName,
};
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
    /// The revision of the last animation that was stored.
    #[serde(skip)]
    pub revision: Option<crate::show::Revision>,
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
    pub mapping: Vec<Mapping>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportProgress {
    /// The file's name, as the import gave it.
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
                report.revision =
                    Some(self.editor.store_animation(&turn, animation, precondition).await?.revision);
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
        let dropped =
            excerpt(&Vec::from_iter(self.library.read().dropped_figures(&stored, imported)).join(", "));
        Ok((!dropped.is_empty()).then(|| {
            format!(
                "the stored tracks of {dropped} are not in the file, and stay only in the earlier version"
            )
        }))
    }

    fn convert(&self, bytes: &[u8], options: &Options, job: &Job) -> Result<(ImportReport, Vec<Animation>)> {
        let find = |reference: &str| self.library.read().layout(reference);
        let progress = |share: f32| job.percent.store((share * 100.0) as u32, Ordering::Relaxed);
        let robot = options.robot.as_deref().map(|robot| self.library.find::<Robot>(robot)).transpose()?;
        let robot = robot.as_ref().map(|robot| &*robot.derived);
        let (format, clips) = interchange::read(bytes, options, &find, robot, progress)?;
        let (reports, animations) =
            clips.into_iter().map(|clip| self.finish(clip, options)).collect::<Result<_>>()?;
        Ok((
            ImportReport { format, dry_run: options.dry_run, animations: reports, revision: None },
            animations,
        ))
    }

    fn finish(&self, clip: Clip, options: &Options) -> Result<(ImportedAnimation, Animation)> {
        let Clip { name, sound_file, period_ms, tracks, joint_track, mapping, mut warnings } = clip;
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
        if let Some(AnimationSummary { metadata: kept, .. }) = stored {
            *metadata =
                Metadata { title: title.clone(), number_of_frames: metadata.number_of_frames, ..kept };
        }
        metadata.milliseconds_per_frame = period_ms;
        if let Some(named) = sound_file.filter(|named| *named != metadata.sound_file) {
            (metadata.sound_file, metadata.multitrack_audio) = (named, false);
        }
        let sound_file = metadata.sound_file.clone();
        if let Some(track) = joint_track {
            animation.joint_tracks = Patch::Set(vec![track]);
            animation.tidy();
        }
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
            let find = |reference: &str| this.library.read().layout(reference);
            Ok(fseq::export(&animation, &this.layouts_of(&animation)?, &options, &find)?)
        })
        .await?
    }

    pub async fn export_sheet(self: &Arc<Self>, reference: &str) -> Result<String> {
        let (this, animation) = (self.clone(), self.library.animation(reference).await?);
        off_thread(move || {
            let find = |reference: &str| this.library.read().layout(reference);
            Ok(sheet::write(&animation, &this.layouts_of(&animation)?, &find)?)
        })
        .await?
    }

    /// The figure of each track.
    fn layouts_of(&self, animation: &Animation) -> Result<Vec<Layout>> {
        let layouts = animation.tracks.iter().map(|track| {
            let layout = if track.fixture_id.is_empty() {
                Layout::from(&self.library.read().creatures.find(&track.creature_id)?.document)
            } else {
                Layout::from(&self.library.read().fixtures.find(&track.fixture_id)?.document)
            };
            Ok(layout.fitted_to(track.frames.iter().map(<[u8]>::len).max().unwrap_or(0).max(1)))
        });
        layouts.collect()
    }
}

fn stem(file: &str) -> String {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem).into()
}

impl Library {
    /// The names of the figures that have a track in `stored`, and will have none once `imported` replaces it.
    fn dropped_figures(&self, stored: &Animation, imported: &Animation) -> BTreeSet<String> {
        let figures_in = |animation: &Animation| -> BTreeSet<(Kind, String, String)> {
            let figures = animation.references().filter_map(|reference| {
                let Reference::Document(kind, written) = reference else { return None };
                let (id, name) =
                    self.look_up(kind, written).map_or((written, written), |(id, name)| (id.key(), name));
                Some((kind, id.to_owned(), name.to_owned()))
            });
            figures.collect()
        };
        let keeps_robots = imported.joint_tracks.is_left_out();
        let dropped = (&figures_in(stored) - &figures_in(imported)).into_iter();
        dropped.filter(|(kind, ..)| *kind != Kind::Robot || !keeps_robots).map(|(.., name)| name).collect()
    }

    /// A creature, or else a fixture.
    fn layout(&self, reference: &str) -> Result<Layout, Invalid> {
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
