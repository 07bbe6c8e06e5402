//! Follows a database that has been changed by something other than an edit here: another server, or a restore.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use menagerie_model::{Id, Kind, Named, with_kind};

use super::edits::EditGuard;
use super::{InLibrary, Library, stored};
use crate::show::{Editor, Result, Sounds, StopControl};
use crate::store::{Change, Changes, Database};

const RETRY: Duration = Duration::from_millis(250);

impl Editor {
    /// Does what the upserts and deletes that lead to the stored library would.
    pub(in crate::show) async fn reload_library(&self, _: &EditGuard<'_>) -> Result<()> {
        self.reload_kinds(&Kind::ALL, None).await
    }

    pub(super) async fn reload(&self, _: &EditGuard<'_>, kind: Kind, only: Option<&Id>) -> Result<()> {
        self.reload_kinds(&[kind], only).await
    }

    /// Changes are announced at the end, or listeners would warn of documents that are only yet to come.
    async fn reload_kinds(&self, kinds: &[Kind], only: Option<&Id>) -> Result<()> {
        // Everything is read first, so that a renamed document and those that name it arrive together.
        let (mut theirs, mut changed) = (Library::default(), Vec::new());
        for &kind in kinds {
            with_kind!(kind, D => *D::catalog_mut(&mut theirs) = stored(&self.database, only).await?);
        }
        if only.is_none() {
            let former_names = self.database.former_names().await?;
            self.library.contents.write().former_names = former_names.into();
        }
        let reload = async {
            for &kind in kinds {
                changed.extend(
                    with_kind!(kind, D => self.reload_kind::<D>(&theirs, only).await)?.then_some(kind),
                );
            }
            Ok(())
        };
        let outcome = reload.await;
        changed.into_iter().for_each(|kind| self.changed(kind));
        outcome
    }

    /// Says whether anything has changed.
    async fn reload_kind<D: InLibrary>(&self, theirs: &Library, only: Option<&Id>) -> Result<bool> {
        let stored = D::catalog(theirs);
        let (gone, new): (Vec<_>, Vec<_>) = {
            let library = self.library.read();
            let ours = D::catalog(&library);
            let mut gone = match only {
                Some(id) => Vec::from_iter(ours.get(id).cloned()),
                None => ours.iter().cloned().collect(),
            };
            gone.retain(|entry| stored.get(entry.id()).is_none());
            let new = stored
                .iter()
                .filter(|entry| ours.get(entry.id()).is_none_or(|old| old.revision != entry.revision));
            (gone, new.cloned().collect())
        };
        for entry in &gone {
            self.prepare_removal(D::any(entry)).await?;
            self.remove::<D>(entry, self.permits_in_turn(D::KIND).await?).await;
        }
        for entry in &new {
            self.prepare_change(D::any(entry)).await?;
            self.install::<D>(entry.clone(), None, self.permits_in_turn(D::KIND).await?).await;
        }
        Ok(!gone.is_empty() || !new.is_empty())
    }
}

/// Follows other servers' edits.
#[derive(new)]
pub struct Follower {
    database: Arc<Database>,
    stop_control: Arc<StopControl>,
    sounds: Arc<Sounds>,
    editor: Arc<Editor>,
}

impl Follower {
    /// `changes` were opened before the library was loaded. Without them, it catches up first.
    pub(in crate::show) async fn run(self: Arc<Self>, mut changes: Option<Changes>) {
        self.editor.library.until_loaded().await;
        loop {
            if let Some(changes) = &mut changes {
                let Err(error) = self.follow_changes(changes).await;
                tracing::warn!("other servers' edits do not arrive for now: {error}");
            }
            changes = loop {
                tokio::time::sleep(RETRY).await;
                // A database that comes back empty has lost its disk, and the show must not be deleted for that.
                if let Ok(Some(changes)) = self.database.changes().await
                    && self.editor.check_database().await.is_ok()
                    && self.follow(Change::Everything).await.is_ok()
                {
                    break Some(changes);
                }
            };
            tracing::info!("the library is up to date again");
        }
    }

    async fn follow_changes(&self, changes: &mut Changes) -> Result<std::convert::Infallible> {
        loop {
            let mut heard = BTreeSet::from_iter(changes.next().await?);
            if heard.contains(&Change::Everything) {
                heard = [Change::Everything].into();
            }
            for change in heard {
                self.follow(change).await?;
            }
        }
    }

    async fn follow(&self, change: Change) -> Result<()> {
        match &change {
            Change::Document(kind, id) => {
                self.editor.reload(&self.editor.editing.lock().await.into(), *kind, Some(id)).await?
            }
            Change::Everything => {
                self.editor.reload_library(&self.editor.editing.lock().await.into()).await?
            }
            Change::Sounds | Change::Stations | Change::Trash => {}
        }
        if matches!(change, Change::Trash | Change::Everything) {
            self.editor.trash_changed();
        }
        if matches!(change, Change::Sounds | Change::Everything) {
            self.sounds.review_sharing();
        }
        if matches!(change, Change::Stations | Change::Everything) {
            self.stop_control.take_site(self.database.site().await?).await?;
        }
        Ok(())
    }
}
