//! A robot's planned moves. They come as one trajectory, which each new move replaces with a longer one.

use std::collections::VecDeque;
use std::sync::Arc;

use menagerie_model::{Mechanism, Speed};
use menagerie_motion::{Flaw, Itinerary, Pair, Rejection, Trajectory, World, ik};

use super::Event;
use super::arm::{Arm, Course, OffsetFault};
use super::holder::Holder;
use super::playhead::stride;

pub struct Plan {
    pub mechanism: Arc<Mechanism>,
    pub trajectory: Arc<Trajectory>,
    /// Each move's index, and the time at which it is over.
    pub ends: Vec<(u64, f64)>,
}

/// A plan, and the state of the queue that it was made for.
pub struct Submission {
    pub(super) plan: Arc<Plan>,
    /// Until when it is the same as the running plan. `None` if there was none.
    agrees_until: Option<f64>,
    flushes: u64,
}

impl Submission {
    /// Not for the frame thread.
    pub fn new(itinerary: &Itinerary, queue: &QueueView) -> Self {
        let trajectory = Arc::new(itinerary.trajectory());
        let agrees_until = queue.plan.as_ref().map(|running| running.trajectory.agrees_until(&trajectory));
        let plan =
            Plan { mechanism: itinerary.mechanism().clone(), trajectory, ends: itinerary.ends().collect() };
        Self { plan: Arc::new(plan), agrees_until, flushes: queue.flushes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MoveState {
    Queued,
    Started,
    Completed,
    Cancelled(Halt),
    Failed(Halt),
}

/// Why an arm was taken off its path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    /// Its queue was stopped, or it was homed, edited or its offset disabled.
    Asked,
    Stop,
    /// A newer source took it.
    Taken,
    Collision(Pair),
    Offset(OffsetFault),
}

impl Halt {
    /// `None` if nothing went wrong. Not for the frame thread.
    pub fn explain(self, robot: &Mechanism, world: &World) -> Option<Rejection> {
        Some(match self {
            Self::Collision(pair) | Self::Offset(OffsetFault::Collision(pair)) => {
                Flaw::Collision.because(world.describe(pair))
            }
            Self::Offset(OffsetFault::Limit(joint)) => {
                let (name, remedy) = (
                    &robot.axes.get(joint)?.name,
                    "lower alpha or the speed, keep clear of singularities, or raise max_accel if the arm allows it",
                );
                Flaw::JointLimit
                    .because(format!("joint {name} could not follow the offset within its limits; {remedy}"))
            }
            Self::Offset(OffsetFault::Unreachable(pose)) => {
                Flaw::Unreachable.because(ik::why_not(robot, &pose.transform(), &robot.home))
            }
            Self::Asked | Self::Stop | Self::Taken => return None,
        })
    }
}

#[derive(Clone)]
pub struct QueueView {
    pub plan: Option<Arc<Plan>>,
    pub time: f64,
    /// The place in the plan of the move that is running.
    pub running: usize,
    pub paused: bool,
    /// Whether its time stands still.
    pub at_rest: bool,
    pub speed: Speed,
    /// How often it has been emptied before its end. A move that was planned before then must not run.
    pub flushes: u64,
}

pub struct Queue {
    run: Option<Run>,
    pub paused: bool,
    pub speed: Speed,
    flushes: u64,
}

struct Run {
    holder: Holder,
    plan: Arc<Plan>,
    course: Course,
    /// The index of the first move that is not over, and whether that has been announced.
    index: u64,
    has_started: bool,
}

impl Default for Queue {
    fn default() -> Self {
        Self { run: None, paused: false, speed: Speed::NORMAL, flushes: 0 }
    }
}

impl Run {
    fn time(&self) -> f64 {
        self.course.time_ns as f64 / 1e9
    }

    fn remaining(&self) -> &[(u64, f64)] {
        &self.plan.ends[self.plan.ends.partition_point(|(index, _)| *index < self.index)..]
    }

    fn event(&self, index: u64, state: MoveState) -> Event {
        Event::Move(self.plan.mechanism.clone(), index, state)
    }
}

impl Queue {
    pub fn holder(&self) -> Option<Holder> {
        self.run.as_ref().map(|run| run.holder)
    }

    pub fn view(&self) -> QueueView {
        let run = self.run.as_ref();
        QueueView {
            plan: run.map(|run| run.plan.clone()),
            time: run.map_or(0.0, Run::time),
            running: run.map_or(0, |run| run.plan.ends.len() - run.remaining().len()),
            paused: self.paused,
            at_rest: run.is_none_or(|run| run.course.stride_ns == 0),
            speed: self.speed,
            flushes: self.flushes,
        }
    }

    /// False if the queue has moved on since the plan was made.
    pub fn accept(&mut self, submission: &Submission, holder: Holder, events: &mut VecDeque<Event>) -> bool {
        let (plan, trajectory) = (submission.plan.clone(), submission.plan.trajectory.clone());
        let Some(&(index, _)) = plan.ends.last().filter(|_| submission.flushes == self.flushes) else {
            return false;
        };
        match (&mut self.run, submission.agrees_until) {
            (Some(run), Some(time)) if run.time() <= time => {
                run.course.trajectory = trajectory;
                let old = std::mem::replace(&mut run.plan, plan);
                events.push_back(Event::Spent(old));
            }
            (None, None) => {
                let course = Course { trajectory, lap_ns: None, time_ns: 0, stride_ns: 0 };
                self.run = Some(Run { holder, plan, course, index, has_started: false });
            }
            _ => return false,
        }
        events.extend(self.run.as_ref().map(|run| run.event(index, MoveState::Queued)));
        true
    }

    /// Ends every move. The arm then brakes along its path.
    pub fn flush(&mut self, why: Halt, events: &mut VecDeque<Event>) {
        (self.flushes, self.paused) = (self.flushes + 1, false);
        let Some(run) = self.run.take() else { return };
        let fails = matches!(why, Halt::Collision(_) | Halt::Offset(_));
        for (index, _) in run.remaining() {
            events.push_back(run.event(
                *index,
                if fails && *index == run.index { MoveState::Failed(why) } else { MoveState::Cancelled(why) },
            ));
        }
        events.push_back(Event::Spent(run.plan));
    }

    /// To be called after every other source has claimed the arm.
    pub fn lead(&mut self, arm: &mut Arm, events: &mut VecDeque<Event>) {
        let Some(run) = &mut self.run else { return };
        if !arm.claim(run.holder) {
            return self.flush(Halt::Taken, events);
        }
        if !arm.is_with(run.holder) && (self.paused || !arm.reach(&run.course.pose())) {
            return;
        }
        // The tick in which the arm joins shows the start, as a clip's does.
        if run.has_started || run.course.time_ns > 0 {
            run.course.advance(arm.pace(&run.course, if self.paused { 0 } else { stride(self.speed) }));
        }
        arm.follow(run.course.clone());
        while let Some(&(index, end)) = run.remaining().first() {
            if !std::mem::replace(&mut run.has_started, true) {
                events.push_back(run.event(index, MoveState::Started));
            }
            if run.time() < end {
                return;
            }
            events.push_back(run.event(index, MoveState::Completed));
            (run.index, run.has_started) = (index + 1, false);
        }
        events.extend(self.run.take().map(|run| Event::Spent(run.plan)));
    }
}
