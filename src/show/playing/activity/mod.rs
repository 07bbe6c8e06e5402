//! What each creature is doing and has reported. It is held in memory only.

pub mod sensors;

use std::collections::BTreeMap;
use std::sync::Arc;

use derive_new::new;
use menagerie_engine::Activity;
use menagerie_model::{Creature, FigureId, Id, Reason, State, Universe};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::show::library::Entry;
use crate::show::{Date, Notification, Notifier, SensorKind, SharedLibrary, Stops};

#[derive(Clone, Serialize, ToSchema)]
pub struct CreatureRuntime {
    pub idle_enabled: bool,
    /// Whether a stop holds it, its own or the whole show's.
    pub stopped: bool,
    pub activity: ActivityReport,
    pub counters: CreatureCounters,
    /// Its controller's last emergency stop or watchdog warning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<LastError>,
    /// Its controller's latest report of each kind, with `received_at`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = Object)]
    pub sensors: BTreeMap<SensorKind, Value>,
    /// The stored figures whose slots it overlaps.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
#[schema(as = Activity)]
pub struct ActivityReport {
    pub state: State,
    pub reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub universe: Option<Universe>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animation_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Date>,
}

#[derive(Clone, Copy, Default, Serialize, ToSchema)]
pub struct CreatureCounters {
    pub sessions_started_total: u64,
    pub sessions_cancelled_total: u64,
    pub idle_started_total: u64,
    pub idle_stopped_total: u64,
    pub idle_toggles_total: u64,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct LastError {
    pub message: String,
    pub timestamp: Date,
}

#[derive(Default)]
pub struct Record {
    /// What it is doing on each universe where it is running, and then what last came to an end.
    running: Vec<ActivityReport>,
    ended: Option<Box<ActivityReport>>,
    pub counters: CreatureCounters,
    pub last_error: Option<LastError>,
    pub sensors: BTreeMap<SensorKind, Value>,
}

/// What each creature is doing, and what its controller has reported.
#[derive(new)]
pub struct Activities {
    library: Arc<SharedLibrary>,
    notifier: Arc<Notifier>,
    stops: Arc<Stops>,
    #[new(default)]
    records: Mutex<BTreeMap<Id, Box<Record>>>,
}

impl Activities {
    pub fn update(&self, creature: &Id, change: impl FnOnce(&mut Record)) {
        change(self.records.lock().entry(creature.clone()).or_default());
    }

    pub fn forget(&self, figure: &FigureId) {
        if let FigureId::Creature(id) = figure {
            self.records.lock().remove(id);
        }
    }
}

impl Record {
    /// A rehearsal elsewhere says more than idling at home.
    fn activity(&self) -> ActivityReport {
        let running = self.running.iter().max_by_key(|running| running.reason != Reason::Idle);
        running.or(self.ended.as_deref()).cloned().unwrap_or_default()
    }

    fn note(&mut self, activity: &ActivityReport) {
        let before = self.running.extract_if(.., |running| running.universe == activity.universe).next();
        let is_running = |reason| activity.state == State::Running && activity.reason == reason;
        self.counters.sessions_started_total +=
            u64::from(activity.session_id.is_some() && !is_running(Reason::Idle));
        self.counters.sessions_cancelled_total += u64::from(activity.reason == Reason::Cancelled);
        let was_idling = before.is_some_and(|before| before.reason == Reason::Idle);
        self.counters.idle_started_total += u64::from(is_running(Reason::Idle) && !was_idling);
        self.counters.idle_stopped_total += u64::from(was_idling && !is_running(Reason::Idle));
        if activity.state == State::Running {
            // Nearly always one, and there may be thousands of creatures.
            self.running.reserve_exact(1);
            self.running.push(activity.clone());
        } else {
            self.ended = Some(activity.clone().into());
        }
    }
}

impl Activities {
    pub(in crate::show) fn runtime_of(&self, creature: &Entry<Creature>) -> CreatureRuntime {
        let (records, new) = (self.records.lock(), Record::default());
        let record = records.get(&creature.id).map_or(&new, Box::as_ref);
        CreatureRuntime {
            idle_enabled: creature.idles(),
            stopped: self.stops.is_stopped(&creature.derived.id),
            activity: record.activity(),
            counters: record.counters,
            last_error: record.last_error.clone(),
            sensors: record.sensors.clone(),
            warnings: Vec::new(),
        }
    }

    pub(in crate::show) fn note_activity(
        &self,
        Activity { figure, universe, state, reason, clip }: Activity,
    ) {
        let (now, (session_id, animation_id)) = (Some(Date::now()), clip.unzip());
        let started_at = now.filter(|_| state == State::Running);
        let activity = ActivityReport {
            state,
            reason,
            universe: Some(universe),
            animation_id,
            session_id,
            started_at,
            updated_at: now,
        };
        let creature = figure.id.id().clone();
        if self.library.read().creatures.get(&creature).is_some() {
            self.update(&creature, |record| record.note(&activity));
        }
        self.notifier.announce(Notification::Activity { creature, name: figure.name.clone(), activity });
    }
}
