//! Works out what a save renames, and has the library and the engine follow it.

use std::cell::LazyCell;
use std::sync::Arc;

use menagerie_model::{Creature, Figure, Fixture, Follows, Id, Kind, Named, Reference, Rename, with_kind};

use super::kinds::AnyEntry;
use super::{Editable, Entry, InLibrary, Library, Row};
use crate::show::{Editor, Result};
use crate::store::Trashed;

impl Library {
    /// What must be rewritten, so that all that leads to the stored document also leads to the one that replaces it.
    pub(super) fn rename_by<D: InLibrary>(&self, new: &Arc<Entry<D::Row>>) -> Rename {
        let (kind, id, mut rename) = (D::KIND, new.id(), Rename::default());
        let Some(old) = D::catalog(self).get(id) else { return rename };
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
        let mut rename = self.library.read().rename_by::<D>(new);
        self.library.read().keep_from::<D>(new, &mut rename);
        match D::any(new) {
            AnyEntry::Creature(new) => self.add_joints::<Creature>(new, &mut rename).await?,
            AnyEntry::Fixture(new) => self.add_joints::<Fixture>(new, &mut rename).await?,
            _ => {}
        }
        self.numbered(rename).await
    }

    /// Has ramps and overlays follow what a save makes of a figure's joints.
    async fn add_joints<D>(&self, new: &Entry<D>, rename: &mut Rename) -> Result<()>
    where
        D: Editable + Row<Prepared = Arc<Figure>>,
    {
        let stored = D::catalog(&self.library.read()).get(new.id()).cloned();
        let Some(old) = stored else { return self.take_over(&new.document, &new.derived, rename).await };
        let (changes, library) =
            (new.derived.layouts.changes_since(&old.derived.layouts), self.library.read());
        for name in [old.id().as_str(), old.name()] {
            for reference in library.references_to(D::KIND, old.id(), name) {
                rename.add_joints(reference, &changes);
            }
        }
        Ok(())
    }

    /// Has a figure that enters the library take over the ramps and overlays whose figure is gone. Each is in the terms of
    /// the last figure to be deleted under the id or name that it uses.
    async fn take_over<D>(&self, document: &D, figure: &Figure, rename: &mut Rename) -> Result<()>
    where
        D: Editable + Row<Prepared = Arc<Figure>>,
    {
        for name in [document.id().as_str(), document.name()] {
            let Some(last) = self.database.deleted_as(D::KIND, name, name).await?.pop() else { continue };
            let old = self.database.deleted::<D>(&last).await?.and_then(|it| it.prepare().ok());
            let Some(old) = old else { continue };
            let (changes, library) = (figure.layouts.changes_since(&old.layouts), self.library.read());
            for reference in [Reference::Document(D::KIND, name), Reference::Figure(name)] {
                if library.target(reference).is_err() {
                    rename.add_joints(reference, &changes);
                }
            }
        }
        Ok(())
    }

    /// The rename to store when this comes back from the trash. What uses its name stays with a document that has taken it.
    pub(super) async fn rename_by_restore(&self, kind: Kind, item: &Trashed) -> Result<Option<Rename>> {
        let (library, mut rename) = (self.library.read().clone(), Rename::default());
        if let Ok((id, _)) = library.look_up(kind, &item.name) {
            for old in library.references_to(kind, id, &item.name) {
                rename.add(old, id.as_str());
            }
        }
        if kind == Kind::Creature
            && let Some(creature) = self.database.deleted::<Creature>(item).await?
            && let Ok(figure) = creature.prepare()
        {
            self.take_over(&creature, &figure, &mut rename).await?;
        } else if kind == Kind::Fixture
            && let Some(fixture) = self.database.deleted::<Fixture>(item).await?
            && let Ok(figure) = fixture.prepare()
        {
            self.take_over(&fixture, &figure, &mut rename).await?;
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
