//! A universe's slots, and which of them have ever been written.

use crate::model::{Channel, Joint, SLOTS, Slots};

/// Slots by their index.
#[derive(Clone, Copy, Default)]
pub struct SlotSet([u64; SLOTS / 64]);

impl SlotSet {
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    pub fn insert(&mut self, index: usize) {
        if let Some(word) = self.0.get_mut(index / 64) {
            *word |= 1 << (index % 64);
        }
    }

    pub fn insert_joint(&mut self, start: Channel, joint: &Joint) {
        self.insert(start.index() + usize::from(joint.slot));
        self.insert(start.index() + joint.end() - 1);
    }
}

/// Never cleared: a slot that nobody writes keeps its value.
pub struct Canvas {
    slots: Slots,
    /// In the others, 0 is no motor's position.
    written: SlotSet,
}

impl Default for Canvas {
    fn default() -> Self {
        Self { slots: [0; SLOTS], written: SlotSet::default() }
    }
}

impl Canvas {
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// `None` in slots that have never been written.
    pub fn values(&self) -> impl Iterator<Item = Option<u8>> {
        self.slots.iter().enumerate().map(|(index, value)| self.written.contains(index).then_some(*value))
    }

    pub fn set(&mut self, index: usize, value: u8) {
        if let Some(slot) = self.slots.get_mut(index) {
            *slot = value;
            self.written.insert(index);
        }
    }

    pub fn read(&self, start: Channel, joint: &Joint) -> Option<u16> {
        joint
            .read(&self.slots[start.index()..])
            .filter(|_| self.written.contains(start.index() + usize::from(joint.slot)))
    }

    pub fn write(&mut self, start: Channel, joint: &Joint, value: u16) {
        joint.write(value, &mut self.slots[start.index()..]);
        self.written.insert_joint(start, joint);
    }
}
