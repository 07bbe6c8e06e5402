//! How figures come onto universes, and leave them.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_model::{Figure, FigureId, Universe, limits};

use super::{EVENT_ROOM, Role, Stage};
use crate::actor::{Actor, ActorKey};
use crate::overlay::outlasts_edit;
use crate::universe::UniverseState;
use crate::{Event, Refusal};

impl Stage {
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
    pub(super) fn add_actor(&mut self, figure: &Arc<Figure>, place: Option<Universe>) -> ActorKey {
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
}
