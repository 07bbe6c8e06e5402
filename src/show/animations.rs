//! Storing and finding animations. Their frames are in memory only while something uses them.

use std::sync::Arc;

use super::library::Entry;
use super::{Fault, News, Result, Show};
use crate::model::{Animation, Document, Kind, Synopsis};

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
        let animation = Arc::new(self.database.animation(&entry).await?.ok_or_else(deleted)?);
        *loaded = Arc::downgrade(&animation);
        Ok(animation)
    }

    /// Playbacks that are running go on with the frames that they started with.
    pub async fn put_animation(&self, mut animation: Animation) -> Result<Animation> {
        animation.validate()?;
        let _turn = self.turn_to_edit().await?;
        {
            let animations = &self.library.read().animations;
            animations.check_room(&animation.id)?;
            animations.get(&animation.id).inspect(|stored| animation.id = stored.id.clone());
        }
        let animation = self.database.put_animation(animation).await?;
        self.library.write().animations.insert(Entry::from(Synopsis::from(&animation)));
        self.announce(News::Changed(Kind::Animation));
        Ok(animation)
    }

    /// Gives its title.
    pub async fn delete_animation(&self, reference: &str) -> Result<String> {
        let _turn = self.turn_to_edit().await?;
        let entry = self.library.read().animations.find(reference)?.clone();
        self.database.delete_animation(&entry.id).await?;
        self.library.write().animations.remove(&entry.id);
        self.announce(News::Changed(Kind::Animation));
        Ok(entry.metadata.title.clone())
    }
}
