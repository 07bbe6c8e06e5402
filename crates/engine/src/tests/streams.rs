//! Live frames and who holds a creature.

use super::*;

const RIVAL: ConsoleId = ConsoleId(2);

#[test]
fn a_frame_is_only_staged_and_the_latest_is_sent() {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.send("owl", &[1, 2]);
    engine.send("owl", &[3, 4]);
    assert_eq!(engine.slots_on(1, 1, 2), [128, 128]);
    assert_eq!(engine.next(1, 2), [3, 4]);
}

#[test]
fn a_long_frame_is_cut_and_a_short_one_leaves_the_rest_alone() {
    let mut engine = Engine::with([creature("owl", 1, json!({})), creature("bat", 4, json!({}))]);
    engine.send("owl", &[1]);
    assert_eq!(engine.next(1, 5), [1, 128, 0, 128, 128]);
    engine.send("owl", &[2; 8]);
    assert_eq!(engine.next(1, 5), [2, 2, 0, 128, 128]);
    engine.send("owl", &[3]);
    assert_eq!(engine.next(1, 5), [3, 2, 0, 128, 128]);
}

#[test]
fn a_gap_between_inputs_carries_its_byte() {
    let inputs = json!([{"name": "jaw", "slot": 2}, {"name": "neck", "slot": 0}]);
    let mut engine = Engine::with([creature("owl", 1, json!({"inputs": inputs}))]);
    assert_eq!(engine.next(1, 3), [128, 0, 128]);
    engine.send("owl", &[1, 2, 3]);
    assert_eq!(engine.next(1, 3), [1, 2, 3]);
}

#[test]
fn a_creature_without_inputs_writes_what_it_is_sent_up_to_the_next_figure() {
    let bare =
        |name, start| creature(name, start, json!({"inputs": [], "universe": null, "handover_ms": 200}));
    let elsewhere = creature("bat", 2, json!({"universe": 2}));
    let mut engine = Engine::with([bare("first", 1), bare("second", 4), elsewhere]);
    engine.send("first", &[9, 9]);
    assert_eq!(engine.next(1, 5), [9, 9, 0, 0, 0]);
    engine.send("first", &[7; 8]);
    engine.send("second", &[5; 600]);
    assert_eq!(engine.next(1, 5), [7, 7, 7, 5, 5]);
    assert_eq!(engine.slots_on(1, 512, 1), [5]);
}

#[test]
fn the_first_console_holds_until_it_has_been_silent_for_a_second() {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.send("owl", &[1]);
    engine.watch(1, 50);
    assert_eq!(engine.stream(RIVAL, &id("owl"), universe(1), &[2]), Err(Refusal::HeldByAnotherConsole));
    assert_eq!(engine.next(1, 1), [1]);
    engine.stream(RIVAL, &id("owl"), universe(1), &[2]).unwrap();
    assert_eq!(engine.next(1, 1), [2]);
}

#[test]
fn a_disconnect_lets_go_at_once_but_only_for_the_holder() {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.send("owl", &[1]);
    engine.end_stream(RIVAL, &id("owl"), universe(1));
    assert!(engine.stream(RIVAL, &id("owl"), universe(1), &[2]).is_err());
    engine.end_stream(CONSOLE, &id("owl"), universe(1));
    assert_eq!(engine.next(1, 1), [1], "its last frame still counts");
    assert_eq!(engine.census().streams, 0);
}

#[test]
fn one_creature_can_be_streamed_on_two_universes() {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.send("owl", &[1]);
    engine.stream(RIVAL, &id("owl"), universe(2), &[2]).unwrap();
    assert_eq!((engine.next(1, 2), engine.slots_on(2, 1, 2)), (vec![1, 128], vec![2, 128]));
}

#[test]
fn a_stream_borrows_one_creature_and_the_animation_fades_back_in() {
    let changes = json!({"handover_ms": 200});
    let mut engine = Engine::with([creature("owl", 1, changes.clone()), creature("bat", 3, changes)]);
    engine.send("owl", &[250]);
    engine.start(once(cue(20, &[("owl", ramp(0..200)), ("bat", ramp(0..200))])));
    engine.watch(1, 49);
    assert_eq!(engine.next(1, 3), [250, 128, 49]);
    let wire = [vec![250], engine.watch(1, 10)].concat();
    assert!(largest_step(&wire) <= 30, "{wire:?}");
    assert_eq!(engine.next(1, 3), [60, 128, 60]);
}
