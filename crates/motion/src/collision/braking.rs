//! Looks ahead of a moving arm, within a tick and without allocating.

use glam::DAffine3;
use menagerie_model::Joints;

use super::body::{Body, Rods};
use super::sweep::TOLERANCE;
use super::{Pair, World};

/// The most poses that are tried between two others, which bounds a tick's time.
const MOST_SAMPLES: f64 = 24.0;

/// The way that an arm still has to go, if it is to stop.
#[derive(Clone, Copy, Default)]
pub struct Braking {
    pub now: Joints,
    /// Where the arm would rest as of the tick before, or short of that, and if it braked after the next.
    pub rests: [Joints; 2],
    /// The displacement of the mover that the arm rides on.
    pub ride: DAffine3,
}

/// An arm's capsules on its way to rest.
///
/// A threat is what the arm would be closing on, and within half the clearance of, where it could come to rest. Half,
/// so that a path which was planned with the whole never trips it.
pub struct BrakingCheck<'a> {
    world: &'a World,
    body: usize,
    braking: &'a Braking,
    now: Rods,
    rest: Rods,
    samples: usize,
}

impl<'a> BrakingCheck<'a> {
    pub fn new(world: &'a World, body: usize, braking: &'a Braking) -> Self {
        let arm = &world.bodies[body];
        let (now, rest) = (arm.riding(&braking.now, braking), arm.riding(&braking.rests[1], braking));
        let samples = arm.samples_between(&arm.riding(&braking.rests[0], braking), &rest);
        Self { world, body, braking, now, rest, samples }
    }

    /// Finds a threat among pairs with obstacles, or within the arm.
    pub fn own_threat(&self, mut pairs: impl Iterator<Item = Pair>) -> Option<Pair> {
        pairs.find(|pair| self.is_threat(*pair, None))
    }

    /// Another arm takes up all the way that it has to go.
    pub fn threat_from(&self, other: usize, braking: &Braking) -> Option<Pair> {
        let (neighbour, way) = (&self.world.bodies[other], braking.rests[1].minus(&braking.now));
        let against = |theirs: &Rods| {
            self.world.pairs_between(self.body, other).find(|pair| self.is_threat(*pair, Some(theirs)))
        };
        let rest = neighbour.riding(&braking.rests[1], braking);
        let samples = if way.largest() > 0.0 {
            neighbour.samples_between(&neighbour.riding(&braking.now, braking), &rest)
        } else {
            0
        };
        let on_its_way = |sample| {
            against(&neighbour.riding(&braking.now.plus(sample as f64 / samples as f64, &way), braking))
        };
        against(&rest).or_else(|| (0..samples).find_map(on_its_way))
    }

    fn is_threat(&self, pair: Pair, theirs: Option<&Rods>) -> bool {
        let Self { world, braking, samples, .. } = *self;
        let (arm, [early, late]) = (&world.bodies[self.body], &braking.rests);
        let distance = |ours: &Rods| world.distance(pair, ours, theirs.unwrap_or(ours));
        let is_closing =
            |then: f64| then < world.clearance / 2.0 - TOLERANCE && then < distance(&self.now) - 1e-6;
        let between = |sample: usize| {
            distance(&arm.riding(&early.plus(sample as f64 / samples as f64, &late.minus(early)), braking))
        };
        // A thin thing could lie between two ticks' resting places, but only if it is near.
        let last = distance(&self.rest);
        is_closing(last)
            || (last < world.clearance + 2.0 * samples as f64 * arm.thinnest
                && (1..samples).map(between).any(is_closing))
    }
}

impl Body {
    fn riding(&self, joints: &Joints, braking: &Braking) -> Rods {
        let mut rods = self.placed(joints);
        self.carry(&mut rods, &braking.ride);
        rods
    }

    pub(super) fn carry(&self, rods: &mut Rods, ride: &DAffine3) {
        for rod in rods.iter_mut().take(self.chain.capsules.len()).filter(|_| *ride != DAffine3::IDENTITY) {
            rod.ends = rod.ends.map(|end| ride.transform_point3(end));
        }
    }

    /// Counts enough samples that the capsules of each overlap those of the next.
    fn samples_between(&self, from: &Rods, to: &Rods) -> usize {
        let ends = from
            .iter()
            .zip(to)
            .take(self.chain.capsules.len())
            .flat_map(|(from, to)| from.ends.iter().zip(to.ends));
        let furthest = ends.map(|(from, to)| from.distance(to)).fold(0.0, f64::max);
        (furthest / (2.0 * self.thinnest)).ceil().clamp(1.0, MOST_SAMPLES) as usize
    }
}
