//! What a sequence's steps, branches and scenarios do, as a bake shows it.

use std::fs;

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

use crate::bake_command::{failure, offline};
use crate::command_line::printed;
use crate::timelines::{Baked, greet, pause, try_bake, with_greet};

fn fork() -> Value {
    let arm = |when, name| json!({"when": when, "steps": [pause(name, 0.1)]});
    let arms = [
        arm(json!({"signal": "a"}), "first"),
        arm(json!({"signal": "b"}), "second"),
        arm(json!({"elapsed": 5}), "late"),
    ];
    json!({"name": "fork", "signals": {"a": false, "b": false}, "steps": [{"name": "which", "select": arms}],
        "scenarios": {
            "both": {"signals": {"a": true, "b": true}},
            "jammed": {"stuck": {"a": false}, "events": [{"at": 0.2, "set": {"a": true}}, {"at": 0.4, "set": {"b": true}}]}}})
}

#[test]
fn select_waits_and_takes_the_first_arm_that_holds() {
    let server = Server::start();
    for (scenario, arm, name, at, end) in
        [("both", 0, "first", 0.0, 0.1), ("jammed", 1, "second", 0.4, 0.5), ("baseline", 2, "late", 5.0, 5.1)]
    {
        let baked = Baked::new(&server, fork(), json!({"scenario": scenario}));
        assert_eq!(baked.summary["branches"], json!([{"sequence": "fork", "step": "which", "arm": arm}]));
        assert_eq!(baked.spans(), json!([["which", 0.0, at], [name, at, end]]));
    }
}

#[test]
fn a_set_of_bakes_reports_failures_and_untaken_arms() {
    let server = Server::start();
    server.post("/sequence", fork()).ok();
    let set = server.post("/sequence/fork/bake_set", json!({})).ok();
    let names: Vec<_> = set["timelines"].as_array().unwrap().iter().map(|baked| &baked["scenario"]).collect();
    assert_eq!(names, ["both", "jammed"]);
    assert_eq!(set["failures"], json!([]));
    assert_eq!(set["untaken"], json!([{"sequence": "fork", "step": "which", "arm": 2}]));

    let options = json!({"scenarios": ["baseline", "both"], "max_duration": 1});
    let set = server.post("/sequence/fork/bake_set", options).ok();
    assert_eq!([&set["failures"][0]["scenario"], &set["timelines"][0]["scenario"]], ["baseline", "both"]);
    assert!(set["failures"][0]["error"].to_string().contains("a to be true"), "{set}");
    assert_eq!(set["untaken"].as_array().unwrap().len(), 2);
}

/// Its first step turns the gimbal by `first`, and an arm that is never taken turns it by `spare` more.
fn turns(first: i32, spare: i32, scenarios: Value) -> Value {
    let turn = |name, by| json!({"name": name, "do": [{"move_j": {"robot": "gimbal", "angles": [by, 0], "rel": true}}]});
    let arms = json!([{"when": {"signal": "never"}, "steps": [turn("spare", spare)]}, {"when": "otherwise", "steps": []}]);
    json!({"name": "turns", "signals": {"never": false}, "scenarios": scenarios,
        "steps": [turn("first", first), {"name": "which", "select": arms}]})
}

#[test]
fn a_set_of_bakes_fails_on_a_move_that_no_scenario_takes_and_no_start_allows() {
    let server = Server::start();
    server.post("/robot", gimbal(json!({}))).ok();
    let failures = |sequence| {
        server.post("/sequence", sequence).ok();
        server.post("/sequence/turns/bake_set", json!({})).ok()["failures"].as_array().unwrap().clone()
    };
    let from = |pan: i32| json!({"joints": {"gimbal": [pan, 0]}});
    // The range ends at 100. Only the last of these starts leaves room for both turns.
    let many = (1..=12).map(|place| (format!("start {place:02}"), from(-5 * place))).collect();
    assert_eq!(failures(turns(60, 98, many)), [Value::Null; 0]);
    assert_eq!(failures(turns(120, 30, json!({"left": from(-60)}))), [Value::Null; 0]);

    let met = failures(turns(120, 0, json!({})));
    assert!(met.len() == 1 && met[0]["scenario"] == "baseline", "{met:?}");
    for sequence in [turns(120, 50, json!({"left": from(-60)})), turns(60, 60, json!({}))] {
        let unmet = failures(sequence);
        assert!(unmet.len() == 1 && unmet[0]["scenario"].is_null(), "{unmet:?}");
        assert!(unmet[0]["error"].as_str().unwrap().contains("step \"spare\""), "{unmet:?}");
    }
    server.post("/sequence/turns/start", json!({})).refused(422, "joint_limit", "step \"spare\"");
    printed(server.run(&["export", "show"]));
    let said = failure(offline(&server.end(SIGTERM), &["bake", "show", "turns"]));
    assert!(said.contains("a live start: sequence \"turns\", step \"spare\""), "{said}");
}

#[test]
fn choose_follows_its_weights_and_its_seed() {
    let server = Server::start();
    let arms = [3, 0, 1].map(|weight| json!({"weight": weight, "steps": [pause("act", 0.02)]}));
    let dice = json!({"name": "dice", "seed": 7, "repeat": 400, "steps": [{"name": "roll", "choose": arms}],
        "scenarios": {"same": {"seed": 7}, "other": {"seed": 8}}});
    let taken = |scenario| Baked::new(&server, dice.clone(), json!({"scenario": scenario})).arms();
    let arms = taken("baseline");
    let counts = [0, 1, 2].map(|arm| arms.iter().filter(|taken| **taken == arm).count());
    assert!(arms.len() == 400 && (270..330).contains(&counts[0]) && counts[1] == 0, "{counts:?}");
    assert_eq!(taken("same"), arms);
    assert_ne!(taken("other"), arms);
}

#[test]
fn repeats_nest_and_an_endless_one_is_cut_at_max_duration() {
    let server = Server::start();
    let steps = json!([{"name": "laps", "repeat": 2, "steps": [pause("tick", 0.1)]}, pause("tock", 0.3)]);
    let clock = |repeat| json!({"name": "clock", "repeat": repeat, "steps": steps});
    assert_eq!(
        Baked::new(&server, clock(json!(2)), json!({})).spans(),
        json!([
            ["tick", 0.0, 0.1],
            ["tick", 0.1, 0.2],
            ["tock", 0.2, 0.5],
            ["tick", 0.5, 0.6],
            ["tick", 0.6, 0.7],
            ["tock", 0.7, 1.0]
        ])
    );
    let endless = Baked::new(&server, clock(json!(true)), json!({"max_duration": 10.3}));
    assert_eq!(
        (&endless.summary["duration"], &endless.spans()[62]),
        (&json!(10.3), &json!(["tock", 10.2, 10.3]))
    );
    assert!(endless.summary["waiting"].to_string().contains("tock"));

    let spin =
        try_bake(&server, json!({"name": "spin", "repeat": true, "steps": [{"name": "idle"}]}), json!({}));
    assert!(spin.code >= 400 && spin.text().contains("a repeat must wait"), "{}", spin.text());
}

#[test]
fn sequences_baked_together_share_their_signals() {
    let server = with_greet();
    let knock = json!({"name": "knock", "do": [{"set": {"guest": true}}], "until": {"falling": "fog"}});
    server.post("/sequence", json!({"name": "door", "steps": [pause("walk", 0.5), knock]})).ok();
    let baked = Baked::of(&server, "/sequence/door", json!({"with": ["greet"]}));
    assert_eq!(baked.summary["sequences"], json!(["door", "greet"]));
    // The door is scanned first, so it sees what `greet` has set a tick later.
    assert_eq!(
        baked.spans(),
        json!([
            ["door/walk", 0.0, 0.5],
            ["greet/wait", 0.0, 0.5],
            ["door/knock", 0.5, 2.52],
            ["greet/wave", 0.5, 2.5],
            ["greet/settle", 2.5, 3.0]
        ])
    );
    let rival = json!({"name": "rival", "steps": [{"name": "puff", "do": [{"set": {"fog": true}}]}]});
    let answer = try_bake(&server, rival, json!({"with": ["greet"]}));
    assert!(answer.code >= 400 && answer.text().contains("would both command"), "{}", answer.text());
}

#[test]
fn a_scenario_sets_a_signal_that_only_a_fixture_follows_but_not_a_sensor() {
    let server = Server::start();
    let channels = json!([{"offset": 0, "name": "red", "signal": "eye"}, {"offset": 1, "name": "fog", "signal": "haze", "on": 180}]);
    server.post("/fixture", fixture(json!({"channels": channels}))).ok();
    let eye = json!({"name": "eye", "beam": {"from": [0, 0, 0], "to": [1, 0, 0]}});
    server.post("/scene", json!({"name": "porch", "sensors": [eye]})).ok();
    let still = json!({"name": "still", "steps": [pause("wait", 0.08)], "scenarios": {
        "misty": {"signals": {"haze": true}, "events": [{"at": 0.04, "set": {"Haze": false}}]},
        "seen": {"signals": {"eye": true}}}});
    let frames = Baked::new(&server, still.clone(), json!({"scenario": "misty"})).frames("1");
    assert_eq!(frames.iter().map(|frame| frame[101]).collect::<Vec<_>>(), [180, 180, 0, 0, 0]);
    try_bake(&server, still, json!({"scenario": "seen"})).refused(400, "invalid", "the valid names are haze");
}

#[test]
fn a_bake_that_would_wait_for_ever_names_what_it_waits_for() {
    let server = with_greet();
    server.post("/sequence/greet/bake", json!({"max_duration": 2})).refused(
        422,
        "unfinished",
        "after 2 s, step \"wait\" of \"greet\" waits for a rising edge of guest",
    );
    let jammed = merged(greet(), json!({"scenarios": {"jammed": {"stuck": {"guest": true}}}}));
    try_bake(&server, jammed, json!({"scenario": "jammed"})).refused(
        422,
        "unfinished",
        "guest is stuck at true",
    );
    server.post("/sequence/greet/bake", json!({"scenario": "rain"})).refused(
        400,
        "invalid",
        "baseline, jammed",
    );
}

#[test]
fn a_mistake_names_its_step_and_the_valid_names() {
    let server = with_greet();
    server.post("/robot", gimbal(json!({}))).ok();
    server.post("/fixture", fixture(json!({}))).ok();
    let doing = |action| json!({"do": [action]});
    let ramp_of =
        |figure, targets| doing(json!({"ramp": {"figure": figure, "targets": targets, "duration": 1}}));
    for (step, words) in [
        (json!({"until": {"rising": "gust"}}), "the valid names are fog, guest"),
        (json!({"until": {"soon": 1}}), "`elapsed`, `signal`, `value`, `rising`"),
        (json!({"until": "done"}), "starts nothing that has an end"),
        (json!({"select": [{"steps": []}]}), "needs `when`"),
        (doing(json!({"dance": {}})), "`play`, `play_one_of`, `sound`"),
        (doing(json!({"play": "waive"})), "the valid names are wave"),
        (doing(json!({"play": {"animation": "wave", "lop": true}})), "lop"),
        (doing(json!({"pattern": {"fixture": "lamp", "pattern": "flash"}})), "the valid names are Glow"),
        (doing(json!({"move_j": {"robot": "crane", "angles": [0, 0]}})), "the valid names are gimbal"),
        (doing(json!({"move_j": {"robot": "gimbal", "angles": [500, 0]}})), "pan"),
        (doing(json!({"detach": "hat"})), "there are none"),
        (ramp_of("owl", json!({"wing": 1})), "the valid names are jaw, neck"),
        (ramp_of("gimbal", json!({"tilt": 101})), "tilt would be at 101.000"),
        (ramp_of("gimbal", json!({"tilt": 1e300})), "tilt would be at 1e300"),
    ] {
        let sequence = json!({"name": "wrong", "steps": [merged(json!({"name": "oops"}), step)]});
        let answer = try_bake(&server, sequence, json!({}));
        let text = answer.text();
        assert!((400..500).contains(&answer.code) && text.contains("oops") && text.contains(words), "{text}");
    }
}

#[test]
fn a_step_waits_for_the_longest_thing_that_it_started() {
    let server = with_greet();
    server.post("/robot", gimbal(json!({}))).ok();
    server.post("/fixture", fixture(json!({}))).ok();
    let ramp_of = |figure, targets, seconds| json!({"ramp": {"figure": figure, "targets": targets, "duration": seconds}});
    let steps = json!([
        {"name": "ramps", "do": [ramp_of("owl", json!({"jaw": 228}), 1), ramp_of("gimbal", json!({"pan": 40}), 2)]},
        {"name": "glow", "do": [{"pattern": {"fixture": "lamp", "pattern": "glow", "stop_after_ms": 400}}]},
        {"name": "hurry", "do": [{"play": {"animation": "wave", "speed": 2}}]}]);
    let baked = Baked::new(&server, json!({"name": "mix", "steps": steps}), json!({}));
    assert_eq!(baked.spans(), json!([["ramps", 0.0, 2.0], ["glow", 2.0, 2.4], ["hurry", 2.4, 3.4]]));
    assert_eq!(baked.member("sample?robot=owl&t=0.5"), json!([128.0, 178.0]));
    assert_near(&baked.member("sample?robot=gimbal&t=1"), &[20.0, 0.0], 1e-6);
    assert_eq!(baked.member("sample?robot=lamp&t=2.2"), json!([200.0, 90.0]));
    assert_eq!(baked.member("robot_busy?robot=owl"), json!([[0.0, 1.0], [2.4, 3.4]]));

    let trajectory = baked.record("export_json?robot=gimbal&dt=1");
    assert_eq!(trajectory["joint_names"], json!(["pan", "tilt"]));
    assert_near(&trajectory["times"], &[0.0, 1.0, 2.0, 3.0, 3.4], 1e-9);
    assert_near(&trajectory["positions"][2], &[40.0, 0.0], 1e-6);
    let csv = server.get(&baked.route("/export_csv?robot=gimbal&dt=1")).text();
    assert!(csv.lines().count() == 6 && csv.lines().next().unwrap().contains("pan"), "{csv}");
}

#[test]
fn a_step_plays_a_sound_or_a_motion_file_and_sets_an_offset_or_an_overlay() {
    let setup = Setup::new(
        "motion_player_enable = true\nmotion_player_path = '.'\nmotion_player_linking = 'link.json'",
    );
    let link =
        json!({"Source": {"Path": "root/MotionPlayer/output"}, "Destination": {"Path": "root/Robots/arm"}});
    fs::write(setup.path("link.json"), json!({"Groups": [{"Links": [link]}]}).to_string()).unwrap();
    fs::write(setup.path("0_swing.csv"), "0 90\n2 80").unwrap();
    let server = setup.start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server.post("/robot", json!({"name": "arm", "model": "parol6", "link": {"kind": "sim"}})).ok();
    server.upload("hoot.wav", &wav(48_000, 1, 0.5, |time, _| tone(440.0, time))).ok();
    let lean = json!([
        {"overlay": {"creature": "owl", "offsets": {"neck": 22}, "alpha": 0.1}},
        {"path_offset": {"robot": "arm", "enabled": true, "alpha": 0.05, "offset": [0, 0, 4, 0, 0, 0]}}]);
    let steps = json!([
        {"name": "hoot", "do": [{"sound": "hoot.wav"}]},
        {"name": "swing", "do": [{"motion_file": 0}]},
        {"name": "lean", "do": lean, "until": {"elapsed": 3}}]);
    let baked = Baked::new(&server, json!({"name": "rest", "steps": steps}), json!({}));
    let [hoot, swing, lean] = [0, 1, 2].map(|step| baked.spans()[step][2].as_f64().unwrap());
    assert!(hoot == 0.6 && (2.6..2.8).contains(&swing), "{}", baked.spans());
    let joints = |time| baked.member(&format!("sample?t={time}"));
    assert_near(&joints(swing - 0.02), &[80.0, -90.0, 180.0, 0.0, 0.0, 180.0], 0.05);
    let height = |time| server.post("/robot/arm/fk", json!({"angles": joints(time)})).ok()["pose"][2].take();
    assert_near(&json!([height(swing - 0.02), height(lean)]), &[334.0, 338.0], 0.01);
    assert_eq!(baked.member(&format!("sample?robot=owl&t={lean}")), json!([150.0, 128.0]));
}

#[test]
fn a_pattern_of_the_first_tick_wins_over_one_that_is_bound_to_idle() {
    let server = with_greet();
    server.post("/creature", creature("owl", 1, json!({"idle_animation_ids": ["wave-id"]}))).ok();
    let pattern = |name, red| json!({"id": name, "name": name, "values": [{"channel": "red", "value": red}]});
    let bindings = json!([{"creature_id": "owl-id", "pattern_id": "dim", "on_reason": "idle"}]);
    let patterns = [pattern("dim", 30), pattern("bright", 250)];
    server.post("/fixture", fixture(json!({"patterns": patterns, "bindings": bindings}))).ok();
    let red = |actions: Value| {
        let steps = [merged(pause("open", 0.08), json!({"do": actions}))];
        let frames = Baked::new(&server, json!({"name": "open", "steps": steps}), json!({})).frames("1");
        frames.iter().map(|frame| frame[100]).collect::<Vec<_>>()
    };
    assert_eq!(red(json!([])), [30; 5]);
    assert_eq!(red(json!([{"pattern": {"fixture": "lamp", "pattern": "bright"}}])), [250; 5]);
}
