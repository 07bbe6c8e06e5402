//! Inverse kinematics: the joint positions for a tool pose. Nothing here allocates, so a tick may use it.

mod closed_form;
mod numeric;
#[cfg(test)]
mod tests;

use glam::DAffine3;
use menagerie_model::{Chain, Joints, Mechanism, Model, ToolPose};

use super::kinematics::{flange, turn_between};
use super::{Rejection, RejectionKind};

/// How exactly the flange must be placed, in millimetres and radians. It lets a pose that was written with a few
/// decimals count as the singular one that it was meant to be.
const PLACE: f64 = 2e-3;
const TURN: f64 = 2e-5;

/// Gives every solution within the joint limits, each turned by whole turns to be nearest to `seed`. A numerical
/// solver finds only the one that lies downhill from the seed.
pub fn each_solution(mechanism: &Mechanism, tool: &DAffine3, seed: &Joints, mut visit: impl FnMut(Joints)) {
    let Some(chain) = &mechanism.chain else { return };
    let goal = *tool * chain.tool.inverse();
    candidates(mechanism, chain, &goal, seed, |candidate| {
        let joints = fit(mechanism, chain, &candidate, seed);
        if places(chain, &joints, &goal) {
            visit(joints);
        }
    });
}

pub fn nearest(mechanism: &Mechanism, tool: &DAffine3, seed: &Joints) -> Option<Joints> {
    let (chain, mut best) = (mechanism.chain.as_ref()?, None);
    let goal = *tool * chain.tool.inverse();
    candidates(mechanism, chain, &goal, seed, |candidate| {
        let joints = fit(mechanism, chain, &candidate, seed);
        let distance = joints.minus(seed).length();
        if best.is_none_or(|(least, _)| distance < least) && places(chain, &joints, &goal) {
            best = Some((distance, joints));
        }
    });
    best.map(|(_, joints)| joints)
}

/// Finds the solution nearest to `seed`. Unlike [`nearest`], it restarts a numerical solver from other poses too.
pub fn solve(mechanism: &Mechanism, tool: &DAffine3, seed: &Joints) -> Result<Joints, Rejection> {
    const RESTARTS: usize = 64;

    let chain = mechanism.geometry()?;
    let mut rng = fastrand::Rng::with_seed(0);
    let restarts =
        (0..if chain.model.is_none() { RESTARTS } else { 0 }).map(|_| mechanism.any_pose(&mut rng));
    let found = [*seed].into_iter().chain(restarts).filter_map(|start| nearest(mechanism, tool, &start));
    let distance = |joints: &Joints| joints.minus(seed).length();
    let best = found
        .map(|joints| fit(mechanism, chain, &joints, seed))
        .min_by(|one, other| distance(one).total_cmp(&distance(other)));
    best.ok_or_else(|| RejectionKind::Unreachable.because(why_not(mechanism, tool, seed)))
}

/// Why the arm cannot get to a pose from near `seed`.
pub fn why_not(mechanism: &Mechanism, tool: &DAffine3, seed: &Joints) -> String {
    let (pose, mut best) = (ToolPose::from(*tool), None::<Joints>);
    if let Some(chain) = &mechanism.chain {
        let goal = *tool * chain.tool.inverse();
        candidates(mechanism, chain, &goal, seed, |candidate| {
            let unwound = |joint: usize| {
                if chain.joints[joint].slides {
                    candidate[joint]
                } else {
                    near(candidate[joint], seed[joint])
                }
            };
            let joints = Joints::from_fn(seed.len(), unwound);
            if places(chain, &joints, &goal)
                && best.is_none_or(|best| joints.minus(seed).length() < best.minus(seed).length())
            {
                best = Some(joints);
            }
        });
    }
    match best.map(|joints| mechanism.check_range(&joints)) {
        None => format!("the pose {pose} is out of reach"),
        Some(Err(cause)) => format!("at the pose {pose} {cause}"),
        Some(Ok(())) => format!("at the pose {pose} it would have to flip to another configuration"),
    }
}

fn candidates(
    mechanism: &Mechanism,
    chain: &Chain,
    goal: &DAffine3,
    seed: &Joints,
    mut visit: impl FnMut(Joints),
) {
    let from_base = chain.base.inverse() * *goal;
    match chain.model {
        Some(Model::Parol6) => closed_form::parol6(chain, &mechanism.axes, &from_base, seed, visit),
        Some(Model::Ur5e | Model::Ur10e) => closed_form::universal_robot(chain, &from_base, seed, visit),
        None => visit(numeric::descend(chain, &mechanism.axes, goal, seed)),
    }
}

/// Turns an angle by whole turns, to within half a turn of `other`.
fn near(angle: f64, other: f64) -> f64 {
    angle + 360.0 * ((other - angle) / 360.0).round()
}

/// A joint that cannot be brought into range is put at a limit, where the pose will not match.
fn fit(mechanism: &Mechanism, chain: &Chain, candidate: &Joints, seed: &Joints) -> Joints {
    Joints::from_fn(seed.len(), |joint| {
        let (axis, value) = (&mechanism.axes[joint], candidate[joint]);
        let nearest = near(value, seed[joint].clamp(axis.min, axis.max));
        let turned =
            [nearest, nearest - 360.0, nearest + 360.0].into_iter().find(|angle| axis.admits(*angle));
        turned.filter(|_| !chain.joints[joint].slides).unwrap_or(value).clamp(axis.min, axis.max)
    })
}

fn places(chain: &Chain, joints: &Joints, goal: &DAffine3) -> bool {
    let reached = flange(chain, joints);
    reached.translation.distance(goal.translation) <= PLACE && turn_between(&reached, goal).length() <= TURN
}
