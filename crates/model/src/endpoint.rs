//! A host and a port, as a person writes them.

use core::net::{IpAddr, SocketAddr};
use std::fmt;

const LONGEST_HOST_NAME: usize = 253;

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    /// A name or an IP address.
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    /// Reads `HOST:PORT`, or `HOST` alone if there is a default port. Nothing is looked up.
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Self, &'static str> {
        let (host, port) = if let Ok(address) = text.parse::<SocketAddr>() {
            (address.ip().to_string(), Some(address.port()))
        } else if text.parse::<IpAddr>().is_ok() {
            (text.to_owned(), default_port)
        } else {
            let (name, port) =
                text.split_once(':').map_or((text, default_port), |(name, port)| (name, port.parse().ok()));
            if !is_host_name(name) {
                return Err("expected a host name or an IP address");
            }
            (name.to_owned(), port)
        };
        let port = port.filter(|port| *port != 0).ok_or("expected HOST:PORT, with a port from 1 to 65535")?;
        Ok(Self { host, port })
    }
}

/// Digits alone are no name: a resolver would take a mistyped `10.0.5` for the address 10.0.0.5.
fn is_host_name(text: &str) -> bool {
    text.len() <= LONGEST_HOST_NAME
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_addresses_are_read_with_or_without_a_port() {
        let read = |text| Endpoint::parse(text, Some(7)).unwrap().to_string();
        assert_eq!(["arm.local", "arm:9", "127.0.0.1"].map(read), ["arm.local:7", "arm:9", "127.0.0.1:7"]);
        assert_eq!(["::1", "[::1]:9"].map(read), ["[::1]:7", "[::1]:9"]);
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", ":9", "arm:", "arm:0", "arm:65536", "udp://arm:9", "my arm", "10.0.5", "127.0.0.1:0"]
        {
            assert!(Endpoint::parse(text, Some(7)).is_err(), "{text}");
        }
        assert!(Endpoint::parse("arm", None).is_err());
    }
}
