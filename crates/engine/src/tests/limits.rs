//! Ranges, speed limits, wide joints and `step` joints.

use menagerie_testing::seeded;
use proptest::prelude::*;

use super::*;

fn with_joint(mut input: Value, handover_ms: u32) -> Arc<Figure> {
    (input["name"], input["slot"]) = (json!("joint"), json!(0));
    creature("owl", 1, json!({"inputs": [input], "handover_ms": handover_ms}))
}

#[test]
fn the_range_binds_streams_and_animations_alike() {
    let mut engine = Engine::with([with_joint(json!({"min": 20, "max": 200}), 0)]);
    engine.start(once(cue(20, &[("owl", ramp([0, 100, 255]))])));
    assert_eq!(engine.watch(1, 3), [20, 100, 200]);
    engine.send("owl", &[3]);
    assert_eq!(engine.next(1, 1), [20]);
}

#[test]
fn a_speed_limited_joint_still_reaches_the_last_pose() {
    let mut engine = Engine::with([with_joint(json!({"max_speed": 500, "rest": 0}), 0)]);
    engine.start(once(cue(20, &[("owl", ramp([35]))])));
    assert_eq!(engine.watch(1, 5), [10, 20, 30, 35, 35]);
}

#[test]
fn a_speed_under_one_value_a_tick_still_moves() {
    let mut engine = Engine::with([with_joint(json!({"max_speed": 10, "rest": 0}), 0)]);
    engine.start(looped(cue(20, &[("owl", ramp([255]))])));
    assert_eq!(engine.watch(1, 100).last(), Some(&20));
}

#[test]
fn a_wide_joint_is_one_value_with_the_high_byte_first() {
    let mut engine = Engine::with([with_joint(json!({"width": 2}), 0)]);
    assert_eq!(engine.next(1, 2), [128, 0]);
    engine.start(once(cue(40, &[("owl", vec![vec![0, 254], vec![1, 2]])])));
    assert_eq!([engine.next(1, 2), engine.next(1, 2), engine.next(1, 2)], [[0, 254], [1, 0], [1, 2]]);
    engine.send("owl", &[9]);
    assert_eq!(engine.next(1, 2), [1, 2], "half a value moves nothing");
}

#[test]
fn a_step_joint_is_never_blended() {
    let mut engine = Engine::with([with_joint(json!({"step": true, "rest": 0, "max_speed": 50}), 200)]);
    engine.start(once(cue(40, &[("owl", ramp([200, 10]))])));
    assert_eq!(engine.watch(1, 4), [200, 200, 10, 10]);
}

#[test]
fn fault_11_a_one_frame_pulse_survives_a_late_tick() {
    let mut engine = Engine::with([with_joint(json!({"step": true, "rest": 0}), 0)]);
    engine.start(once(cue(20, &[("owl", ramp([0, 255, 0, 0, 0]))])));
    engine.step(1);
    engine.step(3);
    assert_eq!((engine.slots_on(1, 1, 1), engine.next(1, 1)), (vec![255], vec![0]));
}

#[test]
fn fault_11_a_pulse_is_stretched_for_a_slower_wire() {
    let mut engine = Engine::new(Config { shortest_pulse: 3, ..Config::default() });
    engine.cast(with_joint(json!({"step": true, "rest": 0}), 0));
    engine.start(once(cue(20, &[("owl", ramp([0, 255, 0, 0, 0, 0]))])));
    assert_eq!(engine.watch(1, 6), [0, 255, 255, 255, 0, 0]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_sequence_of_commands_gets_round_the_limits(
        commands in prop::collection::vec((0..9_u8, any::<u8>(), 1..9_u64), 1..60),
        handover_ms in 0..300_u32,
    ) {
        let mut engine = Engine::with([with_joint(json!({"min": 40, "max": 210, "max_speed": 400}), handover_ms)]);
        let (mut wire, mut session) = (vec![128], SessionId::nil());
        for (command, value, elapsed) in commands {
            let play = Play { speed: speed(elapsed as f64 / 2.0), ..looped(cue(30, &[("owl", ramp([value, !value, 0]))])) };
            let seek = Adjustment { position_ms: Some(value.into()), ..Adjustment::default() };
            let _refusal = match command {
                0 | 1 => engine.stream(ConsoleId(command.into()), &id("owl"), universe(1), &[value]).err(),
                2 | 3 => engine.play(&play, NOW).map(|()| session = play.session).err(),
                4 => engine.adjust(session, seek).err(),
                5 => engine.end(session).err(),
                6 => { engine.stop(None); None }
                _ => { engine.reset(None, NOW).unwrap(); None }
            };
            engine.step(elapsed);
            wire.extend(engine.slots_on(1, 1, 1));
            wire.extend(engine.watch(1, 3));
        }
        prop_assert!(wire.iter().all(|value| (40..=210).contains(value)), "{wire:?}");
        prop_assert!(largest_step(&wire) <= 8, "{wire:?}");
    }
}
