//! The library that every part reads.

use std::sync::Arc;

use derive_new::new;
use parking_lot::{RwLock, RwLockReadGuard};

use super::Library;
use super::edits::{Editable, Shelved};
use crate::show::Result;
use crate::store::Database;

/// Only the [`Editor`](super::edits::Editor) changes it.
#[derive(new)]
pub struct SharedLibrary {
    #[new(into)]
    pub(super) contents: RwLock<Library>,
    /// Animations' frames are read from here when they are wanted.
    pub(super) database: Arc<Database>,
}

impl SharedLibrary {
    pub(in crate::show) fn read(&self) -> RwLockReadGuard<'_, Library> {
        self.contents.read()
    }

    pub(in crate::show) fn find<D: Editable>(&self, reference: &str) -> Result<Arc<Shelved<D>>> {
        D::catalog(&self.read()).find(reference).cloned()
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
