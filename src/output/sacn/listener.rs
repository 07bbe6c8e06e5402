//! Hears one universe on one interface.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::time::Duration;

use menagerie_formats::sacn::{Levels, PORT, group};
use menagerie_model::Universe;
use socket2::{Domain, Socket, Type};

use super::interface::Interface;

pub struct Listener {
    socket: UdpSocket,
    universe: Universe,
    buffer: [u8; 1500],
}

impl Listener {
    /// Listens on the named interface, or on loopback. `patience` bounds each [`Self::receive`].
    pub fn open(universe: Universe, interface: Option<&str>, patience: Duration) -> io::Result<Self> {
        let interface = Interface::find(interface).map_err(io::Error::other)?;
        let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
        socket.set_reuse_address(true)?;
        socket.set_read_timeout(Some(patience))?;
        #[cfg(target_os = "linux")]
        socket.set_multicast_all_v4(false)?;
        // Bound to the group, we cannot take unicast away from a real receiver. Windows refuses that.
        let address =
            if cfg!(windows) { SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, PORT) } else { group(universe) };
        socket.bind(&address.into())?;
        socket.join_multicast_v4(group(universe).ip(), &interface.address)?;
        Ok(Self { socket: socket.into(), universe, buffer: [0; _] })
    }

    /// The next datagram, if one comes in time and carries this universe's levels.
    pub fn receive(&mut self) -> io::Result<Option<Levels<'_>>> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        match self.socket.recv(&mut self.buffer) {
            Ok(length) => {
                Ok(Levels::decode(&self.buffer[..length]).filter(|levels| levels.universe == self.universe))
            }
            Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
