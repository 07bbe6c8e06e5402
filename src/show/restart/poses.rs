//! Saves where figures stand, so that a start after a crash has no jump to make.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::thrift::Thrift;
use crate::engine::Engine;
use crate::show::Show;

/// By now figures have eased from their saved poses to rest. A pose that has lasted this long is worth saving.
const SETTLING: Duration = Duration::from_secs(3);

/// For the figures that stand still while others never do.
const WHILE_MOVING: Duration = Duration::from_secs(600);

impl Show {
    pub(super) async fn keep_poses(self: Arc<Self>) {
        let (mut thrift, mut due, mut before) = (Thrift::new(Duration::from_secs(60)), Instant::now(), None);
        loop {
            tokio::time::sleep(SETTLING).await;
            let (stats, is_due) = (self.stats(), Instant::now() >= due);
            if !is_due && stats.playbacks.get() + stats.streams.get() > 0 {
                continue;
            }
            let poses = async { self.runtime.ticket()?.inspect(Engine::poses).await }.await.ok();
            if is_due || poses == before {
                due = Instant::now() + WHILE_MOVING;
                let saved = self.save_poses_if_new(poses.as_deref().unwrap_or_default()).await;
                if saved.inspect_err(|error| tracing::debug!("{error}")).unwrap_or(true) {
                    tokio::time::sleep(thrift.spend(Instant::now())).await;
                }
            }
            before = poses;
        }
    }
}
