//! Remembers how far apart arms and obstacles were, so that most ticks can tell that nothing is near without placing
//! an arm. It allocates only when it is made.

use std::sync::Arc;

use glam::DAffine3;
use menagerie_model::limits::CAPSULES;
use menagerie_model::{FigureId, Joints, Mechanism};

use super::body::{Body, Rods};
use super::guard::{Braking, Guard};
use super::solid::Rod;
use super::{Other, Pair, World};

#[derive(Default)]
pub struct Lookout {
    world: Arc<World>,
    /// One for each of the world's bodies.
    arms: Vec<Watched>,
}

struct Watched {
    /// In this tick. `None` for an arm that has not been located.
    braking: Option<Braking>,
    /// The joints and the ride for which it was last surveyed, and its capsules there.
    survey: Option<(Joints, DAffine3)>,
    rods: Rods,
    /// From there to each other arm at that one's survey, and in its own place to the obstacles.
    gaps: Vec<f64>,
    /// The furthest from there that any point of it can be on its way to rest.
    stray: f64,
}

impl Lookout {
    pub fn new(world: Arc<World>) -> Self {
        let watched = |_| Watched {
            braking: None,
            survey: None,
            rods: [Rod::default(); CAPSULES],
            gaps: vec![0.0; world.bodies.len()],
            stray: f64::INFINITY,
        };
        Self { arms: world.bodies.iter().map(watched).collect(), world }
    }

    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// To be called in each tick in which [`Self::threat`] is. `foresee` says whether it has located the arm.
    pub fn observe(&mut self, foresee: impl Fn(&FigureId, &mut Braking) -> bool) {
        for (arm, body) in self.arms.iter_mut().zip(&self.world.bodies) {
            if !foresee(&body.mechanism.id, arm.braking.get_or_insert_default()) {
                arm.braking = None;
            }
            arm.measure_stray(body);
        }
    }

    /// What an arm could not brake for. `is_vetted` says that its path is known to be clear of the arm itself.
    pub fn threat(&mut self, robot: &Mechanism, is_vetted: bool) -> Option<Pair> {
        let body = self.world.body_of(robot)?;
        self.arms[body].braking.as_ref()?;
        let mut is_any_near = false;
        for other in 0..self.arms.len() {
            if !self.may_be_near(body, other) {
                continue;
            }
            is_any_near = true;
            // A survey gains most for the arm that has strayed furthest, and that one is often enough.
            let order =
                if self.arms[body].stray < self.arms[other].stray { [other, body] } else { [body, other] };
            for arm in order {
                if self.may_be_near(body, other) {
                    self.survey(arm);
                }
            }
        }
        is_any_near = is_any_near && (0..self.arms.len()).any(|other| self.may_be_near(body, other));
        if is_vetted && !is_any_near { None } else { self.look_closely(body, is_vetted) }
    }

    fn look_closely(&self, body: usize, is_vetted: bool) -> Option<Pair> {
        let (world, braking) = (self.world.as_ref(), self.arms[body].braking.as_ref()?);
        let guard = Guard::new(world, body, braking);
        let obstacles =
            world.pairs_in_reach(body, &braking.ride).take_while(|_| self.may_be_near(body, body));
        guard.own_threat(obstacles.chain(world.pairs_within(body).filter(|_| !is_vetted))).or_else(|| {
            let mut near =
                (0..self.arms.len()).filter(|other| *other != body && self.may_be_near(body, *other));
            near.find_map(|other| guard.threat_from(other, self.arms[other].braking.as_ref()?))
        })
    }

    /// To another arm, or with its own number to the obstacles.
    fn may_be_near(&self, body: usize, other: usize) -> bool {
        let (ours, theirs) = (&self.arms[body], &self.arms[other]);
        let stray = ours.stray + if other == body { 0.0 } else { theirs.stray };
        theirs.braking.is_some() && ours.gaps[other] <= self.world.clearance + stray
    }

    fn survey(&mut self, body: usize) {
        let (world, arm) = (self.world.as_ref(), &mut self.arms[body]);
        let Some(Braking { now, rests: [_, rest], ride }) = &arm.braking else { return };
        // From a little over halfway to rest, it strays least and for longest.
        let (ahead, ride) = (now.plus(0.6, &rest.minus(now)), *ride);
        if arm.survey.replace((ahead, ride)) == Some((ahead, ride)) {
            return;
        }
        world.bodies[body].place(&ahead, &mut arm.rods);
        world.bodies[body].carry(&mut arm.rods, &ride);
        arm.measure_stray(&world.bodies[body]);
        for other in 0..self.arms.len() {
            let gap = self.gap(body, other, &ride);
            (self.arms[body].gaps[other], self.arms[other].gaps[body]) = (gap, gap);
        }
    }

    fn gap(&self, body: usize, other: usize, ride: &DAffine3) -> f64 {
        let (world, ours, theirs) = (self.world.as_ref(), &self.arms[body].rods, &self.arms[other]);
        if other == body {
            let distances = world.pairs_in_reach(body, ride).map(|pair| world.distance(pair, ours, ours));
            return distances.fold(f64::INFINITY, f64::min);
        }
        let Some((_, their_ride)) = &theirs.survey else { return 0.0 };
        let (arm, neighbour) = (&world.bodies[body], &world.bodies[other]);
        if arm.reach_from(ride).distance(&neighbour.reach_from(their_ride)) > world.clearance {
            return f64::INFINITY;
        }
        least_distance(&ours[..arm.chain.capsules.len()], &theirs.rods[..neighbour.chain.capsules.len()])
    }
}

fn least_distance(ours: &[Rod], theirs: &[Rod]) -> f64 {
    let mut least = f64::INFINITY;
    for rod in ours {
        let (middle, span) = (rod.middle(), rod.middle().distance(rod.ends[0]) + rod.radius);
        for other in theirs {
            // Balls around both rule out most pairs, and are far quicker to measure.
            let apart = middle.distance(other.middle())
                - span
                - other.middle().distance(other.ends[0])
                - other.radius;
            if apart < least {
                least = least.min(rod.distance(other));
            }
        }
    }
    least
}

impl Watched {
    fn measure_stray(&mut self, body: &Body) {
        let surveyed = self.survey.as_ref().zip(self.braking.as_ref());
        let Some(((from, _), braking)) = surveyed.filter(|((_, ride), braking)| *ride == braking.ride) else {
            self.stray = f64::INFINITY;
            return;
        };
        let (mut travels, [early, late]) = ([0.0; 3], &braking.rests);
        let poses = braking.now.iter().zip(early.iter()).zip(late.iter());
        for ((from, lever), ((now, early), late)) in from.iter().zip(body.longest_levers.iter()).zip(poses) {
            travels[0] += (now - from).abs() * lever;
            travels[1] += (early - from).abs() * lever;
            travels[2] += (late - from).abs() * lever;
        }
        self.stray = travels[0].max(travels[1]).max(travels[2]);
    }
}

impl World {
    /// An arm against the obstacles that it could come near in any pose.
    fn pairs_in_reach(&self, body: usize, ride: &DAffine3) -> impl Iterator<Item = Pair> + use<'_> {
        let (arm, reach) = (&self.bodies[body], self.bodies[body].reach_from(ride));
        let is_near = move |index: &usize| self.obstacles[*index].1.distance(&reach) < self.clearance;
        (0..self.obstacles.len()).filter(is_near).flat_map(move |index| {
            arm.moving_capsules().map(move |capsule| Pair { body, capsule, other: Other::Obstacle(index) })
        })
    }
}

impl Body {
    /// A ball that holds it in every pose.
    fn reach_from(&self, ride: &DAffine3) -> Rod {
        Rod { ends: [ride.transform_point3(self.chain.base.translation); 2], radius: self.reach }
    }
}
