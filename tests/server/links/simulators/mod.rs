//! Controllers on loopback, written from the protocols' descriptions and not from the server's codecs.

mod parol6;
mod rtde;
mod ur;
mod urscript;

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
pub use parol6::{Parol6, STANDBY};
pub use ur::Ur;

use menagerie_harness::Value;

pub type Degrees = [f64; 6];

/// What can be done to either simulator.
pub trait Simulator {
    fn model(&self) -> &'static str;
    fn link(&self) -> Value;
    fn angles(&self) -> Degrees;
    /// As if by hand.
    fn push_to(&self, angles: Degrees);
    /// The targets that it was told to follow since the last call.
    fn take_targets(&self) -> Vec<Degrees>;
    fn jam(&self);
    /// While stalled it neither reads nor writes, and keeps its sockets open.
    fn stall(&self, stalled: bool);
    /// While offline it hangs up, or refuses.
    fn go_offline(&self, offline: bool);
    fn press_emergency_stop(&self, pressed: bool);
}

/// Calls `cycle` on a new thread, until it gives `None` or the simulator is dropped.
fn every<S: Send + 'static>(
    period: Duration,
    state: &Arc<Mutex<S>>,
    mut cycle: impl FnMut(&Arc<Mutex<S>>) -> Option<()> + Send + 'static,
) {
    let state: Weak<_> = Arc::downgrade(state);
    std::thread::spawn(move || {
        while state.upgrade().and_then(|state| cycle(&state)).is_some() {
            std::thread::sleep(period);
        }
    });
}
