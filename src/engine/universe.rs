//! One universe's slots, and the order in which its actors write them.

use super::Config;
use super::actor::{ActorKey, Actors};
use crate::model::{Channel, SLOTS, Slots};

pub struct UniverseState {
    /// Never cleared: a slot that nobody writes keeps its value.
    pub slots: Slots,
    /// A terminated universe keeps its actors, so that they go on from their poses if it comes back.
    pub live: bool,
    /// In painting order, so that the last wins where footprints overlap.
    places: Vec<Place>,
    /// The source of [`Place::since`].
    changes: u64,
    needs_paint: bool,
}

/// A driven actor comes after a resting one, and otherwise the latest comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    driven: bool,
    since: u64,
    actor: ActorKey,
}

impl UniverseState {
    pub fn new() -> Self {
        Self { slots: [0; SLOTS], live: true, places: Vec::new(), changes: 0, needs_paint: true }
    }

    pub fn actors(&self) -> impl Iterator<Item = ActorKey> {
        self.places.iter().map(|place| place.actor)
    }

    /// Adds an actor, or makes one that has moved the latest.
    pub fn admit(&mut self, actor: ActorKey) {
        self.changes += 1;
        self.place(actor, self.changes);
    }

    /// Adds an actor that yields to all others until it is driven.
    pub fn admit_behind(&mut self, actor: ActorKey) {
        self.place(actor, 0);
    }

    fn place(&mut self, actor: ActorKey, since: u64) {
        self.remove(actor);
        let place = Place { driven: false, since, actor };
        self.places.insert(self.places.partition_point(|other| *other < place), place);
    }

    pub fn remove(&mut self, actor: ActorKey) {
        self.places.retain(|place| place.actor != actor);
        self.needs_paint = true;
    }

    pub fn repaint(&mut self) {
        self.needs_paint = true;
    }

    /// Ends each figure without inputs where the next one, of these or of `everywhere`, starts.
    pub fn confine(&self, actors: &mut Actors, everywhere: &Self) {
        for key in self.actors() {
            let figure = &actors[key].figure;
            if figure.declared_slots.is_none() {
                let starts = self.actors().chain(everywhere.actors()).map(|other| actors[other].figure.start);
                let next = starts.filter(|start| *start > figure.start).min().map_or(SLOTS, Channel::index);
                let reach = next - figure.start.index();
                actors[key].confine(reach);
            }
        }
    }

    /// Steps its actors, and says whether any may have moved.
    pub fn step(&mut self, actors: &mut Actors, config: Config) -> bool {
        let (mut moved, changes_before) = (false, self.changes);
        for place in &mut self.places {
            let actor = &mut actors[place.actor];
            moved |= actor.step(config);
            if place.driven != actor.holder().is_some() {
                self.changes += 1;
                (place.driven, place.since) = (!place.driven, self.changes);
            }
        }
        if self.changes != changes_before {
            self.places.sort_unstable();
        }
        moved
    }

    /// Whether slots must be written although no actor here moved. Asking clears it.
    pub fn take_repaint(&mut self) -> bool {
        std::mem::take(&mut self.needs_paint)
    }

    pub fn paint(&mut self, actors: &Actors) {
        for place in &self.places {
            actors[place.actor].paint(&mut self.slots);
        }
    }
}
