//! The frame thread must not wait for the allocator.

use menagerie_model::{Frames, Scene};
use menagerie_motion::World;

use super::one_arm::{OneArm, gimbal};
use super::sequences::{script, turn_neck};
use super::*;

#[test]
fn a_steady_tick_allocates_nothing_with_every_kind_of_source_running() {
    let patterns =
        json!([{"id": "p", "name": "glow", "values": [{"channel": "red", "value": 200}], "fade_in_ms": 60}]);
    let bindings =
        json!([{"creature_id": "rat", "pattern_id": "p", "on_reason": "playlist", "on_state": "running"}]);
    let mut engine = Engine::with([
        creature("owl", 1, json!({"handover_ms": 200})),
        creature("rat", 5, json!({})),
        creature("bare", 20, json!({"inputs": [], "universe": null})),
        fixture(json!({"patterns": patterns, "bindings": bindings})),
        fixture(
            json!({"name": "valve", "channel_offset": 201, "channels": [{"offset": 0, "name": "air", "signal": "hiss"}]}),
        ),
    ]);
    let clips = |name| [9, 14].map(|length| (with_sound(cue(20, &[(name, ramp(0..length))]), 300), 1));
    engine.start_playlist(universe(1), &clip_list(Mode::Weighted, 100, clips("rat")), 1, NOW).unwrap();
    engine.set_idle(&id("rat"), Some((universe(1), &clip_list(Mode::Shuffle, 0, clips("rat")))), 2);
    engine.start(looped(cue(33, &[("owl", ramp(0..50))])));
    engine.start(once(cue(20, &[("owl", ramp(0..50))])));
    engine.play_sound(&music(500), NOW).unwrap();
    engine.set_signal("hiss", None, true).unwrap();
    engine.set_live(&lamp(), &[(1, 9)], 4000, NOW).unwrap();
    let (bare, track) =
        (id("bare"), TakeTrack::new(id("bare"), universe(1), None, Frames::with_room(999, 3)));
    engine.record(&mut Some(Take::new(SessionId::nil(), vec![track], None, 999)), NOW).unwrap();

    let (mut handed_back, mut sounds) = (Vec::with_capacity(9999), 0);
    let mut tick = || {
        engine.stream(CONSOLE, &bare, universe(1), &[1, 2, 3]).unwrap();
        engine.step(1);
        sounds += engine.sounds().count();
        handed_back.extend(engine.events().drain(..));
    };
    tick();
    let allocations = allocation_counter::measure(|| (0..500).for_each(|_| tick()));
    assert_eq!((allocations.count_total, allocations.count_current), (0, 0));
    assert!(handed_back.len() > 100 && sounds > 1000 && engine.slots_on(1, 201, 1) == [255]);
}

#[test]
fn nor_does_it_with_planned_moves_a_weave_and_an_overlay() {
    let mut rig = OneArm::new(menagerie_testing::mechanism(json!({"model": "ur10e"})));
    let waves = json!([{"input": "neck", "shape": "noise", "frequency": 1, "amplitude": 9}]);
    rig.engine.cast(creature("owl", 1, json!({"overlay": {"waves": waves, "alpha": 0.2}})));
    for shift in [[0, 90, 0, 0, 0, 0], [0, 0, 90, 0, 0, 0]] {
        rig.queue("move_l", json!({"pose": shift, "rel": true, "speed": 0.02, "r": 10})).unwrap();
    }
    rig.offset(json!({"enabled": true, "weave": {"shape": "sine", "frequency": 0.5, "amplitude": 3}}));
    let allocations = allocation_counter::measure(|| (0..300).for_each(|_| rig.engine.step(1)));
    assert_eq!((allocations.count_total, allocations.count_current), (0, 0));
    assert!(rig.view().offset.enabled && rig.view().queue.running == 1);
}

#[test]
fn nor_does_it_with_an_arm_that_changes_hands() {
    let rig = OneArm::new(gimbal(json!({})));
    let cue = rig.linked(super::player::file(0, true, &[(0, 0.0), (500, 20.0), (900, 5.0)]));
    let mut rig = rig.playing(cue);
    rig.engine.start(once(rig.cue(&[(0.0, [10.0, 0.0]), (1.0, [40.0, 20.0])])));
    let mut handed_back = Vec::with_capacity(999);
    let allocations = allocation_counter::measure(|| {
        for _ in 0..400 {
            rig.engine.step(1);
            handed_back.extend(rig.engine.events().drain(..));
        }
    });
    assert_eq!((allocations.count_total, allocations.count_current), (0, 0));
    assert_eq!(rig.view().held_by, HeldBy::MotionPlayer);
}

#[test]
fn nor_does_it_with_a_sequence_that_plays_ramps_moves_and_watches_a_sensor() {
    let OneArm { mut engine, arm, profile, .. } =
        OneArm::new(menagerie_testing::mechanism(json!({"model": "ur10e"})));
    engine.cast(creature("rat", 5, json!({})));
    let scene = json!({"name": "bar",
        "props": [{"name": "cup", "pose": [0, 0, 3000, 0, 0, 0], "shape": {"box": [40, 40, 60]}}],
        "sensors": [{"name": "eye", "beam": {"from": [200, -50, 3000], "to": [200, 50, 3000]}}],
        "movers": [{"name": "rail", "kind": "axis", "direction": [1, 0, 0], "range": [0, 900], "speed": 100, "running": true}]});
    let scene = Scene::read(&bytes_of(&scene)).unwrap();
    let scenery = Scenery {
        robots: vec![Rider { it: arm.clone(), rides: None }],
        props: vec![Rider { it: scene.props[0].clone(), rides: Some(0) }],
        sensors: vec![Watcher { sensor: scene.sensors[0].clone(), props: vec![0], robots: vec![0] }],
        movers: scene.movers.clone(),
    };
    let turn = menagerie_testing::planned(
        "move_j",
        json!({"angles": [30, 0, 0, 0, 0, 0], "rel": true, "duration": 8}),
    );
    let world = Arc::new(World::new(5.0, [&arm], []));
    let mut list = MoveList { robot: arm.clone(), moves: vec![turn], profile, world, foreseen: Vec::new() };
    list.foreseen = vec![list.plan(&arm.home).unwrap()];
    let play = Op::Play {
        cue: cue(20, &[("rat", ramp(0..50))]),
        speed: Speed::NORMAL,
        looping: true,
        rotation: None,
    };
    let show = script("show", [vec![play, turn_neck(228.0, 8.0), Op::Moves(list)]]);
    engine.start_sequences(&[Arc::new(show)], &Arc::new(scenery), None, NOW).unwrap();
    engine.step(1);

    let mut handed_back = Vec::with_capacity(999);
    let allocations = allocation_counter::measure(|| {
        for _ in 0..200 {
            engine.step(1);
            handed_back.extend(engine.events().drain(..));
        }
    });
    assert_eq!((allocations.count_total, allocations.count_current), (0, 0));
    let edges =
        handed_back.iter().filter(|event| matches!(event, Event::Signal { name, .. } if &**name == "eye"));
    assert_eq!((edges.count(), engine.sequences().len()), (2, 1));
    assert_eq!(engine.slots_on(1, 1, 1), [178]);
    assert_eq!(engine.watch(5, 3), [1, 2, 3]);
    let turned = engine.positions().next().unwrap()[0] - arm.home[0];
    assert!((10.0..20.0).contains(&turned), "{turned}");
}
