//! Sound through a real PulseAudio server, with files from sox and speech from espeak-ng.

use std::fs;
use std::process::Command;
use std::time::Duration;

use menagerie_harness::pulse::{self, Pulse, Recording};
use menagerie_harness::*;

use crate::sounds::mouth;

fn with_pulse(channels: usize, settings: &str) -> (Pulse, Server) {
    let mut setup = Setup::new(settings);
    setup.variables.push(("PULSE_SERVER", pulse::socket_in(setup.folder.path())));
    let (pulse, server) = (Pulse::start(setup.folder.path(), channels), setup.start());
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    await_device(&server);
    (pulse, server)
}

/// A null sink that has had no client has rendered up to 2 s ahead.
fn await_device(server: &Server) {
    eventually("there is a device", || server.status()["sound"]["available"] == true);
    std::thread::sleep(Duration::from_millis(2500));
}

/// Runs a program in the server's folder, and reads the file that it makes.
fn made_by(server: &Server, file: &str, program: &str, arguments: &[&str]) -> Vec<u8> {
    assert!(
        Command::new(program).current_dir(&server.setup.folder).args(arguments).status().unwrap().success()
    );
    fs::read(server.setup.path(file)).unwrap()
}

/// Two seconds in which a click and a flick of the neck come together every half second.
fn store_click_track(server: &Server, file: &str, rate: &str) {
    let clicks = wav(48_000, 1, 2.0, |time, _| if time % 0.5 < 0.01 { tone(2000.0, time) } else { 0.0 });
    fs::write(server.setup.path("source.wav"), clicks).unwrap();
    server.upload(file, &made_by(server, file, "sox", &["source.wav", "-r", rate, file])).ok();
    let mut track =
        animation("clicks", &[("owl", ramp((0..100).map(|frame| if frame % 25 < 5 { 255 } else { 0 })))]);
    track["metadata"]["sound_file"] = json!(file);
    server.post("/animation", track).ok();
}

fn play(server: &Server, options: Value) -> String {
    let answer = server.post("/animation/play", merged(json!({"animation_id": "clicks"}), options)).ok();
    format!("/playback/{}", answer["session_id"].as_str().unwrap())
}

/// For each click, how many milliseconds after the nearest flick on the wire it was heard.
fn offsets_ms(server: &Server, record: impl FnOnce() -> Recording) -> Vec<f64> {
    let wire = server.wire(1);
    let (clicks, mut last) = (record().clicks(), 0);
    let packets = std::iter::from_fn(|| wire.datagram_within(PATIENCE))
        .map(|(bytes, time)| (bytes[126], time.as_secs_f64()));
    let packets = packets.take_while(|(_, time)| *time < clicks.last().expect("nothing was heard") + 0.2);
    let flicks: Vec<_> =
        packets.filter(|(value, _)| std::mem::replace(&mut last, *value) != 255 && *value == 255).collect();
    let offset = |click: &f64| {
        flicks.iter().map(|(_, flick)| 1000.0 * (click - flick)).min_by(|a, b| a.abs().total_cmp(&b.abs()))
    };
    clicks.iter().filter_map(offset).collect()
}

/// The median, so that one stall of a busy machine does not count.
#[track_caller]
fn assert_in_sync(what: &str, mut offsets: Vec<f64>, expected_ms: f64) {
    offsets.sort_by(f64::total_cmp);
    let (median, count) = (offsets[offsets.len() / 2], offsets.len());
    println!(
        "{what}: {count} clicks, {median:+.1} ms after the motion ({:+.1} to {:+.1})",
        offsets[0],
        offsets[count - 1]
    );
    assert!((median - expected_ms).abs() < 20.0, "{offsets:?}");
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs PulseAudio and sox"]
fn clicks_are_heard_with_their_frames_in_every_format() {
    let (pulse, server) = with_pulse(2, "");
    for (file, rate) in [("clicks.wav", "48000"), ("clicks.flac", "96000"), ("clicks.ogg", "22050")] {
        store_click_track(&server, file, rate);
        let offsets = offsets_ms(&server, || pulse.record(2.6, || drop(play(&server, json!({})))));
        assert_eq!(offsets.len(), 4, "the first click is heard too");
        assert_in_sync(file, offsets, 0.0);
        assert_in_sync(
            "  after a seek",
            offsets_ms(&server, || pulse.record(1.6, || drop(play(&server, json!({"start_ms": 840}))))),
            0.0,
        );
    }
    server.upload("clicks.mp3", &server.get("/sound/mp3/clicks.mp3").bytes).ok();
    let mut track = server.get("/animation/clicks").ok();
    track["metadata"]["sound_file"] = json!("clicks.mp3");
    server.post("/animation", track).ok();
    assert_in_sync(
        "clicks.mp3",
        offsets_ms(&server, || pulse.record(1.6, || drop(play(&server, json!({"start_ms": 840}))))),
        0.0,
    );
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs PulseAudio and sox"]
fn sound_follows_a_loop_the_offset_a_pause_and_the_stop() {
    let (pulse, server) = with_pulse(2, "");
    store_click_track(&server, "clicks.wav", "44100");
    let route = play(&server, json!({"loop": true}));
    assert_in_sync("looping", offsets_ms(&server, || pulse.record(5.0, || ())), 0.0);
    let after = |change: &dyn Fn() -> Value| {
        change();
        std::thread::sleep(Duration::from_millis(300));
        pulse.record(1.7, || ())
    };
    assert_in_sync(
        "offset_ms 100",
        offsets_ms(&server, || after(&|| server.patch("/sound/mixer", json!({"offset_ms": 100})).ok())),
        100.0,
    );
    assert!(after(&|| server.patch(&route, json!({"paused": true})).ok()).clicks().is_empty());
    assert_in_sync(
        "resumed",
        offsets_ms(&server, || after(&|| server.patch(&route, json!({"paused": false})).ok())),
        100.0,
    );
    assert!(after(&|| server.post("/stop", json!({})).ok()).clicks().is_empty());
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs PulseAudio and sox"]
fn sound_returns_in_the_right_place_after_the_server_is_killed() {
    let (pulse, server) = with_pulse(2, "");
    store_click_track(&server, "clicks.wav", "48000");
    play(&server, json!({"loop": true}));
    drop(pulse);
    eventually("the loss shows", || server.status()["sound"]["available"] == false);
    [255, 0, 255].into_iter().for_each(|value| drop(server.wire(1).shows(1, &[value])));
    let pulse = Pulse::start(server.setup.folder.path(), 2);
    await_device(&server);
    assert_in_sync("after its return", offsets_ms(&server, || pulse.record(2.0, || ())), 0.0);
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs PulseAudio"]
fn a_voice_reaches_its_own_speaker_over_ducked_music_at_the_set_volume() {
    let (pulse, server) = with_pulse(4, "sound_channel_map = { 2 = 4, 17 = [1, 2] }\nsound_ducking_db = 8");
    server
        .upload(
            "dialogue.wav",
            &wav(
                8000,
                17,
                9.0,
                |time, channel| if matches!(channel, 1 | 16) { tone(300.0, time) } else { 0.0 },
            ),
        )
        .ok();
    let play = || drop(server.post("/sound/play", json!({"file_name": "dialogue.wav"})).ok());
    assert_eq!(pulse.record(1.5, play).last_levels(), [2, 2, 0, 5]);
    assert_eq!(
        pulse.record(1.0, || drop(server.patch("/sound/mixer", json!({"volume": 0.4})).ok())).last_levels(),
        [1, 1, 0, 2]
    );
}

#[test]
#[ignore = "needs espeak-ng and sox"]
fn the_mouth_follows_real_speech_and_another_decoder_reads_our_mp3() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    let words = r#"<speak>Who goes there? <break time="1500ms"/> Speak up, traveller.</speak>"#;
    server
        .upload("line.wav", &made_by(&server, "line.wav", "espeak-ng", &["-m", "-w", "line.wav", words]))
        .ok();
    fs::write(server.setup.path("line.mp3"), server.get("/sound/mp3/line.mp3").bytes).unwrap();
    server.upload("again.wav", &made_by(&server, "again.wav", "sox", &["line.mp3", "again.wav"])).ok();
    for file in ["line.wav", "again.wav"] {
        let mouth = mouth(&server, file);
        let longest_pause = mouth.split(|value| *value > 0).map(<[u8]>::len).max().unwrap();
        let syllables = mouth.windows(2).filter(|pair| pair[0] < 128 && pair[1] >= 128).count();
        assert!((70..120).contains(&longest_pause) && (5..=12).contains(&syllables), "{file}: {mouth:?}");
        assert!(mouth.iter().any(|value| *value > 245) && mouth.last() == Some(&0));
    }
}
