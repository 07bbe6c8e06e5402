//! The short way through a tick, for a figure that does exactly what one source's frames say.
//!
//! That is most figures in most ticks: no crossfade, no overlay, and no limit in the way. All that is to be known about
//! such a joint is its value. Whatever else happens to the figure first turns these values back into [`JointState`]s, so
//! the bytes are the same either way.

use menagerie_model::{Channel, Joint};
use smallvec::SmallVec;

use super::TICK_SECONDS;
use crate::actor::joint_state::JointState;
use crate::rig::Canvas;
use crate::sources::SourceId;

#[derive(Clone, Default)]
pub struct Lockstep {
    /// `None` while the figure takes the long way.
    holder: Option<SourceId>,
    /// One for each joint. Most figures have few, and following a pointer to them would take longer than the work.
    gauges: SmallVec<[Gauge; 8]>,
    /// How many slots they span.
    width: u16,
    /// The holder has offered a frame since the last step.
    is_fed: bool,
}

/// A joint's value, and what its next one must keep to for no limit to act.
#[derive(Clone, Copy)]
struct Gauge {
    value: u16,
    offered: u16,
    min: u16,
    max: u16,
    stride: u16,
    wide: bool,
}

impl Gauge {
    fn new(joint: &Joint) -> Self {
        // A switch has a pulse length to keep, so any change of it takes the long way.
        let stride = if joint.step { 0 } else { (joint.max_speed * TICK_SECONDS) as u16 };
        Self { value: 0, offered: 0, min: joint.min, max: joint.max, stride, wide: joint.wide }
    }

    #[inline]
    fn accept(&mut self, offered: u16) -> bool {
        self.offered = offered;
        (self.min..=self.max).contains(&offered) && offered.abs_diff(self.value) <= self.stride
    }
}

impl Lockstep {
    pub fn new(joints: &[Joint]) -> Self {
        let width = joints.last().map_or(0, Joint::end) as u16;
        Self { holder: None, gauges: joints.iter().map(Gauge::new).collect(), width, is_fed: false }
    }

    pub fn is_engaged(&self) -> bool {
        self.holder.is_some()
    }

    /// After a step, if every joint is just where `holder` wants it.
    pub fn engage(&mut self, holder: SourceId, states: &[JointState]) {
        let take = |(gauge, state): (&mut Gauge, &JointState)| {
            state.plain_value(holder).map(|value| gauge.value = value).is_some()
        };
        self.holder = self.gauges.iter_mut().zip(states).all(take).then_some(holder);
    }

    pub fn release(&mut self, states: &mut [JointState]) {
        if self.is_engaged() {
            for (index, state) in states.iter_mut().enumerate() {
                *state = self.state(index).unwrap_or(*state);
            }
            (self.holder, self.is_fed) = (None, false);
        }
    }

    /// `None` unless it is engaged.
    pub fn state(&self, joint: usize) -> Option<JointState> {
        let (holder, gauge) = (self.holder?, self.gauges.get(joint)?);
        Some(JointState::plain(holder, gauge.value, self.is_fed.then_some(gauge.offered)))
    }

    /// False if the frame has to be offered joint by joint.
    #[inline]
    pub fn accept(&mut self, holder: SourceId, mut frame: &[u8]) -> bool {
        if self.holder != Some(holder) || frame.len() != usize::from(self.width) {
            return false;
        }
        let gauges = self.gauges.as_mut_slice();
        let is_accepted = if gauges.len() == frame.len() {
            gauges.iter_mut().zip(frame).all(|(gauge, byte)| gauge.accept((*byte).into()))
        } else {
            gauges.iter_mut().all(|gauge| {
                let bytes = frame.split_off(..1 + usize::from(gauge.wide)).unwrap_or_default();
                gauge.accept(bytes.iter().fold(0, |value, byte| value << 8 | u16::from(*byte)))
            })
        };
        self.is_fed |= is_accepted;
        is_accepted
    }

    /// False if there is no frame to go on to.
    #[inline]
    pub fn step(&mut self) -> bool {
        if self.is_fed {
            self.gauges.iter_mut().for_each(|gauge| gauge.value = gauge.offered);
        }
        std::mem::take(&mut self.is_fed)
    }

    #[inline]
    pub fn paint(&self, start: Channel, canvas: &mut Canvas) {
        let (gauges, slots) = (self.gauges.as_slice(), canvas.claim(start, self.width.into()));
        if gauges.len() == usize::from(self.width) {
            slots.iter_mut().zip(gauges).for_each(|(slot, gauge)| *slot = gauge.value as u8);
        } else {
            let bytes = |gauge: &Gauge| gauge.value.to_be_bytes().into_iter().skip((!gauge.wide).into());
            slots.iter_mut().zip(gauges.iter().flat_map(bytes)).for_each(|(slot, byte)| *slot = byte);
        }
    }
}
