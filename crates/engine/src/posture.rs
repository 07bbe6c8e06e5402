//! The state of all of an actor's joints.

use menagerie_model::{Channel, Joint};

use super::lockstep::Lockstep;
use crate::actor::joint_state::JointState;
use crate::rig::Canvas;
use crate::sources::SourceId;

/// It keeps them in one of two forms, and hides which.
#[derive(Clone, Default)]
pub struct Posture {
    /// Out of date while the lockstep is engaged.
    states: Box<[JointState]>,
    lockstep: Lockstep,
    /// The last holder to have offered a whole frame since the last step.
    framed_by: Option<SourceId>,
}

impl Posture {
    /// There may be more joints than states.
    pub fn new(joints: &[Joint], states: Box<[JointState]>) -> Self {
        Self { lockstep: Lockstep::new(&joints[..states.len()]), states, framed_by: None }
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// For a figure without inputs, which has as many joints as it has been sent.
    pub fn resize(&mut self, joints: &[Joint], count: usize) {
        if count != self.len() {
            let states = self.states().chain(std::iter::repeat(JointState::default())).take(count);
            *self = Self::new(joints, states.collect());
        }
    }

    pub fn states(&self) -> impl Iterator<Item = JointState> {
        self.states.iter().enumerate().map(|(joint, state)| self.lockstep.state(joint).unwrap_or(*state))
    }

    pub fn states_mut(&mut self) -> &mut [JointState] {
        self.leave_lockstep();
        &mut self.states
    }

    pub fn leave_lockstep(&mut self) {
        self.lockstep.release(&mut self.states);
    }

    /// False if the frame still has to be offered joint by joint.
    #[inline]
    pub fn accept(&mut self, holder: SourceId, frame: &[u8]) -> bool {
        self.framed_by = Some(holder);
        self.lockstep.accept(holder, frame)
    }

    /// False if the joints still have to be stepped one by one.
    #[inline]
    pub fn step_together(&mut self) -> bool {
        self.lockstep.step()
    }

    /// After the joints have been stepped one by one, with nothing added to them.
    pub fn try_lockstep(&mut self) {
        if let Some(holder) = self.framed_by.take() {
            self.lockstep.engage(holder, &self.states);
        }
    }

    /// False if the joints still have to be painted one by one.
    #[inline]
    pub fn paint_together(&self, start: Channel, canvas: &mut Canvas) -> bool {
        self.lockstep.is_engaged().then(|| self.lockstep.paint(start, canvas)).is_some()
    }
}
