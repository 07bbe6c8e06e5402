//! Storing and finding animations. Their frames are in memory only while something uses them.

pub mod interchange;
pub mod lip_sync;
pub mod recording;

use std::sync::Arc;

use menagerie_model::{Animation, Document, Kind, Own, Synopsis};
use serde::Serialize;
use utoipa::ToSchema;

use super::library::{Entry, revision};
use super::{Date, Fault, Result, Show};
use crate::store::{Revision, Write};

#[derive(Serialize, ToSchema)]
#[schema(as = AnimationVersion)]
pub struct VersionReport {
    pub version: i64,
    /// Whether it is the one that plays.
    pub current: bool,
    pub saved_at: Date,
    pub title: String,
    pub number_of_frames: u32,
}

impl Show {
    pub fn animations(&self) -> Vec<Synopsis> {
        self.library.read().animations.by_name().iter().map(|entry| entry.document.clone()).collect()
    }

    /// The whole animation, from the database unless it is in use.
    pub async fn animation(&self, reference: &str) -> Result<Arc<Animation>> {
        let entry = self.library.read().animations.find(reference)?.clone();
        let mut loaded = entry.derived.lock().await;
        if let Some(animation) = loaded.upgrade() {
            return Ok(animation);
        }
        let deleted = || Fault::NotFound.because(format!("animation {reference:?} has just been deleted"));
        let animation = Arc::new(self.database.animation(&entry, None).await?.ok_or_else(deleted)?);
        *loaded = Arc::downgrade(&animation);
        Ok(animation)
    }

    /// The current version first.
    pub async fn versions(&self, reference: &str) -> Result<Vec<VersionReport>> {
        let entry = self.library.read().animations.find(reference)?.clone();
        let versions = self.database.versions(&entry.id).await?.into_iter().enumerate();
        let reports = versions.map(|(index, version)| VersionReport {
            version: version.number,
            current: index == 0,
            saved_at: version.saved_at.into(),
            title: version.synopsis.metadata.title,
            number_of_frames: version.synopsis.metadata.number_of_frames,
        });
        Ok(reports.collect())
    }

    pub async fn version(&self, reference: &str, version: i64) -> Result<Animation> {
        let entry = self.library.read().animations.find(reference)?.clone();
        let missing = || {
            Fault::NotFound.because(format!("version {version} of {:?} is not kept", entry.metadata.title))
        };
        self.database.animation(&entry, Some(version)).await?.ok_or_else(missing)
    }

    /// Saves it again as the newest, so that the one it replaces is kept too.
    pub async fn restore_version(&self, reference: &str, version: i64) -> Result<Animation> {
        let mut animation = self.version(reference, version).await?;
        animation.joint_tracks.inherit(&Own::Cleared);
        self.put_animation(animation).await
    }

    /// Playbacks that are running go on with the frames that they started with.
    pub async fn put_animation(&self, animation: Animation) -> Result<Animation> {
        self.store_animation(&self.turn_to_edit().await?, animation).await
    }

    pub(super) async fn store_animation(
        &self,
        _: &super::library::edits::Turn<'_>,
        mut animation: Animation,
    ) -> Result<Animation> {
        animation.validate()?;
        self.library.read().animations.check_room(&animation.id)?;
        let stored = self.library.read().animations.get(&animation.id).cloned();
        let replaces = revision::check(Kind::Animation, stored.as_ref().map(|stored| stored.revision))?;
        match stored {
            Some(stored) if stored.moves_robots && animation.joint_tracks == Own::LeftOut => {
                animation.inherit(&*self.animation(stored.id.as_str()).await?);
            }
            Some(stored) => animation.id = stored.id.clone(),
            None => {}
        }
        let write = Write { revision: Revision::new(), replaces };
        let animation = self.database.put_animation(animation, write).await?;
        let entry = Entry { revision: write.revision, ..Synopsis::from(&animation).into() };
        revision::note_stored(entry.revision);
        self.library.write().animations.insert(entry);
        self.changed(Kind::Animation);
        Ok(animation)
    }

    /// With all its versions. Gives its title.
    pub async fn delete_animation(&self, reference: &str) -> Result<String> {
        let _turn = self.turn_to_edit().await?;
        let entry = self.library.read().animations.find(reference)?.clone();
        let basis = revision::check(Kind::Animation, Some(entry.revision))?;
        self.database.delete_animation(&entry, basis).await?;
        self.library.write().animations.remove(&entry.id);
        self.changed(Kind::Animation);
        Ok(entry.metadata.title.clone())
    }
}
