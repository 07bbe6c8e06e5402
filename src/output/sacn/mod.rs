//! An sACN source: packets, the sockets that carry them, and a watch on the network.

mod batch;
mod gate;
mod interface;
mod listener;
mod packets;
mod route;
mod sockets;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddrV4;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use gate::{Flow, Gate};
pub use interface::Interface;
pub use listener::Listener;
pub use sockets::{GROUPS_A_SOCKET, SideChannel, Sockets};
pub use watch::{Health, Watch};

use menagerie_formats::sacn::{DISCOVERY_GROUP, Identity, group};
use menagerie_model::{Slots, Universe};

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

/// After so long without a packet, a standby may have taken over.
const LONGEST_TRUSTED_GAP: Duration = Duration::from_millis(500);

/// For a server that has only some universes, and those only while no other sends them.
pub struct Licence {
    pub universes: BTreeSet<Universe>,
    pub gate: Arc<Gate>,
}

/// The frame thread's end. Nothing here blocks or logs.
pub struct Sender {
    packets: Packets,
    multicast: Arc<Route>,
    unicast: Vec<Target>,
    /// After a full buffer the next round starts with the first packet that did not fit, so that on a
    /// link that is too slow every universe gets its turn.
    first_to_send: usize,
    licence: Option<Licence>,
    period: Duration,
    last_round: Option<Duration>,
    is_prepared: bool,
    has_stalled: bool,
    /// What kept the last round from the receivers. Packets then keep their slots, which are what receivers hold.
    outage: Option<Outage>,
}

#[derive(Clone, Copy, PartialEq)]
enum Outage {
    /// Unicast may take another way.
    Multicast,
    Total,
}

struct Target {
    address: SocketAddrV4,
    universes: Vec<Universe>,
    route: Arc<Route>,
}

/// Succeeds without a network. The [`Watch`] lets multicast flow as soon as the interface is there.
pub fn open(identity: Identity, config: Config, licence: Option<Licence>) -> io::Result<(Sender, Watch)> {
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
    let period = Duration::from_secs(1) / config.rate;
    let sender = Sender {
        packets,
        multicast,
        unicast,
        first_to_send: 0,
        licence,
        period,
        last_round: None,
        is_prepared: false,
        has_stalled: false,
        outage: None,
    };
    Ok((sender, watch))
}

/// The bytes of send buffer that this many universes need, if the system allows less.
pub fn lacking_buffer(universes: usize) -> Option<usize> {
    Route::multicast(1).ok()?.fit_buffer_to(universes)
}

impl Sender {
    pub fn flow(&self) -> Flow {
        self.licence.as_ref().map_or(Flow::Open, |licence| licence.gate.flow())
    }

    /// Whether we were held up for so long that a standby may have taken over, and have not sent since.
    pub fn has_stalled(&self, now: Duration) -> bool {
        self.has_stalled || (self.licence.is_some() && self.is_overdue(now))
    }

    fn is_overdue(&self, now: Duration) -> bool {
        self.last_round.is_some_and(|last| now > last + self.period + LONGEST_TRUSTED_GAP)
    }

    /// To be called before each step. When an outage has just ended, gives what receivers were left with, from which
    /// figures must ease.
    pub fn review(&mut self) -> impl Iterator<Item = (Universe, &Slots)> {
        let (flow, before) = (self.flow(), self.outage);
        self.outage = match flow {
            Flow::Paused => Some(Outage::Total),
            Flow::Open if !self.multicast.gets_through() => before.or(Some(Outage::Multicast)),
            Flow::Open | Flow::Closed => None,
        };
        let (ended, unicast) =
            (before.filter(|_| self.outage.is_none() && flow == Flow::Open), &self.unicast);
        let count = if ended.is_some() { self.packets.len() } else { 0 };
        self.packets.slots().take(count).filter(move |(universe, _)| is_held(ended, unicast, *universe))
    }

    /// Makes the next round, unless it has been made: a packet for each of `frames`, and terminations for the universes
    /// that are no longer among them.
    pub fn prepare<'a>(&mut self, frames: impl Iterator<Item = (Universe, &'a Slots)>) {
        if !std::mem::replace(&mut self.is_prepared, true) {
            let (licence, outage, unicast) = (self.licence.as_ref(), self.outage, &self.unicast);
            let ours =
                frames.filter(|(universe, _)| licence.is_none_or(|it| it.universes.contains(universe)));
            self.packets.advance(ours, |universe| is_held(outage, unicast, universe));
        }
    }

    /// Sends the round that has been prepared.
    pub fn send(&mut self, now: Duration) {
        self.is_prepared = false;
        if let Some(Licence { gate, .. }) = &self.licence {
            if self.is_overdue(now) {
                gate.pause();
                self.has_stalled = true;
            }
            self.last_round = Some(now);
            if gate.flow() != Flow::Open {
                return;
            }
            self.has_stalled = false;
            self.packets.set_priority(gate.priority());
        }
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

fn is_held(outage: Option<Outage>, unicast: &[Target], universe: Universe) -> bool {
    let has_unicast = || unicast.iter().any(|target| target.universes.contains(&universe));
    outage.is_some_and(|outage| outage == Outage::Total || !has_unicast())
}

#[cfg(test)]
mod tests {
    use std::net::{SocketAddr, UdpSocket};

    use super::*;

    const SOON: Duration = Duration::from_millis(20);
    const LATE: Duration = Duration::from_secs(1);

    fn on_loopback(
        unicast: BTreeMap<SocketAddrV4, Vec<Universe>>,
        licence: Option<Licence>,
    ) -> (Sender, Watch) {
        let identity = Identity { cid: uuid::Uuid::new_v4(), name: "test".into(), priority: 100 };
        open(identity, Config { interface: None, ttl: 1, rate: 50, unicast }, licence).unwrap()
    }

    #[test]
    fn a_steady_round_allocates_nothing() {
        let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
        let SocketAddr::V4(address) = receiver.local_addr().unwrap() else { unreachable!() };
        let universes: Vec<_> = (900..940).map(|number| Universe::try_from(number).unwrap()).collect();
        let (mut sender, _watch) = on_loopback([(address, universes[..1].into())].into(), None);
        let mut round = |number: u8| {
            sender.review().for_each(drop);
            let slots = [number; 512];
            sender.prepare(universes.iter().map(|universe| (*universe, &slots)));
            // A second apart, so that some announce their universes.
            sender.send(Duration::from_secs(number.into()));
        };
        round(0);
        assert_eq!(allocation_counter::measure(|| (1..30).for_each(&mut round)).count_total, 0);
        assert_eq!((receiver.recv(&mut [0; 700]).unwrap(), sender.multicast.sent() > 1200), (638, true));
    }

    #[test]
    fn a_stall_counts_from_before_the_next_round_until_a_round_is_sent() {
        let gate = Arc::new(Gate::new(Flow::Open, 100));
        let licence = Licence { universes: BTreeSet::new(), gate: gate.clone() };
        let (mut sender, _watch) = on_loopback(BTreeMap::new(), Some(licence));
        sender.send(Duration::ZERO);
        assert_eq!((sender.has_stalled(SOON), sender.has_stalled(LATE)), (false, true));

        sender.send(LATE);
        sender.send(LATE + SOON);
        assert_eq!((gate.flow(), sender.has_stalled(LATE + SOON)), (Flow::Paused, true));

        gate.open(100);
        sender.send(LATE + 2 * SOON);
        assert!(!sender.has_stalled(LATE + 2 * SOON));
    }

    #[test]
    fn a_server_that_nobody_can_replace_goes_on_after_a_stall() {
        let (mut sender, _watch) = on_loopback(BTreeMap::new(), None);
        sender.send(Duration::ZERO);
        assert!(!sender.has_stalled(LATE));
        sender.send(LATE);
        assert_eq!((sender.flow(), sender.has_stalled(LATE)), (Flow::Open, false));
    }
}
