use menagerie_testing::{bytes_of, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn creature(document: Value) -> Result<Creature, Invalid> {
    Creature::read(&bytes_of(&document))
}

fn with_inputs(inputs: Value) -> Result<Creature, Invalid> {
    creature(json!({"name": "Owl", "channel_offset": 1, "inputs": inputs}))
}

fn refusal<T: std::fmt::Debug>(result: Result<T, Invalid>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn a_creature_without_an_id_gets_the_same_one_every_time() {
    let id = |name: &str| creature(json!({"name": name, "channel_offset": 1})).unwrap().id;
    assert_eq!(id("Beaky"), id(" beaky"));
    assert_ne!(id("Beaky"), id("Mango"));
    // Python's uuid.uuid5 gives this for our namespace and "beaky".
    assert_eq!(id("Beaky").as_str(), "79c1ba0b-4a0c-5b3c-aa8b-a3a1cf413146");
}

#[test]
fn old_files_and_dumps_read_like_new_ones() {
    let old =
        json!({"_id": {"$oid": "1"}, "id": null, "name": "Owl", "starting_dmx_channel": 7, "inputs": null});
    assert_eq!(creature(old).unwrap(), creature(json!({"name": "Owl", "channel_offset": 7})).unwrap());
}

#[test]
fn unknown_keys_survive_a_round_trip() {
    let document = json!({"id": "A", "name": "Owl", "channel_offset": 1, "voice": {"pitch": 0.1, "id": null},
        "inputs": [{"name": "jaw", "slot": 0, "max_speed": 40, "colour": "red"}]});
    assert_eq!(serde_json::to_value(creature(document.clone()).unwrap()).unwrap(), document);
}

#[test]
fn rest_falls_back_to_the_motor_then_the_centre_and_stays_in_range() {
    let owl = creature(json!({"name": "Owl", "channel_offset": 1,
        "motors": [{"id": "a", "default_position": "min", "inverted": true}, {"id": "b", "default_position": "max"},
                   {"id": "c", "default_position": "max"}, {"id": "e", "default_position": "min"}, 5],
        "inputs": [{"name": "a", "slot": 0}, {"name": "b", "slot": 1}, {"name": "c", "slot": 2, "rest": 9},
                   {"name": "d", "slot": 3}, {"name": "e", "slot": 4, "min": 30}, {"name": "f", "slot": 6, "width": 2}]}));
    let rests: Vec<_> = owl.unwrap().figure().joints.iter().map(|joint| joint.rest).collect();
    assert_eq!(rests, [Some(0), Some(255), Some(9), Some(128), Some(30), None, Some(32768)]);
}

#[test]
fn our_keys_are_kept_when_left_out_and_cleared_by_null() {
    let stored =
        creature(json!({"id": "Owl", "name": "Owl", "channel_offset": 1, "universe": 3, "handover_ms": 0,
        "inputs": [{"name": "jaw", "slot": 0, "min": 10, "max": 20, "step": true}]}));
    let update = json!({"id": "OWL", "name": "Owl", "channel_offset": 1, "handover_ms": null,
        "inputs": [{"name": "neck", "slot": 0}, {"name": "Jaw", "slot": 1, "max": null}]});
    let mut update = creature(update).unwrap();
    update.inherit(&stored.unwrap());
    assert_eq!(
        serde_json::to_value(update).unwrap(),
        json!({"id": "Owl", "name": "Owl", "channel_offset": 1, "universe": 3,
            "inputs": [{"name": "neck", "slot": 0}, {"name": "Jaw", "slot": 1, "min": 10, "step": true}]})
    );
}

#[test]
fn a_footprint_may_end_on_slot_512_but_not_after() {
    let at = |offset| {
        creature(
            json!({"name": "Owl", "channel_offset": offset, "inputs": [{"name": "a", "slot": 1, "width": 2}]}),
        )
    };
    assert_eq!(at(510).unwrap().footprint().to_string(), "slots 510 to 512");
    assert!(refusal(at(511)).contains("reaches slot 513"));
    assert!(refusal(at(0)).starts_with("channel_offset: slots are numbered from 1"));
}

#[test]
fn refusals_name_the_field_and_the_cause() {
    for (inputs, message) in [
        (json!([{"name": "a", "slot": "x"}]), "inputs[0].slot: invalid type: string \"x\", expected u16"),
        (json!([{"slot": 0}]), "inputs[0]: missing field `name`"),
        (json!([{"name": "a", "slot": 0, "width": 3}]), "inputs[0].width: 3 is out of range"),
        (json!([{"name": "a", "slot": 0, "max": 256}]), "inputs[0].max: 256 is out of range"),
        (json!([{"name": "a", "slot": 0, "min": 9, "max": 8}]), "inputs[0].min: 9 is above max"),
        (json!([{"name": "a", "slot": 0, "min": 9, "rest": 8}]), "inputs[0].rest: 8 is outside"),
        (json!([{"name": "a", "slot": 0, "max_speed": 0}]), "inputs[0].max_speed: must be above 0"),
        (json!([{"name": "a", "slot": 0}, {"name": "A", "slot": 1}]), "inputs[1].name: two inputs"),
        (
            json!([{"name": "a", "slot": 0, "width": 2}, {"name": "b", "slot": 1}]),
            "inputs[1].slot: \"b\" would share",
        ),
    ] {
        let refusal = refusal(with_inputs(inputs));
        assert!(refusal.starts_with(message), "{refusal}");
    }
}

#[test]
fn nesting_is_limited_but_brackets_in_text_are_not_nesting() {
    let nested = |depth| format!(r#"{{"a": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert!(json::parse::<Value>(nested(63).as_bytes()).is_ok());
    assert!(refusal(json::parse::<Value>(nested(64).as_bytes())).contains("nested more than 64"));
    assert!(json::parse::<Value>(&bytes_of(&json!({"a": format!("\"{}", "[".repeat(99))}))).is_ok());
}

#[test]
fn an_animation_is_tidied_for_creature_console() {
    let saved = json!({"id": "wave", "metadata": {"title": "Wave", "milliseconds_per_frame": 20, "note": null,
        "number_of_frames": 99, "last_updated": 7.5e8, "render_seed": 4},
        "tracks": [{"id": "not a uuid", "creature_id": null, "fixture_id": "lamp", "frames": ["AQ==", "Ag"]}]});
    let served = serde_json::to_value(Animation::read(&bytes_of(&saved)).unwrap()).unwrap();
    assert_eq!(
        served["metadata"],
        json!({"animation_id": "wave", "title": "Wave", "milliseconds_per_frame": 20, "note": "", "sound_file": "",
            "number_of_frames": 2, "multitrack_audio": false, "render_seed": 4})
    );
    let track = &served["tracks"][0];
    assert!(track["id"].as_str().unwrap().parse::<uuid::Uuid>().is_ok());
    assert_eq!((&track["creature_id"], &track["frames"]), (&json!(""), &json!(["AQ==", "Ag=="])));
}

#[test]
fn a_bad_frame_is_named() {
    let with_frame = |frame: &str| {
        Animation::read(&bytes_of(&json!({"metadata": {"title": "Wave", "milliseconds_per_frame": 20},
            "tracks": [{"creature_id": "owl", "frames": ["AQ==", frame]}]})))
    };
    assert!(refusal(with_frame("!!")).starts_with("tracks[0].frames[1]: not valid base64"));
    assert!(refusal(with_frame(&"A".repeat(684))).contains("at most 512 bytes"));
    assert!(with_frame(&format!("{}=", "A".repeat(683))).is_ok());
}

fn any_json() -> impl Strategy<Value = Value> {
    let keys = prop::sample::select(vec![
        "id",
        "name",
        "slot",
        "width",
        "min",
        "max",
        "rest",
        "step",
        "universe",
        "channel_offset",
        "inputs",
        "motors",
    ]);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-2..600).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        ".{0,6}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 24, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((keys.clone(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn frames_of_any_widths_survive_json_and_storage(
        list in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..4), 0..20),
    ) {
        let frames: Frames = list.iter().collect();
        prop_assert_eq!(frames.iter().collect::<Vec<_>>(), list);
        prop_assert_eq!(&serde_json::from_slice::<Frames>(&bytes_of(&frames)).unwrap(), &frames);
        let (shape, bytes) = frames.clone().into_parts();
        prop_assert_eq!(Frames::from_parts(&shape, bytes), Some(frames));
    }

    #[test]
    fn a_creature_with_any_value_anywhere_is_refused_or_fits_its_universe(
        place in prop::sample::select(vec![
            "/channel_offset", "/motors", "/motors/0", "/inputs", "/inputs/0", "/inputs/0/slot", "/inputs/0/min",
            "/inputs/1/width", "/inputs/1/max",
        ]),
        value in any_json(),
    ) {
        let mut document = json!({"name": "Owl", "channel_offset": 300, "motors": [{"id": "a"}],
            "inputs": [{"name": "a", "slot": 0, "min": 1}, {"name": "b", "slot": 2, "width": 2, "max": 300}]});
        *document.pointer_mut(place).unwrap() = value;
        if let Ok(creature) = creature(document) {
            let figure = creature.figure();
            prop_assert!(figure.declared_slots.unwrap_or(1) <= figure.start.room());
            prop_assert!(figure.joints.windows(2).all(|pair| pair[0].end() == usize::from(pair[1].slot)));
            prop_assert_eq!(Creature::read(&bytes_of(&creature)).unwrap().figure(), figure);
        }
    }
}

#[test]
fn limits_follow_an_input_that_is_renamed_or_widened() {
    let stored =
        with_inputs(json!([{"name": "neck", "slot": 0, "min": 40, "max": 255, "max_speed": 100}])).unwrap();
    let mut update = with_inputs(json!([{"name": "head", "slot": 0, "width": 2}])).unwrap();
    update.inherit(&stored);
    let joint = update.figure().joints[0];
    assert_eq!((joint.min, joint.max, joint.max_speed), (40 * 257, 65_535, 25_700.0));
}

#[test]
fn only_an_animations_frames_and_curves_are_beyond_the_limit_on_values() {
    let read = |keys: &str, item: &str| {
        let list = format!("[{}{item}]", format!("{item},").repeat(limits::VALUES));
        let metadata = r#"{"title": "a", "milliseconds_per_frame": 20}"#;
        json::parse::<Animation>(
            format!(r#"{{"metadata": {metadata}, {}}}"#, keys.replace('*', &list)).as_bytes(),
        )
    };
    assert!(read(r#""tracks": [{"frames" : *}]"#, "\"\"").is_ok());
    assert!(read(r#""joint_tracks": [{"robot_id": "a", "times": [], "positions": *}]"#, "[0]").is_ok());
    assert!(
        refusal(read(r#""tracks": [{"frames": *}]"#, "0")).starts_with("tracks[0].frames[0]: invalid type")
    );
    for keys in
        [r#""tracks": [{"frames": [], "keyframes": *}]"#, r#""tracks": [], "unknown": [{"frames": *}]"#]
    {
        assert!(refusal(read(keys, "\"\"")).contains("the limit is 1000000"), "{keys}");
    }
    let rows =
        read(r#""joint_tracks": [{"times": [], "positions": *}]"#, "[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]");
    assert!(refusal(rows).contains("the limit is 16000000"));
}

#[test]
fn json_with_a_byte_order_mark_reads_and_damaged_text_is_refused_with_its_line() {
    let text = "\u{FEFF}{\"name\": \"Krähe\"}";
    for bytes in [text.into(), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))] {
        assert_eq!(json::parse::<Value>(&bytes).unwrap()["name"], "Krähe");
    }
    assert_eq!(
        refusal(json::parse::<Value>(b"{\n\"Kr\xE4he\": 1}")),
        "line 2 is not UTF-8 text; save the file as UTF-8"
    );
}

#[test]
fn a_refusal_does_not_echo_a_long_value() {
    let refusal = refusal(with_inputs(json!([{"name": "a", "slot": "x".repeat(99_999)}])));
    assert!(refusal.starts_with("inputs[0].slot: ") && refusal.len() < 700, "{refusal}");
}

#[test]
fn the_mouth_is_the_named_input_then_the_beak_and_only_then_the_slot() {
    let mouth = |changes: Value| {
        let mut document = json!({"name": "Owl", "channel_offset": 1, "mouth_slot": 0,
            "inputs": [{"name": "neck", "slot": 0}, {"name": "lip", "slot": 1}, {"name": "Beak", "slot": 2}]});
        document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        creature(document).unwrap().mouth()
    };
    assert_eq!(
        [json!({"mouth_input": "lip"}), json!({}), json!({"inputs": []})].map(mouth),
        [Ok(1), Ok(2), Ok(0)]
    );
    let renamed = json!([{"name": "neck", "slot": 0}, {"name": "chin", "was": "jaw", "slot": 1}]);
    assert_eq!(mouth(json!({"inputs": renamed})), Ok(1));
    assert!(refusal(mouth(json!({"inputs": [], "mouth_slot": null}))).contains("has no mouth"));
}
