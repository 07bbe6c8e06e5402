//! A PostgreSQL server of the test's own, from Debian's package.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use menagerie_harness::*;
use nix::sys::signal::{SIGCONT, SIGQUIT, Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub struct Cluster {
    folder: TempDir,
    port: u16,
    postmaster: Option<Process>,
}

impl Cluster {
    pub fn new() -> Self {
        // Every port is free in this network, and no client is given one of these while the cluster is stopped.
        static PORTS: AtomicU16 = AtomicU16::new(6000);
        super::ensure_isolation();
        let mut cluster =
            Self { folder: TempDir::new().unwrap(), port: PORTS.fetch_add(1, SeqCst), postmaster: None };
        chown(&cluster.folder, Some(NOBODY), Some(NOBODY)).unwrap();
        let options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"];
        let made = cluster.program("initdb").args(options).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        fs::write(cluster.folder.path().join("pg_hba.conf"), "host all all all trust").unwrap();
        cluster.start();
        cluster
    }

    fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").expect("install postgresql");
        let version = versions.map(|entry| entry.unwrap().path()).max().unwrap();
        let mut command = Command::new(version.join("bin").join(name));
        command.uid(NOBODY).gid(NOBODY).current_dir(&self.folder).stdout(Stdio::null());
        command.env("PGDATA", self.folder.path()).env("PGPORT", self.port.to_string());
        command
    }

    pub fn setup(&self) -> Setup {
        Setup::new(&format!("database_url = '{}'", self.url_at("127.0.0.1")))
    }

    pub fn url_at(&self, host: &str) -> String {
        format!("postgres://postgres@{host}:{}/postgres", self.port)
    }

    pub fn start(&mut self) {
        let mut command = self.program("postgres");
        self.postmaster =
            Some(Process(command.args(["-h", "0.0.0.0", "-k", ""]).stderr(Stdio::null()).spawn().unwrap()));
        eventually("PostgreSQL is ready", || {
            self.program("pg_isready").args(["-h", "127.0.0.1", "-U", "postgres"]).status().unwrap().success()
        });
    }

    /// SIGINT is a proper shutdown, and SIGQUIT one from which it must recover as from a crash.
    pub fn stop(&mut self, signal: Signal) {
        self.postmaster.take().unwrap().end(signal);
    }

    /// The postmaster first, so that it starts no other child meanwhile.
    pub fn signal_all(&self, signal: Signal) {
        let Some(postmaster) = &self.postmaster else { return };
        postmaster.signal(signal);
        let parent = format!("\nPPid:\t{}\n", postmaster.0.id());
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            if let Ok(id) = entry.file_name().to_string_lossy().parse()
                && fs::read_to_string(entry.path().join("status"))
                    .is_ok_and(|status| status.contains(&parent))
            {
                // It may just have ended.
                let _ = kill(Pid::from_raw(id), signal);
            }
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.signal_all(SIGCONT);
        if self.postmaster.is_some() {
            self.stop(SIGQUIT);
        }
    }
}
