//! The latched stop, and poses across a restart.

use super::*;

#[test]
fn a_stop_freezes_mid_fade_and_refuses_everything_until_the_reset() {
    let mut engine = Engine::with([creature("owl", 1, json!({"handover_ms": 200}))]);
    engine.start(looped(cue(20, &[("owl", ramp([228]))])));
    assert_eq!(engine.watch(1, 5).last(), Some(&178));
    engine.stop(None);
    assert_eq!(engine.play(&once(cue(20, &[("owl", ramp([0]))])), NOW), Err(Refusal::Stopped));
    assert_eq!(engine.stream(CONSOLE, &id("owl"), universe(1), &[0]), Err(Refusal::Stopped));
    assert_eq!((engine.watch(1, 3), engine.census()), (vec![178; 3], Census::default()));
    engine.reset(None, NOW).unwrap();
    assert_eq!(engine.watch(1, 3), [178; 3], "a reset moves nothing by itself");
    engine.send("owl", &[0]);
    assert_eq!(engine.watch(1, 10).last(), Some(&0));
}

#[test]
fn a_frame_staged_before_the_stop_is_dropped() {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.send("owl", &[0]);
    engine.stop(None);
    engine.reset(None, NOW).unwrap();
    assert_eq!(engine.next(1, 1), [128]);
}

#[test]
fn an_edit_moves_nothing_while_stopped() {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.stop(None);
    engine.cast(creature(
        "owl",
        1,
        json!({"handover_ms": 80, "inputs": [{"name": "neck", "slot": 0, "max": 48}]}),
    ));
    assert_eq!(engine.watch(1, 2), [128, 128]);
    engine.reset(None, NOW).unwrap();
    assert_eq!(engine.watch(1, 4), [116, 88, 61, 48]);
}

fn restarted(stopped: bool) -> Engine {
    let inputs = json!([{"name": "neck", "slot": 0}, {"name": "lift", "slot": 2, "width": 2}]);
    let owl = creature("owl", 1, json!({"inputs": inputs, "universe": null}));
    let mut before = Engine::with([owl.clone()]);
    before.send("owl", &[250, 3, 1, 2]);
    before.step(1);

    let mut after = Engine::new(Config::default());
    after.cast(owl);
    if stopped {
        after.stop(None);
    }
    before.poses().iter().for_each(|pose| after.restore(pose));
    after
}

#[test]
fn a_start_goes_on_from_the_saved_pose_and_eases_to_rest() {
    let mut engine = restarted(false);
    let wire = engine.watch(1, 50);
    assert_eq!(wire[0], 250);
    assert!(largest_step(&wire) <= 4, "{wire:?}");
    assert_eq!(engine.next(1, 4), [128, 3, 128, 0]);
}

#[test]
fn a_stopped_start_holds_the_saved_pose() {
    let mut engine = restarted(true);
    engine.watch(1, 60);
    assert_eq!(engine.next(1, 4), [250, 3, 1, 2]);
}

#[test]
fn one_creature_is_stopped_while_the_others_play_on() {
    let mut engine = Engine::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    engine.start(looped(cue(20, &[("owl", ramp(0..99)), ("bat", ramp(0..99))])));
    engine.start(looped(cue(20, &[("owl", ramp([200]))])));
    engine.step(1);
    engine.stop(Some(&id("owl")));
    assert_eq!((engine.next(1, 3), engine.census().playbacks), (vec![200, 128, 1], 1));
    let refusal = Err(Refusal::FigureStopped(id("owl")));
    assert_eq!(engine.play(&once(cue(20, &[("owl", ramp([0]))])), NOW), refusal);
    assert_eq!(engine.stream(CONSOLE, &id("owl"), universe(2), &[0]), refusal);

    engine.stop(None);
    engine.reset(Some(&id("owl")), NOW).unwrap();
    assert!(engine.latch().holds(&id("owl")), "the whole show is still stopped");
}
