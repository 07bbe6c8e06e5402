//! Every way of ending, for every kind of source that can switch fog on.

use super::sequences::script;
use super::*;

const FOG: usize = 101;

fn fogger() -> Arc<Figure> {
    let pattern = json!({"id": "p", "name": "burst", "values": [{"channel": "fog", "value": 255}]});
    fixture(json!({"type": "fogger", "channels": [{"offset": 0, "name": "fog", "signal": "fog"}],
        "patterns": [pattern], "bindings": [{"creature_id": "owl", "pattern_id": "p", "on_state": "running"}]}))
}

fn burst() -> PatternCue {
    PatternCue { values: vec![(0, 255)], ..PatternCue::default() }
}

/// The fogger's track, and one for the bat on universe 2 if `with_bat`.
fn fog_scene(with_bat: bool) -> Arc<Cue> {
    let animation = cue(20, &[("any", ramp([255])), ("bat", ramp([9]))]).animation.clone();
    let mut parts = vec![Part { track: 0, figure: lamp(), universe: universe(1) }];
    parts.extend(with_bat.then(|| Part { track: 1, figure: id("bat"), universe: universe(2) }));
    Arc::new(Cue::new(animation, parts, vec![], None))
}

fn fog_file() -> Arc<MotionCue> {
    let mut file = super::player::file(0, true, &[(0, 255.0), (100, 255.0)]);
    file.creatures[0].figure = lamp();
    Arc::new(file)
}

fn run(engine: &mut Engine, op: Op) {
    let mut script = script("show", [vec![op]]);
    script.signals.push(SignalUse { name: "fog".into(), initial: Some(false), is_written: true });
    engine.start_sequences(&[Arc::new(script)], &Arc::default(), None, NOW).unwrap();
}

type Case = (&'static str, fn(&mut Engine));

const OWN_SOURCES: [Case; 8] = [
    ("a signal", |engine| engine.set_signal("fog", None, true).unwrap()),
    ("a pattern", |engine| assert!(engine.show_pattern(&lamp(), &burst(), None, NOW).unwrap())),
    ("live values", |engine| engine.set_live(&lamp(), &[(0, 255)], 60_000, NOW).unwrap()),
    ("a binding", |engine| _ = engine.start(looped(cue(20, &[("owl", ramp([1]))])))),
    ("a play", |engine| _ = engine.start(looped(fog_scene(false)))),
    ("a playlist", |engine| {
        engine
            .start_playlist(universe(1), &clip_list(Mode::Ordered, 0, [(fog_scene(false), 1)]), 0, NOW)
            .unwrap()
    }),
    ("the motion player", |engine| {
        let (select, command) = (Some(Some(fog_file())), Some(PlayerCommand::Play));
        engine.change_player(&PlayerChange { select, time_scale: None, command }, NOW).unwrap();
    }),
    ("a ramp that is still under way", |engine| {
        engine.start(once(fog_scene(false)));
        run(
            engine,
            Op::Ramp {
                figure: lamp(),
                universe: universe(1),
                targets: vec![(0, 255.0)],
                layout: Default::default(),
                seconds: 99.0,
            },
        );
    }),
];

const SEQUENCES: [Case; 4] = [
    ("a sequence's signal", |engine| run(engine, Op::Set(vec![(0, true)]))),
    ("a sequence's pattern", |engine| {
        run(engine, Op::Pattern { fixture: lamp(), cue: burst(), stop_after_ms: None })
    }),
    ("a sequence's play", |engine| {
        run(engine, Op::Play { cue: fog_scene(false), speed: Speed::NORMAL, looping: true, rotation: None })
    }),
    ("a sequence's motion file", |engine| run(engine, Op::MotionFile(fog_file()))),
];

/// These go on elsewhere when universe 1 is terminated.
const SHARED_SOURCES: [Case; 2] = [
    ("a play on two universes", |engine| _ = engine.start(looped(fog_scene(true)))),
    ("another universe's playlist", |engine| {
        engine
            .start_playlist(universe(2), &clip_list(Mode::Ordered, 0, [(fog_scene(true), 1)]), 0, NOW)
            .unwrap()
    }),
];

const ENDINGS: [Case; 4] = [
    ("a stop", |engine| engine.stop(None)),
    ("a stop and a reset in one tick", |engine| {
        engine.stop(None);
        engine.reset(None, NOW).unwrap();
    }),
    ("closing time", Engine::park),
    ("termination", |engine| engine.terminate(universe(1), NOW).unwrap()),
];

fn fogging((source, start): Case) -> Engine {
    let elsewhere = creature("bat", 1, json!({"universe": 2}));
    let mut engine = Engine::with([creature("owl", 1, json!({})), elsewhere, fogger()]);
    start(&mut engine);
    assert_eq!(engine.watch(FOG, 5)[4], 255, "{source}");
    engine
}

/// Checks every frame that is still sent, of which there must be enough for a receiver to see one.
#[track_caller]
fn assert_no_fog(engine: &mut Engine, case: &str) {
    let sent = |_| {
        engine.step(1);
        engine.frames().find(|(live, _)| *live == universe(1)).map(|(_, slots)| slots[FOG - 1])
    };
    let sent: Vec<_> = (0..20).filter_map(sent).collect();
    assert!(sent.len() >= 3 && sent.iter().all(|fog| *fog == 0), "{case}: {sent:?}");
}

#[test]
fn fog_goes_off_at_once_and_no_reset_opening_or_save_brings_it_back() {
    for source in OWN_SOURCES.into_iter().chain(SEQUENCES).chain(SHARED_SOURCES) {
        for (ending, end) in ENDINGS {
            let (mut engine, case) = (fogging(source), format!("{} after {ending}", source.0));
            end(&mut engine);
            assert_no_fog(&mut engine, &case);
            if ending == "termination" && SHARED_SOURCES.iter().any(|(name, _)| *name == source.0) {
                continue;
            }
            engine.reset(None, NOW).unwrap();
            engine.open();
            engine.cast(fogger());
            assert_no_fog(&mut engine, &format!("{case} and a save"));
        }
    }
}

#[test]
fn a_sequences_fog_ends_with_it() {
    for source in SEQUENCES {
        let mut engine = fogging(source);
        engine.stop_sequence(&Id::derived_from("show"), NOW);
        assert_no_fog(&mut engine, source.0);
    }
}

#[test]
fn only_a_new_rise_starts_a_signals_channel() {
    let interruptions: [Case; 7] = [
        ("pulses that a stop overtakes", |engine| {
            for level in [false, true, false, true] {
                engine.set_signal("fog", None, level).unwrap();
            }
            engine.stop(None);
            engine.reset(None, NOW).unwrap();
        }),
        ("an input's first level", |engine| {
            engine.set_signal("fog", None, false).unwrap();
            engine.step(2);
            engine.restore_signal("fog", None, true).unwrap();
        }),
        ("a sequence that returns it to a high level", |engine| {
            let mut script = script("show", [vec![Op::Set(vec![(0, false)])]]);
            script.signals.push(SignalUse { name: "fog".into(), initial: Some(true), is_written: true });
            engine.start_sequences(&[Arc::new(script)], &Arc::default(), None, NOW).unwrap();
            engine.step(1);
            engine.stop_sequence(&Id::derived_from("show"), NOW);
            assert_eq!(engine.signal_levels(), [("fog".into(), true)]);
        }),
        ("a rise that a stop overtakes", |engine| {
            engine.set_signal("fog", None, false).unwrap();
            engine.step(1);
            engine.set_signal("fog", None, true).unwrap();
            engine.stop(None);
            engine.reset(None, NOW).unwrap();
        }),
        ("a rise while the universe is terminated", |engine| {
            engine.terminate(universe(1), NOW).unwrap();
            for level in [false, true] {
                engine.set_signal("fog", None, level).unwrap();
                assert_eq!(engine.next(FOG, 1), [0]);
            }
            engine.cast(fogger());
        }),
        ("a fixture that is deleted and stored again", |engine| {
            engine.dismiss(&lamp());
            engine.cast(fogger());
        }),
        ("a channel that stops following, and follows again", |engine| {
            engine.cast(fixture(json!({})));
            assert_eq!(engine.next(FOG, 1), [0]);
            engine.cast(fogger());
        }),
    ];
    for (case, interrupt) in interruptions {
        let mut engine = fogging(OWN_SOURCES[0]);
        engine.cast(fogger());
        assert_eq!(engine.next(FOG, 1), [255], "a save leaves a running channel alone");
        interrupt(&mut engine);
        assert_no_fog(&mut engine, case);
        engine.set_signal("fog", None, false).unwrap();
        engine.set_signal("fog", None, true).unwrap();
        assert_eq!(engine.watch(FOG, 2), [0, 255], "{case}");
    }
}
