//! Why a use case failed: a stable code for programs, and a message for people.

use std::fmt::Display;

use crate::engine::Refusal;
use crate::model::Invalid;
use crate::runtime::Unavailable;
use crate::store::DatabaseError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub fault: Fault,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Invalid,
    Forbidden,
    NotFound,
    AmbiguousName,
    Stopped,
    Streaming,
    Conflict,
    LimitReached,
    Busy,
    DatabaseUnavailable,
    Internal,
}

impl Fault {
    pub fn because(self, message: impl Display) -> Error {
        Error { fault: self, message: message.to_string() }
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Fault::Invalid.because(invalid)
    }
}

impl From<DatabaseError> for Error {
    fn from(error: DatabaseError) -> Self {
        match error {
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
