//! Fixtures' own sources: patterns, live values, and the bindings that follow creatures.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_model::{Figure, FigureId, Look, Nature, Reaction, SLOTS};

use super::actor::Actor;
use super::holder::{Holder, Layer};
use super::stage::Stage;
use super::{Activity, Refusal, TICK_MS};

#[derive(Default)]
pub struct Lamps(BTreeMap<FigureId, Lamp>);

/// Everything is sized when the fixture is cast, since a binding starts its pattern within a tick.
struct Lamp {
    figure: Arc<Figure>,
    /// For each reaction, whether its creature's activity matches now.
    matching: Vec<bool>,
    run: Option<Run>,
    /// The fixture's frame at the start of the fade in, and at the top. Live values are kept in the second.
    from: Vec<u8>,
    to: Vec<u8>,
}

struct Run {
    holder: Holder,
    age_ms: u64,
    fade_in_ms: u64,
    /// When the fade out begins.
    release_ms: u64,
    fade_out_ms: u64,
    /// The reaction that started it.
    reaction: Option<usize>,
    /// The mark of the sequence that started it.
    owner: Option<Holder>,
}

fn reactions(figure: &Figure) -> &[Reaction] {
    match &figure.nature {
        Nature::Fixture { reactions } => reactions,
        Nature::Creature { .. } => &[],
    }
}

impl Lamps {
    /// An edit leaves what is running alone, and bindings that it did not change keep their state.
    pub fn cast(&mut self, figure: &Arc<Figure>) {
        let Some(slots) = figure.declared_slots.filter(|_| !figure.roams()) else { return };
        let new = || Lamp {
            figure: figure.clone(),
            matching: Vec::new(),
            run: None,
            from: Vec::new(),
            to: Vec::new(),
        };
        let lamp = self.0.entry(figure.id.clone()).or_insert_with(new);
        let is_alike = |old: &Reaction, new: &Reaction| {
            (&old.creature, old.reason, old.state) == (&new.creature, new.reason, new.state)
        };
        let old = std::mem::replace(&mut lamp.figure, figure.clone());
        let was_matching = |new| {
            reactions(&old).iter().zip(&lamp.matching).any(|(old, matching)| *matching && is_alike(old, new))
        };
        lamp.matching = reactions(figure).iter().map(was_matching).collect();
        if let Some(run) = &mut lamp.run
            && let Some(started_by) = run.reaction.and_then(|index| reactions(&old).get(index))
        {
            run.reaction = reactions(figure).iter().position(|new| is_alike(started_by, new));
            if run.reaction.is_none() {
                run.release();
            }
        }
        lamp.from.resize(slots, 0);
        lamp.to.resize(slots, 0);
    }

    pub fn dismiss(&mut self, figure: &FigureId) {
        self.0.remove(figure);
    }

    fn enter(&mut self, fixture: &FigureId, stage: &mut Stage) -> Result<&mut Lamp, Refusal> {
        stage.latch().check([fixture].into_iter())?;
        let missing = || Refusal::NoSuchFigure(fixture.clone());
        let lamp = self.0.get_mut(fixture).ok_or_else(missing)?;
        stage.enter(fixture, lamp.figure.home.ok_or_else(missing)?)?;
        Ok(lamp)
    }

    /// Says whether the pattern runs, which it does not while there are live values.
    pub fn show(
        &mut self,
        fixture: &FigureId,
        look: &Look,
        stop_after_ms: Option<u32>,
        owner: Option<Holder>,
        stage: &mut Stage,
    ) -> Result<bool, Refusal> {
        let Some(run) = self.enter(fixture, stage)?.start(look, None, stage) else { return Ok(false) };
        run.release_ms = run.release_ms.min(stop_after_ms.map_or(u64::MAX, u64::from).max(TICK_MS));
        run.owner = owner;
        Ok(true)
    }

    /// Takes the place of any pattern. Values add to those before, and all drop to 0 after the timeout.
    pub fn set_live(
        &mut self,
        fixture: &FigureId,
        values: &[(u16, u8)],
        timeout_ms: u32,
        stage: &mut Stage,
    ) -> Result<(), Refusal> {
        let lamp = self.enter(fixture, stage)?;
        let holder = lamp
            .run
            .as_ref()
            .map(|run| run.holder)
            .filter(|holder| holder.is_on(Layer::Stream))
            .unwrap_or_else(|| {
                lamp.to.fill(0);
                stage.new_holder(Layer::Stream)
            });
        lamp.aim(values);
        let release_ms = u64::from(timeout_ms).max(TICK_MS);
        lamp.run = Some(Run {
            holder,
            age_ms: 0,
            fade_in_ms: 0,
            release_ms,
            fade_out_ms: 0,
            reaction: None,
            owner: None,
        });
        Ok(())
    }

    /// Fades out its pattern, or drops its live values or whatever it has been left at.
    pub fn release(&mut self, fixture: &FigureId, stage: &mut Stage) {
        let Some(lamp) = self.0.get_mut(fixture) else { return };
        let is_left = |stage: &Stage| {
            lamp.figure
                .home
                .and_then(|home| stage.actor(stage.find(fixture, home)?))
                .is_some_and(|actor| actor.holder().is_none())
        };
        if lamp.run.is_none() && is_left(stage) && !stage.latch().holds(fixture) {
            lamp.start(&Look::default(), None, stage);
        }
        lamp.run.iter_mut().for_each(Run::release);
    }

    /// Fades out the patterns that a sequence has started, and that nothing has replaced.
    pub fn release_those_of(&mut self, owner: Holder) {
        let runs = self.0.values_mut().flat_map(|lamp| &mut lamp.run);
        runs.filter(|run| run.owner == Some(owner)).for_each(Run::release);
    }

    /// Ends runs without a fade, so that channels stay as they are.
    pub fn cancel_where(&mut self, is_cancelled: impl Fn(&Figure) -> bool) {
        self.0.values_mut().filter(|lamp| is_cancelled(&lamp.figure)).for_each(|lamp| lamp.run = None);
    }

    /// Releases what a creature has set off, when no more will be heard of it under this name and home.
    pub fn part_from(&mut self, creature: &Figure) {
        for Lamp { figure, matching, run, .. } in self.0.values_mut() {
            for (index, _) in reactions(figure)
                .iter()
                .enumerate()
                .filter(|(_, reaction)| creature.answers_to(&reaction.creature))
            {
                matching[index] = false;
                run.iter_mut().filter(|run| run.reaction == Some(index)).for_each(Run::release);
            }
        }
    }

    /// A rehearsal away from a creature's home sets off nothing.
    pub fn react(&mut self, activity: &Activity, stage: &mut Stage) {
        if activity.figure.home.is_some_and(|home| home != activity.universe) {
            return;
        }
        for lamp in self.0.values_mut().filter(|lamp| !lamp.matching.is_empty()) {
            let figure = lamp.figure.clone();
            let can_start =
                !stage.latch().holds(&figure.id) && figure.home.is_some_and(|home| stage.is_live(home));
            let concerned = reactions(&figure)
                .iter()
                .enumerate()
                .filter(|(_, reaction)| activity.figure.answers_to(&reaction.creature));
            for (index, reaction) in concerned {
                let matches = reaction.reason.is_none_or(|reason| reason == activity.reason)
                    && reaction.state.is_none_or(|state| state == activity.state);
                match (std::mem::replace(&mut lamp.matching[index], matches), matches) {
                    (false, true) if can_start => drop(lamp.start(&reaction.look, Some(index), stage)),
                    (true, false) => {
                        lamp.run.iter_mut().filter(|run| run.reaction == Some(index)).for_each(Run::release)
                    }
                    _ => {}
                }
            }
        }
    }

    /// For a pattern that has started after this tick's offers.
    pub fn offer_new(&mut self, fixture: &FigureId, stage: &mut Stage) {
        let Some(lamp) =
            self.0.get_mut(fixture).filter(|lamp| lamp.run.as_ref().is_some_and(|run| run.age_ms == 0))
        else {
            return;
        };
        if let Some(actor) =
            lamp.figure.home.and_then(|home| stage.find(fixture, home)).and_then(|key| stage.actor_mut(key))
        {
            lamp.offer(1, actor);
        }
    }

    pub fn offer(&mut self, elapsed: u64, stage: &mut Stage) {
        for lamp in self.0.values_mut().filter(|lamp| lamp.run.is_some()) {
            let actor = lamp
                .figure
                .home
                .and_then(|home| stage.find(&lamp.figure.id, home))
                .and_then(|key| stage.actor_mut(key));
            // A run waits out a stop, so that a light stays as it is.
            if !actor.is_some_and(|actor| actor.is_frozen() || lamp.offer(elapsed, actor)) {
                lamp.run = None;
            }
        }
    }
}

impl Lamp {
    fn start(&mut self, look: &Look, reaction: Option<usize>, stage: &mut Stage) -> Option<&mut Run> {
        if self.run.as_ref().is_some_and(|run| run.holder.is_on(Layer::Stream)) {
            return None;
        }
        let actor = stage.actor(stage.find(&self.figure.id, self.figure.home?)?)?;
        self.from.iter_mut().zip(actor.read(&mut [0; SLOTS])).for_each(|(from, now)| *from = *now);
        self.to.fill(0);
        self.aim(&look.values);
        let (fade_in_ms, fade_out_ms) = (look.fade_in_ms.into(), look.fade_out_ms.into());
        let release_ms =
            if look.hold_ms == 0 { u64::MAX } else { TICK_MS.max(fade_in_ms + u64::from(look.hold_ms)) };
        let holder = stage.new_holder(Layer::Foreground);
        Some(self.run.insert(Run {
            holder,
            age_ms: 0,
            fade_in_ms,
            release_ms,
            fade_out_ms,
            reaction,
            owner: None,
        }))
    }

    fn aim(&mut self, values: &[(u16, u8)]) {
        for &(slot, value) in values {
            self.to.get_mut(usize::from(slot)).into_iter().for_each(|to| *to = value);
        }
    }

    /// Says whether the run goes on.
    fn offer(&mut self, elapsed: u64, actor: &mut Actor) -> bool {
        let Some(run) = &mut self.run else { return false };
        // Its first tick counts as one however late it is, so that a short flash is not lost.
        run.age_ms += if run.age_ms == 0 { TICK_MS } else { elapsed * TICK_MS };
        let share = |part: u64, whole: u64| if part >= whole { 1.0 } else { part as f64 / whole as f64 };
        let faded_in = share(run.age_ms.min(run.release_ms), run.fade_in_ms);
        let faded_out = if run.age_ms > run.release_ms {
            share(run.age_ms - run.release_ms, run.fade_out_ms)
        } else {
            0.0
        };
        if faded_out == 1.0 {
            actor.leave(run.holder, &[0; SLOTS]);
            return false;
        }
        actor.offer(run.holder, self.to.len(), |joint| {
            let (from, to) = (f64::from(joint.read(&self.from)?), f64::from(joint.read(&self.to)?));
            Some((from + (to - from) * faded_in) * (1.0 - faded_out))
        });
        true
    }
}

impl Run {
    fn release(&mut self) {
        self.release_ms = self.release_ms.min(self.age_ms.max(TICK_MS));
    }
}
