//! A figure on one universe. The same creature can rehearse on one while it performs on another.

use std::sync::Arc;

use super::holder::Holder;
use super::joint_state::JointState;
use super::{Config, ticks_in};
use crate::model::{Figure, Footprint, Joint, Slots, Universe};

/// A start takes at least this long from the saved pose to rest, since the way may be a joint's whole travel.
const START_EASE_MS: u32 = 1000;

slotmap::new_key_type! {
    pub struct ActorKey;
}

pub type Actors = slotmap::SlotMap<ActorKey, Actor>;

#[derive(Clone)]
pub struct Actor {
    pub figure: Arc<Figure>,
    /// `None` for the one that stands in for a homeless figure on every universe.
    pub universe: Option<Universe>,
    /// For a figure without inputs, only as many as it has been sent.
    states: Vec<JointState>,
    /// How many slots it may write.
    reach: usize,
    /// The highest holder of any joint.
    holder: Option<Holder>,
    /// False while stepping it would change nothing.
    restless: bool,
}

impl Actor {
    pub fn at_rest(figure: Arc<Figure>, universe: Option<Universe>) -> Self {
        let mut actor =
            Self { figure: figure.clone(), universe, states: vec![], reach: 0, holder: None, restless: true };
        actor.recast(figure);
        actor
    }

    pub fn holder(&self) -> Option<Holder> {
        self.holder
    }

    pub fn is_home(&self) -> bool {
        self.figure.home == self.universe
    }

    /// Whether something holds it, or is about to.
    pub fn is_busy(&self) -> bool {
        self.holder.is_some() || self.states.iter().any(JointState::has_offer)
    }

    pub fn footprint(&self) -> Footprint {
        Footprint::new(self.figure.start, self.figure.declared_slots.unwrap_or(self.states.len()))
    }

    /// Offers a value for any of its joints. `slots` is the length of the source's frame.
    pub fn offer(&mut self, holder: Holder, slots: usize, value_of: impl Fn(&Joint) -> Option<f64>) {
        let slots = slots.min(self.reach);
        if self.figure.declared_slots.is_none() && self.states.len() < slots {
            self.states.resize(slots, JointState::default());
        }
        for (joint, state) in self.joints_mut() {
            if let Some(value) = value_of(joint) {
                state.offer(holder, value);
            }
        }
    }

    /// Gives the last pose of a source that has ended to the joints that it held.
    pub fn leave(&mut self, holder: Holder, frame: &[u8]) {
        for (joint, state) in self.joints_mut() {
            if let Some(value) = joint.read(frame) {
                state.leave(holder, value.into());
            }
        }
    }

    /// Crossfades the joints whose holder is about to jump, as if it had changed.
    pub fn refade(&mut self, is_jumping: impl Fn(Holder) -> bool) {
        let ticks = self.handover_ticks();
        for (_, state) in self.joints_mut().filter(|(_, state)| state.holder().is_some_and(&is_jumping)) {
            state.fade(ticks);
        }
    }

    pub fn freeze(&mut self) {
        self.joints_mut().for_each(|(_, state)| state.freeze());
        self.holder = None;
    }

    /// Moves every joint by one tick, and says whether any may have changed.
    pub fn step(&mut self, config: Config) -> bool {
        if !self.restless {
            return false;
        }
        let handover_ticks = self.handover_ticks();
        let (mut moving, mut holder) = (false, None);
        for (joint, state) in self.joints_mut() {
            moving |= state.step(joint, handover_ticks, config.shortest_pulse);
            holder = holder.max(state.holder());
        }
        (self.restless, self.holder) = (moving || holder.is_some(), holder);
        true
    }

    pub fn paint(&self, slots: &mut Slots) {
        let frame = &mut slots[self.figure.start.index()..];
        for (joint, state) in self.figure.joints.iter().zip(&self.states) {
            if let Some(value) = state.value() {
                joint.write(value, frame);
            }
        }
    }

    /// Takes a changed document. Joints that kept their slot keep their state, and resting ones follow their rest.
    pub fn recast(&mut self, figure: Arc<Figure>) {
        let old_figure = std::mem::replace(&mut self.figure, figure);
        let old_states = std::mem::take(&mut self.states);
        let old = |joint: &Joint| {
            let index = old_figure.joints.binary_search_by_key(&joint.slot, |old| old.slot).ok()?;
            Some((old_figure.joints[index], *old_states.get(index)?))
                .filter(|(old, _)| old.wide == joint.wide)
        };
        let ticks = self.handover_ticks();
        let carry_over = |joint: &Joint| {
            let Some((old_joint, mut state)) = old(joint) else { return JointState::at(joint.rest) };
            if let Some(rest) =
                joint.rest.filter(|_| joint.rest != old_joint.rest && state.is_left_at(old_joint.rest))
            {
                state.ease_to(rest, ticks);
            }
            state
        };
        self.reach = self.figure.declared_slots.unwrap_or(self.figure.start.room());
        let count =
            if self.figure.declared_slots.is_some() { usize::MAX } else { old_states.len().min(self.reach) };
        self.states = self.figure.joints.iter().take(count).map(carry_over).collect();
        self.restless = true;
    }

    /// Keeps a figure without inputs out of the slots of the one after it.
    pub fn confine(&mut self, slots: usize) {
        self.reach = slots;
        self.states.truncate(slots);
    }

    /// Its frame, with `None` in slots that it has never written.
    pub fn pose(&self) -> Vec<Option<u8>> {
        let mut frame = Vec::with_capacity(self.states.len());
        for (joint, state) in self.figure.joints.iter().zip(&self.states) {
            let bytes = state.value().map(u16::to_be_bytes);
            frame.extend(joint.wide.then(|| bytes.map(|[high, _]| high)));
            frame.push(bytes.map(|[_, low]| low));
        }
        frame
    }

    /// The reverse of [`Self::pose`].
    pub fn take_pose(&mut self, frame: &[Option<u8>]) {
        if self.figure.declared_slots.is_none() {
            self.states.resize(frame.len().min(self.reach), JointState::default());
        }
        for (joint, state) in self.joints_mut() {
            let bytes = frame.get(joint.slot.into()..joint.end());
            let value = bytes
                .and_then(|bytes| bytes.iter().try_fold(0, |high, low| Some(high << 8 | u16::from((*low)?))));
            *state = JointState::at(value.or(joint.rest));
        }
    }

    pub fn ease_to_rest(&mut self) {
        let ticks = self.handover_ticks().max(ticks_in(START_EASE_MS) as u16);
        for (joint, state) in self.joints_mut() {
            if let Some(rest) = joint.rest {
                state.ease_to(rest, ticks);
            }
        }
    }

    fn handover_ticks(&self) -> u16 {
        u16::try_from(ticks_in(self.figure.handover_ms)).unwrap_or(u16::MAX)
    }

    fn joints_mut(&mut self) -> impl Iterator<Item = (&Joint, &mut JointState)> {
        self.restless = true;
        self.figure.joints.iter().zip(&mut self.states)
    }
}
