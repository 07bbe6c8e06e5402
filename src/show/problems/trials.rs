//! Compiles documents as a start would, to find what no list of references shows: a pattern, a joint or a signal that is
//! gone, a figure with no universe, a limit, a collision.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use menagerie_engine::Script;
use menagerie_model::{Action, Control, Id, Invalid, Kind, Named, Reference, with_kind};

use super::ProblemSeverity;
use super::sounds::SoundStates;
use crate::show::compiler::{Dependencies, ScriptContext, Tracks, preplan};
use crate::show::library::Row;
use crate::show::{Compiler, InLibrary, Library, Result};

/// A stored document.
pub type Subject = (Kind, Id);

/// The first thing that a trial has found, as a whole sentence.
pub type Verdict = Option<(ProblemSeverity, String)>;

impl Library {
    /// The documents that are tried. Of animations only those with arms can fail for what is in their frames.
    pub(super) fn subjects(&self) -> Vec<Subject> {
        let with_arms = self.animations.iter().filter(|it| it.moves_robots);
        (with_arms.map(|it| (Kind::Animation, it.id.clone())))
            .chain(self.sequences.iter().map(|it| (Kind::Sequence, it.id.clone())))
            .chain(self.triggers.iter().map(|it| (Kind::Trigger, it.id.clone())))
            .chain(self.schedules.iter().map(|it| (Kind::Schedule, it.id.clone())))
            .collect()
    }

    /// What a sequence, a trigger or a schedule does.
    pub(super) fn actions_of(&self, (kind, id): &Subject) -> Vec<Action> {
        let actions = match kind {
            Kind::Sequence => self.sequences.get(id).map(|it| it.actions().cloned().collect()),
            Kind::Trigger => self.triggers.get(id).map(|it| it.actions.iter().cloned().collect()),
            Kind::Schedule => self.schedules.get(id).map(|it| it.opening_actions()),
            _ => None,
        };
        actions.unwrap_or_default()
    }

    /// What must be loaded for the trials of these.
    pub(super) fn needs_of(&self, subjects: &[Subject]) -> Dependencies {
        let actions: Vec<_> = subjects.iter().flat_map(|subject| self.actions_of(subject)).collect();
        let started = actions.iter().flat_map(Action::starts);
        let own = subjects.iter().filter(|(kind, _)| *kind == Kind::Animation);
        Dependencies::of(started.chain(own.map(|(kind, id)| Reference::Document(*kind, id.as_str()))), self)
    }

    /// The animations whose frames the trials need.
    pub(in crate::show) fn tried_animations(&self) -> BTreeSet<Id> {
        self.needs_of(&self.subjects()).animations
    }
}

impl Compiler {
    pub(super) fn try_out(&self, subjects: Vec<Subject>) -> Vec<(Subject, Verdict)> {
        let context = self.script_context();
        let judge = |subject: Subject| {
            let verdict = self.trial(&subject, &context);
            (subject, verdict.unwrap_or_else(|error| Some((ProblemSeverity::Error, error.message))))
        };
        subjects.into_iter().map(judge).collect()
    }

    fn trial(&self, subject: &Subject, context: &ScriptContext) -> Result<Verdict> {
        let ((kind, id), library) = (subject, &self.library);
        let (name, actions) = (library.look_up(*kind, id.as_str())?.1, library.actions_of(subject));
        let blame =
            |error: crate::show::Error| error.fault.because(format!("{kind} {name:?} will fail: {error}"));
        let script = match kind {
            // Whoever plays it may name the universe, so any will do.
            Kind::Animation => {
                let tracks = Tracks::All(Some(menagerie_model::Universe::FIRST));
                return self.clip(id.as_str(), &tracks).map(|_| None);
            }
            Kind::Sequence => {
                self.sequence(library.sequences.find(id.as_str())?, context, &mut BTreeSet::new())?
            }
            _ => {
                let step: Vec<_> = actions.iter().filter(|action| action.control().is_none()).collect();
                // A sequence may have its id.
                let id = Id::derived_from(&format!("actions\n{}", id.key()));
                self.one_step(id, name, &step, context, &mut BTreeSet::new()).map_err(blame)?
            }
        };
        self.check_run_together(&script, &actions, context).map_err(blame)?;
        for action in &actions {
            if let Action::StopPattern(stop) = action {
                self.pattern_stop(stop).map_err(blame)?;
            }
            let Some(Control::StartPlaylist(start)) = action.control() else { continue };
            let built = self.playlist(library.playlists.find(&start.playlist)?, start.universe);
            built.universe_to_start_on().map_err(blame)?;
            if let Some(skipped) = built.first_skipped() {
                let message = format!("{kind} {name:?} does not run as stored: {skipped}");
                return Ok(Some((ProblemSeverity::Error, message)));
            }
        }
        // An arm may stand elsewhere when the time comes, and the moves be possible from there.
        let refusal = self.plan_from_home(script).err();
        Ok(refusal
            .map(|error| (ProblemSeverity::Warning, format!("{kind} {name:?} fails from home: {error}"))))
    }

    /// Refuses sequences that are started together, or beside `own`, and would command the same thing.
    fn check_run_together(&self, own: &Script, actions: &[Action], context: &ScriptContext) -> Result<()> {
        let mut earlier: Vec<Script> = Vec::new();
        for action in actions {
            let Some(Control::StartSequence(start)) = action.control() else { continue };
            for sequence in self.sequences(start.sequences())? {
                let script = self.sequence(&sequence, context, &mut BTreeSet::new())?;
                earlier
                    .iter()
                    .chain([own])
                    .try_for_each(|other| script.check_beside(other))
                    .map_err(Invalid::new)?;
                earlier.push(script);
            }
        }
        Ok(())
    }

    pub(in crate::show) fn plan_from_home(&self, mut script: Script) -> Result<()> {
        preplan(&mut script, self.library.robots.iter().map(|it| (it.derived.id.clone(), it.derived.home)))
    }
}

/// Sums up all that a trial depends on, so that it is run again only when some of that has changed.
pub struct Fingerprints<'a> {
    library: &'a Library,
    sounds: &'a SoundStates,
    /// What every trial depends on.
    stage: u64,
    known: BTreeMap<Subject, u64>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(library: &'a Library, sounds: &'a SoundStates) -> Self {
        let mut hash = DefaultHasher::new();
        for kind in [Kind::Robot, Kind::Obstacle, Kind::Scene] {
            with_kind!(kind, D => D::catalog(library).iter().for_each(|it| it.revision.hash(&mut hash)));
        }
        library.signals().hash(&mut hash);
        Self { library, sounds, stage: hash.finish(), known: BTreeMap::new() }
    }

    pub fn of(&mut self, subject: &Subject) -> u64 {
        if let Some(known) = self.known.get(subject) {
            return *known;
        }
        let ((kind, id), library, mut hash) = (subject, self.library, DefaultHasher::new());
        // Sequences may name each other in a ring.
        self.known.insert(subject.clone(), 0);
        self.stage.hash(&mut hash);
        let mut references = Vec::new();
        with_kind!(*kind, D => if let Some(entry) = D::catalog(library).get(id) {
            (entry.name(), entry.revision).hash(&mut hash);
            references.extend(entry.refers_to());
        });
        // A creature's idle plays no part in what moves the creature.
        for reference in references.into_iter().filter(|_| *kind != Kind::Creature) {
            let kinds: &[Kind] = match reference {
                Reference::Document(kind, _) => &[kind],
                Reference::Figure(_) => &[Kind::Creature, Kind::Fixture],
                Reference::PropOrRobot(_) | Reference::Signal(_) => &[],
                Reference::Sound(name) => {
                    self.sounds.get(&Id::key_of(name)).hash(&mut hash);
                    &[]
                }
            };
            for &kind in kinds {
                let found = library.look_up(kind, reference.name()).ok();
                found.map(|(id, _)| self.of(&(kind, id.clone()))).hash(&mut hash);
            }
        }
        // A motion file's links may name any creature.
        if library.actions_of(subject).iter().any(|action| matches!(action, Action::MotionFile(_))) {
            library.creatures.iter().for_each(|it| it.revision.hash(&mut hash));
        }
        self.known.insert(subject.clone(), hash.finish());
        hash.finish()
    }
}
