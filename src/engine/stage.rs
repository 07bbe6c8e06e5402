//! Which figures are on which universes, and the arms beside them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::actor::{Actor, ActorKey, Actors, News};
use super::arms::Arms;
use super::canvas::Canvas;
use super::holder::{Holder, Layer};
use super::overlay::outlasts_edit;
use super::universe::UniverseState;
use super::{Config, Event, Latch, Pose, Refusal};
use crate::model::{Figure, FigureId, SLOTS, Slots, Sway, Universe, limits};

/// Room for this many events besides two for each actor, so that a tick's events need no allocation.
const EVENT_ROOM: usize = 256;

pub struct Stage {
    config: Config,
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

    pub fn cast(&mut self, figure: Arc<Figure>) {
        let overlay = figure.overlay.clone().filter(|_| !self.is_parked);
        let new_role = || Role { figure: figure.clone(), overlay: overlay.clone(), actors: BTreeMap::new() };
        let role = self.roles.entry(figure.id.clone()).or_insert_with(new_role);
        let old = std::mem::replace(&mut role.figure, figure.clone());
        let actors = role.actors.clone();
        if !outlasts_edit(&old, &figure) {
            self.set_overlay(&figure.id, overlay.as_ref());
        }
        for (place, key) in &actors {
            if old.footprint() != figure.footprint() {
                self.leave_safely(*key);
            }
            self.actors[*key].recast(figure.clone());
            if old.start != figure.start {
                self.state_mut(*place).admit(*key);
            }
            self.rearrange(*place);
        }
        if !actors.contains_key(&figure.home) && (figure.home.is_some() || figure.roams()) {
            self.add_actor(&figure, figure.home);
        }
        self.state_mut(figure.home).wake();

        // A creature stays in its old home while it performs there, or if it now rests everywhere.
        let stays = |key: &ActorKey| figure.roams() && (figure.home.is_none() || self.actors[*key].is_busy());
        if let Some(&key) = actors.get(&old.home).filter(|key| old.home != figure.home && !stays(key)) {
            self.remove_actor(key);
        }
    }

    pub fn set_overlay(&mut self, figure: &FigureId, sway: Option<&Arc<Sway>>) {
        let Some(role) = self.roles.get_mut(figure) else { return };
        role.overlay = sway.cloned();
        role.actors.values().for_each(|key| self.actors[*key].set_overlay(sway));
    }

    pub fn dismiss(&mut self, figure: &FigureId) {
        for key in self.roles.remove(figure).into_iter().flat_map(|role| role.actors.into_values()) {
            self.remove_actor(key);
        }
    }

    /// Whether each of these may enter, so that a play is refused whole or not at all.
    pub fn check_entry<'a>(
        &self,
        all: impl Iterator<Item = (&'a FigureId, Universe)>,
    ) -> Result<(), Refusal> {
        for (figure, universe) in all {
            let role = self
                .roles
                .get(figure)
                .filter(|role| role.figure.roams() || role.figure.home == Some(universe));
            let role = role.ok_or_else(|| Refusal::NoSuchFigure(figure.clone()))?;
            if !role.actors.contains_key(&Some(universe)) {
                Refusal::check_room("figures on universes", self.actors.len(), limits::ACTORS)?;
            }
            if !self.universes.contains_key(&universe) && self.abandoned_universe().is_none() {
                Refusal::check_room("live universes", self.universes.len(), limits::UNIVERSES)?;
            }
        }
        Ok(())
    }

    /// The actor through which a source drives `figure` on `universe`, which is live from now on.
    pub fn enter(&mut self, figure: &FigureId, universe: Universe) -> Result<ActorKey, Refusal> {
        self.check_entry([(figure, universe)].into_iter())?;
        let key = match self.find(figure, universe) {
            Some(key) => key,
            None => self.add_visitor(self.roles[figure].figure.clone(), universe),
        };
        self.state_mut(Some(universe)).wake();
        Ok(key)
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
        for state in self.universes.values_mut() {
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
        self.universes.values().for_each(|state| state.prefetch());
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

    fn add_visitor(&mut self, figure: Arc<Figure>, universe: Universe) -> ActorKey {
        let is_full = self.universes.len() >= limits::UNIVERSES && !self.universes.contains_key(&universe);
        if is_full && let Some(abandoned) = self.abandoned_universe() {
            let visitors: Vec<_> = self.universes[&abandoned].actors().collect();
            visitors.into_iter().for_each(|key| self.remove_actor(key));
            self.universes.remove(&abandoned);
        }
        let key = self.add_actor(&figure, Some(universe));
        let others =
            self.universes[&universe].actors().filter(|other| *other != key).map(|other| &self.actors[other]);
        let overlap =
            |other: &Actor| Some((other.figure.clone(), figure.footprint().shared_with(other.footprint())?));
        if let Some((other, shared)) = others.filter_map(overlap).next() {
            self.events.push_back(Event::Overlap { universe, figures: [figure, other], shared });
        }
        key
    }

    /// A terminated universe that is nobody's home.
    fn abandoned_universe(&self) -> Option<Universe> {
        let is_abandoned =
            |state: &UniverseState| !state.is_live() && !state.actors().any(|key| self.actors[key].is_home());
        self.universes.iter().find(|(_, state)| is_abandoned(state)).map(|(universe, _)| *universe)
    }

    /// A homeless figure steps out of the wings in the pose that the wire already shows.
    fn add_actor(&mut self, figure: &Arc<Figure>, place: Option<Universe>) -> ActorKey {
        let in_the_wings = self.roles.get(&figure.id).and_then(|role| role.actors.get(&None));
        let mut actor = in_the_wings
            .map_or_else(|| Actor::at_rest(figure.clone(), None), |key| self.actors[*key].clone());
        actor.universe = place;
        actor.set_overlay(self.roles.get(&figure.id).and_then(|role| role.overlay.as_ref()));
        actor.set_frozen(self.latch.holds(&figure.id));
        let key = self.actors.insert(actor);
        self.news.reserve(self.actors.len());
        self.events.reserve(EVENT_ROOM + 2 * self.actors.len());
        if let Some(role) = self.roles.get_mut(&figure.id) {
            role.actors.insert(place, key);
        }
        self.state_mut(place).admit(key);
        self.rearrange(place);
        key
    }

    fn leave_safely(&mut self, key: ActorKey) {
        let Some(actor) = self.actors.get(key) else { return };
        if let Some(state) = actor.universe.and_then(|universe| self.universes.get_mut(&universe)) {
            actor.paint_safe_values(&mut state.canvas);
        }
    }

    fn remove_actor(&mut self, key: ActorKey) {
        self.leave_safely(key);
        let Some(actor) = self.actors.remove(key) else { return };
        if let Some(role) = self.roles.get_mut(&actor.figure.id) {
            role.actors.remove(&actor.universe);
        }
        self.state_mut(actor.universe).remove(key);
        self.rearrange(actor.universe);
    }

    /// To be called when footprints have changed in `place`.
    fn rearrange(&mut self, place: Option<Universe>) {
        self.state_mut(place).rearranged = true;
        let affected = match place {
            Some(universe) => self.universes.range_mut(universe..=universe),
            None => self.universes.range_mut(..),
        };
        affected.for_each(|(_, state)| state.confine(&mut self.actors, &self.wings));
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
