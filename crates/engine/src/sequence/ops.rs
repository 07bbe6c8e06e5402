//! What each op of a step does, and how it is undone when its sequence is stopped.

use std::sync::Arc;

use menagerie_model::{FigureId, Kind, limits};
use menagerie_motion::{Rejection, Trajectory};

use super::program::Program;
use super::tasks::{Lasts, Task};
use super::{Context, Failed, Failure, MoveList, Op, Script, SequenceEvent};
use crate::sources::{End, Layer, MotionFileSource, MoveSource, Scope, SourceId};
use crate::{Halt, Play, Refusal, SessionId, StopScope, TICK_MS, TICK_SECONDS, ticks_in};

impl Context<'_> {
    pub(super) fn fire(&mut self, program: &Program, step: usize, op: usize) -> Result<(), Failure> {
        Refusal::check_room("things that sequences have started", self.tasks.running.len(), limits::TASKS)?;
        self.tasks.fired += 1;
        let (script, id) = (&program.script, self.tasks.fired);
        let due = self.rig.tick + self.own_ticks(&script.steps[step].body.ops()[op]);
        let lasts = match self.perform(program, [step, op]) {
            Err(Failure::Refused(Refusal::FigureStopped(FigureId::Creature(_))))
                if script.kind == Kind::Sequence =>
            {
                // Only the newest lap's loop is to rejoin.
                self.cancel_tasks(|task| {
                    matches!(task.lasts, Lasts::Reset) && task.is_at(script, [step, op])
                });
                Some(Lasts::sitting_out(&script.steps[step].body.ops()[op], due.max(self.rig.tick + 1)))
            }
            lasts => lasts?,
        };
        let Some(lasts) = lasts else { return Ok(()) };
        let mut plan = None;
        if let Lasts::Source(source) = lasts {
            plan = self.sources.get::<MoveSource>(source).map(|it| it.cursor.trajectory.clone());
            self.adopt(source, program);
        }
        self.tell(script, SequenceEvent::Began { task: id, step, op, plan });
        let awaited_by = script.steps[step].body.ops()[op].has_end().then_some(program.entries);
        self.tasks.running.push(Task { id, script: script.clone(), step, op, awaited_by, lasts, due });
        self.retire_if_finished(self.tasks.running.len() - 1).map(drop).map_err(|(.., failure)| failure)
    }

    /// How long an op takes at least, if nothing cuts its source short.
    fn own_ticks(&self, op: &Op) -> u64 {
        match op {
            Op::Play { cue, speed, .. } => {
                let frames = (cue.duration_ms() * 1_000_000).div_ceil(speed.nanoseconds_in(TICK_MS));
                u64::from(cue.wait(self.rig.lead_in)) + frames
            }
            Op::Sound(play) => u64::from(self.rig.lead_in) + play.sound.duration_ms().div_ceil(TICK_MS),
            Op::Ramp { seconds, .. } => (seconds / TICK_SECONDS) as u64,
            Op::MotionFile(cue) => {
                cue.file.times.last().map_or(0, |end| end.unsigned_abs() / (TICK_MS * 1_000_000))
            }
            // These keep their own time.
            Op::Playlist { .. }
            | Op::StopPlaylist(_)
            | Op::StopSound(_)
            | Op::StopPattern(_)
            | Op::Pattern { .. }
            | Op::Moves(_)
            | Op::ArmRamp { .. }
            | Op::Command { .. }
            | Op::Offset { .. }
            | Op::Overlay { .. }
            | Op::Set(_)
            | Op::Attach { .. }
            | Op::Detach(_) => 0,
        }
    }

    /// Makes a new source the program's own, and lets it act in this very tick.
    fn adopt(&mut self, source: SourceId, program: &Program) {
        self.sources.set_owner(source, program.run);
        self.sources.offer_now(source, self.rig);
    }

    /// Gives what is left to wait for, if anything.
    fn perform(&mut self, program: &Program, place: [usize; 2]) -> Result<Option<Lasts>, Failure> {
        let (script, now) = (&program.script, self.rig.tick);
        let op = &script.steps[place[0]].body.ops()[place[1]];
        self.check_is_free(script, op)?;
        let Self { sources, rig, scene, .. } = self;
        let (source, is_trigger) = (|id| Some(Lasts::Source(id)), script.kind == Kind::Trigger);
        Ok(match op {
            &Op::Play { ref cue, speed, looping, .. } => {
                let (session, cue) = (SessionId::from_u64_pair(now, self.tasks.fired), cue.clone());
                let play = Play { session, cue, looping, speed, start_ms: 0, wait: None, interrupt: None };
                source(sources.play(&play, rig)?)
            }
            // Closing time has told playlists to end, and a new one would hold it up.
            Op::Playlist { .. } if program.is_on_last_lap => None,
            Op::Playlist { universe, clips } => {
                let playlist = sources.start_playlist(*universe, clips, program.playlist_seed(), rig)?;
                self.adopt(playlist, program);
                // The task is over at once. Its events tell the show of the change.
                Some(Lasts::Until(now))
            }
            Op::StopPlaylist(stop) => {
                sources.stop_playlists(stop, rig.stops.counter.raise(), rig);
                Some(Lasts::Until(now))
            }
            // A stop has come while the trigger's actions were being prepared. It voids only what it names.
            Op::Sound(play) if is_trigger && play.check_start(rig, program.asked_at).is_err() => None,
            Op::Pattern { fixture, cue, .. }
                if is_trigger && rig.check_pattern_start(fixture, cue, program.asked_at).is_err() =>
            {
                None
            }
            Op::Sound(play) if play.looping => {
                // A trigger that starts its scene over must not start the music over.
                let owner = (!is_trigger).then_some(program.run);
                if !sources.join_loop(play, owner, rig) {
                    let id = sources.play_sound(play, rig)?;
                    sources.set_owner(id, owner);
                    sources.offer_now(id, rig);
                }
                Some(Lasts::Until(now))
            }
            Op::Sound(play) => source(sources.play_sound(play, rig)?),
            Op::StopSound(stop) => {
                sources.stop_sounds(stop, rig.stops.counter.raise(), rig);
                Some(Lasts::Until(now))
            }
            Op::StopPattern(stop) => {
                sources.stop_pattern(stop, rig.stops.counter.raise(), rig);
                None
            }
            Op::MotionFile(cue) => {
                let id = rig.new_source_id(Layer::Foreground);
                source(sources.start_motion_file(id, MotionFileSource::new(cue.clone()), rig)?)
            }
            Op::ArmRamp { robot, targets, seconds } => {
                source(sources.start_arm_ramp(robot, targets, *seconds, rig)?)
            }
            Op::Ramp { figure, universe, targets, layout, seconds } => {
                source(sources.start_ramp((figure, *universe), (targets, layout), *seconds, rig)?)
            }
            Op::Moves(list) => Some(self.start_moves(script, place, list)?),
            Op::Pattern { fixture, cue, stop_after_ms } => {
                if let Some(pattern) = sources.show_pattern(fixture, cue, *stop_after_ms, rig)? {
                    self.adopt(pattern, program);
                }
                let held_until = (cue.hold_ms > 0).then(|| cue.fade_in_ms.saturating_add(cue.hold_ms));
                let release_ms = held_until.into_iter().chain(*stop_after_ms).min();
                release_ms
                    .map(|ms| Lasts::Until(now + u64::from(ticks_in(ms.saturating_add(cue.fade_out_ms)))))
            }
            Op::Command { mover, command } => {
                scene.command(*mover, *command);
                scene.write_signals(rig);
                op.has_end().then_some(Lasts::Mover(*mover))
            }
            Op::Set(levels) => {
                for (signal, level) in levels {
                    rig.write_signal(program.places[*signal], *level);
                }
                None
            }
            Op::Offset { robot, change } => {
                if rig.arms.existing(robot)?.request_offset(change)? {
                    rig.stops.record_now(StopScope::Queue(robot.clone()));
                    sources.end(Scope::Robot(robot), End::RobotLost(Halt::Asked), rig);
                    self.cancel_tasks(|task| task.op().targets().has_robot(robot));
                }
                None
            }
            Op::Overlay { creature, cue } => {
                rig.set_overlay(creature, cue.as_ref(), Some(program.run));
                None
            }
            Op::Attach { prop, robot, link } => {
                scene.attach(*prop, *robot, *link, &rig.arms).map(|()| None)?
            }
            Op::Detach(prop) => scene.detach(*prop).map(|()| None)?,
        })
    }

    /// Undoes what an op of a run may have left behind, other than its source.
    pub(super) fn undo(&mut self, op: &Op, run: SourceId) {
        match op {
            Op::Overlay { creature, .. } => self.rig.clear_overlay_of(creature, run),
            Op::Offset { robot, .. } => {
                if let Some(arm) = self.rig.arms.get_mut(robot) {
                    arm.end_offset();
                }
            }
            Op::Command { mover, .. } => self.scene.movers[*mover].goal = None,
            Op::Play { .. }
            | Op::Playlist { .. }
            | Op::StopPlaylist(_)
            | Op::StopSound(_)
            | Op::StopPattern(_)
            | Op::Sound(_)
            | Op::Pattern { .. }
            | Op::MotionFile(_)
            | Op::Moves(_)
            | Op::ArmRamp { .. }
            | Op::Ramp { .. }
            | Op::Set(_)
            | Op::Attach { .. }
            | Op::Detach(_) => {}
        }
    }

    /// Only ramps on different joints may share a robot. Any other figure's joint takes one ramp of each sequence at a
    /// time, and follows the newest.
    fn check_is_free(&self, script: &Arc<Script>, op: &Op) -> Result<(), Failure> {
        fn overlap<J: PartialEq>(ours: &[(J, f64)], theirs: &[(J, f64)]) -> bool {
            ours.iter().any(|(joint, _)| theirs.iter().any(|(other, _)| joint == other))
        }
        let clashes = |task: &&Task| match (op, task.op()) {
            (Op::ArmRamp { robot, targets, .. }, Op::ArmRamp { robot: theirs, targets: others, .. }) => {
                robot.id == theirs.id && overlap(targets, others)
            }
            (
                Op::Ramp { figure, universe, targets, .. },
                Op::Ramp { figure: theirs, universe: there, targets: others, .. },
            ) => {
                Arc::ptr_eq(script, &task.script)
                    && (figure, universe) == (theirs, there)
                    && overlap(targets, others)
            }
            (_, other) => other.robots().any(|robot| op.targets().has_robot(&robot.id)),
        };
        let Some(task) = self.tasks.iter().find(clashes) else { return Ok(()) };
        let step = &task.script.steps[task.step].name;
        Err(Failure::Other(format!("it moves a joint that step {step:?} is still driving")))
    }

    fn start_moves(
        &mut self,
        script: &Arc<Script>,
        place: [usize; 2],
        list: &MoveList,
    ) -> Result<Lasts, Failure> {
        let start = self.rig.arms.ready(&list.robot)?.intended_on_path();
        let known =
            list.foreseen.iter().chain(self.tasks.late_plans(script, place)).find(|it| it.at(0.0) == start);
        let plan = match known.cloned() {
            Some(plan) => plan,
            // A bake's clock waits for the plan.
            None if self.rig.config.is_rehearsal => {
                let plan = list.plan(&start).map_err(Failure::Rejected)?;
                self.tasks.keep_plan(script, place, &plan, self.rig);
                plan
            }
            None => {
                let (task, [step, op]) = (self.tasks.fired, place);
                self.tell(script, SequenceEvent::NeedsPlan { task, step, op, start: Box::new(start) });
                return Ok(Lasts::Planning);
            }
        };
        Ok(Lasts::Source(self.sources.start_move(&list.robot, plan, self.rig)))
    }

    pub(super) fn deliver_plan(
        &mut self,
        id: u64,
        plan: &Result<Arc<Trajectory>, Rejection>,
    ) -> Result<(), Failed> {
        let Some(task) = self.tasks.running.iter_mut().find(|task| task.id == id) else { return Ok(()) };
        let (script, place) = (task.script.clone(), [task.step, task.op]);
        let plan =
            plan.as_ref().map_err(|why| (script.clone(), task.step, Failure::Rejected(why.clone())))?;
        if let Op::Moves(list) = task.op() {
            task.lasts = Lasts::Source(self.sources.start_move(&list.robot, plan.clone(), self.rig));
        }
        self.tasks.keep_plan(&script, place, plan, self.rig);
        Ok(())
    }
}
