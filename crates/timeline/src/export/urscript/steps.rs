//! Steps as statements: loops, branches and actions.

use menagerie_engine::{Block, Body, Op, Test};
use menagerie_model::{Invalid, MoverCommand};

use super::Program;

impl Program<'_> {
    pub(super) fn refusal(&self, cause: &str) -> Invalid {
        Invalid::new(self.listing.blame(cause))
    }

    pub(super) fn set_initial_levels(&mut self) {
        for signal in self.script.signals.iter().filter(|signal| signal.is_written) {
            let level = signal.initial.unwrap_or(false);
            if let Some(line) = self.outputs.write(&signal.name, level) {
                self.listing.line(line);
            }
        }
    }

    pub(super) fn step(&mut self, place: usize) -> Result<(), Invalid> {
        let step = &self.script.steps[place];
        if place > 0 {
            self.listing.step = Some(step.name.clone());
            self.listing.comment(&format!("Step: {}", step.name));
        }
        match &step.body {
            Body::Do { ops, until } => {
                ops.iter().enumerate().try_for_each(|(index, op)| self.op([place, index], op))?;
                self.wait(until, ops)
            }
            Body::Select(arms) => self.select(place, arms),
            Body::Choose(arms) => self.choose(place, arms),
            Body::Repeat(laps, block) => self.repeat(place, *laps, block),
        }
    }

    fn block(&mut self, block: &Block) -> Result<(), Invalid> {
        block.iter().try_for_each(|step| self.step(*step))
    }

    fn repeat(&mut self, place: usize, laps: Option<u32>, block: &Block) -> Result<(), Invalid> {
        match laps {
            Some(0) => return Ok(()),
            Some(1) => return self.block(block),
            Some(laps) => {
                self.listing.line(format!("lap_{place} = 0"));
                self.listing.open(format!("while lap_{place} < {}:", laps.min(i32::MAX as u32)));
                self.listing.line(format!("lap_{place} = lap_{place} + 1"));
            }
            None => self.listing.open("while True:"),
        }
        self.block(block)?;
        // The controller stops a program whose loop takes no time.
        self.listing.line("sync()");
        self.listing.close();
        Ok(())
    }

    /// The wait notes its arm, so that an input which drops again cannot make it take none.
    fn select(&mut self, place: usize, arms: &[(Test, Block)]) -> Result<(), Invalid> {
        self.listing.line(format!("arm_{place} = -1"));
        self.listing.open(format!("while arm_{place} < 0:"));
        for (arm, (guard, _)) in arms.iter().enumerate() {
            let guard = self.condition(guard, &[], "a branch's guard")?;
            self.listing.branch(arm == 0, Some(&guard));
            self.listing.line(format!("arm_{place} = {arm}"));
        }
        self.listing.branch(false, None);
        self.listing.close();
        self.listing.close();
        for (arm, (_, block)) in arms.iter().enumerate() {
            self.listing.branch(arm == 0, Some(&format!("arm_{place} == {arm}")));
            self.block(block)?;
        }
        self.listing.close();
        Ok(())
    }

    fn choose(&mut self, place: usize, arms: &[(u32, Block)]) -> Result<(), Invalid> {
        self.listing.warn("the controller draws its own random numbers, so its choices are not the bake's");
        self.listing.line(format!("arm_{place} = random()"));
        let (total, mut sum) = (arms.iter().map(|(weight, _)| f64::from(*weight)).sum::<f64>(), 0.0);
        for (arm, (weight, block)) in arms.iter().filter(|(weight, _)| *weight > 0).enumerate() {
            sum += f64::from(*weight);
            let condition = (sum < total).then(|| format!("arm_{place} < {:.6}", sum / total));
            self.listing.branch(arm == 0, condition.as_deref());
            self.block(block)?;
        }
        self.listing.close();
        Ok(())
    }

    fn op(&mut self, [step, index]: [usize; 2], op: &Op) -> Result<(), Invalid> {
        let prop = |prop: &usize| &self.timeline.scenery.props[*prop].it.name;
        match op {
            Op::Moves(list) => return self.moves([self.place, step, index], list),
            Op::ArmRamp { targets, seconds, .. } => self.ramp([self.place, step, index], targets, *seconds),
            Op::Set(levels) => {
                levels
                    .iter()
                    .for_each(|(signal, level)| self.output(&self.script.signals[*signal].name, *level));
            }
            Op::Attach { prop: held, .. } => self.listing.comment(&format!("Attach {}", prop(held))),
            Op::Detach(held) => self.listing.comment(&format!("Detach {}", prop(held))),
            Op::Command { mover, command } => {
                self.command(&self.timeline.scenery.movers[*mover].name, *command)
            }
            Op::Play { cue, .. } => {
                self.leave_out(
                    op,
                    &format!("the animation {:?}", menagerie_model::Named::name(&*cue.animation)),
                );
            }
            Op::MotionFile(cue) => self.leave_out(op, &format!("motion file {}", cue.id)),
            Op::Playlist { .. } => self.leave_out(op, "a playlist"),
            Op::StopPlaylist(_) => self.leave_out(op, "the stop of a playlist"),
            Op::Sound(_) => self.leave_out(op, "a sound"),
            Op::StopSound(_) => self.leave_out(op, "the stop of a sound"),
            Op::StopPattern(_) => self.leave_out(op, "the stop of a pattern"),
            Op::Pattern { .. } => self.leave_out(op, "a fixture's pattern"),
            Op::Ramp { .. } => self.leave_out(op, "a ramp of a creature or a fixture"),
            Op::Offset { .. } => self.leave_out(op, "a path offset"),
            Op::Overlay { .. } => self.leave_out(op, "an overlay"),
        }
        Ok(())
    }

    fn leave_out(&mut self, op: &Op, what: &str) {
        let consequence = if op.reach().any(|figure| *figure == self.robot.id) {
            "; it moved the arm, so the next move may take a path that was never checked"
        } else {
            ""
        };
        self.listing.warn(&format!("{what} is left out, and is not waited for{consequence}"));
    }

    fn output(&mut self, name: &str, level: bool) {
        match self.outputs.write(name, level) {
            Some(line) => self.listing.line(line),
            None => {
                let level = if level { "on" } else { "off" };
                self.listing.warn(&format!("{name:?} has no port in outputs, so it is not turned {level}"));
            }
        }
    }

    fn command(&mut self, mover: &str, command: MoverCommand<f64>) {
        match (command, self.outputs.write(mover, true)) {
            (MoverCommand::Start, _) | (MoverCommand::Advance(_) | MoverCommand::MoveTo(_), None) => {
                self.output(mover, true);
            }
            (MoverCommand::Stop, _) => self.output(mover, false),
            (MoverCommand::SetSpeed(_), _) => {
                self.listing.warn(&format!("a digital output cannot set the speed of {mover:?}"));
            }
            (MoverCommand::Advance(_) | MoverCommand::MoveTo(_), Some(raise)) => {
                self.listing.warn(&format!(
                    "{mover:?} gets only a pulse, so its own controller must know how far to go"
                ));
                self.listing.line(raise);
                self.listing.line("sleep(0.1)");
                self.output(mover, false);
            }
        }
    }
}
