//! What is stopped.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::model::FigureId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Latch {
    /// The whole show.
    pub stopped: bool,
    /// Figures that are stopped by themselves.
    #[serde(default)]
    pub figures: BTreeSet<FigureId>,
}

impl Latch {
    pub fn holds(&self, figure: &FigureId) -> bool {
        self.stopped || self.figures.contains(figure)
    }

    pub fn includes(&self, other: &Self) -> bool {
        (self.stopped || !other.stopped) && other.figures.iter().all(|figure| self.holds(figure))
    }

    /// Refuses a source of which no figure could move. One stopped figure does not hold up the others.
    pub(super) fn check<'a>(&self, mut figures: impl Iterator<Item = &'a FigureId>) -> Result<(), Refusal> {
        if self.stopped {
            return Err(Refusal::Stopped);
        }
        match figures.next() {
            Some(first) if self.holds(first) && figures.all(|other| self.holds(other)) => {
                Err(Refusal::FigureStopped(first.clone()))
            }
            _ => Ok(()),
        }
    }
}
