//! Creatures' overlays.

use std::sync::Arc;

use menagerie_model::{Creature, Overlay};

use crate::show::{Result, Show};

impl Show {
    /// With `None` it fades out. Gives the creature's name.
    pub async fn set_overlay(&self, reference: &str, overlay: Option<&Overlay>) -> Result<String> {
        let creature = self.find::<Creature>(reference)?;
        creature.derived.home.iter().try_for_each(|home| self.check_universe(*home))?;
        let sway = overlay.map(|overlay| overlay.sway(&creature)).transpose()?.map(Arc::new);
        let figure = creature.derived.id.clone();
        self.runtime.ticket()?.command(move |engine| engine.set_overlay(&figure, sway.as_ref())).await?;
        Ok(creature.name.clone())
    }
}
