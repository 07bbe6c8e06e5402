//! Sends many datagrams in few system calls, without allocating.

use std::io;
use std::net::SocketAddrV4;

use socket2::Socket;

/// Stops at the first error. Gives the number sent, and that error.
#[cfg(target_os = "linux")]
pub fn send<'a>(
    socket: &Socket,
    mut datagrams: impl Iterator<Item = (SocketAddrV4, &'a [u8])>,
) -> (usize, Option<io::Error>) {
    use std::array::from_fn;
    use std::io::IoSlice;
    use std::net::Ipv4Addr;

    use rustix::net::addr::SocketAddrArg;
    use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};

    /// The headers live on the stack. At this size a call's own cost is small beside its packets'.
    const BATCH: usize = 32;

    let mut total = 0;
    loop {
        let mut count = 0;
        let batch: [_; BATCH] = from_fn(|_| {
            let padding = (SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0), &[][..]);
            let (address, bytes) = datagrams.next().inspect(|_| count += 1).unwrap_or(padding);
            (address.as_any(), [IoSlice::new(bytes)])
        });
        let mut controls: [_; BATCH] = from_fn(|_| SendAncillaryBuffer::default());
        let mut parts = batch.iter();
        let mut headers = controls.each_mut().map(|control| {
            let (address, bytes) = parts.next().unwrap_or(&batch[0]);
            MMsgHdr::new_with_addr(address, bytes, control)
        });
        let mut sent = 0;
        while sent < count {
            match sendmmsg(socket, &mut headers[sent..count], SendFlags::DONTWAIT) {
                Ok(more) => sent += more,
                Err(error) => return (total + sent, Some(error.into())),
            }
        }
        total += sent;
        if count < BATCH {
            return (total, None);
        }
    }
}

/// Stops at the first error. Gives the number sent, and that error.
#[cfg(not(target_os = "linux"))]
pub fn send<'a>(
    socket: &Socket,
    datagrams: impl Iterator<Item = (SocketAddrV4, &'a [u8])>,
) -> (usize, Option<io::Error>) {
    let mut sent = 0;
    for (address, bytes) in datagrams {
        match socket.send_to(bytes, &address.into()) {
            Ok(_) => sent += 1,
            Err(error) => return (sent, Some(error)),
        }
    }
    (sent, None)
}
