//! What every part must know of the latched stop.

pub mod control;
mod sharing;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use derive_new::new;
use menagerie_engine::{Latch, Refusal, StopCount, StopCounter};
use menagerie_model::FigureId;
use parking_lot::Mutex;

use super::{Result, Stations};
use crate::runtime::Runtime;

#[derive(new)]
pub struct Stops {
    runtime: Arc<Runtime>,
    stations: Arc<Stations>,
    /// The figures that are stopped by themselves, as of the last stop or save of the latch.
    #[new(into)]
    figures: Mutex<BTreeSet<FigureId>>,
    counter: StopCounter,
    #[new(default)]
    latest: Mutex<LatestStops>,
}

/// The count of the latest latched stop that was asked for, which the engine may not have heard of yet.
#[derive(Default)]
struct LatestStops {
    show: StopCount,
    figures: BTreeMap<FigureId, StopCount>,
}

impl LatestStops {
    /// With no figure, the stop of any figure counts.
    fn of(&self, figure: Option<&FigureId>) -> StopCount {
        let own = figure.map_or_else(|| self.figures.values().max(), |figure| self.figures.get(figure));
        self.show.max(own.copied().unwrap_or_default())
    }
}

impl Stops {
    /// Gives the count that the start must carry. The engine would refuse too, but the database may be away before a
    /// request gets that far.
    pub(super) fn check_may_start(&self) -> Result<StopCount> {
        self.stations.check_on_duty()?;
        if self.runtime.stats().is_stopped() { Err(Refusal::Stopped.into()) } else { Ok(self.count()) }
    }

    /// A start reads this when it is asked for, before it waits for anything, and hands it to the engine.
    pub(super) fn count(&self) -> StopCount {
        self.counter.now()
    }

    /// Counts a stop of any kind when it is asked for. The engine gets the count with the stop.
    pub(super) fn raise(&self) -> StopCount {
        self.counter.raise()
    }

    /// Counts a stop that latches.
    fn raise_for(&self, latch: &Latch) -> StopCount {
        let mut latest = self.latest.lock();
        let count = self.raise();
        if latch.stopped {
            *latest = LatestStops { show: count, figures: BTreeMap::new() };
        }
        latest.figures.extend(latch.figures.iter().map(|figure| (figure.clone(), count)));
        count
    }

    /// Whether a stop of this figure, or of the show, has been asked for since.
    pub(super) fn has_stopped_since(&self, figure: &FigureId, count: StopCount) -> bool {
        self.latest.lock().of(Some(figure)) > count
    }

    pub(super) fn has_show_stopped_since(&self, count: StopCount) -> bool {
        self.latest.lock().show > count
    }

    pub(super) fn stopped_figures(&self) -> BTreeSet<FigureId> {
        self.figures.lock().clone()
    }

    pub(super) fn is_stopped(&self, figure: &FigureId) -> bool {
        self.runtime.stats().is_stopped() || self.figures.lock().contains(figure)
    }

    pub(super) fn note_latch(&self, latch: &Latch) {
        self.figures.lock().clone_from(&latch.figures);
    }
}
