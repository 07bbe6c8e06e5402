//! How each sequence's latest live run went, and the trace of its signals.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Weak};

use menagerie_engine::{Script, SequenceEvent};
use menagerie_model::{Id, Kind, Sequence};
use menagerie_timeline::{Flaw, LiveRun, seconds};
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

use crate::show::{Error, Fault, Notification, Result, Sequences};

/// The oldest run that has ended makes room.
const MOST_RUNS: usize = 256;

/// A trace ends after this many changes of signals, or this many steps. Its run goes on.
const MOST_EDGES: usize = 65_536;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SequenceState {
    Idle,
    Running,
    Finished,
    Stopped,
    Failed,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SequenceStatus {
    pub id: Id,
    pub name: String,
    pub state: SequenceState,
    /// The one that it is in, or failed in.
    pub step: Option<String>,
    pub error: Option<String>,
    /// The seed of the run, with which a bake makes the same choices.
    pub seed: Option<u64>,
}

impl SequenceStatus {
    pub(in crate::show) fn running(script: &Script, step: Option<usize>) -> Self {
        let step = step.map(|step| script.steps[step].name.clone());
        Self {
            id: script.id.clone(),
            name: script.name.clone(),
            state: SequenceState::Running,
            step,
            error: None,
            seed: Some(script.seed),
        }
    }
}

struct LoggedRun {
    /// An earlier run of the same sequence may still be running out, so events are matched by this.
    script: Weak<Script>,
    status: SequenceStatus,
    first_tick: u64,
    /// `None` until the run has ended.
    last_tick: Option<u64>,
    /// The place of the step that it is in.
    step: usize,
    /// The tasks whose motion is not over.
    tasks: BTreeSet<u64>,
    was_interrupted: bool,
    record: LiveRun,
    edges: usize,
    is_cut: bool,
}

impl LoggedRun {
    fn is_running(&self) -> bool {
        self.status.state == SequenceState::Running
    }

    fn time_of(&self, tick: u64) -> f64 {
        seconds(tick.saturating_sub(self.first_tick))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let ends_before = |one: &Self, next: &Self| one.last_tick.is_some_and(|end| end < next.first_tick);
        !ends_before(self, other) && !ends_before(other, self)
    }

    fn note(&mut self, script: &Script, tick: u64, event: &SequenceEvent) {
        match *event {
            SequenceEvent::Entered(step) => self.step = step,
            SequenceEvent::Left if self.record.exits.len() == MOST_EDGES => self.is_cut = true,
            SequenceEvent::Left => self.record.exits.push((self.step, self.time_of(tick))),
            SequenceEvent::Began { task, step, op, .. } => {
                if script.steps[step].body.ops()[op].runs_out() {
                    self.tasks.insert(task);
                }
            }
            SequenceEvent::Over { task } => {
                self.tasks.remove(&task);
            }
            SequenceEvent::Interrupted => self.was_interrupted = true,
            SequenceEvent::Finished | SequenceEvent::Stopped | SequenceEvent::Failed(..) => {
                self.last_tick = Some(tick)
            }
            SequenceEvent::Started(_) | SequenceEvent::Took { .. } | SequenceEvent::NeedsPlan { .. } => {}
        }
    }

    fn snapshot(&self) -> LiveRun {
        let flaw = match self.status.state {
            SequenceState::Failed => Some(Flaw::Failed),
            SequenceState::Stopped => Some(Flaw::Stopped),
            SequenceState::Idle | SequenceState::Running => Some(Flaw::Unfinished),
            SequenceState::Finished if self.was_interrupted => Some(Flaw::Stopped),
            SequenceState::Finished if !self.tasks.is_empty() => Some(Flaw::Unfinished),
            SequenceState::Finished => self.is_cut.then_some(Flaw::TraceCut),
        };
        LiveRun { flaw, error: self.status.error.clone(), ..self.record.clone() }
    }
}

/// The oldest run is first.
#[derive(Default)]
pub struct RunLog(Mutex<VecDeque<LoggedRun>>);

impl RunLog {
    pub fn status(&self, sequence: &Sequence) -> SequenceStatus {
        let status =
            self.0.lock().iter().find(|run| run.status.id == sequence.id).map(|run| run.status.clone());
        status.unwrap_or_else(|| SequenceStatus {
            id: sequence.id.clone(),
            name: sequence.name.clone(),
            state: SequenceState::Idle,
            step: None,
            error: None,
            seed: None,
        })
    }

    fn begin(&self, script: &Arc<Script>, first_tick: u64, levels: &[(Arc<str>, bool)]) {
        let mut runs = self.0.lock();
        runs.retain(|run| run.status.id != script.id);
        if let Some(oldest) =
            runs.iter().position(|run| !run.is_running()).filter(|_| runs.len() >= MOST_RUNS)
        {
            runs.remove(oldest);
        }
        let trace = levels.iter().map(|(name, level)| (name.to_string(), vec![(0.0, *level)])).collect();
        let (sequence, name, version) = (script.id.clone(), script.name.clone(), script.version.clone());
        runs.push_back(LoggedRun {
            script: Arc::downgrade(script),
            status: SequenceStatus::running(script, None),
            first_tick,
            last_tick: None,
            step: 0,
            tasks: BTreeSet::new(),
            was_interrupted: false,
            record: LiveRun { sequence, name, version, flaw: None, error: None, exits: Vec::new(), trace },
            edges: 0,
            is_cut: false,
        });
    }

    fn note(&self, script: &Arc<Script>, tick: u64, event: &SequenceEvent) {
        if let Some(run) = self.0.lock().iter_mut().find(|run| run.script.as_ptr() == Arc::as_ptr(script)) {
            run.note(script, tick, event);
        }
    }
}

impl Sequences {
    pub(in crate::show) fn note_sequence(
        self: &Arc<Self>,
        script: Arc<Script>,
        tick: u64,
        event: SequenceEvent,
    ) {
        self.runs.note(&script, tick, &event);
        let ended = |state| SequenceStatus { state, ..SequenceStatus::running(&script, None) };
        if matches!(
            event,
            SequenceEvent::Finished
                | SequenceEvent::Stopped
                | SequenceEvent::Failed(..)
                | SequenceEvent::Over { .. }
        ) {
            self.notifier.note_turnover();
        }
        let status = match event {
            SequenceEvent::NeedsPlan { task, step, op, start } => {
                return drop(tokio::spawn(self.clone().plan_late(script, task, [step, op], start)));
            }
            SequenceEvent::Failed(_, failure) if script.kind == Kind::Trigger => {
                return self.notifier.warn(format!(
                    "trigger {:?} failed: {}",
                    script.name,
                    Error::from(failure)
                ));
            }
            _ if script.kind == Kind::Trigger => return,
            SequenceEvent::Started(levels) => return self.runs.begin(&script, tick, &levels),
            SequenceEvent::Entered(step) => SequenceStatus::running(&script, Some(step)),
            SequenceEvent::Finished => ended(SequenceState::Finished),
            SequenceEvent::Stopped => ended(SequenceState::Stopped),
            SequenceEvent::Failed(step, failure) => {
                let (error, name) = (Error::from(failure).to_string(), &script.steps[step].name);
                self.notifier.warn(format!("sequence {:?} failed in step {name:?}: {error}", script.name));
                SequenceStatus {
                    step: Some(name.clone()),
                    error: Some(error),
                    ..ended(SequenceState::Failed)
                }
            }
            SequenceEvent::Left
            | SequenceEvent::Interrupted
            | SequenceEvent::Took { .. }
            | SequenceEvent::Began { .. }
            | SequenceEvent::Over { .. } => {
                return;
            }
        };
        if let Some(run) = self.runs.0.lock().iter_mut().find(|run| run.status.id == script.id) {
            run.status = status.clone();
        }
        self.notifier.announce(Notification::Sequence(status));
    }

    pub(in crate::show) fn note_signal(&self, name: &str, value: bool, tick: u64) {
        for run in self.runs.0.lock().iter_mut().filter(|run| run.is_running()) {
            if run.edges == MOST_EDGES {
                run.is_cut = true;
                continue;
            }
            let time = run.time_of(tick);
            run.record.trace.entry(name.into()).or_insert_with(|| vec![(0.0, !value)]).push((time, value));
            run.edges += 1;
        }
        self.notifier.announce(Notification::Signal { name: name.into(), value });
    }

    /// How its latest run went, without asking the engine.
    pub(in crate::show) fn last_status(&self, sequence: &Sequence) -> SequenceStatus {
        self.runs.status(sequence)
    }

    /// Gives a sequence's latest run, and the latest runs of others that overlapped it.
    pub fn live_run(&self, reference: &str) -> Result<(LiveRun, Vec<LiveRun>)> {
        let (entry, runs) = (self.library.find::<Sequence>(reference)?, self.runs.0.lock());
        let never = || {
            Fault::NotFound.because(format!("sequence {:?} has not run since the server started", entry.name))
        };
        let run = runs.iter().find(|run| run.status.id == entry.id).ok_or_else(never)?;
        let beside = runs.iter().filter(|other| other.status.id != entry.id && other.overlaps(run));
        Ok((run.snapshot(), beside.map(LoggedRun::snapshot).collect()))
    }
}
