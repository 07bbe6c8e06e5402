//! Fixtures' bindings, which start and release patterns as creatures' activity changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_model::{CompiledBinding, Figure, FigureId, FigureKind, Id};

use crate::Activity;
use crate::actor::ActorKey;
use crate::rig::Rig;
use crate::sources::{End, Layer, Scope, SourceId, Sources};

/// Has an entry for every fixture.
#[derive(Default)]
pub struct Bindings(BTreeMap<FigureId, Vec<Binding>>);

struct Binding {
    reaction: CompiledBinding,
    /// Whether the creature's activity matches now.
    matches: bool,
    /// The pattern that the binding last started, which may have ended since.
    pattern: Option<SourceId>,
}

impl Binding {
    fn release(&mut self, sources: &mut Sources, rig: &mut Rig) {
        self.matches = false;
        if let Some(pattern) = self.pattern.take() {
            sources.end(Scope::Source(pattern), End::Cancelled, rig);
        }
    }
}

impl Bindings {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Takes a fixture's bindings as they now are. Those whose condition is unchanged keep their state.
    pub fn set(&mut self, id: &FigureId, figure: Option<&Arc<Figure>>, sources: &mut Sources, rig: &mut Rig) {
        let mut old = self.0.remove(id).unwrap_or_default();
        if let Some(FigureKind::Fixture { reactions }) = figure.map(|figure| &figure.kind) {
            let bindings = self.0.entry(id.clone()).or_default();
            for new in reactions {
                let mut binding = Binding { reaction: new.clone(), matches: false, pattern: None };
                for Binding { reaction, matches, pattern } in &mut old {
                    if (&reaction.creature, reaction.reason, reaction.state, reaction.while_performing)
                        == (&new.creature, new.reason, new.state, new.while_performing)
                    {
                        (binding.matches, binding.pattern) = (*matches, pattern.take().or(binding.pattern));
                    }
                }
                bindings.push(binding);
            }
        }
        for binding in &mut old {
            binding.release(sources, rig);
        }
    }

    /// Keeps what a renamed creature has set off going. The fixtures that name it are cast anew afterwards.
    pub fn follow(&mut self, old: &Figure, new: &Figure) {
        let names = self.0.values_mut().flatten().map(|binding| &mut binding.reaction.creature);
        for name in names.filter(|name| old.answers_to(name) && !new.answers_to(name)) {
            *name = Id::key_of(&new.name);
        }
    }

    /// Releases what a creature has set off, when no more will be heard of it in this home.
    pub fn forget(&mut self, creature: &Figure, sources: &mut Sources, rig: &mut Rig) {
        for binding in self.0.values_mut().flatten().filter(|it| creature.answers_to(&it.reaction.creature)) {
            binding.release(sources, rig);
        }
    }

    /// A rehearsal away from a creature's home sets off nothing.
    pub fn react(&mut self, activity: &Activity, actor: ActorKey, sources: &mut Sources, rig: &mut Rig) {
        if activity.figure.home.is_some_and(|home| home != activity.universe) {
            return;
        }
        for (fixture, bindings) in &mut self.0 {
            for binding in bindings.iter_mut().filter(|it| activity.figure.answers_to(&it.reaction.creature))
            {
                if !binding.reaction.matches(activity.state, activity.reason) {
                    binding.release(sources, rig);
                } else if !std::mem::replace(&mut binding.matches, true) && rig.can_drive(fixture) {
                    binding.pattern = sources.start_pattern(
                        fixture,
                        binding.reaction.pattern.clone(),
                        None,
                        Layer::Foreground,
                        rig,
                    );
                    if let Some((_, pattern)) = rig.fixture_mut(fixture).filter(|_| binding.pattern.is_some())
                    {
                        pattern.bound_to = Some(actor);
                    }
                }
            }
        }
    }
}
