//! Lets an edit insist on the revision that it started from, so that two people cannot overwrite each other.

use menagerie_model::Kind;

use crate::show::{Fault, Result};
use crate::store::Revision;

/// What an edit expects to find stored.
pub enum Precondition {
    None,
    Absent,
    Present,
    OneOf(Vec<String>),
    /// As `OneOf`, and an animation's save takes the place of its newest version.
    Amending(Vec<String>),
}

/// What an edit gives, with the revision that it has stored.
pub struct Saved<T> {
    pub value: T,
    pub revision: Revision,
}

impl Precondition {
    /// Checks what is about to be replaced or deleted. Gives the revision that the database must still have, if the
    /// edit insists on one.
    pub(super) fn check(&self, kind: Kind, present: Option<Revision>) -> Result<Option<Revision>> {
        let outdated = |cause| Err(Fault::Outdated.because(format!("the {kind} {cause}")));
        match (self, present) {
            (Self::None, _) | (Self::Present, Some(_)) => Ok(None),
            (Self::Absent, None) => Ok(Some(Revision::ABSENT)),
            (Self::Absent, Some(_)) => outdated("exists already"),
            (Self::Present | Self::OneOf(_) | Self::Amending(_), None) => {
                outdated("has been deleted since it was read")
            }
            (Self::OneOf(wanted) | Self::Amending(wanted), Some(found))
                if wanted.contains(&found.to_string()) =>
            {
                Ok(present)
            }
            (Self::OneOf(_) | Self::Amending(_), Some(_)) => {
                outdated("has been changed since it was read; get it again, and redo the edit")
            }
        }
    }
}
