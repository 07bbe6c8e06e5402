//! Settings: defaults, then the TOML file, then `MENAGERIE_*` variables, then flags.

mod layers;
mod motion_config;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::http::Uri;
use ipnet::IpNet;
use menagerie_formats::sacn::{HIGHEST_PRIORITY, PORT};
use menagerie_model::{Invalid, Share, Universe, limits};
use serde::{Deserialize, Serialize};
use toml::Table;
use tracing::level_filters::LevelFilter;

use crate::api::{Access, inputs};
use crate::output::{sacn, sound};
use crate::show;
use crate::store::MotionFolder;

const UNICAST_TARGETS: usize = 1024;

/// The settings as they are written. `config/menagerie.toml` describes each. Empty text means unset.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RawSettings {
    listen: String,
    data_dir: String,
    database_url: String,
    station: String,
    station_universes: String,
    station_robots: Vec<String>,
    station_url: String,
    demo: bool,
    log_level: String,
    token: String,
    operator_token: String,
    tls_certificate: String,
    tls_key: String,
    trusted_networks: Vec<String>,
    allowed_hosts: Vec<String>,
    sacn_interface: String,
    sacn_priority: i64,
    sacn_ttl: u8,
    sacn_source_name: String,
    sacn_rate: u32,
    sacn_unicast: BTreeMap<String, Vec<String>>,
    sacn_input_interface: String,
    osc_listen: String,
    mqtt_url: String,
    mqtt_ca_file: String,
    mqtt_prefix: String,
    mqtt_discovery_prefix: String,
    fader_hold_ms: u32,
    sound_dir: String,
    sound_device: String,
    sound_latency_ms: u32,
    sound_offset_ms: i32,
    sound_volume: f64,
    sound_ducking_db: f64,
    sound_ducking_hold_ms: u32,
    sound_ducking_release_ms: u32,
    sound_channel_map: BTreeMap<String, Outputs>,
    collision_clearance_mm: f64,
    motion_config: String,
    motion_player_enable: bool,
    motion_player_path: String,
    motion_player_linking: String,
    motion_player_robot: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an output's number, or a list of them")]
enum Outputs {
    One(usize),
    Several(Vec<usize>),
}

impl Default for RawSettings {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8000".into(),
            data_dir: String::new(),
            database_url: String::new(),
            station: String::new(),
            station_universes: String::new(),
            station_robots: Vec::new(),
            station_url: String::new(),
            demo: false,
            log_level: "info".into(),
            token: String::new(),
            operator_token: String::new(),
            tls_certificate: String::new(),
            tls_key: String::new(),
            trusted_networks: Vec::new(),
            allowed_hosts: Vec::new(),
            sacn_interface: String::new(),
            sacn_priority: 100,
            sacn_ttl: 1,
            sacn_source_name: "Menagerie".into(),
            sacn_rate: 50,
            sacn_unicast: BTreeMap::new(),
            sacn_input_interface: String::new(),
            osc_listen: String::new(),
            mqtt_url: String::new(),
            mqtt_ca_file: String::new(),
            mqtt_prefix: "menagerie".into(),
            mqtt_discovery_prefix: "homeassistant".into(),
            fader_hold_ms: 5000,
            sound_dir: String::new(),
            sound_device: String::new(),
            sound_latency_ms: 50,
            sound_offset_ms: 0,
            sound_volume: 1.0,
            sound_ducking_db: 12.0,
            sound_ducking_hold_ms: 2000,
            sound_ducking_release_ms: 1500,
            sound_channel_map: BTreeMap::new(),
            collision_clearance_mm: 5.0,
            motion_config: String::new(),
            motion_player_enable: false,
            motion_player_path: String::new(),
            motion_player_linking: String::new(),
            motion_player_robot: String::new(),
        }
    }
}

pub struct Settings {
    pub listen: SocketAddr,
    pub demo: bool,
    pub log_level: LevelFilter,
    pub access: Access,
    /// The certificate and its key.
    pub tls: Option<[PathBuf; 2]>,
    pub inputs: inputs::Config,
    pub show: show::Config,
    /// A warning for each variable or key that names no setting.
    pub warnings: Vec<String>,
}

impl Settings {
    /// The keys of `flags` are those of the settings file.
    pub fn load(file: Option<&Path>, flags: Table) -> Result<Self> {
        let (raw, warnings) = layers::read(file, flags)?;
        Ok(Self { warnings, ..raw.resolve()? })
    }

    pub fn defaults() -> Result<Self> {
        RawSettings::default().resolve()
    }
}

fn non_empty(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

fn socket_address(setting: &str, text: &str) -> Result<SocketAddr> {
    let address = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    address.with_context(|| format!("{setting}: {text:?} is not an address and port, like 127.0.0.1:8000"))
}

impl RawSettings {
    fn resolve(self) -> Result<Settings> {
        let listen = socket_address("listen", &self.listen)?;
        let access = self.access()?;
        let inputs = self.inputs()?;
        ensure!(
            listen.ip().to_canonical().is_loopback() || access.is_guarded(),
            "listen: on {listen}, anyone on the network could move the figures. Set --token TOKEN, or list who \
             may connect in trusted_networks (as in MENAGERIE_TRUSTED_NETWORKS=192.168.1.0/24), or listen on 127.0.0.1"
        );
        let tls = [&self.tls_certificate, &self.tls_key];
        ensure!(tls[0].is_empty() == tls[1].is_empty(), "set both tls_certificate and tls_key, or neither");
        let tls = (!tls[0].is_empty()).then(|| tls.map(PathBuf::from));
        let log_level = self.log_level.parse().ok();
        let log_level = log_level.context("log_level: use off, error, warn, info, debug or trace")?;
        Invalid::check_range("sacn_priority", self.sacn_priority, 0..=HIGHEST_PRIORITY.into())?;
        Invalid::check_range("sacn_rate", self.sacn_rate, 1..=50)?;
        let database = non_empty(self.database_url.clone()).map(|url| url.parse()).transpose();
        Invalid::check_range("collision_clearance_mm", self.collision_clearance_mm, 0.0..=1000.0)?;
        let show = show::Config {
            clearance: self.collision_clearance_mm,
            station: self.station()?,
            data_dir: self.data_dir()?,
            sound_dir: non_empty(self.sound_dir.clone()).map(Into::into),
            sound: self.sound()?,
            sound_controls: sound::Controls {
                volume: self.sound_volume,
                music_volume: 1.0,
                offset_ms: self.sound_offset_ms,
            },
            motion_player: self.motion_player()?,
            machine_robot: non_empty(self.motion_player_robot.clone()),
            database: database.map_err(|cause: String| anyhow!("database_url: {cause}"))?,
            sacn: sacn::Config {
                unicast: self.unicast().context("sacn_unicast")?,
                interface: non_empty(self.sacn_interface),
                ttl: self.sacn_ttl,
                rate: self.sacn_rate,
            },
            source_name: self.sacn_source_name,
            priority: self.sacn_priority as u8,
        };
        Ok(Settings { listen, demo: self.demo, log_level, tls, access, inputs, show, warnings: Vec::new() })
    }

    /// An empty `url` stays empty here, and `serve` fills it in once the port is known.
    fn station(&self) -> Result<Option<show::StationConfig>> {
        let universes =
            self.station_universes.parse().map_err(|cause| anyhow!("station_universes: {cause}"))?;
        let (share, url) =
            (Share { universes, robots: self.station_robots.clone() }, self.station_url.clone());
        let has_nothing = share.universes.0.is_empty() && share.robots.is_empty();
        if self.station.is_empty() {
            ensure!(
                has_nothing && url.is_empty(),
                "station: name the station that the other station_ settings are for"
            );
            return Ok(None);
        }
        ensure!(!has_nothing, "station: give it station_universes, station_robots or both");
        ensure!(
            self.database_url.starts_with("postgres"),
            "station: servers share a library only in PostgreSQL; set database_url"
        );
        ensure!(
            self.sacn_unicast.is_empty() || !self.sacn_interface.is_empty(),
            "station: set sacn_interface, on which its servers hear each other"
        );
        Invalid::check_count("station_robots", share.robots.len(), limits::ROBOTS)?;
        share.robots.iter().try_for_each(|robot| Invalid::check_name("station_robots", robot))?;
        if !url.is_empty() {
            Invalid::check_name("station_url", &url)?;
            ensure!(
                url.starts_with("http://") || url.starts_with("https://"),
                "station_url: start it with http:// or https://"
            );
        }
        let name = self.station.clone().try_into().map_err(|cause| anyhow!("station: {cause}"))?;
        Ok(Some(show::StationConfig { name, url, share }))
    }

    fn access(&self) -> Result<Access> {
        for (key, token) in [("token", &self.token), ("operator_token", &self.operator_token)] {
            ensure!(
                token.bytes().all(|byte| byte.is_ascii_graphic()),
                "{key}: use ASCII without spaces, which fits a header"
            );
        }
        ensure!(
            self.operator_token.is_empty() || self.operator_token != self.token,
            "operator_token: it must differ from token, which allows editing"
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
        // Other servers send clients to the station's address, so its name is one of this server's.
        let station_host = self.station_url.parse::<Uri>().ok().and_then(|url| url.host().map(String::from));
        Ok(Access {
            token: non_empty(self.token.clone()),
            operator_token: non_empty(self.operator_token.clone()),
            trusted_networks: self.trusted_networks.iter().map(network).collect::<Result<_>>()?,
            allowed_hosts: self.allowed_hosts.iter().cloned().chain(station_host).collect(),
        })
    }

    fn inputs(&self) -> Result<inputs::Config> {
        let osc =
            non_empty(self.osc_listen.clone()).map(|text| socket_address("osc_listen", &text)).transpose()?;
        ensure!(
            osc.is_none_or(|address| address.ip().to_canonical().is_loopback())
                || !self.trusted_networks.is_empty(),
            "osc_listen: OSC has no token, so on {} anyone on the network could move the figures. List who may \
             send in trusted_networks (as in MENAGERIE_TRUSTED_NETWORKS=192.168.1.0/24), or listen on 127.0.0.1",
            self.osc_listen
        );
        let discovery_prefix =
            Some(self.mqtt_discovery_prefix.as_str()).filter(|text| !matches!(*text, "" | "none"));
        let ca_file = non_empty(self.mqtt_ca_file.clone()).map(PathBuf::from);
        let mqtt = non_empty(self.mqtt_url.clone()).map(|url| {
            inputs::MqttConfig::new(&url, ca_file.as_deref(), &self.mqtt_prefix, discovery_prefix)
        });
        Invalid::check_range("fader_hold_ms", self.fader_hold_ms, 100..=limits::GAP_MS)?;
        Ok(inputs::Config {
            osc,
            mqtt: mqtt.transpose()?,
            sacn_interface: non_empty(self.sacn_input_interface.clone())
                .or_else(|| non_empty(self.sacn_interface.clone())),
            fader_hold: std::time::Duration::from_millis(self.fader_hold_ms.into()),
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

    fn motion_player(&self) -> Result<Option<MotionFolder>> {
        let data_dir = self.data_dir()?;
        let [path, linking] = [&self.motion_player_path, &self.motion_player_linking]
            .map(|path| non_empty(path.clone()).map(PathBuf::from));
        let is_configured = self.motion_player_enable || path.is_some() || linking.is_some();
        let path = path.unwrap_or_else(|| data_dir.join(MotionFolder::NAME));
        if self.demo && !is_configured {
            return Ok(Some(MotionFolder { path, linking: Some(data_dir.join(MotionFolder::LINK_FILE)) }));
        }
        Ok(self.motion_player_enable.then_some(MotionFolder { path, linking }))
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
        let time = |key: &str, ms: u32| {
            Invalid::check_range(key, ms, 0..=limits::SOUND_FADE_MS)
                .map(|()| std::time::Duration::from_millis(ms.into()))
        };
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
            ducking: sound::Ducking {
                gain: 10_f32.powf(-self.sound_ducking_db.abs() as f32 / 20.0),
                hold: time("sound_ducking_hold_ms", self.sound_ducking_hold_ms)?,
                release: time("sound_ducking_release_ms", self.sound_ducking_release_ms)?,
            },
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
