//! An sACN receiver that decodes with the `sacn` crate, not with our own code.

use std::io::IoSliceMut;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg, setsockopt, sockopt};
use nix::sys::time::{TimeVal, TimeValLike};
use sacn::packet::{AcnRootLayerProtocol, E131RootLayerData};
use socket2::{Domain, Socket, Type};

use super::{PATIENCE, Server};

pub struct Wire {
    socket: UdpSocket,
    /// Other tests' servers send on the same groups.
    cid: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Packet {
    /// When the kernel received it, since 1970.
    pub time: Duration,
    pub universe: u16,
    pub sequence: u8,
    pub terminated: bool,
    pub priority: u8,
    pub source_name: String,
    /// The start code and the slots, so that slot n is at index n.
    pub slots: Vec<u8>,
}

impl Server {
    pub fn cid(&self) -> String {
        std::fs::read_to_string(self.setup.path("data/cid")).unwrap().trim().into()
    }

    pub fn wire(&self, universe: u16) -> Wire {
        Wire::multicast(universe, Ipv4Addr::LOCALHOST, Some(self.cid()))
    }
}

impl Wire {
    pub fn multicast(universe: u16, interface: Ipv4Addr, cid: Option<String>) -> Self {
        let [high, low] = universe.to_be_bytes();
        let group = Ipv4Addr::new(239, 255, high, low);
        let socket = Socket::new(Domain::IPV4, Type::DGRAM, None).unwrap();
        socket.set_reuse_address(true).unwrap();
        #[cfg(target_os = "linux")]
        socket.set_multicast_all_v4(false).unwrap();
        socket.set_recv_buffer_size(4 << 20).unwrap();
        socket.bind(&SocketAddrV4::new(group, 5568).into()).unwrap();
        socket.join_multicast_v4(&group, &interface).unwrap();
        Self::on(socket.into(), cid)
    }

    pub fn on(socket: UdpSocket, cid: Option<String>) -> Self {
        socket.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
        setsockopt(&socket, sockopt::ReceiveTimestamp, &true).unwrap();
        Self { socket, cid }
    }

    /// The next datagram from our source, and when the kernel received it, since 1970.
    pub fn datagram_within(&self, patience: Duration) -> Option<(Vec<u8>, Duration)> {
        let started = Instant::now();
        while started.elapsed() < patience {
            let (mut bytes, mut control) = (vec![0; 1500], nix::cmsg_space!(TimeVal));
            let mut parts = [IoSliceMut::new(&mut bytes)];
            let Ok(message) =
                recvmsg::<()>(self.socket.as_raw_fd(), &mut parts, Some(&mut control), MsgFlags::empty())
            else {
                continue;
            };
            let Some(ControlMessageOwned::ScmTimestamp(time)) = message.cmsgs().unwrap().next() else {
                panic!("no timestamp")
            };
            let length = message.bytes;
            bytes.truncate(length);
            let cid = bytes.get(22..38).and_then(|cid| uuid::Uuid::from_slice(cid).ok()).unwrap_or_default();
            if self.cid.as_ref().is_none_or(|ours| *ours == cid.to_string()) {
                return Some((bytes, Duration::from_micros(time.num_microseconds() as u64)));
            }
        }
        None
    }

    pub fn next_within(&self, patience: Duration) -> Option<Packet> {
        let (bytes, time) = self.datagram_within(patience)?;
        let E131RootLayerData::DataPacket(packet) = AcnRootLayerProtocol::parse(&bytes).unwrap().pdu.data
        else {
            panic!("not a data packet");
        };
        assert_eq!((bytes.len(), packet.data.property_values[0], packet.preview_data), (638, 0, false));
        Some(Packet {
            time,
            universe: packet.universe,
            sequence: packet.sequence_number,
            terminated: packet.stream_terminated,
            priority: packet.priority,
            source_name: packet.source_name.into(),
            slots: packet.data.property_values.into(),
        })
    }

    #[track_caller]
    pub fn next(&self) -> Packet {
        self.next_within(PATIENCE).expect("no packet came")
    }

    pub fn take(&self, count: usize) -> Vec<Packet> {
        (0..count).map(|_| self.next()).collect()
    }

    #[track_caller]
    pub fn until(&self, is_it: impl Fn(&Packet) -> bool) -> Packet {
        let started = Instant::now();
        loop {
            let packet = self.next();
            if is_it(&packet) {
                return packet;
            }
            assert!(
                started.elapsed() < PATIENCE,
                "the packet never came; the last began {:?}",
                &packet.slots[..32]
            );
        }
    }

    /// Waits until the slots from `first` on hold `values`.
    #[track_caller]
    pub fn shows(&self, first: usize, values: &[u8]) -> Packet {
        self.until(|packet| packet.slots[first..].starts_with(values))
    }

    pub fn is_silent(&self) -> bool {
        self.next_within(Duration::from_millis(300)).is_none()
    }
}
