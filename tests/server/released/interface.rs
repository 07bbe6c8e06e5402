//! Routes, flags and settings may be added, but none may go or change its meaning.

use std::collections::BTreeSet;
use std::fs;

use menagerie_harness::*;

use super::{read_json, releases};
use crate::command_line::printed;

/// The names of the schemas that a request's body can contain.
fn sent_by_clients(api: &Value) -> BTreeSet<String> {
    let operations =
        api["paths"].as_object().unwrap().values().flat_map(|path| path.as_object().unwrap().values());
    let (mut unread, mut names) = (Vec::from_iter(operations.map(|it| &it["requestBody"])), BTreeSet::new());
    while let Some(schema) = unread.pop() {
        for reference in schema.to_string().split("#/components/schemas/").skip(1) {
            let name = reference.split('"').next().unwrap();
            if names.insert(name.to_owned()) {
                unread.push(&api["components"]["schemas"][name]);
            }
        }
    }
    names
}

/// The first thing in `new` that a client of `old` would trip over. `is_sent` says that clients send this part.
fn first_break(old: &Value, new: &Value, is_sent: bool) -> Option<String> {
    match (old, new) {
        // What was described as any object may be given a schema of its own.
        _ if *old == json!({"type": "object"}) && new["$ref"].is_string() => None,
        // A channel's `safe` was a number, and may now be "hold" too.
        _ if old["type"] == json!(["integer", "null"]) && new.to_string().contains("/schemas/Safe\"") => None,
        // A track may be sent with keys in place of its frames. Every answer still has them.
        _ if *old == json!(["frames"]) && new.is_null() => None,
        (Value::Object(old_keys), Value::Object(_)) => {
            let demands = |it: &Value| -> BTreeSet<String> {
                let parameters = it["parameters"].as_array().into_iter().flatten();
                let parameters = parameters.filter(|it| it["required"] == true).map(|it| &it["name"]);
                let keys = it["required"].as_array().into_iter().flatten().filter(|_| is_sent);
                parameters.chain(keys).map(Value::to_string).collect()
            };
            if let Some(name) = demands(new).difference(&demands(old)).next() {
                return Some(format!(" now needs {name}"));
            }
            let is_prose =
                |key: &str, value: &Value| matches!(key, "description" | "summary") && value.is_string();
            old_keys.iter().filter(|(key, value)| !is_prose(key, value)).find_map(|(key, value)| {
                Some(format!("/{key}{}", first_break(value, &new[key], is_sent || key == "requestBody")?))
            })
        }
        (Value::Array(old), Value::Array(new)) => {
            let is_kept = |item: &&Value| new.iter().any(|other| first_break(item, other, is_sent).is_none());
            old.iter().find(|item| !is_kept(item)).map(|item| format!(" has lost {item}"))
        }
        _ => (old != new).then(|| format!(" was {old:.80}, and is {new:.80}")),
    }
}

fn breaks(old: &Value, new: &Value) -> Vec<String> {
    let (sent, schemas) = (sent_by_clients(old), old["components"]["schemas"].as_object().unwrap());
    let in_schemas = schemas.iter().filter_map(|(name, schema)| {
        Some(format!(
            "{name}{}",
            first_break(schema, &new["components"]["schemas"][name], sent.contains(name))?
        ))
    });
    in_schemas.chain(first_break(&old["paths"], &new["paths"], false)).collect()
}

#[test]
fn every_route_parameter_and_key_is_still_there() {
    let new = Server::start().get("/openapi.json").ok();
    for release in releases() {
        assert_eq!(breaks(&read_json(&release.join("openapi.json")), &new), [""; 0], "{release:?}");
    }
}

#[test]
fn a_break_is_noticed_and_an_addition_is_not() {
    let old = read_json(&releases()[0].join("openapi.json"));
    for (place, value, is_break) in [
        ("/paths/~1api~1v1~1stop/post", json!(null), true),
        ("/paths/~1api~1v1~1stop/post/summary", json!("Halt"), false),
        ("/components/schemas/Status/properties/code/type", json!("string"), true),
        ("/components/schemas/PlayRequest/required", json!(["animation_id", "speed"]), true),
        ("/components/schemas/Duty/enum", json!(["standby", "running"]), true),
        ("/components/schemas/Duty/enum", json!(["standby", "asleep", "listening", "running"]), false),
    ] {
        let mut new = old.clone();
        *new.pointer_mut(place).expect(place) = value;
        assert_eq!(breaks(&old, &new).len(), usize::from(is_break), "{place}");
    }
}

/// Every subcommand's help, each after a line with its command.
pub fn help() -> String {
    let (mut unread, mut all) = (vec![String::new()], String::new());
    while let Some(command) = unread.pop() {
        let text = printed(menagerie().args(command.split_whitespace()).arg("--help").output().unwrap());
        let listed =
            text.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        unread.extend(
            names.filter(|name| !matches!(*name, "" | "help")).map(|name| format!("{command} {name}")),
        );
        all += &format!("$ menagerie{command} --help\n{text}\n");
    }
    all
}

/// Each command with each of its flags, and with each argument in its place.
fn usages(help: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for (command, text) in help.split("$ menagerie").filter_map(|section| section.split_once("--help\n")) {
        let heads = text.lines().map(str::trim_start).map(|line| line.split("  ").next().unwrap());
        let (flags, others): (Vec<_>, Vec<_>) =
            heads.partition(|head| head.starts_with('-') && !head.starts_with("- "));
        let flags =
            flags.into_iter().flat_map(|head| head.split([' ', ','])).filter(|word| word.starts_with('-'));
        let arguments = others.into_iter().filter(|head| head.starts_with(['<', '[']) && !head.contains(' '));
        all.extend(flags.map(|flag| format!("{command}{flag}")));
        all.extend(arguments.enumerate().map(|(place, name)| format!("{command}{place}: {name}")));
    }
    all
}

#[test]
fn every_subcommand_flag_and_argument_is_still_there() {
    let new = usages(&help());
    for release in releases() {
        let old = usages(&fs::read_to_string(release.join("help.txt")).unwrap());
        assert!(old.contains(" serve --demo") && old.contains(" bake 0: <SHOW_DIR>"), "{old:?}");
        assert_eq!(Vec::from_iter(old.difference(&new)), [""; 0], "{release:?}");
    }
}

/// Each with an example, from `config/menagerie.toml`, which a unit test holds to what is read.
pub fn settings() -> String {
    let lines =
        include_str!("../../../config/menagerie.toml").lines().filter_map(|line| line.strip_prefix('#'));
    lines.filter(|line| line.starts_with(char::is_lowercase)).map(|line| format!("{line}\n")).collect()
}

#[test]
fn every_setting_is_still_there() {
    let keys =
        |file: &str| BTreeSet::from_iter(file.lines().map(|line| line.split(' ').next().unwrap().to_owned()));
    for release in releases() {
        let old = keys(&fs::read_to_string(release.join("settings.toml")).unwrap());
        assert!(old.contains("sacn_interface"));
        assert_eq!(Vec::from_iter(old.difference(&keys(&settings()))), [""; 0], "{release:?}");
    }
}
