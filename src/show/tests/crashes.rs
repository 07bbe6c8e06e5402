use std::fs;
use std::path::Path;

use base64::prelude::*;
use menagerie_model::{Fixture, Kind, Robot, Sequence};

use super::*;
use crate::show::StopRequest;

const EVERYTHING: StopRequest = StopRequest { creature_id: None, robot_id: None };

impl TestShow {
    async fn perform_json(&mut self, action: Value) {
        let action = serde_json::from_value(action).unwrap();
        self.run(async |show| show.performer.perform(action).await).await.unwrap();
    }

    /// Crashes, lets `meanwhile` change the data folder, and starts again.
    async fn crash_and(self, meanwhile: impl FnOnce(&Path)) -> Self {
        let Self { show, stepper, clock, folder, .. } = self;
        drop((show, stepper));
        sleep(Duration::from_secs(1)).await;
        meanwhile(folder.path());
        Self::open(folder, clock.now()).await
    }

    /// Uses up the writes that the disk is allowed, and leaves the playlist running.
    async fn have_a_busy_day(&mut self) {
        for _ in 0..15 {
            self.run(start_night).await;
            self.tick(3).await;
            self.perform_json(json!({"stop_playlist": "night"})).await;
            self.tick(3).await;
        }
        self.run(start_night).await;
        self.tick(1600).await;
    }
}

/// A power cut may lose all that was only in the kernel's cache. A file that was never written is as good as a blank one.
fn lose_caches(folder: &Path) {
    for name in ["running.cache", "poses.cache"] {
        fs::write(folder.join(name), [0; 4096]).unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_busy_day_a_crash_resumes_just_what_was_running() {
    for is_running in [false, true] {
        let mut test = TestShow::new().await;
        test.have_a_busy_day().await;
        let saved = fs::read(test.folder.path().join("running.json")).unwrap();
        test.perform_json(json!({"stop_playlist": "night"})).await;
        if is_running {
            test.perform_json(json!({"play": {"animation": "nod", "loop": true}})).await;
        }
        test.tick(3).await;
        assert_eq!(fs::read(test.folder.path().join("running.json")).unwrap(), saved);

        let mut test = test.crash().await;
        test.tick(100).await;
        assert!(test.stepper.engine().playlists().is_empty());
        assert_eq!(test.slot(1), if is_running { 200 } else { 128 });
    }
}

#[tokio::test(start_paused = true)]
async fn a_playlist_that_a_step_has_started_is_resumed() {
    let mut test = TestShow::new().await;
    let evening =
        read::<Sequence>(json!({"name": "evening", "steps": [{"name": "wait", "until": {"elapsed": 1}},
        {"name": "begin", "do": [{"start_playlist": "night"}], "until": {"elapsed": 3600}}]}));
    test.run(async |show| show.editor.keep(evening, &Precondition::None).await).await.unwrap();
    test.perform_json(json!({"start_sequence": "evening"})).await;
    test.tick(60).await;
    assert_eq!(test.crash().await.stepper.engine().playlists().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn not_even_a_power_cut_brings_back_what_a_stop_has_ended() {
    let mut test = TestShow::new().await;
    test.have_a_busy_day().await;
    test.run(async |show| show.stop_control.stop(&EVERYTHING).await).await.unwrap();
    test.run(async |show| show.stop_control.reset(&EVERYTHING).await).await.unwrap();
    let mut test = test.crash_and(lose_caches).await;
    test.tick(100).await;
    assert!(!test.stepper.engine().latch().stopped && test.stepper.engine().playlists().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_loop_that_one_figures_stop_has_ended_does_not_come_back_with_the_reset() {
    for is_robot in [false, true] {
        let mut test = TestShow::new().await;
        let axis = json!({"name": "pan", "min": -100, "max": 100, "max_speed": 100, "max_accel": 400});
        let gimbal = read::<Robot>(json!({"name": "gimbal", "link": {"kind": "sim"}, "axes": [axis]}));
        let swing = read::<Animation>(json!({"metadata": {"title": "swing", "milliseconds_per_frame": 20},
            "tracks": [], "joint_tracks": [{"robot_id": "gimbal", "times": [0, 1, 2], "positions": [[0], [5], [0]]}]}));
        test.run(async |show| {
            show.editor.put_robot(gimbal, &Precondition::None).await.unwrap();
            show.editor.put_animation(swing, &Precondition::None).await.unwrap();
        })
        .await;
        let (animation, key, name) =
            if is_robot { ("swing", "robot_id", "gimbal") } else { ("nod", "creature_id", "owl") };
        test.perform_json(json!({"play": {"animation": animation, "loop": true}})).await;
        test.have_a_busy_day().await;
        test.perform_json(json!({"stop_playlist": "night"})).await;
        let request = serde_json::from_value(json!({key: name})).unwrap();
        test.run(async move |show| show.stop_control.stop(&request).await).await.unwrap();

        let mut test = test.crash_and(lose_caches).await;
        test.run(async |show| show.stop_control.reset(&EVERYTHING).await).await.unwrap();
        test.tick(250).await;
        assert!(test.stepper.engine().playbacks().is_empty(), "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_at_any_tick_of_a_movement_is_followed_by_no_jump() {
    let mut test = TestShow::new().await;
    let frames: Vec<_> = (0..12).map(|frame| BASE64_STANDARD.encode([20 + 20 * frame])).collect();
    let sweep = read::<Animation>(json!({"metadata": {"title": "sweep", "milliseconds_per_frame": 20},
        "tracks": [{"creature_id": "owl", "frames": frames}]}));
    test.run(async |show| show.editor.put_animation(sweep, &Precondition::None).await).await.unwrap();
    for ticks in [0, 2, 9, 11] {
        test.perform_json(json!({"play": "sweep"})).await;
        test.tick(ticks).await;
        let mut last = test.slot(1);
        assert_eq!(usize::from(last), 20 + 20 * ticks);
        test = test.crash().await;
        for _ in 0..60 {
            test.tick(1).await;
            assert!(test.slot(1).abs_diff(last) <= 4, "from {last} to {}", test.slot(1));
            last = test.slot(1);
        }
        assert_eq!(last, 128);
    }
}

#[tokio::test(start_paused = true)]
async fn an_effect_is_stored_as_off_since_its_fixture_may_be_gone_at_the_next_start() {
    for is_power_cut in [false, true] {
        let mut test = TestShow::new().await;
        let fogger = read::<Fixture>(json!({"name": "fogger", "type": "fogger", "channel_offset": 9,
            "assigned_universe": 1, "channels": [{"offset": 0, "name": "pump", "safe": 3}],
            "patterns": [{"id": "on", "name": "on", "values": [{"channel": "pump", "value": 255}]}]}));
        test.run(async |show| show.editor.keep(fogger, &Precondition::None).await).await.unwrap();
        test.perform_json(json!({"pattern": {"fixture": "fogger", "pattern": "on"}})).await;
        test.tick(400).await;
        assert_eq!(test.slot(9), 255);
        let id = test.show.library.find::<Fixture>("fogger").unwrap().id.clone();
        test.show.database.move_to_trash(Kind::Fixture, (&id, "fogger"), 0, None).await.unwrap();

        let mut test = if is_power_cut { test.crash_and(lose_caches).await } else { test.crash().await };
        test.tick(1).await;
        assert_eq!(test.slot(9), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn a_servo_that_is_deleted_just_before_a_crash_still_eases_to_its_safe_value() {
    for has_engine_heard in [false, true] {
        let mut test = TestShow::new().await;
        let neck = json!({"name": "neck", "slot": 0, "safe": 20, "max_speed": 100, "reverse": true});
        let owl =
            read::<Creature>(json!({"name": "owl", "channel_offset": 1, "universe": 1, "inputs": [neck]}));
        let id = owl.id.clone();
        test.run(async |show| show.editor.keep(owl, &Precondition::None).await).await.unwrap();
        test.perform_json(json!({"play": {"animation": "nod", "loop": true}})).await;
        test.tick(200).await;
        assert_eq!(test.slot(1), 255 - 200);
        if has_engine_heard {
            test.run(async |show| show.editor.delete::<Creature>("owl", &Precondition::None, true).await)
                .await
                .unwrap();
            test.tick(10).await;
        } else {
            test.show.database.move_to_trash(Kind::Creature, (&id, "owl"), 0, None).await.unwrap();
        }

        let at_the_crash = test.slot(1);
        let mut test = test.crash().await;
        let mut before = test.slot(1);
        // The start takes a few ticks.
        assert!((at_the_crash..at_the_crash + 20).contains(&before), "{at_the_crash} to {before}");
        for _ in 0..150 {
            test.tick(1).await;
            assert!(test.slot(1).abs_diff(std::mem::replace(&mut before, test.slot(1))) <= 2);
        }
        assert_eq!(test.slot(1), 255 - 20);
    }
}

#[tokio::test(start_paused = true)]
async fn a_servo_keeps_its_slot_from_a_fogger_that_comes_just_before_or_after_a_crash() {
    let neck = json!([{"name": "neck", "slot": 0}]);
    // The bat is driven on universe 1. The cat only rests there, as creatures with no home do.
    let cases = [
        (json!(null), &neck, 10, 128),
        (json!(2), &neck, 10, 128),
        (json!(1), &json!([]), 12, 200),
        (json!(null), &json!([]), 12, 200),
        (json!(null), &neck, 20, 128),
    ];
    for ((home, inputs, channel, kept), is_before) in cases.iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut test = TestShow::new().await;
        let bat = json!({"name": "bat", "channel_offset": 10, "universe": home, "inputs": inputs});
        let cat = json!({"name": "cat", "channel_offset": 20, "inputs": neck});
        let flap = read::<Animation>(json!({"metadata": {"title": "flap", "milliseconds_per_frame": 20},
            "tracks": [{"creature_id": "bat", "frames": [if **inputs == neck { "gA==" } else { "yMjI" }]}]}));
        test.run(async |show| {
            for creature in [bat, cat] {
                show.editor.keep(read::<Creature>(creature), &Precondition::None).await.unwrap();
            }
            show.editor.put_animation(flap, &Precondition::None).await.unwrap();
        })
        .await;
        test.perform_json(json!({"play": {"animation": "flap", "universe": 1}})).await;
        test.tick(20).await;
        if !is_before {
            test = test.crash().await;
        }
        let fogger = read::<Fixture>(json!({"name": "fog", "type": "fogger", "channel_offset": channel,
            "assigned_universe": 1, "channels": [{"offset": 0, "name": "pump"}]}));
        test.run(async |show| show.editor.keep(fogger, &Precondition::None).await).await.unwrap();
        test = test.crash().await;
        test.tick(60).await;
        assert_eq!(test.slot(*channel), *kept, "{home} {inputs} {channel} {is_before}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_cache_shows_in_the_status_for_one_run() {
    for name in ["poses.cache", "robots.cache", "cast.cache", "running.cache", "stop.cache"] {
        let test = TestShow::new().await;
        let mut test = test.crash_and(|folder| fs::write(folder.join(name), [7; 5000]).unwrap()).await;
        let status = test.run(async |show| show.status().await).await;
        assert!(status.warnings.len() == 1 && status.warnings[0].contains(name), "{:?}", status.warnings);
        assert!(test.crash().await.run(async |show| show.status().await).await.warnings.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn each_damaged_state_file_shows_in_the_status_and_only_the_stops_stops_the_show() {
    for name in ["cid", "stop.json", "poses.json", "running.json", "cron.json", "mixer.json", "library.json"]
    {
        let mut test = TestShow::new().await;
        test.run(start_night).await;
        test.tick(3).await;
        let mut test = test.crash_and(|folder| fs::write(folder.join(name), "").unwrap()).await;
        let status = test.run(async |show| show.status().await).await;
        assert!(status.warnings.len() == 1 && status.warnings[0].contains(name), "{:?}", status.warnings);
        assert_eq!(status.stopped, name == "stop.json");
        let is_resumed = !test.stepper.engine().playlists().is_empty();
        assert_eq!(is_resumed, !["stop.json", "running.json"].contains(&name), "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_terminated_universe_stays_off_after_a_crash_and_goes_on_from_its_pose() {
    let mut test = TestShow::new().await;
    test.perform_json(json!({"play": {"animation": "nod", "universe": 2}})).await;
    test.tick(400).await;
    test.run(async |show| show.universes.terminate(2.try_into().unwrap()).await).await.unwrap();
    test.tick(2).await;
    let test = test.crash().await;
    let engine = test.stepper.engine();
    assert_eq!((engine.frames().count(), engine.posed_slots().last().unwrap().slots[0]), (1, 200));
}
