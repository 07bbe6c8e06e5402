//! Which figures are on which universes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::actor::{Actor, ActorKey, Actors};
use super::universe::UniverseState;
use super::{Config, Event, Pose, Refusal};
use crate::model::{Figure, FigureId, SLOTS, Slots, Universe, limits};

/// Enough that a tick's events need no allocation in any ordinary show.
const EVENT_ROOM: usize = 256;

pub struct Stage {
    config: Config,
    roles: BTreeMap<FigureId, Role>,
    actors: Actors,
    universes: BTreeMap<Universe, Box<UniverseState>>,
    /// The figures with no home. They rest here once, and every universe shows them behind its own actors.
    wings: UniverseState,
    /// The slots that the wings have written, and their values.
    backdrop: Vec<(usize, u8)>,
    frozen: bool,
    pub events: VecDeque<Event>,
}

/// A figure and its actors, by universe. `None` is the wings.
struct Role {
    figure: Arc<Figure>,
    actors: BTreeMap<Option<Universe>, ActorKey>,
}

impl Stage {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            roles: BTreeMap::new(),
            actors: Actors::default(),
            universes: BTreeMap::new(),
            wings: UniverseState::new(),
            backdrop: Vec::with_capacity(SLOTS),
            frozen: false,
            events: VecDeque::with_capacity(EVENT_ROOM),
        }
    }

    pub fn actor(&self, key: ActorKey) -> Option<&Actor> {
        self.actors.get(key)
    }

    pub fn actor_mut(&mut self, key: ActorKey) -> Option<&mut Actor> {
        self.actors.get_mut(key)
    }

    pub fn find(&self, figure: &FigureId, universe: Universe) -> Option<ActorKey> {
        self.roles.get(figure)?.actors.get(&Some(universe)).copied()
    }

    pub fn frames(&self) -> impl Iterator<Item = (Universe, &Slots)> {
        self.universes
            .iter()
            .filter(|(_, state)| state.live)
            .map(|(universe, state)| (*universe, &state.slots))
    }

    /// A live universe's slots and everyone on it, the homeless included, in painting order.
    pub fn inspect(&self, universe: Universe) -> Option<(&Slots, impl Iterator<Item = &Actor>)> {
        let state = self.universes.get(&universe).filter(|state| state.live)?;
        let in_the_wings = self.wings.actors().map(|key| &self.actors[key]);
        let standing_in = in_the_wings.filter(move |actor| self.find(&actor.figure.id, universe).is_none());
        Some((&state.slots, standing_in.chain(state.actors().map(|key| &self.actors[key]))))
    }

    pub fn cast(&mut self, figure: Arc<Figure>) {
        let new_role = || Role { figure: figure.clone(), actors: BTreeMap::new() };
        let role = self.roles.entry(figure.id.clone()).or_insert_with(new_role);
        let old = std::mem::replace(&mut role.figure, figure.clone());
        let actors = role.actors.clone();
        for (place, key) in &actors {
            self.actors[*key].recast(figure.clone());
            if old.start != figure.start {
                self.state_mut(*place).admit(*key);
            }
            self.rearrange(*place);
        }
        if !actors.contains_key(&figure.home) {
            self.add_actor(&figure, figure.home);
        }
        self.state_mut(figure.home).live = true;

        // It leaves its old home, unless it is performing there or now rests everywhere.
        let moved_house = old.home != figure.home && figure.home.is_some();
        if let Some(&key) = actors.get(&old.home).filter(|key| moved_house && !self.actors[**key].is_busy()) {
            self.remove_actor(key);
        }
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
        if self.frozen {
            return Err(Refusal::Stopped);
        }
        for (figure, universe) in all {
            let role = self.roles.get(figure).ok_or_else(|| Refusal::NoSuchFigure(figure.clone()))?;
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
        self.state_mut(Some(universe)).live = true;
        Ok(key)
    }

    pub fn terminate(&mut self, universe: Universe) -> Result<(), Refusal> {
        let state = self.universes.get_mut(&universe).filter(|state| state.live);
        state.ok_or(Refusal::NotLive(universe))?.live = false;
        Ok(())
    }

    pub fn refade_all(&mut self) {
        self.actors.values_mut().for_each(|actor| actor.refade(|_| true));
    }

    pub fn freeze(&mut self) {
        self.frozen = true;
        self.actors.values_mut().for_each(Actor::freeze);
    }

    pub fn thaw(&mut self) {
        self.frozen = false;
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen
    }

    pub fn step(&mut self) {
        let wings_moved = !self.frozen && self.wings.step(&mut self.actors, self.config);
        let new_backdrop = self.wings.take_repaint() | wings_moved;
        if new_backdrop {
            self.draw_backdrop();
        }
        for state in self.universes.values_mut() {
            let moved = !self.frozen && state.step(&mut self.actors, self.config);
            let repaint = state.take_repaint() | new_backdrop;
            if repaint {
                self.backdrop.iter().for_each(|&(index, value)| state.slots[index] = value);
            }
            if repaint || moved {
                state.paint(&self.actors);
            }
        }
    }

    fn draw_backdrop(&mut self) {
        let mut written = [None; SLOTS];
        for actor in self.wings.actors().map(|key| &self.actors[key]) {
            for (slot, value) in written[actor.figure.start.index()..].iter_mut().zip(actor.pose()) {
                *slot = value.or(*slot);
            }
        }
        self.backdrop.clear();
        self.backdrop
            .extend(written.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?))));
    }

    /// In painting order, so that restoring them in turn leaves the same winner in shared slots.
    pub fn poses(&self) -> Vec<Pose> {
        let mut poses = Vec::new();
        for (&universe, state) in &self.universes {
            let actors =
                state.actors().map(|key| &self.actors[key]).filter(|actor| state.live || actor.is_home());
            poses.extend(actors.map(|actor| Pose {
                figure: actor.figure.id.clone(),
                universe,
                frame: actor.pose(),
            }));
        }
        poses
    }

    pub fn restore(&mut self, pose: &Pose) {
        let Some(role) = self.roles.get(&pose.figure) else { return };
        let place = Some(pose.universe);
        let key = match role.actors.get(&place) {
            Some(key) => *key,
            None => self.add_actor(&role.figure.clone(), place),
        };
        let actor = &mut self.actors[key];
        actor.take_pose(&pose.frame);
        if !self.frozen {
            actor.ease_to_rest();
        }
        if self.frozen || actor.is_home() {
            self.state_mut(place).admit(key);
        } else {
            self.state_mut(place).admit_behind(key);
        }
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
            |state: &UniverseState| !state.live && !state.actors().any(|key| self.actors[key].is_home());
        self.universes.iter().find(|(_, state)| is_abandoned(state)).map(|(universe, _)| *universe)
    }

    /// A homeless figure steps out of the wings in the pose that the wire already shows.
    fn add_actor(&mut self, figure: &Arc<Figure>, place: Option<Universe>) -> ActorKey {
        let in_the_wings = self.roles.get(&figure.id).and_then(|role| role.actors.get(&None));
        let mut actor = in_the_wings
            .map_or_else(|| Actor::at_rest(figure.clone(), None), |key| self.actors[*key].clone());
        actor.universe = place;
        let key = self.actors.insert(actor);
        if let Some(role) = self.roles.get_mut(&figure.id) {
            role.actors.insert(place, key);
        }
        self.state_mut(place).admit(key);
        self.rearrange(place);
        key
    }

    fn remove_actor(&mut self, key: ActorKey) {
        let Some(actor) = self.actors.remove(key) else { return };
        if let Some(role) = self.roles.get_mut(&actor.figure.id) {
            role.actors.remove(&actor.universe);
        }
        self.state_mut(actor.universe).remove(key);
        self.rearrange(actor.universe);
    }

    /// To be called when footprints have changed in `place`.
    fn rearrange(&mut self, place: Option<Universe>) {
        self.state_mut(place).repaint();
        let affected = match place {
            Some(universe) => self.universes.range(universe..=universe),
            None => self.universes.range(..),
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
