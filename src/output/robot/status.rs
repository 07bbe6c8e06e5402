//! What is wrong with a link, in words for a person.

use std::sync::Arc;

use parking_lot::Mutex;

/// The show's end of a link.
#[derive(Clone)]
pub struct LinkStatus(Arc<Shared>);

struct Shared {
    robot: String,
    problem: Mutex<Option<String>>,
}

impl LinkStatus {
    pub(super) fn new(robot: &str) -> Self {
        Self(Arc::new(Shared { robot: robot.into(), problem: Mutex::default() }))
    }

    /// Why the robot is not connected or not ready, and what to do about it.
    pub fn problem(&self) -> Option<String> {
        self.0.problem.lock().clone()
    }

    /// Only a change is logged.
    pub(super) fn set(&self, problem: Option<&str>) {
        if self.0.problem.lock().as_deref() == problem {
            return;
        }
        *self.0.problem.lock() = problem.map(str::to_owned);
        match problem {
            Some(problem) => tracing::warn!("robot {}: {problem}", self.0.robot),
            None => tracing::info!("robot {}: its link is in order", self.0.robot),
        }
    }
}
