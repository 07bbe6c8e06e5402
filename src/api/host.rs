//! The defence against DNS rebinding.
//!
//! A site can point its own name at this server's address. A browser then lets that site's pages read our answers,
//! and all that gives them away is their name in `Host`.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::HOST;
use menagerie_model::json::excerpt;
use parking_lot::Mutex;

use super::error::ApiError;
use crate::show::{Check, Finding};

/// Nobody can register a name under these in the public DNS.
const PRIVATE_SUFFIXES: [&str; 4] = [".local", ".lan", ".home.arpa", ".internal"];

/// The status names this many refused hosts, each until this long after its last request.
const MOST_REPORTED: usize = 8;
const REPORTED_FOR: Duration = Duration::from_secs(3600);

const REMEDY: &str = "if that is this server's name, add it to allowed_hosts";

/// The first host that the request names and that a stranger could own. Browsers always name one, so a request
/// without any passes.
pub fn first_unknown(request: &Request, allowed_hosts: &[String]) -> Option<String> {
    let in_target = request.uri().authority().map(|authority| authority.as_str().as_bytes());
    let in_headers = request.headers().get_all(HOST).iter().map(|host| host.as_bytes());
    let mut names =
        in_target.into_iter().chain(in_headers).map(|host| name_in(&String::from_utf8_lossy(host)));
    names.find(|name| {
        !(is_address(name) || is_private(name) || allowed_hosts.iter().any(|host| name_in(host) == *name))
    })
}

/// A host in lower case, without its port or a final dot. The port says nothing about who owns a name.
fn name_in(host: &str) -> String {
    let name = host.trim_end_matches(|digit: char| digit.is_ascii_digit()).strip_suffix(':').unwrap_or(host);
    name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase()
}

fn is_address(name: &str) -> bool {
    match name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(literal) => {
            literal.split_once('%').map_or(literal, |(address, _zone)| address).parse::<Ipv6Addr>().is_ok()
        }
        None => name.parse::<Ipv4Addr>().is_ok(),
    }
}

fn is_private(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.split('.').all(is_label)
        && (!name.contains('.') || PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)))
}

/// The latest refusals, newest first. A controller shows no error, so its operator learns of it from the status.
#[derive(Clone, Default)]
pub struct RefusedHosts(Arc<Mutex<VecDeque<(String, Instant)>>>);

impl RefusedHosts {
    pub fn refuse(&self, name: &str, now: Instant) -> ApiError {
        let cause = format!("a request for the host {:?} without a valid token was refused", excerpt(name));
        let refusal = ApiError::new(StatusCode::FORBIDDEN, "forbidden_host", format!("{cause}; {REMEDY}"));
        let mut latest = self.0.lock();
        latest.retain(|(other, _)| *other != cause);
        latest.push_front((cause, now));
        latest.truncate(MOST_REPORTED);
        refusal
    }

    fn causes(&self, now: Instant) -> Vec<String> {
        let latest = self.0.lock();
        latest.iter().filter(|(_, at)| now - *at < REPORTED_FOR).map(|(cause, _)| cause.clone()).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.causes(Instant::now()).into_iter().map(|cause| format!("{cause}; {REMEDY}"))
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.causes(Instant::now()).into_iter().map(|cause| Check("hosts").warning(cause, REMEDY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unknown(target: &str, hosts: &[&str]) -> Option<String> {
        let request =
            hosts.iter().fold(Request::get(target), |request, host| request.header(HOST, host.as_bytes()));
        first_unknown(&request.body("".into()).unwrap(), &["Show.example".into(), "proxy.example:443".into()])
    }

    #[test]
    fn addresses_private_names_and_listed_names_pass() {
        let hosts = "127.0.0.1 192.0.2.7:8000 192.0.2.7. [::1] [::FFFF:192.0.2.7]:8000 [fe80::1%25eth0]:80 localhost \
                     LOCALHOST.:8000 pi4 pi4: show_1:80 pi.local Pi.Local.:8000 a.b.lan pi.home.arpa \
                     host.docker.internal:8000 show.example SHOW.example.:9 proxy.example proxy.example:8000";
        for host in hosts.split(' ') {
            assert_eq!(unknown("/", &[host]), None, "{host}");
        }
    }

    #[test]
    fn public_names_and_their_disguises_do_not() {
        let hosts = "rebound.example rebound.example.:8000 127.0.0.1.example.com 127.0.0.1.2 localhost.example \
                     pi.local.example rebound.evillocal rebound.milan myhome.arpa .local pi.local.. \
                     www.show.example show.example.org rebound.example@localhost localhost:80@rebound.example \
                     localhost:rebound.example rebound.example/.local rebound.example,pi.local rebound%2eexample \
                     rebound。example [rebound.example] [::1].example :8000";
        for host in hosts.split(' ').chain([""]) {
            assert!(unknown("/", &[host]).is_some(), "{host}");
        }
    }

    #[test]
    fn every_host_in_a_request_counts() {
        let rebound = Some("rebound.example".into());
        assert_eq!(unknown("/", &[]), None);
        assert_eq!(unknown("http://localhost:8000/", &["localhost", "127.0.0.1"]), None);
        assert_eq!(unknown("/", &["localhost", "rebound.example"]), rebound);
        assert_eq!(unknown("http://rebound.example:8000/", &["localhost"]), rebound);
        assert_eq!(unknown("http://localhost/", &["rebound.example"]), rebound);
    }

    #[test]
    fn only_the_latest_refusals_are_reported_each_once_and_briefly() {
        let (refused, start) = (RefusedHosts::default(), Instant::now());
        for number in 0..99 {
            refused.refuse(&format!("{number}.{}", "x".repeat(9999)), start);
            refused.refuse("again.example", start + REPORTED_FOR / 2);
        }
        let causes = refused.causes(start);
        assert_eq!(causes.len(), MOST_REPORTED);
        assert!(causes[0].contains("again.example") && causes[1].contains("\"98.x") && causes[1].len() < 999);
        assert_eq!(refused.causes(start + REPORTED_FOR), causes[..1]);
    }
}
