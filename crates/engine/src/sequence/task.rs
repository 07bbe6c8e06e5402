//! A deed that takes time. It may outlast its step, and its sequence.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_model::{FigureId, Joints, Speed};

use super::happening::Failure;
use super::script::{Deed, Script};
use crate::actor::ActorKey;
use crate::arm::Course;
use crate::holder::Holder;
use crate::player::Player;
use crate::playhead::stride;
use crate::{Engine, Event, SessionId, TICK_SECONDS};

pub struct Task {
    pub id: u64,
    pub script: Arc<Script>,
    pub step: usize,
    pub deed: usize,
    /// The program's entry that waits for it. One that has no end is not waited for.
    pub awaited_by: Option<u64>,
    pub work: Work,
}

pub enum Work {
    Playback(SessionId),
    /// Until this tick: a sound, with its voice, or a pattern.
    Timer(u64, Option<Holder>),
    MotionFile(Box<Player>),
    AwaitingPlan,
    Course(Holder, Course),
    /// From these positions, for this many ticks so far.
    ArmRamp(Vec<f64>, u64),
    Ramp(Vec<f64>, u64, Holder, ActorKey),
    Mover(usize),
}

/// An arm is held whole, so ramps on its different joints share one claim and one target.
pub type ArmRamps = BTreeMap<FigureId, SharedRamp>;

pub struct SharedRamp {
    pub holder: Holder,
    pub target: Joints,
    /// What each joint keeps within. One that cannot keep up must still not pass its goal.
    pub span: [Joints; 2],
}

/// 3u² − 2u³, and whether it is over.
fn ease(ticks: u64, seconds: f64) -> (f64, bool) {
    let share = ticks as f64 * TICK_SECONDS / seconds;
    if share >= 1.0 - 1e-9 { (1.0, true) } else { (share * share * (3.0 - 2.0 * share), false) }
}

impl Task {
    pub fn deed(&self) -> &Deed {
        &self.script.steps[self.step].body.deeds()[self.deed]
    }

    pub fn claim(&self, ramps: &ArmRamps, engine: &mut Engine) {
        match (&self.work, self.deed()) {
            (Work::MotionFile(player), _) => player.claim(&mut engine.stage),
            (Work::Course(holder, _), Deed::Moves(list)) => {
                engine.stage.arms.claim(&list.robot.id, *holder);
            }
            (_, Deed::ArmRamp { robot, .. }) => {
                if let Some(SharedRamp { holder, .. }) = ramps.get(&robot.id) {
                    engine.stage.arms.claim(&robot.id, *holder);
                }
            }
            _ => {}
        }
    }

    /// Offers this tick's values, and says whether it goes on. `elapsed` is 0 in the tick in which it starts.
    pub fn advance(
        &mut self,
        elapsed: u64,
        ramps: &mut ArmRamps,
        engine: &mut Engine,
    ) -> Result<bool, Failure> {
        let taken = |name: &str| Failure::Other(format!("another source took {name}"));
        Ok(match (&mut self.work, &self.script.steps[self.step].body.deeds()[self.deed]) {
            (Work::Playback(session), _) => {
                engine.playbacks.iter().any(|playback| playback.session() == Some(*session))
            }
            (Work::Timer(end, _), _) => engine.tick < *end,
            (Work::Mover(mover), _) => engine.floor.movers[*mover].goal.is_some(),
            (Work::MotionFile(player), _) => {
                player.offer(elapsed, &mut engine.stage);
                player.holder().is_some()
            }
            (Work::Course(holder, course), Deed::Moves(list)) => {
                let arm = engine
                    .stage
                    .arms
                    .claim(&list.robot.id, *holder)
                    .ok_or_else(|| taken(&list.robot.name))?;
                if arm.is_with(*holder) {
                    course.advance(arm.pace(course, stride(Speed::NORMAL)));
                } else if !arm.reach(&course.pose()) {
                    return Ok(true);
                }
                arm.follow(course.clone());
                (course.time_ns as f64) < (course.trajectory.seconds() - 1e-9) * 1e9
            }
            (Work::ArmRamp(from, ticks), Deed::ArmRamp { robot, targets, seconds }) => {
                *ticks += elapsed.min(1);
                let (SharedRamp { holder, target, span }, (share, is_over)) =
                    (ramps.get_mut(&robot.id).ok_or_else(|| taken(&robot.name))?, ease(*ticks, *seconds));
                targets
                    .iter()
                    .zip(from)
                    .for_each(|((joint, to), from)| target[*joint] = *to + (1.0 - share) * (*from - to));
                let arm = engine.stage.arms.claim(&robot.id, *holder).ok_or_else(|| taken(&robot.name))?;
                for &(joint, to) in targets {
                    let axis = &robot.axes[joint];
                    (span[0][joint], span[1][joint]) = (axis.min, axis.max);
                    span[usize::from(to >= arm.position_on_path()[joint])][joint] = to;
                }
                arm.chase(*target, *span);
                !is_over || !targets.iter().all(|(joint, _)| arm.can_rest_joint_at(*joint, target[*joint]))
            }
            (Work::Ramp(from, ticks, holder, actor), Deed::Ramp { targets, seconds, .. }) => {
                *ticks += elapsed;
                let ((share, is_over), Some(actor)) =
                    (ease(*ticks, *seconds), engine.stage.actor_mut(*actor))
                else {
                    return Ok(false);
                };
                let value =
                    |index: usize| targets[index].1 + (1.0 - share) * (from[index] - targets[index].1);
                actor.offer(*holder, 0, |joint| {
                    targets.iter().position(|(slot, _)| *slot == joint.slot).map(value)
                });
                let is_over = is_over && !actor.lags_behind(*holder);
                if is_over {
                    actor.finish(*holder);
                }
                !is_over && !actor.is_frozen()
            }
            _ => true,
        })
    }

    /// Ends it before its time.
    pub fn cancel(&mut self, engine: &mut Engine) {
        match &mut self.work {
            Work::Playback(session) => drop(engine.end(*session)),
            Work::Timer(_, Some(voice)) => engine.sounds.end_those_of(*voice),
            Work::MotionFile(player) => player.stop(&mut engine.stage),
            Work::Mover(mover) => engine.floor.movers[*mover].goal = None,
            _ => {}
        }
    }

    /// Hands back what may be large.
    pub fn retire(self, engine: &mut Engine) {
        if let Work::Course(_, course) = self.work {
            engine.stage.events.push_back(Event::Spent(course.trajectory));
        }
        let (tick, over) = (engine.tick, super::Happening::Over { task: self.id });
        engine.stage.events.push_back(Event::Sequence(self.script, tick, over));
    }
}
