//! Finding a network interface by its name.

use std::net::Ipv4Addr;

use if_addrs::IfAddr;

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub name: String,
    pub index: u32,
    pub address: Ipv4Addr,
    /// Sending reports success without one, so it is read separately.
    pub has_link: bool,
}

impl Interface {
    /// The named interface, or loopback. Never any other.
    pub fn find(name: Option<&str>) -> Result<Self, String> {
        let all = if_addrs::get_if_addrs()
            .map_err(|error| format!("cannot list the network interfaces: {error}"))?;
        let usable = all.iter().filter_map(|found| {
            let IfAddr::V4(v4) = &found.addr else { return None };
            Some(Self {
                name: found.name.clone(),
                index: found.index?,
                address: v4.ip,
                has_link: found.is_oper_up(),
            })
        });
        let is_wanted = |found: &Self| name.map_or(found.address.is_loopback(), |name| found.name == name);
        usable.clone().find(is_wanted).ok_or_else(|| {
            let others: Vec<_> = usable.map(|other| format!("{} ({})", other.name, other.address)).collect();
            let (name, others) = (name.unwrap_or("loopback"), others.join(", "));
            format!("there is no interface {name:?} with an IPv4 address; this machine has: {others}")
        })
    }
}
