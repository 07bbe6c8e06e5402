//! Firing deeds, and keeping those that take time going.

use std::collections::VecDeque;
use std::sync::Arc;

use menagerie_model::{FigureId, Joints, limits};
use menagerie_motion::{Rejection, Trajectory};

use super::happening::{Failure, Happening};
use super::program::Program;
use super::script::{Deed, MoveList, Script};
use super::task::{ArmRamps, SharedRamp, Task, Work};
use crate::arm::Course;
use crate::holder::Layer;
use crate::player::Player;
use crate::{Engine, Event, Play, Refusal, SessionId, ticks_in};

/// Plans that were not foreseen are kept for the next lap, up to this many.
const LEARNED: usize = 256;

#[derive(Default)]
pub struct Tasks {
    running: Vec<Task>,
    ramps: ArmRamps,
    started: u64,
    learned: VecDeque<(Arc<Script>, [usize; 2], Arc<Trajectory>)>,
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn is_awaited_by(&self, program: &Program) -> bool {
        self.running.iter().any(|task| {
            task.awaited_by == Some(program.entries) && Arc::ptr_eq(&task.script, &program.script)
        })
    }

    pub fn has_any_of(&self, script: &Arc<Script>) -> bool {
        self.running.iter().any(|task| Arc::ptr_eq(&task.script, script))
    }

    pub fn has_any_that_ends(&self) -> bool {
        self.running.iter().any(|task| task.awaited_by.is_some())
    }

    pub fn moves_robot(&self, robot: &FigureId) -> bool {
        self.running.iter().any(|task| task.deed().moves_robot(robot))
    }

    pub fn claim(&self, engine: &mut Engine) {
        self.running.iter().for_each(|task| task.claim(&self.ramps, engine));
    }

    /// Gives the script and the step of one that has failed.
    pub fn advance(&mut self, elapsed: u64, engine: &mut Engine) -> Option<(Arc<Script>, usize, Failure)> {
        let (mut index, mut failed) = (0, None);
        while let Some(task) = self.running.get_mut(index) {
            match task.advance(elapsed, &mut self.ramps, engine) {
                Ok(true) => index += 1,
                Ok(false) => self.running.remove(index).retire(engine),
                // Others that fail in this tick do so again in the next.
                Err(failure) => {
                    (index, failed) =
                        (index + 1, failed.or_else(|| Some((task.script.clone(), task.step, failure))))
                }
            }
        }
        failed
    }

    pub fn cancel_where(&mut self, engine: &mut Engine, is_cancelled: impl Fn(&Task) -> bool) {
        for mut task in self.running.extract_if(.., |task| is_cancelled(task)) {
            task.cancel(engine);
            task.retire(engine);
        }
    }

    pub fn forget_plans_of(&mut self, script: &Script, engine: &mut Engine) {
        while let Some(index) = self.learned.iter().position(|(other, ..)| other.id == script.id) {
            self.forget_plan(index, engine);
        }
    }

    fn forget_plan(&mut self, index: usize, engine: &mut Engine) {
        if let Some((script, _, plan)) = self.learned.remove(index) {
            engine.stage.events.extend([Event::Spent(script), Event::Spent(plan)]);
        }
    }

    pub fn fire(
        &mut self,
        program: &Program,
        step: usize,
        deed: usize,
        engine: &mut Engine,
    ) -> Result<(), Failure> {
        Refusal::check_room("things that sequences have started", self.running.len(), limits::TASKS)?;
        self.started += 1;
        let (script, id) = (&program.script, self.started);
        let Some(work) = self.start(program, [step, deed], engine)? else { return Ok(()) };
        let plan = if let Work::Course(_, course) = &work { Some(course.trajectory.clone()) } else { None };
        engine.tell(script, Happening::Began { task: id, step, deed, plan });
        let mut task = Task {
            id,
            script: script.clone(),
            step,
            deed,
            awaited_by: script.steps[step].body.deeds()[deed].has_end().then_some(program.entries),
            work,
        };
        if task.advance(0, &mut self.ramps, engine)? {
            self.running.push(task)
        } else {
            task.retire(engine)
        }
        Ok(())
    }

    /// Gives what is left to do, if anything.
    fn start(
        &mut self,
        program: &Program,
        place: [usize; 2],
        engine: &mut Engine,
    ) -> Result<Option<Work>, Failure> {
        let (script, now) = (&program.script, engine.tick);
        let deed = &script.steps[place[0]].body.deeds()[place[1]];
        self.check_is_free(script, deed)?;
        let prop_failure = |engine: &Engine, prop: usize, cause| {
            Failure::Other(format!("the prop {:?} {cause}", engine.floor.scenery.props[prop].it.name))
        };
        match deed {
            Deed::Play { cue, speed, looping } => {
                let session = SessionId::from_u64_pair(now, self.started);
                engine.play_at_once(&Play {
                    session,
                    cue: cue.clone(),
                    looping: *looping,
                    speed: *speed,
                    start_ms: 0,
                    wait: None,
                    interrupt: None,
                })?;
                return Ok(Some(Work::Playback(session)));
            }
            Deed::Playlist { universe, clips } => {
                engine.start_playlist(*universe, clips, script.seed)?;
                engine.offer_newest_of(Layer::Playlist);
                return Ok(Some(Work::Timer(u64::MAX, None)));
            }
            Deed::Sound(sound) => {
                let ticks = engine.lead_in + ticks_in(u32::try_from(sound.duration_ms).unwrap_or(u32::MAX));
                return Ok(Some(Work::Timer(
                    now + u64::from(ticks),
                    Some(engine.start_sound(sound.clone(), false, 0)?),
                )));
            }
            Deed::Look { fixture, look, stop_after_ms } => {
                engine.lamps.show(fixture, look, *stop_after_ms, Some(program.mark), &mut engine.stage)?;
                engine.lamps.offer_new(fixture, &mut engine.stage);
                let release = [
                    (look.hold_ms > 0).then(|| look.fade_in_ms.saturating_add(look.hold_ms)),
                    *stop_after_ms,
                ]
                .into_iter()
                .flatten()
                .min();
                return Ok(release.map(|release| {
                    Work::Timer(now + u64::from(ticks_in(release.saturating_add(look.fade_out_ms))), None)
                }));
            }
            Deed::MotionFile(cue) => {
                return Ok(Some(Work::MotionFile(Box::new(Player::playing(
                    cue.clone(),
                    &mut engine.stage,
                )?))));
            }
            Deed::Moves(list) => return self.start_moves(script, place, list, engine).map(Some),
            Deed::ArmRamp { robot, targets, .. } => {
                let present = engine.start_of(robot)?;
                if !self.moves_robot(&robot.id) {
                    let holder = engine.stage.new_holder(Layer::Foreground);
                    let span =
                        [0, 1].map(|end| robot.axes.iter().map(|axis| [axis.min, axis.max][end]).collect());
                    self.ramps.insert(robot.id.clone(), SharedRamp { holder, target: present, span });
                }
                return Ok(Some(Work::ArmRamp(
                    targets.iter().map(|(joint, _)| self.ramps[&robot.id].target[*joint]).collect(),
                    0,
                )));
            }
            Deed::Ramp { figure, universe, targets, .. } => {
                engine.stage.latch().check([figure].into_iter())?;
                let key = engine.stage.enter(figure, *universe)?;
                let from = targets
                    .iter()
                    .map(|(slot, to)| {
                        engine.stage.actor(key).and_then(|actor| actor.target_of(*slot)).unwrap_or(*to)
                    })
                    .collect();
                return Ok(Some(Work::Ramp(from, 0, engine.stage.new_holder(Layer::Foreground), key)));
            }
            Deed::Command { mover, command } => {
                engine.floor.command(*mover, *command);
                engine.read_floor();
                return Ok(deed.has_end().then_some(Work::Mover(*mover)));
            }
            Deed::Set(levels) => levels.iter().for_each(|(signal, level)| {
                engine.signals.write(program.places[*signal], *level, now, &mut engine.stage.events)
            }),
            Deed::Offset { robot, change } => {
                if change.enabled == Some(false)
                    && engine.stage.arms.get(robot).is_some_and(|arm| arm.has_offset())
                {
                    self.cancel_where(engine, |task| task.deed().moves_robot(robot));
                }
                engine.change_offset(robot, change)?;
            }
            Deed::Overlay { creature, sway } => {
                engine.set_overlay(creature, sway.as_ref());
                engine.overlay_owners.insert(creature.clone(), program.mark);
            }
            Deed::Attach { prop, robot, link } => {
                engine
                    .floor
                    .attach(*prop, *robot, *link, &engine.stage.arms)
                    .map_err(|cause| prop_failure(engine, *prop, cause))?;
            }
            Deed::Detach(prop) => drop(
                engine.floor.props[*prop]
                    .grip
                    .take()
                    .ok_or_else(|| prop_failure(engine, *prop, "is not held"))?,
            ),
        }
        Ok(None)
    }

    /// Only ramps on different joints may share a robot. Any other figure's joint takes one ramp of each sequence at a
    /// time, and follows the newest.
    fn check_is_free(&self, script: &Arc<Script>, deed: &Deed) -> Result<(), Failure> {
        let clashes = |task: &&Task| match (deed, task.deed()) {
            (Deed::ArmRamp { robot, targets, .. }, Deed::ArmRamp { robot: theirs, targets: others, .. }) => {
                robot.id == theirs.id
                    && targets.iter().any(|(joint, _)| others.iter().any(|(other, _)| joint == other))
            }
            (
                Deed::Ramp { figure, universe, targets, .. },
                Deed::Ramp { figure: theirs, universe: there, targets: others, .. },
            ) => {
                Arc::ptr_eq(script, &task.script)
                    && (figure, universe) == (theirs, there)
                    && targets.iter().any(|(slot, _)| others.iter().any(|(other, _)| slot == other))
            }
            (_, other) => other.robots().any(|robot| deed.moves_robot(&robot.id)),
        };
        let busy = self.running.iter().find(clashes);
        busy.map_or(Ok(()), |task| {
            Err(Failure::Other(format!(
                "it moves a joint that step {:?} is still driving",
                task.script.steps[task.step].name
            )))
        })
    }

    fn start_moves(
        &mut self,
        script: &Arc<Script>,
        place: [usize; 2],
        list: &MoveList,
        engine: &mut Engine,
    ) -> Result<Work, Failure> {
        let start = engine.start_of(&list.robot)?;
        let learned = self
            .learned
            .iter()
            .filter(|(other, at, _)| *at == place && Arc::ptr_eq(other, script))
            .map(|(.., plan)| plan);
        let plan = match list.foreseen.iter().chain(learned).find(|plan| plan.at(0.0) == start) {
            Some(plan) => plan.clone(),
            // A rehearsal's clock waits for it.
            None if engine.is_rehearsal => {
                self.learn(script, place, list.plan(&start).map_err(Failure::Rejected)?, engine)
            }
            None => {
                engine.tell(
                    script,
                    Happening::NeedsPlan {
                        task: self.started,
                        step: place[0],
                        deed: place[1],
                        start: Box::<Joints>::new(start),
                    },
                );
                return Ok(Work::AwaitingPlan);
            }
        };
        Ok(course(plan, engine))
    }

    fn learn(
        &mut self,
        script: &Arc<Script>,
        place: [usize; 2],
        plan: Arc<Trajectory>,
        engine: &mut Engine,
    ) -> Arc<Trajectory> {
        if self.learned.len() == LEARNED {
            self.forget_plan(0, engine);
        }
        self.learned.push_back((script.clone(), place, plan.clone()));
        plan
    }

    /// Gives the script and the step, if the move has been refused.
    pub fn deliver_plan(
        &mut self,
        id: u64,
        plan: &Result<Arc<Trajectory>, Rejection>,
        engine: &mut Engine,
    ) -> Option<(Arc<Script>, usize, Failure)> {
        let index = self.running.iter().position(|task| task.id == id)?;
        let (script, place) =
            (self.running[index].script.clone(), [self.running[index].step, self.running[index].deed]);
        match plan {
            Ok(plan) => {
                self.running[index].work = course(self.learn(&script, place, plan.clone(), engine), engine)
            }
            Err(rejection) => return Some((script, place[0], Failure::Rejected(rejection.clone()))),
        }
        None
    }
}

fn course(trajectory: Arc<Trajectory>, engine: &mut Engine) -> Work {
    Work::Course(
        engine.stage.new_holder(Layer::Foreground),
        Course { trajectory, lap_ns: None, time_ns: 0, stride_ns: 0 },
    )
}
