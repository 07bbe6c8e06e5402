//! One socket that never blocks, and how its sends have gone.

use std::io::{
    self,
    ErrorKind::{NetworkDown, NetworkUnreachable},
};
use std::net::SocketAddrV4;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};

use socket2::{Domain, Socket, Type};

use super::batch;
use super::interface::Interface;

/// What a full packet counts for in the kernel's send buffer.
const BUFFER_PER_PACKET: usize = 1300;

/// Shared by the frame thread, which sends, and the monitor, which aims it and reads the counts.
pub struct Route {
    socket: Socket,
    /// This is false while multicast has no interface. The routing table must never choose one for us.
    ready: AtomicBool,
    /// Sending reports success without a link.
    has_link: AtomicBool,
    /// The last send failed for more than a full buffer.
    is_broken: AtomicBool,
    sent: AtomicU64,
    failed: AtomicU64,
    last_error: AtomicI32,
    largest_round: AtomicUsize,
}

impl Route {
    pub fn multicast(ttl: u8) -> io::Result<Self> {
        let route = Self::open(false)?;
        route.socket.set_multicast_ttl_v4(ttl.into())?;
        // Receivers on this machine, the monitor among them, hear us only through this.
        route.socket.set_multicast_loop_v4(true)?;
        crate::os::report_dropped_packets(&route.socket)?;
        // A packet that may not be split needs no IP identification, which takes the kernel a tenth of a send.
        #[cfg(target_os = "linux")]
        rustix::net::sockopt::set_ip_mtu_discover(
            &route.socket,
            rustix::net::sockopt::Ipv4PathMtuDiscovery::DO,
        )?;
        Ok(route)
    }

    /// Packets for a host that is off wait in the buffer and arrive stale, so it holds only a few rounds.
    pub fn unicast(universes: usize) -> io::Result<Self> {
        let route = Self::open(true)?;
        route.socket.set_send_buffer_size(2 * universes * BUFFER_PER_PACKET)?;
        Ok(route)
    }

    fn open(ready: bool) -> io::Result<Self> {
        let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            socket,
            ready: ready.into(),
            has_link: true.into(),
            is_broken: false.into(),
            sent: 0.into(),
            failed: 0.into(),
            last_error: 0.into(),
            largest_round: 0.into(),
        })
    }

    pub fn is_ready(&self) -> bool {
        self.ready.load(Relaxed)
    }

    pub fn note_link(&self, has_link: bool) {
        self.has_link.store(has_link, Relaxed);
    }

    pub fn gets_through(&self) -> bool {
        self.is_ready() && self.has_link.load(Relaxed) && !self.is_broken.load(Relaxed)
    }

    /// Sends as many of the `count` datagrams as the kernel takes, and gives that number.
    pub fn send<'a>(&self, count: usize, datagrams: impl Iterator<Item = (SocketAddrV4, &'a [u8])>) -> usize {
        let (sent, error) = batch::send(&self.socket, datagrams);
        self.sent.fetch_add(sent as u64, Relaxed);
        self.largest_round.fetch_max(count, Relaxed);
        let is_fatal = |error: &io::Error| matches!(error.kind(), NetworkDown | NetworkUnreachable);
        self.is_broken.store(error.as_ref().is_some_and(is_fatal), Relaxed);
        if let Some(error) = error {
            self.last_error.store(error.raw_os_error().unwrap_or(0), Relaxed);
            self.failed.fetch_add((count - sent) as u64, Relaxed);
        }
        sent
    }

    pub fn sent(&self) -> u64 {
        self.sent.load(Relaxed)
    }

    pub fn failed(&self) -> u64 {
        self.failed.load(Relaxed)
    }

    pub fn last_error(&self) -> io::Error {
        io::Error::from_raw_os_error(self.last_error.load(Relaxed))
    }

    /// Sends multicast through this interface, or not at all.
    pub fn aim(&self, interface: Option<&Interface>) -> io::Result<()> {
        let result = interface.map_or(Ok(()), |interface| self.choose(interface));
        self.ready.store(interface.is_some() && result.is_ok(), Relaxed);
        result
    }

    /// The interface is chosen by index, which outlasts a change of address. Loopback needs its address too, or packets carry another's.
    #[cfg(target_os = "linux")]
    fn choose(&self, interface: &Interface) -> io::Result<()> {
        let any = std::net::Ipv4Addr::UNSPECIFIED;
        let source = if interface.address.is_loopback() { interface.address } else { any };
        Ok(rustix::net::sockopt::set_ip_multicast_if_with_ifindex(
            &self.socket,
            &any,
            &source,
            interface.index,
        )?)
    }

    #[cfg(not(target_os = "linux"))]
    fn choose(&self, interface: &Interface) -> io::Result<()> {
        self.socket.set_multicast_if_v4(&interface.address)
    }

    /// Grows the send buffer to hold a whole round. If the system allows less, gives the bytes needed.
    pub fn fit_buffer(&self) -> Option<usize> {
        self.fit_buffer_to(self.largest_round.load(Relaxed))
    }

    pub fn fit_buffer_to(&self, packets: usize) -> Option<usize> {
        let needed = packets * BUFFER_PER_PACKET;
        let fits = || self.socket.send_buffer_size().is_ok_and(|size| size >= needed);
        if !fits() {
            // Both fail or are capped without privilege, which the size read back shows.
            let _ = self.socket.set_send_buffer_size(needed);
            #[cfg(target_os = "linux")]
            let _ = rustix::net::sockopt::set_socket_send_buffer_size_force(&self.socket, needed);
        }
        (!fits()).then_some(needed)
    }
}
