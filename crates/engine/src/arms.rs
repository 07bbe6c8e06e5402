//! Every robot on the stage.

use std::collections::VecDeque;
use std::sync::Arc;

use menagerie_model::{FigureId, Mechanism};

use super::arm::{Arm, Unfit};
use super::holder::Holder;
use super::{Event, Refusal};

/// By id. There are few, and each is looked for several times in a tick.
#[derive(Default)]
pub struct Arms(Vec<(FigureId, Arm)>);

impl Arms {
    pub fn iter(&self) -> impl Iterator<Item = &Arm> {
        self.0.iter().map(|(_, arm)| arm)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Arm> {
        self.0.iter_mut().map(|(_, arm)| arm)
    }

    pub fn get(&self, robot: &FigureId) -> Option<&Arm> {
        self.0.iter().find(|(id, _)| id == robot).map(|(_, arm)| arm)
    }

    pub fn get_mut(&mut self, robot: &FigureId) -> Option<&mut Arm> {
        self.0.iter_mut().find(|(id, _)| id == robot).map(|(_, arm)| arm)
    }

    /// An arm whose wiring is unchanged goes on from where it is.
    pub fn cast(&mut self, mechanism: Arc<Mechanism>, is_ideal: bool) {
        match self.get_mut(&mechanism.id).filter(|arm| arm.mechanism().is_wired_like(&mechanism)) {
            Some(arm) => arm.edit(mechanism),
            None => {
                self.dismiss(&mechanism.id);
                let place = self.0.partition_point(|(id, _)| *id < mechanism.id);
                self.0.insert(place, (mechanism.id.clone(), Arm::new(mechanism, is_ideal)));
            }
        }
    }

    pub fn dismiss(&mut self, robot: &FigureId) {
        self.0.retain(|(id, _)| id != robot);
    }

    /// Whether a source that was checked against these may start.
    pub fn check<'a>(&self, mut all: impl Iterator<Item = &'a Arc<Mechanism>>) -> Result<(), Refusal> {
        all.try_for_each(|mechanism| {
            let arm = self.get(&mechanism.id).filter(|arm| arm.mechanism() == mechanism);
            arm.map_or(Err(Unfit::Changed), Arm::fitness)
                .map_err(|why| Refusal::Unfit(mechanism.clone(), why))
        })
    }

    /// The arm, unless a higher holder has claimed it in this tick.
    pub fn claim(&mut self, robot: &FigureId, holder: Holder) -> Option<&mut Arm> {
        self.get_mut(robot).and_then(|arm| arm.claim(holder).then_some(arm))
    }

    pub fn step(&mut self, events: &mut VecDeque<Event>) {
        self.iter_mut().for_each(|arm| arm.step(events));
    }
}
