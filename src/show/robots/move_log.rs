//! What has become of each robot's moves, for those who wait and for the WebSocket.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use menagerie_engine::{Halt, MoveState};
use menagerie_model::{FigureId, Id, Mechanism};
use menagerie_motion::{MoveChain, World};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use utoipa::ToSchema;

use super::offsets::OffsetFeed;
use crate::show::{Error, Fault, Notification, Robots};

/// How many moves of a robot are remembered.
const HISTORY: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = MoveState)]
pub enum Progress {
    Queued,
    Started,
    Completed,
    Cancelled,
    Failed,
}

#[derive(Clone, Debug, Serialize)]
pub struct MoveUpdate {
    robot_id: Id,
    robot_name: String,
    index: u64,
    state: Progress,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

/// What the show keeps of one robot between requests.
#[derive(Default)]
pub struct MoveLog {
    /// Held while a move is planned, with the last plan that the engine accepted.
    pub planning: tokio::sync::Mutex<Option<MoveChain>>,
    pub last_index: AtomicU64,
    pub offsets: Arc<OffsetFeed>,
    /// The moves by index, with the error of each that did not complete.
    pub moves: watch::Sender<BTreeMap<u64, (Progress, Option<Error>)>>,
    /// Why it was last taken off its path, and whether that ended its offset.
    pub halt: Mutex<Option<(Error, bool)>>,
}

#[derive(Default)]
pub struct MoveLogs(Mutex<BTreeMap<FigureId, Arc<MoveLog>>>);

impl MoveLogs {
    pub fn of(&self, robot: &FigureId) -> Arc<MoveLog> {
        self.0.lock().entry(robot.clone()).or_default().clone()
    }

    pub fn forget(&self, robot: &FigureId) {
        self.0.lock().remove(robot);
    }
}

impl Robots {
    pub(in crate::show) fn note_halt(&self, robot: &Mechanism, halt: Halt, world: &World) {
        let Some(error) = halt.explain(robot, world).map(Error::from) else { return };
        let is_offset = matches!(halt, Halt::Offset(_));
        self.notifier.warn(format!(
            "{} has braked{}: {error}",
            robot.name,
            if is_offset { ", and its path offset is off" } else { "" }
        ));
        *self.move_logs.of(&robot.id).halt.lock() = Some((error, is_offset));
    }

    pub(in crate::show) fn note_move(&self, robot: &Mechanism, index: u64, state: MoveState) {
        let (log, subject) = (self.move_logs.of(&robot.id), format!("move {index} of {}", robot.name));
        let cancelled = |fault: Fault, cause: &str| {
            (Progress::Cancelled, Some(fault.because(format!("{subject} was cancelled: {cause}"))))
        };
        let (state, error) = match state {
            MoveState::Queued => (Progress::Queued, None),
            MoveState::Started => (Progress::Started, None),
            MoveState::Completed => (Progress::Completed, None),
            MoveState::Cancelled(Halt::Asked) => cancelled(Fault::Cancelled, "the queue was stopped"),
            MoveState::Cancelled(Halt::Stop) => {
                cancelled(Fault::Stopped, "the robot was stopped, and needs a reset")
            }
            MoveState::Cancelled(Halt::Taken) => cancelled(Fault::Cancelled, "a newer source took the robot"),
            MoveState::Cancelled(_) => cancelled(Fault::Cancelled, "a move before it failed"),
            MoveState::Failed(_) => {
                let halt = log.halt.lock().clone();
                (
                    Progress::Failed,
                    halt.map(|(error, _)| error.fault.because(format!("{subject} failed: {error}"))),
                )
            }
        };
        let (robot_id, message) = (robot.id.id().clone(), error.as_ref().map(Error::to_string));
        self.notifier.announce(Notification::Move(MoveUpdate {
            robot_id,
            robot_name: robot.name.clone(),
            index,
            state,
            message,
        }));
        log.moves.send_modify(|moves| {
            moves.insert(index, (state, error));
            if moves.len() > HISTORY {
                moves.pop_first();
            }
        });
    }
}
