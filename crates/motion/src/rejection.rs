//! Why a motion cannot be made.

use menagerie_model::Invalid;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Rejection {
    pub kind: RejectionKind,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RejectionKind {
    Invalid,
    JointLimit,
    Unreachable,
    Collision,
    /// The planner has panicked.
    Internal,
}

impl RejectionKind {
    pub fn because(self, cause: impl std::fmt::Display) -> Rejection {
        Rejection { kind: self, cause: cause.to_string() }
    }
}

impl From<Invalid> for Rejection {
    fn from(invalid: Invalid) -> Self {
        RejectionKind::Invalid.because(invalid)
    }
}
