//! Which figures are on which universes, and the arms beside them.

mod casting;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use menagerie_model::{Figure, FigureId, SLOTS, Slots, Sway, Universe, limits};

use super::actor::{Actor, ActorKey, Actors, News};
use super::arms::Arms;
use super::canvas::Canvas;
use super::holder::{Holder, Layer};
use super::prefetch::prefetch;
use super::universe::UniverseState;
use super::{Config, Event, Latch, Pose, Refusal};

/// Room for this many events besides two for each actor, so that a tick's events need no allocation.
const EVENT_ROOM: usize = 256;

pub struct Stage {
    pub config: Config,
    roles: BTreeMap<FigureId, Role>,
    actors: Actors,
    pub arms: Arms,
    universes: BTreeMap<Universe, Box<UniverseState>>,
    /// The figures with no home. They rest here once, and every universe shows them behind its own actors.
    wings: UniverseState,
    /// The slots that the wings have written, and their values.
    backdrop: Vec<(usize, u8)>,
    /// Homeless figures that need an actor of their own on a universe, to ease from what it shows.
    stepping_out: Vec<(Arc<Figure>, Universe)>,
    latch: Latch,
    is_parked: bool,
    holders: u64,
    /// The actors whose activity may have changed in the last step.
    pub news: Vec<(ActorKey, News)>,
    pub events: VecDeque<Event>,
}

/// A figure and its actors, by universe. `None` is the wings.
struct Role {
    figure: Arc<Figure>,
    overlay: Option<Arc<Sway>>,
    actors: BTreeMap<Option<Universe>, ActorKey>,
}

impl Stage {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            roles: BTreeMap::new(),
            actors: Actors::default(),
            arms: Arms::default(),
            universes: BTreeMap::new(),
            wings: UniverseState::new(),
            backdrop: Vec::with_capacity(SLOTS),
            stepping_out: Vec::new(),
            latch: Latch::default(),
            is_parked: false,
            holders: 0,
            news: Vec::new(),
            events: VecDeque::with_capacity(EVENT_ROOM),
        }
    }

    /// A claim that is newer than every other on its layer.
    pub fn new_holder(&mut self, layer: Layer) -> Holder {
        self.holders += 1;
        Holder::new(layer, self.holders)
    }

    pub fn is_live(&self, universe: Universe) -> bool {
        self.universes.get(&universe).is_some_and(|state| state.is_live())
    }

    pub fn actors(&self) -> impl Iterator<Item = &Actor> {
        self.actors.values()
    }

    pub fn actor(&self, key: ActorKey) -> Option<&Actor> {
        self.actors.get(key)
    }

    pub fn actor_mut(&mut self, key: ActorKey) -> Option<&mut Actor> {
        self.actors.get_mut(key)
    }

    pub fn creature(&self, id: &FigureId) -> Option<&Figure> {
        Some(self.roles.get(id)?.figure.as_ref()).filter(|figure| figure.roams())
    }

    pub fn find(&self, figure: &FigureId, universe: Universe) -> Option<ActorKey> {
        self.roles.get(figure)?.actors.get(&Some(universe)).copied()
    }

    pub fn frames(&self) -> impl Iterator<Item = (Universe, &Slots)> {
        self.universes
            .iter()
            .filter(|(_, state)| state.is_sent())
            .map(|(universe, state)| (*universe, state.canvas.slots()))
    }

    /// A live universe's slots and everyone on it, the homeless included, in painting order.
    pub fn inspect(&self, universe: Universe) -> Option<(&Slots, impl Iterator<Item = &Actor>)> {
        let state = self.universes.get(&universe).filter(|state| state.is_live())?;
        let in_the_wings = self.wings.actors().map(|key| &self.actors[key]);
        let standing_in = in_the_wings.filter(move |actor| self.find(&actor.figure.id, universe).is_none());
        Some((state.canvas.slots(), standing_in.chain(state.actors().map(|key| &self.actors[key]))))
    }

    pub fn set_overlay(&mut self, figure: &FigureId, sway: Option<&Arc<Sway>>) {
        let Some(role) = self.roles.get_mut(figure) else { return };
        role.overlay = sway.cloned();
        role.actors.values().for_each(|key| self.actors[*key].set_overlay(sway));
    }

    pub fn terminate(&mut self, universe: Universe) -> Result<(), Refusal> {
        let state = self.universes.get_mut(&universe).filter(|state| state.is_live());
        let state = state.ok_or(Refusal::NotLive(universe))?;
        let has_safe_values = |key| self.actors[key].figure.has_safe_values();
        // Receivers ignore the values in a terminated packet.
        let lingering = if state.actors().any(has_safe_values) {
            self.config.shortest_pulse.saturating_add(3)
        } else {
            0
        };
        state.terminate(lingering);
        state.actors().for_each(|key| self.actors[key].make_safe());
        Ok(())
    }

    pub fn is_parked(&self) -> bool {
        self.is_parked
    }

    pub fn park(&mut self) {
        self.is_parked = true;
        self.roles.values_mut().for_each(|role| role.overlay = None);
        self.actors.values_mut().for_each(Actor::park);
    }

    /// Stored overlays come back, where no other has been set.
    pub fn unpark(&mut self) {
        let was_parked = std::mem::take(&mut self.is_parked);
        for role in self.roles.values_mut().filter(|role| was_parked && role.overlay.is_none()) {
            role.overlay = role.figure.overlay.clone();
            role.actors.values().for_each(|key| self.actors[*key].set_overlay(role.overlay.as_ref()));
        }
    }

    /// In the order in which they lie, which is many times as fast as the order in which they are needed.
    pub fn prefetch_actors(&self) {
        self.actors.values().for_each(prefetch);
    }

    pub fn refade_all(&mut self) {
        self.actors.values_mut().for_each(|actor| actor.refade(|_| true));
    }

    pub fn latch(&self) -> &Latch {
        &self.latch
    }

    /// Freezes or frees every actor and arm as the changed latch has it.
    pub fn change_latch(&mut self, change: impl FnOnce(&mut Latch)) {
        change(&mut self.latch);
        for actor in self.actors.values_mut() {
            let frozen = self.latch.holds(&actor.figure.id);
            if frozen != actor.is_frozen() {
                actor.set_frozen(frozen);
                if self.is_parked {
                    actor.park();
                }
            }
        }
        self.arms.iter_mut().for_each(|arm| arm.set_frozen(self.latch.holds(&arm.mechanism().id)));
    }

    pub fn step(&mut self) {
        self.arms.step(&mut self.events);
        self.hand_over();
        let wings_moved = self.wings.step(&mut self.actors, self.config, &mut self.news);
        let new_backdrop = std::mem::take(&mut self.wings.rearranged) | wings_moved;
        if new_backdrop {
            self.wings.canvas = Canvas::default();
            self.wings.paint(&self.actors);
            self.backdrop.clear();
            self.backdrop.extend(
                self.wings.canvas.values().enumerate().filter_map(|(index, value)| Some((index, value?))),
            );
        }
        let mut states = self.universes.values_mut().peekable();
        while let Some(state) = states.next() {
            states.peek().inspect(|next| next.prefetch_for_step(&self.actors));
            let moved = state.step(&mut self.actors, self.config, &mut self.news);
            let repaint = std::mem::take(&mut state.rearranged) | new_backdrop;
            if repaint && state.is_sent() {
                self.backdrop.iter().for_each(|&(index, value)| state.canvas.set(index, value));
            }
            if (repaint || moved) && state.is_sent() {
                state.paint(&self.actors);
            }
        }
    }

    /// Wherever slots may have changed hands, has their new owners go on from what is on the wire.
    fn hand_over(&mut self) {
        self.universes.values().for_each(|state| state.prefetch_for_sort());
        for (&universe, state) in &mut self.universes {
            state.sort(&self.actors);
            if state.rearranged && state.is_sent() {
                let mut taken = state.hand_over(&mut self.actors);
                let homeless = self.wings.actors().rev().map(|key| &self.actors[key]);
                let jumping = homeless.filter(|actor| actor.would_jump(&state.canvas, &mut taken));
                self.stepping_out.extend(jumping.map(|actor| (actor.figure.clone(), universe)));
            }
        }
        while let Some((figure, universe)) = self.stepping_out.pop() {
            if self.find(&figure.id, universe).is_none() && self.actors.len() < limits::ACTORS {
                let key = self.add_actor(&figure, Some(universe));
                if let Some(state) = self.universes.get_mut(&universe) {
                    state.admit_behind(key);
                    state.hand_over(&mut self.actors);
                }
            }
        }
    }

    pub fn poses(&self) -> Vec<Pose> {
        let pose = |universe: Universe, state: &UniverseState| {
            let mut slots: Vec<_> = state.canvas.values().collect();
            slots.truncate(slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
            let figures = state.actors().map(|key| self.actors[key].figure.id.clone()).collect();
            Pose { universe, slots, figures }
        };
        let is_kept =
            |state: &UniverseState| state.is_live() || state.actors().any(|key| self.actors[key].is_home());
        self.universes
            .iter()
            .filter(|(_, state)| is_kept(state))
            .map(|(universe, state)| pose(*universe, state))
            .collect()
    }

    pub fn restore(&mut self, pose: &Pose) {
        let place = Some(pose.universe);
        let canvas = &mut self.state_mut(place).canvas;
        pose.slots
            .iter()
            .enumerate()
            .for_each(|(index, value)| value.iter().for_each(|value| canvas.set(index, *value)));
        for figure in &pose.figures {
            let Some(role) =
                self.roles.get(figure).filter(|role| role.figure.roams() || role.figure.home == place)
            else {
                continue;
            };
            let key = role.actors.get(&place).copied();
            let key = key.unwrap_or_else(|| self.add_actor(&self.roles[figure].figure.clone(), place));
            self.actors[key].start_from(&self.universes[&pose.universe].canvas);
            if self.actors[key].is_frozen() || self.actors[key].is_home() {
                self.state_mut(place).admit(key);
            } else {
                self.state_mut(place).admit_behind(key);
            }
        }
    }

    pub fn go_on_from(&mut self, universe: Universe, slots: impl Iterator<Item = Option<u8>>) {
        let state = self.universes.entry(universe).or_insert_with(|| Box::new(UniverseState::new()));
        state.canvas.overwrite(slots);
        state.actors().for_each(|key| self.actors[key].start_from(&state.canvas));
        state.rearranged = true;
    }

    fn state_mut(&mut self, place: Option<Universe>) -> &mut UniverseState {
        match place {
            Some(universe) => {
                self.universes.entry(universe).or_insert_with(|| Box::new(UniverseState::new()))
            }
            None => &mut self.wings,
        }
    }
}
