//! Lets a server that shares its universes with a standby say whether it may send.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

use menagerie_model::Universe;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GateState {
    /// Another server sends.
    Closed,
    /// Nobody may be sending, and receivers hold what we sent last.
    Paused,
    Open,
}

pub struct FailoverGate {
    /// The station's universes. No others are ever sent.
    universes: BTreeSet<Universe>,
    state: AtomicU8,
    priority: AtomicU8,
}

impl FailoverGate {
    pub fn new(universes: BTreeSet<Universe>, state: GateState, priority: u8) -> Self {
        Self { universes, state: (state as u8).into(), priority: priority.into() }
    }

    pub fn state(&self) -> GateState {
        [GateState::Closed, GateState::Paused, GateState::Open][usize::from(self.state.load(SeqCst))]
    }

    pub(super) fn covers(&self, universe: Universe) -> bool {
        self.universes.contains(&universe)
    }

    pub fn priority(&self) -> u8 {
        self.priority.load(SeqCst)
    }

    pub fn open(&self, priority: u8) {
        self.priority.store(priority, SeqCst);
        self.state.store(GateState::Open as u8, SeqCst);
    }

    /// A closed gate stays closed.
    pub fn pause(&self) {
        let _ = self.state.compare_exchange(GateState::Open as u8, GateState::Paused as u8, SeqCst, SeqCst);
    }

    pub fn close(&self) {
        self.state.store(GateState::Closed as u8, SeqCst);
    }
}
