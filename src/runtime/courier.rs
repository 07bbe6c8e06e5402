//! Carries what the frame thread hands back: it answers callers, passes on reports and frees memory.

use std::collections::VecDeque;
use std::io;
use std::thread::Thread;
use std::time::Duration;

use menagerie_engine::{ConsoleId, Event, Refusal};
use menagerie_model::{FigureId, Universe};
use rtrb::{Consumer, Producer, RingBuffer};
use tokio::sync::mpsc;

use super::feed::Tap;
use super::lane::Job;

/// Parcels carried in one tick. More wait for the next.
const CAPACITY: usize = 1024;

/// How soon the courier notices that the frame thread has ended.
const PATIENCE: Duration = Duration::from_millis(100);

pub enum Report {
    Event(Event),
    StreamRefused { console: ConsoleId, figure: FigureId, universe: Universe, refusal: Refusal },
}

pub enum Parcel {
    Done(Box<dyn Job>),
    Report(Report),
    Closed(Box<Tap>),
}

/// The frame thread's end.
pub struct Outbox {
    pub waiting: VecDeque<Parcel>,
    ring: Producer<Parcel>,
    courier: Thread,
}

pub fn start() -> io::Result<(Outbox, mpsc::UnboundedReceiver<Report>)> {
    let (ring, parcels) = RingBuffer::new(CAPACITY);
    let (sender, reports) = mpsc::unbounded_channel();
    let courier =
        std::thread::Builder::new().name("courier".into()).spawn(move || deliver(parcels, &sender))?;
    Ok((
        Outbox { waiting: VecDeque::with_capacity(CAPACITY), ring, courier: courier.thread().clone() },
        reports,
    ))
}

impl Outbox {
    pub fn flush(&mut self) {
        let count = self.waiting.len().min(self.ring.slots());
        if count > 0 {
            // Only this thread fills the slots that were just counted.
            self.waiting.drain(..count).for_each(|parcel| drop(self.ring.push(parcel)));
            self.courier.unpark();
        }
    }
}

fn deliver(mut parcels: Consumer<Parcel>, reports: &mpsc::UnboundedSender<Report>) {
    while !(parcels.is_abandoned() && parcels.is_empty()) {
        match parcels.pop() {
            Ok(Parcel::Done(job)) => job.finish(),
            Ok(Parcel::Report(report)) => drop(reports.send(report)),
            Ok(Parcel::Closed(tap)) => drop(tap),
            Err(_) => std::thread::park_timeout(PATIENCE),
        }
    }
}
