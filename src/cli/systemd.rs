//! Tells systemd that the server is ready, alive or stopping. Without `NOTIFY_SOCKET` it does nothing.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::time::Duration;
use std::{env, io};

use tokio::time::sleep;

const FIRST_TICK: Duration = Duration::from_millis(5);

/// Often enough that a late message or two cannot end the show.
const FEEDS_IN_A_PERIOD: u32 = 4;

pub struct Systemd {
    socket: Option<OsString>,
    watchdog: Option<Duration>,
}

impl Systemd {
    pub fn from_environment() -> Self {
        let number = |name| env::var(name).ok()?.parse::<u64>().ok();
        let is_for_us = number("WATCHDOG_PID").is_none_or(|pid| pid == u64::from(std::process::id()));
        let watchdog = number("WATCHDOG_USEC").filter(|period| is_for_us && *period > 0);
        Self { socket: env::var_os("NOTIFY_SOCKET"), watchdog: watchdog.map(Duration::from_micros) }
    }

    /// Ready at the first tick, and alive for as long as `ticks` goes up.
    pub async fn attend(&self, ticks: impl Fn() -> u64) -> Infallible {
        while ticks() == 0 {
            sleep(FIRST_TICK).await;
        }
        if let Err(cause) = self.tell("READY=1") {
            tracing::warn!("cannot tell systemd that the server is ready: {cause}");
        }
        let Some(period) = self.watchdog else { return std::future::pending().await };
        let mut fed_at = 0;
        loop {
            self.feed(&mut fed_at, ticks());
            sleep(period / FEEDS_IN_A_PERIOD).await;
        }
    }

    fn feed(&self, fed_at: &mut u64, tick: u64) {
        if tick > *fed_at && self.tell("WATCHDOG=1").is_ok() {
            *fed_at = tick;
        }
    }

    pub fn tell(&self, state: &str) -> io::Result<()> {
        self.socket.as_ref().map_or(Ok(()), |socket| send(socket, state))
    }
}

#[cfg(target_os = "linux")]
fn send(name: &OsStr, state: &str) -> io::Result<()> {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};

    let address = match name.as_encoded_bytes() {
        [b'@', name @ ..] => SocketAddr::from_abstract_name(name)?,
        _ => SocketAddr::from_pathname(name)?,
    };
    let socket = UnixDatagram::unbound()?;
    socket.set_nonblocking(true)?;
    socket.send_to_addr(state.as_bytes(), &address).map(drop)
}

#[cfg(not(target_os = "linux"))]
fn send(_: &OsStr, _: &str) -> io::Result<()> {
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};

    use super::*;

    #[test]
    fn the_watchdog_starves_while_the_tick_stands_still() {
        let name = uuid::Uuid::new_v4().to_string();
        let manager = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        manager.set_nonblocking(true).unwrap();
        let (systemd, mut fed_at) = (Systemd { socket: Some(format!("@{name}").into()), watchdog: None }, 0);
        let fed = [5, 9, 9, 9, 10].map(|tick| {
            systemd.feed(&mut fed_at, tick);
            manager.recv(&mut [0; 16]).is_ok()
        });
        assert_eq!(fed, [true, true, false, false, true]);
    }
}
