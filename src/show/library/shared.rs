//! The library that every part reads.

use std::sync::Arc;

use derive_new::new;
use menagerie_model::{Creature, Document, Id, Kind, keys, with_kind};
use parking_lot::{RwLock, RwLockReadGuard};
use tokio::sync::watch;

use super::{Editable, Entry, InLibrary, Library};
use crate::show::{Fault, Result, off_thread};
use crate::store::{Database, Revision};

/// Only the [`Editor`](super::edits::Editor) changes the library.
#[derive(new)]
pub struct SharedLibrary {
    #[new(into)]
    pub(super) contents: RwLock<Library>,
    /// Animations' frames are read from here when they are wanted.
    pub(super) database: Arc<Database>,
    /// Why the library could not be loaded at start-up, until it has been. It is empty meanwhile.
    pub(super) absence: watch::Sender<Option<String>>,
}

impl SharedLibrary {
    pub(in crate::show) fn read(&self) -> RwLockReadGuard<'_, Library> {
        self.contents.read()
    }

    pub(in crate::show) fn is_loaded(&self) -> bool {
        self.absence.borrow().is_none()
    }

    pub fn check_loaded(&self) -> Result<()> {
        let Some(cause) = &*self.absence.borrow() else { return Ok(()) };
        Err(Fault::DatabaseUnavailable.because(format!(
            "the server waits for its library. It plays nothing, and holds the saved poses unless another server \
             sends. The database's trouble: {cause}"
        )))
    }

    pub(in crate::show) async fn until_loaded(&self) {
        let _ = self.absence.subscribe().wait_for(Option::is_none).await;
    }

    /// Says whether the cause is another than before.
    pub(in crate::show) fn note_absence(&self, cause: String) -> bool {
        self.absence.send_replace(Some(cause.clone())) != Some(cause)
    }

    pub(in crate::show) fn find<D: Editable>(&self, reference: &str) -> Result<Arc<Entry<D>>> {
        self.check_loaded()?;
        D::catalog(&self.read()).find(reference).cloned()
    }

    pub fn revision(&self, kind: Kind, reference: &str) -> Option<Revision> {
        let library = self.read();
        match kind {
            Kind::Animation => Some(library.revision_of(library.animations.find(reference).ok()?)),
            _ => with_kind!(kind, D => Some(D::catalog(&library).find(reference).ok()?.revision)),
        }
    }

    /// Reads the JSON of an upsert. It refuses a mistaken key, unless the document that it replaces has that too.
    pub async fn parse_upsert<D: Document>(self: &Arc<Self>, json: Vec<u8>) -> Result<D> {
        self.parse(json, false).await
    }

    /// As [`Self::parse_upsert`], but the creature may be a twin although it has no id.
    pub async fn parse_registration(self: &Arc<Self>, json: Vec<u8>) -> Result<Creature> {
        self.parse(json, true).await
    }

    async fn parse<D: Document>(self: &Arc<Self>, json: Vec<u8>, may_be_twin: bool) -> Result<D> {
        let library = self.clone();
        let (document, suspect) = off_thread(move || {
            let document = library.identify::<D>(&json, may_be_twin);
            let suspect = keys::check_document::<D>(&json, None).err().map(|_| {
                let id = document.as_ref().map_or_else(|_| D::given_id(&json), |it| Some(it.id().clone()));
                (json, id)
            });
            (document, suspect)
        })
        .await?;
        if let Some((json, id)) = suspect {
            let stored = match id {
                Some(id) => self.database.documents::<D>(Some(&id)).await?.into_iter().flatten().next(),
                None => None,
            };
            off_thread(move || keys::check_document(&json, stored.as_ref().map(|(stored, _)| stored)))
                .await??;
        }
        document
    }

    /// Decodes a document. If it gives no id, it gets the one under which it replaces its namesake, and nothing else.
    pub(super) fn identify<D: Document>(&self, json: &[u8], may_be_twin: bool) -> Result<D> {
        let mut document = D::decode(json)?;
        if lacks_id(&document, json) {
            self.read().give_id(&mut document, may_be_twin)?;
        }
        Ok(document)
    }

    /// The document as it is stored.
    pub fn export<D: Editable>(&self, reference: &str) -> Result<D> {
        Ok(self.find::<D>(reference)?.document.clone())
    }

    /// Every document of a kind, by name.
    pub fn documents<D: Editable>(&self) -> Vec<D> {
        D::catalog(&self.read()).by_name().iter().map(|entry| entry.document.clone()).collect()
    }
}

pub(super) fn lacks_id<D: Document>(document: &D, json: &[u8]) -> bool {
    *document.id() == Id::derived_from(document.name()) && D::given_id(json).is_none()
}

impl Library {
    pub(super) fn give_id<D: Document>(&self, document: &mut D, may_be_twin: bool) -> Result<()> {
        document.adopt(with_kind!(D::KIND, K => K::catalog(self).id_for(document.name()))?);
        if D::KIND == Kind::Creature && !may_be_twin {
            self.creatures.check_name(document.id(), document.name())?;
        }
        Ok(())
    }
}
