//! An arm's links and capsules in the world, worked out once for all that ask in a tick.

use glam::DAffine3;
use menagerie_model::limits::{CAPSULES, JOINTS};
use menagerie_model::{Chain, Joints};

use super::body::Rods;
use super::solid::{Rod, Solid};
use crate::kinematics::frames;

pub struct PlacedArm {
    /// The base's frame, and then each joint's.
    links: [DAffine3; JOINTS + 1],
    link_count: usize,
    tool: DAffine3,
    rods: Rods,
    rod_count: usize,
}

impl Default for PlacedArm {
    fn default() -> Self {
        let (links, rods) = ([DAffine3::IDENTITY; JOINTS + 1], [Rod::default(); CAPSULES]);
        Self { links, link_count: 0, tool: DAffine3::IDENTITY, rods, rod_count: 0 }
    }
}

impl PlacedArm {
    /// Moves the arm to these joints, with `ride` applied on the left, and allocates nothing.
    pub fn place(&mut self, chain: &Chain, joints: &Joints, ride: &DAffine3) {
        (self.link_count, self.rod_count) = (chain.joints.len() + 1, chain.capsules.len());
        self.links[0] = chain.base;
        for (link, frame) in self.links[1..].iter_mut().zip(frames(chain, joints)) {
            *link = frame;
        }
        self.tool = self.links[chain.joints.len()] * chain.flange * chain.tool;
        if *ride != DAffine3::IDENTITY {
            for frame in self.links[..self.link_count].iter_mut().chain([&mut self.tool]) {
                *frame = *ride * *frame;
            }
        }
        for (rod, capsule) in self.rods.iter_mut().zip(&chain.capsules) {
            *rod = Rod::of(capsule, &self.links[capsule.link]);
        }
    }

    /// Gives a link's frame, or without a link the tool's.
    pub fn frame(&self, link: Option<usize>) -> Option<&DAffine3> {
        link.map_or(Some(&self.tool), |link| self.links[..self.link_count].get(link))
    }

    /// Gives a solid for each of the chain's capsules, in their order.
    pub fn solids(&self) -> impl Iterator<Item = Solid> {
        self.rods[..self.rod_count].iter().copied().map(Solid::Rod)
    }
}
