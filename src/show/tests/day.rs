use menagerie_model::{Schedule, Switch};

use super::*;
use crate::show::{HistoryQuery, StopRequest};

const MINUTE: usize = 3000;

#[tokio::test(start_paused = true)]
async fn the_schedules_show_opens_outlasts_a_crash_and_closes() {
    let mut test = TestShow::at("2027-10-31T17:59:30Z").await;
    let season = read::<Schedule>(json!({"name": "season", "time_zone": "UTC",
        "hours": [{"open": "18:00", "close": "18:02"}], "start": {"playlist": "night"}}));
    test.run(async |show| show.editor.keep(season, &Precondition::None).await).await.unwrap();
    test.tick(MINUTE / 4).await;
    assert_eq!((test.show.day.is_open(), test.slot(1)), (false, 128));
    test.tick(MINUTE / 2).await;
    assert_eq!((test.show.day.is_open(), test.slot(1)), (true, 200));

    let mut test = test.crash().await;
    test.tick(MINUTE).await;
    assert_eq!((test.show.day.is_open(), test.slot(1)), (true, 200));
    test.tick(MINUTE).await;
    assert_eq!((test.show.day.is_open(), test.slot(1)), (false, 128));
}

#[tokio::test(start_paused = true)]
async fn a_first_schedule_that_is_stored_outside_its_hours_closes_the_show_within_its_own_finish_ms() {
    let mut test = TestShow::new().await;
    let slow = serde_json::from_value(json!({"play": {"animation": "nod", "speed": 0.01}})).unwrap();
    let season = read::<Schedule>(json!({"name": "season", "time_zone": "UTC", "finish_ms": 1000,
        "hours": [{"open": "18:00", "close": "22:00"}]}));
    test.run(async |show| show.performer.perform(slow).await).await.unwrap();
    test.run(async |show| show.editor.keep(season, &Precondition::None).await).await.unwrap();
    assert_eq!(test.slot(1), 200);
    test.tick(MINUTE / 10).await;
    assert_eq!(test.slot(1), 128);
}

impl TestShow {
    /// Stores hours from 18:00 to 22:00, and lets the scheduler look twice.
    pub(super) async fn open_with_actions(&mut self, actions: Value) {
        let start = (!actions.is_null()).then(|| json!({"do": actions}));
        let season = read::<Schedule>(json!({"name": "season", "time_zone": "UTC", "finish_ms": 60_000,
            "hours": [{"open": "18:00", "close": "22:00"}], "start": start}));
        self.run(async |show| show.editor.keep(season, &Precondition::None).await).await.unwrap();
        self.tick(110).await;
    }

    pub(super) async fn stop_and_reset(&mut self) {
        self.run(async |show| show.stop_control.stop(&StopRequest::default()).await).await.unwrap();
        self.run(async |show| show.stop_control.reset(&StopRequest::default()).await).await.unwrap();
        self.tick(110).await;
    }

    pub(super) async fn jump_to(&mut self, time: &str) {
        self.clock.jump_to(time.parse().unwrap());
        self.tick(110).await;
    }

    /// How often the opening has played `nod` itself.
    async fn nods(&mut self) -> usize {
        let plays = self.run(async |show| show.history.list(&HistoryQuery::default()).await).await.unwrap();
        plays.iter().filter(|it| it.message == "nod is played by season").count()
    }

    fn running(&self) -> (usize, usize) {
        let engine = self.stepper.engine();
        (engine.playbacks().iter().filter(|it| it.looping).count(), engine.playlists().len())
    }
}

#[tokio::test(start_paused = true)]
async fn an_openings_actions_start_once_whatever_is_edited_or_fails_beside_them() {
    let mut test = TestShow::at("2027-10-31T19:00:00Z").await;
    let nod = json!({"play": {"animation": "nod", "loop": true}});
    test.open_with_actions(json!([{"sound": "missing.wav"}, nod, {"start_playlist": "night"}])).await;
    test.tick(MINUTE / 4).await;
    assert_eq!((test.running(), test.nods().await), ((1, 1), 1));

    // A form writes the same actions in other words.
    let by_id = test.show.library.read().animations.find("nod").unwrap().id.clone();
    let nod = json!({"play": {"animation": by_id, "loop": true, "speed": null}});
    test.open_with_actions(json!([{"start_playlist": {"playlist": "night"}}, nod])).await;
    assert_eq!((test.running(), test.nods().await), ((1, 1), 1));

    test.stop_and_reset().await;
    assert_eq!((test.running(), test.nods().await), ((1, 1), 2));
    // The show opens again before it has been parked.
    test.clock.jump_to("2027-10-31T22:00:00Z".parse().unwrap());
    while test.show.day.is_open() {
        test.tick(1).await;
    }
    test.jump_to("2027-11-01T18:00:00Z").await;
    assert_eq!((test.running(), test.nods().await), ((1, 1), 3));

    let mut test = test.crash().await;
    test.tick(MINUTE / 4).await;
    assert_eq!(test.running(), (1, 1));
    test.open_with_actions(json!([{"start_playlist": "night"}])).await;
    assert_eq!(test.running(), (0, 1));
    test.open_with_actions(Value::Null).await;
    assert_eq!(test.running(), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_schedule_that_is_deleted_while_open_leaves_only_its_playlist_running() {
    let mut test = TestShow::at("2027-10-31T19:00:00Z").await;
    let nod = json!({"play": {"animation": "nod", "loop": true}});
    test.open_with_actions(json!([nod, {"set": {"lit": true}}, {"start_playlist": "night"}])).await;
    assert_eq!((test.running(), test.show.signals.level("lit")), ((1, 1), true));
    let delete =
        async |show: Arc<Show>| show.editor.delete::<Schedule>("season", &Precondition::None, false).await;
    test.run(delete).await.unwrap();
    test.tick(110).await;
    assert_eq!((test.running(), test.show.signals.level("lit")), ((0, 1), false));
}

#[tokio::test(start_paused = true)]
async fn an_opening_sets_a_switch_once_a_night_and_a_signal_at_every_start() {
    let mut test = TestShow::at("2027-10-31T19:00:00Z").await;
    let switch = read::<Switch>(json!({"name": "calm", "default": true}));
    test.run(async |show| show.editor.keep(switch, &Precondition::None).await).await.unwrap();
    let levels = |test: &TestShow| ["calm", "lit"].map(|name| test.show.signals.level(name));
    test.open_with_actions(json!([{"set": {"calm": false, "lit": true}}])).await;
    assert_eq!(levels(&test), [false, true]);

    test.run(async |show| show.signals.set("calm", true).await).await.unwrap();
    test.stop_and_reset().await;
    assert_eq!(levels(&test), [true, true]);
    let mut test = test.crash().await;
    test.tick(110).await;
    assert_eq!(levels(&test), [true, true]);

    // A relay that follows the signal needs a rise on every night.
    test.jump_to("2027-10-31T22:00:00Z").await;
    test.tick(MINUTE / 10).await;
    assert_eq!(levels(&test), [true, false]);
    test.jump_to("2027-11-01T18:00:00Z").await;
    assert_eq!(levels(&test), [false, true]);
}

#[tokio::test(start_paused = true)]
async fn the_outlook_has_the_end_of_yesterdays_hours_and_dates_without_zeros() {
    let mut test = TestShow::at("2027-09-01T05:49:00Z").await;
    let hours = json!([{"days": ["tue"], "open": "18:00", "close": "02:00"},
        {"from": "9-1", "until": "9-1", "open": "10:00", "close": "11:00"}, {"days": ["thu"], "open": "9:00", "close": "9:30"}]);
    let season = read::<Schedule>(json!({"name": "season", "time_zone": "America/Chicago", "hours": hours}));
    test.run(async |show| show.editor.keep(season, &Precondition::None).await).await.unwrap();
    let outlook = test.run(async |show| show.day.outlook(2).await).await.unwrap();
    let times = Vec::from_iter(outlook.events.iter().map(|event| &*event.local_time));
    assert_eq!((outlook.open, times), (true, vec!["2027-09-01T02:00:00-05:00", "2027-09-01T10:00:00-05:00"]));
}
