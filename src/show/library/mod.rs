//! The stored documents that are kept in memory, so that no frame ever waits for the database.

pub mod animations;
pub mod catalog;
pub mod creatures;
pub mod edits;
pub mod follow;
pub mod identity;
pub mod revision;
pub mod shared;
pub mod validation;

use std::ops::Deref;
use std::sync::{Arc, Weak};

use menagerie_model::{
    Animation, Calendar, Creature, Figure, FigureId, Fixture, Id, Invalid, Kind, Mechanism, Named,
    Neighbours, Obstacle, Orders, Playlist, Robot, Scene, Schedule, Sequence, Synopsis, Trigger, json,
};
use tokio::sync::Mutex;

use crate::show::Saved;
use crate::store::{Database, DatabaseError, Revision};
use catalog::Catalog;
use edits::{Editable, Shelved};

#[derive(Clone, Default)]
pub struct Library {
    pub creatures: Catalog<Entry<Creature, Arc<Figure>>>,
    pub fixtures: Catalog<Entry<Fixture, Arc<Figure>>>,
    pub robots: Catalog<Entry<Robot, Arc<Mechanism>>>,
    pub obstacles: Catalog<Entry<Obstacle, ()>>,
    pub scenes: Catalog<Entry<Scene, ()>>,
    pub sequences: Catalog<Entry<Sequence, ()>>,
    pub triggers: Catalog<Entry<Trigger, Orders>>,
    pub schedules: Catalog<Entry<Schedule, Calendar>>,
    pub animations: Catalog<ShelvedAnimation>,
    pub playlists: Catalog<Entry<Playlist, ()>>,
}

pub type ShelvedAnimation = Entry<Synopsis, LoadedFrames>;

/// The whole animation, for as long as anything else uses it.
pub type LoadedFrames = Mutex<Weak<Animation>>;

/// A document, and what the show derives from it. An upsert replaces both.
pub struct Entry<D, T> {
    pub document: D,
    pub derived: T,
    pub revision: Revision,
}

impl<D, T> Entry<D, T> {
    pub fn new(document: D, derived: T) -> Self {
        Self { document, derived, revision: Revision::new() }
    }

    /// The answer to the edit that has stored this entry.
    pub fn saved<V>(&self, value: V) -> Saved<V> {
        Saved { value, revision: self.revision }
    }
}

impl From<Synopsis> for Entry<Synopsis, LoadedFrames> {
    fn from(synopsis: Synopsis) -> Self {
        Self::new(synopsis, LoadedFrames::default())
    }
}

impl<D, T> Deref for Entry<D, T> {
    type Target = D;

    fn deref(&self) -> &D {
        &self.document
    }
}

impl<D: Named, T> Named for Entry<D, T> {
    const KIND: Kind = D::KIND;

    fn id(&self) -> &Id {
        self.document.id()
    }

    fn name(&self) -> &str {
        self.document.name()
    }

    fn alias(&self) -> Option<&str> {
        self.document.alias()
    }
}

impl Library {
    pub async fn load(database: &Database) -> Result<Self, DatabaseError> {
        Ok(Self {
            creatures: stored::<Creature>(database, None).await?,
            fixtures: stored::<Fixture>(database, None).await?,
            robots: stored::<Robot>(database, None).await?,
            obstacles: stored::<Obstacle>(database, None).await?,
            scenes: stored::<Scene>(database, None).await?,
            sequences: stored::<Sequence>(database, None).await?,
            triggers: stored::<Trigger>(database, None).await?,
            schedules: stored::<Schedule>(database, None).await?,
            playlists: stored::<Playlist>(database, None).await?,
            animations: stored_animations(database, None).await?,
        })
    }

    pub fn figures(&self) -> impl Iterator<Item = &Arc<Figure>> {
        self.creatures
            .iter()
            .map(|creature| &creature.derived)
            .chain(self.fixtures.iter().map(|fixture| &fixture.derived))
    }

    /// Its name, or its id if it has been deleted.
    pub fn name_of(&self, figure: &FigureId) -> String {
        let name = match figure {
            FigureId::Creature(id) => self.creatures.get(id).map(|creature| &creature.name),
            FigureId::Fixture(id) => self.fixtures.get(id).map(|fixture| &fixture.name),
            FigureId::Robot(id) => self.robots.get(id).map(|robot| &robot.name),
        };
        name.cloned().unwrap_or_else(|| figure.id().to_string())
    }

    /// A sentence for each thing that a trigger or a schedule names, and that cannot be found.
    pub fn loose_ends(&self) -> impl Iterator<Item = String> {
        let check = |owner: Kind, owner_name: &str, (kind, name): (Kind, &str)| {
            let error = match kind {
                Kind::Animation => self.animations.find(name).err(),
                Kind::Playlist => self.playlists.find(name).err(),
                Kind::Sequence => self.sequences.find(name).err(),
                Kind::Trigger => self.triggers.find(name).err(),
                _ => None,
            };
            Some(format!("{owner} {owner_name:?} will fail: {}", error?))
        };
        let of_triggers = self.triggers.iter().flat_map(move |trigger| {
            trigger.actions.iter().flat_map(menagerie_model::Action::references).filter_map(move |named| {
                let menagerie_model::Reference::Document(kind, name) = named else { return None };
                check(Kind::Trigger, &trigger.name, (kind, name))
            })
        });
        of_triggers.chain(self.schedules.iter().flat_map(move |schedule| {
            schedule
                .references()
                .filter_map(move |(kind, name)| check(Kind::Schedule, &schedule.name, (kind, name)))
        }))
    }

    pub fn neighbours(&self) -> Neighbours<'_> {
        Neighbours::new(self.figures().map(Arc::as_ref))
    }
}

/// Rows can be edited by hand, and a figure's addresses and limits must hold before it is sent.
pub async fn stored<D: Editable>(
    database: &Database,
    only: Option<&Id>,
) -> Result<Catalog<Shelved<D>>, DatabaseError> {
    let shelve = |(document, revision): (D, Revision)| {
        let subject = format!("{} {:?}", D::KIND, document.name());
        let entry = document.shelve().map_err(|cause| DatabaseError::Damaged(subject, cause.to_string()))?;
        Ok(Entry { revision, ..entry })
    };
    Ok(catalog_of(database.documents(only).await?.into_iter().map(|row| row.and_then(shelve))))
}

pub async fn stored_animations(
    database: &Database,
    only: Option<&Id>,
) -> Result<Catalog<ShelvedAnimation>, DatabaseError> {
    let shelve = |(synopsis, revision): (Synopsis, Revision)| Entry { revision, ..synopsis.into() };
    Ok(catalog_of(database.documents(only).await?.into_iter().map(|row| row.map(shelve))))
}

/// Whether [`Library::load`] would take this row. Gives its id.
pub fn check_stored(kind: Kind, body: &[u8]) -> Result<Id, Invalid> {
    fn check<D: Editable>(body: &[u8]) -> Result<Id, Invalid> {
        Ok(json::parse::<D>(body)?.shelve()?.document.id().clone())
    }
    match kind {
        Kind::Creature => check::<Creature>(body),
        Kind::Fixture => check::<Fixture>(body),
        Kind::Robot => check::<Robot>(body),
        Kind::Obstacle => check::<Obstacle>(body),
        Kind::Scene => check::<Scene>(body),
        Kind::Sequence => check::<Sequence>(body),
        Kind::Playlist => check::<Playlist>(body),
        Kind::Trigger => check::<Trigger>(body),
        Kind::Schedule => check::<Schedule>(body),
        Kind::Animation => Ok(json::parse::<Synopsis>(body)?.id),
    }
}

fn catalog_of<T: Named>(rows: impl IntoIterator<Item = Result<T, DatabaseError>>) -> Catalog<T> {
    let mut catalog = Catalog::default();
    for row in rows {
        match row {
            Ok(entry) => catalog.insert(entry),
            Err(error) => tracing::error!("{error}; it is left out of the show until it is saved again"),
        }
    }
    catalog
}
