//! Playlists, interrupts and idle.

use super::*;

fn owl(frames: impl IntoIterator<Item = u8>) -> (Arc<Cue>, u32) {
    (cue(20, &[("owl", ramp(frames))]), 1)
}

fn running(clips: Arc<ClipList>) -> Engine {
    let mut engine = Engine::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    engine.start_playlist(universe(1), &clips, 7, NOW).unwrap();
    engine
}

fn ordered(gap_ms: u32) -> Engine {
    running(clip_list(Mode::Ordered, gap_ms, [owl([1, 2, 3]), owl([11, 12])]))
}

fn interrupt(resume: bool) -> Play {
    Play { interrupt: Some(Interrupt { universe: None, resume }), ..once(owl([99, 98]).0) }
}

fn activities(engine: &mut Engine) -> Vec<(State, Reason)> {
    let activity = |event| {
        if let Event::Activity(activity) = event { Some((activity.state, activity.reason)) } else { None }
    };
    engine.events().drain(..).filter_map(activity).collect()
}

#[test]
fn clips_follow_on_the_very_next_tick_or_after_the_gap() {
    assert_eq!(ordered(0).watch(1, 7), [1, 2, 3, 11, 12, 1, 2]);
    assert_eq!(ordered(40).watch(1, 10), [1, 2, 3, 3, 3, 11, 12, 12, 12, 1]);
}

#[test]
fn weights_decide_how_often_a_clip_comes() {
    let wire = running(clip_list(Mode::Weighted, 0, [owl([1]), (owl([2]).0, 3)])).watch(1, 4000);
    assert!((2900..3100).contains(&wire.iter().filter(|value| **value == 2).count()));
}

#[test]
fn a_shuffle_gives_each_clip_its_turn_and_never_repeats() {
    let wire = running(clip_list(Mode::Shuffle, 0, [1, 2, 4].map(|value| owl([value])))).watch(1, 300);
    assert!(wire.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(
        wire.chunks(3).all(|round| round.iter().sum::<u8>() == 7)
            && wire.chunks(3).any(|round| round != &wire[..3])
    );
    assert_eq!(running(clip_list(Mode::Shuffle, 0, [owl([1, 2])])).watch(1, 4), [1, 2, 1, 2]);
}

#[test]
fn stopping_cuts_or_lets_the_clip_finish() {
    for (let_finish, expected) in [(false, [1, 1, 1]), (true, [2, 3, 3])] {
        let mut engine = ordered(0);
        engine.step(1);
        engine.stop_playlist(universe(1), let_finish);
        assert_eq!((engine.watch(1, 3), engine.playlists()), (expected.to_vec(), vec![]));
    }
}

#[test]
fn a_changed_list_takes_over_after_the_present_clip_and_an_empty_one_waits() {
    let mut engine = ordered(0);
    engine.step(1);
    engine.update_playlist(universe(1), &clip_list(Mode::Ordered, 0, []));
    assert_eq!((engine.watch(1, 4), engine.playlists().len()), (vec![2, 3, 3, 3], 1));
    engine.update_playlist(universe(1), &clip_list(Mode::Ordered, 0, [owl([1]), owl([50])]));
    assert_eq!(engine.watch(1, 2), [50, 1]);
}

#[test]
fn an_interrupt_hands_back_to_the_next_clip_or_ends_the_playlist() {
    for (resume, expected) in [(true, [99, 98, 11, 12]), (false, [99, 98, 98, 98])] {
        let mut engine = ordered(0);
        engine.step(1);
        engine.start(interrupt(resume));
        assert_eq!((engine.watch(1, 4), engine.playlists().len()), (expected.to_vec(), resume.into()));
    }
}

#[test]
fn a_stream_refuses_an_interrupt_and_never_ends_a_playlist() {
    let mut engine =
        running(clip_list(Mode::Ordered, 0, [(cue(20, &[("owl", ramp([1])), ("bat", ramp([2, 3]))]), 1)]));
    engine.send("owl", &[200]);
    assert_eq!(engine.play(&interrupt(false), NOW), Err(Refusal::Streaming(id("owl"))));
    assert_eq!([engine.next(1, 3), engine.next(1, 3)], [[200, 128, 2], [200, 128, 3]]);
    assert_eq!(engine.watch(1, 60).last(), Some(&1));
}

fn idling(handover_ms: u32) -> Engine {
    let mut engine = Engine::with([creature("owl", 1, json!({"handover_ms": handover_ms}))]);
    engine.set_idle(
        &id("owl"),
        Some((universe(1), &clip_list(Mode::Shuffle, 0, [owl([20; 30]), owl([100; 30])]))),
        7,
    );
    engine
}

#[test]
fn idle_then_a_scene_then_idle_has_no_jump_at_any_seam() {
    let mut engine = idling(200);
    let mut wire = [vec![128], engine.watch(1, 70)].concat();
    engine.start(once(owl([220; 30]).0));
    wire.extend(engine.watch(1, 90));
    assert!(largest_step(&wire) <= 30, "{wire:?}");
    assert!(wire[95] == 220 && wire[110..].contains(&20) && wire[110..].contains(&100));
    let reasons: Vec<_> = activities(&mut engine).into_iter().map(|(_, reason)| reason).collect();
    assert_eq!(reasons, [Reason::Idle, Reason::Idle, Reason::Idle, Reason::Play, Reason::Idle, Reason::Idle]);
}

#[test]
fn idle_waits_out_a_stop_and_returns_after_the_reset() {
    let mut engine = idling(0);
    let first = engine.next(1, 1)[0];
    engine.stop(None);
    assert_eq!((engine.watch(1, 40), engine.census().playbacks), (vec![first; 40], 0));
    engine.reset(None, NOW).unwrap();
    assert_eq!(engine.next(1, 1), [120 - first]);
}

#[test]
fn activity_says_how_each_thing_ended() {
    let mut engine =
        Engine::with([creature("owl", 1, json!({})), creature("bat", 3, json!({"idle_enabled": false}))]);
    engine.start(once(cue(20, &[("owl", ramp([1])), ("bat", ramp([1]))])));
    engine.watch(1, 2);
    assert_eq!(
        activities(&mut engine)[2..],
        [(State::Idle, Reason::Play), (State::Disabled, Reason::Disabled)]
    );
    let session = engine.start(interrupt(true));
    engine.step(1);
    engine.end(session).unwrap();
    engine.step(1);
    engine.send("owl", &[1]);
    engine.watch(1, 60);
    let [running, stopped] = [State::Running, State::Stopped];
    assert_eq!(
        activities(&mut engine),
        [
            (running, Reason::AdHoc),
            (stopped, Reason::Cancelled),
            (running, Reason::Streaming),
            (stopped, Reason::Streaming)
        ]
    );
}
