//! Volume and offset. What is changed while the server runs is kept, and wins over the settings.

use std::io;
use std::sync::Arc;

use menagerie_model::{Invalid, Patch, limits};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use utoipa::ToSchema;

use crate::output::sound::{self, Controls, Handle, Health, Publisher};
use crate::show::{Fault, Result, off_thread};
use crate::store::DataFolder;

/// A key that is left out stays as it is, and null goes back to the settings.
#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MixerChange {
    /// The volume of everything, from 0 to 1.
    #[schema(value_type = Option<f64>)]
    volume: Patch<f64>,
    /// The volume of background music, from 0 to 1.
    #[schema(value_type = Option<f64>)]
    music_volume: Patch<f64>,
    /// How much later than the motion sound is heard, from -1000 to 1000.
    #[schema(value_type = Option<i32>)]
    offset_ms: Patch<i32>,
}

pub struct Mixer {
    folder: Arc<DataFolder>,
    handle: Handle,
    settings: Controls,
    changes: Mutex<MixerChange>,
}

impl MixerChange {
    fn applied_to(self, settings: Controls) -> Result<Controls, Invalid> {
        let controls = Controls {
            volume: self.volume.get().unwrap_or(settings.volume),
            music_volume: self.music_volume.get().unwrap_or(settings.music_volume),
            offset_ms: self.offset_ms.get().unwrap_or(settings.offset_ms),
        };
        Invalid::check_range("volume", controls.volume, 0.0..=1.0)?;
        Invalid::check_range("music_volume", controls.music_volume, 0.0..=1.0)?;
        Invalid::check_range(
            "offset_ms",
            controls.offset_ms,
            -limits::SOUND_OFFSET_MS..=limits::SOUND_OFFSET_MS,
        )?;
        Ok(controls)
    }
}

impl Mixer {
    pub fn open(
        config: sound::Config,
        settings: Controls,
        folder: Arc<DataFolder>,
    ) -> io::Result<(Publisher, Self)> {
        let saved: MixerChange = folder.load_mixer();
        let (changes, controls) = saved
            .applied_to(settings)
            .map_or((MixerChange::default(), settings), |controls| (saved, controls));
        let (publisher, handle) = sound::open(config, controls)?;
        Ok((publisher, Self { folder, handle, settings, changes: changes.into() }))
    }

    pub fn health(&self) -> Health {
        self.handle.health()
    }

    pub fn controls(&self) -> Controls {
        self.handle.controls()
    }

    pub async fn change(&self, mut change: MixerChange) -> Result<Controls> {
        let mut changes = self.changes.lock().await;
        change.volume.inherit(&changes.volume);
        change.music_volume.inherit(&changes.music_volume);
        change.offset_ms.inherit(&changes.offset_ms);
        let (controls, folder) = (change.applied_to(self.settings)?, self.folder.clone());
        self.handle.set(controls);
        *changes = change;
        let unsaved =
            |cause| Fault::Internal.because(format!("it is set, but a restart would forget that: {cause}"));
        off_thread(move || folder.save_mixer(&change)).await?.map_err(unsaved)?;
        Ok(controls)
    }
}
