//! Works out what a save renames, and has the library and the engine follow it.

use std::cell::LazyCell;
use std::sync::Arc;

use menagerie_model::{
    Creature, Figure, Fixture, Follows, Id, JointChanges, Kind, Named, Reference, Rename, with_kind,
};

use super::kinds::AnyEntry;
use super::{Editable, Entry, InLibrary, Library, Row};
use crate::show::{Editor, Result};

impl Library {
    /// What must be rewritten, so that all that leads to the stored document also leads to the one that replaces it.
    pub(super) fn rename_by<D: InLibrary>(&self, new: &Arc<Entry<D::Row>>, joints: JointChanges) -> Rename {
        let (kind, id, mut rename) = (D::KIND, new.id(), Rename::default());
        rename.joints = joints;
        let Some(old) = D::catalog(self).get(id) else {
            // A figure that continues a deleted one takes over what names it.
            for name in [id.as_str(), new.name()].into_iter().filter(|name| self.look_up(kind, name).is_err())
            {
                rename.add_owner(Reference::Document(kind, name));
                if self.target(Reference::Figure(name)).is_err() {
                    rename.add_owner(Reference::Figure(name));
                }
            }
            return rename;
        };
        if let (AnyEntry::Fixture(old), AnyEntry::Fixture(new)) = (D::any(old), D::any(new)) {
            add_patterns(&mut rename, old, new);
        }
        if rename.is_empty() && (old.name(), old.alias()) == (new.name(), new.alias()) {
            return rename;
        }
        let mut after = self.clone();
        D::catalog_mut(&mut after).insert(new.clone());
        for name in [id.as_str(), old.name()].into_iter().chain(old.alias()) {
            for reference in self.references_to(kind, id, name) {
                rename.add_owner(reference);
                if !after.leads_to(reference, kind, id) {
                    // A twin, or a figure of another kind, may have the new name.
                    let is_clear = after.leads_to(reference.with_name(new.name()), kind, id);
                    rename.add(reference, if is_clear { new.name() } else { id.as_str() });
                }
            }
        }
        rename
    }

    /// Keeps references with their document, where the new one's id or name would be found first. An id is found before
    /// a name, and a creature before a fixture or a robot.
    fn keep_from<D: InLibrary>(&self, new: &Arc<Entry<D::Row>>, rename: &mut Rename) {
        let after = LazyCell::new(|| {
            let mut after = self.clone();
            D::catalog_mut(&mut after).insert(new.clone());
            after
        });
        let is_figure = matches!(D::KIND, Kind::Creature | Kind::Fixture | Kind::Robot);
        let sorts = |name| sorts_of(D::KIND, name).into_iter().take(if is_figure { 3 } else { 1 });
        for reference in [new.id().as_str(), new.name()].into_iter().flat_map(sorts) {
            if let Ok(Some((kind, id))) = self.target(reference)
                && (kind, id) != (D::KIND, new.id())
                && after.leads_to(reference, D::KIND, new.id())
                && let Ok((_, name)) = self.look_up(kind, id.as_str())
                && let Some(clear) = [name, id.as_str()]
                    .into_iter()
                    .find(|it| after.leads_to(reference.with_name(it), kind, id))
            {
                rename.add(reference, clear);
            }
        }
    }

    /// The sorts of reference in which this name leads to the document.
    fn references_to<'a>(&self, kind: Kind, id: &Id, name: &'a str) -> Vec<Reference<'a>> {
        // A scene is known by its props, and never by its name.
        sorts_of(kind, name)
            .into_iter()
            .filter(|it| kind != Kind::Scene && self.leads_to(*it, kind, id))
            .collect()
    }

    /// Gives the kinds in which something has changed.
    pub(super) fn follow(&mut self, rename: &Rename) -> Vec<Kind> {
        Arc::make_mut(&mut self.former_names).note(rename);
        let follows =
            |kind: &Kind| with_kind!(*kind, D => D::catalog_mut(self).update(|it| followed(it, rename)));
        Kind::ALL.into_iter().filter(follows).collect()
    }
}

fn sorts_of(kind: Kind, name: &str) -> [Reference<'_>; 4] {
    [
        Reference::Document(kind, name),
        Reference::Figure(name),
        Reference::PropOrRobot(name),
        Reference::Signal(name),
    ]
}

fn followed<R: Row>(entry: &Entry<R>, rename: &Rename) -> Option<Entry<R>> {
    let mut document = entry.is_concerned_by(rename).then(|| entry.document.clone())?;
    document.take_rename(rename);
    Entry::new(document, entry.revision.after(rename)).ok()
}

fn add_patterns(rename: &mut Rename, old: &Fixture, new: &Fixture) {
    let means = |fixture: &Fixture, name: &str, id: &Id| fixture.pattern(name).is_some_and(|it| it.id == *id);
    for pattern in &new.patterns {
        let Some(was) = old.patterns.iter().find(|was| was.id == pattern.id && was.name != pattern.name)
        else {
            continue;
        };
        if means(old, &was.name, &was.id) && !means(new, &was.name, &was.id) {
            let is_clear = means(new, &pattern.name, &was.id);
            rename.add_pattern(&was.name, if is_clear { &pattern.name } else { was.id.as_str() });
        }
    }
}

impl Editor {
    /// The rename to store with this entry, if its save is one.
    pub(super) async fn rename_by<D: InLibrary>(&self, new: &Arc<Entry<D::Row>>) -> Result<Option<Rename>> {
        let joints = match D::any(new) {
            AnyEntry::Creature(new) => self.joint_changes::<Creature>(new).await?,
            AnyEntry::Fixture(new) => self.joint_changes::<Fixture>(new).await?,
            _ => JointChanges::default(),
        };
        let mut rename = self.library.read().rename_by::<D>(new, joints);
        self.library.read().keep_from::<D>(new, &mut rename);
        self.numbered(rename).await
    }

    /// What a save makes of the joints of the stored figure, or of the deleted one that it continues.
    async fn joint_changes<D>(&self, new: &Entry<D>) -> Result<JointChanges>
    where
        D: Editable + Row<Prepared = Arc<Figure>>,
    {
        let stored = D::catalog(&self.library.read()).get(new.id()).map(|old| old.derived.clone());
        let old = match stored {
            Some(_) => stored,
            None => self
                .database
                .last_deleted::<D>(new.id().as_str(), new.name())
                .await?
                .and_then(|it| it.prepare().ok()),
        };
        Ok(old.map(|old| new.derived.layouts.changes_since(&old.layouts)).unwrap_or_default())
    }

    /// The rename that keeps all that use this name with the document that has it now, when a twin is about to come.
    pub(super) async fn pin_to_id(&self, kind: Kind, name: &str) -> Result<Option<Rename>> {
        let (library, mut rename) = (self.library.read().clone(), Rename::default());
        if let Ok((id, _)) = library.look_up(kind, name) {
            library.references_to(kind, id, name).into_iter().for_each(|old| rename.add(old, id.as_str()));
        }
        self.numbered(rename).await
    }

    async fn numbered(&self, mut rename: Rename) -> Result<Option<Rename>> {
        if rename.is_empty() {
            return Ok(None);
        }
        rename.serial = self.database.next_rename().await?;
        Ok(Some(rename))
    }

    /// Puts a document into the library. With a rename, all that follow it change at the same moment.
    pub(super) async fn insert<D: InLibrary>(&self, entry: Arc<Entry<D::Row>>, rename: Option<&Rename>) {
        let Some(rename) = rename else {
            return D::catalog_mut(&mut self.library.contents.write()).insert(entry);
        };
        let before = self.library.read().clone();
        let mut after = before.clone();
        D::catalog_mut(&mut after).insert(entry);
        let kinds = after.follow(rename);
        let is_bound = |fixture: &&Arc<Entry<Fixture>>| {
            D::KIND != Kind::Fixture
                && before.fixtures.get(&fixture.id).is_some_and(|old| old.is_concerned_by(rename))
        };
        let fixtures: Vec<_> = after.fixtures.iter().filter(is_bound).map(|it| it.derived.clone()).collect();
        *self.library.contents.write() = after;
        // This fails only at a shutdown.
        if !fixtures.is_empty()
            && let Ok(permit) = self.runtime.permit_in_turn().await
        {
            permit.tell(move |engine| fixtures.iter().for_each(|fixture| engine.cast(fixture.clone())));
        }
        kinds.into_iter().for_each(|kind| self.changed(kind));
    }
}
