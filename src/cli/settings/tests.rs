use super::layers::{PREFIX, parse, read_variables};
use super::*;

fn with_variables(variables: &[(&str, &str)]) -> Result<(RawSettings, Vec<String>)> {
    let variables = variables.iter().map(|(key, text)| (format!("{PREFIX}{key}"), (*text).to_owned()));
    let (layer, warnings) = read_variables(variables)?;
    Ok((parse(layer)?, warnings))
}

#[test]
fn the_example_file_shows_every_setting_and_changes_none() {
    let example = include_str!("../../../config/menagerie.toml");
    assert_eq!(parse(example.parse().unwrap()).unwrap(), RawSettings::default());
    let uncommented =
        example.lines().filter_map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')));
    let shown: Table = uncommented.collect::<Vec<_>>().join("\n").parse().unwrap();
    assert!(shown.keys().eq(Table::try_from(RawSettings::default()).unwrap().keys()));
    parse(shown).unwrap().resolve().unwrap();
}

#[test]
fn variables_take_their_settings_types() {
    let (raw, warnings) = with_variables(&[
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
    assert_eq!((raw.token.as_str(), raw.demo, raw.sacn_rate), ("0123", true, 44));
    assert_eq!([&raw.trusted_networks[1], &raw.allowed_hosts[0]], ["::1", "show.local"]);
    assert_eq!(raw.unicast().unwrap().keys().next().unwrap().to_string(), "192.0.2.5:5568");
    assert_eq!(warnings, ["MENAGERIE_TOKN is not a setting"]);
}

#[test]
fn a_bad_value_is_named_with_its_source() {
    let error = with_variables(&[("SACN_TTL", "many")]).unwrap_err();
    assert!(format!("{error:#}").starts_with("in MENAGERIE_SACN_TTL: sacn_ttl: invalid type"), "{error:#}");
    for (line, cause) in [
        ("sacn_prio = 1", "unknown field `sacn_prio`"),
        ("sacn_priority = 201", "sacn_priority: 201 is out of range"),
        ("sacn_unicast = { 0 = ['192.0.2.5'] }", "0 is not a universe"),
        ("sacn_unicast = { 1 = ['239.255.0.1'] }", "not one host's"),
        ("database_url = 'mysql://show'", "database_url: use postgres://"),
        ("listen = '0.0.0.0:8000'", "Set --token"),
        ("token = 'secret'\nosc_listen = '0.0.0.0:9000'", "osc_listen: OSC has no token"),
        ("osc_listen = '9000'", "osc_listen: \"9000\" is not an address"),
    ] {
        let error = parse(line.parse().unwrap()).and_then(RawSettings::resolve).err().unwrap();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}

#[test]
fn the_name_in_a_stations_url_is_an_allowed_host() {
    let toml = "allowed_hosts = ['show.example']\nstation_url = 'https://porch.example:8000/'";
    let access = parse(toml.parse().unwrap()).unwrap().access().unwrap();
    assert_eq!(access.allowed_hosts, ["show.example", "porch.example"]);
}

/// The motion player of a folder that holds `show.toml` and `robot/config.json`, with paths from that folder.
fn motion_player(toml: &str, json: &str, name_json_by_flag: bool) -> Option<(PathBuf, Option<PathBuf>)> {
    let folder = tempfile::tempdir().unwrap();
    let [settings, config] = ["show.toml", "robot/config.json"].map(|name| folder.path().join(name));
    std::fs::create_dir(folder.path().join("robot")).unwrap();
    std::fs::write(&settings, format!("data_dir = 'data'\n{toml}")).unwrap();
    std::fs::write(&config, json).unwrap();
    let flag = name_json_by_flag.then(|| ("motion_config".to_owned(), config.to_str().unwrap().into()));
    let player = Settings::load(Some(&settings), Table::from_iter(flag)).unwrap().show.motion_player?;
    let within = |path: PathBuf| path.strip_prefix(&folder).unwrap().to_owned();
    Some((within(player.path), player.linking.map(within)))
}

fn paths(folder: &str, linking: Option<&str>) -> Option<(PathBuf, Option<PathBuf>)> {
    Some((folder.into(), linking.map(Into::into)))
}

#[test]
fn the_motion_player_is_off_until_it_is_enabled() {
    for (toml, expected) in [
        ("motion_player_path = 'moves'", None),
        ("motion_player_enable = true", paths("data/motionfiles", None)),
        (
            "motion_player_enable = true\nmotion_player_linking = 'a.json'",
            paths("data/motionfiles", Some("a.json")),
        ),
        ("demo = true", paths("data/motionfiles", Some("data/motion-player.link.json"))),
        ("demo = true\nmotion_config = 'robot/config.json'", None),
    ] {
        assert_eq!(motion_player(toml, r#"{"MotionPlayer": {"Enable": false}}"#, false), expected, "{toml}");
    }
}

#[test]
fn a_motion_config_ranks_just_beneath_whatever_names_it() {
    let json = r#"{"Realtime": {}, "MotionPlayer": {"Enable": true, "Path": "moves", "Linking": "a.json"}}"#;
    let toml = "motion_config = 'robot/config.json'\nmotion_player_path = 'ours'";
    assert_eq!(motion_player(toml, json, false), paths("ours", Some("robot/a.json")));
    assert_eq!(motion_player(toml, json, true), paths("robot/moves", Some("robot/a.json")));
}
