//! Recording takes, and keeping each until it is stored or discarded.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use jiff::Timestamp;
use menagerie_engine::{Cue, Engine, Footage, Play, Refusal, TICK_MS, Take, TakeTrack};
use menagerie_model::json::excerpt;
use menagerie_model::{
    Animation, Creature, Figure, FrameLayout, Frames, Id, Invalid, Refit, Speed, Track, Universe, limits,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use utoipa::ToSchema;
use uuid::Uuid;

use super::splice::Splice;
use crate::runtime::Runtime;
use crate::show::compiler::{Tracks, universe_for};
use crate::show::library::Entry;
use crate::show::library::Library;
use crate::show::{
    Date, Editor, Fault, Loader, Notifier, Precondition, Result, Saved, SharedLibrary, Stations, Stops,
    off_thread,
};
use crate::store::{DataFolder, TakeFile};

/// A crash loses at most this much of a take, and the time that the disk needs.
const WRITE_PERIOD: Duration = Duration::from_millis(200);

/// What is reserved for a frame of a creature that declares no inputs. Wider frames make the tick allocate.
const UNDECLARED_SLOTS: usize = 32;

#[derive(Deserialize, ToSchema)]
pub struct RecordingRequest {
    pub creature_ids: Vec<String>,
    /// When left out, each creature's home.
    pub universe: Option<Universe>,
    /// This animation plays along, and the take goes into it. Without one, the take is a new animation.
    pub animation_id: Option<String>,
    /// Records only the inputs with these names. `CREATURE_ID/INPUT` names one creature's.
    pub inputs: Option<Vec<String>>,
    /// Where in the animation the take begins.
    pub start_ms: Option<u32>,
    /// Where in the animation the take ends.
    pub end_ms: Option<u32>,
    /// The title of a new animation.
    pub title: Option<String>,
    /// Ends the take where its animation ends, or its sound if that is longer.
    pub ends_with_animation: Option<bool>,
    /// What the finish does if it does not say.
    pub replace: Option<bool>,
}

#[derive(Default, Deserialize, ToSchema)]
pub struct Finish {
    /// For a new animation.
    pub title: Option<String>,
    /// Replaces the creature's whole track, and not only the time that the take covers.
    pub replace: Option<bool>,
}

#[derive(Clone, Serialize, ToSchema)]
#[schema(as = Recording)]
pub struct RecordingReport {
    pub id: Uuid,
    pub creature_ids: Vec<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animation_id: Option<Id>,
    pub started_at: Date,
    pub number_of_frames: usize,
    /// False after a stop, a crash or the loss of its streams, or at the limit of its length. It can still be finished.
    pub rolling: bool,
}

/// All that is known of a take when it starts. It is the head of its file.
#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    id: Uuid,
    started_at: Timestamp,
    animation_id: Option<Id>,
    title: Option<String>,
    replace: bool,
    /// Where in its animation it begins.
    #[serde(default)]
    start_ms: u64,
    /// Where in its animation it must end.
    end_ms: Option<u64>,
    parts: Vec<Part>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Part {
    creature_id: Id,
    /// If only some joints are recorded, the slots on which they start.
    slots: Option<Vec<u16>>,
    /// The creature's when the take started.
    layout: FrameLayout,
}

impl Part {
    /// The footage and the recorded slots, as the creature's joints are laid out now.
    fn refitted(&self, footage: &Footage, figure: &Figure, replace: bool) -> (Footage, Option<Vec<u16>>) {
        let mut track =
            Track { layout: self.layout.clone(), frames: footage.frames.clone(), ..Track::default() };
        track.show(Some(figure));
        let refit = Refit::new(&self.layout, &figure.layouts.present);
        // A joint that has been added since was not recorded.
        let all = || self.layout.places().iter().map(|place| place.slot).collect();
        let slots = self.slots.clone().or_else(|| (refit.is_needed() && !replace).then(all));
        let moved = |slots: Vec<u16>| {
            slots.into_iter().filter_map(|slot| Some(refit.forward(slot, 0.0)?.0)).collect()
        };
        (Footage { start: footage.start, frames: track.frames }, slots.map(moved))
    }
}

#[derive(Clone)]
struct Recording {
    plan: Plan,
    /// One for each part, once the take has left the engine. It stays until it is stored, so a failure loses nothing.
    footage: Arc<[Footage]>,
}

impl Recording {
    fn number_of_frames(&self) -> usize {
        self.footage.iter().map(Footage::end).max().unwrap_or(0)
    }

    /// As it is outside the engine.
    fn report(&self) -> RecordingReport {
        RecordingReport {
            id: self.plan.id,
            creature_ids: self.plan.parts.iter().map(|part| part.creature_id.clone()).collect(),
            animation_id: self.plan.animation_id.clone(),
            started_at: self.plan.started_at.into(),
            number_of_frames: self.number_of_frames(),
            rolling: false,
        }
    }

    fn lay_into(&self, animation: &mut Animation, replace: bool, library: &Library) -> Result<()> {
        let period = animation.metadata.milliseconds_per_frame;
        let most_frames =
            self.plan.end_ms.map_or(usize::MAX, |ms| ms.div_ceil(period.into()) as usize).min(limits::FRAMES);
        for (part, footage) in self.plan.parts.iter().zip(&*self.footage).filter(|(_, it)| it.end() > 0) {
            let gone = || {
                Fault::Conflict
                    .because("one of its creatures has been deleted; restore that, or discard the take")
            };
            let figure = &library.creatures.get(&part.creature_id).ok_or_else(gone)?.derived;
            let (mut footage, slots) = part.refitted(footage, figure, replace);
            footage.start += (self.plan.start_ms / TICK_MS) as usize;
            let (slots, period) = (slots.as_deref(), period as usize);
            let splice = Splice { figure, footage: &footage, slots, replace, period, most_frames };
            // Of two tracks for one creature, the later is the one that plays.
            match animation.tracks.iter_mut().rfind(|track| library.is_track_of(track, figure)) {
                Some(track) => track.frames = splice.lay_into(&track.frames),
                None => {
                    let frames = splice.lay_into(&Frames::default());
                    animation.tracks.push(Track::for_creature(&part.creature_id, frames));
                }
            }
        }
        animation.tidy();
        Ok(())
    }
}

/// The takes that are rolling, or waiting to be stored.
#[derive(new)]
pub struct Recordings {
    folder: Arc<DataFolder>,
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    stops: Arc<Stops>,
    loader: Arc<Loader>,
    editor: Arc<Editor>,
    #[new(default)]
    open: Mutex<BTreeMap<Uuid, Recording>>,
}

impl Recordings {
    /// At start-up, takes up what an earlier run has left.
    pub(in crate::show) async fn recover(&self) -> Result<()> {
        let folder = self.folder.clone();
        let read = move || {
            let left = TakeFile::read_all(&folder).into_iter();
            let mut left =
                Vec::from_iter(left.map(|(plan, footage)| Recording { plan, footage: footage.into() }));
            for empty in left.extract_if(.., |recording| recording.number_of_frames() == 0) {
                TakeFile::remove(&folder, empty.plan.id);
            }
            left
        };
        let left = off_thread(read).await?;
        self.open.lock().await.extend(left.into_iter().map(|recording| (recording.plan.id, recording)));
        Ok(())
    }

    pub async fn start(self: &Arc<Self>, request: RecordingRequest) -> Result<RecordingReport> {
        let asked_at = self.stops.check_may_start()?;
        if let Some(title) = &request.title {
            Invalid::check_name("title", title)?;
        }
        Invalid::check_range("the number of creature_ids", request.creature_ids.len(), 1..=limits::TRACKS)?;
        let mut creatures: Vec<_> =
            request.creature_ids.iter().map(|id| self.library.find::<Creature>(id)).collect::<Result<_>>()?;
        let mut seen = std::collections::BTreeSet::new();
        creatures.retain(|creature| seen.insert(creature.id.clone()));
        let (take_tracks, most_frames) = take_tracks(&creatures, &request)?;
        for creature in &creatures {
            self.stations.check_universe(universe_for(&creature.derived, request.universe)?)?;
        }

        let longest = limits::RECORDING_FRAMES as u64 * TICK_MS;
        let start_ms = u64::from(request.start_ms.unwrap_or(0)) / TICK_MS * TICK_MS;
        Invalid::check_range("start_ms", start_ms, 0..=longest)?;
        if request.end_ms.is_some_and(|end| end <= request.start_ms.unwrap_or(0)) {
            return Err(Invalid::field("end_ms", "it must be after start_ms").into());
        }

        let (mut animation_id, mut backing) = (None, None);
        if let Some(reference) = request.animation_id.as_deref().filter(|reference| !reference.is_empty()) {
            let animation = self.library.animation(reference).await?;
            animation_id = Some(animation.id.clone());
            if animation.duration_ms() > start_ms || !animation.sounds().is_empty() {
                let play = self.backing(reference, request.universe, &take_tracks).await?;
                backing = (play.cue.duration_ms() > start_ms).then_some(Play { start_ms, ..play });
            }
        }
        let end_ms = backing.as_ref().filter(|_| request.ends_with_animation == Some(true)).map(
            |Play { cue, .. }| {
                cue.sounds.iter().map(|sound| sound.span_ms().end).fold(cue.duration_ms(), u64::max)
            },
        );
        let end_ms = request.end_ms.map(u64::from).or(end_ms);
        let most_frames = end_ms.map_or(most_frames, |ms| {
            most_frames.min(ms.saturating_sub(start_ms).div_ceil(TICK_MS) as usize)
        });
        let mut recordings = self.open.lock().await;
        if recordings.len() >= limits::RECORDINGS {
            return Err(Refusal::TooMany { what: "recordings", limit: limits::RECORDINGS }.into());
        }
        let part = |track: &TakeTrack| Part {
            creature_id: track.figure.id().clone(),
            slots: track.slots.clone(),
            layout: track.layout.clone(),
        };
        let plan = Plan {
            id: Uuid::new_v4(),
            started_at: Timestamp::now(),
            animation_id,
            title: request.title,
            replace: request.replace.unwrap_or(false),
            start_ms,
            end_ms,
            parts: take_tracks.iter().map(part).collect(),
        };
        let (id, folder, head) = (plan.id, self.folder.clone(), plan.clone());
        // The file comes first, so that no disk delays the answer once the take is rolling.
        let file = off_thread(move || TakeFile::create(&folder, id, &head)).await?;
        let mut take = Some(Take::new(id, take_tracks, backing, most_frames));
        let roll = async {
            Ok(self.runtime.permit()?.command(move |engine| engine.record(&mut take, asked_at)).await??)
        };
        if let Result::Err(refusal) = roll.await {
            self.forget(&mut recordings, id).await;
            return Err(refusal);
        }
        match file {
            Ok(file) => drop(tokio::spawn(self.clone().keep_writing(id, file, plan.parts.len()))),
            Err(cause) => self.warn_unwritten(&cause),
        }
        let recording = recordings.entry(id).or_insert(Recording { plan, footage: Arc::default() });
        Ok(RecordingReport { rolling: true, ..recording.report() })
    }

    /// Copies the take's new frames from the engine to its file, until it has ended.
    async fn keep_writing(self: Arc<Self>, id: Uuid, mut file: TakeFile, parts: usize) -> Result<()> {
        let (mut written, mut has_warned) = (vec![0; parts], false);
        loop {
            tokio::time::sleep(WRITE_PERIOD).await;
            let (permit, known) = (self.runtime.permit_in_turn().await?, written.clone());
            let Some((news, is_rolling)) =
                permit.inspect(move |engine| engine.footage_since(id, &known)).await?
            else {
                return Ok(());
            };
            let (lengths, mut outcome) = (Vec::from_iter(news.iter().map(|it| it.frames.len())), Ok(()));
            if lengths.iter().any(|length| *length > 0) {
                (outcome, file) = off_thread(move || (file.append(&news), file)).await?;
            }
            match outcome {
                Ok(()) => written.iter_mut().zip(lengths).for_each(|(count, more)| *count += more),
                Err(cause) if !std::mem::replace(&mut has_warned, true) => self.warn_unwritten(&cause),
                Err(_) => {}
            }
            if !is_rolling {
                return Ok(());
            }
        }
    }

    fn warn_unwritten(&self, cause: &std::io::Error) {
        self.notifier.warn(format!(
            "the take goes on, but a crash would lose it: cannot write to the data folder: {cause}"
        ));
    }

    async fn forget(&self, recordings: &mut BTreeMap<Uuid, Recording>, id: Uuid) {
        recordings.remove(&id);
        let folder = self.folder.clone();
        off_thread(move || TakeFile::remove(&folder, id)).await.unwrap_or_default();
    }

    /// The animation without the tracks of the creatures that are recorded whole.
    async fn backing(
        &self,
        reference: &str,
        universe: Option<Universe>,
        take_tracks: &[TakeTrack],
    ) -> Result<Play> {
        let (whole, silent_because) =
            self.loader.cue(reference, Tracks::Dmx(universe), Speed::NORMAL).await?;
        silent_because.into_iter().for_each(|cause| self.notifier.warn(cause));
        let mut parts = whole.parts.clone();
        parts.retain(|part| {
            !take_tracks.iter().any(|recorded| recorded.figure == part.figure && recorded.slots.is_none())
        });
        let cue = Arc::new(Cue::new(whole.animation.clone(), parts, Vec::new(), whole.sounds.to_vec()));
        Ok(Play {
            session: Uuid::new_v4(),
            cue,
            looping: false,
            speed: Speed::NORMAL,
            start_ms: 0,
            wait: None,
            interrupt: None,
        })
    }

    pub async fn list(&self) -> Result<Vec<RecordingReport>> {
        let (recordings, takes) =
            (self.open.lock().await, self.runtime.permit()?.inspect(Engine::takes).await?);
        let report = |recording: &Recording| match takes.iter().find(|take| take.id == recording.plan.id) {
            Some(take) => {
                RecordingReport { number_of_frames: take.frames, rolling: take.rolling, ..recording.report() }
            }
            None => recording.report(),
        };
        Ok(recordings.values().map(report).collect())
    }

    /// Takes it out of the engine, if it is still there.
    async fn halt(&self, recordings: &mut BTreeMap<Uuid, Recording>, id: &str) -> Result<Recording> {
        let missing = || Fault::NotFound.because(format!("there is no recording {:?}", excerpt(id)));
        let recording = id.parse().ok().and_then(|id: Uuid| recordings.get_mut(&id)).ok_or_else(missing)?;
        let id = recording.plan.id;
        if let Some(take) = self.runtime.permit()?.command(move |engine| engine.finish_take(id)).await? {
            recording.footage = take.tracks.into_iter().map(|track| track.footage).collect();
        }
        Ok(recording.clone())
    }

    pub async fn discard(&self, id: &str) -> Result<()> {
        let mut recordings = self.open.lock().await;
        let id = self.halt(&mut recordings, id).await?.plan.id;
        self.forget(&mut recordings, id).await;
        Ok(())
    }

    /// At shutdown. Nobody has approved these takes, so each becomes an animation of its own.
    pub(in crate::show) async fn rescue(&self) {
        let detach = |recording: &mut Recording| {
            recording.plan.animation_id = None;
            recording.plan.id.to_string()
        };
        let ids: Vec<_> = self.open.lock().await.values_mut().map(detach).collect();
        for id in ids {
            match self.finish(&id, Finish::default(), &Precondition::None).await {
                Ok(saved) => {
                    tracing::info!("an unfinished take is stored as {:?}", saved.value.metadata.title)
                }
                Err(error) => tracing::warn!("an unfinished take is not stored: {error}"),
            }
        }
    }

    /// Stores the take as a new version of its animation, or as a new animation.
    pub async fn finish(
        &self,
        id: &str,
        Finish { title, replace }: Finish,
        precondition: &Precondition,
    ) -> Result<Saved<Animation>> {
        if let Some(title) = &title {
            Invalid::check_name("title", title)?;
        }
        let mut recordings = self.open.lock().await;
        let recording = self.halt(&mut recordings, id).await?;
        let Plan { id, started_at, .. } = recording.plan;
        if recording.number_of_frames() == 0 {
            self.forget(&mut recordings, id).await;
            return Err(Fault::Conflict
                .because("none of its creatures was streamed on its universe, so the take is discarded"));
        }
        let turn = self.editor.lock().await?;
        // If its animation has been deleted meanwhile, the take becomes a new one.
        let target = recording
            .plan
            .animation_id
            .as_ref()
            .filter(|id| self.library.read().animations.get(id).is_some());
        let mut animation = match target {
            Some(target) => Animation::clone(&*self.library.animation(target.as_str()).await?),
            None => {
                let planned = recording.plan.title.clone();
                let planned = planned.unwrap_or_else(|| format!("Take {}", Date::from(started_at)));
                let title = title.unwrap_or_else(|| free_title(&self.library.read(), &id.into(), planned));
                Animation::new(id.into(), title, Vec::new())
            }
        };
        let (library, replace) = (self.library.clone(), replace.unwrap_or(recording.plan.replace));
        let lay_in = move || recording.lay_into(&mut animation, replace, &library.read()).map(|()| animation);
        let saved = self.editor.store_animation(&turn, off_thread(lay_in).await??, precondition).await?;
        self.forget(&mut recordings, id).await;
        Ok(saved)
    }
}

/// The slot of the input that `INPUT` or `CREATURE_ID/INPUT` names.
fn slot_named(creature: &Creature, name: &str) -> Option<u16> {
    let own = || creature.input(name.strip_prefix(creature.id.as_str())?.strip_prefix('/')?);
    Some(creature.input(name).or_else(own)?.slot)
}

/// A take must not be refused for a title that was chosen before it was performed, so one in use gets a number.
fn free_title(library: &Library, id: &Id, wanted: String) -> String {
    let (mut title, mut number) = (wanted.clone(), 1);
    while library.animations.check_name(id, &title).is_err() {
        number += 1;
        let suffix = format!(" {number}");
        title =
            format!("{}{suffix}", &wanted[..wanted.floor_char_boundary(limits::NAME_BYTES - suffix.len())]);
    }
    title
}

/// Gives a buffer for each creature, and how many frames each has room for.
fn take_tracks(
    creatures: &[Arc<Entry<Creature>>],
    request: &RecordingRequest,
) -> Result<(Vec<TakeTrack>, usize)> {
    if let Some(names) = &request.inputs {
        Invalid::check_range("the number of inputs", names.len(), 1..=menagerie_model::SLOTS)?;
        if let Some(unknown) =
            names.iter().find(|name| creatures.iter().all(|creature| slot_named(creature, name).is_none()))
        {
            return Err(Invalid::field(
                "inputs",
                format!("none of these creatures has an input {:?}", excerpt(unknown)),
            )
            .into());
        }
    }
    let width = |creature: &Entry<Creature>| creature.declared_slots().unwrap_or(UNDECLARED_SLOTS);
    let most_frames = limits::RECORDING_FRAMES
        .min(limits::RECORDING_BYTES / creatures.iter().map(|creature| width(creature)).sum::<usize>());
    let recorded = |creature: &Arc<Entry<Creature>>| {
        let slots = request
            .inputs
            .as_ref()
            .map(|names| names.iter().filter_map(|name| slot_named(creature, name)).collect());
        let universe = universe_for(&creature.derived, request.universe)?;
        let room = Frames::with_room(most_frames, width(creature));
        let mut track = TakeTrack::new(creature.derived.id.clone(), universe, slots, room);
        track.layout = creature.derived.layouts.present.clone();
        Ok(track)
    };
    Ok((creatures.iter().map(recorded).collect::<Result<_>>()?, most_frames))
}
