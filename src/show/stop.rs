//! The latched stop, and the state that a restart goes on from.

use super::{Fault, News, Result, Show, off_thread};
use crate::engine::Engine;
use crate::store::{Latch, SavedState};

/// Puts a new engine where the last one left off.
pub(super) fn resume(engine: &mut Engine, saved: &SavedState) {
    if saved.latch.stopped {
        engine.stop();
    }
    saved.poses.iter().for_each(|pose| engine.restore(pose));
}

fn state_of(engine: &Engine) -> SavedState {
    SavedState { latch: Latch { stopped: engine.is_stopped() }, poses: engine.poses() }
}

impl Show {
    /// Acts on the next tick, whatever else is waiting, and answers once it would survive a restart.
    pub async fn stop(&self) -> Result<()> {
        self.runtime.urgent_ticket().await?.command(Engine::stop).await?;
        self.warn("the show is stopped: every figure is frozen until a reset".into());
        let _saving = self.saving.lock().await;
        let state = self.runtime.urgent_ticket().await?.inspect(state_of).await?;
        self.save(state, "the show is stopped, but a restart would forget that").await
    }

    pub async fn reset(&self) -> Result<()> {
        // Taken first, so that resets queue here and never fill the stop's lane.
        let _saving = self.saving.lock().await;
        self.runtime.urgent_ticket().await?.command(Engine::reset).await?;
        tracing::info!("the stop is reset");
        self.announce(News::Notice("the stop is reset".into()));
        let state = self.runtime.urgent_ticket().await?.inspect(state_of).await?;
        self.save(state, "the stop is reset, but a restart would latch it again").await
    }

    /// Freezes every figure, saves where it stands and terminates every universe.
    pub async fn close(&self) -> Result<()> {
        let _saving = self.saving.lock().await;
        let freeze = |engine: &mut Engine| {
            let latch = Latch { stopped: engine.is_stopped() };
            engine.stop();
            SavedState { latch, ..state_of(engine) }
        };
        let state = self.runtime.urgent_ticket().await?.command(freeze).await?;
        self.runtime.shut_down();
        let saved = self.save(state, "the poses are not saved").await;
        self.database.close().await;
        saved
    }

    async fn save(&self, state: SavedState, consequence: &str) -> Result<()> {
        let folder = self.folder.clone();
        let saved = off_thread(move || folder.save(&state)).await?;
        saved.map_err(|cause| {
            Fault::Internal.because(format!("{consequence}: cannot write to the data folder: {cause}"))
        })
    }
}
