//! Moves in the controller's terms: radians, metres, rotation vectors, and the frame of the robot's base.

use glam::{DAffine3, DQuat, DVec3};
use menagerie_engine::MoveList;
use menagerie_model::{Axis, Chain, Frame, Invalid, Joints, Move, Target};
use menagerie_motion::{MoveChain, Surroundings, Trajectory, forward};

use super::Program;
use super::waypoints::sparse;
use crate::export::{decimal, metres};

/// How far waypoints may stray from a path: in millimetres for the tool, and in degrees for joints.
const TOOL_SLACK: f64 = 0.5;
const JOINT_SLACK: f64 = 0.2;

/// The most by which a waypoint's corner is rounded, in millimetres.
const WIDEST_BLEND: f64 = 5.0;

/// The share of the limits at which the arm goes to its start, from a place that nobody knows.
const CAUTIOUS: f64 = 0.2;

/// One move, planned from rest to rest.
struct Leg<'a> {
    wanted: &'a Move,
    plan: Trajectory,
}

impl Program<'_> {
    pub(super) fn set_tool(&mut self) {
        match self.chain {
            Some(chain) => self.listing.line(format!("set_tcp({})", pose(&chain.tool))),
            None => self.listing.warn(&format!(
                "{} is not a ur5e or a ur10e, so its paths are given as joint angles, which fit only an arm built like it",
                self.robot.name
            )),
        }
    }

    pub(super) fn move_to_start(&mut self, start: &Joints) {
        self.listing.comment("To where the bake starts. Nothing has checked this path.");
        self.listing.line(format!("movej({}, {})", angles(start), self.joint_pace(CAUTIOUS, CAUTIOUS)));
    }

    pub(super) fn ramp(&mut self, targets: &[(usize, f64)], seconds: f64) {
        let goal = |joint: usize| match targets.iter().find(|(named, _)| *named == joint) {
            Some((_, degrees)) => number(degrees.to_radians()),
            None => format!("q[{joint}]"),
        };
        let pace = match self.least_ramp_seconds(targets) {
            Some(least) => {
                if least > seconds {
                    self.listing.warn("the ramp is slowed to keep within the arm's limits");
                }
                format!("t={}", number(seconds.max(least) / self.speed_scale))
            }
            None => {
                self.listing.warn("this bake never ran the ramp, so it goes slowly instead of in its time");
                self.joint_pace(CAUTIOUS, CAUTIOUS)
            }
        };
        self.listing.line("q = get_target_joint_positions()");
        self.listing.line(format!("movej({}, {pace})", list((0..6).map(goal))));
    }

    /// The engine holds back a ramp that is too quick, but a controller obeys `t`. This is the time that an eased
    /// ramp needs from the farthest place at which the bake entered a step of this name.
    fn least_ramp_seconds(&self, targets: &[(usize, f64)]) -> Option<f64> {
        let step = self.listing.step.as_ref()?;
        let name =
            if self.timeline.scripts.len() > 1 { &format!("{}/{step}", self.script.name) } else { step };
        let entries = self.timeline.spans.iter().filter(|span| span.name == *name);
        let needs = entries.flat_map(|span| {
            let start = self.timeline.robot_at(self.robot_place, span.start);
            targets.iter().map(move |(joint, goal)| {
                let (axis, way) = (&self.robot.axes[*joint], (goal - start[*joint]).abs());
                (1.5 * way / axis.max_speed).max((6.0 * way / axis.max_accel).sqrt())
            })
        });
        needs.reduce(f64::max)
    }

    /// A plan does not say where one move ends and the next begins, so each is planned again from its start.
    pub(super) fn moves(&mut self, place: [usize; 3], moves: &MoveList) -> Result<(), Invalid> {
        let never_ran =
            || self.refusal("this bake never ran it, so its move has no plan; bake a scenario that does");
        let mut at = self.timeline.plans.get(&place).ok_or_else(never_ran)?.at(0.0);
        let around = Surroundings { world: &moves.world, standing: &[] };
        for (index, wanted) in moves.moves.iter().enumerate() {
            let planned = MoveChain::new(moves.robot.clone(), at).with(0, wanted, moves.profile, &around);
            let leg =
                Leg { wanted, plan: planned.map_err(|cause| self.refusal(&cause.to_string()))?.trajectory() };
            if wanted.radius > 0.0
                && index + 1 < moves.moves.len()
                && !matches!(wanted.target, Target::Process(_))
            {
                self.listing.warn("the arm stops at a target that the bake blends past");
            }
            match (&wanted.target, self.chain) {
                (Target::Angles(given), _) if wanted.relative => self.turn_by(given, &leg),
                (Target::Angles(_), _) => self.swing(&angles(&leg.end()), &leg),
                (_, Some(chain)) => self.move_tool(chain, &leg),
                (_, None) => self.follow_joints(&leg),
            }
            at = leg.end();
        }
        Ok(())
    }

    /// The controller gives these to whichever joint leads, so they must suit the weakest.
    fn joint_pace(&self, speed: f64, accel: f64) -> String {
        let least = |limit: fn(&Axis) -> f64| {
            self.robot.axes.iter().map(limit).fold(f64::INFINITY, f64::min).to_radians()
        };
        self.pace(speed * least(|axis| axis.max_speed), accel * least(|axis| axis.max_accel))
    }

    fn pace(&self, speed: f64, accel: f64) -> String {
        let [speed, accel] = [speed, accel].map(|rate| number((rate * self.speed_scale).max(1e-6)));
        format!("a={accel}, v={speed}")
    }

    /// The argument that overrides the pace, for a move that was given a duration.
    fn time(&self, leg: &Leg) -> String {
        let seconds = leg.wanted.duration.map(|wanted| wanted.max(leg.plan.seconds()) / self.speed_scale);
        seconds.map(|seconds| format!(", t={}", number(seconds))).unwrap_or_default()
    }

    fn swing(&mut self, goal: &str, leg: &Leg) {
        let pace = self.joint_pace(leg.wanted.speed, leg.wanted.accel);
        self.listing.line(format!("movej({goal}, {pace}{})", self.time(leg)));
    }

    fn turn_by(&mut self, degrees: &[f64], leg: &Leg) {
        let goal = |(joint, degrees): (usize, &f64)| {
            format!(
                "q[{joint}] {} {}",
                if *degrees < 0.0 { '-' } else { '+' },
                number(degrees.abs().to_radians())
            )
        };
        self.listing.line("q = get_target_joint_positions()");
        self.swing(&list(degrees.iter().enumerate().map(goal)), leg);
    }

    fn follow_joints(&mut self, leg: &Leg) {
        if leg.is_relative() {
            self.listing.warn("a relative move always goes where it first went in the bake");
        }
        if let Target::Pose(_) = leg.wanted.target {
            return self.swing(&angles(&leg.end()), leg);
        }
        self.listing.warn("a path is followed by joint moves, with a stop at each waypoint");
        let (mut from, accel) = (0.0, leg.wanted.accel);
        for time in sparse(&leg.plan, JOINT_SLACK, |joints| *joints) {
            let fastest = leg.plan.at(time).minus(&leg.plan.at(from)).largest() / (time - from).max(1e-3);
            let weakest = self.robot.axes.iter().map(|axis| axis.max_speed).fold(f64::INFINITY, f64::min);
            let pace = self.joint_pace((fastest / weakest).clamp(0.001, 1.0), accel);
            self.listing.line(format!("movej({}, {pace})", angles(&leg.plan.at(time))));
            from = time;
        }
    }

    fn move_tool(&mut self, chain: &Chain, leg: &Leg) {
        let (wanted, limits, seconds) = (leg.wanted, self.robot.tool_limits, leg.plan.seconds());
        let tool_at = |time: f64| leg.tool_at(chain, time);
        let place = |time: f64| leg.place(&tool_at(0.0), &tool_at(time));
        if leg.is_relative() {
            self.listing.line("here = get_target_tcp_pose()");
        }
        // Only `movel` can be given a time. The others get the mean speed that fills it.
        let is_line = matches!(wanted.target, Target::Line(_));
        let speed = match wanted.duration {
            Some(_) if !is_line && seconds > 0.0 => (leg.length(chain) / seconds).max(1.0),
            _ => limits.speed * wanted.speed,
        };
        let pace = self.pace(metres(speed), metres(limits.accel * wanted.accel));
        let is_closed = tool_at(0.0).translation.distance(tool_at(seconds).translation) <= 1.0;
        match wanted.target {
            Target::Pose(_) if leg.is_relative() => {
                self.swing(&format!("get_inverse_kin({})", place(seconds)), leg)
            }
            Target::Pose(_) => {
                self.swing(
                    &format!("get_inverse_kin({}, qnear={})", place(seconds), angles(&leg.end())),
                    leg,
                );
            }
            Target::Line(_) => {
                self.listing.line(format!("movel({}, {pace}{})", place(seconds), self.time(leg)))
            }
            // Three points cannot describe a full circle.
            Target::Arc { via, .. } if !is_closed && !leg.is_relative() => {
                let via = pose(&(chain.base.inverse() * via.transform()));
                self.listing.line(format!("movec({via}, {}, {pace})", place(seconds)));
            }
            Target::Arc { .. } if !is_closed => {
                self.listing.line(format!("movec({}, {}, {pace})", place(seconds / 2.0), place(seconds)));
            }
            _ => {
                let times =
                    [vec![0.0], sparse(&leg.plan, TOOL_SLACK, |joints| markers(chain, joints))].concat();
                let gap = |index: usize| match times.get(index..index + 2) {
                    Some(&[from, to]) => tool_at(from).translation.distance(tool_at(to).translation),
                    _ => 0.0,
                };
                for (index, time) in times.iter().enumerate().skip(1) {
                    // The controller skips a move whose blends overlap.
                    let radius = (0.4 * gap(index - 1).min(gap(index))).min(WIDEST_BLEND);
                    self.listing.line(format!(
                        "movel({}, {pace}, r={})",
                        place(*time),
                        number(metres(radius))
                    ));
                }
            }
        }
    }
}

impl Leg<'_> {
    fn end(&self) -> Joints {
        self.plan.at(self.plan.seconds())
    }

    fn is_relative(&self) -> bool {
        self.wanted.relative || self.wanted.frame == Frame::Tool
    }

    /// Gives the tool's pose in the frame of the base.
    fn tool_at(&self, chain: &Chain, time: f64) -> DAffine3 {
        chain.base.inverse() * forward(chain, &self.plan.at(time))
    }

    fn length(&self, chain: &Chain) -> f64 {
        let points: Vec<_> =
            self.plan.times().iter().map(|time| self.tool_at(chain, *time).translation).collect();
        points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
    }

    /// A relative move counts from `here`, since each lap of a loop may start it somewhere else.
    fn place(&self, start: &DAffine3, goal: &DAffine3) -> String {
        match self.wanted.frame {
            Frame::Tool => format!("pose_trans(here, {})", pose(&(start.inverse() * *goal))),
            Frame::World if self.wanted.relative => {
                let turn = goal.matrix3 * start.matrix3.transpose();
                let change = DAffine3::from_mat3_translation(turn, goal.translation - start.translation);
                format!("pose_add({}, here)", pose(&change))
            }
            Frame::World => pose(goal),
        }
    }
}

/// The tool's point and two of its axes, scaled so that a degree counts for about a millimetre.
fn markers(chain: &Chain, joints: &Joints) -> Joints {
    let tool = forward(chain, joints);
    let axes = [tool.matrix3.x_axis, tool.matrix3.y_axis].map(|axis| axis * 1_f64.to_degrees());
    [tool.translation].iter().chain(&axes).flat_map(DVec3::to_array).collect()
}

fn number(value: f64) -> String {
    decimal(value, 6)
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

fn angles(joints: &Joints) -> String {
    list(joints.iter().map(|degrees| number(degrees.to_radians())))
}

fn pose(pose: &DAffine3) -> String {
    let turn = DQuat::from_mat3(&pose.matrix3).normalize();
    // A half turn can be written two ways, and rounding must not pick between them from line to line.
    let leading = [turn.w, turn.x, turn.y, turn.z].into_iter().find(|part| part.abs() > 1e-4);
    let turn = (turn * leading.unwrap_or(1.0).signum()).to_scaled_axis();
    format!(
        "p{}",
        list(pose.translation.to_array().map(metres).into_iter().chain(turn.to_array()).map(number))
    )
}
