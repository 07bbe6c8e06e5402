//! Checks a whole path, and not samples of it.
//!
//! No point of a link can move faster than its joints' levers allow. So each pair's distance is a credit that the
//! joints use up, and the pair is measured again just before it could have run out.

use menagerie_model::{Joints, Mechanism};

use super::body::Rods;
use super::{Other, Pair, World};

/// How far into the clearance a path may graze unnoticed, in millimetres. Without it a near miss would take for ever.
pub const TOLERANCE: f64 = 0.25;

pub struct Sweep<'a> {
    world: &'a World,
    /// The joints and capsules of each body that takes part.
    places: Vec<Option<(Joints, Box<Rods>)>>,
    /// The body of each arm that moves, if it has one.
    movers: Vec<Option<usize>>,
    entries: Vec<PairCredit>,
}

struct PairCredit {
    pair: Pair,
    /// The levers of the pair's own body, and of the other.
    levers: [Joints; 2],
    /// The clearance, or less for a pair that starts within it and may only part.
    floor: f64,
    credit: f64,
    /// How much of the credit the present step could use.
    cost: f64,
}

pub type Placed<'a> = (&'a Mechanism, Joints);

impl<'a> Sweep<'a> {
    /// Starts where the arms really are. An arm that is too near something may move away, unless it is deep inside.
    pub fn leaving(world: &'a World, movers: &[Placed], standing: &[Placed]) -> Result<Self, Pair> {
        let mut sweep = Self { world, places: Vec::new(), movers: Vec::new(), entries: Vec::new() };
        sweep.places.resize_with(world.bodies.len(), || None);
        for (robot, joints) in standing.iter().chain(movers) {
            if let Some(body) = world.body_of(robot) {
                sweep.places[body] = Some((*joints, Box::new(world.bodies[body].placed(joints))));
            }
        }
        sweep.movers = movers.iter().map(|(robot, _)| world.body_of(robot)).collect();
        for &body in sweep.movers.iter().flatten() {
            let others =
                (0..world.bodies.len()).filter(|other| *other != body && sweep.places[*other].is_some());
            for pair in world.own_pairs(body).chain(others.flat_map(|other| world.pairs_between(body, other)))
            {
                let distance = measure(world, &sweep.places, pair);
                if distance <= 1e-9 - world.bodies[body].chain.capsules[pair.capsule].radius {
                    return Err(pair);
                }
                let floor = world.clearance.min(distance - 1e-6);
                sweep.entries.push(PairCredit {
                    pair,
                    levers: levers(world, pair),
                    floor,
                    credit: distance - floor + TOLERANCE,
                    cost: 0.0,
                });
            }
        }
        Ok(sweep)
    }

    /// Starts where the arms will be, which must itself be clear.
    pub fn starting(world: &'a World, movers: &[Placed], standing: &[Placed]) -> Result<Self, Pair> {
        let sweep = Self::leaving(world, movers, standing)?;
        let too_near = sweep.entries.iter().find(|entry| entry.floor < world.clearance - TOLERANCE);
        too_near.map(|entry| entry.pair).map_or(Ok(sweep), Err)
    }

    /// Moves the movers straight in joint space. On a collision, gives how far along it is, from 0 to 1.
    pub fn advance(&mut self, goals: &[Joints]) -> Result<(), (Pair, f64)> {
        let Self { world, places, movers, entries } = self;
        let moving = movers.iter().zip(goals).filter_map(|(body, goal)| Some((body.as_ref()?, goal)));
        let travels: Vec<_> = moving
            .filter_map(|(&body, goal)| Some((body, *goal, goal.minus(&places[body].as_ref()?.0))))
            .collect();
        let used = |body: usize, levers: &Joints| {
            let travel =
                travels.iter().find(|(mover, ..)| *mover == body).map_or(&[][..], |(.., travel)| travel);
            travel.iter().zip(levers.iter()).map(|(travel, lever)| travel.abs() * lever).sum::<f64>()
        };
        for PairCredit { pair, levers, cost, .. } in entries.iter_mut() {
            *cost = used(pair.body, &levers[0])
                + if let Other::Capsule { body, .. } = pair.other { used(body, &levers[1]) } else { 0.0 };
        }
        let mut left = 1.0;
        while left > 0.0 {
            let step = entries.iter().map(|entry| entry.credit / entry.cost).fold(left, f64::min);
            left -= step;
            let mut is_placed = false;
            for entry in entries.iter_mut().filter(|entry| entry.cost > 0.0) {
                entry.credit -= entry.cost * step;
                // A pair that would run out soon is measured now too, which saves placing the arms for it alone.
                if entry.credit > (entry.cost * step).max(TOLERANCE) {
                    continue;
                }
                for (body, goal, travel) in travels.iter().filter(|_| !is_placed) {
                    if let Some((_, rods)) = &mut places[*body] {
                        world.bodies[*body].place(&goal.plus(-left, travel), rods);
                    }
                }
                is_placed = true;
                let distance = measure(world, places, entry.pair);
                if distance < entry.floor {
                    return Err((entry.pair, 1.0 - left));
                }
                entry.floor = world.clearance.min(entry.floor.max(distance - TOLERANCE));
                entry.credit = distance - entry.floor + TOLERANCE;
            }
        }
        for (body, goal, _) in travels {
            if let Some((joints, _)) = &mut places[body] {
                *joints = goal;
            }
        }
        Ok(())
    }
}

fn measure(world: &World, places: &[Option<(Joints, Box<Rods>)>], pair: Pair) -> f64 {
    let other = if let Other::Capsule { body, .. } = pair.other { body } else { pair.body };
    match (&places[pair.body], &places[other]) {
        (Some((_, ours)), Some((_, theirs))) => world.distance(pair, ours, theirs),
        _ => f64::INFINITY,
    }
}

fn levers(world: &World, pair: Pair) -> [Joints; 2] {
    let ours = &world.bodies[pair.body];
    match pair.other {
        Other::Obstacle(_) => [ours.levers(pair.capsule, 0), Joints::default()],
        Other::Capsule { body, capsule } if body == pair.body => {
            [ours.levers(pair.capsule, ours.chain.capsules[capsule].link), Joints::default()]
        }
        Other::Capsule { body, capsule } => {
            [ours.levers(pair.capsule, 0), world.bodies[body].levers(capsule, 0)]
        }
    }
}
