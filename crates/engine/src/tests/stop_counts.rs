//! A start that was asked for before a stop, and reaches the engine after it.

use super::one_arm::{OneArm, gimbal};
use super::sequences::script;
use super::*;

type Start = fn(&mut OneArm, StopCount) -> Result<(), Refusal>;

const STARTS: [(&str, Start); 13] = [
    ("owl's play", |it, at| it.engine.play(&once(cue(20, &[("owl", ramp([1]))])), at)),
    ("duet", |it, at| it.engine.play(&once(cue(20, &[("owl", ramp([1])), ("bat", ramp([1]))])), at)),
    ("arm's play", |it, at| it.engine.play(&once(it.cue(&[(0.0, [0.0, 0.0]), (1.0, [9.0, 9.0])])), at)),
    ("playlist", |it, at| it.engine.start_playlist(universe(1), &clip_list(Mode::Ordered, 0, []), 0, at)),
    ("sound", |it, at| it.engine.play_sound(&sound(100).into(), at)),
    ("pattern", |it, at| it.engine.show_pattern(&lamp(), &PatternCue::default(), None, at).map(drop)),
    ("sequence", |it, at| it.engine.start_sequences(&[script("show", []).into()], &Arc::default(), None, at)),
    ("homing", |it, at| it.engine.home(&it.arm.id, at)),
    ("parking", |it, at| it.engine.park_robot(&it.arm.id, at)),
    ("offset", |it, at| {
        it.engine.change_offset(&it.arm.id, &serde_json::from_value(json!({"enabled": true})).unwrap(), at)
    }),
    ("move", |it, at| {
        let move_chain = menagerie_motion::MoveChain::new(it.arm.clone(), it.arm.home);
        let wanted = menagerie_testing::planned("move_j", json!({"angles": [9, 9]}));
        let around = menagerie_motion::Surroundings { world: it.engine.collisions.world(), standing: &[] };
        let submission =
            Submission::new(&move_chain.with(1, &wanted, it.profile, &around).unwrap(), &it.view().queue);
        it.engine.enqueue(&submission, at).map(|is_taken| assert!(is_taken))
    }),
    ("player", |it, at| {
        let select = Some(Some(Arc::new(super::player::file(0, true, &[(0, 1.0)]))));
        it.engine.change_player(
            &PlayerChange { select, time_scale: None, command: Some(PlayerCommand::Play) },
            at,
        )?;
        // The player's own stop turns a play into nothing, as if the two had come in order.
        it.engine.player().is_under_way().then_some(()).ok_or(Refusal::Overtaken(StopScope::Player))
    }),
    ("reset", |it, at| it.engine.reset(None, at)),
];

fn playlist_stop(name: Option<&str>) -> PlaylistStop {
    PlaylistStop { playlist: name.map(Id::derived_from), universe: Some(universe(1)), finish: true }
}

#[test]
fn a_stop_voids_just_the_earlier_starts_that_it_covers_even_after_a_reset() {
    type Stop = fn(&mut OneArm, StopCount);
    let all = STARTS.map(|(name, _)| name);
    let stops: [(Stop, &[&str]); 13] = [
        (|it, count| it.engine.stop_as_of(None, count), &all),
        (|it, count| it.engine.stop_as_of(Some(&id("owl")), count), &["owl's play", "player", "reset"]),
        (
            |it, _| it.engine.latch_robots(menagerie_model::LatchCause::Crash),
            &["arm's play", "homing", "parking", "offset", "move", "reset"],
        ),
        (|it, count| it.engine.stop_queue(&it.arm.id, count), &["homing", "parking", "offset", "move"]),
        (|it, _| it.engine.park(), &all[..all.len() - 1]),
        (
            |it, count| it.engine.terminate(universe(1), count).unwrap(),
            &["owl's play", "duet", "playlist", "pattern", "player"],
        ),
        (|it, count| it.engine.stop_playlists(&playlist_stop(None), count), &["playlist"]),
        (
            |it, count| {
                let stopper = script("stopper", [vec![Op::StopPlaylist(playlist_stop(None))]]);
                it.engine.start_sequences(&[stopper.into()], &Arc::default(), None, count).unwrap();
                it.engine.step(1);
            },
            &["playlist"],
        ),
        (|it, count| it.engine.stop_playlists(&playlist_stop(Some("another")), count), &[]),
        (|it, count| it.engine.stop_sounds(&SoundStop::default(), count), &["sound"]),
        (|it, count| it.engine.stop_sequence(&Id::derived_from("show"), count), &["sequence"]),
        (|it, count| it.engine.stop_sequence(&Id::derived_from("another"), count), &[]),
        (
            |it, count| {
                let stop = PlayerChange { command: Some(PlayerCommand::Stop), ..Default::default() };
                it.engine.change_player(&stop, count).unwrap();
            },
            &["player"],
        ),
    ];
    for (stop, expected) in stops {
        let is_void = |(name, start): &(&str, Start)| {
            let mut rig = OneArm::new(gimbal(json!({})));
            rig.engine.cast(creature("bat", 3, json!({})));
            rig.engine.cast(fixture(json!({})));
            let counter = rig.engine.stop_counter().clone();
            let before = counter.now();
            stop(&mut rig, counter.raise());
            rig.engine.reset(None, counter.now()).unwrap();
            let is_void = matches!(start(&mut rig, before), Err(Refusal::Overtaken(_)));
            assert!(!is_void || start(&mut rig, counter.now()).is_ok(), "a later {name} is refused too");
            is_void
        };
        assert_eq!(STARTS.into_iter().filter(is_void).map(|(name, _)| name).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn no_offset_outlasts_a_stop_even_if_a_reset_follows_in_the_same_tick() {
    for ticks in [0, 100] {
        let mut rig = OneArm::new(menagerie_testing::mechanism(json!({"model": "ur5e"})));
        rig.offset(json!({"enabled": true, "alpha": 0.02, "offset": [0, 0, 5, 0, 0, 0]}));
        rig.run(ticks);
        rig.engine.stop(None);
        rig.engine.reset(None, NOW).unwrap();
        let streamed = serde_json::from_value(json!({"offset": [9, 0, 0, 0, 0, 0]})).unwrap();
        rig.engine.stream_offset(&rig.arm.id, &streamed);
        let before = rig.position();
        assert!(rig.run(50)[49].minus(&before).largest() < 1e-3 && !rig.view().offset.enabled, "{ticks}");
    }
}
