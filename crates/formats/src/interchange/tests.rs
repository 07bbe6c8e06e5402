//! Recognition, options, Blender and Bottango, and the figures that all the readers' tests use.

use menagerie_model::{Creature, Document, Fixture};
use menagerie_testing::{bytes_of, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

/// Owl has a neck and a jaw that rests shut. Ox has a 16-bit head, a gap and a relay. Blob declares no inputs.
/// Trap has a valve that is on at 0.
pub fn find(name: &str) -> Result<Layout, Invalid> {
    let creature = |name: &str, channel: u16, inputs: Value| {
        let document = json!({"id": name, "name": name, "channel_offset": channel, "inputs": inputs});
        Ok(Layout::from(&Creature::read(&bytes_of(&document))?))
    };
    match name.to_lowercase().as_str() {
        "owl" => {
            creature("Owl", 1, json!([{"name": "neck", "slot": 0}, {"name": "jaw", "slot": 1, "rest": 0}]))
        }
        "ox" => creature(
            "Ox",
            11,
            json!([{"name": "head", "slot": 0, "width": 2, "max": 60000}, {"name": "=bell", "slot": 3, "step": true, "rest": 0}]),
        ),
        "trap" => creature("Trap", 31, json!([{"name": "valve", "slot": 0, "step": true, "rest": 255}])),
        "blob" => creature("Blob", 21, json!([])),
        "lamp" => {
            let lamp = json!({"name": "Lamp", "type": "light", "channel_offset": 2, "channels": [{"offset": 0, "name": "grün_wash"}]});
            Ok(Layout::from(&Fixture::read(&bytes_of(&lamp))?))
        }
        _ => Err(Invalid::new(format!("no {name}"))),
    }
}

/// `options` are parted by spaces.
pub fn import_all(file: impl AsRef<[u8]>, options: &str) -> Result<Vec<Clip>, Invalid> {
    let pairs = options.split_whitespace().map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let options = Options::from_pairs(pairs.map(|(key, value)| (key.into(), value.into())))?;
    Ok(read(file.as_ref(), &options, &find, None, |_| {})?.1)
}

#[track_caller]
pub fn import(file: impl AsRef<[u8]>, options: &str) -> Clip {
    import_all(file, options).unwrap().remove(0)
}

#[track_caller]
pub fn assert_refused(file: impl AsRef<[u8]>, options: &str, words: &str) {
    let error = import_all(file, options).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

/// One slot of the first track, in every frame.
pub fn slot(clip: &Clip, slot: usize) -> Vec<u8> {
    clip.tracks[0].frames.iter().map(|frame| frame[slot]).collect()
}

fn blender(fps: u32, frames: usize, key: &str, positions: Value) -> String {
    json!({"description": "Blender Servo Animation Positions", "fps": fps, "frames": frames, key: positions})
        .to_string()
}

fn controller(name: &str, setup: &str, animations: &[(&str, &str)]) -> Value {
    let part = |(name, commands): &(&str, &str)| json!({"Animation Name": name, "Animation Commands": commands, "Animation Loop Commands": "sC,3,1000,0,0,0,0,0,0,0"});
    json!({"Controller Name": name, "Setup": {"Controller Setup Commands": setup},
        "Animations": animations.iter().map(part).collect::<Vec<_>>()})
}

fn bottango(setup: &str, commands: &str) -> String {
    json!([controller("head", setup, &[("nod", commands)])]).to_string()
}

const PIN_3: &str = "rSVPin,3,1000,2000,3000,1200\n";

#[test]
fn show_files_and_cues_are_not_taken_for_other_tools() {
    for file in [r#"{"tracks": []}"#, "[\n\"t\",\"a\"]", "0.00\tX\n0.05\tA\n", "time\n1\n", ""] {
        assert_eq!(Format::of(file.as_bytes()), None, "{file}");
    }
    assert_eq!(Format::of(b"FSEQ notes\ntime,neck\n"), Some(Format::Csv));
    assert_refused(b"PK\x03\x04[Content_Types].xml", "", "save the sheet as CSV");
}

#[test]
fn bad_options_are_named() {
    for (options, words) in [
        ("dryrun", "there is no option \"dryrun\""),
        ("map=Owl", "expected CREATURE=CHANNEL"),
        ("map=Owl=0", "the channel: 0 is out of range"),
        ("servo=3=neck:5:5", "must differ"),
        ("servo=3=neck:nan:5", "\"nan\" is not a number"),
        ("zeros=hold", "--zeros is not for Bottango files"),
        ("", "add --creature NAME, to say whose servos these are: head/3"),
        ("creature=owl servo=4=neck", "the valid names are head/3"),
        ("creature=owl servo=3=tail", "Owl: there is no input \"tail\""),
        ("creature=owl servo=3=neck servo=head/3=NECK", "neck is given two servos"),
    ] {
        assert_refused(bottango(PIN_3, ""), options, words);
    }
}

#[test]
fn both_blender_layouts_give_the_same_and_left_out_values_hold() {
    let old = blender(
        25,
        4,
        "servos",
        json!({"10": {"positions": [300, 300, 300, 600]}, "2": {"positions": [150, 150, 375, 375]}}),
    );
    let new = blender(25, 4, "positions", json!([{"2": 150}, {}, {"2": 375, "10": 300}, {"10": 600}]));
    let clip = import(&new, "creature=owl");
    assert_eq!(
        (clip.period_ms, slot(&clip, 0), slot(&clip, 1)),
        (40, vec![0, 0, 128, 128], vec![85, 85, 85, 255])
    );
    assert!(clip.warnings[0].contains("taken as PWM ticks"));
    assert_eq!(import(format!("\u{FEFF}{old}\r\n"), "creature=owl"), clip);
}

#[test]
fn thirty_frames_a_second_are_on_time_after_ten_minutes() {
    let positions: Vec<_> = (0..18_000).map(|frame| if frame == 17_970 { 180 } else { 0 }).collect();
    let file = blender(30, 18_000, "servos", json!({"0": {"positions": positions}}));
    let peak =
        |clip: &Clip| slot(clip, 0).iter().enumerate().max_by_key(|(_, value)| **value).unwrap().0 * 20;
    let clip = import(&file, "creature=owl");
    assert_eq!((clip.period_ms, clip.tracks[0].frames.len(), peak(&clip)), (20, 30_000, 599_000));
    assert_eq!(peak(&import(&file, "creature=owl fps=29.97")), 599_600);
}

#[test]
fn a_given_range_may_reverse_and_cut_off_and_other_inputs_rest() {
    let file = blender(50, 3, "positions", json!([{"0": 0, "1": 7}, {"0": 4000}, {"0": 9000}]));
    let clip = import(&file, "creature=owl servo=0=jaw:5000:0");
    assert_eq!((slot(&clip, 0), slot(&clip, 1)), (vec![128; 3], vec![255, 51, 0]));
    assert_eq!(
        clip.warnings,
        [
            "servo 0 spans 0 to 9000, and is cut off outside 5000 to 0",
            "these servos drive no input of Owl: 1"
        ]
    );
    assert_refused(&file, "creature=owl", "give its ends with --servo 0=neck:MIN:MAX");
}

#[test]
fn a_blender_file_that_contradicts_itself_is_refused() {
    assert_refused(
        blender(30, 3, "positions", json!([{"0": 1}])),
        "",
        "servo 0 has 1 positions, but `frames` is 3",
    );
    assert_refused(blender(0, 1, "positions", json!([{"0": 1}])), "", "fps: 0 is out of range");
    assert_refused(blender(30, 1, "positions", json!([{}])), "", "no servo");
    assert_refused(blender(30, 1, "positions", json!([{"0": "x"}])), "", "line 1 column");
}

#[test]
fn a_curve_is_solved_for_its_time_and_held_around() {
    // At a parameter of 1/2 this one is at 40 + 60 ms, and at half of its height.
    let clip = import(
        bottango(PIN_3, "sC,3,40,480,0,0,0,8192,-480,0,h99\r\nsC,3,600,0,4096,0,0,4096,0,0"),
        "creature=owl",
    );
    let neck = slot(&clip, 0);
    assert_eq!((&neck[..3], neck[5], &neck[26..]), (&[51, 51, 0][..], 128, &[255, 255, 255, 255, 128][..]));
}

#[test]
fn bottangos_curves_become_keys_unless_they_are_cut_off() {
    let file = bottango(PIN_3, "sC,3,100,400,0,100,0,8192,-200,-2048\nsC,3,500,100,8192,25,0,4096,-25,0");
    assert_eq!(
        json!(import(&file, "creature=owl").tracks[0].keys),
        json!({"neck": [
            {"at": 0, "value": 51, "ease": "step"},
            {"at": 0.1, "value": 0, "ease": [0.25, 0, 0.5, 0.75]},
            {"at": 0.5, "value": 255, "ease": [0.25, 0, 0.75, 1]},
            {"at": 0.6, "value": 127.5, "ease": "step"},
        ]})
    );
    let cut = import(&file, "creature=owl servo=3=neck:1000:1500");
    assert!(!cut.tracks[0].has_keys() && cut.warnings[1].ends_with("cut off or too many: neck"));
    assert_eq!(import(&file, "creature=blob").warnings, [""; 0]);
}

#[test]
fn batches_give_the_same_as_single_commands() {
    let setup = "rSVI2C,64,2,1000,2000,3000,1500\nrECOnOff,eye,5,0";
    let single =
        "sC,642,0,100,0,25,0,8192,-25,0\nsC,642,100,100,8192,25,0,0,-25,0\nsCO,eye,40,1\nsCO,eye,80,0";
    let batch = "sSY,sC,642,0,100,0,25,0,8192,-25,0;sC,642,100,100,8192,25,0,0,-25,0;*sCO,eye,40,1;eye,80,0;";
    let clip = import(bottango(setup, batch), "creature=owl");
    assert_eq!(slot(&clip, 1)[..5], [0, 0, 255, 255, 0]);
    assert_eq!(import(bottango(setup, single), "creature=owl"), clip);
}

#[test]
fn a_reversed_motor_stays_reversed_and_an_old_scale_is_pointed_out() {
    let file = bottango("rSVPin,3,2000,1000,3000,2000", "sC,3,0,20,0,5,0,1000,-5,0");
    assert_eq!(slot(&import(&file, "creature=owl scale=1000"), 0), [255, 0]);
    assert!(import(&file, "creature=owl").warnings[0].contains("--scale 1000"));
}

#[test]
fn animations_are_joined_over_controllers_by_name() {
    let left = controller("left", PIN_3, &[("a", "sCI,3,8192\nsCT,horn,0"), ("b", "")]);
    let file =
        json!([left, controller("right", PIN_3, &[("b", "sCI,3,0"), ("a", "sCI,3,4096")])]).to_string();
    let clips = import_all(&file, "creature=owl").unwrap();
    let poses: Vec<_> =
        clips.iter().map(|clip| (clip.name.as_deref().unwrap(), clip.tracks[0].frames.held_at(0))).collect();
    assert_eq!(poses, [("a", &[255, 128][..]), ("b", &[51, 0])]);
    assert_eq!(clips[0].warnings, ["triggers, colours and sounds are left out: left/horn"]);
    let looped = slot(&import(&file, "creature=owl animation=A with_loop"), 0);
    assert_eq!(looped[49..], [255, 0]);
    assert_refused(&file, "creature=owl title=x", "choose one with --animation NAME: a, b");
    assert_refused(&file, "creature=owl servo=3=neck", "use left/3, right/3");
}

#[test]
fn a_bad_command_is_refused_with_its_place() {
    for (commands, words) in [
        ("\nsC,3,0,100", "\"nod\" on \"head\": line 2: sC needs 9 fields, but has 3"),
        ("sCI,4,0", "line 1: the setup registers no motor \"4\""),
        ("sCO,3,999999999,1", "the end: 999999999 is out of range"),
    ] {
        assert_refused(bottango(PIN_3, commands), "creature=owl", words);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn truncated_json_is_refused(share in 0.0..1.0_f64) {
        for file in [bottango(PIN_3, "sCI,3,1"), blender(30, 2, "positions", json!([{"0": 1}, {}]))] {
            let cut = &file[..(share * file.len() as f64) as usize];
            prop_assert!(import_all(cut, "creature=owl").is_err());
        }
    }

    /// The import checks its keys against the curves, so it is enough that it keeps them.
    #[test]
    fn curves_that_overlap_jump_or_return_are_keys_too(
        curves in prop::collection::vec((0..8_u32, 0..4_u32, [2..5_i32, 2..5], [-1..2_i32, -1..2]), 1..8),
    ) {
        let command = |(start, length, [from, to], [up, down]): (u32, u32, [i32; 2], [i32; 2])| {
            let (start, length, handle) = (start * 70, length * 70, length * 20);
            format!("sC,3,{start},{length},{from}000,{handle},{},{to}000,-{handle},{}\n", up * 1500, down * 1500)
        };
        let file = bottango(PIN_3, &String::from_iter(curves.into_iter().map(command)));
        for options in ["creature=owl", "creature=ox", "creature=trap"] {
            prop_assert!(import(&file, options).tracks[0].has_keys(), "{options}");
        }
    }

    #[test]
    fn an_eased_curve_never_turns_back_and_arrives(duration in 1..2000_u32, ease_in in 0.0..1.0_f64, ease_out in 0.0..1.0_f64) {
        let [dx0, dx1] = [ease_in, -ease_out].map(|share| share * f64::from(duration));
        let neck = slot(&import(bottango(PIN_3, &format!("sC,3,0,{duration},0,{dx0},0,8192,{dx1},0")), "creature=owl"), 0);
        prop_assert!(neck.is_sorted() && neck.last() == Some(&255));
    }
}
