//! The sources that are running.

use std::any::Any;
use std::ops::{Deref, DerefMut, Range};

use menagerie_model::{FigureId, limits};

use super::pattern::PatternSource;
use super::signal_channel::SignalSource;
use super::{
    ClipSource, Description, End, MotionFileSource, Progress, Scope, SoundSource, Source, SourceId, Targets,
    Tick,
};
use crate::Event;
use crate::rig::Rig;

/// How many sources ahead of the one that is offering each level of a clip's pointers is followed.
const PREFETCH_DISTANCES: [usize; 5] = [6, 5, 4, 3, 1];

/// The kinds that can start in a steady tick are held inline, since such a tick must not allocate.
pub enum AnySource {
    Boxed(Box<dyn Source>),
    MotionFile(MotionFileSource),
    Pattern(PatternSource),
    Signal(SignalSource),
    Sound(SoundSource),
}

impl Deref for AnySource {
    type Target = dyn Source;

    fn deref(&self) -> &dyn Source {
        match self {
            Self::Boxed(source) => source.as_ref(),
            Self::MotionFile(source) => source,
            Self::Pattern(source) => source,
            Self::Signal(source) => source,
            Self::Sound(source) => source,
        }
    }
}

impl DerefMut for AnySource {
    fn deref_mut(&mut self) -> &mut dyn Source {
        match self {
            Self::Boxed(source) => source.as_mut(),
            Self::MotionFile(source) => source,
            Self::Pattern(source) => source,
            Self::Signal(source) => source,
            Self::Sound(source) => source,
        }
    }
}

impl AnySource {
    fn downcast<S: Source>(&self) -> Option<&S> {
        (&**self as &dyn Any).downcast_ref()
    }
}

/// Carries a source out of the engine, so that its memory is freed by the receiver and not in a tick.
pub struct EndedSource(AnySource);

impl EndedSource {
    /// Whether it was a play, a playlist, an idle or a looping sound.
    pub fn is_playback(&self) -> bool {
        self.0.downcast::<ClipSource>().is_some()
            || self.0.downcast().and_then(SoundSource::as_loop).is_some()
    }
}

struct Entry {
    id: SourceId,
    owner: Option<SourceId>,
    progress: Progress,
    source: AnySource,
}

#[derive(Default)]
pub struct Sources {
    /// Entries are sorted by id. One that has ended stays only until the call that ended it returns.
    entries: Vec<Entry>,
    has_ended_entries: bool,
    /// How many sources bindings and signals can have running.
    spare_room: usize,
    /// The sources that have lost their arms in this tick.
    displaced: Vec<SourceId>,
}

impl Sources {
    /// Adds a source, which makes its first offer in the next tick.
    pub fn start(&mut self, id: SourceId, source: impl Source) -> SourceId {
        self.insert(id, AnySource::Boxed(Box::new(source)));
        self.make_room(self.spare_room);
        id
    }

    pub(super) fn insert(&mut self, id: SourceId, source: AnySource) -> SourceId {
        let entry = Entry { id, owner: None, progress: Progress::Running, source };
        self.entries.insert(self.entries.partition_point(|other| other.id < id), entry);
        id
    }

    /// Reserves room for the sources that start within a tick: `count` on fixtures, sounds and the motion player.
    pub fn make_room(&mut self, count: usize) {
        self.spare_room = count;
        self.entries.reserve(count + 2 * limits::VOICES + 1);
    }

    pub fn set_owner(&mut self, id: SourceId, owner: impl Into<Option<SourceId>>) {
        if let Some(index) = self.index_of(id) {
            self.entries[index].owner = owner.into();
        }
    }

    pub fn owner_of(&self, id: SourceId) -> Option<SourceId> {
        self.entries[self.index_of(id)?].owner
    }

    fn index_of(&self, id: SourceId) -> Option<usize> {
        self.entries.binary_search_by_key(&id, |entry| entry.id).ok()
    }

    fn range_of(&self, id: SourceId) -> Range<usize> {
        self.index_of(id).map_or(0..0, |index| index..index + 1)
    }

    /// `None` once the source has ended.
    pub fn describe(&self, id: SourceId) -> Option<Description> {
        Some(self.entries[self.index_of(id)?].source.describe())
    }

    pub fn get<S: Source>(&self, id: SourceId) -> Option<&S> {
        self.entries[self.index_of(id)?].source.downcast()
    }

    pub fn get_mut<S: Source>(&mut self, id: SourceId) -> Option<&mut S> {
        let index = self.index_of(id)?;
        (&mut *self.entries[index].source as &mut dyn Any).downcast_mut()
    }

    /// The sources of one kind, highest first.
    pub fn all<S: Source>(&self) -> impl DoubleEndedIterator<Item = (SourceId, &S)> {
        let running = self.entries.iter().rev().filter(|entry| entry.progress == Progress::Running);
        running.filter_map(|entry| Some((entry.id, entry.source.downcast()?)))
    }

    /// The highest source of one kind that passes a test.
    pub fn find<S: Source>(&self, is_wanted: impl Fn(&S) -> bool) -> Option<SourceId> {
        self.all().find(|(_, source)| is_wanted(source)).map(|(id, _)| id)
    }

    /// The highest source of one kind that moves a robot.
    pub fn find_moving<S: Source>(&self, robot: &FigureId) -> Option<SourceId> {
        self.find(|source: &S| source.targets().has_robot(robot))
    }

    pub fn is_driving(&self, robot: &FigureId) -> bool {
        self.entries.iter().any(|entry| entry.source.targets().has_robot(robot))
    }

    pub fn is_mid_scene(&self) -> bool {
        self.entries.iter().any(|entry| entry.source.describe().is_mid_scene)
    }

    pub fn was_displaced(&self, id: SourceId) -> bool {
        self.displaced.contains(&id)
    }

    /// Collects every source's offer. The highest goes first, so each can see what is left for it.
    pub fn offer(&mut self, elapsed: u64, rig: &mut Rig) {
        self.displaced.clear();
        self.offer_range(0..self.entries.len(), elapsed, rig);
    }

    /// Collects the first offer of a source that has started after the others made theirs.
    pub fn offer_now(&mut self, id: SourceId, rig: &mut Rig) {
        self.offer_range(self.range_of(id), 0, rig);
    }

    fn offer_range(&mut self, range: Range<usize>, elapsed: u64, rig: &mut Rig) {
        for index in range.clone().rev() {
            for (depth, ahead) in PREFETCH_DISTANCES.into_iter().enumerate() {
                if index >= range.start + ahead
                    && let Some(clip) = self.entries[index - ahead].source.downcast::<ClipSource>()
                {
                    clip.prefetch(depth, rig);
                }
            }
            let Entry { id, progress: Progress::Running, source, .. } = &mut self.entries[index] else {
                continue;
            };
            let mut tick = Tick { id: *id, elapsed, rig, leftover: None };
            let progress = source.offer(&mut tick);
            let Tick { id, leftover, .. } = tick;
            self.note_progress(index, progress);
            if let Some(sound) = leftover {
                self.end_in_place(Scope::OwnedBy(id), End::Replaced, rig);
                // The sound is inserted above this index. With every voice taken, it is cut short.
                if let Some(Ok(sound)) = sound.map(|sound| self.start_sound(sound, rig)) {
                    self.set_owner(sound, id);
                }
            }
        }
        self.remove_ended(rig);
    }

    /// Ends the sources in a scope, but for those that outlast the cause.
    pub fn end(&mut self, scope: Scope, why: End, rig: &mut Rig) {
        self.end_in_place(scope, why, rig);
        self.remove_ended(rig);
    }

    pub(super) fn end_in_place(&mut self, scope: Scope, why: End, rig: &mut Rig) {
        let range = if let Scope::Source(id) = scope { self.range_of(id) } else { 0..self.entries.len() };
        for index in range.rev() {
            let Entry { id, owner, progress: Progress::Running, source } = &mut self.entries[index] else {
                continue;
            };
            let is_covered = match scope {
                Scope::Source(_) => true,
                Scope::OwnedBy(wanted) => *owner == Some(wanted),
                Scope::All | Scope::Latched | Scope::Universe(_) | Scope::Robot(_) => {
                    scope.covers(source.targets(), rig)
                }
            };
            if is_covered {
                let progress = source.end(*id, why, rig);
                self.note_progress(index, progress);
            }
        }
        // A queue can be paused while it is empty, and so has no source to hear of this.
        for index in 0..rig.arms.len() {
            if scope.covers(Targets::Arm(rig.arms[index].mechanism()), rig) {
                rig.arms[index].queue.paused = false;
            }
        }
    }

    fn note_progress(&mut self, index: usize, progress: Progress) {
        if progress != Progress::Running {
            let entry = &mut self.entries[index];
            (entry.progress, self.has_ended_entries) = (progress, true);
            if progress == Progress::Displaced {
                self.displaced.push(entry.id);
            }
        }
    }

    fn remove_ended(&mut self, rig: &mut Rig) {
        if std::mem::take(&mut self.has_ended_entries) {
            for entry in self.entries.extract_if(.., |entry| entry.progress != Progress::Running) {
                rig.events.push_back(Event::Ended(EndedSource(entry.source)));
            }
        }
    }
}
