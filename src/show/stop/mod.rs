//! What every part must know of the latched stop.

pub mod control;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use derive_new::new;
use menagerie_engine::{Latch, Refusal};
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
    #[new(default)]
    asked: AtomicU64,
}

impl Stops {
    /// The engine would refuse too, but the database may be away before a request gets that far.
    pub(super) fn check_may_start(&self) -> Result<()> {
        self.stations.check_on_duty()?;
        if self.runtime.stats().is_stopped() { Err(Refusal::Stopped.into()) } else { Ok(()) }
    }

    /// How many stops have been asked for, of any figure.
    pub(super) fn count(&self) -> u64 {
        self.asked.load(SeqCst)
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
