//! Keeps multicast on its interface as the network comes and goes, and logs each change once.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddrV4;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Config;
use super::interface::Interface;
use super::route::Route;
use crate::output::{self, Probe, survive};

const POLL: Duration = Duration::from_millis(250);

/// Sends must succeed for this long to count as recovered, so that a marginal link does not fill the log.
const RECOVERY: Duration = Duration::from_secs(2);

/// Where sACN goes, and how that is going.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = SacnHealth)]
pub struct Health {
    pub interface: String,
    /// True while multicast stays on this machine.
    pub loopback: bool,
    pub unicast: Vec<String>,
    pub cid: Uuid,
    pub rate: u32,
    pub packets_sent: u64,
    pub send_errors: u64,
    /// What is wrong now. Sending recovers by itself when the cause goes away.
    pub problems: Vec<String>,
}

#[derive(Clone)]
pub struct NetworkMonitor(Arc<Mutex<Network>>);

struct Network {
    config: Config,
    cid: Uuid,
    interface: Option<Interface>,
    /// The multicast route first.
    routes: Vec<MonitoredRoute>,
    /// Each subject has one problem at most.
    problems: BTreeMap<String, String>,
}

struct MonitoredRoute {
    subject: String,
    route: Arc<Route>,
    failed: u64,
    failed_at: Option<Instant>,
}

impl NetworkMonitor {
    pub(super) fn start(
        config: &Config,
        cid: Uuid,
        multicast: Arc<Route>,
        unicast: impl Iterator<Item = (SocketAddrV4, Arc<Route>)>,
    ) -> io::Result<Self> {
        let unicast = unicast.map(|(address, route)| (format!("unicast to {address}"), route));
        let routes = [("multicast".to_owned(), multicast)].into_iter().chain(unicast);
        let routes = routes
            .map(|(subject, route)| MonitoredRoute { subject, route, failed: 0, failed_at: None })
            .collect();
        let mut network =
            Network { config: config.clone(), cid, interface: None, routes, problems: BTreeMap::new() };
        network.poll();
        let network = Arc::new(Mutex::new(network));
        let weak = Arc::downgrade(&network);
        std::thread::Builder::new().name("network monitor".into()).spawn(move || poll_while_used(&weak))?;
        Ok(Self(network))
    }

    pub fn health(&self) -> Health {
        let network = self.0.lock();
        let (config, found) = (&network.config, network.interface.as_ref());
        let name = config.interface.clone().or(found.map(|found| found.name.clone()));
        Health {
            interface: name.unwrap_or_else(|| "loopback".into()),
            loopback: found.map_or(config.interface.is_none(), |found| found.address.is_loopback()),
            unicast: config.unicast.keys().map(ToString::to_string).collect(),
            cid: network.cid,
            rate: config.rate,
            packets_sent: network.routes.iter().map(|monitored| monitored.route.sent()).sum(),
            send_errors: network.routes.iter().map(|monitored| monitored.route.failed()).sum(),
            problems: network.problems.values().cloned().collect(),
        }
    }
}

impl Probe for NetworkMonitor {
    fn health(&self) -> output::Health {
        let Health { rate, problems, .. } = self.health();
        let connected = self.0.lock().routes[0].route.gets_through();
        output::Health { name: "sacn".into(), connected, rate: Some(rate), problems }
    }

    /// The doctor examines the interface and the buffer itself, which leaves the routes whose sends are failing.
    fn faults(&self) -> Vec<String> {
        let network = self.0.lock();
        network
            .routes
            .iter()
            .filter_map(|monitored| network.problems.get(&monitored.subject).cloned())
            .collect()
    }
}

fn poll_while_used(network: &Weak<Mutex<Network>>) {
    loop {
        std::thread::sleep(POLL);
        let Some(network) = network.upgrade() else { return };
        let _ = survive(|| {
            crate::fail_point::pass("network");
            network.lock().poll();
            Ok(())
        });
    }
}

impl Network {
    fn poll(&mut self) {
        let multicast = self.routes[0].route.clone();
        let problem = self.follow_interface(&multicast).err();
        self.report("interface", problem);

        let small_buffer = multicast.fit_buffer().map(|needed| {
            format!(
                "the send buffer cannot hold a packet for every universe; raise net.core.wmem_max to {needed}"
            )
        });
        self.report("send buffer", small_buffer);

        let failures: Vec<_> = self.routes.iter_mut().map(MonitoredRoute::failure).collect();
        for (subject, problem) in failures {
            self.report(&subject, problem);
        }
    }

    /// An interface that is made again has a new index, so the name is looked up every time.
    fn follow_interface(&mut self, multicast: &Route) -> Result<(), String> {
        let found = Interface::find(self.config.interface.as_deref());
        multicast.note_link(found.as_ref().is_ok_and(|found| found.has_link));
        if found.as_ref().ok() != self.interface.as_ref() {
            self.interface = None;
            multicast
                .aim(found.as_ref().ok())
                .map_err(|error| format!("cannot use the interface: {error}"))?;
            self.interface = found.clone().ok();
        }
        match found? {
            Interface { has_link: true, .. } => Ok(()),
            Interface { name, .. } => {
                Err(format!("interface {name} is down or has no link; check its cable"))
            }
        }
    }

    fn report(&mut self, subject: &str, problem: Option<String>) {
        match problem {
            Some(problem) if self.problems.get(subject) != Some(&problem) => {
                tracing::warn!("sACN: {problem}");
                self.problems.insert(subject.into(), problem);
            }
            None if self.problems.remove(subject).is_some() => {
                tracing::info!("sACN: {subject} is working again")
            }
            _ => {}
        }
    }
}

impl MonitoredRoute {
    fn failure(&mut self) -> (String, Option<String>) {
        let failed = self.route.failed();
        if std::mem::replace(&mut self.failed, failed) != failed {
            self.failed_at = Some(Instant::now());
        }
        let failing = self.failed_at.is_some_and(|failed_at| failed_at.elapsed() < RECOVERY);
        (
            self.subject.clone(),
            failing.then(|| format!("{} is failing: {}", self.subject, self.route.last_error())),
        )
    }
}
