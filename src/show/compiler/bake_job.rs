//! Bakes sequences, an animation or a playlist, in one scenario or several.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use menagerie_engine::{Body, Failure, Op, Script, ScriptStep, Test, Timing};
use menagerie_model::{BASELINE, Id, Invalid, Kind, Reference, Scenario, Sequence, Universe, limits};
use menagerie_timeline::{BakeError, BakeInput, FigureSetup, Timeline, seconds};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::preplan::unplannable_moves;
use super::{BuiltCue, Compiler, Tracks, named};
use crate::show::{Error, Fault, Result};

const DEFAULT_SECONDS: f64 = 120.0;

pub enum BakeSubject {
    /// Sequences, in scan order.
    Sequences(Vec<String>),
    Animation(String),
    Playlist(String),
}

impl BakeSubject {
    pub fn sequences(first: &str, others: Option<&[String]>) -> Self {
        Self::Sequences([first.into()].into_iter().chain(others.into_iter().flatten().cloned()).collect())
    }

    pub fn references(&self) -> Vec<Reference<'_>> {
        match self {
            Self::Sequences(names) => {
                names.iter().map(|name| Reference::Document(Kind::Sequence, name)).collect()
            }
            Self::Animation(name) => vec![Reference::Document(Kind::Animation, name)],
            Self::Playlist(name) => vec![Reference::Document(Kind::Playlist, name)],
        }
    }
}

#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BakeRequest {
    /// By default `baseline`, which changes nothing.
    pub scenario: Option<String>,
    /// For a set of bakes. By default every one that the sequences have, or else the baseline.
    pub scenarios: Option<Vec<String>>,
    /// Other sequences that run beside it.
    pub with: Option<Vec<String>>,
    /// Seconds. The default is 120, or an animation's own length.
    pub max_duration: Option<f64>,
    /// In place of each sequence's own, as a live run reports it. A scenario's seed comes first.
    pub seed: Option<u64>,
    /// For an animation or a playlist.
    pub universe: Option<Universe>,
}

pub struct BakeJob {
    input: BakeInput,
    sequences: Vec<Sequence>,
    max_duration: f64,
    /// What the live show would warn of too.
    pub(super) warnings: BTreeSet<String>,
}

/// The arms that bakes have taken, by the places of their scripts and steps.
#[derive(Default)]
pub struct Coverage(BTreeSet<([usize; 2], usize)>);

#[derive(Serialize, ToSchema)]
pub struct UntakenArm {
    pub sequence: String,
    pub step: String,
    pub arm: usize,
}

impl Coverage {
    pub fn add(&mut self, timeline: &Timeline) {
        self.0.extend(timeline.branches.iter().map(|branch| (branch.place, branch.arm)));
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => refusal.into(),
            Failure::Rejected(rejection) => rejection.into(),
            Failure::Other(cause) => Fault::Conflict.because(cause),
        }
    }
}

impl Compiler {
    pub fn bake_job(&self, subject: &BakeSubject, request: &BakeRequest, timing: Timing) -> Result<BakeJob> {
        let context = self.script_context();
        let (mut sequences, mut max_duration) = (Vec::new(), DEFAULT_SECONDS);
        let mut warnings: BTreeSet<_> =
            context.scenes.problems.iter().map(|(_, cause)| cause.clone()).collect();
        let scripts: Vec<_> = match subject {
            BakeSubject::Sequences(references) => {
                Invalid::check_count("sequences", references.len(), limits::RUNNING_SEQUENCES)?;
                sequences = self.sequences(references.iter())?;
                sequences
                    .iter()
                    .map(|it| self.sequence(it, &context, &mut warnings))
                    .collect::<Result<_>>()?
            }
            BakeSubject::Animation(reference) => {
                let BuiltCue { cue, warning, .. } = self.clip(reference, &Tracks::All(request.universe))?;
                let (id, title) = (cue.animation.id.clone(), cue.animation.metadata.title.clone());
                warnings.extend(warning);
                max_duration = limits::TRACK_SECONDS;
                vec![single(Kind::Animation, id, &title, Op::play(cue, None))]
            }
            BakeSubject::Playlist(reference) => {
                let playlist = named(&self.library.playlists, reference)?;
                let built = self.playlist(playlist, request.universe);
                let start = Op::Playlist { universe: built.universe_to_start_on()?, clips: built.clips };
                warnings.extend(built.warnings);
                vec![single(Kind::Playlist, playlist.id.clone(), &playlist.name, start)]
            }
        };
        warnings.extend(self.triggers_left_out(&scripts));
        let input = BakeInput {
            members: self.members(&mut warnings),
            obstacles: self.library.obstacles.by_name().iter().map(|entry| entry.document.clone()).collect(),
            scripts: scripts
                .into_iter()
                .map(|it| Script { seed: request.seed.unwrap_or(it.seed), ..it }.into())
                .collect(),
            timing,
            scenery: context.scenes.scenery,
            world: self.world().clone(),
        };
        Ok(BakeJob { input, sequences, max_duration: request.max_duration.unwrap_or(max_duration), warnings })
    }

    /// A bake runs no triggers, so it names those that its own signals would fire.
    fn triggers_left_out(&self, scripts: &[Script]) -> Vec<String> {
        let written = scripts.iter().flat_map(|script| &script.signals).filter(|signal| signal.is_written);
        let written: BTreeSet<_> = written.map(|signal| Id::key_of(&signal.name)).collect();
        let left_out = self.library.triggers.iter().filter_map(|trigger| {
            let (signal, _) = trigger.edge().filter(|(signal, _)| written.contains(&Id::key_of(signal)))?;
            Some(format!("{signal} fires the trigger {:?} in the live show, but not in a bake", trigger.name))
        });
        left_out.collect()
    }

    fn members(&self, warnings: &mut BTreeSet<String>) -> Vec<FigureSetup> {
        let creatures = self.library.creatures.iter().map(|creature| {
            let idle = creature.derived.home.filter(|_| creature.idles()).and_then(|home| {
                let built = self.idle(creature);
                warnings.extend(built.warnings);
                (!built.clips.clips.is_empty()).then_some((home, built.clips))
            });
            FigureSetup { figure: creature.derived.clone(), joints: creature.named_joints(), idle }
        });
        let fixtures = self.library.fixtures.iter().map(|fixture| FigureSetup {
            figure: fixture.derived.clone(),
            joints: fixture.named_joints(),
            idle: None,
        });
        creatures.chain(fixtures).collect()
    }
}

/// Makes a script that does one thing, and waits for ever if that has no end.
fn single(kind: Kind, id: Id, name: &str, op: Op) -> Script {
    let (laps, until) = if op.has_end() { (Some(1), Test::Done) } else { (None, Test::AnyOf(Vec::new())) };
    let mut script = Script { kind, ..Script::new(id, name) };
    script.steps[0].body = Body::Repeat(laps, vec![1]);
    script.steps.push(ScriptStep { name: name.into(), body: Body::Do { ops: vec![op], until } });
    script
}

impl BakeJob {
    /// The scenarios that were asked for, or else every one that is written or expected of, or else the baseline.
    pub fn scenarios(&self, asked: Option<Vec<String>>) -> Result<Vec<String>> {
        let mut all: BTreeSet<_> =
            self.sequences.iter().flat_map(|sequence| sequence.scenarios.keys().cloned()).collect();
        let mut expected = self
            .sequences
            .iter()
            .flat_map(|sequence| &sequence.expect)
            .flat_map(|expectation| &expectation.scenario);
        if all.is_empty() || expected.any(|name| Id::key_of(name) == BASELINE) {
            all.insert(BASELINE.into());
        }
        let names = asked.unwrap_or_else(|| all.into_iter().collect());
        Invalid::check_count("scenarios", names.len(), limits::SCENARIOS)?;
        Ok(names)
    }

    /// Every name that can be baked, the baseline's last.
    pub fn scenario_names(&self) -> impl Iterator<Item = &str> {
        self.written_scenarios().map(|(name, _)| name).chain([BASELINE])
    }

    fn written_scenarios(&self) -> impl Iterator<Item = (&str, &Scenario)> {
        let all = self.sequences.iter().flat_map(|sequence| &sequence.scenarios);
        all.map(|(name, changes)| (name.as_str(), changes))
    }

    pub fn bake(&self, scenario: Option<&str>, goes_on: impl Fn() -> bool) -> Result<Timeline> {
        let found = Invalid::find("scenario", scenario.unwrap_or(BASELINE), self.scenario_names())?;
        let scenario = self.written_scenarios().nth(found);
        self.input.bake(scenario, self.max_duration, goes_on).map_err(|error| match error {
            BakeError::Invalid(invalid) => invalid.into(),
            BakeError::Failed(place, failure) => {
                let error = Error::from(failure);
                error.fault.because(format!("{place}: {error}"))
            }
            BakeError::StillWaiting(waits) => {
                Fault::Unfinished.because(format!("the bake reached max_duration: {waits}"))
            }
            BakeError::TooLarge(tick) => {
                let limit = limits::TIMELINE_BYTES / limits::MIB;
                Fault::LimitReached.because(format!(
                    "after {} s the timeline is over {limit} MiB; lower max_duration",
                    seconds(tick)
                ))
            }
            BakeError::Abandoned => {
                Fault::LimitReached.because("the bake takes too long; lower max_duration")
            }
        })
    }

    /// What its sequences expect of a timeline, and do not get.
    pub fn unmet(&self, timeline: &Timeline) -> Vec<String> {
        self.sequences.iter().flat_map(|sequence| timeline.unmet(sequence)).collect()
    }

    /// The moves, in any arm, that can be planned neither from home nor from where any scenario starts.
    pub(super) fn unplannable_moves(&self, goes_on: impl Fn() -> bool) -> Result<Vec<Error>> {
        let BakeInput { scenery, scripts, .. } = &self.input;
        let home: BTreeMap<_, _> =
            scenery.robots.iter().map(|robot| (robot.it.id.clone(), robot.it.home)).collect();
        let mut starts = vec![home.clone()];
        // A scenario with a mistake in it says so when it is baked.
        for placed in self.written_scenarios().flat_map(|(_, changes)| self.input.placements(changes)) {
            let start = home.clone().into_iter().chain(placed).collect();
            if !starts.contains(&start) {
                starts.push(start);
            }
        }
        let in_script = |script| unplannable_moves(script, starts.iter().take_while(|_| goes_on()).cloned());
        let errors = scripts.iter().map(Arc::as_ref).flat_map(in_script).collect();
        goes_on().then_some(errors).ok_or_else(|| Fault::LimitReached.because("planning takes too long"))
    }

    pub fn untaken(&self, coverage: &Coverage) -> Vec<UntakenArm> {
        let mut untaken = Vec::new();
        for (place, script) in self.input.scripts.iter().enumerate() {
            for (index, step) in script
                .steps
                .iter()
                .enumerate()
                .filter(|(_, step)| matches!(step.body, Body::Select(_) | Body::Choose(_)))
            {
                let arms =
                    (0..step.body.blocks().len()).filter(|arm| !coverage.0.contains(&([place, index], *arm)));
                untaken.extend(arms.map(|arm| UntakenArm {
                    sequence: script.name.clone(),
                    step: step.name.clone(),
                    arm,
                }));
            }
        }
        untaken
    }
}
