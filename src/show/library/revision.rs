//! Lets an edit insist on the revision that it started from, so that two people cannot overwrite each other.

use menagerie_model::Kind;

use super::Library;
use crate::show::{Fault, Result, SharedLibrary};
use crate::store::Revision;

/// What an edit expects to find stored.
pub enum Precondition {
    None,
    Absent,
    Present,
    OneOf(Vec<String>),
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
            (Self::Present | Self::OneOf(_), None) => outdated("has been deleted since it was read"),
            (Self::OneOf(wanted), Some(found)) if wanted.contains(&found.to_string()) => Ok(present),
            (Self::OneOf(_), Some(_)) => {
                outdated("has been changed since it was read; get it again, and redo the edit")
            }
        }
    }
}

impl SharedLibrary {
    pub fn revision(&self, kind: Kind, reference: &str) -> Option<Revision> {
        let library: &Library = &self.read();
        match kind {
            Kind::Creature => library.creatures.find(reference).map(|entry| entry.revision),
            Kind::Fixture => library.fixtures.find(reference).map(|entry| entry.revision),
            Kind::Robot => library.robots.find(reference).map(|entry| entry.revision),
            Kind::Obstacle => library.obstacles.find(reference).map(|entry| entry.revision),
            Kind::Animation => library.animations.find(reference).map(|entry| entry.revision),
            Kind::Playlist => library.playlists.find(reference).map(|entry| entry.revision),
            Kind::Scene => library.scenes.find(reference).map(|entry| entry.revision),
            Kind::Sequence => library.sequences.find(reference).map(|entry| entry.revision),
            Kind::Trigger => library.triggers.find(reference).map(|entry| entry.revision),
            Kind::Schedule => library.schedules.find(reference).map(|entry| entry.revision),
        }
        .ok()
    }
}
