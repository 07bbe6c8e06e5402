//! Ends the show so that the next start can go on from there.

use std::time::Duration;

use menagerie_engine::Engine;

use super::{HistoryKind, Result, Show};

/// How long a shutdown waits for servos to reach their safe values. A service manager would not wait for ever.
const MAKING_SAFE: Duration = Duration::from_secs(30);

impl Show {
    /// Freezes every figure, saves where it stands, lets arms brake and terminates every universe.
    pub async fn close(&self) -> Result<()> {
        let ended = self.end().await;
        self.history.note(HistoryKind::Restart, "server", "the server has shut down");
        if let Err(error) = self.history.save().await {
            tracing::warn!("{error}");
        }
        ended
    }

    async fn end(&self) -> Result<()> {
        let mut saving = self.saver.lock().await?;
        let running = self.restart.finish().await?;
        let freeze = |engine: &mut Engine| {
            let latch = engine.latch().clone();
            engine.stop(None);
            latch
        };
        let latch = self.runtime.urgent_permit().await?.command(freeze).await?;
        self.await_safe_values().await;
        let saved = saving.save(Some(latch), "the poses are not saved").await;
        self.robots.await_arms().await;
        let saved = saved.and(saving.save_running(running).await);
        if let Some(failover) = &self.failover {
            failover.leave().await;
        }
        self.recordings.rescue().await;
        self.runtime.shut_down();
        saving.finish();
        self.database.close().await;
        saved
    }

    async fn await_safe_values(&self) {
        let is_easing =
            async || Ok::<_, super::Error>(self.runtime.permit()?.inspect(Engine::is_making_safe).await?);
        let arrived = async { while is_easing().await.is_ok_and(|is_easing| is_easing) {} };
        if tokio::time::timeout(MAKING_SAFE, arrived).await.is_err() {
            tracing::warn!(
                "a joint's max_speed is too low for it to reach its safe value before the shutdown"
            );
        }
    }
}
