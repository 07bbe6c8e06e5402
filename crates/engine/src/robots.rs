//! The engine's commands for robots, and what passes between them and their links.

use std::sync::Arc;

use menagerie_model::{Demand, Feedback, FigureId, Joints, Mechanism, Offset, PathOffset, Trouble};

use super::arm::{Arm, Unfit};
use super::holder::Layer;
use super::queue::Queue;
use super::view::HeldBy;
use super::{Engine, Event, Halt, QueueView, Refusal};

pub struct RobotView {
    pub mechanism: Arc<Mechanism>,
    pub joints: Joints,
    /// Without its offset: where it is, and about where it could stop.
    pub on_path: Joints,
    pub rest_on_path: Joints,
    pub moving_on_path: bool,
    pub queue: QueueView,
    pub offset: PathOffset,
    /// After the filter, with whether it was clipped.
    pub applied: (Offset, bool),
    pub feedback: Feedback,
    pub fitness: Result<(), Unfit>,
    pub trouble: Option<Trouble>,
    pub moving: bool,
    pub engaged: bool,
    pub homing: bool,
    pub held_by: HeldBy,
}

impl Engine {
    /// Adds or replaces a robot. What was checked against its old self ends.
    pub fn cast_robot(&mut self, mechanism: Arc<Mechanism>) {
        if self.stage.arms.get(&mechanism.id).is_none_or(|arm| *arm.mechanism() != mechanism) {
            self.queues.entry(mechanism.id.clone()).or_default();
            self.end_sources_of(&mechanism.id, Halt::Asked);
            self.stage.arms.cast(mechanism, self.is_rehearsal);
            self.stage.change_latch(|_| ());
        }
    }

    pub fn dismiss_robot(&mut self, robot: &FigureId) {
        self.end_sources_of(robot, Halt::Asked);
        self.queues.remove(robot);
        self.stage.arms.dismiss(robot);
        self.reset(Some(robot));
    }

    /// Ends what moves it. Then it goes to its `home`, or its controller homes it.
    pub fn home(&mut self, robot: &FigureId) -> Result<(), Refusal> {
        let arm = self.stage.arms.get_mut(robot).ok_or_else(|| Refusal::NoSuchFigure(robot.clone()))?;
        let homes_itself = arm.mechanism().link.homes_itself();
        match arm.fitness() {
            Ok(()) | Err(Unfit::NotHomed | Unfit::Homing) if homes_itself => arm.ask_for_homing(),
            Ok(()) => {}
            Err(why) => return Err(Refusal::Unfit(arm.mechanism().clone(), why)),
        }
        arm.end_offset();
        self.end_sources_of(robot, Halt::Asked);
        if !homes_itself {
            self.going_home.push((robot.clone(), self.stage.new_holder(Layer::Foreground)));
        }
        Ok(())
    }

    /// For a scenario, before the first tick.
    pub fn place_robot(&mut self, robot: &FigureId, joints: Joints) {
        self.stage.arms.get_mut(robot).into_iter().for_each(|arm| arm.place(joints));
    }

    /// Every robot's joints, by id.
    pub fn positions(&self) -> impl Iterator<Item = &Joints> {
        self.stage.arms.iter().map(Arm::position)
    }

    /// To be called before a step, with the latest from the robot's link.
    pub fn sense(&mut self, robot: &FigureId, feedback: Feedback) {
        self.stage.arms.get_mut(robot).into_iter().for_each(|arm| arm.sense(feedback));
    }

    /// What to send to the robot's link, as of the last step.
    pub fn demand(&self, robot: &FigureId) -> Option<Demand> {
        self.stage.arms.get(robot).map(Arm::demand)
    }

    pub fn robots(&self) -> Vec<RobotView> {
        let view = |arm: &Arm| {
            let is_going_home = self.going_home.iter().any(|(robot, _)| *robot == arm.mechanism().id);
            RobotView {
                mechanism: arm.mechanism().clone(),
                joints: *arm.position(),
                on_path: *arm.position_on_path(),
                rest_on_path: arm.rest_on_path(0.0),
                moving_on_path: arm.is_moving_on_path(),
                queue: self.queues.get(&arm.mechanism().id).unwrap_or(&Queue::default()).view(),
                offset: arm.offset().settings,
                applied: arm.offset().applied(),
                feedback: arm.feedback(),
                fitness: arm.fitness(),
                trouble: arm.trouble(),
                moving: arm.is_moving(),
                engaged: arm.is_engaged(),
                homing: arm.is_homing() || is_going_home,
                held_by: if arm.is_frozen() {
                    HeldBy::Stop
                } else {
                    // What is left is a sequence's own move.
                    match self.source_of(arm.holder()) {
                        HeldBy::Nobody if arm.holder().is_some() => HeldBy::Move,
                        source => source,
                    }
                },
            }
        };
        self.stage.arms.iter().map(view).collect()
    }

    pub(super) fn end_sources_of(&mut self, robot: &FigureId, why: Halt) {
        self.end_sequences(Some((robot, why)));
        self.queues.get_mut(robot).into_iter().for_each(|queue| queue.flush(why, &mut self.stage.events));
        self.playbacks.end_those_moving(robot, &mut self.stage);
        self.going_home.retain(|(other, _)| other != robot);
        if self.player.moves(robot) {
            self.player.stop(&mut self.stage);
        }
    }

    /// Latches each robot with which something has gone wrong.
    pub(super) fn check_robots(&mut self, elapsed: u64) {
        let troubled = |arm: &mut Arm| Some((arm.check(elapsed)?, arm.mechanism().clone()));
        for (trouble, mechanism) in self.stage.arms.iter_mut().filter_map(troubled).collect::<Vec<_>>() {
            self.latch_robot(mechanism, trouble);
        }
    }

    pub fn set_remote(&mut self, robot: &FigureId, is_remote: bool) {
        self.stage.arms.get_mut(robot).into_iter().for_each(|arm| arm.set_remote(is_remote));
    }

    /// After a crash or a takeover nobody knows what has become of them.
    pub fn latch_robots(&mut self, trouble: Trouble) {
        let free = self
            .stage
            .arms
            .iter()
            .filter(|arm| arm.fitness() != Err(Unfit::Remote))
            .map(Arm::mechanism)
            .filter(|robot| !self.latch().figures.contains(&robot.id));
        for robot in free.cloned().collect::<Vec<_>>() {
            self.latch_robot(robot, trouble);
        }
    }

    pub fn latch_robot(&mut self, mechanism: Arc<Mechanism>, trouble: Trouble) {
        self.stop(Some(&mechanism.id));
        self.stage.arms.get_mut(&mechanism.id).into_iter().for_each(|arm| arm.blame(trouble));
        self.stage.events.push_back(Event::Latched(mechanism, trouble));
    }

    /// It comes after playbacks and the player, and gives way for good to any newer one.
    pub(super) fn lead_home(&mut self) {
        self.going_home.retain(|(robot, holder)| {
            self.stage.arms.claim(robot, *holder).is_some_and(|arm| !arm.reach(&arm.mechanism().home.clone()))
        });
    }
}
