//! Music all night, and the stops of sounds and patterns.

use menagerie_model::{Fixture, Schedule, Sequence, Trigger};

use super::*;
use crate::show::{Cause, FireRequest};

impl TestShow {
    async fn with_music() -> Self {
        let test = Self::new().await;
        for name in ["Song.wav", "rain.wav"] {
            let file = menagerie_testing::wav(8000, 1, [0.5; 800].into_iter());
            std::fs::write(test.folder.path().join("sounds").join(name), file).unwrap();
        }
        test
    }

    async fn store_trigger(&mut self, name: &str, actions: Value) {
        let trigger = read::<Trigger>(json!({"name": name, "do": actions}));
        self.run(async |show| drop(show.editor.put(trigger, &Precondition::None).await.unwrap())).await;
    }

    async fn fire_now(&mut self, name: &'static str) {
        assert!(self.run(move |show| fire(show, name)).await, "{name}");
        self.tick(5).await;
    }

    async fn act_and_wait(&mut self, action: Value) {
        let action = serde_json::from_value(action).unwrap();
        self.run(async |show| drop(show.performer.perform(action).await.unwrap())).await;
        self.tick(5).await;
    }

    /// Each sound's name, and the gain that it is at or going to.
    fn sounding(&self) -> Vec<(String, f64)> {
        self.stepper.engine().sounds().map(|it| (it.sound.name().into(), it.time.fade.gain(99.0))).collect()
    }
}

async fn fire(show: Arc<Show>, name: &str) -> bool {
    show.triggers.fire(name, Cause::Request, &FireRequest::default()).await.unwrap().ran
}

fn song() -> Value {
    json!({"sound": {"file": "song.wav", "loop": true, "background": true, "volume": 0.5}})
}

#[tokio::test(start_paused = true)]
async fn a_triggers_music_plays_once_outlasts_a_crash_beside_the_schedules_show_and_ends_at_closing() {
    let (mut test, playing) = (TestShow::with_music().await, [("Song.wav".to_owned(), 0.5)]);
    let hours = json!({"name": "hours", "time_zone": "UTC", "hours": [{"open": "10:00", "close": "18:00"}],
        "start": {"playlist": "night"}});
    test.run(async |show| drop(show.editor.put(read::<Schedule>(hours), &Precondition::None).await.unwrap()))
        .await;
    test.store_trigger("music", json!([song()])).await;
    test.fire_now("music").await;
    test.fire_now("music").await;
    assert_eq!(test.sounding(), playing);

    let mut test = test.crash().await;
    test.tick(100).await;
    assert_eq!(test.sounding(), playing);

    // Closing may take five minutes for a scene, but does not wait for the music.
    test.clock.jump_to("2027-10-31T18:00:01Z".parse().unwrap());
    test.tick(300).await;
    assert_eq!(test.sounding(), []);
    test.clock.jump_to("2027-11-01T10:00:01Z".parse().unwrap());
    test.tick(100).await;
    assert_eq!(test.sounding(), []);
}

#[tokio::test(start_paused = true)]
async fn music_that_opens_the_show_plays_once_after_a_crash_and_ends_when_the_schedule_drops_it() {
    let mut test = TestShow::with_music().await;
    let store = |actions: Value| {
        let hours = json!({"name": "hours", "time_zone": "UTC", "hours": [{"open": "10:00", "close": "18:00"}],
            "start": {"do": actions}});
        move |show: Arc<Show>| async move {
            drop(show.editor.put(read::<Schedule>(hours), &Precondition::None).await.unwrap())
        }
    };
    test.run(store(json!([song(), {"start_playlist": "night"}]))).await;
    test.tick(100).await;
    let mut test = test.crash().await;
    test.tick(100).await;
    assert_eq!(test.sounding(), [("Song.wav".into(), 0.5)]);
    test.run(store(json!([{"start_playlist": "night"}]))).await;
    test.tick(100).await;
    assert_eq!(test.sounding(), []);
}

#[tokio::test(start_paused = true)]
async fn what_is_fading_out_or_belongs_to_a_running_scene_does_not_come_back() {
    let mut test = TestShow::with_music().await;
    let storm = json!({"name": "storm", "steps": [
        {"name": "rain", "do": [{"sound": {"file": "rain.wav", "loop": true}}], "until": {"elapsed": 60}},
        {"name": "dry", "do": [{"stop_sound": "rain.wav"}]}]});
    test.run(async |show| drop(show.editor.put(read::<Sequence>(storm), &Precondition::None).await.unwrap()))
        .await;
    test.act_and_wait(song()).await;
    test.act_and_wait(json!({"start_sequence": "storm"})).await;
    test.act_and_wait(json!({"stop_sequence": "storm"})).await;
    assert_eq!(test.sounding(), [("Song.wav".into(), 0.5)]);
    test.act_and_wait(json!({"start_sequence": "storm"})).await;
    test.act_and_wait(json!({"stop_sound": {"file": "SONG.wav", "fade_ms": 30_000}})).await;
    assert_eq!(test.sounding(), [("rain.wav".into(), 1.0), ("Song.wav".into(), 0.0)]);

    let mut test = test.crash().await;
    test.tick(100).await;
    assert_eq!(test.sounding(), []);
}

#[tokio::test(start_paused = true)]
async fn a_stop_ends_only_the_pattern_that_it_names_and_beats_a_start_that_was_asked_for_before_it() {
    let mut test = TestShow::with_music().await;
    let pattern = |name: &str, value: u8| json!({"id": name, "name": name, "values": [{"channel": "fog", "value": value}]});
    let fogger = json!({"name": "fogger", "type": "fogger", "channel_offset": 9, "assigned_universe": 1,
        "channels": [{"offset": 0, "name": "fog"}], "patterns": [pattern("thick", 200), pattern("thin", 50)]});
    test.run(async |show| drop(show.editor.put(read::<Fixture>(fogger), &Precondition::None).await.unwrap()))
        .await;
    test.store_trigger("on", json!([{"pattern": {"fixture": "fogger", "pattern": "thick"}}, song()])).await;
    test.store_trigger("off", json!([{"stop_pattern": "fogger"}, {"stop_sound": {}}])).await;

    test.fire_now("on").await;
    test.act_and_wait(json!({"stop_pattern": {"fixture": "fogger", "pattern": "thin"}})).await;
    assert_eq!((test.slot(9), test.sounding().len()), (200, 1));
    test.fire_now("off").await;
    assert_eq!((test.slot(9), test.sounding().len()), (0, 0));

    // Both reach the engine before one tick, in which the first trigger's actions have yet to begin.
    let on = test.ask(|show| fire(show, "on"));
    sleep(Duration::from_millis(1)).await;
    test.fire_now("off").await;
    assert!(test.answer(on).await);
    assert_eq!((test.slot(9), test.sounding().len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn an_openings_music_goes_on_through_an_edit_of_its_playlist_and_starts_once_after_a_reset() {
    let mut test = TestShow::with_music().await;
    test.jump_to("2027-10-31T19:00:00Z").await;
    test.open_with_actions(json!([song(), {"start_playlist": "night"}])).await;
    let voices = |test: &TestShow| Vec::from_iter(test.stepper.engine().sounds().map(|it| it.time.id));
    let first = voices(&test);
    assert_eq!((first.len(), test.slot(1)), (1, 200));
    test.open_with_actions(json!([song()])).await;
    assert_eq!((voices(&test), test.stepper.engine().playlists().len()), (first, 0));

    test.stop_and_reset().await;
    assert_eq!(test.sounding(), [("Song.wav".to_owned(), 0.5)]);
    let history = test.run(async |show| show.history.list(&Default::default()).await).await.unwrap();
    assert_eq!(history.iter().filter(|it| it.message == "Song.wav is played by season").count(), 2);
}
