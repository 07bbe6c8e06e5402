//! The ops that take time. Such a task may outlast its step, and its sequence.

use std::collections::VecDeque;
use std::sync::Arc;

use menagerie_model::FigureId;
use menagerie_motion::Trajectory;

use super::{Context, Failed, Failure, Op, Script, SequenceEvent};
use crate::Event;
use crate::rig::Rig;
use crate::sources::{End, Scope, SourceId};

/// Plans that were not foreseen are kept for the next lap, up to this many.
const LATE_PLANS: usize = 256;

pub struct Task {
    pub id: u64,
    pub script: Arc<Script>,
    pub step: usize,
    pub op: usize,
    /// The program's entry that waits for the task. One that has no end is not waited for.
    pub awaited_by: Option<u64>,
    pub lasts: Lasts,
    /// A task lasts until this tick even if its source is cut short, so that the next step does not come early.
    pub earliest_end: u64,
}

/// What a task waits for.
#[derive(Clone, Copy)]
pub enum Lasts {
    Source(SourceId),
    /// A pattern's time is the sequence's to keep, even if something else takes the fixture.
    Until(u64),
    /// A move that is still being planned.
    Planning,
    Mover(usize),
}

impl Task {
    pub fn op(&self) -> &Op {
        &self.script.steps[self.step].body.ops()[self.op]
    }
}

#[derive(Default)]
pub struct Tasks {
    pub running: Vec<Task>,
    /// How many ops have been fired, which numbers the tasks.
    pub fired: u64,
    /// Each plan has its script, and its step and op.
    late_plans: VecDeque<(Arc<Script>, [usize; 2], Arc<Trajectory>)>,
}

impl Tasks {
    pub fn iter(&self) -> impl Iterator<Item = &Task> {
        self.running.iter()
    }

    pub fn of<'a>(&'a self, script: &'a Arc<Script>) -> impl Iterator<Item = &'a Task> {
        self.iter().filter(|task| Arc::ptr_eq(&task.script, script))
    }

    pub fn has_any_of(&self, script: &Arc<Script>) -> bool {
        self.of(script).next().is_some()
    }

    pub fn moves_robot(&self, robot: &FigureId) -> bool {
        self.iter().any(|task| task.op().targets().has_robot(robot))
    }

    pub fn late_plans<'a>(
        &'a self,
        script: &'a Arc<Script>,
        place: [usize; 2],
    ) -> impl Iterator<Item = &'a Arc<Trajectory>> {
        let theirs =
            self.late_plans.iter().filter(move |(other, at, _)| *at == place && Arc::ptr_eq(other, script));
        theirs.map(|(.., plan)| plan)
    }

    pub fn keep_plan(
        &mut self,
        script: &Arc<Script>,
        place: [usize; 2],
        plan: &Arc<Trajectory>,
        rig: &mut Rig,
    ) {
        if self.late_plans.len() == LATE_PLANS {
            self.forget_plan(0, rig);
        }
        self.late_plans.push_back((script.clone(), place, plan.clone()));
    }

    pub fn forget_plans_of(&mut self, script: &Script, rig: &mut Rig) {
        while let Some(index) = self.late_plans.iter().position(|(other, ..)| other.id == script.id) {
            self.forget_plan(index, rig);
        }
    }

    fn forget_plan(&mut self, index: usize, rig: &mut Rig) {
        if let Some((script, _, plan)) = self.late_plans.remove(index) {
            rig.events.extend([Event::Spent(script), Event::Spent(plan)]);
        }
    }
}

impl Context<'_> {
    /// Retires the task at `index` if it is over, and says whether it was.
    pub(super) fn retire_if_finished(&mut self, index: usize) -> Result<bool, Failed> {
        let task = &self.tasks.running[index];
        let is_over = match task.lasts {
            Lasts::Source(source) if self.sources.was_displaced(source) => {
                let robot = task.op().robots().next().map_or("its robot", |robot| &robot.name);
                return Err((
                    task.script.clone(),
                    task.step,
                    Failure::Other(format!("another source took {robot}")),
                ));
            }
            Lasts::Source(source) => {
                self.rig.tick >= task.earliest_end
                    && self.sources.describe(source).is_none_or(|it| it.has_run_out)
            }
            Lasts::Until(tick) => self.rig.tick >= tick,
            Lasts::Planning => false,
            Lasts::Mover(mover) => self.scene.movers[mover].goal.is_none(),
        };
        if is_over {
            self.retire(index);
        }
        Ok(is_over)
    }

    /// Stops at the first task that has failed.
    pub(super) fn retire_finished_tasks(&mut self) -> Result<(), Failed> {
        let mut index = 0;
        while index < self.tasks.running.len() {
            index += usize::from(!self.retire_if_finished(index)?);
        }
        Ok(())
    }

    pub(super) fn cancel_tasks(&mut self, is_cancelled: impl Fn(&Task) -> bool) {
        while let Some(index) = self.tasks.running.iter().position(&is_cancelled) {
            match self.tasks.running[index].lasts {
                Lasts::Source(source) => self.sources.end(Scope::Source(source), End::Cancelled, self.rig),
                Lasts::Mover(mover) => self.scene.movers[mover].goal = None,
                Lasts::Until(_) | Lasts::Planning => {}
            }
            self.retire(index);
        }
    }

    fn retire(&mut self, index: usize) {
        let Task { id, script, .. } = self.tasks.running.remove(index);
        self.rig.events.push_back(Event::Sequence(script, self.rig.tick, SequenceEvent::Over { task: id }));
    }
}
