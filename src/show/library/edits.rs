//! Upserts and deletes of the documents that are whole in memory: database first, then library and engine.

use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use menagerie_model::{
    Calendar, Creature, Document, Figure, Fixture, Invalid, Kind, Mechanism, Obstacle, Orders, Playlist,
    Robot, Scene, Schedule, Sequence, Trigger,
};
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, MutexGuard};

use super::catalog::Catalog;
use super::{Entry, Library};
use crate::runtime::{Runtime, Ticket};
use crate::show::{
    Activities, Day, Fault, Notification, Notifier, Playlists, Precondition, Result, RobotReport, Robots,
    Saved, SharedLibrary, Stations, Triggers,
};
use crate::store::{Database, DatabaseError, Write};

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

pub trait Editable: Document + DeserializeOwned + Clone {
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

/// Places in the engine's queue for what a change has to tell it. They are taken first, so that it cannot fail halfway.
pub(in crate::show) struct Tickets {
    figure: Ticket,
    /// Only for the kinds of which the world is made.
    world: Option<Ticket>,
}

/// Changes stored documents, and tells the engine and the other parts.
#[derive(new)]
pub struct Editor {
    pub(super) database: Arc<Database>,
    pub(super) library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    day: Arc<Day>,
    robots: Arc<Robots>,
    activities: Arc<Activities>,
    playlists: Arc<Playlists>,
    triggers: Arc<Triggers>,
    /// Held from reading a stored document to replacing it, so that memory and database change in one order.
    #[new(default)]
    pub(super) editing: Mutex<()>,
}

impl Editor {
    pub(in crate::show) async fn lock(&self) -> Result<Turn<'_>> {
        Ok(tokio::time::timeout(TURN, self.editing.lock()).await.map_err(|_| DatabaseError::TimedOut)?)
    }

    /// An upsert, for the kinds that answer with nothing more than the document.
    pub async fn keep<D: Editable>(&self, document: D, precondition: &Precondition) -> Result<Saved<D>> {
        let entry = self.put(document, precondition).await?;
        Ok(entry.saved(entry.document.clone()))
    }

    pub async fn put_scene(&self, scene: Scene, precondition: &Precondition) -> Result<Saved<Scene>> {
        self.library.read().check_scene(&scene)?;
        self.keep(scene, precondition).await
    }

    pub async fn put_robot(&self, robot: Robot, precondition: &Precondition) -> Result<Saved<RobotReport>> {
        let entry = self.put(robot, precondition).await?;
        Ok(entry.saved(self.robots.report(&entry).await?))
    }

    pub(in crate::show) async fn put<D: Editable>(
        &self,
        document: D,
        precondition: &Precondition,
    ) -> Result<Arc<Shelved<D>>> {
        self.store(&self.lock().await?, document, precondition, false).await
    }

    pub(super) fn changed(&self, kind: Kind) {
        self.notifier.announce(Notification::Changed(kind));
        if kind == Kind::Schedule {
            self.day.review();
        }
    }

    fn tickets(&self, kind: Kind) -> Result<Tickets> {
        let world =
            matches!(kind, Kind::Robot | Kind::Obstacle).then(|| self.runtime.ticket()).transpose()?;
        Ok(Tickets { figure: self.runtime.ticket()?, world })
    }

    /// The same for a change that the database has already.
    pub(in crate::show) async fn tickets_in_turn(&self, kind: Kind) -> Result<Tickets> {
        let mut tickets = Tickets { figure: self.runtime.ticket_in_turn().await?, world: None };
        if matches!(kind, Kind::Robot | Kind::Obstacle) {
            tickets.world = Some(self.runtime.ticket_in_turn().await?);
        }
        Ok(tickets)
    }

    /// Changes part of a stored document.
    pub(in crate::show) async fn amend<D: Editable>(
        &self,
        reference: &str,
        precondition: &Precondition,
        change: impl Fn(&mut D),
    ) -> Result<Arc<Shelved<D>>> {
        let (turn, mut tries) = (self.lock().await?, 1..=3);
        loop {
            let mut document = self.library.export::<D>(reference)?;
            let id = document.id().clone();
            change(&mut document);
            match self.store(&turn, document, precondition, true).await {
                // Another server has saved it meanwhile, and the rest of that must not be undone.
                Err(error) if error.fault == Fault::Outdated && tries.next().is_some() => {
                    self.reload(&turn, D::KIND, Some(&id)).await?;
                }
                outcome => return outcome,
            }
        }
    }

    async fn store<D: Editable>(
        &self,
        _: &Turn<'_>,
        mut document: D,
        precondition: &Precondition,
        is_amended: bool,
    ) -> Result<Arc<Shelved<D>>> {
        D::catalog(&self.library.read()).check_room(document.id())?;
        let stored = D::catalog(&self.library.read()).get(document.id()).cloned();
        let present = stored.as_ref().map(|stored| stored.revision);
        let replaces = precondition.check(D::KIND, present)?.or(present.filter(|_| is_amended));
        stored.iter().for_each(|stored| document.inherit(stored));
        let (entry, tickets) = (Arc::new(document.shelve()?), self.tickets(D::KIND)?);
        self.prepare_change::<D>(&entry).await?;
        crate::fail_point::pass("edit");
        self.database.put(&entry.document, Write { revision: entry.revision, replaces }).await?;

        self.install::<D>(entry.clone(), tickets);
        self.changed(D::KIND);
        Ok(entry)
    }

    /// Puts a document that the database has into the library and the engine.
    pub(in crate::show) fn install<D: Editable>(
        &self,
        entry: Arc<Shelved<D>>,
        Tickets { figure: ticket, world }: Tickets,
    ) {
        let old = D::catalog(&self.library.read()).get(entry.document.id()).map(|old| D::role(&old.derived));
        match (D::role(&entry.derived), old) {
            (Role::Figure(figure), _) => ticket.tell(move |engine| engine.cast(figure.clone())),
            (Role::Robot(robot), Some(Role::Robot(old))) => self.robots.enter(robot, Some(&old), ticket),
            (Role::Robot(robot), _) => self.robots.enter(robot, None, ticket),
            (Role::None, _) => {}
        }
        D::catalog_mut(&mut self.library.contents.write()).insert(entry);
        world.into_iter().for_each(|ticket| self.robots.rebuild_world(ticket));
    }

    /// A figure's slots keep their values. Gives its name.
    pub async fn delete<D: Editable>(&self, reference: &str, precondition: &Precondition) -> Result<String> {
        let _turn = self.lock().await?;
        let (entry, tickets) = (self.library.find::<D>(reference)?, self.tickets(D::KIND)?);
        let expected = precondition.check(D::KIND, Some(entry.revision))?;
        self.prepare_removal::<D>(&entry).await?;
        self.database.delete(D::KIND, entry.document.id(), expected).await?;
        self.remove::<D>(&entry, tickets).await;
        self.changed(D::KIND);
        Ok(entry.document.name().to_owned())
    }

    /// A robot that is renamed out of our station must come to rest while we still have its link.
    pub(in crate::show) async fn prepare_change<D: Editable>(&self, entry: &Shelved<D>) -> Result<()> {
        let Role::Robot(new) = D::role(&entry.derived) else { return Ok(()) };
        let old = self.library.read().robots.get(new.id.id()).cloned();
        if old.is_some_and(|old| self.stations.runs_robot(&old.derived) && !self.stations.runs_robot(&new)) {
            self.robots.halt(&new.id).await?;
        }
        Ok(())
    }

    pub(in crate::show) async fn prepare_removal<D: Editable>(&self, entry: &Shelved<D>) -> Result<()> {
        if let Role::Robot(robot) = D::role(&entry.derived) {
            self.robots.halt(&robot.id).await
        } else {
            Ok(())
        }
    }

    /// Takes a document that the database no longer has out of the library and the engine.
    pub(in crate::show) async fn remove<D: Editable>(
        &self,
        entry: &Shelved<D>,
        Tickets { figure: ticket, world }: Tickets,
    ) {
        let id = entry.document.id().clone();
        D::catalog_mut(&mut self.library.contents.write()).remove(&id);
        world.into_iter().for_each(|ticket| self.robots.rebuild_world(ticket));
        match D::role(&entry.derived) {
            Role::Figure(figure) => {
                self.activities.forget(&figure.id);
                self.playlists.forget(&figure.id).await;
                ticket.tell(move |engine| engine.dismiss(&figure.id));
            }
            Role::Robot(robot) => self.robots.remove(robot.id.clone(), ticket),
            Role::None if D::KIND == Kind::Trigger => self.triggers.forget(&id),
            // Nothing could name it afterwards.
            Role::None if D::KIND == Kind::Sequence => ticket.tell(move |engine| engine.stop_sequence(&id)),
            Role::None => {}
        }
    }
}
