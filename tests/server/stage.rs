//! The stage: props, sensors and movers.

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

use crate::timelines::{Baked, pause, try_bake};

fn at([x, y, z]: [i32; 3]) -> Value {
    json!([x, y, z, 0, 0, 0])
}

/// 20 mm each way.
fn cube(name: &str, place: [i32; 3]) -> Value {
    json!({"name": name, "pose": at(place), "shape": {"box": [20, 20, 20]}})
}

/// From x = 0 to 1000, at 100 mm a second.
fn belt() -> Value {
    json!({"name": "belt", "kind": "conveyor", "speed": 100, "zone": {"pose": at([500, 0, 0]), "size": [1000, 100, 100]}})
}

/// Across the belt. A cube that comes from x = 100 breaks it in the tick at 1 s.
fn eye() -> Value {
    json!({"name": "eye", "beam": {"from": [209, -100, 0], "to": [209, 100, 0]}})
}

/// A `parol6` is added, well clear of the belt.
fn with_stage(stage: Value) -> Server {
    let server = Server::start();
    let arm = json!({"name": "arm", "model": "parol6", "base": at([0, 1000, 0]), "link": {"kind": "sim"}});
    server.post("/robot", arm).ok();
    server.post("/scene", merged(json!({"name": "set"}), stage)).ok();
    server
}

fn order(mover: &str, command: &str) -> Value {
    json!({"mover": {"name": mover, "command": command}})
}

fn send(step: &str, mover: &str, goal: Value) -> Value {
    json!({"name": step, "do": [{"mover": {"name": mover, "command": "move_to", "value": goal}}]})
}

fn feed() -> Value {
    json!({"name": "feed", "do": [order("belt", "start")], "until": {"rising": "eye"}})
}

#[track_caller]
fn bake(server: &Server, steps: Value) -> Baked<'_> {
    Baked::new(server, json!({"name": "act", "steps": steps}), json!({}))
}

#[track_caller]
fn assert_place(baked: &Baked, prop: &str, time: f64, place: [f64; 3]) {
    assert_near(&baked.record(&format!("object_pose?name={prop}&t={time}"))["position"], &place, 1e-3);
}

#[test]
fn a_conveyor_brings_a_prop_to_a_beam_and_an_arm_carries_it_off() {
    let stage = json!({"props": [cube("hat", [100, 0, 0])], "sensors": [eye()], "movers": [belt()]});
    let server = with_stage(stage).end(SIGTERM).start();
    let turn =
        json!({"move_j": {"robot": "arm", "angles": [-90, 0, 0, 0, 0, 0], "rel": true, "duration": 2}});
    let steps = json!([
        feed(),
        {"name": "carry", "do": [order("belt", "stop"), {"attach": {"prop": "hat", "robot": "arm"}}, turn]},
        {"name": "drop", "do": [{"detach": "hat"}], "until": {"elapsed": 0.5}}]);
    let baked = bake(&server, steps);
    assert_eq!(baked.spans(), json!([["feed", 0.0, 1.0], ["carry", 1.0, 3.0], ["drop", 3.0, 3.5]]));
    let (eye, belt) = (baked.record("signal/eye"), baked.record("signal/belt"));
    assert_eq!((&eye["kind"], &eye["rising_edges"]), (&json!("sensor"), &json!([1.0])));
    assert_eq!((&belt["kind"], &belt["high_spans"]), (&json!("device"), &json!([[0.0, 1.0]])));
    assert_place(&baked, "hat", 0.51, [151.0, 0.0, 0.0]);
    // A quarter turn about the arm's base.
    assert_place(&baked, "hat", 3.5, [-1000.0, 800.0, 0.0]);
    assert_eq!(baked.member("settled_at?name=hat"), 3.0);
    let grasp = &baked.member("grasp_report")[0];
    let found = ["object", "robot", "start", "end", "held_to_end"].map(|key| &grasp[key]);
    assert_eq!(json!(found), json!(["hat", "arm", 1.0, 3.0, false]));
}

#[test]
fn a_scenario_moves_a_prop_or_jams_a_sensor() {
    let server =
        with_stage(json!({"props": [cube("hat", [100, 0, 0])], "sensors": [eye()], "movers": [belt()]}));
    let scenarios = json!({"near": {"poses": {"hat": at([150, 0, 0])}}, "blind": {"stuck": {"eye": false}}});
    let sequence = json!({"name": "act", "steps": [feed()], "scenarios": scenarios});
    assert_eq!(Baked::new(&server, sequence.clone(), json!({"scenario": "near"})).summary["duration"], 0.5);
    try_bake(&server, sequence, json!({"scenario": "blind", "max_duration": 3})).refused(
        422,
        "unfinished",
        "eye is stuck at false",
    );
}

#[test]
fn a_live_sensor_is_a_signal_that_cannot_be_set() {
    let server =
        with_stage(json!({"props": [cube("hat", [100, 0, 0])], "sensors": [eye()], "movers": [belt()]}));
    server.post("/sequence", json!({"name": "act", "steps": [feed()]})).ok();
    let mut console = server.console();
    server.post("/sequence/act/start", json!({})).ok();
    assert_eq!(console.hears("signal", "eye"), json!({"name": "eye", "value": true}));
    console.hears("sequence-status", "finished");
    let signals = server.get("/signal").ok();
    let eye = json!({"name": "eye", "kind": "sensor", "value": true});
    assert!(signals["items"].as_array().unwrap().contains(&eye), "{signals}");
    let answer = server.send("PUT", "/signal/eye", r#"{"value": false}"#);
    assert!((400..500).contains(&answer.code) && answer.text().contains("eye"), "{}", answer.text());
}

#[test]
fn an_obstacle_stalls_a_prop_on_a_conveyor() {
    let server = with_stage(
        json!({"props": [cube("hat", [100, 0, 0])], "movers": [merged(belt(), json!({"running": true}))]}),
    );
    server.post("/obstacle", cube("gate", [221, 0, 0])).ok();
    let baked = bake(&server, json!([pause("run", 2.0)]));
    assert_eq!(
        baked.member("conveyor_stalls"),
        json!([{"object": "hat", "device": "belt", "start": 1.0, "end": 2.0}])
    );
    assert_place(&baked, "hat", 2.0, [200.0, 0.0, 0.0]);
}

#[test]
fn a_linear_axis_carries_a_robot_into_a_zone() {
    let rail = json!({"name": "rail", "kind": "axis", "direction": [2, 0, 0], "range": [0, 1000], "speed": 500,
        "stops": {"far": 1000}, "carries": ["arm"]});
    let bay = json!({"name": "bay", "zone": {"pose": at([1000, 1000, 0]), "size": [400, 400, 400]}, "watch": ["arm"]});
    let server = with_stage(json!({"movers": [rail], "sensors": [bay]}));
    let baked = bake(&server, json!([send("out", "rail", json!("far")), send("back", "rail", json!(500))]));
    assert_eq!(baked.spans(), json!([["out", 0.0, 2.0], ["back", 2.0, 3.0]]));
    assert_near(&baked.member("base_pose?t=0.5")["position"], &[250.0, 1000.0, 0.0], 1e-6);
    assert_eq!(baked.record("signal/rail%2Ffar")["high_spans"], json!([[2.0, 2.02]]));
    let inside = [1.0, 2.0, 3.0].map(|time| baked.record(&format!("signal/bay?t={time}"))["value_at"].take());
    assert_eq!(inside, [false, true, false]);

    for (goal, words) in [(json!("near"), "the valid names are far"), (json!(1001), "step \"out\"")] {
        let sequence = json!({"name": "wrong", "steps": [send("out", "rail", goal)]});
        try_bake(&server, sequence, json!({})).refused(400, "invalid", words);
    }
}

#[test]
fn a_turntable_and_a_vehicle_carry_props() {
    let table = json!({"name": "table", "kind": "turntable", "pose": at([500, 0, 0]), "speed": 90, "carries": ["cake"]});
    let cart = json!({"name": "cart", "kind": "vehicle", "path": [[0, 0, 0], [300, 0, 0], [300, -200, 0]], "speed": 250,
        "stops": {"wings": 2}, "carries": ["trunk"]});
    let props = [cube("cake", [600, 0, 0]), cube("trunk", [0, 0, 50])];
    let server = with_stage(json!({"props": props, "movers": [table, cart]}));
    let baked =
        bake(&server, json!([send("turn", "table", json!(90)), send("leave", "cart", json!("wings"))]));
    assert_eq!(baked.spans(), json!([["turn", 0.0, 1.0], ["leave", 1.0, 3.0]]));
    assert_near(
        &baked.record("object_pose?name=cake&t=1")["pose"],
        &[500.0, 100.0, 0.0, 0.0, 0.0, 90.0],
        1e-6,
    );
    assert_place(&baked, "trunk", 2.0, [250.0, 0.0, 50.0]);
    assert_place(&baked, "trunk", 3.0, [300.0, -200.0, 50.0]);
    assert_eq!(baked.member("vehicle_airborne?name=cart"), 2.0);
    assert_eq!(baked.member("base_pose?t=1"), Value::Null);
}

#[test]
fn a_source_puts_props_out_and_a_sink_returns_them_to_its_pool() {
    let chute = json!({"name": "chute", "kind": "source", "pose": at([100, 0, 0]), "speed": 0.5, "running": true, "carries": ["ball"]});
    let bin =
        json!({"name": "bin", "kind": "sink", "zone": {"pose": at([249, 0, 0]), "size": [100, 100, 100]}});
    let movers = [merged(belt(), json!({"running": true})), chute, bin];
    let server = with_stage(json!({"props": [cube("ball", [0, 0, 0])], "movers": movers}));
    let baked = bake(&server, json!([pause("run", 3.5)]));
    let seen = [0.5, 1.5, 2.5, 3.5].map(|time| baked.member(&format!("object_visible?name=ball&t={time}")));
    assert_eq!(seen, [true, false, true, false]);
    assert_place(&baked, "ball", 2.52, [150.0, 0.0, 0.0]);
}

#[test]
fn the_least_clearance_is_found_and_held_to_an_expectation() {
    let rail = json!({"name": "rail", "kind": "axis", "direction": [1, 0, 0], "range": [0, 1000], "speed": 500, "carries": ["arm"]});
    let server = with_stage(json!({"props": [cube("tray", [500, 1000, 2000])], "movers": [rail]}));
    server.post("/obstacle", cube("lantern", [500, 1000, 2050])).ok();
    let grip = json!({"name": "grip", "do": [{"attach": {"prop": "tray", "robot": "arm"}}]});
    let poses = json!({"low": {"poses": {"tray": at([0, 1000, 2000])}}, "high": {"poses": {"tray": at([0, 1000, 2040])}}});
    let sequence = json!({"name": "act", "steps": [grip, send("pass", "rail", json!(1000))], "scenarios": poses,
        "expect": [{"min_clearance": 25}]});
    for (scenario, distance, pair, unmet) in
        [("low", 30.0, Value::Null, 0), ("high", 0.0, json!(["tray", "lantern"]), 1)]
    {
        let baked = Baked::new(&server, sequence.clone(), json!({"scenario": scenario}));
        let clearance = baked.record("min_clearance");
        assert_near(&json!([clearance["distance"], clearance["t"]]), &[distance, 0.96], 0.011);
        assert_eq!((&clearance["pair"], baked.summary["unmet"].as_array().unwrap().len()), (&pair, unmet));
    }
}

#[test]
fn clearances_cover_a_carried_prop_after_the_last_step() {
    let server = with_stage(json!({"props": [cube("hat", [0, 3000, 0])]}));
    server.post("/obstacle", cube("post", [2000, 970, 0])).ok();
    let turn =
        json!({"move_j": {"robot": "arm", "angles": [-90, 0, 0, 0, 0, 0], "rel": true, "duration": 2}});
    let actions = json!([{"attach": {"prop": "hat", "robot": "arm"}}, turn]);
    let baked = bake(&server, json!([{"name": "carry", "do": actions, "until": "immediately"}]));
    assert_eq!([&baked.summary["duration"], &baked.summary["run_out"]], [0.0, 2.0]);
    assert_near(&json!([baked.record("min_clearance?dt=5")["distance"]]), &[10.0], 1e-6);
}

#[test]
fn limits_and_clearances_cover_the_offset_or_weave_of_the_last_step() {
    let server = Server::start();
    let ball = json!({"link": 6, "from": [0, 0, 100], "to": [0, 0, 100], "radius": 10});
    server
        .post("/robot", json!({"name": "arm", "model": "ur5e", "collision": [ball], "link": {"kind": "sim"}}))
        .ok();
    let tool = numbers(&server.runtime_of("arm")["pose"]);
    let wall = json!({"name": "wall", "pose": [tool[0], tool[1] + 40.0, tool[2], 0, 0, 0], "shape": {"box": [900, 20, 900]}});
    server.post("/obstacle", wall).ok();
    let shifted = |change: Value| {
        let action =
            json!({"path_offset": merged(json!({"robot": "arm", "enabled": true, "type": 1}), change)});
        json!({"name": "act", "steps": [{"name": "shift", "do": [action]}], "expect": [{"no_limit_hit": true}]})
    };
    let weave = |amplitude| json!({"weave": {"shape": "sine", "frequency": 0.2, "amplitude": amplitude}, "alpha": 0.02});
    let offset = |y| json!({"offset": [0, y, 0, 0, 0, 0], "alpha": 0.002});
    for change in [weave(10), offset(10)] {
        let baked = Baked::new(&server, shifted(change), json!({}));
        assert_near(&json!([baked.record("min_clearance")["distance"]]), &[10.0], 0.1);
    }
    for change in [weave(30), offset(30)] {
        try_bake(&server, shifted(change), json!({})).refused(422, "collision", "wall");
    }
    let clipped = Baked::new(
        &server,
        shifted(merged(weave(4), json!({"offset": [0, 4, 0, 0, 0, 0], "max_offset": [5, 30]}))),
        json!({}),
    );
    assert!(clipped.member("joint_report").to_string().contains("max_offset"));
    assert_eq!(clipped.summary["unmet"].as_array().unwrap().len(), 1);
}

#[test]
fn a_planned_move_is_checked_against_the_obstacles() {
    let server = with_stage(json!({}));
    let plate = json!({"name": "plate", "pose": at([250, 1000, 300]), "shape": {"box": [200, 1, 200]}});
    server.post("/obstacle", plate).ok();
    let swing = json!({"move_j": {"robot": "arm", "angles": [-180, 0, 0, 0, 0, 0], "rel": true}});
    let sequence = json!({"name": "act", "steps": [{"name": "swing", "do": [swing]}]});
    try_bake(&server, sequence, json!({})).refused(422, "collision", "step \"swing\"");
}

#[test]
fn a_broken_piece_fails_only_what_uses_it() {
    let bay = merged(eye(), json!({"name": "bay", "watch": ["arm"]}));
    let rail = json!({"name": "rail", "kind": "axis", "direction": [1, 0, 0], "range": [0, 9], "speed": 1,
        "stops": {"far": 9}, "carries": ["hat", "arm"]});
    let props = [cube("cup", [0, 500, 0]), cube("Cup", [0, 600, 0])];
    let server =
        with_stage(json!({"props": [cube("hat", [100, 0, 0])], "sensors": [eye()], "movers": [belt()]}));
    server.post("/scene", json!({"name": "dock", "props": props, "sensors": [bay], "movers": [rail]})).ok();
    server
        .post("/trigger", json!({"name": "door", "on": {"rising": "bay"}, "do": [{"set": {"fog": true}}]}))
        .ok();
    server.send("DELETE", "/robot/arm?force=true", "").ok();

    assert_eq!(server.fire("door"), json!(null));
    assert_eq!(bake(&server, json!([feed()])).spans(), json!([["feed", 0.0, 1.0]]));
    server.post("/sequence/act/start", json!({})).ok();
    let signals = server.get("/signal").ok()["items"].take();
    assert_eq!(
        Vec::from_iter(signals.as_array().unwrap().iter().map(|it| &it["name"])),
        ["fog", "eye", "belt"]
    );

    let missing = "of scene \"dock\" is left out: there is no prop or robot \"arm\"";
    let (warnings, findings) =
        (server.status()["warnings"].take(), server.get("/doctor").ok()["items"].take());
    for (step, cause) in [
        (json!({"until": {"rising": "bay"}}), format!("the sensor \"bay\" {missing}")),
        (json!({"until": {"signal": "rail/far"}}), format!("the mover \"rail\" {missing}")),
        (json!({"do": [order("rail", "start")]}), format!("the mover \"rail\" {missing}")),
        (json!({"do": [{"detach": "cup"}]}), "is left out: a prop is named \"cup\" in \"dock\"".into()),
    ] {
        let sequence = json!({"name": "user", "steps": [merged(json!({"name": "use"}), step)]});
        try_bake(&server, sequence, json!({})).refused(400, "invalid", &cause);
        server.post("/sequence/user/start", json!({})).refused(400, "invalid", &cause);
        let tells = |text: &Value| text.as_str().unwrap().contains(&cause);
        assert!(warnings.as_array().unwrap().iter().any(tells), "{warnings}");
        let mut findings = findings.as_array().unwrap().iter();
        assert!(
            findings.any(|finding| finding["check"] == "scenes" && tells(&finding["message"])),
            "{cause}"
        );
    }
}

#[test]
fn an_arm_of_unknown_shape_makes_no_motion_by_an_obstacle_until_it_has_capsules() {
    let urdf = r#"<robot><link name="boom"><collision><geometry><mesh filename="a.stl"/></geometry></collision></link>
        <joint name="turn" type="continuous"><parent link="foot"/><child link="boom"/></joint></robot>"#;
    let (server, arm) = (Server::start(), json!({"name": "arm", "urdf": urdf, "link": {"kind": "sim"}}));
    server.post("/robot", arm.clone()).ok();
    server.post("/obstacle", cube("far", [9000, 0, 0])).ok();
    let track = json!({"robot_id": "arm", "times": [0, 1], "positions": [[0], [1]]});
    server.post("/animation", merged(animation("nod", &[]), json!({"joint_tracks": [track]}))).ok();
    let server = server.end(SIGTERM).start();

    let (offset, cause) = (json!({"enabled": true}), "the shape of arm's link \"boom\" is unknown");
    let doing = |action| json!({"name": "act", "steps": [{"name": "go", "do": [action]}]});
    let ramp = doing(json!({"ramp": {"figure": "arm", "targets": {"turn": 1}, "duration": 1}}));
    for answer in [
        server.post("/robot/arm/move_j", json!({"angles": [1]})),
        server.post("/robot/arm/home", json!({})),
        server.send("PUT", "/robot/arm/path_offset", offset.to_string()),
        server.post("/animation/play", json!({"animation_id": "nod"})),
        try_bake(&server, doing(json!({"path_offset": merged(offset, json!({"robot": "arm"}))})), json!({})),
        try_bake(&server, ramp.clone(), json!({})),
        server.post("/sequence/act/start", json!({})),
    ] {
        answer.refused(422, "collision", cause);
    }
    assert!(server.run(&["export", "show"]).status.success());
    let checked = menagerie().arg("check").arg(server.setup.path("show")).output().unwrap();
    assert!(String::from_utf8_lossy(&[checked.stdout, checked.stderr].concat()).contains(cause));
    let runtime = server.runtime_of("arm");
    assert_eq!((&runtime["joints"], &runtime["ready"]), (&json!([0.0]), &json!(false)));
    let own = runtime["problem"].clone();
    let findings = server.get("/doctor").ok()["items"].take();
    let of_the_arm =
        findings.as_array().unwrap().iter().filter(|it| it["check"] == "shapes" || it["check"] == "robots");
    assert_eq!(Vec::from_iter(of_the_arm.map(|it| &it["message"])), [&own]);
    server.post("/scene", json!({"name": "set", "sensors": [merged(eye(), json!({"watch": ["arm"]}))]})).ok();
    let warnings = server.status()["warnings"].take();
    assert_eq!(
        warnings.as_array().unwrap().iter().filter(|it| it.as_str().unwrap().contains(cause)).count(),
        4
    );
    server
        .get(&bake(&server, json!([pause("stand", 0.1)])).route("/min_clearance"))
        .refused(400, "invalid", cause);

    let capsule = json!({"link": 1, "from": [0, 0, 0], "to": [500, 0, 0], "radius": 90});
    server.post("/robot", merged(arm, json!({"collision": [capsule]}))).ok();
    assert_eq!(Baked::new(&server, ramp, json!({})).record("min_clearance")["distance"], 8400.0);
    server.post("/robot/arm/move_j", json!({"angles": [1]})).ok();
}
