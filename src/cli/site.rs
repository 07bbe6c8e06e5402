//! Finds the show for the commands that work with a server and without one.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::client::{DEFAULT_SERVER, Remote};
use super::settings::Settings;
use crate::show::Status;
use crate::store::DataFolder;

/// For a server to say who it is, also while its database is away.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args, Serialize)]
pub struct SiteArgs {
    /// The server's address [default: the one on this machine, or else its data folder]
    #[arg(long, value_name = "URL", env = "MENAGERIE_SERVER")]
    #[serde(skip)]
    server: Option<String>,
    /// The server's token
    #[arg(long, env = "MENAGERIE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The server's TOML file of settings
    #[arg(long, value_name = "FILE", env = "MENAGERIE_CONFIG")]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// The show's data folder, which needs no server
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,
    /// The show's database, which needs no server
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
    /// Print JSON, for scripts
    #[arg(long)]
    #[serde(skip)]
    pub json: bool,
}

pub enum Site {
    Server(Remote),
    Folder(Box<Settings>),
}

impl SiteArgs {
    pub fn settings(&self) -> Result<Settings> {
        Settings::load(self.config.as_deref(), toml::Table::try_from(self)?)
    }

    pub fn find(&self) -> Result<Site> {
        let named = self.server.as_ref().map(|server| Remote::new(server, self.token.clone()));
        let names_folder = self.data_dir.is_some() || self.database_url.is_some();
        if let Some(remote) = named.clone().filter(|_| !names_folder) {
            return Ok(Site::Server(remote));
        }
        let names_nothing = !names_folder && self.config.is_none();
        let usual = Remote::new(DEFAULT_SERVER, self.token.clone());
        if names_nothing && usual.client_waiting(PATIENCE).get::<crate::api::Status>("/health").is_ok() {
            return Ok(Site::Server(usual));
        }
        let settings = self.settings()?;
        let own =
            named.unwrap_or_else(|| Remote::new(&reachable(settings.listen), settings.access.token.clone()));
        let is_running = self.database_url.is_none() && runs_in(&own, &settings);
        Ok(if is_running { Site::Server(own) } else { Site::Folder(settings.into()) })
    }
}

fn reachable(listen: SocketAddr) -> String {
    let is_any = listen.ip().is_unspecified();
    if is_any { SocketAddr::from((Ipv4Addr::LOCALHOST, listen.port())) } else { listen }.to_string()
}

/// Whether this server is the one that uses the data folder, and not another on the same machine.
fn runs_in(remote: &Remote, settings: &Settings) -> bool {
    let folder = &settings.show.data_dir;
    let is_its_own = |status: Status| Some(status.sacn.cid) == DataFolder::cid_in(folder);
    DataFolder::is_in_use(folder) && remote.client_waiting(PATIENCE).get("/status").is_ok_and(is_its_own)
}
