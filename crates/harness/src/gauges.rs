//! What a server uses, as Linux tells it.

use std::fs;

use crate::Server;

impl Server {
    fn gauge(&self, name: &str) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }

    pub fn peak_kib(&self) -> usize {
        self.gauge("VmHWM:")
    }

    /// Without its code, of which more is paged in as it is used.
    pub fn heap_kib(&self) -> usize {
        self.gauge("RssAnon:")
    }

    pub fn threads(&self) -> usize {
        self.gauge("Threads:")
    }

    pub fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.process.0.id())).unwrap().count()
    }
}
