//! What is stopped, and what a stop ends.

use std::collections::BTreeSet;

use menagerie_model::FigureId;
use serde::{Deserialize, Serialize};

use super::actor::Actor;
use super::playback::Role;
use super::{Engine, Halt, Refusal};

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

    pub fn add(&mut self, other: &Self) {
        self.stopped |= other.stopped;
        self.figures.extend(other.figures.iter().cloned());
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

impl Engine {
    /// Freezes one figure, or the whole show, until [`Self::reset`]. Arms brake. What has no figure left to move ends,
    /// and so does whatever moves a stopped robot.
    pub fn stop(&mut self, figure: Option<&FigureId>) {
        self.stage.change_latch(|latch| match figure {
            Some(figure) => latch.figures.extend([figure.clone()]),
            None => latch.stopped = true,
        });
        let latch = self.stage.latch().clone();
        self.streams.end_where(&self.stage, Actor::is_frozen);
        // What was made safe must not start again with the reset.
        self.lamps.cancel_where(|fixture| latch.holds(&fixture.id) && fixture.has_safe_values());
        self.playbacks.cancel_confined_to(&mut self.stage, |figure, _| latch.holds(figure));
        for index in 0..self.takes.len() {
            if self.takes[index].reels.iter().any(|reel| latch.holds(&reel.figure)) {
                self.halt_take(index);
            }
        }
        figure.into_iter().for_each(|figure| self.end_sources_of(figure, Halt::Stop));
        if latch.stopped {
            self.player.stop(&mut self.stage);
            self.going_home.clear();
            self.end_sequences(None);
            self.queues.values_mut().for_each(|queue| queue.flush(Halt::Stop, &mut self.stage.events));
            self.playbacks
                .cancel_where(&mut self.stage, |playback| !matches!(playback.role, Role::Idle { .. }));
            self.sounds.clear();
        }
    }

    /// Clears one figure's own stop, or every stop.
    pub fn reset(&mut self, figure: Option<&FigureId>) {
        self.stage.change_latch(|latch| match figure {
            Some(figure) => latch.figures.retain(|other| other != figure),
            None => *latch = Latch::default(),
        });
    }

    pub fn latch(&self) -> &Latch {
        self.stage.latch()
    }

    /// Stops and resets whatever it takes to have this latch.
    pub fn set_latch(&mut self, latch: &Latch) {
        self.add_to_latch(latch);
        self.stage.change_latch(|present| present.clone_from(latch));
    }

    pub fn add_to_latch(&mut self, latch: &Latch) {
        let new: Vec<_> = latch.figures.difference(&self.latch().figures).cloned().collect();
        new.iter().for_each(|figure| self.stop(Some(figure)));
        if latch.stopped && !self.latch().stopped {
            self.stop(None);
        }
    }
}
