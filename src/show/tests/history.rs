use std::fs;

use jiff::SignedDuration;
use menagerie_model::Trigger;

use super::*;
use crate::show::{Cause, FireRequest, History, HistoryEntry, HistoryKind, HistoryQuery};
use crate::store::DataFolder;

/// A history with no show around it.
fn history_in(folder: &TempDir, time: &str) -> (Arc<History>, Arc<VirtualClock>) {
    let clock =
        Arc::new(VirtualClock { origin: Instant::now(), time_at_origin: Mutex::new(time.parse().unwrap()) });
    (Arc::new(History::new(clock.clone(), DataFolder::open(folder.path()).unwrap().history())), clock)
}

async fn all(history: &Arc<History>) -> Vec<HistoryEntry> {
    history.list(&HistoryQuery { limit: Some(10_000), ..HistoryQuery::default() }).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_chattering_sensor_is_counted_in_one_write_a_minute_and_hides_nothing_else() {
    let folder = TempDir::new().unwrap();
    let (history, _) = history_in(&folder, "2027-10-31T18:00:00Z");
    tokio::spawn(history.clone().keep_saving());
    let mut sizes = vec![0];
    for _ in 0..3599 {
        (0..50).for_each(|_| history.note(HistoryKind::Refusal, "mat", "mat did not run"));
        sleep(Duration::from_secs(1)).await;
        sizes.extend(fs::metadata(folder.path().join("history/2027-10-31.jsonl")).map(|file| file.len()));
    }
    history.note(HistoryKind::Refusal, "door", "door did not run");
    sizes.dedup();
    assert!((58..=61).contains(&sizes.len()) && sizes.last() < Some(&16_000), "{sizes:?}");
    let entries = all(&history).await;
    assert_eq!((&*entries[0].name, entries.iter().map(|it| it.count).sum::<u32>()), ("door", 3599 * 50 + 1));
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_different_entries_is_counted_too() {
    let folder = TempDir::new().unwrap();
    let (history, _) = history_in(&folder, "2027-10-31T18:00:00Z");
    (0..5000).for_each(|number| history.note(HistoryKind::Play, &number.to_string(), "played"));
    history.note(HistoryKind::Firing, "door", "door ran");
    let entries = all(&history).await;
    assert_eq!((entries.len(), entries.iter().map(|it| it.count).sum::<u32>()), (1002, 5001));
}

#[tokio::test(start_paused = true)]
async fn entries_last_ninety_days_and_outlast_a_torn_line_and_a_disk_that_refuses() {
    let folder = TempDir::new().unwrap();
    let (history, clock) = history_in(&folder, "2027-10-31T18:00:00Z");
    let (start, files) = (clock.now(), folder.path().join("history"));
    let names = async || Vec::from_iter(all(&history).await.into_iter().map(|it| it.name)).join(" ");
    fs::write(&files, "").unwrap();
    history.note(HistoryKind::Firing, "a", "");
    assert!(history.save().await.is_err());
    fs::remove_file(&files).unwrap();
    fs::create_dir(&files).unwrap();
    fs::write(files.join("2027-10-31.jsonl"), b"\n{\"time\": \xff\0\0").unwrap();

    for (days, name, expected, count) in [(1, "b", "b a", 2), (90, "c", "c b a", 3), (91, "d", "d c b", 3)] {
        clock.jump_to(start + SignedDuration::from_hours(24 * days));
        history.note(HistoryKind::Firing, name, "");
        history.save().await.unwrap();
        assert_eq!((&*names().await, fs::read_dir(&files).unwrap().count()), (expected, count));
    }
}

impl TestShow {
    async fn fire_at(&mut self, time: &str) {
        self.jump_to(time).await;
        self.run(async |show| show.triggers.fire("door", Cause::Request, &FireRequest::default()).await)
            .await
            .unwrap();
    }

    /// Its first and last minute, each hour's firings and refusals, and its troubles.
    async fn night(&mut self) -> Value {
        let night = self.run(async |show| show.day.night(&show.history).await).await.unwrap();
        let hours = Vec::from_iter(night.hours.iter().map(|hour| [hour.firings, hour.refusals]));
        let troubles = Vec::from_iter(night.troubles.iter().map(|it| it.kind));
        json!([night.since.to_string()[5..16], night.until.to_string()[5..16], hours, troubles])
    }
}

#[tokio::test(start_paused = true)]
async fn a_night_is_summed_up_by_the_hour_while_it_lasts_and_on_the_next_day() {
    let mut test = TestShow::at("2027-10-31T17:00:00Z").await;
    let door = read::<Trigger>(json!({"name": "door", "cooldown_ms": 60_000, "do": [{"play": "nod"}]}));
    test.run(async |show| show.editor.keep(door, &Precondition::None).await).await.unwrap();
    test.open_with_actions(Value::Null).await;
    for time in ["17:30", "18:00", "18:10"] {
        test.fire_at(&format!("2027-10-31T{time}:00Z")).await;
    }
    test.show.history.save().await.unwrap();
    let mut test = test.crash().await;
    test.fire_at("2027-10-31T20:30:00Z").await;
    assert_eq!(
        test.night().await,
        json!(["10-31T18:00", "10-31T20:30", [[1, 1], [0, 0], [1, 0]], ["restart"]])
    );

    test.jump_to("2027-10-31T22:00:00Z").await;
    test.fire_at("2027-11-01T09:00:00Z").await;
    let night = test.night().await;
    assert_eq!(night, json!(["10-31T18:00", "10-31T22:00", [[1, 1], [0, 0], [1, 0], [0, 0]], ["restart"]]));

    // The power is cut on the next night, and comes back in the morning.
    test.fire_at("2027-11-01T18:00:00Z").await;
    test.show.history.save().await.unwrap();
    let TestShow { show, stepper, folder, .. } = test;
    drop((show, stepper));
    sleep(Duration::from_secs(1)).await;
    let night = TestShow::open(folder, "2027-11-02T08:00:00Z".parse().unwrap()).await.night().await;
    assert_eq!(
        (&night[0], &night[1], &night[3]),
        (&json!("11-01T18:00"), &json!("11-01T22:00"), &json!(["restart"]))
    );
}
