use serde_json::{Value, json};

use super::*;
use crate::{Document, Sequence, Trigger};

fn trigger(actions: &Value) -> Result<Trigger, Invalid> {
    Trigger::read(json!({"name": "door", "do": actions}).to_string().as_bytes())
}

#[test]
fn actions_are_stored_as_they_were_written_and_say_what_they_use() {
    let written = json!([
        {"stop_playlist": {"finish": null, "playlist": "day"}},
        {"play": "wave"},
        {"play": {"loop": null, "speed": 1, "animation": "nod", "universe": null}},
        {"sound": "hoot.wav"},
        {"motion_file": 3},
        {"move_j": {"angles": [0, 1.5], "robot": "arm"}},
        {"ramp": {"figure": "owl", "targets": {"jaw": 1}, "duration": 2}},
        {"set": {"fog": true}},
        {"path_offset": {"robot": "arm", "weave": null}},
        {"overlay": {"creature": "owl"}},
        {"detach": "hat"},
        {"mover": {"value": "top", "name": "lift", "command": "goto"}},
        {"start_playlist": "night"},
        {"stop_playlist": "dusk"},
        {"start_sequence": "greet"},
        {"stop_sequence": "part"}]);
    let actions = trigger(&written).unwrap().actions;
    assert_eq!(serde_json::to_string(&actions).unwrap(), written.to_string());
    let started = [
        Reference::Document(Kind::Animation, "wave"),
        Reference::Document(Kind::Animation, "nod"),
        Reference::Sound("hoot.wav"),
        Reference::Document(Kind::Playlist, "night"),
        Reference::Document(Kind::Sequence, "greet"),
    ];
    assert_eq!(Vec::from_iter(actions.iter().flat_map(Action::starts)), started);
    let named = actions.iter().flat_map(Action::references).filter(|named| !started.contains(named));
    let others = [
        Reference::Document(Kind::Playlist, "day"),
        Reference::Document(Kind::Robot, "arm"),
        Reference::Figure("owl"),
        Reference::Signal("fog"),
        Reference::Document(Kind::Robot, "arm"),
        Reference::Document(Kind::Creature, "owl"),
        Reference::Document(Kind::Playlist, "dusk"),
        Reference::Document(Kind::Sequence, "part"),
    ];
    assert_eq!(Vec::from_iter(named), others);
}

#[test]
fn a_mistake_names_its_step_its_action_and_its_key() {
    for (action, words) in [
        (json!("play"), "an object with one key"),
        (json!({"play": "wave", "sound": "hoot.wav"}), "an object with one key"),
        (json!({"dance": {}}), "`dance`, expected one of `play`, `play_one_of`"),
        (json!({"play": 7}), "play: invalid type"),
        (json!({"play": {}}), "play: missing field `animation`"),
        (json!({"play": {"animation": "wave", "speed": 0}}), "play: speed: 0 is out of range"),
        (json!({"play": {"animation": "wave", "start_ms": 5}}), "unknown field `start_ms`"),
        (json!({"pattern": {"fixture": "a", "pattern": "b", "stop_after_ms": 0}}), "pattern: stop_after_ms"),
        (json!({"move_j": {"robot": "arm", "angles": [0], "sped": 1}}), "move_j: unknown field `sped`"),
        (json!({"move_l": {"robot": "arm", "angles": [0]}}), "move_l takes pose"),
        (json!({"overlay": {"creature": "owl", "alpha": "half"}}), "overlay: alpha: invalid type"),
        (json!({"path_offset": {"robot": "arm", "enable": true}}), "unknown field `enable`"),
        (json!({"mover": {"name": "lift", "command": "fly"}}), "mover: command: unknown variant `fly`"),
        (json!({"sound": {"file": "a.wav", "volume": -1}}), "sound: volume: -1 is out of range"),
        (json!({"stop_sound": {"fade_ms": 60_001}}), "stop_sound: fade_ms"),
        (json!({"stop_pattern": {}}), "missing field `fixture`"),
        (json!({"stop_playlist": {}}), "name a playlist or a universe"),
        (json!({"pattern": ["a", "b", 5]}), "pattern: takes an object"),
        (json!({"start_sequence": "greet"}), "a step cannot"),
    ] {
        let sequence = json!({"name": "act", "steps": [{"name": "oops", "do": [{"play": "wave"}, action]}]});
        let error = Sequence::read(sequence.to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("step \"oops\": do[1]: ") && error.contains(words), "{error}");
    }
}
