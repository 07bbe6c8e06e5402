//! The status that a controller pushes, if it gets here.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddrV4, UdpSocket};
use std::time::Instant;

use menagerie_formats::parol6::Status;
use socket2::{Domain, Socket, Type};

use crate::output::robot::LONGEST_SILENCE;

pub struct StatusFeed {
    socket: UdpSocket,
    controller: IpAddr,
    heard: Option<Instant>,
}

impl StatusFeed {
    /// `interface` is the address by which this machine reaches the controller.
    pub fn open(address: SocketAddrV4, controller: IpAddr, interface: IpAddr) -> io::Result<Self> {
        let IpAddr::V4(interface) = interface else { return Err(io::ErrorKind::Unsupported.into()) };
        let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
        socket.set_reuse_address(true)?;
        socket.set_nonblocking(true)?;
        if address.ip().is_multicast() {
            // Windows cannot bind to a group.
            let bound = if cfg!(windows) { Ipv4Addr::UNSPECIFIED } else { *address.ip() };
            socket.bind(&SocketAddrV4::new(bound, address.port()).into())?;
            #[cfg(target_os = "linux")]
            socket.set_multicast_all_v4(false)?;
            socket.join_multicast_v4(address.ip(), &interface)?;
        } else {
            socket.bind(&address.into())?;
            // Of the sockets that share a port only one gets a unicast. With this, Linux chooses by the sender.
            #[cfg(target_os = "linux")]
            socket.connect(&std::net::SocketAddr::new(controller, 0).into())?;
        }
        Ok(Self { socket: socket.into(), controller, heard: None })
    }

    pub fn is_live(&self) -> bool {
        self.heard.is_some()
    }

    /// The next status that has arrived. A feed that dries up is an error: the controller ends it when it no longer
    /// hears from the arm, but goes on answering questions with what it last knew.
    pub fn receive(&mut self) -> Result<Option<Status>, String> {
        let mut datagram = [0; 8192];
        while let Ok((length, sender)) = self.socket.recv_from(&mut datagram) {
            if sender.ip() == self.controller
                && let Some(status) = Status::decode(&datagram[..length])
            {
                self.heard = Some(Instant::now());
                return Ok(Some(status));
            }
        }
        if self.heard.is_some_and(|heard| heard.elapsed() > LONGEST_SILENCE) {
            return Err("the controller's status has stopped; check the arm's power and its cable".into());
        }
        Ok(None)
    }
}
