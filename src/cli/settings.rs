//! Settings: defaults, then the TOML file, then `MENAGERIE_*` variables, then flags.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use tracing::level_filters::LevelFilter;

use crate::api::Access;
use crate::formats::sacn::{HIGHEST_PRIORITY, PORT};
use crate::formats::text;
use crate::model::json::in_plain_words;
use crate::model::{Invalid, Universe, limits};
use crate::output::{sacn, sound};
use crate::show;

const PREFIX: &str = "MENAGERIE_";

/// Variables that are the command line's, not settings.
const OTHER_VARIABLES: [&str; 2] = ["config", "server"];

const UNICAST_TARGETS: usize = 1024;

/// The settings as they are written. `config/menagerie.toml` describes each. Empty text means unset.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    listen: String,
    data_dir: String,
    database_url: String,
    demo: bool,
    log_level: String,
    token: String,
    trusted_networks: Vec<String>,
    allowed_hosts: Vec<String>,
    sacn_interface: String,
    sacn_priority: i64,
    sacn_ttl: u8,
    sacn_source_name: String,
    sacn_rate: u32,
    sacn_unicast: BTreeMap<String, Vec<String>>,
    sound_dir: String,
    sound_device: String,
    sound_latency_ms: u32,
    sound_offset_ms: i32,
    sound_volume: f64,
    sound_ducking_db: f64,
    sound_channel_map: BTreeMap<String, Outputs>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an output's number, or a list of them")]
enum Outputs {
    One(usize),
    Several(Vec<usize>),
}

impl Default for Written {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8000".into(),
            data_dir: String::new(),
            database_url: String::new(),
            demo: false,
            log_level: "info".into(),
            token: String::new(),
            trusted_networks: Vec::new(),
            allowed_hosts: Vec::new(),
            sacn_interface: String::new(),
            sacn_priority: 100,
            sacn_ttl: 1,
            sacn_source_name: "Menagerie".into(),
            sacn_rate: 50,
            sacn_unicast: BTreeMap::new(),
            sound_dir: String::new(),
            sound_device: String::new(),
            sound_latency_ms: 50,
            sound_offset_ms: 0,
            sound_volume: 1.0,
            sound_ducking_db: 12.0,
            sound_channel_map: BTreeMap::new(),
        }
    }
}

pub struct Settings {
    pub listen: SocketAddr,
    pub demo: bool,
    pub log_level: LevelFilter,
    pub access: Access,
    pub show: show::Config,
    /// `MENAGERIE_*` variables that name no setting.
    pub warnings: Vec<String>,
}

impl Settings {
    /// `flags` has the settings' own keys.
    pub fn load(file: Option<&Path>, flags: Table) -> Result<Self> {
        let mut layers = match file {
            Some(path) => read_file(path).with_context(|| format!("in {}", path.display()))?,
            None => Table::new(),
        };
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()));
        let warnings = add_variables(&mut layers, variables)?;
        layers.extend(flags);
        Ok(Self { warnings, ..parse(layers)?.interpret()? })
    }
}

fn parse(table: Table) -> Result<Written> {
    serde_path_to_error::deserialize(table)
        .map_err(|error| anyhow!("{}: {}", error.path(), in_plain_words(error.inner().message())))
}

fn read_file(path: &Path) -> Result<Table> {
    let mut table: Table = text::decode(&std::fs::read(path)?)?.parse()?;
    parse(table.clone())?;
    // A service's working folder is anyone's guess, so a relative path starts from the file.
    for key in ["data_dir", "sound_dir"] {
        if let (Some(Value::String(folder)), Some(base)) = (table.get_mut(key), path.parent())
            && !folder.is_empty()
        {
            *folder = base.join(&folder).to_string_lossy().into();
        }
    }
    Ok(table)
}

/// Reads each variable as the type of its setting, so that a token of digits stays text.
fn add_variables(
    layers: &mut Table,
    variables: impl Iterator<Item = (String, String)>,
) -> Result<Vec<String>> {
    let (defaults, mut warnings) = (Table::try_from(Written::default())?, Vec::new());
    for (name, text) in variables.filter(|(_, text)| !text.is_empty()) {
        let Some(key) = name.strip_prefix(PREFIX).map(str::to_lowercase) else { continue };
        let value = match defaults.get(&key) {
            Some(Value::String(_)) => text.into(),
            Some(Value::Boolean(_)) => match text.trim().to_lowercase().as_str() {
                "1" | "true" | "yes" | "on" => true.into(),
                "0" | "false" | "no" | "off" => false.into(),
                _ => bail!("{name}: {text:?} is neither true nor false"),
            },
            Some(Value::Array(_)) => text.parse().ok().filter(Value::is_array).unwrap_or_else(|| {
                let items = text.trim().trim_start_matches('[').trim_end_matches(']').split([',', ' ']);
                items.filter(|item| !item.is_empty()).collect::<Vec<_>>().into()
            }),
            Some(_) => text.trim().parse().unwrap_or_else(|_| text.into()),
            None => {
                warnings.extend(
                    (!OTHER_VARIABLES.contains(&key.as_str())).then(|| format!("{name} is not a setting")),
                );
                continue;
            }
        };
        parse(Table::from_iter([(key.clone(), value.clone())])).with_context(|| format!("in {name}"))?;
        layers.insert(key, value);
    }
    Ok(warnings)
}

fn unless_empty(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

impl Written {
    fn interpret(self) -> Result<Settings> {
        let listen = self.listen.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
        let listen = listen.with_context(|| {
            format!("listen: {:?} is not an address and port, like 127.0.0.1:8000", self.listen)
        })?;
        let access = self.access()?;
        ensure!(
            listen.ip().to_canonical().is_loopback() || access.is_guarded(),
            "listen: on {listen}, anyone on the network could move the figures. Set --token TOKEN, or list who \
             may connect in trusted_networks (as in MENAGERIE_TRUSTED_NETWORKS=192.168.1.0/24), or listen on 127.0.0.1"
        );
        let log_level = self.log_level.parse().ok();
        let log_level = log_level.context("log_level: use off, error, warn, info, debug or trace")?;
        Invalid::check_range("sacn_priority", self.sacn_priority, 0..=HIGHEST_PRIORITY.into())?;
        Invalid::check_range("sacn_rate", self.sacn_rate, 1..=50)?;
        let database = unless_empty(self.database_url.clone()).map(|url| url.parse()).transpose();
        let show = show::Config {
            data_dir: self.data_dir()?,
            sound_dir: unless_empty(self.sound_dir.clone()).map(Into::into),
            sound: self.sound()?,
            sound_controls: sound::Controls {
                volume: self.sound_volume,
                music_volume: 1.0,
                offset_ms: self.sound_offset_ms,
            },
            database: database.map_err(|cause: String| anyhow!("database_url: {cause}"))?,
            sacn: sacn::Config {
                unicast: self.unicast().context("sacn_unicast")?,
                interface: unless_empty(self.sacn_interface),
                ttl: self.sacn_ttl,
                rate: self.sacn_rate,
            },
            source_name: self.sacn_source_name,
            priority: self.sacn_priority as u8,
        };
        Ok(Settings { listen, demo: self.demo, log_level, access, show, warnings: Vec::new() })
    }

    fn access(&self) -> Result<Access> {
        ensure!(
            self.token.bytes().all(|byte| byte.is_ascii_graphic()),
            "token: use ASCII without spaces, which fits a header"
        );
        let network = |text: &String| {
            let parsed = text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            parsed.map_err(|_| {
                anyhow!("trusted_networks: {text:?} is not an address or a network, like 192.168.1.0/24")
            })
        };
        if let Some(url) = self.allowed_hosts.iter().find(|host| host.contains(['/', '*'])) {
            bail!("allowed_hosts: {url:?} is not a host name, like show.local");
        }
        Ok(Access {
            token: unless_empty(self.token.clone()),
            trusted_networks: self.trusted_networks.iter().map(network).collect::<Result<_>>()?,
            allowed_hosts: self.allowed_hosts.clone(),
        })
    }

    /// Unless a folder is named, the demo has one of its own and stays out of the real show's library.
    fn data_dir(&self) -> Result<PathBuf> {
        if !self.data_dir.is_empty() {
            return Ok(self.data_dir.clone().into());
        }
        let base = dirs::data_local_dir()
            .context("this user has no home folder; name a data folder with --data-dir")?;
        Ok(base.join(if self.demo { "menagerie-demo" } else { "menagerie" }))
    }

    fn sound(&self) -> Result<sound::Config> {
        Invalid::check_range("sound_latency_ms", self.sound_latency_ms, 10..=400)?;
        Invalid::check_range(
            "sound_offset_ms",
            self.sound_offset_ms,
            -limits::SOUND_OFFSET_MS..=limits::SOUND_OFFSET_MS,
        )?;
        Invalid::check_range("sound_volume", self.sound_volume, 0.0..=1.0)?;
        Invalid::check_range("sound_ducking_db", self.sound_ducking_db.abs(), 0.0..=96.0)?;
        let mut channel_map = BTreeMap::new();
        for (channel, outputs) in &self.sound_channel_map {
            let channel = channel
                .parse()
                .map_err(|_| anyhow!("sound_channel_map: {channel:?} is not a channel's number"))?;
            let outputs = match outputs {
                Outputs::One(output) => vec![*output],
                Outputs::Several(outputs) => outputs.clone(),
            };
            for number in outputs.iter().chain([&channel]) {
                Invalid::check_range("sound_channel_map", *number, 1..=limits::SOUND_CHANNELS)?;
            }
            channel_map.insert(channel, outputs);
        }
        Ok(sound::Config {
            device: self.sound_device.parse().map_err(|cause| anyhow!("sound_device: {cause}"))?,
            latency: std::time::Duration::from_millis(self.sound_latency_ms.into()),
            channel_map,
            ducking: 10_f32.powf(-self.sound_ducking_db.abs() as f32 / 20.0),
        })
    }

    fn unicast(&self) -> Result<BTreeMap<SocketAddrV4, Vec<Universe>>> {
        let mut targets: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (universe, addresses) in &self.sacn_unicast {
            let universe: Universe = universe.parse().map_err(anyhow::Error::msg)?;
            for text in addresses {
                let address = text
                    .parse()
                    .or_else(|_| text.parse::<Ipv4Addr>().map(|ip| SocketAddrV4::new(ip, PORT)))
                    .ok();
                let is_one_host =
                    |ip: &Ipv4Addr| !(ip.is_multicast() || ip.is_broadcast() || ip.is_unspecified());
                let address = address.filter(|address| is_one_host(address.ip()) && address.port() != 0);
                let universes = targets
                    .entry(address.with_context(|| format!("{text:?} is not one host's IPv4 address"))?)
                    .or_default();
                if !universes.contains(&universe) {
                    universes.push(universe);
                }
            }
        }
        Invalid::check_count("targets", targets.len(), UNICAST_TARGETS)?;
        Ok(targets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_variables(variables: &[(&str, &str)]) -> Result<(Written, Vec<String>)> {
        let mut layers = Table::from_iter([("token".to_owned(), "from the file".into())]);
        let variables = variables.iter().map(|(key, text)| (format!("{PREFIX}{key}"), (*text).to_owned()));
        let warnings = add_variables(&mut layers, variables)?;
        Ok((parse(layers)?, warnings))
    }

    #[test]
    fn the_example_file_shows_every_setting_and_changes_none() {
        let example = include_str!("../../config/menagerie.toml");
        assert_eq!(parse(example.parse().unwrap()).unwrap(), Written::default());
        let uncommented =
            example.lines().filter_map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')));
        let shown: Table = uncommented.collect::<Vec<_>>().join("\n").parse().unwrap();
        assert!(shown.keys().eq(Table::try_from(Written::default()).unwrap().keys()));
        parse(shown).unwrap().interpret().unwrap();
    }

    #[test]
    fn variables_take_their_settings_types() {
        let (written, warnings) = with_variables(&[
            ("TOKEN", "0123"),
            ("DEMO", "1"),
            ("SACN_RATE", "44"),
            ("TRUSTED_NETWORKS", "192.0.2.0/24, ::1"),
            ("ALLOWED_HOSTS", r#"["show.local"]"#),
            ("SACN_UNICAST", r#"{ 2 = ["192.0.2.5"] }"#),
            ("SERVER", "http://localhost"),
            ("TOKN", "x"),
        ])
        .unwrap();
        assert_eq!((written.token.as_str(), written.demo, written.sacn_rate), ("0123", true, 44));
        assert_eq!([&written.trusted_networks[1], &written.allowed_hosts[0]], ["::1", "show.local"]);
        assert_eq!(written.unicast().unwrap().keys().next().unwrap().to_string(), "192.0.2.5:5568");
        assert_eq!(warnings, ["MENAGERIE_TOKN is not a setting"]);
    }

    #[test]
    fn a_bad_value_is_named_with_its_source() {
        let error = with_variables(&[("SACN_TTL", "many")]).unwrap_err();
        assert!(
            format!("{error:#}").starts_with("in MENAGERIE_SACN_TTL: sacn_ttl: invalid type"),
            "{error:#}"
        );
        for (line, cause) in [
            ("sacn_prio = 1", "unknown field `sacn_prio`"),
            ("sacn_priority = 201", "sacn_priority: 201 is out of range"),
            ("sacn_unicast = { 0 = ['192.0.2.5'] }", "0 is not a universe"),
            ("sacn_unicast = { 1 = ['239.255.0.1'] }", "not one host's"),
            ("database_url = 'mysql://show'", "database_url: use postgres://"),
            ("listen = '0.0.0.0:8000'", "Set --token"),
        ] {
            let error = parse(line.parse().unwrap()).and_then(Written::interpret).err().unwrap();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
    }
}
