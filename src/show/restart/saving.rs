//! Saves the poses and the latch that a restart goes on from, and shuts down.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use menagerie_engine::{Engine, Latch};
use tokio::sync::MutexGuard;

use crate::show::{Fault, Result, Show, off_thread};
use crate::store::{Running, SavedState};

/// Puts a new engine where the last one left off.
pub(in crate::show) fn restore(engine: &mut Engine, saved: &SavedState) {
    engine.add_to_latch(&saved.latch);
    saved.poses.iter().for_each(|pose| engine.restore(pose));
}

impl Show {
    /// For a stop that nobody asked for.
    pub(in crate::show) async fn save_latch(self: Arc<Self>) {
        if let Err(error) =
            self.save(&self.stops.saving.lock().await, None, "a restart would forget a robot's stop").await
        {
            tracing::error!("{error}");
        }
    }

    pub(in crate::show) async fn save_poses(&self) -> Result<()> {
        self.save(&self.stops.saving.lock().await, None, "the poses are not saved").await
    }

    /// Freezes every figure, saves where it stands, lets arms brake and terminates every universe.
    pub async fn close(&self) -> Result<()> {
        let saving = self.stops.saving.lock().await;
        let ongoing = self.ongoing().await?;
        let freeze = |engine: &mut Engine| {
            let latch = engine.latch().clone();
            engine.stop(None);
            latch
        };
        let latch = self.runtime.urgent_ticket().await?.command(freeze).await?;
        let saved = self.save(&saving, Some(latch), "the poses are not saved").await;
        self.await_arms().await;
        let saved = saved.and(self.save_running(Running { in_use: false, ongoing }).await);
        self.leave_station().await;
        self.rescue_recordings().await;
        self.runtime.shut_down();
        // For good, so that nothing saves this last freeze as a stop.
        std::mem::forget(saving);
        self.database.close().await;
        saved
    }

    /// Saves the engine's poses, and its latch unless another is given.
    pub(in crate::show) async fn save(
        &self,
        _: &MutexGuard<'_, ()>,
        latch: Option<Latch>,
        consequence: &str,
    ) -> Result<()> {
        let read = move |engine: &Engine| SavedState {
            latch: latch.as_ref().unwrap_or(engine.latch()).clone(),
            poses: engine.poses(),
        };
        let (mut state, folder) =
            (self.runtime.urgent_ticket().await?.inspect(read).await?, self.folder.clone());
        self.stops.figures.lock().clone_from(&state.latch.figures);
        if let Some(station) = &self.station {
            station.pass_on(Some(&state.latch), None);
            station.note_poses(&mut state.poses);
        }
        let saved = off_thread(move || folder.save(&state)).await?;
        self.stops.is_unsaved.store(saved.is_err(), SeqCst);
        saved.map_err(|cause| {
            Fault::Internal.because(format!("{consequence}: cannot write to the data folder: {cause}"))
        })
    }
}
