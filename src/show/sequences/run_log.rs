//! How each sequence's latest live run went, and the trace of its signals.

use std::collections::VecDeque;
use std::sync::Arc;

use menagerie_engine::{Script, SequenceEvent};
use menagerie_formats::trace::Trace;
use menagerie_model::{Id, Kind, Sequence};
use menagerie_timeline::seconds;
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

use crate::show::{Error, Fault, Notification, Result, Sequences};

/// The oldest run that has ended makes room.
const MOST_RUNS: usize = 256;

/// A trace ends here, and its run goes on.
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
        }
    }
}

struct LoggedRun {
    status: SequenceStatus,
    first_tick: u64,
    trace: Trace,
    edges: usize,
}

impl LoggedRun {
    fn is_running(&self) -> bool {
        self.status.state == SequenceState::Running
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
        })
    }

    fn begin(&self, script: &Script, first_tick: u64, levels: &[(Arc<str>, bool)]) {
        let mut runs = self.0.lock();
        runs.retain(|run| run.status.id != script.id);
        if let Some(oldest) =
            runs.iter().position(|run| !run.is_running()).filter(|_| runs.len() >= MOST_RUNS)
        {
            runs.remove(oldest);
        }
        let trace = levels.iter().map(|(name, level)| (name.to_string(), vec![(0.0, *level)])).collect();
        runs.push_back(LoggedRun {
            status: SequenceStatus::running(script, None),
            first_tick,
            trace,
            edges: 0,
        });
    }
}

impl Sequences {
    pub(in crate::show) fn note_sequence(
        self: &Arc<Self>,
        script: Arc<Script>,
        tick: u64,
        event: SequenceEvent,
    ) {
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
        for run in self.runs.0.lock().iter_mut().filter(|run| run.is_running() && run.edges < MOST_EDGES) {
            let edges = run.trace.entry(name.into()).or_insert_with(|| vec![(0.0, !value)]);
            edges.push((seconds(tick.saturating_sub(run.first_tick)), value));
            run.edges += 1;
        }
        self.notifier.announce(Notification::Signal { name: name.into(), value });
    }

    /// How its latest run went, without asking the engine.
    pub(in crate::show) fn last_status(&self, sequence: &Sequence) -> SequenceStatus {
        self.runs.status(sequence)
    }

    /// The trace of its latest run, timed from that run's start.
    pub fn live_trace(&self, reference: &str) -> Result<Trace> {
        let entry = self.library.find::<Sequence>(reference)?;
        let trace =
            self.runs.0.lock().iter().find(|run| run.status.id == entry.id).map(|run| run.trace.clone());
        trace.ok_or_else(|| {
            Fault::NotFound.because(format!("sequence {:?} has not run since the server started", entry.name))
        })
    }
}
