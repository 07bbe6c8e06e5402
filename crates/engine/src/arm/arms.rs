//! Every robot, and the one way for a source to claim, reach and follow one.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use menagerie_model::{FigureId, Joints, Mechanism, limits};

use super::{Arm, NotReady, Order};
use crate::Refusal;
use crate::sources::SourceId;

#[derive(Default)]
pub struct Arms {
    /// Sorted by id. There are few, and each is looked for several times in a tick.
    arms: Vec<Arm>,
    /// Where blind robots were last sent, which now have another link, are deleted or have not been cast yet.
    left_at: BTreeMap<FigureId, Joints>,
}

/// How a source stands with an arm in this tick.
pub enum Contact<'a> {
    /// A higher source has the arm, or it cannot move.
    Taken,
    /// The arm is the source's, but is not on its path yet.
    Approaching,
    /// The arm reaches the source's pose in this tick.
    Arrived(&'a mut Arm),
    Following(&'a mut Arm),
}

impl Deref for Arms {
    type Target = [Arm];

    fn deref(&self) -> &[Arm] {
        &self.arms
    }
}

impl DerefMut for Arms {
    fn deref_mut(&mut self) -> &mut [Arm] {
        &mut self.arms
    }
}

impl Arms {
    pub fn get(&self, robot: &FigureId) -> Option<&Arm> {
        self.iter().find(|arm| arm.mechanism.id == *robot)
    }

    pub fn get_mut(&mut self, robot: &FigureId) -> Option<&mut Arm> {
        self.iter_mut().find(|arm| arm.mechanism.id == *robot)
    }

    pub fn existing(&mut self, robot: &FigureId) -> Result<&mut Arm, Refusal> {
        self.get_mut(robot).ok_or_else(|| Refusal::NoSuchFigure(robot.clone()))
    }

    /// An arm whose wiring is unchanged goes on from where it is.
    pub fn cast(&mut self, mechanism: Arc<Mechanism>, is_ideal: bool) {
        let robot = mechanism.id.clone();
        match self.arms.iter_mut().find(|arm| arm.mechanism.id == robot) {
            Some(arm) if arm.mechanism().is_wired_like(&mechanism) => arm.edit(mechanism),
            Some(arm) => {
                if arm.mechanism.link.is_blind() {
                    self.left_at.insert(robot.clone(), *arm.position());
                }
                *arm = Arm { queue: arm.queue, ..Arm::new(mechanism, is_ideal) };
            }
            None => {
                let place = self.partition_point(|arm| arm.mechanism.id < mechanism.id);
                self.arms.insert(place, Arm::new(mechanism, is_ideal));
            }
        }
        if let Some(joints) = self.left_at.remove(&robot) {
            self.restore(robot, joints);
        }
    }

    /// Has a blind robot go on from where it was last sent, now or when it is cast.
    pub fn restore(&mut self, robot: FigureId, joints: Joints) {
        match self.get_mut(&robot).filter(|arm| arm.mechanism.link.is_blind()) {
            Some(arm) if arm.position().len() == joints.len() => arm.place(joints),
            // With other joints it is another machine.
            Some(_) => {}
            None => drop(self.left_at.insert(robot, joints)),
        }
    }

    /// Where each blind robot was last sent.
    pub fn last_sent(&self) -> impl Iterator<Item = (&FigureId, &Joints)> {
        let blind = self.iter().filter(|arm| arm.mechanism.link.is_blind());
        blind.map(|arm| (&arm.mechanism.id, arm.position())).chain(&self.left_at)
    }

    pub fn dismiss(&mut self, robot: &FigureId) {
        if let Some(joints) =
            self.get(robot).filter(|arm| arm.mechanism.link.is_blind()).map(|arm| *arm.position())
        {
            if self.left_at.len() >= limits::ROBOTS {
                self.left_at.pop_first();
            }
            self.left_at.insert(robot.clone(), joints);
        }
        self.arms.retain(|arm| arm.mechanism.id != *robot);
    }

    /// Whether a source that was checked against these robots may start.
    pub fn check<'a>(&self, mut all: impl Iterator<Item = &'a Arc<Mechanism>>) -> Result<(), Refusal> {
        all.try_for_each(|mechanism| {
            let arm = self.get(&mechanism.id).filter(|arm| arm.mechanism() == mechanism);
            arm.map_or(Err(NotReady::Changed), Arm::readiness)
                .map_err(|why| Refusal::NotReady(mechanism.clone(), why))
        })
    }

    /// Gives the arm, if it passes [`Self::check`].
    pub fn ready(&mut self, mechanism: &Arc<Mechanism>) -> Result<&mut Arm, Refusal> {
        self.check([mechanism].into_iter())?;
        self.existing(&mechanism.id)
    }

    /// Claims an arm for this tick. One that is not on the source's path yet brakes, and then approaches the pose that
    /// `goal` makes of its present one. Without a goal it only brakes.
    pub fn join(
        &mut self,
        robot: &FigureId,
        source: SourceId,
        goal: impl FnOnce(&Joints) -> Option<Joints>,
    ) -> Contact<'_> {
        let Some(arm) = self.get_mut(robot) else { return Contact::Taken };
        if !arm.claim(source) {
            Contact::Taken
        } else if arm.leader == Some(source) {
            Contact::Following(arm)
        } else if goal(arm.position_on_path()).is_some_and(|pose| arm.reach(&pose)) {
            Contact::Arrived(arm)
        } else {
            Contact::Approaching
        }
    }

    /// Gives the arm if it is on the source's path, and no higher source has taken it.
    pub fn joined(&mut self, robot: &FigureId, source: SourceId) -> Option<&mut Arm> {
        self.get_mut(robot).filter(|arm| arm.bidder == Some(source) && arm.leader == Some(source))
    }

    /// A source that has sent an arm to its goal is not over until the real robot is there too.
    pub fn has_arrived(&self, robot: &FigureId) -> bool {
        self.get(robot).is_none_or(Arm::has_arrived)
    }

    /// Claims an arm for a source that moves only some joints, from where they are. Such sources share the arm.
    pub fn share(&mut self, robot: &FigureId, source: SourceId) -> Option<&mut Arm> {
        let arm = self.get_mut(robot)?;
        (arm.claim(source) || matches!(arm.order, Some(Order::Shared))).then_some(arm)
    }
}
