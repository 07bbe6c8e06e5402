//! Triggers: every input ends in the same gate, which knows whether the scene is still running.

mod firing;
mod gate;
mod run;

use std::collections::BTreeMap;
use std::sync::Arc;

use derive_new::new;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::oneshot;
use tokio::time::Instant;
use utoipa::ToSchema;

pub use firing::{Cause, FireRequest, Firing};

use menagerie_model::{Animation, Id, Stimulus, Trigger};

use super::library::Entry;
use super::studio::Wants;
use super::{
    Config, Day, Fault, Notification, Notifier, Playlists, Result, Sequences, SharedLibrary, Stations,
};
use crate::runtime::Runtime;
use firing::{Firings, Hindrance};
use gate::{Admission, Gate, Turn};
use run::Run;

pub type TriggerEntry = Entry<Trigger>;

#[derive(Serialize, ToSchema)]
pub struct TriggerStatus {
    pub id: Id,
    pub name: String,
    /// What it started is still running.
    pub busy: bool,
    pub queued: usize,
    pub cooldown_left_ms: u64,
}

/// Fires triggers.
#[derive(new)]
pub struct Triggers {
    config: Arc<Config>,
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    day: Arc<Day>,
    playlists: Arc<Playlists>,
    sequences: Arc<Sequences>,
    #[new(default)]
    gates: Mutex<BTreeMap<Id, Arc<Mutex<Gate<Run>>>>>,
    #[new(default)]
    firings: Mutex<Firings>,
    /// What triggers and schedules may play, so that it starts at once, and even with the database away.
    #[new(default)]
    loaded: Mutex<Vec<Arc<Animation>>>,
}

impl Triggers {
    fn gate(&self, trigger: &Id) -> Arc<Mutex<Gate<Run>>> {
        self.gates.lock().entry(trigger.clone()).or_default().clone()
    }

    /// For one that has been deleted.
    pub fn forget(&self, trigger: &Id) {
        self.gates.lock().remove(trigger).inspect(|gate| gate.lock().drop_queue());
    }

    /// What was asked for before a stop or a closing must not run after it.
    pub fn drop_queues(&self) {
        self.gates.lock().values().for_each(|gate| gate.lock().drop_queue());
    }

    pub fn id_of(&self, reference: &str) -> Result<Id> {
        Ok(self.library.find::<Trigger>(reference)?.id.clone())
    }

    /// What each trigger that has an `on` listens for.
    pub fn stimuli(&self) -> Vec<(Id, Stimulus)> {
        let library = self.library.read();
        library
            .triggers
            .iter()
            .filter_map(|trigger| Some((trigger.id.clone(), trigger.on.clone()?)))
            .collect()
    }

    /// For an input that needs no answer. A release fires nothing, but the debounce runs from it too.
    pub fn stimulate(self: &Arc<Self>, trigger: &Id, is_active: bool, cause: Cause) {
        let Some(trigger) = self.library.read().triggers.get(trigger).cloned() else { return };
        if is_active {
            self.knock(trigger, cause, false);
        } else {
            self.gate(&trigger.id).lock().stir(&trigger, Instant::now());
        }
    }

    pub(super) fn stimulate_by_signal(self: &Arc<Self>, signal: &str, level: bool) {
        let key = Id::key_of(signal);
        let watching = |trigger: &Arc<TriggerEntry>| {
            let (_, fires_at) = trigger.edge().filter(|(name, _)| Id::key_of(name) == key)?;
            Some((trigger.id.clone(), fires_at == level))
        };
        let watchers: Vec<_> = self.library.read().triggers.iter().filter_map(watching).collect();
        watchers.iter().for_each(|(trigger, is_active)| self.stimulate(trigger, *is_active, Cause::Signal));
    }

    /// Answers once it has started, or has been queued or refused.
    pub async fn fire(
        self: &Arc<Self>,
        reference: &str,
        cause: Cause,
        request: &FireRequest,
    ) -> Result<Firing> {
        let trigger = self.library.find::<Trigger>(reference)?;
        if cause == Cause::Request {
            self.stations.check_station(&trigger.name, trigger.station.as_deref())?;
        }
        let firing = self.knock(trigger, cause, request.when_closed).await;
        firing.map_err(|_| Fault::Busy.because("the server is shutting down"))
    }

    fn knock(
        self: &Arc<Self>,
        trigger: Arc<TriggerEntry>,
        cause: Cause,
        when_closed: bool,
    ) -> oneshot::Receiver<Firing> {
        let ((answer, answered), gate, now) = (oneshot::channel(), self.gate(&trigger.id), Instant::now());
        let was_quiet = gate.lock().stir(&trigger, now);
        let admission = if self.stations.is_off_duty() || !self.config.is_station(trigger.station.as_deref())
        {
            Err(Hindrance::Elsewhere)
        } else if !was_quiet {
            Err(Hindrance::Debounce)
        } else if self.runtime.stats().is_stopped() {
            Err(Hindrance::Stopped)
        } else if !self.day.is_open() && !when_closed {
            Err(Hindrance::Closed)
        } else {
            gate.lock().admit(&trigger, cause, now)
        };
        let hindrance = match admission {
            Ok(Admission::Start(turn)) => {
                tokio::spawn(self.clone().take_turns(trigger, gate, (cause, turn), answer));
                return answered;
            }
            Ok(Admission::Queued) => Hindrance::Queued,
            Err(hindrance) => hindrance,
        };
        let _ = answer.send(self.note_firing(Firing::new(&trigger, cause, Some(hindrance))));
        answered
    }

    /// Runs one firing, and then those that have queued behind it.
    async fn take_turns(
        self: Arc<Self>,
        mut trigger: Arc<TriggerEntry>,
        gate: Arc<Mutex<Gate<Run>>>,
        first: (Cause, Turn<Run>),
        answer: oneshot::Sender<Firing>,
    ) {
        let (mut next, mut answer) = (Some(first), Some(answer));
        while let Some((cause, Turn { number, replaces: mut run })) = next {
            let firing = match self.carry_out(&trigger, &mut run).await {
                Ok(()) => Firing::new(&trigger, cause, None),
                Err(error) => Firing::failed(&trigger, cause, &error),
            };
            gate.lock().started(run.clone());
            let firing = self.note_firing(firing);
            answer.take().map(|answer| answer.send(firing));
            if let Some(run) = run {
                self.await_end_of(run).await;
            }
            if !gate.lock().ended(number, Instant::now()) || gate.lock().queued() == 0 {
                return;
            }
            let cooldown = gate.lock().cooldown_left(&trigger, Instant::now());
            tokio::time::sleep(cooldown).await;
            let Some(edited) = self.library.read().triggers.get(&trigger.id).cloned() else { return };
            (trigger, next) = (edited, gate.lock().next_after(number));
        }
    }

    fn note_firing(&self, firing: Firing) -> Firing {
        if self.firings.lock().add(&firing) {
            match firing.reason {
                Some(Hindrance::Failed) => self.notifier.warn(format!("trigger {}", firing.message)),
                _ => tracing::debug!("trigger {}", firing.message),
            }
            self.notifier.announce(Notification::Firing(firing.clone()));
        }
        firing
    }

    /// The newest first.
    pub fn firings(&self, trigger: Option<&str>) -> Result<Vec<Firing>> {
        let only = trigger.map(|reference| self.id_of(reference)).transpose()?;
        let is_wanted = |firing: &&Firing| only.as_ref().is_none_or(|id| *id == firing.trigger_id);
        Ok(self.firings.lock().newest_first().filter(is_wanted).cloned().collect())
    }

    pub fn status(&self, reference: &str) -> Result<TriggerStatus> {
        let trigger = self.library.find::<Trigger>(reference)?;
        let gate = self.gate(&trigger.id);
        let gate = gate.lock();
        Ok(TriggerStatus {
            id: trigger.id.clone(),
            name: trigger.name.clone(),
            busy: gate.is_busy(),
            queued: gate.queued(),
            cooldown_left_ms: gate.cooldown_left(&trigger, Instant::now()).as_millis() as u64,
        })
    }

    /// Loads what triggers and schedules may play, and lets go of what they no longer may.
    pub(super) async fn refresh(&self) -> Result<()> {
        let mut wants = Wants::default();
        {
            let library = self.library.read();
            for orders in library.triggers.iter().map(|trigger| &trigger.derived) {
                wants.add_orders(orders, &library);
                orders
                    .start_playlists
                    .iter()
                    .for_each(|(playlist, _)| wants.add_playlist(playlist, &library));
            }
            let schedules = library.schedules.iter().filter(|schedule| schedule.is_enabled());
            for start in schedules.flat_map(|schedule| &schedule.start) {
                wants.add_sequences(start.sequence.as_slice(), &library);
                start.playlist.iter().for_each(|playlist| wants.add_playlist(playlist, &library));
            }
        }
        let mut loaded = Vec::new();
        for reference in &wants.animations {
            match self.library.animation(reference).await {
                Err(error) if error.fault == Fault::DatabaseUnavailable => return Err(error),
                found => loaded.extend(found),
            }
        }
        *self.loaded.lock() = loaded;
        Ok(())
    }
}
