//! One running sequence: where it is among its steps, and when it moves on.

use std::sync::Arc;

use fastrand::Rng;
use menagerie_model::limits;

use super::happening::{Failure, Happening};
use super::script::{Body, Script, Test};
use super::tasks::Tasks;
use crate::Engine;
use crate::holder::Holder;

pub struct Program {
    pub script: Arc<Script>,
    /// Tells the patterns and overlays that this run has set from any other's.
    pub mark: Holder,
    /// Each of the script's signals' place in the engine.
    pub places: Vec<usize>,
    /// Their levels after its last turn, against which edges are seen.
    memory: Vec<bool>,
    /// The blocks that it is in, outermost first. It is empty before the start and after the end.
    stack: Vec<Frame>,
    pub entered_at: u64,
    /// How many steps it has entered. Tasks carry this, to say which entry started them.
    pub entries: u64,
    /// It ends where it would begin another lap of an endless repeat.
    pub is_on_last_lap: bool,
    dice: Rng,
}

struct Frame {
    owner: usize,
    arm: usize,
    /// The place within the block, and how many laps of it are over.
    at: usize,
    laps: u32,
}

impl Program {
    pub fn new(script: Arc<Script>, mark: Holder, places: Vec<usize>, seed: u64) -> Self {
        let (memory, stack) = (vec![false; places.len()], Vec::with_capacity(limits::NESTING));
        Self {
            script,
            mark,
            places,
            memory,
            stack,
            entered_at: 0,
            entries: 0,
            is_on_last_lap: false,
            dice: Rng::with_seed(seed),
        }
    }

    /// The step that it is in.
    pub fn step(&self) -> Option<usize> {
        let frame = self.stack.last()?;
        self.script.steps[frame.owner].body.block(frame.arm).get(frame.at).copied()
    }

    /// Whether it is within a repeat that has no end.
    pub fn is_endless(&self) -> bool {
        self.stack.iter().any(|frame| matches!(self.script.steps[frame.owner].body, Body::Repeat(None, _)))
    }

    /// Whether time alone may yet take it out of its step.
    pub fn waits_for_time(&self, now: u64) -> bool {
        let is_timed = |test: &Test| test.longest_wait() > now - self.entered_at;
        self.step().is_some_and(|step| match &self.script.steps[step].body {
            Body::Do { until, .. } => is_timed(until),
            Body::Select(arms) => arms.iter().any(|(guard, _)| is_timed(guard)),
            Body::Choose(_) | Body::Repeat(..) => true,
        })
    }

    pub fn remember(&mut self, engine: &Engine) {
        self.memory
            .iter_mut()
            .zip(&self.places)
            .for_each(|(level, place)| *level = engine.signals.level(*place));
    }

    pub fn begin(&mut self, engine: &mut Engine, tasks: &mut Tasks) -> Result<(), Failure> {
        let is_skipped = matches!(self.script.steps[0].body, Body::Repeat(Some(0), _));
        self.stack.extend((!is_skipped).then_some(Frame { owner: 0, arm: 0, at: 0, laps: 0 }));
        self.enter(engine, tasks, &mut 0)
    }

    /// Passes through every step whose condition holds.
    pub fn take_turn(&mut self, engine: &mut Engine, tasks: &mut Tasks) -> Result<(), Failure> {
        let mut passed = 0;
        while let Some(step) = self.step() {
            let arm = match &self.script.steps[step].body {
                Body::Do { until, .. } if self.holds(until, engine, tasks) => None,
                Body::Select(arms) => {
                    match arms.iter().position(|(guard, _)| self.holds(guard, engine, tasks)) {
                        None => break,
                        taken => taken,
                    }
                }
                Body::Choose(arms) => {
                    let mut left = self
                        .dice
                        .u64(..arms.iter().map(|(weight, _)| u64::from(*weight)).sum::<u64>().max(1));
                    arms.iter().position(|(weight, _)| {
                        left.checked_sub((*weight).into()).map(|rest| left = rest).is_none()
                    })
                }
                _ => break,
            };
            engine.tell(&self.script, Happening::Left);
            match arm {
                Some(arm) => {
                    engine.tell(&self.script, Happening::Took { step, arm });
                    self.stack.push(Frame { owner: step, arm, at: 0, laps: 0 });
                }
                None => self.stack.last_mut().into_iter().for_each(|frame| frame.at += 1),
            }
            self.enter(engine, tasks, &mut passed)?;
        }
        self.remember(engine);
        Ok(())
    }

    /// Goes on to the next step that can wait, through the starts and ends of blocks, and fires its deeds.
    fn enter(&mut self, engine: &mut Engine, tasks: &mut Tasks, passed: &mut usize) -> Result<(), Failure> {
        let script = self.script.clone();
        while let Some(frame) = self.stack.last_mut() {
            let owner = &script.steps[frame.owner].body;
            match owner.block(frame.arm).get(frame.at).map(|step| (*step, &script.steps[*step].body)) {
                None if self.is_on_last_lap && matches!(owner, Body::Repeat(None, _)) => self.stack.clear(),
                None if matches!(owner, Body::Repeat(laps, _) if laps.is_none_or(|laps| frame.laps + 1 < laps)) =>
                {
                    (frame.at, frame.laps) = (0, frame.laps.saturating_add(1));
                    *passed += usize::from(
                        owner
                            .block(0)
                            .iter()
                            .all(|step| matches!(script.steps[*step].body, Body::Repeat(..))),
                    );
                }
                None => {
                    self.stack.pop();
                    self.stack.last_mut().into_iter().for_each(|outer| outer.at += 1);
                }
                Some((_, Body::Repeat(Some(0), _))) => frame.at += 1,
                Some((owner, Body::Repeat(..))) => self.stack.push(Frame { owner, arm: 0, at: 0, laps: 0 }),
                Some((step, body)) => {
                    *passed += 1;
                    if *passed <= limits::STEPS_IN_A_TICK {
                        (self.entered_at, self.entries) = (engine.tick, self.entries + 1);
                        engine.tell(&script, Happening::Entered(step));
                        return (0..body.deeds().len())
                            .try_for_each(|deed| tasks.fire(self, step, deed, engine));
                    }
                }
            }
            if *passed > limits::STEPS_IN_A_TICK {
                return Err(Failure::Other(format!(
                    "over {} steps passed in one tick; a repeat must wait for something",
                    limits::STEPS_IN_A_TICK
                )));
            }
        }
        Ok(())
    }

    fn holds(&self, test: &Test, engine: &Engine, tasks: &Tasks) -> bool {
        let level = |signal: usize| engine.signals.level(self.places[signal]);
        match test {
            Test::Immediately => true,
            Test::Done => !tasks.is_awaited_by(self),
            Test::Quiet => !tasks.has_any_of(&self.script),
            Test::Elapsed(ticks) => engine.tick - self.entered_at >= *ticks,
            Test::Level(signal, wanted) => level(*signal) == *wanted,
            Test::Edge(signal, to) => level(*signal) == *to && self.memory[*signal] != *to,
            Test::RobotDone(robot) => !tasks.moves_robot(&robot.id) && !engine.is_driven(&robot.id),
            Test::DeviceDone(mover) => engine.floor.movers[*mover].goal.is_none(),
            Test::AllOf(tests) => tests.iter().all(|test| self.holds(test, engine, tasks)),
            Test::AnyOf(tests) => tests.iter().any(|test| self.holds(test, engine, tasks)),
        }
    }
}
