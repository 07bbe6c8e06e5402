//! Sequences among other sources.

use menagerie_model::Overlay;

use super::*;

/// Each step fires its ops, and then waits for an hour.
pub fn script(name: &str, steps: impl IntoIterator<Item = Vec<Op>>) -> Script {
    let mut script = Script::new(Id::derived_from(name), name);
    let step =
        |ops| ScriptStep { name: "step".into(), body: Body::Do { ops, until: Test::Elapsed(180_000) } };
    script.steps.extend(steps.into_iter().map(step));
    script.steps[0].body = Body::Repeat(Some(1), (1..script.steps.len()).collect());
    script
}

impl Engine {
    /// Starts a sequence, and takes its first tick.
    fn run(&mut self, name: &str, steps: impl IntoIterator<Item = Vec<Op>>) {
        self.start_sequences(&[Arc::new(script(name, steps))], &Arc::default(), None, NOW).unwrap();
        self.step(1);
    }

    /// The owl's neck and the lamp's red, once all fades are over.
    fn settled(&mut self) -> [u8; 2] {
        (0..50).for_each(|_| self.step(1));
        [1, 101].map(|slot| self.slots_on(1, slot, 1)[0])
    }

    fn settled_without(&mut self, sequence: &str) -> [u8; 2] {
        self.stop_sequence(&Id::derived_from(sequence), NOW);
        self.settled()
    }
}

fn owl_and_lamp() -> Engine {
    Engine::with([creature("owl", 1, json!({})), fixture(json!({}))])
}

fn red(value: u8) -> PatternCue {
    PatternCue { values: vec![(0, value)], ..PatternCue::default() }
}

fn lean(by: u8) -> Arc<OverlayCue> {
    let owl = json!({"name": "owl", "channel_offset": 1, "inputs": [{"name": "neck", "slot": 0}]});
    let overlay = Overlay { offsets: [("neck".into(), by.into())].into(), ..Overlay::default() };
    Arc::new(overlay.cue(&Creature::read(&bytes_of(&owl)).unwrap()).unwrap())
}

fn lean_and_glow(value: u8) -> Vec<Op> {
    vec![
        Op::Overlay { creature: id("owl"), cue: Some(lean(value)) },
        Op::Pattern { fixture: lamp(), cue: red(value), stop_after_ms: None },
    ]
}

#[test]
fn a_stopped_sequence_releases_its_pattern_and_overlay_but_not_a_later_sequences() {
    let mut engine = owl_and_lamp();
    engine.run("older", [lean_and_glow(10)]);
    engine.run("newer", [lean_and_glow(20)]);
    assert_eq!(engine.settled_without("older"), [148, 20]);
    assert_eq!(engine.settled_without("newer"), [128, 0]);
}

#[test]
fn it_leaves_those_that_were_set_from_outside_since() {
    let mut engine = owl_and_lamp();
    engine.run("show", [lean_and_glow(10)]);
    engine.set_overlay(&id("owl"), Some(&lean(30)));
    engine.show_pattern(&lamp(), &red(30), None, NOW).unwrap();
    assert_eq!(engine.settled_without("show"), [158, 30]);
}

#[test]
fn it_leaves_those_of_a_step_that_it_never_reached() {
    let mut engine = owl_and_lamp();
    engine.set_overlay(&id("owl"), Some(&lean(30)));
    engine.set_live(&lamp(), &[(0, 30)], 60_000, NOW).unwrap();
    engine.run("show", [vec![], lean_and_glow(10)]);
    assert_eq!(engine.settled_without("show"), [158, 30]);
}

#[test]
fn its_overlay_stays_its_own_through_an_edit_that_does_not_replace_it() {
    for (edit, neck) in
        [(json!({"handover_ms": 20}), 128), (json!({"overlay": {"offsets": {"neck": 40}}}), 168)]
    {
        let mut engine = owl_and_lamp();
        engine.run("show", [lean_and_glow(10)]);
        engine.cast(creature("owl", 1, edit));
        assert_eq!(engine.settled_without("show"), [neck, 0]);
    }
}

#[test]
fn two_playlists_that_one_step_starts_do_not_share_a_session() {
    let clips = clip_list(Mode::Ordered, 0, [(cue(20, &[("owl", ramp([10, 20]))]), 1)]);
    let mut engine = owl_and_lamp();
    engine
        .run("show", [[1, 2].map(|it| Op::Playlist { universe: universe(it), clips: clips.clone() }).into()]);
    let playbacks = engine.playbacks();
    assert_ne!(playbacks[0].session, playbacks[1].session);
}

pub fn turn_neck(to: f64, seconds: f64) -> Op {
    Op::Ramp {
        figure: id("owl"),
        universe: universe(1),
        targets: vec![(0, to)],
        layout: Default::default(),
        seconds,
    }
}

#[test]
fn of_two_sequences_that_ramp_one_input_the_newer_wins_while_it_lasts() {
    let mut engine = owl_and_lamp();
    engine.run("older", [vec![turn_neck(228.0, 2.0)]]);
    assert_eq!(engine.watch(1, 49)[48], 177);
    assert_eq!(engine.universe(universe(1)).unwrap().figures.last().unwrap().held_by, HeldBy::Ramp);
    engine.run("newer", [vec![turn_neck(78.0, 0.4)]]);
    let neck = engine.watch(1, 20);
    assert!(neck.iter().rev().is_sorted() && [neck[0], neck[9], neck[19]] == [177, 128, 78], "{neck:?}");
    assert_eq!((engine.settled()[0], engine.sequences().len()), (228, 2));
}

#[test]
fn one_sequence_cannot_ramp_an_input_twice_at_once() {
    let mut engine = owl_and_lamp();
    engine.run("show", [vec![turn_neck(228.0, 2.0), turn_neck(78.0, 1.0)]]);
    assert!(
        engine.events().iter().any(|event| matches!(event, Event::Sequence(.., SequenceEvent::Failed(..))))
    );
}

#[test]
fn a_step_keeps_its_time_when_its_sound_or_ramp_is_cut_short() {
    let elsewhere = Universe::try_from(77).unwrap();
    let ramp = Op::Ramp {
        figure: id("owl"),
        universe: elsewhere,
        targets: vec![(0, 255.0)],
        layout: Default::default(),
        seconds: 3.0,
    };
    for op in [Op::Sound(sound(3000).into()), ramp] {
        let (mut engine, is_sound) = (owl_and_lamp(), matches!(op, Op::Sound(_)));
        let mut script = script("warning", [vec![op], lean_and_glow(200)]);
        let Body::Do { until, .. } = &mut script.steps[1].body else { unreachable!() };
        *until = Test::Done;
        engine.start_sequences(&[Arc::new(script)], &Arc::default(), None, NOW).unwrap();
        engine.settled();
        if is_sound {
            engine.stop_sounds(&SoundStop::default(), NOW)
        } else {
            engine.terminate(elsewhere, NOW).unwrap()
        }
        assert_eq!([(); 3].map(|()| engine.settled()[1]), [0, 0, 200], "{is_sound}");
    }
}

#[test]
fn an_endless_sequence_goes_on_without_a_stopped_creature_which_rejoins_after_its_reset() {
    let nod = || cue(20, &[("owl", ramp([10, 20, 30, 40]))]);
    let play = |looping| Op::Play { cue: nod(), speed: Speed::NORMAL, looping, rotation: None };
    let lean = Op::Ramp {
        figure: id("owl"),
        universe: universe(1),
        targets: vec![(0, 40.0)],
        layout: Default::default(),
        seconds: 0.08,
    };
    let cases = [
        (play(false), Test::Done),
        (lean, Test::Done),
        (play(true), Test::Elapsed(4)),
        (play(true), Test::Elapsed(1 << 20)),
    ];
    for (case, (op, until)) in cases.into_iter().enumerate() {
        let is_timed = !matches!(until, Test::Elapsed(5..));
        let mut script = script("night", []);
        script.steps.push(ScriptStep { name: "step".into(), body: Body::Do { ops: vec![op], until } });
        script.steps[0].body = Body::Repeat(None, vec![1]);
        let mut engine = owl_and_lamp();
        engine.start_sequences(&[Arc::new(script)], &Arc::default(), None, NOW).unwrap();
        let frozen = engine.watch(1, 2)[1];
        engine.stop(Some(&id("owl")));
        engine.events().clear();
        assert_eq!(engine.watch(1, 8000), [frozen; 8000], "case {case}");
        let is_entry = |event: &&Event| matches!(event, Event::Sequence(_, _, SequenceEvent::Entered(_)));
        assert_eq!(
            engine.events().iter().filter(is_entry).count(),
            if is_timed { 2000 } else { 0 },
            "case {case}"
        );
        engine.reset(None, NOW).unwrap();
        assert!(engine.watch(1, 12).contains(&40), "case {case}");
        assert_eq!(engine.sequences().len(), 1);
    }
}
