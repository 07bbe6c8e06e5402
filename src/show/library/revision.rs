//! Lets an edit insist on the revision that it started from, so that two people cannot overwrite each other.
//!
//! The terms go with the request's task, since every use case that stores a document must keep to them.

use std::cell::Cell;

use menagerie_model::Kind;

use super::Library;
use crate::show::{Fault, Result, Show};
use crate::store::Revision;

/// What an edit expects to find stored.
pub enum Basis {
    Anything,
    Nothing,
    Something,
    OneOf(Vec<String>),
}

struct Terms {
    basis: Basis,
    stored: Cell<Option<Revision>>,
}

tokio::task_local! {
    static TERMS: Terms;
}

impl Basis {
    /// Gives the work's outcome, and the revision that it has stored.
    pub async fn govern<T>(self, work: impl Future<Output = T>) -> (T, Option<Revision>) {
        let terms = Terms { basis: self, stored: Cell::new(None) };
        TERMS.scope(terms, async { (work.await, TERMS.with(|terms| terms.stored.get())) }).await
    }
}

/// To be called in the turn to edit, with what is about to be replaced or deleted. Gives the revision that the
/// database must still have, if the edit insists on one.
pub(in crate::show) fn check(kind: Kind, present: Option<Revision>) -> Result<Option<Revision>> {
    let obstacle = |terms: &Terms| match (&terms.basis, present) {
        (Basis::Nothing, Some(_)) => Some("exists already"),
        (Basis::Something | Basis::OneOf(_), None) => Some("has been deleted since it was read"),
        (Basis::OneOf(wanted), Some(present)) if !wanted.contains(&present.to_string()) => {
            Some("has been changed since it was read; get it again, and redo the edit")
        }
        _ => None,
    };
    if let Ok(Some(cause)) = TERMS.try_with(obstacle) {
        return Err(Fault::Outdated.because(format!("the {kind} {cause}")));
    }
    let insists = TERMS.try_with(|terms| matches!(terms.basis, Basis::Nothing | Basis::OneOf(_)));
    Ok((insists == Ok(true)).then(|| present.unwrap_or(Revision::ABSENT)))
}

pub(in crate::show) fn note_stored(revision: Revision) {
    // Work that no request asked for has no terms.
    let _ = TERMS.try_with(|terms| terms.stored.set(Some(revision)));
}

impl Show {
    pub fn revision(&self, kind: Kind, reference: &str) -> Option<Revision> {
        let library: &Library = &self.library.read();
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
