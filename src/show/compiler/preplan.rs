//! Plans a script's moves before it runs, from every start that its branches can lead to.
//!
//! A live step then moves in the tick in which it is entered, as it does in a bake.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use menagerie_engine::{Body, Op, Script};
use menagerie_model::{FigureId, Joints};
use menagerie_motion::Trajectory;

use crate::show::{Error, Result};

/// Beyond these a move is planned when it comes, a few ticks late.
const MOST_POSES: usize = 8;
const MOST_PLANS: usize = 1024;

/// The laps of a repeat that are looked at. Most end where the first did.
const MOST_LAPS: u32 = 4;

/// Where each robot may be.
type Poses = BTreeMap<FigureId, Vec<Joints>>;

struct Preplanner<'a> {
    script: &'a Script,
    /// The plans, by the places of their step and move.
    plans: BTreeMap<[usize; 2], Vec<Arc<Trajectory>>>,
    /// The moves that were refused from every start at which they were first met, in the order of meeting.
    refusals: Vec<([usize; 2], Error)>,
    planned: usize,
    /// Counts the steps walked, so that nested repeats cannot multiply without end.
    visits: usize,
}

/// A move that is refused from every start at which it is first met is an error.
pub fn preplan(script: &mut Script, present: impl Iterator<Item = (FigureId, Joints)>) -> Result<()> {
    let Preplanner { plans, refusals, .. } = Preplanner::walk(script, present);
    if let Some((_, error)) = refusals.into_iter().next() {
        return Err(error);
    }
    for ([step, op], plans) in plans {
        if let Body::Do { ops, .. } = &mut script.steps[step].body
            && let Op::Moves(list) = &mut ops[op]
        {
            list.foreseen = plans;
        }
    }
    Ok(())
}

/// The moves that would refuse a live start, and that cannot be planned from any other of these starts either.
pub(super) fn unplannable_moves(
    script: &Script,
    starts: impl Iterator<Item = impl IntoIterator<Item = (FigureId, Joints)>>,
) -> Vec<Error> {
    let (mut refused, mut planned) = (BTreeMap::new(), BTreeSet::new());
    // One walk from all of them at once would drop those beyond `MOST_POSES`.
    for Preplanner { plans, refusals, .. } in starts.map(|start| Preplanner::walk(script, start)) {
        planned.extend(plans.into_iter().filter(|(_, plans)| !plans.is_empty()).map(|(place, _)| place));
        for (place, error) in refusals {
            refused.entry(place).or_insert(error);
        }
    }
    refused.into_iter().filter(|(place, _)| !planned.contains(place)).map(|(_, error)| error).collect()
}

fn add(known: &mut Vec<Joints>, more: impl IntoIterator<Item = Joints>) {
    for joints in more {
        if known.len() < MOST_POSES && !known.contains(&joints) {
            known.push(joints);
        }
    }
}

impl<'a> Preplanner<'a> {
    fn walk(script: &'a Script, start: impl IntoIterator<Item = (FigureId, Joints)>) -> Self {
        let mut planner =
            Self { script, plans: BTreeMap::new(), refusals: Vec::new(), planned: 0, visits: 0 };
        planner.step(0, &mut start.into_iter().map(|(robot, joints)| (robot, vec![joints])).collect(), true);
        planner
    }

    fn block(&mut self, block: &[usize], poses: &mut Poses, is_first: bool) {
        for step in block {
            self.step(*step, poses, is_first);
        }
    }

    fn step(&mut self, step: usize, poses: &mut Poses, is_first: bool) {
        self.visits += 1;
        match &self.script.steps[step].body {
            Body::Do { ops, .. } => {
                for op in 0..ops.len() {
                    self.op([step, op], poses, is_first);
                }
            }
            Body::Repeat(laps, block) => {
                for lap in 0..laps.unwrap_or(MOST_LAPS).min(MOST_LAPS) {
                    let before = poses.clone();
                    self.block(block, poses, is_first && lap == 0);
                    if *poses == before || self.visits > 16 * self.script.steps.len() {
                        break;
                    }
                }
            }
            branching @ (Body::Select(_) | Body::Choose(_)) => {
                let before = std::mem::take(poses);
                for block in branching.blocks() {
                    let mut after = before.clone();
                    self.block(block, &mut after, is_first);
                    for (robot, ends) in after {
                        add(poses.entry(robot).or_default(), ends);
                    }
                }
            }
        }
    }

    fn op(&mut self, place: [usize; 2], poses: &mut Poses, is_first: bool) {
        let step = &self.script.steps[place[0]];
        let mut lead = |robot: &FigureId, end: &mut dyn FnMut(&Joints) -> Option<Joints>| {
            let (known, mut ends) = (poses.entry(robot.clone()).or_default(), Vec::new());
            add(&mut ends, known.iter().filter_map(end));
            *known = ends;
            known.len()
        };
        match &step.body.ops()[place[1]] {
            Op::Moves(list) => {
                let (plans, mut refusal) = (self.plans.entry(place).or_default(), None);
                let ends = lead(&list.robot.id, &mut |start| {
                    if self.planned < MOST_PLANS && plans.iter().all(|plan| plan.at(0.0) != *start) {
                        self.planned += 1;
                        plans.extend(
                            list.plan(start).map_err(|rejection| refusal = Some(Error::from(rejection))),
                        );
                    }
                    Some(plans.iter().find(|plan| plan.at(0.0) == *start)?.at(f64::INFINITY))
                });
                if let Some(error) = refusal.filter(|_| is_first && ends == 0) {
                    let cause = format!("sequence {:?}, step {:?}: {error}", self.script.name, step.name);
                    self.refusals.push((place, error.fault.because(cause)));
                }
            }
            Op::ArmRamp { robot, targets, .. } => {
                let end = |start: &Joints, joint| {
                    targets.iter().find(|(other, _)| *other == joint).map_or(start[joint], |(_, to)| *to)
                };
                lead(&robot.id, &mut |start| Some(Joints::from_fn(start.len(), |joint| end(start, joint))));
            }
            // Any of a rotation may play, so no end is certain. A later move is then planned when its start is known.
            Op::Play { cue, rotation: Some(_), .. } => {
                for part in &cue.arms {
                    lead(&part.mechanism.id, &mut |_| None);
                }
            }
            Op::Play { cue, .. } => {
                for part in &cue.arms {
                    lead(&part.mechanism.id, &mut |_| Some(part.trajectory.at(f64::INFINITY)));
                }
            }
            Op::MotionFile(cue) => {
                for route in &cue.arms {
                    lead(&route.mechanism.id, &mut |start| {
                        Some(route.pose(cue.file.rows.row(cue.file.times.len() - 1), start))
                    });
                }
            }
            Op::Playlist { .. }
            | Op::StopPlaylist(_)
            | Op::StopSound(_)
            | Op::StopPattern(_)
            | Op::Sound(_)
            | Op::Pattern { .. }
            | Op::Ramp { .. }
            | Op::Set(_)
            | Op::Offset { .. }
            | Op::Overlay { .. }
            | Op::Attach { .. }
            | Op::Detach(_)
            | Op::Command { .. } => {}
        }
    }
}
