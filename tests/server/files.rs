//! Files as people have them, from `tests/files`, through `import` and lip sync.

use std::fs;

use menagerie_harness::*;
use menagerie_testing::sample;

use crate::command_line::{complaint, printed};

const COMPOSED: &str = "Caf\u{E9}";
const DECOMPOSED: &str = "Cafe\u{301}";

fn put(server: &Server, name: &str, bytes: &[u8]) {
    let path = server.setup.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Runs `import` with the words of `line`. Those that name samples are copied there first.
fn run(server: &Server, line: &str) -> std::process::Output {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    for name in line.split(' ').filter(|name| samples.join(name).is_file()) {
        put(server, name, &sample(name));
    }
    server.run(&Vec::from_iter(["import"].into_iter().chain(line.split(' '))))
}

#[track_caller]
fn import(server: &Server, line: &str) -> String {
    printed(run(server, line))
}

fn stage() -> Server {
    let server = Server::start();
    import(&server, "owl.json skull.json arm.json");
    server
}

fn stored(server: &Server, title: &str) -> Value {
    server.get(&format!("/animation/{title}")).ok()
}

fn sound_of(server: &Server, title: &str) -> Value {
    stored(server, title)["metadata"]["sound_file"].clone()
}

/// On which frames the mouth is more than half open, and what the answer says.
fn lips(server: &Server, creature: &str, file: &str, more: Value) -> (Vec<usize>, Value) {
    let request = merged(json!({"sound_file": file, "creature_id": creature}), more);
    let made = server.post("/animation/from-sound", request).ok();
    let frames = frames_of(&made["tracks"][0]);
    let is_open = |frame: &usize| frames[*frame].last().is_some_and(|mouth| *mouth > 128);
    ((0..frames.len()).filter(is_open).collect(), made["runtime"].clone())
}

#[test]
fn a_trajectory_is_matched_by_its_headings_whatever_surrounds_them() {
    let server = stage();
    let first_pose = |title| stored(&server, title)["joint_tracks"][0]["positions"][0].clone();
    let said = import(&server, "unit-headings.csv time-heading.csv title-row.csv --robot Arm --units deg");
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(first_pose("unit-headings"), json!([-20.0, -90.0, 180.0, 0.0, 0.0, 180.0]));
    for title in ["time-heading", "title-row"] {
        assert_eq!(first_pose(title), json!([90.0, -90.0, 180.0, 0.0, 0.0, 180.0]));
    }

    let try_file = |text: &str| {
        put(&server, "own.csv", text.as_bytes());
        run(&server, "own.csv --robot Arm --units rad")
    };
    let said = printed(try_file("t,J2,J1,J3,J4,J5,J6\ns,°,deg,deg,,rad,-\n0,-90,20,180,0,0,0"));
    assert!(said.contains("\"J1 (deg)\" is read in its own unit"), "{said}");
    assert_eq!(first_pose("own"), json!([20.0, -90.0, 180.0, 0.0, 0.0, 0.0]));
    assert!(printed(try_file("t,row,J1,J2,J3,J4,J5,J6\n0,1,0,-1,3,0,0,3")).contains("left out: row"));
    let said = printed(try_file("t,step,J1,J2,J3,J4,J5,J6,step\n0,1,0,0,0,0,0,0,\n1,grab,0,0,0,0,0,0,slow"));
    assert!(said.contains("left out: step, step"), "{said}");
    assert_eq!(first_pose("own"), json!(vec![0.0; 6]));
    assert!(complaint(try_file("t,J1,J2,J3,J4,J5,J6,note\n0,up,0,0,0,0,0,a")).contains("line 2: J1: \"up\""));
    assert!(printed(try_file("t,a,b,note,c,d,e,f\n0,0,-1,go,3,0,0,3")).contains("left out: note"));
    assert!(printed(try_file("t,a,b,c,d,e,f\n0,0,-1,3,0,0,3")).contains("taken in order"));
    assert!(complaint(try_file("t,J2,J1,c,d,e,f\n0,0,0,0,0,0,0")).contains("head the columns J1, J2"));
    assert!(complaint(try_file("t,J1 [rad/s],J2,J3,J4,J5,J6\n0,0,0,0,0,0,0")).contains("use deg or rad"));
}

#[test]
fn a_sheets_units_and_bottangos_escapes_are_read() {
    let server = stage();
    import(&server, "percent-row.csv bottango-escaped.json --creature Owl");
    let frames = frames_of(&stored(&server, "percent-row")["tracks"][0]);
    assert_eq!([&frames[0], &frames[50]], [&[128, 0], &[255, 255]]);
    let frames = frames_of(&stored(&server, "peck")["tracks"][0]);
    assert_eq!((frames.len(), &frames[0], &frames[50]), (51, &vec![128, 0], &vec![249, 255]));

    let refusal = complaint(run(&server, "fractions.csv --creature Owl"));
    assert!(refusal.contains("looks like 0 to 1") && refusal.contains("\"neck (0-1)\""), "{refusal}");
}

#[test]
fn a_motion_file_with_an_empty_column_is_skipped() {
    let fault = menagerie_formats::motion_file::read(&sample("motion/1_empty-column.csv")).unwrap_err();
    assert!(fault.line == Some(1) && fault.reason.contains("column 2 is empty"), "{fault:?}");
}

#[test]
fn every_format_is_imported_followed_and_previewed() {
    let server = stage();
    for name in ["memo.m4a", "memo.opus", "memo.aiff", "beeps/video.mp4", "size-zero.wav", "rf64.wav"] {
        import(&server, name);
        let name = name.trim_start_matches("beeps/");
        let (open, _) = lips(&server, "Owl", name, json!({"title": name}));
        assert_eq!(open, Vec::from_iter(18..28), "{name}");
    }
    import(&server, "mp3-inside.wav");
    assert_eq!(server.get("/sound/mp3/mp3-inside.mp3").bytes[0], 0xFF);
}

#[test]
fn a_sound_that_would_play_in_part_is_refused_or_announced() {
    let (server, half) = (stage(), &sample("line.wav")[..8044]);
    server.upload("half.wav", half).refused(400, "invalid", "cut short at 0.5 of its 1.0 s; export it again");
    put(&server, "half.wav", half);
    assert!(complaint(run(&server, "half.wav")).contains("error: half.wav: it is cut short"));
    put(&server, "data/sounds/half.wav", half);
    let check = menagerie().arg("check").arg(server.setup.path("data/sounds")).output().unwrap();
    assert!(complaint(check).contains("cut short"));
    let mut console = server.console();
    server.post("/sound/play", json!({"file_name": "half.wav"})).ok();
    console.hears("notice", "half.wav plays only in part");
    import(&server, "video.fseq --map Owl=1 --sound half.wav");
    let told = "does not run as stored: half.wav plays only in part";
    eventually("it is a problem", || server.get("/problem").text().contains(told));
}

#[test]
fn cues_in_a_text_file_are_followed_and_a_transcript_is_not() {
    let server = stage();
    import(&server, "line.wav");
    server.upload("line.txt", b"10 o'clock\nand all is well").ok();
    let (_, said) = lips(&server, "Owl", "line.wav", json!({"title": "loud"}));
    assert_eq!(said["followed"], "the loudness of line.wav");

    fs::remove_file(server.setup.path("line.wav")).unwrap();
    import(&server, "line.txt");
    let (open, said) = lips(&server, "Owl", "line.wav", json!({}));
    assert_eq!(open, Vec::from_iter(18..28));
    assert_eq!(said, json!({"followed": "the cues in line.txt", "warnings": []}));
    let listed = &server.get("/sound").ok()["items"][0];
    assert_eq!((&listed["lipsync"], &listed["transcript"]), (&json!("line.txt"), &json!("")));

    server.upload("line.txt", b"0\tX\n0.4\tQ").refused(400, "invalid", "line 2");
    server.upload("line.txt", b"0\tX\n9\tX").ok();
    let warnings = lips(&server, "Owl", "line.wav", json!({"title": "stale"})).1["warnings"].to_string();
    assert!(warnings.contains("lasts 9.0 s") && warnings.contains("never opens"), "{warnings}");
}

#[test]
fn a_channel_is_chosen_for_the_mouth() {
    let server = stage();
    import(&server, "beep-track.wav");
    let follow = |more| lips(&server, "Skull", "beep-track.wav", more);
    assert!(follow(json!({})).1["warnings"].to_string().contains("never closes; if the voice is on one"));
    let (open, said) = follow(json!({"channel": 2, "title": "jaw"}));
    assert_eq!(open, Vec::from_iter(18..28));
    assert_eq!(said, json!({"followed": "the loudness of channel 2 of beep-track.wav", "warnings": []}));
    let request = json!({"sound_file": "beep-track.wav", "creature_id": "Skull", "channel": 3});
    server.post("/animation/from-sound", request).refused(400, "invalid", "channel in beep-track.wav");
}

#[test]
fn a_dry_run_gives_the_lip_sync_alone_and_stores_nothing() {
    let server = stage();
    import(&server, "percent-row.csv --creature Owl --title memo");
    import(&server, "memo.aiff");
    let before = stored(&server, "memo");
    for title in ["memo", "new"] {
        let (open, _) = lips(&server, "Owl", "memo.aiff", json!({"dry_run": true, "title": title}));
        assert_eq!(open, Vec::from_iter(18..28));
    }
    assert_eq!((stored(&server, "memo"), &server.get("/animation").ok()["count"]), (before, &json!(1)));
}

#[test]
fn a_folder_loses_no_file_in_silence() {
    let server = stage();
    for (name, source) in [("hello.wav", "line.wav"), ("memo.m4a", "memo.m4a"), ("a.fseq", "video.fseq")] {
        put(&server, &format!("folder/{name}"), &sample(source));
    }
    put(&server, "folder/song.wma", b"0&");
    let said = import(&server, "folder");
    for words in ["sound memo.m4a", "a.fseq is passed over", "song.wma is passed over"] {
        assert!(said.contains(words), "{said}");
    }
    put(&server, "folder/more/Hello.wav", &sample("rf64.wav"));
    assert!(complaint(run(&server, "folder")).contains("folder/hello.wav has the same name"));
    assert_eq!(server.get("/sound/hello.wav").bytes, sample("line.wav"));
}

#[test]
fn an_animation_gets_its_sound() {
    let server = stage();
    let has_sound = |line: &str, title: &str, sound: &str| {
        let said = import(&server, &format!("{line} --map Owl=1"));
        assert!(!said.contains("no sound") && said.contains(&format!("  sound {sound}")), "{said}");
        assert!(line.contains("--dry-run") || sound_of(&server, title) == sound, "{line}");
    };
    has_sound("video.fseq clip.mp3 --dry-run", "video", "clip.mp3");
    has_sound("video.fseq clip.mp3", "video", "clip.mp3");
    has_sound("video.fseq --title stored", "stored", "clip.mp3");
    has_sound("video.fseq line.wav", "video", "line.wav");
    has_sound("video.fseq clip.mp3 --sound memo.opus", "video", "memo.opus");
    has_sound("no-sound-name.fseq clip.mp3", "no-sound-name", "clip.mp3");

    put(&server, "no-sound-name.wav", &sample("line.wav"));
    has_sound(
        "video.fseq no-sound-name.fseq clip.mp3 no-sound-name.wav",
        "no-sound-name",
        "no-sound-name.wav",
    );
    assert_eq!(sound_of(&server, "video"), "clip.mp3");
    assert!(import(&server, "video.fseq --map Owl=1 --sound lost.wav").contains("no sound \"lost.wav\""));
}

#[test]
fn a_sounds_name_matches_in_either_unicode_form() {
    let server = stage();
    put(&server, &format!("{COMPOSED}.mp3"), &sample("clip.mp3"));
    import(&server, &format!("{COMPOSED}.mp3"));
    assert!(!import(&server, "accent.fseq --map Owl=1").contains("no sound"));
    assert_eq!(sound_of(&server, "accent"), format!("{COMPOSED}.mp3"));
    server.post("/sound/play", json!({"file_name": format!("{DECOMPOSED}.mp3")})).ok();
    server.upload("Cafe%CC%81.mp3", &sample("joined.mp3")).ok();
    assert_eq!(server.get("/sound").ok()["count"], 1);
    assert_eq!(server.get("/sound/Caf%C3%A9.mp3").bytes, sample("joined.mp3"));
}

#[test]
fn another_programs_file_is_told_what_to_import_instead() {
    let server = stage();
    for (name, file, words) in [
        ("dance.xsq", &sample("dance.xsq")[..], "xLights sequence"),
        ("line.xml", b"<?xml version=\"1.0\"?>\n<rhubarbResult/>", "-f json"),
        ("show.xsqz", b"PK\x03\x04dance.xsq", "zipped show"),
        ("sheet.xlsx", b"PK\x03\x04[Content_Types].xml", "save the sheet as CSV"),
        ("page.json", b"\n<!DOCTYPE html>", "web page"),
        ("song.wma", b"0&\xB2u\x8E", "a sound's name ends in .wav"),
    ] {
        put(&server, name, file);
        assert!(complaint(run(&server, name)).contains(words), "{name}");
        server.send("POST", "/import?creature=Owl&file=a", file).refused(400, "invalid", words);
    }
}
