//! The latched stop.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use menagerie_engine::{Engine, Latch, Refusal, Unfit};
use menagerie_model::{Creature, FigureId, Invalid, Robot};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use utoipa::ToSchema;

use super::{Fault, News, Result, Show};

/// How long a reset waits for a robot's controller to follow again.
const PATIENCE_WITH_ROBOTS: Duration = Duration::from_secs(5);

/// With neither key, the whole show.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct StopRequest {
    /// Only this creature.
    pub creature_id: Option<String>,
    /// Only this robot.
    pub robot_id: Option<String>,
}

#[derive(Default)]
pub struct Stops {
    /// Held from reading the engine's state to saving it, so that an older state never overwrites a newer.
    pub(super) saving: Mutex<()>,
    /// Whether the last attempt to save has failed.
    pub(super) is_unsaved: AtomicBool,
    /// How many have been asked for. A reset must not undo one that came after it.
    asked: Arc<AtomicU64>,
    /// The figures that were stopped by themselves when the state was last read.
    pub(super) figures: parking_lot::Mutex<BTreeSet<FigureId>>,
}

impl From<&Latch> for Stops {
    fn from(latch: &Latch) -> Self {
        Self { figures: latch.figures.clone().into(), ..Self::default() }
    }
}

impl Show {
    /// The engine would refuse too, but the database may be away before a request gets that far.
    pub(super) fn check_may_start(&self) -> Result<()> {
        self.check_on_duty()?;
        if self.stats().is_stopped() { Err(Refusal::Stopped.into()) } else { Ok(()) }
    }

    /// Whether another stop would change nothing. A standby's latch may be out of date.
    pub fn is_surely_stopped(&self) -> bool {
        self.stats().is_stopped() && !self.is_off_duty()
    }

    /// It changes with every stop, of any figure.
    pub(super) fn stops_asked(&self) -> u64 {
        self.stops.asked.load(SeqCst)
    }

    pub(super) fn stopped_figures(&self) -> BTreeSet<FigureId> {
        self.stops.figures.lock().clone()
    }

    pub(super) fn is_stopped(&self, figure: &FigureId) -> bool {
        self.stats().is_stopped() || self.stops.figures.lock().contains(figure)
    }

    /// The figure and its name.
    fn figure_to_stop(&self, request: &StopRequest) -> Result<Option<(FigureId, String)>> {
        let figure = match (&request.creature_id, &request.robot_id) {
            (None, None) => return Ok(None),
            (Some(creature), None) => self.find::<Creature>(creature)?.derived.id.clone(),
            (None, Some(robot)) => self.find::<Robot>(robot)?.derived.id.clone(),
            (Some(_), Some(_)) => return Err(Invalid::new("give creature_id or robot_id, not both").into()),
        };
        if let Some(robot) = &request.robot_id {
            self.check_share_has_robot(&self.find::<Robot>(robot)?.derived)?;
        }
        let name = self.library.read().name_of(&figure);
        Ok(Some((figure, name)))
    }

    /// Stops one figure, or the whole show. It acts on the next tick, whatever else is waiting, and answers
    /// once it would survive a restart.
    pub async fn stop(&self, request: &StopRequest) -> Result<String> {
        let (figure, name) = self.figure_to_stop(request)?.unzip();
        let latch = Latch { stopped: figure.is_none(), figures: figure.iter().cloned().collect() };
        self.note_stop(latch.stopped);
        self.station.iter().for_each(|station| station.note_stop(&latch));
        self.runtime.urgent_ticket().await?.command(move |engine| engine.stop(figure.as_ref())).await?;
        let outcome = match (name, &self.config.station) {
            (Some(name), None) => format!("{name} is stopped, and frozen until a reset"),
            (None, None) => "the show is stopped: every figure is frozen until a reset".into(),
            (name, Some(station)) => format!(
                "{} is stopped on station {:?}, and frozen until a reset; other stations go on",
                name.as_deref().unwrap_or("every figure"),
                station.name.as_str()
            ),
        };
        self.warn(outcome.clone());
        let unsaved = "the stop is latched, but a restart would forget that";
        let saved = self.save(&self.stops.saving.lock().await, None, unsaved).await;
        // Latched all the same, since it may be a visitor here.
        if let Some(home) =
            request.creature_id.as_ref().and_then(|it| self.find::<Creature>(it).ok()?.derived.home)
        {
            self.check_share_has(home)?;
        }
        self.await_confirmation().await.and(saved).map(|()| outcome)
    }

    /// To be called before the engine is told of one.
    pub(super) fn note_stop(&self, is_of_everything: bool) {
        self.stops.asked.fetch_add(1, SeqCst);
        if is_of_everything {
            self.triggers.drop_queues();
            self.forgo_resuming();
            self.day.note_stop();
        }
    }

    /// Resets one figure's own stop, or every stop.
    pub async fn reset(&self, request: &StopRequest) -> Result<String> {
        self.check_on_duty()?;
        let (figure, name) = self.figure_to_stop(request)?.unzip();
        let robot = figure.clone().filter(|figure| matches!(figure, FigureId::Robot(_)));
        let (asked, asked_before) = (self.stops.asked.clone(), self.stops.asked.load(SeqCst));
        // Taken first, so that resets queue here and never fill the stop's lane.
        let saving = self.stops.saving.lock().await;
        let reset = move |engine: &mut Engine| {
            (asked.load(SeqCst) == asked_before).then(|| {
                engine.reset(figure.as_ref());
                engine.latch().clone()
            })
        };
        let overtaken = || {
            Fault::Stopped.because("a stop came after this reset, and stands; reset again when it is safe")
        };
        let left = self.runtime.urgent_ticket().await?.command(reset).await?.ok_or_else(overtaken)?;
        self.station.iter().for_each(|station| station.note_reset(&left));
        self.day.note_reset();
        self.save(&saving, None, "the stop is reset, but a restart would latch it again").await?;
        drop(saving);
        let has_robots = name.is_none() || robot.is_some();
        let relatched = if has_robots { self.await_robots(robot.as_ref()).await? } else { None };
        let outcome = match name {
            Some(name) if self.stats().is_stopped() => {
                format!("{name} is reset, but the whole show is still stopped")
            }
            Some(name) => relatched.map_or(Ok(format!("{name} is reset, and may move again")), |cause| {
                Err(Fault::Stopped.because(cause))
            })?,
            None => relatched.map_or("the stop is reset: figures may move again".into(), |cause| {
                format!("the stop is reset, but {cause}")
            }),
        };
        tracing::info!("{outcome}");
        self.announce(News::Notice(outcome.clone()));
        Ok(outcome)
    }

    /// After a reset of one robot or of everything. Says so if one has latched again.
    async fn await_robots(&self, named: Option<&FigureId>) -> Result<Option<String>> {
        let (views, mut relatched) = (self.robot_views().await?, None);
        for robot in
            views.iter().map(|view| &view.mechanism).filter(|robot| named.is_none_or(|id| *id == robot.id))
        {
            let view = self
                .watch_robot(&robot.id, PATIENCE_WITH_ROBOTS, |view| view.fitness == Err(Unfit::NotReady))
                .await?;
            relatched = relatched
                .or(view.trouble.map(|trouble| format!("{} stays stopped because {trouble}", robot.name)));
        }
        Ok(relatched)
    }
}
