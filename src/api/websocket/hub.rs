//! Words the show's news once, for every connection.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::Utf8Bytes;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};
use tokio::time::{MissedTickBehavior, interval};

use super::messages::{Lights, Outgoing};
use crate::model::Kind;
use crate::show::{self, Fault, News, Show};

const CONNECTIONS: usize = 1024;

/// A client that falls further behind than this misses messages. It never delays another.
const BACKLOG: usize = 256;

/// Edits within this time share one `cache-invalidation`, so that an import does not set off a refetch for each.
const GATHERING: Duration = Duration::from_millis(50);

const LIGHTS_POLL: Duration = Duration::from_millis(250);

pub struct Hub {
    messages: broadcast::Sender<Utf8Bytes>,
    seats: Arc<Semaphore>,
}

/// One connection's share of the hub.
pub struct Seat {
    pub messages: broadcast::Receiver<Utf8Bytes>,
    _permit: OwnedSemaphorePermit,
}

impl Hub {
    pub fn start(show: Arc<Show>) -> Arc<Self> {
        let hub = Arc::new(Self {
            messages: broadcast::Sender::new(BACKLOG),
            seats: Arc::new(Semaphore::new(CONNECTIONS)),
        });
        tokio::spawn(hub.clone().relay(show.subscribe()));
        tokio::spawn(hub.clone().watch_lights(show));
        hub
    }

    pub fn admit(&self) -> show::Result<Seat> {
        let full = |_| Fault::Busy.because(format!("{CONNECTIONS} WebSockets are open, which is the limit"));
        let permit = self.seats.clone().try_acquire_owned().map_err(full)?;
        Ok(Seat { messages: self.messages.subscribe(), _permit: permit })
    }

    fn send(&self, message: &Outgoing) {
        // Nobody need be connected.
        let _ = self.messages.send(message.encode());
    }

    async fn relay(self: Arc<Self>, mut news: broadcast::Receiver<News>) {
        let mut changed = BTreeSet::new();
        let mut gathering = interval(GATHERING);
        loop {
            tokio::select! {
                received = news.recv() => {
                    if changed.is_empty() {
                        gathering.reset();
                    }
                    match received {
                        Ok(News::Changed(kind)) => drop(changed.insert(kind)),
                        Ok(News::Notice(message)) => self.send(&Outgoing::notice(&message)),
                        Err(RecvError::Lagged(_)) => changed.extend(Kind::ALL),
                        Err(RecvError::Closed) => return,
                    }
                }
                _ = gathering.tick(), if !changed.is_empty() => {
                    std::mem::take(&mut changed).into_iter().for_each(|kind| self.send(&Outgoing::changed(kind)));
                }
            }
        }
    }

    async fn watch_lights(self: Arc<Self>, show: Arc<Show>) {
        let (mut shown, mut poll) = (Lights::of(&show), interval(LIGHTS_POLL));
        poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            poll.tick().await;
            let lights = Lights::of(&show);
            if std::mem::replace(&mut shown, lights) != lights {
                self.send(&Outgoing::StatusLights(lights));
            }
        }
    }
}
