//! Which documents would break if something were deleted.

use menagerie_model::{Action, Fixture, Id, Kind, Named, Reference, Scene, with_kind};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{InLibrary, Library, Row};
use crate::show::{Error, Fault, Result, SharedLibrary};

/// Creature Console shows only an error's message, so that names some of the users too.
const MOST_NAMED: usize = 5;

/// A document that refers to something.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub kind: String,
    pub id: Id,
    pub name: String,
}

impl User {
    fn of<T: Named>(document: &T) -> Self {
        Self { kind: T::KIND.to_string(), id: document.id().clone(), name: document.name().into() }
    }
}

fn in_order(mut users: Vec<User>) -> Vec<User> {
    users.sort_by(|one, other| (&one.kind, &one.name, &one.id).cmp(&(&other.kind, &other.name, &other.id)));
    users.dedup();
    users
}

fn refuse_for(subject: String, users: Vec<User>) -> Result<()> {
    if users.is_empty() {
        return Ok(());
    }
    let users = in_order(users);
    let mut named: Vec<_> =
        users.iter().take(MOST_NAMED).map(|it| format!("{} {:?}", it.kind, it.name)).collect();
    named.extend((users.len() > MOST_NAMED).then(|| format!("and {} more", users.len() - MOST_NAMED)));
    let message = format!(
        "{subject} is used by {}; take it out of there first, or add ?force=true to delete it anyway",
        named.join(", ")
    );
    Err(Error { users, ..Fault::InUse.because(message) })
}

impl SharedLibrary {
    /// The documents for which a delete of this one would be refused.
    pub fn users_of<D: InLibrary>(&self, reference: &str) -> Result<Vec<User>> {
        self.check_loaded()?;
        let library = self.read().clone();
        Ok(in_order(library.users_of(&D::catalog(&library).find(reference)?.document)))
    }
}

impl Library {
    pub(super) fn check_unused<T: Named>(&self, document: &T) -> Result<()> {
        refuse_for(format!("{} {:?}", T::KIND, document.name()), self.users_of(document))
    }

    /// A name that twins share leads to neither, so deleting one of them breaks nothing.
    fn users_of<T: Named>(&self, document: &T) -> Vec<User> {
        let (kind, id) = (T::KIND, document.id());
        let keys = Vec::from_iter(
            [id.as_str(), document.name()].into_iter().chain(document.alias()).map(Id::key_of),
        );
        let may_mean_it = |on: Reference| keys.iter().any(|key| Id::has_key(on.name(), key));
        let mut users =
            self.users(&|on| (kind == Kind::Scene || may_mean_it(on)) && self.leads_to(on, kind, id));
        if let Some(scene) = self.scenes.get(id).filter(|_| kind == Kind::Scene) {
            users.extend(self.users_of_scene(scene));
        }
        users
    }

    pub fn check_sound_unused(&self, name: &str) -> Result<()> {
        let key = Id::key_of(name);
        let users = self.users(&|on| matches!(on, Reference::Sound(file) if Id::has_key(file, &key)));
        refuse_for(format!("sound {name:?}"), users)
    }

    /// Refuses a fixture that lacks a pattern of the stored one which an action runs.
    pub(super) fn check_patterns_kept(&self, old: &Fixture, new: &Fixture) -> Result<()> {
        for lost in old.patterns.iter().filter(|old| new.patterns.iter().all(|new| new.id != old.id)) {
            let users = self.users_of_actions(&|action| {
                action.pattern().is_some_and(|(fixture, pattern)| {
                    old.pattern(pattern).is_some_and(|it| it.id == lost.id)
                        && new.pattern(pattern).is_none()
                        && self.leads_to(Reference::Document(Kind::Fixture, fixture), Kind::Fixture, &old.id)
                })
            });
            refuse_for(format!("pattern {:?} of {}", lost.name, old.name), users)?;
        }
        Ok(())
    }

    fn users(&self, is_wanted: &dyn Fn(Reference) -> bool) -> Vec<User> {
        let mut users = Vec::new();
        for kind in Kind::ALL {
            with_kind!(kind, D => {
                let using = D::catalog(self).iter().filter(|entry| entry.refers_to().any(is_wanted));
                users.extend(using.map(|entry| User::of(&entry.document)));
            });
        }
        users
    }

    fn users_of_actions(&self, is_wanted: &dyn Fn(&Action) -> bool) -> Vec<User> {
        let sequences = self.sequences.iter().filter(|it| it.actions().any(is_wanted));
        let triggers = self.triggers.iter().filter(|it| it.actions.iter().any(is_wanted));
        let schedules = self.schedules.iter().filter(|it| it.opening_actions().iter().any(is_wanted));
        let users =
            sequences.map(|it| User::of(&it.document)).chain(triggers.map(|it| User::of(&it.document)));
        users.chain(schedules.map(|it| User::of(&it.document))).collect()
    }

    /// Nothing names a scene itself, only its props, sensors and movers.
    fn users_of_scene(&self, scene: &Scene) -> Vec<User> {
        fn is_among<'a>(name: &str, mut known: impl Iterator<Item = &'a String>) -> bool {
            let key = Id::key_of(name);
            known.any(|known| Id::has_key(known, &key))
        }
        let is_prop = |name: &str| is_among(name, scene.props.iter().map(|it| &it.name));
        let is_mover = |name: &str| is_among(name, scene.movers.iter().map(|it| &it.name));
        // A mover's stop is the sensor `MOVER/STOP`.
        let is_signal = |name: &str| {
            is_among(name, scene.sensors.iter().map(|it| &it.name))
                || is_mover(name.rsplit_once('/').map_or(name, |(mover, _)| mover))
        };
        let mut users = self.users_of_actions(&|action| match action {
            Action::Attach(attach) => is_prop(&attach.prop),
            Action::Detach(detach) => is_prop(&detach.prop),
            Action::Mover(mover) => is_mover(&mover.name),
            _ => false,
        });
        let sequences = self.sequences.iter().filter(|it| it.awaited().iter().any(|name| is_signal(name)));
        users.extend(sequences.map(|it| User::of(&it.document)));
        let triggers =
            self.triggers.iter().filter(|it| it.refers_to().filter_map(Reference::signal).any(is_signal));
        users.extend(triggers.map(|it| User::of(&it.document)));
        let fixtures = self
            .fixtures
            .iter()
            .filter(|it| it.derived.signal_channels.iter().any(|it| is_signal(&it.signal)));
        users.extend(fixtures.map(|it| User::of(&it.document)));
        users
    }
}
