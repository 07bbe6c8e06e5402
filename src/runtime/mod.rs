//! The frame thread, and the handle through which everything else reaches it.
//!
//! Work goes in on rings and comes back on one, so the thread takes no lock and frees nothing large.
//! A courier thread unpacks what comes back.

mod beat;
mod courier;
mod feed;
mod frame_thread;
mod head_start;
mod lane;
mod links;
mod stats;

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::mpsc;

pub use courier::Report;
pub use feed::Feed;
pub use lane::{Ticket, Unavailable};
pub use links::Links;
pub use stats::{Count, Stats};

use menagerie_engine::{ConsoleId, Engine};
use menagerie_model::{FigureId, Universe};

use crate::output::sacn::Sender;
use crate::output::sound::Conductor;
use frame_thread::{FrameThread, Rig};
use lane::Lane;

/// Commands that may wait for a tick at once: one for every connection that the server accepts.
pub const QUEUE: usize = 2048;

/// The stop has a lane of its own, so that no flood of other commands can hold it up.
const URGENT_QUEUE: usize = 256;

pub struct Runtime {
    ordinary: Arc<Lane>,
    urgent: Arc<Lane>,
    stats: Arc<Stats>,
}

impl Runtime {
    /// Starts ticking. The reports end when the frame thread does.
    pub fn start(
        engine: Engine,
        links: Links,
        sender: Sender,
        conductor: Conductor,
        rate: u32,
    ) -> io::Result<(Self, mpsc::UnboundedReceiver<Report>)> {
        let (ordinary, ordinary_jobs) = Lane::new(QUEUE);
        let (urgent, urgent_jobs) = Lane::new(URGENT_QUEUE);
        let (outbox, reports) = courier::start()?;
        let stats = Arc::new(Stats::default());
        stats.count(&engine);
        let rig = Rig { engine, links, taps: Vec::new(), due: Default::default() };
        let thread =
            FrameThread::new(rig, sender, conductor, [ordinary_jobs, urgent_jobs], outbox, stats.clone());
        std::thread::Builder::new().name("frames".into()).spawn(move || thread.run(rate))?;
        Ok((Self { ordinary, urgent, stats }, reports))
    }

    /// A place in the queue. Take it before a change that the engine must then hear of.
    pub fn ticket(&self) -> Result<Ticket, Unavailable> {
        self.ordinary.try_ticket()
    }

    /// Waits for a place, for a change that has been made already.
    pub async fn ticket_in_turn(&self) -> Result<Ticket, Unavailable> {
        self.ordinary.ticket().await
    }

    pub async fn urgent_ticket(&self) -> Result<Ticket, Unavailable> {
        self.urgent.ticket().await
    }

    /// Opens the slot through which a console's frames for one figure reach each tick.
    pub fn feed(
        &self,
        console: ConsoleId,
        figure: FigureId,
        universe: Universe,
    ) -> Result<Feed, Unavailable> {
        let (feed, tap) = feed::open(console, figure, universe);
        let mut tap = Some(tap);
        self.ticket()?.submit(lane::When::BeforeStep, move |rig| rig.taps.extend(tap.take()));
        Ok(feed)
    }

    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// Terminates every universe and ends the frame thread.
    pub fn shut_down(&self) {
        self.stats.closing.store(true, Relaxed);
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.shut_down();
    }
}
