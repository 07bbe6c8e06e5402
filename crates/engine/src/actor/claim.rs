//! Which slots of its footprint an actor may write.

use menagerie_model::{Channel, Footprint, Joint};

use super::Actor;
use crate::rig::SlotSet;

#[derive(Clone, Default)]
pub struct Claim {
    /// What it could reach when slots were last given out.
    reach: Option<Footprint>,
    /// The slots that an earlier figure keeps. Few actors have any.
    yielded: Option<Box<SlotSet>>,
}

impl Claim {
    pub(super) fn allows(&self, start: Channel, joint: &Joint) -> bool {
        self.yielded
            .as_ref()
            .is_none_or(|yielded| yielded.intersection(SlotSet::of_joint(start, joint)).is_empty())
    }
}

impl Actor {
    pub fn yields(&self) -> bool {
        self.claim.yielded.is_some()
    }

    pub fn owns(&self, joint: &Joint) -> bool {
        self.claim.allows(self.start, joint)
    }

    /// The slots that it was last given, and still covers.
    pub fn owned_slots(&self) -> SlotSet {
        let kept = self.claim.reach.and_then(|claimed| claimed.shared_with(self.footprint()));
        kept.map_or(SlotSet::NONE, SlotSet::of)
            .without(self.claim.yielded.as_deref().copied().unwrap_or_default())
    }

    pub fn written_slots(&self) -> SlotSet {
        let written = self.posed_joints().filter(|(joint, _)| self.owns(joint));
        written.fold(SlotSet::NONE, |slots, (joint, _)| slots.union(SlotSet::of_joint(self.start, joint)))
    }

    /// The slots of the joints that pass a test.
    pub fn slots_where(&self, is_chosen: impl Fn(&Joint) -> bool) -> SlotSet {
        let chosen = self.figure.joints[..self.states.len()].iter().filter(|joint| is_chosen(joint));
        chosen.fold(SlotSet::NONE, |slots, joint| slots.union(SlotSet::of_joint(self.start, joint)))
    }

    /// Takes every slot that it can reach, but for the closed ones that are not its own yet.
    pub fn claim_slots(&mut self, closed: SlotSet) {
        let reach = Footprint::new(self.start, self.reach);
        let yielded = SlotSet::of(reach).intersection(closed).without(self.owned_slots());
        self.claim = Claim { reach: Some(reach), yielded: (!yielded.is_empty()).then(|| yielded.into()) };
    }

    /// Gives up those of these slots that it has.
    pub fn yield_slots(&mut self, slots: SlotSet) {
        let lost = slots.intersection(self.owned_slots());
        if !lost.is_empty() {
            let yielded = self.claim.yielded.get_or_insert_default();
            **yielded = yielded.union(lost);
        }
    }

    pub fn forget_claim(&mut self) {
        self.claim = Claim::default();
    }
}
