//! The engine's commands for planned moves and path offsets, and the watch that it keeps for collisions.

use std::sync::Arc;

use menagerie_model::{FigureId, OffsetChange, Speed, Trouble};
use menagerie_motion::{Lookout, World};

use super::arm::{Arm, OffsetFault, Unfit};
use super::holder::Layer;
use super::queue::{Halt, Queue, Submission};
use super::{Engine, Event, Refusal};

impl Engine {
    /// Gives back the old one.
    pub fn set_world(&mut self, world: Arc<World>) -> Arc<World> {
        std::mem::replace(&mut self.lookout, Lookout::new(world)).world().clone()
    }

    /// False if the queue has moved on, and the move must be planned again.
    pub fn enqueue(&mut self, submission: &Submission) -> Result<bool, Refusal> {
        let mechanism = &submission.plan.mechanism;
        self.stage.arms.check([mechanism].into_iter())?;
        let holder = self.stage.new_holder(Layer::Foreground);
        Ok(self
            .queues
            .get_mut(&mechanism.id)
            .is_some_and(|queue| queue.accept(submission, holder, &mut self.stage.events)))
    }

    /// Empties the queue, and ends an offset that would keep the arm moving. It latches nothing.
    pub fn stop_queue(&mut self, robot: &FigureId) {
        if self.stage.arms.get_mut(robot).is_some_and(|arm| arm.offset().is_changing() && arm.end_offset()) {
            return self.end_sources_of(robot, Halt::Asked);
        }
        self.going_home.retain(|(other, _)| other != robot);
        self.queues
            .get_mut(robot)
            .into_iter()
            .for_each(|queue| queue.flush(Halt::Asked, &mut self.stage.events));
    }

    pub fn pace_queue(&mut self, robot: &FigureId, paused: Option<bool>, speed: Option<Speed>) {
        if let Some(Queue { paused: is_paused, speed: present, .. }) = self.queues.get_mut(robot) {
            (*is_paused, *present) = (paused.unwrap_or(*is_paused), speed.unwrap_or(*present));
        }
    }

    /// Disabling a running offset also ends whatever moves the arm.
    pub fn change_offset(&mut self, robot: &FigureId, change: &OffsetChange) -> Result<(), Refusal> {
        let arm = self.stage.arms.get_mut(robot).ok_or_else(|| Refusal::NoSuchFigure(robot.clone()))?;
        if change.enabled == Some(true) {
            // An offset that kept it moving would keep an edit from taking effect.
            let settled = if arm.is_being_edited() && arm.is_moving() { Err(Unfit::Changed) } else { Ok(()) };
            arm.fitness().and(settled).map_err(|why| Refusal::Unfit(arm.mechanism().clone(), why))?;
        }
        if change.enabled == Some(false) && arm.end_offset() {
            self.end_sources_of(robot, Halt::Asked);
        }
        self.stage.arms.get_mut(robot).into_iter().for_each(|arm| arm.change_offset(change));
        Ok(())
    }

    /// It never enables an offset, nor waits for one to be enabled.
    pub fn stream_offset(&mut self, robot: &FigureId, change: &OffsetChange) {
        self.stage
            .arms
            .get_mut(robot)
            .filter(|arm| arm.has_offset())
            .into_iter()
            .for_each(|arm| arm.change_offset(change));
    }

    pub(super) fn claim_for_queues(&mut self) {
        for (robot, queue) in &self.queues {
            queue.holder().and_then(|holder| self.stage.arms.claim(robot, holder));
        }
    }

    pub(super) fn lead_queues(&mut self) {
        for (robot, queue) in &mut self.queues {
            self.stage
                .arms
                .get_mut(robot)
                .into_iter()
                .for_each(|arm| queue.lead(arm, &mut self.stage.events));
        }
    }

    /// After a step. What was clear when it was planned may not be now: arms move, and obstacles are added.
    pub(super) fn guard_arms(&mut self) {
        let (arms, lookout) = (&self.stage.arms, &mut self.lookout);
        let is_driven = |arm: &Arm| (arm.holder().is_some() || arm.has_offset()) && arm.is_moving();
        if arms.iter().any(is_driven) {
            lookout.observe(|robot, braking| {
                arms.get(robot)
                    .filter(|arm| arm.is_located())
                    .map(|arm| arm.foresee_braking(braking))
                    .is_some()
            });
        }
        let mut halts = Vec::new();
        for arm in arms.iter() {
            let threat = is_driven(arm).then(|| lookout.threat(arm.mechanism(), arm.is_on_vetted_path()));
            let halt = match (arm.offset_fault(), threat.flatten()) {
                (Some(fault), _) => Halt::Offset(fault),
                (None, Some(pair)) if arm.has_offset() => Halt::Offset(OffsetFault::Collision(pair)),
                (None, Some(pair)) => Halt::Collision(pair),
                (None, None) => continue,
            };
            halts.push((arm.mechanism().clone(), arm.holder(), halt));
        }
        for (mechanism, holder, halt) in halts {
            let robot = &mechanism.id;
            // Whoever queued a move hears that it failed. Any other source might try again for ever.
            let latches = matches!(halt, Halt::Collision(_))
                && self.queues.get(robot).and_then(Queue::holder) != holder;
            self.stage.events.push_back(Event::Halted(mechanism.clone(), halt, self.lookout.world().clone()));
            self.stage.arms.get_mut(robot).map(Arm::end_offset);
            self.end_sources_of(robot, halt);
            if latches {
                self.latch_robot(mechanism, Trouble::Collision);
            }
        }
    }
}
