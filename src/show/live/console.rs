//! One connection's live streams and jogs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use menagerie_engine::{ConsoleId, Refusal, SlotSet};
use menagerie_model::{Figure, FigureId, Universe, limits};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::jog::{Jog, Jogger};
use crate::runtime::Feed;
use crate::show::playing::cues::universe_for;
use crate::show::{Counter, Error, Result, Show};

/// Well after the engine has let go of a silent stream, its feed is closed too.
const STALE: Duration = Duration::from_secs(5);

/// Refusals that wait for a slow connection. More are dropped.
const REFUSALS: usize = 16;

/// Why live input for a figure has had no effect.
pub struct Rebuff {
    pub figure: FigureId,
    pub error: Error,
}

/// Every open console, so that a refusal reaches the one that it is for.
pub struct Consoles {
    open: Mutex<BTreeMap<ConsoleId, mpsc::Sender<Rebuff>>>,
    opened: AtomicU64,
    feed_room: Arc<Semaphore>,
}

impl Default for Consoles {
    fn default() -> Self {
        Self {
            open: Mutex::default(),
            opened: 0.into(),
            feed_room: Arc::new(Semaphore::new(limits::STREAMS)),
        }
    }
}

impl Consoles {
    pub fn count(&self) -> usize {
        self.open.lock().len()
    }

    pub fn tell(&self, console: ConsoleId, rebuff: Rebuff) {
        if let Some(refusals) = self.open.lock().get(&console) {
            let _ = refusals.try_send(rebuff);
        }
    }
}

/// Dropping it lets go of everything that it streams.
pub struct Console {
    id: ConsoleId,
    show: Arc<Show>,
    feeds: BTreeMap<(FigureId, Universe), OpenFeed>,
    jogs: BTreeMap<FigureId, Jogger>,
}

struct OpenFeed {
    feed: Feed,
    used_at: Instant,
    _room: OwnedSemaphorePermit,
}

impl Show {
    /// The receiver gets the refusals that only a tick can decide, such as another console holding a creature.
    pub fn connect(self: &Arc<Self>) -> (Console, mpsc::Receiver<Rebuff>) {
        let id = ConsoleId(self.consoles.opened.fetch_add(1, Ordering::Relaxed));
        let (sender, refusals) = mpsc::channel(REFUSALS);
        self.consoles.open.lock().insert(id, sender);
        (Console { id, show: self.clone(), feeds: BTreeMap::new(), jogs: BTreeMap::new() }, refusals)
    }
}

impl Console {
    /// Stages a frame for the next tick.
    pub fn stream(&mut self, creature: &str, universe: Option<Universe>, frame: &[u8]) -> Result<()> {
        let figure = self.show.library.read().creatures.find(creature)?.derived.clone();
        self.stream_part(&figure, universe, figure.whole_joints(frame), SlotSet::NONE)
    }

    /// Joints that start on the `skipped` slots are left to other sources.
    pub(in crate::show) fn stream_part(
        &mut self,
        figure: &Figure,
        universe: Option<Universe>,
        frame: &[u8],
        skipped: SlotSet,
    ) -> Result<()> {
        self.show.count(Counter::FramesStreamed);
        let (now, place) = (Instant::now(), (figure.id.clone(), universe_for(figure, universe)?));
        self.show.check_universe(place.1)?;
        if let Some(open) = self.feeds.get_mut(&place) {
            open.feed.send(frame, skipped);
            open.used_at = now;
            return Ok(());
        }
        let too_many = |_| Refusal::TooMany { what: "streams", limit: limits::STREAMS };
        let room = self.show.consoles.feed_room.clone().try_acquire_owned().map_err(too_many)?;
        let mut feed = self.show.runtime.feed(self.id, place.0.clone(), place.1)?;
        feed.send(frame, skipped);
        self.feeds.insert(place, OpenFeed { feed, used_at: now, _room: room });
        Ok(())
    }

    /// At once, where silence would take a second.
    pub fn let_go(&mut self, creature: &str, universe: Option<Universe>) -> Result<()> {
        let figure = self.show.library.read().creatures.find(creature)?.derived.clone();
        self.feeds.remove(&(figure.id.clone(), universe_for(&figure, universe)?));
        Ok(())
    }

    /// To be called again and again, for as long as the arm is to move.
    pub fn jog(&mut self, jog: Jog) -> Result<()> {
        let robot = self.show.own_robot(&jog.robot_id)?;
        self.jogs.entry(robot.derived.id.clone()).or_default().hear(jog, robot, self.id, &self.show)
    }

    /// To be called now and then, so that streams that have ended do not count towards the limit.
    pub fn tidy(&mut self) {
        self.feeds.retain(|_, open| open.used_at.elapsed() < STALE);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.show.consoles.open.lock().remove(&self.id);
    }
}
