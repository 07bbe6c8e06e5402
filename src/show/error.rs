//! Why a use case failed: a stable code for programs, and a message for people.

use std::fmt::Display;

use menagerie_engine::{NotReady, Refusal, StopScope};
use menagerie_model::Invalid;
use menagerie_motion::{Rejection, RejectionKind};

use super::User;
use crate::runtime::Unavailable;
use crate::store::DatabaseError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub fault: Fault,
    pub message: String,
    /// With [`Fault::InUse`], the documents that would break.
    pub users: Vec<User>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Invalid,
    Forbidden,
    NotFound,
    AmbiguousName,
    Stopped,
    Cancelled,
    Timeout,
    /// A bake reached `max_duration`.
    Unfinished,
    JointLimit,
    Unreachable,
    Collision,
    NotHomed,
    Disconnected,
    Streaming,
    /// Another server runs what the request is for.
    Elsewhere,
    Conflict,
    /// Other documents refer to what was to be deleted.
    InUse,
    /// An edit did not find the revision that it started from.
    Outdated,
    LimitReached,
    Busy,
    DatabaseUnavailable,
    Internal,
}

impl Fault {
    /// Its `error_code`, which programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Forbidden => "forbidden",
            Self::NotFound => "not_found",
            Self::AmbiguousName => "ambiguous_name",
            Self::Stopped => "stopped",
            Self::Cancelled => "cancelled",
            Self::Unfinished => "unfinished",
            Self::Timeout => "timeout",
            Self::JointLimit => "joint_limit",
            Self::Unreachable => "unreachable",
            Self::Collision => "collision",
            Self::NotHomed => "not_homed",
            Self::Disconnected => "disconnected",
            Self::Streaming => "streaming",
            Self::Elsewhere => "elsewhere",
            Self::Conflict | Self::Outdated => "conflict",
            Self::InUse => "in_use",
            Self::LimitReached => "limit_reached",
            Self::Busy => "busy",
            Self::DatabaseUnavailable => "database_unavailable",
            Self::Internal => "internal",
        }
    }

    pub fn because(self, message: impl Display) -> Error {
        Error { fault: self, message: message.to_string(), users: Vec::new() }
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Fault::Invalid.because(invalid)
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        let fault = match rejection.kind {
            RejectionKind::Invalid => Fault::Invalid,
            RejectionKind::JointLimit => Fault::JointLimit,
            RejectionKind::Unreachable => Fault::Unreachable,
            RejectionKind::Collision => Fault::Collision,
            RejectionKind::Internal => Fault::Internal,
        };
        fault.because(rejection)
    }
}

impl From<DatabaseError> for Error {
    fn from(error: DatabaseError) -> Self {
        match error {
            DatabaseError::Outdated => Fault::Outdated.because(error),
            DatabaseError::Damaged(..) => {
                Fault::Internal.because(format!("{error}; save or import it again"))
            }
            _ => Fault::DatabaseUnavailable.because(format!(
                "the database is unavailable: {error}. The show goes on; try again when it is back"
            )),
        }
    }
}

impl From<Unavailable> for Error {
    fn from(unavailable: Unavailable) -> Self {
        Fault::Busy.because(match unavailable {
            Unavailable::QueueFull => {
                "too many commands are waiting for the next tick; try again in a moment"
            }
            Unavailable::ShutDown => "the server is shutting down",
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Stopped => Fault::Stopped.because(
                "the show is stopped; when it is safe, reset it with `menagerie reset` or POST /stop/reset",
            ),
            Refusal::FigureStopped(figure) => Fault::Stopped.because(format!(
                "{} is stopped; when it is safe, reset it with `menagerie reset` or POST /stop/reset",
                figure.id()
            )),
            Refusal::Overtaken(StopScope::Show | StopScope::Figure(_)) => Fault::Stopped.because(
                "the show or the figure was stopped after this was asked for; ask again when it is safe",
            ),
            Refusal::Overtaken(StopScope::Queue(_)) => {
                Fault::Cancelled.because("the robot's queue was stopped while the move was planned")
            }
            Refusal::Overtaken(
                StopScope::Sequence(_)
                | StopScope::Playlist(..)
                | StopScope::Player
                | StopScope::Sounds(_)
                | StopScope::Pattern(..),
            ) => Fault::Cancelled.because("a stop came while this start was being prepared, and stands"),
            Refusal::Overtaken(StopScope::Universe(universe)) => Fault::Cancelled
                .because(format!("universe {universe} was terminated while this start was being prepared")),
            Refusal::Overtaken(StopScope::Closing) => {
                Fault::Cancelled.because("the show closed while this start was being prepared")
            }
            Refusal::NotReady(robot, why) => not_ready(&robot.name, why),
            Refusal::Sequence(cause) => Fault::Conflict.because(cause),
            Refusal::Streaming(figure) => {
                Fault::Streaming.because(format!("a console is streaming {}", figure.id()))
            }
            Refusal::AlreadyRecording(figure) => {
                Fault::Conflict.because(format!("{} is being recorded already", figure.id()))
            }
            Refusal::Backing => Fault::Conflict
                .because("this playback is the backing of a recording, and must keep in step with it"),
            Refusal::HeldByAnotherConsole => Fault::Streaming.because(
                "another console is streaming it, and holds it until it is silent for 1 s or disconnects",
            ),
            Refusal::NoSuchFigure(figure) => {
                Fault::NotFound.because(format!("{} has just been deleted or moved", figure.id()))
            }
            Refusal::NoSuchPlayback(session) => {
                Fault::NotFound.because(format!("no playback {session} is running; it may have ended"))
            }
            Refusal::NotLive(universe) => Fault::NotFound.because(format!("universe {universe} is not live")),
            Refusal::PastTheEnd { field: "start_at", duration_ms } => {
                Invalid::field("start_at", format!("is so long ago that all {duration_ms} ms of it are over"))
                    .into()
            }
            Refusal::PastTheEnd { field, duration_ms } => Invalid::field(
                field,
                format!("is past the end of the animation, which lasts {duration_ms} ms"),
            )
            .into(),
            Refusal::TooMany { what, limit } => {
                Fault::LimitReached.because(format!("there are {limit} {what} already, which is the limit"))
            }
        }
    }
}

fn not_ready(robot: &str, why: NotReady) -> Error {
    let (fault, cause) = match why {
        NotReady::Stopped(trouble) => {
            let because = trouble.map(|trouble| format!(" because {trouble}")).unwrap_or_default();
            let remedy = "when it is safe, reset it with `menagerie reset` or POST /stop/reset";
            return Fault::Stopped.because(format!("{robot} is stopped{because}; {remedy}"));
        }
        NotReady::Remote => (Fault::Elsewhere, "is run by another server; GET /station lists them"),
        NotReady::Disconnected => (Fault::Disconnected, "is not connected; `menagerie status` says why"),
        NotReady::Controller => {
            (Fault::Disconnected, "is connected, but not ready to follow; `menagerie status` says why")
        }
        NotReady::Slowed(cause) => {
            return Fault::Conflict
                .because(format!("{robot} could not keep up with a move, because {cause}"));
        }
        NotReady::WrongModel(millimetres) => {
            return Fault::Conflict.because(format!("{robot} cannot move: {}", wrong_model(millimetres)));
        }
        NotReady::NotHomed => (Fault::NotHomed, "is not homed; home it with POST /robot/{id}/home"),
        NotReady::Homing => (Fault::NotHomed, "is being homed; try again when it is done"),
        NotReady::Changed => (Fault::Conflict, "has just been changed or deleted; try again"),
    };
    fault.because(format!("{robot} {cause}"))
}

pub(super) fn wrong_model(millimetres: f64) -> String {
    format!(
        "its geometry is {millimetres:.1} mm off its controller's; check its model, give it a calibrated urdf, \
         or raise limits.model_error"
    )
}
