//! Where the engine says that each sound is.

use super::*;

fn places_ms(engine: &mut Engine) -> Vec<i64> {
    engine.step(1);
    engine.sounds().map(|sounding| sounding.time.position_ns / 1_000_000).collect()
}

fn engine() -> Engine {
    let mut engine = Engine::with([creature("owl", 1, json!({}))]);
    engine.set_lead_in(40);
    engine
}

#[test]
fn the_first_frame_waits_for_its_sound_and_only_for_that() {
    let mut engine = engine();
    engine.start(once(with_sound(cue(20, &[("owl", ramp([1, 2]))]), 40)));
    let ticks: Vec<_> = (0..4).map(|_| (places_ms(&mut engine)[0], engine.slots_on(1, 1, 1)[0])).collect();
    assert_eq!(ticks, [(-40, 128), (-20, 128), (0, 1), (20, 2)]);
    engine.start(once(cue(20, &[("owl", ramp([9]))])));
    assert_eq!(engine.next(1, 1), [9]);
}

#[test]
fn a_sound_follows_pause_seek_and_the_stop() {
    let mut engine = engine();
    let session = engine.start(looped(with_sound(cue(20, &[("owl", ramp(0..100))]), 2000)));
    engine.watch(1, 5);
    engine.adjust(session, Adjustment { paused: Some(true), ..Adjustment::default() }).unwrap();
    assert!(places_ms(&mut engine).is_empty());
    engine.adjust(session, Adjustment { paused: Some(false), speed: None, position_ms: Some(1500) }).unwrap();
    assert_eq!(places_ms(&mut engine), [1500]);
    engine.play_sound(&music(9000), NOW).unwrap();
    engine.stop(None);
    assert!(places_ms(&mut engine).is_empty());
    assert_eq!(engine.play_sound(&sound(9000).into(), NOW), Err(Refusal::Stopped));
}

#[test]
fn a_sound_rings_on_after_the_last_frame_unless_the_playback_is_ended() {
    let (mut engine, short) = (engine(), with_sound(cue(20, &[("owl", ramp([1]))]), 500));
    let session = engine.start(once(short.clone()));
    engine.end(session).unwrap();
    engine.start(once(short));
    engine.watch(1, 12);
    assert_eq!((places_ms(&mut engine), engine.census().playbacks), (vec![200], 0));
    engine.watch(1, 70);
    assert!(places_ms(&mut engine).is_empty());
}

#[test]
fn a_playlists_next_sound_is_known_ahead_and_keeps_its_voice() {
    let clips = clip_list(
        Mode::Ordered,
        20,
        [(cue(20, &[("owl", ramp([1, 2]))]), 1), (with_sound(cue(20, &[("owl", ramp([7; 9]))]), 100), 1)],
    );
    let mut engine = engine();
    engine.start_playlist(universe(1), &clips, 0, NOW).unwrap();
    let ticks: Vec<_> = (0..4)
        .map(|_| {
            (places_ms(&mut engine)[0], engine.slots_on(1, 1, 1)[0], engine.sounds().next().unwrap().time.id)
        })
        .collect();
    assert_eq!(
        ticks,
        [(-60, 1), (-40, 2), (-20, 2), (0, 7)].map(|(place, value)| (place, value, ticks[0].2))
    );
}

#[test]
fn a_playlists_long_sounds_do_not_pile_up_or_outlast_a_cut() {
    let clips = clip_list(Mode::Ordered, 0, [(with_sound(cue(20, &[("owl", ramp([1, 2]))]), 60_000), 1)]);
    let mut engine = engine();
    engine.start_playlist(universe(1), &clips, 0, NOW).unwrap();
    engine.watch(1, 50);
    assert_eq!(places_ms(&mut engine).len(), 3, "the last, the present and the next");
    engine.stop_playlist(universe(1), false);
    assert!(places_ms(&mut engine).is_empty());
}
