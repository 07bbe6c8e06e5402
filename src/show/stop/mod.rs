//! What every part must know of the latched stop.

pub mod control;

use std::collections::BTreeSet;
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
    /// The figures that were stopped by themselves when the latch was last saved.
    #[new(into)]
    figures: Mutex<BTreeSet<FigureId>>,
    counter: StopCounter,
    /// The count of the latest stop of the show or of any figure.
    #[new(default)]
    last_latched: Mutex<StopCount>,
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

    pub(super) fn last_latched(&self) -> StopCount {
        *self.last_latched.lock()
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
