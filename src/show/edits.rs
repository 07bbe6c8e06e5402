//! Upserts and deletes of the documents that are whole in memory: database first, then library and engine.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::MutexGuard;

use super::catalog::Catalog;
use super::library::{Entry, Library};
use super::{Result, Show, revision};
use crate::model::{
    Calendar, Creature, Document, Figure, Fixture, Invalid, Kind, Mechanism, Obstacle, Orders, Playlist,
    Robot, Scene, Schedule, Sequence, Trigger,
};
use crate::runtime::Ticket;
use crate::store::DatabaseError;

/// How long an edit waits for its turn. With the database away, those ahead of it each wait in vain.
const TURN: Duration = Duration::from_secs(8);

/// The right to edit, from reading a stored document to replacing it.
pub type Turn<'a> = MutexGuard<'a, ()>;

pub type Shelved<D> = Entry<D, <D as Editable>::Derived>;

/// What a document puts on the stage.
pub enum Role {
    Figure(Arc<Figure>),
    Robot(Arc<Mechanism>),
    None,
}

pub trait Editable: Document + Clone {
    type Derived: Send + Sync;

    fn catalog(library: &Library) -> &Catalog<Shelved<Self>>;

    fn catalog_mut(library: &mut Library) -> &mut Catalog<Shelved<Self>>;

    /// Validates it, and works out what the show needs of it.
    fn shelve(self) -> Result<Shelved<Self>, Invalid>;

    fn role(derived: &Self::Derived) -> Role;
}

macro_rules! editable {
    ($document:ty, $field:ident, $derived:ty, $derive:expr, $role:expr) => {
        impl Editable for $document {
            type Derived = $derived;

            fn catalog(library: &Library) -> &Catalog<Shelved<Self>> {
                &library.$field
            }

            fn catalog_mut(library: &mut Library) -> &mut Catalog<Shelved<Self>> {
                &mut library.$field
            }

            fn shelve(self) -> Result<Shelved<Self>, Invalid> {
                let derive: fn(&Self) -> Result<$derived, Invalid> = $derive;
                self.validate()?;
                derive(&self).map(|derived| Entry::new(self, derived))
            }

            fn role(derived: &$derived) -> Role {
                let role: fn(&$derived) -> Role = $role;
                role(derived)
            }
        }
    };
}

editable!(Creature, creatures, Arc<Figure>, |creature| Ok(creature.figure().into()), |it| Role::Figure(
    it.clone()
));
editable!(Fixture, fixtures, Arc<Figure>, |fixture| Ok(fixture.figure().into()), |it| Role::Figure(
    it.clone()
));
editable!(Robot, robots, Arc<Mechanism>, |robot| Ok(robot.mechanism()?.into()), |it| Role::Robot(it.clone()));
editable!(Obstacle, obstacles, (), |_| Ok(()), |()| Role::None);
editable!(Scene, scenes, (), |_| Ok(()), |()| Role::None);
editable!(Sequence, sequences, (), |_| Ok(()), |()| Role::None);
editable!(Playlist, playlists, (), |_| Ok(()), |()| Role::None);
editable!(Trigger, triggers, Orders, Trigger::read_orders, |_| Role::None);
editable!(Schedule, schedules, Calendar, Calendar::new, |_| Role::None);

impl Show {
    pub(super) async fn turn_to_edit(&self) -> Result<Turn<'_>> {
        Ok(tokio::time::timeout(TURN, self.editing.lock()).await.map_err(|_| DatabaseError::TimedOut)?)
    }

    pub(super) fn find<D: Editable>(&self, reference: &str) -> Result<Arc<Shelved<D>>> {
        D::catalog(&self.library.read()).find(reference).cloned()
    }

    /// The document as it is stored.
    pub fn export<D: Editable>(&self, reference: &str) -> Result<D> {
        Ok(self.find::<D>(reference)?.document.clone())
    }

    /// Every document of a kind, by name.
    pub fn documents<D: Editable>(&self) -> Vec<D> {
        D::catalog(&self.library.read()).by_name().iter().map(|entry| entry.document.clone()).collect()
    }

    /// An upsert, for the kinds that answer with nothing more than the document.
    pub async fn keep<D: Editable>(&self, document: D) -> Result<D> {
        Ok(self.put(document).await?.document.clone())
    }

    pub(super) async fn put<D: Editable>(&self, document: D) -> Result<Arc<Shelved<D>>> {
        self.store(&self.turn_to_edit().await?, document).await
    }

    /// Only for the kinds of which the world is made.
    fn world_ticket(&self, kind: Kind) -> Result<Option<Ticket>> {
        Ok(matches!(kind, Kind::Robot | Kind::Obstacle).then(|| self.runtime.ticket()).transpose()?)
    }

    /// Changes part of a stored document.
    pub(super) async fn amend<D: Editable>(
        &self,
        reference: &str,
        change: impl FnOnce(&mut D),
    ) -> Result<Arc<Shelved<D>>> {
        let turn = self.turn_to_edit().await?;
        let mut document = self.export(reference)?;
        change(&mut document);
        self.store(&turn, document).await
    }

    async fn store<D: Editable>(&self, _: &Turn<'_>, mut document: D) -> Result<Arc<Shelved<D>>> {
        D::catalog(&self.library.read()).check_room(document.id())?;
        let stored = D::catalog(&self.library.read()).get(document.id()).cloned();
        revision::check(D::KIND, stored.as_ref().map(|stored| stored.revision))?;
        stored.iter().for_each(|stored| document.inherit(stored));
        let (entry, ticket) = (Arc::new(document.shelve()?), self.runtime.ticket()?);
        let world_ticket = self.world_ticket(D::KIND)?;
        crate::fail_point::pass("edit");
        self.database.put(&entry.document).await?;
        revision::note_stored(entry.revision);

        match (D::role(&entry.derived), stored.map(|stored| D::role(&stored.derived))) {
            (Role::Figure(figure), _) => ticket.tell(move |engine| engine.cast(figure.clone())),
            (Role::Robot(robot), Some(Role::Robot(old))) => self.enter_robot(robot, Some(&old), ticket),
            (Role::Robot(robot), _) => self.enter_robot(robot, None, ticket),
            (Role::None, _) => {}
        }
        D::catalog_mut(&mut self.library.write()).insert(entry.clone());
        world_ticket.into_iter().for_each(|ticket| self.rebuild_world(ticket));
        self.changed(D::KIND);
        Ok(entry)
    }

    /// A figure's slots keep their values. Gives its name.
    pub async fn delete<D: Editable>(&self, reference: &str) -> Result<String> {
        let _turn = self.turn_to_edit().await?;
        let (entry, ticket) = (self.find::<D>(reference)?, self.runtime.ticket()?);
        revision::check(D::KIND, Some(entry.revision))?;
        if let Role::Robot(robot) = D::role(&entry.derived) {
            self.halt_robot(&robot.id).await?;
        }
        let world_ticket = self.world_ticket(D::KIND)?;
        self.database.delete(D::KIND, entry.document.id()).await?;

        D::catalog_mut(&mut self.library.write()).remove(entry.document.id());
        world_ticket.into_iter().for_each(|ticket| self.rebuild_world(ticket));
        match D::role(&entry.derived) {
            Role::Figure(figure) => {
                self.activities.forget(&figure.id);
                self.rotas.forget(&figure.id).await;
                ticket.tell(move |engine| engine.dismiss(&figure.id));
            }
            Role::Robot(robot) => self.remove_robot(robot.id.clone(), ticket),
            Role::None => {}
        }
        self.changed(D::KIND);
        Ok(entry.document.name().to_owned())
    }
}
