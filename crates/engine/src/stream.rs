//! Live streams: the latest frame from the console that holds each actor.

use std::collections::BTreeMap;

use menagerie_model::{SLOTS, Slots};

use super::actor::{Actor, ActorKey};
use super::holder::{Holder, Layer};
use super::stage::Stage;
use super::{Refusal, TICK_MS};

/// A console that has been silent for a second has let go.
const SILENCE: u64 = 1000 / TICK_MS;

/// One connection that may stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConsoleId(pub u64);

/// Some of a frame's slots.
#[derive(Clone, Copy, PartialEq)]
pub struct SlotSet([u64; SLOTS / 64]);

impl SlotSet {
    pub const NONE: Self = Self([0; _]);
    pub const ALL: Self = Self([u64::MAX; _]);

    pub fn remove(&mut self, slot: u16) {
        self.0[usize::from(slot / 64)] &= !(1 << (slot % 64));
    }

    pub fn contains(&self, slot: u16) -> bool {
        self.0[usize::from(slot / 64)] & 1 << (slot % 64) != 0
    }
}

#[derive(Default)]
pub struct Streams {
    by_actor: BTreeMap<ActorKey, Stream>,
    /// While a take records only some joints of an actor, the slots on which those start.
    masks: BTreeMap<ActorKey, Vec<u16>>,
}

struct Stream {
    console: ConsoleId,
    holder: Holder,
    /// Each frame is laid over those before, so a short one leaves the other joints alone.
    frame: Slots,
    length: usize,
    /// Joints that start on these are left to other sources.
    skipped: SlotSet,
    heard_at: u64,
    /// Its console has gone, but its last frame still counts for one tick.
    ending: bool,
}

impl Streams {
    pub fn len(&self) -> usize {
        self.by_actor.len()
    }

    pub fn stage(
        &mut self,
        console: ConsoleId,
        actor: ActorKey,
        frame: &[u8],
        skipped: SlotSet,
        now: u64,
        stage: &mut Stage,
    ) -> Result<(), Refusal> {
        let stream = match self.by_actor.get_mut(&actor).filter(|stream| !stream.ending) {
            Some(stream) if stream.console != console => return Err(Refusal::HeldByAnotherConsole),
            Some(stream) => stream,
            None => {
                let holder = stage.new_holder(Layer::Stream);
                let stream = Stream {
                    console,
                    holder,
                    frame: [0; SLOTS],
                    length: 0,
                    skipped,
                    heard_at: now,
                    ending: false,
                };
                self.by_actor.entry(actor).insert_entry(stream).into_mut()
            }
        };
        let length = frame.len().min(SLOTS);
        stream.frame[..length].copy_from_slice(&frame[..length]);
        (stream.length, stream.skipped, stream.heard_at) = (stream.length.max(length), skipped, now);
        Ok(())
    }

    pub fn holds(&self, actor: ActorKey) -> bool {
        self.by_actor.contains_key(&actor)
    }

    /// With `None`, a stream drives every joint again.
    pub fn confine(&mut self, actor: ActorKey, slots: Option<Vec<u16>>) {
        match slots {
            Some(slots) => self.masks.insert(actor, slots),
            None => self.masks.remove(&actor),
        };
    }

    pub fn end(&mut self, console: ConsoleId, actor: ActorKey) {
        if let Some(stream) = self.by_actor.get_mut(&actor).filter(|stream| stream.console == console) {
            stream.ending = true;
        }
    }

    pub fn end_where(&mut self, stage: &Stage, is_ended: impl Fn(&Actor) -> bool) {
        self.by_actor.retain(|key, _| stage.actor(*key).is_some_and(|actor| !is_ended(actor)));
    }

    pub fn offer(&mut self, now: u64, stage: &mut Stage) {
        self.by_actor.retain(|key, stream| {
            let Some(actor) = stage.actor_mut(*key).filter(|_| now - stream.heard_at <= SILENCE) else {
                return false;
            };
            let frame = &stream.frame[..stream.length];
            let mask = self.masks.get(key);
            if mask.is_none() && stream.skipped == SlotSet::NONE {
                actor.offer_frame(stream.holder, frame);
                return !stream.ending;
            }
            actor.offer(stream.holder, frame.len(), |joint| {
                joint
                    .read(frame)
                    .filter(|_| !stream.skipped.contains(joint.slot))
                    .filter(|_| mask.is_none_or(|slots| slots.contains(&joint.slot)))
                    .map(f64::from)
            });
            !stream.ending
        });
    }
}
