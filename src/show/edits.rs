//! Upserts and deletes of the documents that are whole in memory: database first, then library and engine.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::MutexGuard;

use super::catalog::Catalog;
use super::library::{Entry, Library};
use super::{Result, Show};
use crate::model::{Creature, Document, Figure, Fixture, Playlist};
use crate::store::DatabaseError;

/// How long an edit waits for its turn. With the database away, those ahead of it each wait in vain.
const TURN: Duration = Duration::from_secs(8);

/// The right to edit, from reading a stored document to replacing it.
pub type Turn<'a> = MutexGuard<'a, ()>;

pub type Shelved<D> = Entry<D, <D as Editable>::Derived>;

pub trait Editable: Document + Clone + Into<Shelved<Self>> {
    type Derived: Send + Sync;

    fn catalog(library: &Library) -> &Catalog<Shelved<Self>>;

    fn catalog_mut(library: &mut Library) -> &mut Catalog<Shelved<Self>>;

    /// What it puts on the stage.
    fn figure_of(entry: &Shelved<Self>) -> Option<&Arc<Figure>>;
}

macro_rules! editable {
    ($document:ty, $field:ident, $derived:ty, |$entry:pat_param| $figure:expr) => {
        impl Editable for $document {
            type Derived = $derived;

            fn catalog(library: &Library) -> &Catalog<Shelved<Self>> {
                &library.$field
            }

            fn catalog_mut(library: &mut Library) -> &mut Catalog<Shelved<Self>> {
                &mut library.$field
            }

            fn figure_of($entry: &Shelved<Self>) -> Option<&Arc<Figure>> {
                $figure
            }
        }
    };
}

editable!(Creature, creatures, Arc<Figure>, |entry| Some(&entry.derived));
editable!(Fixture, fixtures, Arc<Figure>, |entry| Some(&entry.derived));
editable!(Playlist, playlists, (), |_| None);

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

    pub(super) async fn put<D: Editable>(&self, document: D) -> Result<Arc<Shelved<D>>> {
        self.store(&self.turn_to_edit().await?, document).await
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
        {
            let library = self.library.read();
            D::catalog(&library).check_room(document.id())?;
            D::catalog(&library).get(document.id()).inspect(|stored| document.inherit(stored));
        }
        document.validate()?;
        let ticket = self.runtime.ticket()?;
        self.database.put(&document).await?;

        let entry: Arc<Shelved<D>> = Arc::new(document.into());
        if let Some(figure) = D::figure_of(&entry).cloned() {
            ticket.tell(move |engine| engine.cast(figure.clone()));
        }
        D::catalog_mut(&mut self.library.write()).insert(entry.clone());
        self.changed(D::KIND);
        Ok(entry)
    }

    /// A figure's slots keep their values. Gives its name.
    pub async fn delete<D: Editable>(&self, reference: &str) -> Result<String> {
        let _turn = self.turn_to_edit().await?;
        let (entry, ticket) = (self.find::<D>(reference)?, self.runtime.ticket()?);
        self.database.delete(D::KIND, entry.document.id()).await?;

        D::catalog_mut(&mut self.library.write()).remove(entry.document.id());
        if let Some(figure) = D::figure_of(&entry).cloned() {
            self.activities.forget(&figure.id);
            self.rotas.forget(&figure.id).await;
            ticket.tell(move |engine| engine.dismiss(&figure.id));
        }
        self.changed(D::KIND);
        Ok(entry.document.name().to_owned())
    }
}
