//! Eases some joints of an arm to their goals. An arm is held whole, so ramps on its different joints share it.

use std::sync::Arc;

use menagerie_model::Mechanism;

use super::ramp::Easing;
use super::{Description, End, Layer, Progress, Source, SourceId, Sources, Targets, Tick};
use crate::rig::Rig;
use crate::{HeldBy, Refusal};

struct ArmRampSource {
    robot: Arc<Mechanism>,
    easing: Easing<usize>,
}

impl Source for ArmRampSource {
    fn targets(&self) -> Targets<'_> {
        Targets::Arm(&self.robot)
    }

    fn offer(&mut self, Tick { id, elapsed, rig, .. }: &mut Tick) -> Progress {
        let Some(arm) = rig.arms.share(&self.robot.id, *id) else { return Progress::Displaced };
        // An arm cannot make up for a missed tick.
        self.easing.ticks += (*elapsed).min(1);
        let mut can_rest = self.easing.is_over();
        for ((joint, value), &(.., goal)) in self.easing.values().zip(&self.easing.joints) {
            // A joint that cannot keep up must still not pass its goal.
            let (axis, is_rising) = (&self.robot.axes[joint], goal >= arm.position_on_path()[joint]);
            arm.chase_joint(joint, value, if is_rising { [axis.min, goal] } else { [goal, axis.max] });
            can_rest &= arm.can_rest_joint_at(joint, value);
        }
        Progress::running_if(!can_rest)
    }

    fn end(&mut self, _: SourceId, _: End, _: &mut Rig) -> Progress {
        Progress::Ended
    }

    fn describe(&self) -> Description {
        Description { held_by: HeldBy::Move, is_mid_scene: true, has_run_out: false }
    }
}

impl Sources {
    pub fn start_arm_ramp(
        &mut self,
        robot: &Arc<Mechanism>,
        goals: &[(usize, f64)],
        seconds: f64,
        rig: &mut Rig,
    ) -> Result<SourceId, Refusal> {
        let arm = rig.arms.ready(robot)?;
        if self.find_moving::<ArmRampSource>(&robot.id).is_none() {
            arm.reset_shared_target();
        }
        let joints = goals.iter().map(|&(joint, to)| (joint, arm.shared_target()[joint], to)).collect();
        let ramp = ArmRampSource { robot: robot.clone(), easing: Easing { joints, seconds, ticks: 0 } };
        Ok(self.start(rig.new_source_id(Layer::Foreground), ramp))
    }
}
