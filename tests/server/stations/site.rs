//! Machines on two networks: the show's, which carries sACN, and the office's, with the database and the clients.

use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use menagerie_harness::*;

use crate::isolated::{Cluster, ip, tc};

pub struct Site {
    /// The second byte of its addresses.
    number: u8,
    pub database: Cluster,
}

pub struct Machine {
    site: u8,
    host: u8,
    /// Keeps the namespace alive.
    anchor: Process,
}

impl Site {
    pub fn new() -> Self {
        static SITES: AtomicU8 = AtomicU8::new(100);
        let number = SITES.fetch_add(1, SeqCst);
        for (name, subnet) in [("stage", 0), ("office", 1)] {
            ip(&format!("link add name {name}{number} up type bridge mcast_snooping 0"));
            ip(&format!("address add 10.{number}.{subnet}.1/24 dev {name}{number}"));
        }
        ip(&format!("address add 10.{number}.1.254/24 dev office{number}"));
        Self { number, database: Cluster::new() }
    }

    /// Ours, on the show's network.
    pub fn address(&self) -> Ipv4Addr {
        Ipv4Addr::new(10, self.number, 0, 1)
    }

    pub fn office_address(&self) -> Ipv4Addr {
        Ipv4Addr::new(10, self.number, 1, 1)
    }

    pub fn wire(&self, universe: u16) -> Wire {
        Wire::multicast(universe, self.address(), None)
    }

    /// `name` is also its source name. It returns once the server listens.
    pub fn server(&self, name: &str, settings: &str) -> (Server, Machine) {
        let (site, machine) = (self.number, Machine::at(self.number));
        let mut setup = Setup::new(&format!(
            "database_url = '{}'\nsacn_interface = 'stage'\nsacn_source_name = '{name}'\n\
             trusted_networks = ['10.0.0.0/8']\n{settings}",
            self.database.url_at(&format!("10.{site}.1.254"))
        ));
        setup.network = Some(machine.network());
        (setup.listening_on(&format!("10.{site}.1.{}:8000", machine.host)).start(), machine)
    }
}

impl Machine {
    fn at(site: u8) -> Self {
        static HOSTS: AtomicU8 = AtomicU8::new(2);
        let anchor = Process(Command::new("unshare").args(["--net", "sleep", "600"]).spawn().unwrap());
        let (id, host) = (anchor.0.id(), HOSTS.fetch_add(1, SeqCst));
        let machine = Self { site, host, anchor };
        let ours = fs::read_link("/proc/self/ns/net").unwrap();
        eventually("it has a network", || fs::read_link(machine.network()).unwrap() != ours);
        for (name, subnet) in [("stage", 0), ("office", 1)] {
            ip(&format!(
                "link add name {name}-{host} up master {name}{site} type veth peer name {name} netns {id}"
            ));
            machine.ip(&format!("address add 10.{site}.{subnet}.{host}/24 dev {name}"));
            machine.ip(&format!("link set {name} up"));
        }
        machine
    }

    fn network(&self) -> PathBuf {
        format!("/proc/{}/ns/net", self.anchor.0.id()).into()
    }

    fn ip(&self, arguments: &str) {
        let mut command = Command::new("nsenter");
        command.arg(format!("--net={}", self.network().display())).arg("ip").args(arguments.split(' '));
        assert!(command.status().unwrap().success(), "ip {arguments}");
    }

    /// Its packets to the database vanish, with no error.
    pub fn lose_database(&self) {
        self.ip(&format!("neighbour replace 10.{}.1.254 lladdr 02:00:00:00:00:01 dev office", self.site));
    }

    pub fn find_database(&self) {
        self.ip(&format!("neighbour delete 10.{}.1.254 dev office", self.site));
    }

    /// It sees its link to the show's network go down.
    pub fn unplug(&self) {
        ip(&format!("link set stage-{} down", self.host));
    }

    /// It keeps its link, but nothing passes.
    pub fn wall_off(&self) {
        ip(&format!("link set stage-{} nomaster", self.host));
    }

    /// It is still heard on the show's network, but hears nothing there.
    pub fn set_deaf(&self, is_deaf: bool) {
        let queue_length = if is_deaf { 0 } else { 1000 };
        tc(&format!("qdisc replace dev stage-{} root pfifo limit {queue_length}", self.host));
    }

    pub fn reconnect(&self) {
        ip(&format!("link set stage-{} up master stage{}", self.host, self.site));
    }
}
