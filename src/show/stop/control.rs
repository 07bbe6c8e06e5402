//! Stops and resets.

use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use menagerie_engine::{Engine, Latch, NotReady, StopCount};
use menagerie_model::json::excerpt;
use menagerie_model::{Creature, FigureId, Invalid, Robot};
use serde::{Deserialize, Serialize};

use utoipa::ToSchema;

use crate::runtime::Runtime;
use crate::show::saver::Saving;
use crate::show::{
    Activities, Day, Fault, HistoryKind, Notification, Notifier, Restart, Result, Robots, Saver,
    SharedLibrary, Stations, Stops, Triggers,
};

/// How long a reset waits for a robot's controller to follow again.
const PATIENCE_WITH_ROBOTS: Duration = Duration::from_secs(5);

const UNSAVED: &str = "the stop is latched, but a restart would forget that";

/// With neither key, it is for the whole show.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct StopRequest {
    /// The only creature that is meant.
    pub creature_id: Option<String>,
    /// The only robot that is meant.
    pub robot_id: Option<String>,
}

/// Stops and resets.
#[derive(new)]
pub struct StopControl {
    library: Arc<SharedLibrary>,
    pub(super) runtime: Arc<Runtime>,
    pub(super) notifier: Arc<Notifier>,
    pub(super) stations: Arc<Stations>,
    stops: Arc<Stops>,
    day: Arc<Day>,
    robots: Arc<Robots>,
    activities: Arc<Activities>,
    triggers: Arc<Triggers>,
    pub(super) saver: Arc<Saver>,
    restart: Arc<Restart>,
}

impl StopControl {
    /// The figure and its name.
    fn figure_to_stop(&self, request: &StopRequest) -> Result<Option<(FigureId, String)>> {
        let figure = match (&request.creature_id, &request.robot_id) {
            (None, None) => return Ok(None),
            (Some(creature), None) => self.library.find::<Creature>(creature)?.derived.id.clone(),
            (None, Some(robot)) => self.library.find::<Robot>(robot)?.derived.id.clone(),
            (Some(_), Some(_)) => return Err(Invalid::new("give creature_id or robot_id, not both").into()),
        };
        let name = self.library.read().name_of(&figure);
        Ok(Some((figure, name)))
    }

    /// Stops one figure, or the whole show. It acts on the next tick, whatever else is waiting, and answers
    /// once it would survive a restart and every station has confirmed it.
    pub async fn stop(&self, request: &StopRequest) -> Result<String> {
        let outcome = self.latch(request).await?;
        self.await_stations("the stop is latched here", outcome).await
    }

    /// Like [`Self::stop`], for an input that must be ready for the next stop. It does not wait for other stations.
    pub async fn latch(&self, request: &StopRequest) -> Result<String> {
        // A stop is never refused. If nobody can tell which figure is meant, it is for all of them.
        let named = self.figure_to_stop(request);
        let remark =
            named.as_ref().err().map(|cause| format!(", since it is unclear what was meant: {cause}"));
        let (figure, name) = named.unwrap_or_default().unzip();
        let latch = Latch { stopped: figure.is_none(), figures: figure.iter().cloned().collect() };
        let outcome = match &name {
            Some(name) => format!("{name} is stopped, and frozen until a reset"),
            None => format!(
                "the show is stopped: every figure is frozen until a reset{}",
                remark.unwrap_or_default()
            ),
        };
        if self.stop_everywhere(latch).await? {
            // Whoever hears the notice and asks for the status must find the figure in it.
            self.stops.figures.lock().extend(figure.clone());
            self.notifier.warn_of(HistoryKind::Stop, name.as_deref().unwrap_or("show"), outcome.clone());
        }
        let mut saving = self.saver.lock().await?;
        // Senders repeat their stops, and a repeat must not wear out the disk.
        if saving.has_stop(figure.as_ref()) {
            saving.note_repeat(UNSAVED).await?;
        } else {
            self.save_stop(&mut saving).await?;
        }
        Ok(outcome)
    }

    /// What is left running is saved too, so that not even a power cut brings back what one figure's stop has ended.
    pub(super) async fn save_stop(&self, saving: &mut Saving<'_>) -> Result<()> {
        saving.save(None, UNSAVED).await.and(self.restart.save_now(saving).await)
    }

    /// A controller has stopped its own motors. They must not start again by themselves when it recovers.
    pub async fn emergency_stop(&self, creature: &str, reason: &str) -> Result<()> {
        if let Ok(entry) = self.library.find::<Creature>(creature) {
            let _ = self.activities.note_trouble(creature, &format!("emergency stop: {reason}"));
            if !self.stops.stopped_figures().contains(&entry.derived.id) {
                tracing::error!(
                    "the controller of {} made an emergency stop: {:?}",
                    entry.name,
                    excerpt(reason)
                );
            }
        }
        self.latch(&StopRequest { creature_id: Some(creature.into()), robot_id: None }).await.map(drop)
    }

    /// Counts a stop before the engine is told of it, and drops what was waiting to start.
    pub(in crate::show) fn note_stop(&self, latch: &Latch) -> StopCount {
        let count = self.stops.raise_for(latch);
        if latch.stopped {
            self.triggers.drop_queues();
            self.restart.forgo_resuming();
            self.day.note_stop();
        }
        count
    }

    /// Resets one figure's own stop, or every stop.
    pub async fn reset(&self, request: &StopRequest) -> Result<String> {
        let (figure, name) = self.figure_to_stop(request)?.unzip();
        let robot = figure.clone().filter(|figure| matches!(figure, FigureId::Robot(_)));
        let (stops, asked_at) = (self.stops.clone(), self.stops.count());
        // This is read after the count, so that a stop is either in both or refuses the reset.
        let as_asked = self.stations.own().map(|station| (station, station.ledger(), figure.clone()));
        // The lock is taken first, so that resets queue here and never fill the stop's queue.
        let mut saving = self.saver.lock().await?;
        let reset = move |engine: &mut Engine| {
            // A stop may be right behind this reset, where the engine cannot see it yet. If the lock is taken,
            // that stop simply follows the reset, since the frame thread must not wait.
            let is_overtaken =
                stops.latest.try_lock().is_some_and(|latest| latest.of(figure.as_ref()) > asked_at);
            !is_overtaken && engine.reset(figure.as_ref(), asked_at).is_ok()
        };
        if !self.runtime.urgent_permit().await?.command(reset).await? {
            return Err(Fault::Stopped
                .because("a stop came after this reset, and stands; reset again when it is safe"));
        }
        if let Some((station, ledger, figure)) = as_asked {
            station.note_reset(figure.as_ref(), &ledger);
        }
        self.save_reset(&mut saving).await?;
        drop(saving);
        let has_robots = name.is_none() || robot.is_some();
        let relatched = if has_robots { self.await_robots(robot.as_ref()).await? } else { None };
        let outcome = match &name {
            Some(name) if self.runtime.stats().is_stopped() => {
                format!("{name} is reset, but the whole show is still stopped")
            }
            Some(name) if relatched.is_none() && self.needs_homing(robot.as_ref()).await? => {
                format!("{name} is reset, but must be homed before it can move")
            }
            Some(name) => relatched.map_or(Ok(format!("{name} is reset, and may move again")), |cause| {
                Err(Fault::Stopped.because(cause))
            })?,
            None => relatched.map_or("the stop is reset: figures may move again".into(), |cause| {
                format!("the stop is reset, but {cause}")
            }),
        };
        tracing::info!("{outcome}");
        self.notifier.history.note(HistoryKind::Stop, name.as_deref().unwrap_or("show"), &outcome);
        self.notifier.announce(Notification::Notice(outcome.clone()));
        self.await_stations("the stop is reset here", outcome).await
    }

    pub(super) async fn save_reset(&self, saving: &mut Saving<'_>) -> Result<()> {
        self.day.note_reset();
        let running_saved = self.restart.save_now(saving).await;
        saving.save(None, "the stop is reset, but a restart would latch it again").await.and(running_saved)
    }

    async fn needs_homing(&self, robot: Option<&FigureId>) -> Result<bool> {
        let Some(robot) = robot else { return Ok(false) };
        Ok(self.robots.view(robot).await?.readiness == Err(NotReady::NotHomed))
    }

    /// Waits for one robot, or all, to follow again after a reset. Says so if one has latched again.
    async fn await_robots(&self, named: Option<&FigureId>) -> Result<Option<String>> {
        let (views, mut relatched) = (self.robots.views().await?, None);
        for robot in
            views.iter().map(|view| &view.mechanism).filter(|robot| named.is_none_or(|id| *id == robot.id))
        {
            let view = self
                .robots
                .poll(&robot.id, PATIENCE_WITH_ROBOTS, |view| view.readiness == Err(NotReady::Controller))
                .await?;
            relatched = relatched
                .or(view.trouble.map(|trouble| format!("{} stays stopped because {trouble}", robot.name)));
        }
        Ok(relatched)
    }
}
