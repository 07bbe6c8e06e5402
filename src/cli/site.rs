//! Finds the show for the commands that work with a server and without one.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::client::{DEFAULT_SERVER, Remote};
use super::settings::Settings;
use crate::show::{Config, Status};
use crate::store::DataFolder;

/// How long a server gets to say who it is, also while its database is away.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args, Serialize)]
pub struct SiteArgs {
    /// The server's address [env: MENAGERIE_SERVER] [default: the one on this machine, or else its data folder]
    #[arg(long, value_name = "URL")]
    #[serde(skip)]
    server: Option<String>,
    /// The server's token
    #[arg(long, env = "MENAGERIE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The server's TOML file of settings [env: MENAGERIE_CONFIG]
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// The show's data folder, which needs no server [env: MENAGERIE_DATA_DIR]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,
    /// The show's database, which needs no server [env: MENAGERIE_DATABASE_URL]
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

/// What the flags, or the variables, say of which show is meant.
struct SiteChoice {
    server: Option<String>,
    /// A data folder is named, by itself or through a file of settings.
    has_folder: bool,
    has_database: bool,
}

impl SiteChoice {
    fn of_variables() -> Self {
        Self {
            server: variable("SERVER").map(|server| server.to_string_lossy().into()),
            has_folder: variable("CONFIG").or(variable("DATA_DIR")).is_some(),
            has_database: variable("DATABASE_URL").is_some(),
        }
    }

    fn has_storage(&self) -> bool {
        self.has_folder || self.has_database
    }
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(format!("MENAGERIE_{name}")).filter(|value| !value.is_empty())
}

impl SiteArgs {
    fn settings(&self) -> Result<Settings> {
        let config = self.config.clone().or_else(|| variable("CONFIG").map(PathBuf::from));
        Settings::load(config.as_deref(), toml::Table::try_from(self)?)
    }

    /// The variables count only where no flag names a show.
    fn choice(&self) -> SiteChoice {
        let flags = SiteChoice {
            server: self.server.clone(),
            has_folder: self.config.is_some() || self.data_dir.is_some(),
            has_database: self.database_url.is_some(),
        };
        if flags.server.is_some() || flags.has_storage() { flags } else { SiteChoice::of_variables() }
    }

    pub fn find(&self) -> Result<Site> {
        let choice = self.choice();
        if !choice.has_storage() {
            let remote = Remote::new(choice.server.as_deref().unwrap_or(DEFAULT_SERVER), self.token.clone());
            let answers = || remote.client_waiting(PATIENCE).get::<crate::api::Status>("/health").is_ok();
            if choice.server.is_some() || answers() {
                return Ok(Site::Server(remote));
            }
        }
        let settings = self.settings()?;
        let at = |server: &str| Remote::new(server, settings.access.token.clone());
        if let Some(server) = &choice.server {
            let (remote, show) = (at(server), &settings.show);
            let status = status_of(&remote)?;
            let unclear = "so it is unclear which show is meant; name only one of them";
            ensure!(
                !choice.has_folder || has_folder(&status, show),
                "the server at {server} does not use the data folder {}, {unclear}",
                show.data_dir.display()
            );
            ensure!(
                has_database(&status, show),
                "the server at {server} does not use {}, {unclear}",
                show.location()
            );
            return Ok(Site::Server(remote));
        }
        let addresses = [reachable(settings.listen)].into_iter().chain(SiteChoice::of_variables().server);
        let own = addresses.map(|address| at(&address)).find(|remote| runs(remote, &settings.show));
        Ok(own.map_or_else(|| Site::Folder(settings.into()), Site::Server))
    }
}

fn reachable(listen: SocketAddr) -> String {
    let is_any = listen.ip().is_unspecified();
    if is_any { SocketAddr::from((Ipv4Addr::LOCALHOST, listen.port())) } else { listen }.to_string()
}

fn status_of(remote: &Remote) -> Result<Status> {
    remote.client_waiting(PATIENCE).get("/status")
}

/// Whether this server runs that show, and is not another on the same machine.
fn runs(remote: &Remote, show: &Config) -> bool {
    DataFolder::is_in_use(&show.data_dir)
        && status_of(remote).is_ok_and(|status| has_folder(&status, show) && has_database(&status, show))
}

fn has_folder(status: &Status, show: &Config) -> bool {
    DataFolder::is_in_use(&show.data_dir) && Some(status.sacn.cid) == DataFolder::cid_in(&show.data_dir)
}

/// Where none is named, any will do.
fn has_database(status: &Status, show: &Config) -> bool {
    show.database.as_ref().is_none_or(|named| named.to_string() == status.database.location)
}
