//! Why a motion cannot be made.

use menagerie_model::Invalid;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Rejection {
    pub flaw: Flaw,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Invalid,
    JointLimit,
    Unreachable,
    Collision,
    /// The planner has panicked.
    Internal,
}

impl Flaw {
    pub fn because(self, cause: impl std::fmt::Display) -> Rejection {
        Rejection { flaw: self, cause: cause.to_string() }
    }
}

impl From<Invalid> for Rejection {
    fn from(invalid: Invalid) -> Self {
        Flaw::Invalid.because(invalid)
    }
}
