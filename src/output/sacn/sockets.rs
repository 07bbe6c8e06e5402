//! Sockets that hear some universes on one interface, by multicast or unicast.

use std::future::poll_fn;
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::task::Poll;

use menagerie_formats::sacn::{DISCOVERY_GROUP, PORT, group};
use menagerie_model::Universe;
use socket2::{Domain, InterfaceIndexOrAddress, Socket, Type};
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;

use super::Interface;

/// Linux refuses a socket any more, unless it is told otherwise.
pub const GROUPS_A_SOCKET: usize = 20;

#[derive(Default)]
pub struct Sockets {
    all: Vec<UdpSocket>,
    /// The sockets take turns, so that a busy one cannot starve the others.
    turn: usize,
}

impl Sockets {
    pub fn open(interface: u32, universes: &[Universe]) -> io::Result<Self> {
        let all = universes.chunks(GROUPS_A_SOCKET).map(|some| open(interface, some));
        Ok(Self { all: all.collect::<io::Result<_>>()?, turn: 0 })
    }

    /// Gives the length of the next datagram. The wait may be cancelled.
    pub async fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        poll_fn(|context| {
            for _ in 0..self.all.len() {
                self.turn = (self.turn + 1) % self.all.len();
                let mut datagram = ReadBuf::new(buffer);
                if self.all[self.turn].poll_recv(context, &mut datagram)?.is_ready() {
                    return Poll::Ready(Ok(datagram.filled().len()));
                }
            }
            Poll::Pending
        })
        .await
    }
}

fn open(interface: u32, universes: &[Universe]) -> io::Result<UdpSocket> {
    let groups = universes.iter().map(|universe| *group(*universe).ip());
    UdpSocket::from_std(listen(interface, PORT, groups)?.into())
}

/// Carries what a station's servers tell each other. It has the group of sACN's discovery, which a show's network
/// carries, and a port that no receiver reads.
pub struct SideChannel(UdpSocket);

impl SideChannel {
    const ADDRESS: SocketAddrV4 = SocketAddrV4::new(*DISCOVERY_GROUP.ip(), PORT + 1);

    pub fn open(interface: &Interface, ttl: u8) -> io::Result<Self> {
        let socket = listen(interface.index, Self::ADDRESS.port(), [*Self::ADDRESS.ip()].into_iter())?;
        socket.set_multicast_ttl_v4(ttl.into())?;
        socket.set_multicast_if_v4(&interface.address)?;
        Ok(Self(UdpSocket::from_std(socket.into())?))
    }

    /// The datagram may be lost.
    pub fn send(&self, datagram: &[u8]) {
        let _ = socket2::SockRef::from(&self.0).send_to(datagram, &Self::ADDRESS.into());
    }

    /// The wait may be cancelled.
    pub async fn receive(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.recv(buffer).await
    }
}

fn listen(interface: u32, port: u16, groups: impl Iterator<Item = Ipv4Addr>) -> io::Result<Socket> {
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    #[cfg(target_os = "linux")]
    socket.set_multicast_all_v4(false)?;
    // Otherwise unicast would be heard from every network.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    socket.bind_device_by_index_v4(std::num::NonZero::new(interface))?;
    socket.bind(&SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, port).into())?;
    for group in groups {
        socket.join_multicast_v4_n(&group, &InterfaceIndexOrAddress::Index(interface))?;
    }
    Ok(socket)
}
