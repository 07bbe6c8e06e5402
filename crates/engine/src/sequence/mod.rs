//! Sequences. They are scanned in the middle of each tick, when the other sources have made their offers. So a step
//! sees a play end in the very tick in which it does, and what the next step starts is on the wire in that tick too.

mod floor;
mod happening;
mod program;
mod scenery;
mod script;
mod signals;
mod task;
mod tasks;

use std::sync::Arc;

pub use floor::Floor;
pub use happening::{Failure, Happening};
pub use scenery::{LaneKind, Rider, Scenery, Watcher, displacement};
pub use script::{Block, Body, Deed, MoveList, Script, ScriptStep, SignalUse, Test};
pub(super) use signals::Signals;

use menagerie_model::{FigureId, Id, Joints, Mechanism, limits};
use menagerie_motion::{Rejection, Trajectory};

use super::holder::Layer;
use super::{Engine, Event, Halt, Refusal};
use program::Program;
use tasks::Tasks;

#[derive(Default)]
pub(super) struct Sequencer {
    /// In scan order.
    programs: Vec<Program>,
    /// Those that begin in the next tick.
    starting: Vec<Program>,
    tasks: Tasks,
}

pub struct SequenceView {
    pub script: Arc<Script>,
    /// `None` until its first tick.
    pub step: Option<usize>,
    pub is_endless: bool,
}

impl Engine {
    /// The sequencer works on the rest of the engine, so it is taken out meanwhile.
    fn with_sequencer<T: Default>(&mut self, work: impl FnOnce(&mut Sequencer, &mut Self) -> T) -> T {
        let Some(mut sequencer) = self.sequencer.take() else { return T::default() };
        let outcome = work(&mut sequencer, self);
        self.sequencer = Some(sequencer);
        outcome
    }

    /// They begin in the next tick. If none is running, the scenery is set afresh.
    pub fn start_sequences(
        &mut self,
        scripts: &[Arc<Script>],
        scenery: &Arc<Scenery>,
        seed: Option<u64>,
    ) -> Result<(), Refusal> {
        self.stage.latch().check(std::iter::empty())?;
        let mut running: Vec<_> = self.sequences().into_iter().map(|view| view.script).collect();
        let needs_scenery = scripts.iter().any(|script| script.needs_scenery());
        if !running.is_empty() && needs_scenery && *scenery != self.floor.scenery {
            return Err(Refusal::Sequence(
                "the stage or a robot has changed since the running sequences started; stop them first"
                    .into(),
            ));
        }
        let is_first = running.is_empty() && !scripts.is_empty();
        for script in scripts {
            Refusal::check_room("sequences running", running.len(), limits::RUNNING_SEQUENCES)?;
            running.iter().try_for_each(|other| script.check_beside(other)).map_err(Refusal::Sequence)?;
            self.stage.arms.check(script.deeds().flat_map(Deed::robots))?;
            running.push(script.clone());
        }
        if is_first {
            self.with_sequencer(|sequencer, engine| {
                sequencer.tasks.cancel_where(engine, |task| matches!(task.deed(), Deed::Command { .. }))
            });
            self.lanes = scenery
                .lanes()
                .iter()
                .map(|(name, _)| self.signals.place_of(name, None))
                .collect::<Result<_, _>>()?;
            let old = std::mem::replace(&mut self.floor, Floor::new(scenery.clone()));
            self.stage.events.push_back(Event::Spent(old.scenery));
            self.stage.arms.iter_mut().for_each(|arm| arm.ride = glam::DAffine3::IDENTITY);
        }
        for script in scripts {
            let places = script
                .signals
                .iter()
                .map(|signal| self.signals.place_of(&signal.name, signal.initial))
                .collect::<Result<_, _>>()?;
            let mark = self.stage.new_holder(Layer::Foreground);
            let program = Program::new(script.clone(), mark, places, seed.unwrap_or(script.seed));
            self.rewind_signals(&program);
            self.with_sequencer(|sequencer, _| sequencer.starting.push(program));
        }
        Ok(())
    }

    /// Ends it, and undoes what it may have left running. It need not be running itself.
    pub fn stop_sequence(&mut self, id: &Id) {
        self.with_sequencer(|sequencer, engine| sequencer.abort(id, Happening::Stopped, engine));
    }

    pub fn sequences(&self) -> Vec<SequenceView> {
        let view = |program: &Program| SequenceView {
            script: program.script.clone(),
            step: program.step(),
            is_endless: program.is_endless(),
        };
        self.sequencer
            .iter()
            .flat_map(|sequencer| sequencer.programs.iter().chain(&sequencer.starting))
            .map(view)
            .collect()
    }

    /// Whether this very run, or anything that it has started, is going on.
    pub fn is_performing(&self, script: &Arc<Script>) -> bool {
        self.sequencer.as_deref().is_some_and(|Sequencer { programs, starting, tasks }| {
            tasks.has_any_of(script)
                || programs.iter().chain(starting).any(|program| Arc::ptr_eq(&program.script, script))
        })
    }

    /// The answer to [`Happening::NeedsPlan`].
    pub fn deliver_plan(&mut self, task: u64, plan: &Result<Arc<Trajectory>, Rejection>) {
        self.with_sequencer(|sequencer, engine| {
            let refused = sequencer.tasks.deliver_plan(task, plan, engine);
            sequencer.fail(refused, engine);
        });
    }

    /// Sets a signal from outside, in the next tick that has no other change of it.
    pub fn set_signal(&mut self, name: &str, initial: Option<bool>, level: bool) -> Result<(), Refusal> {
        self.signals.place_of(name, initial).map(|place| self.signals.ask(place, level))
    }

    /// For a scenario, before the first tick.
    pub fn preset_signal(&mut self, name: &str, level: bool, is_stuck: bool) -> Result<(), Refusal> {
        self.signals.place_of(name, None).map(|place| self.signals.preset(place, level, is_stuck))
    }

    pub fn signal_levels(&self) -> Vec<(Arc<str>, bool)> {
        self.signals.levels()
    }

    pub fn floor(&mut self) -> &mut Floor {
        &mut self.floor
    }

    /// Ends every sequence, or those that move a robot.
    pub(super) fn end_sequences(&mut self, robot: Option<(&FigureId, Halt)>) {
        self.with_sequencer(|sequencer, engine| {
            let needs_it = |deed: &Deed| robot.is_none_or(|(robot, _)| deed.moves_robot(robot));
            while let Some(program) = sequencer
                .programs
                .iter()
                .chain(&sequencer.starting)
                .find(|program| robot.is_none() || program.script.deeds().any(needs_it))
            {
                let cause = |(_, why)| {
                    if why == Halt::Asked {
                        "its robot was homed, edited or taken off its offset"
                    } else {
                        "its robot was stopped"
                    }
                };
                let failed =
                    |halt| Happening::Failed(program.step().unwrap_or(0), Failure::Other(cause(halt).into()));
                sequencer.abort(&program.script.id.clone(), robot.map_or(Happening::Stopped, failed), engine);
            }
            sequencer.tasks.cancel_where(engine, |task| needs_it(task.deed()));
        });
    }

    pub(super) fn set_last_lap(&mut self, is_last: bool) {
        self.with_sequencer(|Sequencer { programs, starting, .. }, _| {
            programs.iter_mut().chain(starting).for_each(|program| program.is_on_last_lap = is_last);
        });
    }

    pub(super) fn has_sequence_mid_scene(&self) -> bool {
        self.sequencer.as_deref().is_some_and(|Sequencer { programs, starting, tasks }| {
            !starting.is_empty()
                || tasks.has_any_that_ends()
                || programs.iter().any(|program| program.waits_for_time(self.tick))
                || self.floor.movers.iter().any(|mover| mover.goal.is_some())
        })
    }

    pub(super) fn claim_for_sequences(&mut self) {
        self.with_sequencer(|sequencer, engine| sequencer.tasks.claim(engine));
    }

    pub(super) fn scan(&mut self, elapsed: u64) {
        self.with_sequencer(|sequencer, engine| sequencer.scan(elapsed, engine));
        self.relays.offer(&self.signals, &mut self.stage);
    }

    fn tell(&mut self, script: &Arc<Script>, happening: Happening) {
        self.stage.events.push_back(Event::Sequence(script.clone(), self.tick, happening));
    }

    fn read_floor(&mut self) {
        for (place, level) in self.lanes.iter().zip(self.floor.levels(&self.stage.arms)) {
            self.signals.write(*place, level, self.tick, &mut self.stage.events);
        }
    }

    /// Those that it writes go back to their declared levels.
    fn rewind_signals(&mut self, program: &Program) {
        for (signal, place) in
            program.script.signals.iter().zip(&program.places).filter(|(signal, _)| signal.is_written)
        {
            self.signals.write(*place, signal.initial.unwrap_or(false), self.tick, &mut self.stage.events);
        }
    }

    /// Where a move that begins in this tick starts.
    fn start_of(&self, robot: &Arc<Mechanism>) -> Result<Joints, Refusal> {
        self.stage.arms.check([robot].into_iter())?;
        Ok(self.stage.arms.get(&robot.id).map_or(robot.home, |arm| arm.intended_on_path()))
    }

    /// By anything but a sequence's own tasks.
    pub(super) fn is_driven(&self, robot: &FigureId) -> bool {
        self.playbacks
            .iter()
            .filter_map(|playback| playback.cue())
            .any(|cue| cue.robots().any(|other| other.id == *robot))
            || self.player.moves(robot)
            || self.queues.get(robot).is_some_and(|queue| queue.holder().is_some())
            || self.going_home.iter().any(|(other, _)| other == robot)
    }
}

impl Sequencer {
    fn scan(&mut self, elapsed: u64, engine: &mut Engine) {
        if self.programs.is_empty() && self.starting.is_empty() {
            return self.wind_down(elapsed, engine);
        }
        // At the very start nothing has had time to move.
        engine.floor.run_movers(
            if self.programs.is_empty() { 0 } else { elapsed },
            &mut engine.stage.arms,
            engine.lookout.world(),
        );
        let failed = self.tasks.advance(elapsed, engine);
        self.fail(failed, engine);
        engine.floor.carry_props(&engine.stage.arms);
        engine.read_floor();
        self.check_loads(engine);

        let running = self.programs.len();
        for mut program in self.starting.drain(..) {
            program.remember(engine);
            engine.tell(&program.script, Happening::Started(engine.signals.levels()));
            self.programs.push(program);
        }
        engine.signals.take_pending(engine.tick, &mut engine.stage.events);
        self.each_from(running, Program::begin, engine);
        self.each_from(0, Program::take_turn, engine);
    }

    /// Without a sequence, movers stop and what was left running runs out.
    fn wind_down(&mut self, elapsed: u64, engine: &mut Engine) {
        if engine.floor.movers.iter().any(|mover| mover.goal.is_some()) {
            engine.floor.halt();
            engine.read_floor();
        }
        if !self.tasks.is_empty() {
            let failed = self.tasks.advance(elapsed, engine);
            self.fail(failed, engine);
        }
        engine.signals.take_pending(engine.tick, &mut engine.stage.events);
    }

    /// Lets programs act in order, and removes those that end.
    fn each_from(
        &mut self,
        mut index: usize,
        act: fn(&mut Program, &mut Engine, &mut Tasks) -> Result<(), Failure>,
        engine: &mut Engine,
    ) {
        while let Some(program) = self.programs.get_mut(index) {
            match (act(program, engine, &mut self.tasks), program.step()) {
                (Ok(()), Some(_)) => index += 1,
                (Ok(()), None) => {
                    let script = self.programs.remove(index).script;
                    self.tasks.cancel_where(engine, |task| {
                        task.awaited_by.is_none() && task.script.id == script.id
                    });
                    self.tasks.forget_plans_of(&script, engine);
                    engine.tell(&script, Happening::Finished);
                }
                (Err(failure), step) => {
                    let failed = Some((program.script.clone(), step.unwrap_or(0), failure));
                    self.fail(failed, engine);
                }
            }
        }
    }

    fn check_loads(&mut self, engine: &mut Engine) {
        let Some([prop, holder, other]) = engine.floor.clash(&engine.stage.arms) else { return };
        let Scenery { robots, props, .. } = engine.floor.scenery.as_ref();
        let (holder, other) = (&robots[holder].it, &robots[other].it);
        let cause = format!(
            "the prop {:?} that {} holds touches {} or its load",
            props[prop].it.name, holder.name, other.name
        );
        let is_concerned = |program: &&Program| {
            program.script.deeds().any(|deed| deed.moves_robot(&holder.id) || deed.moves_robot(&other.id))
        };
        let failure = Failure::Rejected(menagerie_motion::Flaw::Collision.because(cause));
        let failed = self
            .programs
            .iter()
            .find(is_concerned)
            .map(|program| (program.script.clone(), program.step().unwrap_or(0), failure));
        self.fail(failed, engine);
    }

    fn fail(&mut self, failed: Option<(Arc<Script>, usize, Failure)>, engine: &mut Engine) {
        if let Some((script, step, failure)) = failed {
            self.abort(&script.id, Happening::Failed(step, failure), engine);
        }
    }

    fn abort(&mut self, id: &Id, ending: Happening, engine: &mut Engine) {
        self.tasks.cancel_where(engine, |task| task.script.id == *id);
        let is_it = |program: &mut Program| program.script.id == *id;
        let Some(program) =
            self.programs.extract_if(.., is_it).chain(self.starting.extract_if(.., is_it)).next()
        else {
            return;
        };
        engine.lamps.release_those_of(program.mark);
        for deed in program.script.deeds() {
            match deed {
                Deed::Overlay { creature, .. }
                    if engine.overlay_owners.get(creature) == Some(&program.mark) =>
                {
                    engine.set_overlay(creature, None);
                }
                Deed::Offset { robot, .. } => {
                    engine.stage.arms.get_mut(robot).into_iter().for_each(|arm| _ = arm.end_offset());
                }
                Deed::Command { mover, .. } => engine.floor.movers[*mover].goal = None,
                Deed::Ramp { figure, universe, targets, .. } => {
                    if let Some(actor) =
                        engine.stage.find(figure, *universe).and_then(|key| engine.stage.actor_mut(key))
                    {
                        actor.shut_off(|slot| targets.iter().any(|(ramped, _)| *ramped == slot));
                    }
                }
                _ => {}
            }
        }
        engine.read_floor();
        engine.rewind_signals(&program);
        self.tasks.forget_plans_of(&program.script, engine);
        engine.tell(&program.script, ending);
    }
}
