//! Saves where figures stand, so that a start after a crash has no jump to make.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use menagerie_engine::Engine;

use super::thrift::Thrift;
use crate::show::Show;

/// By now figures have eased from their saved poses to rest. A pose that has lasted this long is worth saving.
const SETTLING: Duration = Duration::from_secs(3);

/// For figures that are never quite still, as under an overlay.
const WHILE_MOVING: Duration = Duration::from_secs(600);

impl Show {
    pub(super) async fn keep_poses(self: Arc<Self>) {
        let (mut thrift, mut due) = (Thrift::new(Duration::from_secs(60)), Instant::now());
        let (mut before, mut saved) = (None, None);
        loop {
            tokio::time::sleep(SETTLING).await;
            let still = async { self.runtime.ticket()?.inspect(Engine::stillness).await }.await.ok();
            let has_settled = std::mem::replace(&mut before, still) == still && saved != still;
            // The latch is saved with them, and a full disk may have refused a stop.
            if has_settled || Instant::now() >= due || self.stops.is_unsaved.load(SeqCst) {
                let outcome = self.save_poses().await.inspect_err(|error| tracing::debug!("{error}"));
                (saved, due) = (still.filter(|_| outcome.is_ok()), Instant::now() + WHILE_MOVING);
                tokio::time::sleep(thrift.spend(Instant::now())).await;
            }
        }
    }
}
