//! Recording.

use menagerie_model::Frames;

use super::*;

fn rolling(slots: Option<Vec<u16>>, backing: Option<Play>, most_frames: usize) -> Engine {
    let mut engine = Engine::with([creature("owl", 1, json!({"handover_ms": 200}))]);
    engine.set_lead_in(40);
    let track = TakeTrack::new(id("owl"), universe(1), slots, Frames::with_room(most_frames, 2));
    engine.record(&mut Some(Take::new(SessionId::nil(), vec![track], backing, most_frames)), NOW).unwrap();
    engine
}

fn recorded(engine: &mut Engine) -> Vec<Vec<u8>> {
    engine.finish_take(SessionId::nil()).unwrap().tracks[0].frames.iter().map(Vec::from).collect()
}

#[test]
fn a_take_has_the_streams_own_values_on_every_tick_however_frames_arrive() {
    let mut engine = rolling(None, None, 99);
    engine.step(1);
    engine.send("owl", &[1, 1]);
    engine.send("owl", &[2, 2]);
    engine.step(1);
    engine.end_stream(CONSOLE, &id("owl"), universe(1));
    engine.step(1);
    engine.step(2);
    assert_eq!(recorded(&mut engine), [[2, 2]; 5]);
}

#[test]
fn a_take_of_one_joint_lines_up_with_the_others_after_the_lead_in() {
    let backing = once(with_sound(cue(20, &[("owl", vec![vec![10, 0], vec![11, 0], vec![12, 0]])]), 60));
    let mut engine = rolling(Some(vec![1]), Some(backing), 99);
    engine.send("owl", &[200, 201]);
    engine.watch(1, 4);
    assert_eq!(recorded(&mut engine), [[10, 201], [11, 201]]);
    assert_eq!((engine.watch(1, 10)[9], engine.census().playbacks), (200, 0));
}

#[test]
fn a_stop_or_a_full_track_ends_a_take_and_keeps_it() {
    let mut engine = rolling(None, None, 3);
    engine.send("owl", &[1]);
    engine.watch(1, 9);
    assert_eq!(recorded(&mut engine).len(), 3);
    let mut engine = rolling(None, None, 99);
    engine.send("owl", &[1]);
    engine.watch(1, 2);
    engine.stop(None);
    engine.watch(1, 9);
    assert_eq!(recorded(&mut engine).len(), 2);
}
