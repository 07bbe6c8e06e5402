//! Lets a server that shares its universes with a standby say whether it may send.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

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

    /// Only an open one.
    pub fn pause(&self) {
        let _ = self.flow.compare_exchange(Flow::Open as u8, Flow::Paused as u8, SeqCst, SeqCst);
    }

    pub fn close(&self) {
        self.flow.store(Flow::Closed as u8, SeqCst);
    }
}
