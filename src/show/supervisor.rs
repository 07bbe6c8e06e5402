//! Long-lived tasks. One that panics is started again, or ends the process.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio::task::JoinSet;

/// The pause before a restart, so that a task which panics at once cannot fill the log.
const BACKOFF: Duration = Duration::from_secs(2);

/// Dropping it ends every task. A task that returns has finished, as happens at a shutdown.
#[derive(Default)]
pub struct Supervisor {
    tasks: Mutex<JoinSet<()>>,
    died: Arc<SetOnce<&'static str>>,
}

impl Supervisor {
    /// Runs a task that keeps no state of its own, and so can simply start again.
    pub fn restarting<P, F>(
        &self,
        name: &'static str,
        part: &Arc<P>,
        mut start: impl FnMut(Arc<P>) -> F + Send + 'static,
    ) where
        P: Send + Sync + 'static,
        F: Future<Output = ()> + Send,
    {
        let part = part.clone();
        self.tasks.lock().spawn(async move {
            while AssertUnwindSafe(start(part.clone())).catch_unwind().await.is_err() {
                tracing::error!("the task {name:?} has died, and starts again");
                tokio::time::sleep(BACKOFF).await;
            }
        });
    }

    /// Runs a task without whose state the show cannot safely go on.
    pub fn essential(&self, name: &'static str, task: impl Future<Output = ()> + Send + 'static) {
        let died = self.died.clone();
        self.tasks.lock().spawn(async move {
            if AssertUnwindSafe(task).catch_unwind().await.is_err() {
                let _ = died.set(name);
            }
        });
    }

    /// Waits for an essential task to die, and gives its name.
    pub async fn death(&self) -> &'static str {
        self.died.wait().await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use tokio::time::{sleep, timeout};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_task_starts_again_after_each_panic_until_it_returns() {
        let (supervisor, starts) = (Supervisor::default(), Arc::new(AtomicU32::new(0)));
        supervisor.restarting("shaky", &starts, async |starts| assert!(starts.fetch_add(1, SeqCst) >= 2));
        sleep(BACKOFF / 2).await;
        assert_eq!(starts.load(SeqCst), 1);
        assert!(timeout(10 * BACKOFF, supervisor.death()).await.is_err());
        assert_eq!(starts.load(SeqCst), 3);
    }

    #[tokio::test(start_paused = true)]
    async fn an_essential_task_is_reported_if_it_panics_and_not_if_it_returns() {
        let supervisor = Supervisor::default();
        supervisor.essential("done", async {});
        assert!(timeout(BACKOFF, supervisor.death()).await.is_err());
        supervisor.essential("broken", async { panic!("on purpose") });
        assert_eq!(supervisor.death().await, "broken");
    }
}
