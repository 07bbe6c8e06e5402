//! Timing, layering and control of animations.

use super::*;

fn owl_and_bat(handover_ms: u32) -> Engine {
    let changes = json!({"handover_ms": handover_ms});
    Engine::with([creature("owl", 1, changes.clone()), creature("bat", 3, changes)])
}

#[test]
fn each_frame_is_sent_once_in_order_and_the_last_is_held() {
    let mut engine = owl_and_bat(0);
    engine.start(once(cue(20, &[("owl", ramp([5, 200, 0, 77]))])));
    assert_eq!(engine.watch(1, 4), [5, 200, 0, 77]);
    assert_eq!(engine.census().playbacks, 1);
    assert_eq!(engine.watch(1, 2), [77, 77]);
    assert_eq!(engine.census().playbacks, 0);
}

#[test]
fn a_loop_has_no_gap_and_a_short_track_holds_until_the_seam() {
    let mut engine = owl_and_bat(0);
    engine.start(looped(cue(20, &[("owl", ramp([1, 2, 3])), ("bat", ramp([8, 9]))])));
    let ticks: Vec<_> = (0..5).map(|_| engine.next(1, 3)).map(|slots| (slots[0], slots[2])).collect();
    assert_eq!(ticks, [(1, 8), (2, 9), (3, 9), (1, 8), (2, 9)]);
}

#[test]
fn other_periods_and_speeds_are_interpolated() {
    let mut engine = owl_and_bat(0);
    engine.start(looped(cue(50, &[("owl", ramp([0, 100]))])));
    assert_eq!(engine.watch(1, 6), [0, 40, 80, 80, 40, 0]);
    engine.start(Play { speed: speed(0.5), ..once(cue(20, &[("owl", ramp([0, 100, 50]))])) });
    assert_eq!(engine.watch(1, 5), [0, 50, 100, 75, 50]);
}

#[test]
fn a_fast_playback_still_ends_on_its_last_frame() {
    let mut engine = owl_and_bat(0);
    engine.start(Play { speed: speed(2.0), ..once(cue(20, &[("owl", ramp([1, 2, 3, 4]))])) });
    assert_eq!(engine.watch(1, 4), [1, 3, 4, 4]);
}

#[test]
fn fault_11_ten_hours_at_an_odd_period_do_not_drift() {
    let mut engine = owl_and_bat(0);
    engine.start(Play { speed: speed(1.1), ..looped(cue(33, &[("owl", ramp(0..251))])) });
    let ticks = 10 * 3600 * 50;
    (0..ticks).for_each(|_| engine.step(1));
    assert_eq!(engine.next(1, 1), [(ticks * 22 / 33 % 251) as u8]);
}

#[test]
fn a_late_tick_keeps_to_real_time() {
    let mut engine = owl_and_bat(200);
    engine.start(once(cue(20, &[("owl", ramp(0..=255))])));
    assert_eq!(engine.watch(1, 20).last(), Some(&19));
    engine.step(5);
    assert_eq!(engine.slots_on(1, 1, 1), [24]);
}

#[test]
fn after_a_long_gap_creatures_crossfade_to_where_they_should_be() {
    let mut engine = owl_and_bat(200);
    engine.start(once(cue(20, &[("owl", ramp(0..=255))])));
    engine.watch(1, 20);
    engine.step(100);
    let wire = [vec![19], engine.slots_on(1, 1, 1), engine.watch(1, 9)].concat();
    assert!(largest_step(&wire) <= 17, "{wire:?}");
    assert_eq!(wire.last(), Some(&128));
}

#[test]
fn the_newer_animation_holds_a_shared_creature_and_the_older_gets_it_back() {
    let mut engine = owl_and_bat(0);
    let older = engine.start(once(cue(20, &[("owl", ramp(0..50)), ("bat", ramp(100..150))])));
    engine.step(1);
    engine.start(once(cue(20, &[("owl", ramp([200, 201]))])));
    let ticks: Vec<_> = (0..3).map(|_| engine.next(1, 3)).map(|slots| (slots[0], slots[2])).collect();
    assert_eq!(ticks, [(200, 101), (201, 102), (3, 103)]);
    assert_eq!(
        engine.universe(universe(1)).unwrap().figures[0].held_by,
        HeldBy::Playback(older, PlaybackKind::Play)
    );
}

#[test]
fn a_clip_shorter_than_the_crossfade_still_arrives() {
    let mut engine = owl_and_bat(200);
    engine.start(once(cue(20, &[("owl", ramp([28]))])));
    assert_eq!(engine.watch(1, 11), [125, 118, 106, 93, 78, 63, 50, 38, 31, 28, 28]);
}

#[test]
fn start_pause_speed_and_end() {
    let mut engine = owl_and_bat(0);
    let session = engine.start(Play { start_ms: 200, ..once(cue(20, &[("owl", ramp(0..100))])) });
    assert_eq!(engine.watch(1, 2), [10, 11]);
    let view = engine.adjust(session, Adjustment { paused: Some(true), ..Adjustment::default() }).unwrap();
    assert_eq!((view.position_ms, engine.watch(1, 2)), (220, vec![11, 11]));
    engine
        .adjust(session, Adjustment { paused: Some(false), speed: Some(speed(3.0)), position_ms: None })
        .unwrap();
    assert_eq!(engine.watch(1, 2), [14, 17]);
    engine.end(session).unwrap();
    assert_eq!(engine.watch(1, 2), [17, 17]);
    assert_eq!(engine.end(session), Err(Refusal::NoSuchPlayback(session)));
}

#[test]
fn a_seek_crossfades() {
    let mut engine = owl_and_bat(80);
    let session = engine.start(once(cue(20, &[("owl", [ramp([0; 50]), ramp([160; 50])].concat())])));
    engine.watch(1, 10);
    let to = |position_ms| Adjustment { position_ms: Some(position_ms), ..Adjustment::default() };
    engine.adjust(session, to(1200)).unwrap();
    assert_eq!(engine.watch(1, 4), [25, 80, 135, 160]);
    assert_eq!(
        engine.adjust(session, to(2001)).err(),
        Some(Refusal::PastTheEnd { field: "position_ms", duration_ms: 2000 })
    );
}

#[test]
fn a_track_for_an_unknown_creature_is_refused_before_anything_moves() {
    let mut engine = owl_and_bat(0);
    let play = once(cue(20, &[("owl", ramp([1])), ("yeti", ramp([1]))]));
    assert_eq!(engine.play(&play, NOW), Err(Refusal::NoSuchFigure(id("yeti"))));
    assert_eq!(engine.next(1, 1), [128]);
}

#[test]
fn frames_leave_the_engine_in_an_event() {
    let mut engine = owl_and_bat(0);
    let cue = cue(20, &[("owl", ramp([1]))]);
    let frames = Arc::downgrade(&cue.animation);
    engine.start(once(cue));
    engine.watch(1, 2);
    assert!(frames.upgrade().is_some());
    engine.events().clear();
    assert!(frames.upgrade().is_none());
}
