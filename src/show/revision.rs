//! Lets an edit insist on the revision that it started from, so that two people cannot overwrite each other.
//!
//! The terms go with the request's task, since every use case that stores a document must keep to them.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::library::Library;
use super::{Fault, Result, Show};
use crate::model::Kind;

/// Every save makes a new one, and so does a restart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Revision(u64);

impl Revision {
    pub(super) fn new() -> Self {
        static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| super::rotas::seed().into());
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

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

/// To be called in the turn to edit, with what is about to be replaced or deleted.
pub(super) fn check(kind: Kind, present: Option<Revision>) -> Result<()> {
    let obstacle = |terms: &Terms| match (&terms.basis, present) {
        (Basis::Nothing, Some(_)) => Some("exists already"),
        (Basis::Something | Basis::OneOf(_), None) => Some("has been deleted since it was read"),
        (Basis::OneOf(wanted), Some(present)) if !wanted.contains(&present.to_string()) => {
            Some("has been changed since it was read; get it again, and redo the edit")
        }
        _ => None,
    };
    TERMS
        .try_with(obstacle)
        .ok()
        .flatten()
        .map_or(Ok(()), |cause| Err(Fault::Outdated.because(format!("the {kind} {cause}"))))
}

pub(super) fn note_stored(revision: Revision) {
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
