//! Conditions as waits on inputs.

use menagerie_engine::{Op, Test};
use menagerie_model::{Id, Invalid, MoverCommand};

use super::Program;
use crate::export::decimal;
use crate::seconds;

const TRUE: &str = "True";

impl Program<'_> {
    /// The end of a step. Timers come first, then edges, and then the levels together.
    pub(super) fn wait(&mut self, until: &Test, ops: &[Op]) -> Result<(), Invalid> {
        let (mut ticks, mut edges, mut levels, mut awaits_arm) = (0, Vec::new(), Vec::new(), false);
        for test in parts(until) {
            match test {
                Test::Elapsed(wanted) => ticks = ticks.max(*wanted),
                Test::Edge(signal, level) => edges.push((&self.script.signals[*signal].name, *level)),
                _ => levels.push(self.condition(test, ops, "any_of")?),
            }
            awaits_arm |= matches!(test, Test::Done)
                || matches!(test, Test::RobotDone(robot) if robot.id == self.robot.id);
        }
        let levels = joined(levels.into_iter().filter(|level| level != TRUE).collect(), " and ");
        let waits = usize::from(ticks > 0) + edges.len() + usize::from(levels != TRUE);
        let moves = ops.iter().filter(|op| matches!(op, Op::Moves(_) | Op::ArmRamp { .. })).count();
        let is_move_last = matches!(ops.last(), Some(Op::Moves(_) | Op::ArmRamp { .. }));
        if moves > 0 && (waits > 0 || !awaits_arm || moves > 1 || !is_move_last) {
            self.listing.warn("what ran beside a move in the bake comes after it here");
        }
        if !edges.is_empty() && waits > 1 {
            self.listing.warn("an edge and the rest of all_of are waited for in turn, and not at once");
        }
        if ticks > 0 {
            self.listing.line(format!("sleep({})", decimal(seconds(ticks), 3)));
        }
        for (name, level) in edges {
            self.wait_while(&self.level(name, level)?);
            self.wait_while(&self.level(name, !level)?);
        }
        if levels != TRUE {
            self.wait_while(&format!("not ({levels})"));
        }
        Ok(())
    }

    fn wait_while(&mut self, condition: &str) {
        self.listing.open(format!("while {condition}:"));
        self.listing.close();
    }

    /// An expression that holds while the test does. `within` names the place, for a test that has none.
    pub(super) fn condition(&mut self, test: &Test, ops: &[Op], within: &str) -> Result<String, Invalid> {
        let mover = |mover: &usize| &self.timeline.scenery.movers[*mover].name;
        match test {
            Test::Immediately => Ok(TRUE.into()),
            // A move returns only when it is over.
            Test::RobotDone(robot) if robot.id == self.robot.id => Ok(TRUE.into()),
            Test::RobotDone(robot) => self.input(&robot.name),
            Test::DeviceDone(place) => self.input(mover(place)),
            Test::Done | Test::Quiet => {
                let mut arrivals = Vec::new();
                for op in ops {
                    if let Op::Command {
                        mover: place,
                        command: MoverCommand::Advance(_) | MoverCommand::MoveTo(_),
                    } = op
                    {
                        let name = mover(place);
                        match self.input(name) {
                            Ok(input) => arrivals.push(input),
                            Err(_) => self
                                .listing
                                .warn(&format!("{name:?} has no port in inputs, so it is not waited for")),
                        }
                    }
                }
                Ok(joined(arrivals, " and "))
            }
            Test::Level(signal, level) => self.level(&self.script.signals[*signal].name, *level),
            Test::AllOf(tests) | Test::AnyOf(tests) => {
                let each =
                    tests.iter().map(|test| self.condition(test, ops, within)).collect::<Result<_, _>>()?;
                Ok(joined(each, if matches!(test, Test::AllOf(_)) { " and " } else { " or " }))
            }
            Test::Elapsed(_) => Err(self.refusal(&format!("a script cannot have a timer in {within}"))),
            Test::Edge(..) => Err(self.refusal(&format!("a script cannot have an edge in {within}"))),
        }
    }

    fn input(&self, name: &str) -> Result<String, Invalid> {
        let unwired = || self.refusal(&format!("it waits for {name:?}, which has no port in inputs"));
        self.inputs.read(name, "in").ok_or_else(unwired)
    }

    fn level(&self, name: &str, level: bool) -> Result<String, Invalid> {
        let is_own = self.script.signals.iter().any(|signal| signal.is_written && *signal.name == *name);
        let read_back = |unwired| self.outputs.read(name, "out").filter(|_| is_own).ok_or(unwired);
        let port = self.input(name).or_else(read_back)?;
        // A mover's input says that it is done, and its lane that it moves.
        let is_mover =
            self.timeline.scenery.movers.iter().any(|mover| Id::key_of(&mover.name) == Id::key_of(name));
        Ok(if level == is_mover { format!("(not {port})") } else { port })
    }
}

/// What must all hold.
fn parts(test: &Test) -> Vec<&Test> {
    if let Test::AllOf(tests) = test { tests.iter().flat_map(parts).collect() } else { vec![test] }
}

fn joined(mut conditions: Vec<String>, operator: &str) -> String {
    match conditions.len() {
        0 | 1 => conditions.pop().unwrap_or_else(|| TRUE.into()),
        _ => format!("({})", conditions.join(operator)),
    }
}
