//! Takes an arm straight to its `home`, and gives way for good to any newer source.

use std::sync::Arc;

use menagerie_model::{FigureId, Mechanism};

use super::{Description, End, Layer, Progress, Source, SourceId, Targets, Tick};
use crate::arm::Contact;
use crate::rig::Rig;
use crate::{Engine, Halt, HeldBy, NotReady, Refusal, StopCount};

pub struct HomingSource(Arc<Mechanism>);

impl Source for HomingSource {
    fn targets(&self) -> Targets<'_> {
        Targets::Arm(&self.0)
    }

    fn offer(&mut self, tick: &mut Tick) -> Progress {
        match tick.rig.arms.join(&self.0.id, tick.id, |_| Some(self.0.home)) {
            Contact::Approaching => Progress::Running,
            Contact::Arrived(_) | Contact::Following(_) | Contact::Taken => Progress::Ended,
        }
    }

    fn end(&mut self, _: SourceId, why: End, _: &mut Rig) -> Progress {
        // Home is where closing time wants the arm.
        Progress::running_if(why == End::Closing)
    }

    fn describe(&self) -> Description {
        Description { held_by: HeldBy::Move, is_mid_scene: false, has_run_out: false }
    }
}

impl Engine {
    /// Ends what moves a robot. Then the robot goes to its `home`, or its controller homes it.
    pub fn home(&mut self, robot: &FigureId, asked_at: StopCount) -> Result<(), Refusal> {
        self.check_robot_start(robot, asked_at)?;
        let arm = self.rig.arms.existing(robot)?;
        let (mechanism, homes_itself) = (arm.mechanism().clone(), arm.mechanism().link.homes_itself());
        match arm.readiness() {
            Ok(()) | Err(NotReady::NotHomed | NotReady::Homing) if homes_itself => arm.ask_for_homing(),
            Ok(()) => {}
            Err(why) => return Err(Refusal::NotReady(mechanism, why)),
        }
        arm.end_offset();
        self.lose_robot(robot, Halt::Asked);
        if !homes_itself {
            self.sources.start(self.rig.new_source_id(Layer::Foreground), HomingSource(mechanism));
        }
        Ok(())
    }

    /// After closing time, sends an idle arm to its `home`, even one whose controller has a homing of its own.
    pub fn park_robot(&mut self, robot: &FigureId, asked_at: StopCount) -> Result<(), Refusal> {
        self.check_robot_start(robot, asked_at)?;
        let mechanism = self.rig.arms.existing(robot)?.mechanism().clone();
        self.rig.arms.ready(&mechanism)?;
        if self.rig.is_parked() && !self.sources.is_driving(robot) {
            self.sources.start(self.rig.new_source_id(Layer::Foreground), HomingSource(mechanism));
        }
        Ok(())
    }
}
