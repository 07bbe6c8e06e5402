//! Lets a server that shares its universes with a standby say whether it may send.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

use menagerie_model::Universe;

/// For a server that has only some universes, and those only while no other sends them.
pub struct Licence {
    pub universes: BTreeSet<Universe>,
    pub gate: Arc<Gate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    /// Another server sends.
    Closed,
    /// Nobody may be sending, and receivers hold what we sent last.
    Paused,
    Open,
}

pub struct Gate {
    flow: AtomicU8,
    priority: AtomicU8,
}

impl Gate {
    pub fn new(flow: Flow, priority: u8) -> Self {
        Self { flow: (flow as u8).into(), priority: priority.into() }
    }

    pub fn flow(&self) -> Flow {
        [Flow::Closed, Flow::Paused, Flow::Open][usize::from(self.flow.load(SeqCst))]
    }

    pub fn priority(&self) -> u8 {
        self.priority.load(SeqCst)
    }

    pub fn open(&self, priority: u8) {
        self.priority.store(priority, SeqCst);
        self.flow.store(Flow::Open as u8, SeqCst);
    }

    /// A closed gate stays closed.
    pub fn pause(&self) {
        let _ = self.flow.compare_exchange(Flow::Open as u8, Flow::Paused as u8, SeqCst, SeqCst);
    }

    pub fn close(&self) {
        self.flow.store(Flow::Closed as u8, SeqCst);
    }
}
