//! Follows a database that has been changed by something other than an edit here: another server, or a restore.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use menagerie_model::{
    Creature, Fixture, Id, Kind, Named, Obstacle, Playlist, Robot, Scene, Schedule, Sequence, Trigger,
};

use super::catalog::Catalog;
use super::edits::{Editable, Turn};
use super::{Entry, stored, stored_animations};
use crate::show::{Editor, Result, Sounds, Stations};
use crate::store::{Change, Changes, Database};

const RETRY: Duration = Duration::from_millis(250);

/// What it takes to bring a catalog in line with the database.
struct Difference<E> {
    gone: Vec<Arc<E>>,
    new: Vec<Arc<E>>,
}

impl<D: Named, T> Difference<Entry<D, T>> {
    fn between(ours: &Catalog<Entry<D, T>>, stored: &Catalog<Entry<D, T>>, only: Option<&Id>) -> Self {
        let compared: Vec<_> =
            only.map_or_else(|| ours.iter().collect(), |id| ours.get(id).into_iter().collect());
        let is_new =
            |entry: &&Arc<Entry<D, T>>| ours.get(entry.id()).is_none_or(|old| old.revision != entry.revision);
        Self {
            gone: compared.into_iter().filter(|entry| stored.get(entry.id()).is_none()).cloned().collect(),
            new: stored.iter().filter(is_new).cloned().collect(),
        }
    }

    fn is_empty(&self) -> bool {
        self.gone.is_empty() && self.new.is_empty()
    }
}

impl Editor {
    /// Does what the upserts and deletes that lead to the stored library would.
    pub(in crate::show) async fn reload_library(&self, turn: &Turn<'_>) -> Result<()> {
        for kind in Kind::ALL {
            self.reload(turn, kind, None).await?;
        }
        Ok(())
    }

    pub(super) async fn reload(&self, _: &Turn<'_>, kind: Kind, only: Option<&Id>) -> Result<()> {
        let has_changed = match kind {
            Kind::Creature => self.reload_documents::<Creature>(only).await,
            Kind::Fixture => self.reload_documents::<Fixture>(only).await,
            Kind::Robot => self.reload_documents::<Robot>(only).await,
            Kind::Obstacle => self.reload_documents::<Obstacle>(only).await,
            Kind::Animation => self.reload_animations(only).await,
            Kind::Playlist => self.reload_documents::<Playlist>(only).await,
            Kind::Scene => self.reload_documents::<Scene>(only).await,
            Kind::Sequence => self.reload_documents::<Sequence>(only).await,
            Kind::Trigger => self.reload_documents::<Trigger>(only).await,
            Kind::Schedule => self.reload_documents::<Schedule>(only).await,
        };
        if has_changed? {
            self.changed(kind);
        }
        Ok(())
    }

    async fn reload_documents<D: Editable>(&self, only: Option<&Id>) -> Result<bool> {
        let stored = stored::<D>(&self.database, only).await?;
        let difference = Difference::between(D::catalog(&self.library.read()), &stored, only);
        for entry in &difference.gone {
            self.prepare_removal::<D>(entry).await?;
            self.remove::<D>(entry, self.tickets_in_turn(D::KIND).await?).await;
        }
        for entry in &difference.new {
            self.prepare_change::<D>(entry).await?;
            self.install::<D>(entry.clone(), self.tickets_in_turn(D::KIND).await?);
        }
        Ok(!difference.is_empty())
    }

    async fn reload_animations(&self, only: Option<&Id>) -> Result<bool> {
        let stored = stored_animations(&self.database, only).await?;
        let animations = &mut self.library.contents.write().animations;
        let difference = Difference::between(animations, &stored, only);
        difference.gone.iter().for_each(|entry| animations.remove(&entry.id));
        difference.new.iter().for_each(|entry| animations.insert(entry.clone()));
        Ok(!difference.is_empty())
    }
}

/// Follows other servers' edits.
#[derive(new)]
pub struct Follower {
    database: Arc<Database>,
    stations: Arc<Stations>,
    sounds: Arc<Sounds>,
    editor: Arc<Editor>,
}

impl Follower {
    /// `changes` were opened before the library was loaded. Without them, it catches up first.
    pub(in crate::show) async fn run(self: Arc<Self>, mut changes: Option<Changes>) {
        loop {
            if let Some(changes) = &mut changes {
                let Err(error) = self.follow_changes(changes).await;
                tracing::warn!("other servers' edits do not arrive for now: {error}");
            }
            changes = loop {
                tokio::time::sleep(RETRY).await;
                if let Ok(Some(changes)) = self.database.changes().await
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
            for change in BTreeSet::from_iter(changes.next().await?) {
                self.follow(change).await?;
            }
        }
    }

    async fn follow(&self, change: Change) -> Result<()> {
        match &change {
            Change::Document(kind, id) => {
                self.editor.reload(&self.editor.editing.lock().await, *kind, Some(id)).await?
            }
            Change::Everything => self.editor.reload_library(&self.editor.editing.lock().await).await?,
            Change::Sounds | Change::Stations => {}
        }
        if matches!(change, Change::Sounds | Change::Everything) {
            self.sounds.review_sharing();
        }
        if matches!(change, Change::Stations | Change::Everything) {
            self.stations.set_roster(self.database.handovers().await?);
        }
        Ok(())
    }
}
