//! An sACN source: packets, the sockets that carry them, and a watch on the network.

mod batch;
mod interface;
mod listener;
mod packets;
mod route;
mod watch;

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddrV4;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use interface::Interface;
pub use listener::Listener;
pub use watch::{Health, Watch};

use crate::formats::sacn::{DISCOVERY_GROUP, Identity, group};
use crate::model::{Slots, Universe};
use packets::Packets;
use route::Route;

#[derive(Clone, Debug)]
pub struct Config {
    /// Loopback when `None`.
    pub interface: Option<String>,
    pub ttl: u8,
    /// Packets a second for each universe.
    pub rate: u32,
    /// Each target, and the universes that it gets besides the multicast.
    pub unicast: BTreeMap<SocketAddrV4, Vec<Universe>>,
}

/// The frame thread's end. Nothing here blocks or logs.
pub struct Sender {
    packets: Packets,
    multicast: Arc<Route>,
    unicast: Vec<Target>,
    /// After a full buffer the next round starts with the first packet that did not fit, so that on a
    /// link that is too slow every universe gets its turn.
    first_to_send: usize,
}

struct Target {
    address: SocketAddrV4,
    universes: Vec<Universe>,
    route: Arc<Route>,
}

/// Succeeds without a network. The [`Watch`] lets multicast flow as soon as the interface is there.
pub fn open(identity: Identity, config: Config) -> io::Result<(Sender, Watch)> {
    let multicast = Arc::new(Route::multicast(config.ttl)?);
    let open_target = |(&address, universes): (&SocketAddrV4, &Vec<Universe>)| {
        Ok(Target {
            address,
            universes: universes.clone(),
            route: Arc::new(Route::unicast(universes.len())?),
        })
    };
    let unicast = config.unicast.iter().map(open_target).collect::<io::Result<Vec<_>>>()?;
    let targets = unicast.iter().map(|target| (target.address, target.route.clone()));
    let watch = Watch::start(&config, identity.cid, multicast.clone(), targets)?;

    // Counting from the time of day puts the numbers after a crash ahead of those before it, where a
    // count from 0 can make receivers discard 20 packets.
    let time_of_day = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let first_sequence = (time_of_day.as_millis() * u128::from(config.rate) / 1000) as u8;
    let packets = Packets::new(identity, first_sequence);
    Ok((Sender { packets, multicast, unicast, first_to_send: 0 }, watch))
}

/// The bytes of send buffer that this many universes need, if the system allows less.
pub fn lacking_buffer(universes: usize) -> Option<usize> {
    Route::multicast(1).ok()?.fit_buffer_to(universes)
}

impl Sender {
    /// Sends one packet for each of `frames`, and terminates the universes that are no longer among them.
    pub fn send<'a>(&mut self, now: Duration, frames: impl Iterator<Item = (Universe, &'a Slots)>) {
        self.packets.advance(frames);
        let count = self.packets.len();
        if self.multicast.is_ready() {
            let first = self.first_to_send.min(count);
            let round = self.packets.range(first..count).chain(self.packets.range(0..first));
            let sent = self.multicast.send(count, round.map(|(universe, packet)| (group(universe), packet)));
            self.first_to_send = if sent < count { (first + sent) % count } else { 0 };
            self.packets.discover(now, |page| {
                self.multicast.send(1, [(DISCOVERY_GROUP, page)].into_iter());
            });
        }
        for target in &self.unicast {
            let packets = || target.universes.iter().filter_map(|universe| self.packets.get(*universe));
            target.route.send(packets().count(), packets().map(|packet| (target.address, packet)));
        }
    }

    /// True once every universe has had its three terminated packets.
    pub fn is_silent(&self) -> bool {
        self.packets.is_finished()
    }
}
