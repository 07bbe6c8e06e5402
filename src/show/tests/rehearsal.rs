//! Live runs against their bakes.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use menagerie_formats::trace;
use menagerie_model::{Animation, Document, Playlist, Scene, Sequence};
use menagerie_timeline::{DiffOptions, TraceDiff};
use serde_json::{Value, json};

use super::{TestShow, owl, read, start_night};
use crate::show::library::Editable;
use crate::show::{BakeRequest, BakeSubject, Precondition, Show, StopRequest};

/// It turns the lamp on, and then takes these steps. No later edge can give away what becomes of them.
fn act(steps: Value) -> Value {
    let light = json!({"name": "light", "do": [{"set": {"lamp": true}}], "until": {"elapsed": 0.1}});
    json!({"name": "act", "signals": {"lamp": false}, "steps": [light, {"name": "rest", "repeat": 1, "steps": steps}]})
}

fn nod() -> Value {
    act(json!([{"name": "nod", "do": [{"play": "nod"}]}]))
}

fn codes(report: &TraceDiff) -> Vec<String> {
    let errors: Vec<_> =
        report.findings.iter().filter(|it| it.severity == "error").map(|it| it.code.clone()).collect();
    assert_eq!(report.ok, errors.is_empty());
    errors
}

impl TestShow {
    async fn store<D: Document + Editable>(&mut self, document: D) {
        self.run(async move |show| drop(show.editor.put(document, &Precondition::None).await.unwrap())).await;
    }

    /// Stores and bakes a sequence, and gives the timeline's id.
    async fn rehearse(&mut self, sequence: Value) -> String {
        self.store(read::<Sequence>(sequence)).await;
        let bake = async |show: Arc<Show>| {
            show.timelines.bake(BakeSubject::sequences("act", None), BakeRequest::default()).await
        };
        self.run(bake).await.unwrap().id.unwrap().to_string()
    }

    async fn act_for(&mut self, action: Value, ticks: usize) {
        let action = serde_json::from_value(action).unwrap();
        self.run(async move |show| drop(show.performer.perform(action).await.unwrap())).await;
        self.tick(ticks).await;
    }

    async fn play_act(&mut self, ticks: usize) {
        self.act_for(json!({"start_sequence": "act"}), ticks).await;
    }

    /// The errors of a diff with the latest run, and of one with the file of its trace.
    async fn errors(&mut self, timeline: &str) -> [Vec<String>; 2] {
        let ((run, beside), timeline) = (self.show.sequences.live_run("act").unwrap(), timeline.to_owned());
        let compare = move |baked: &menagerie_timeline::Timeline| {
            let (options, file) = (DiffOptions::default(), trace::write(&run.clone().marked_trace()));
            Ok([
                baked.diff_live(&run, &beside, &options)?,
                baked.diff(&trace::read(file.as_bytes())?, &options)?,
            ])
        };
        let reports = self.run(async move |show| show.timelines.study(&timeline, compare).await).await;
        reports.unwrap().each_ref().map(codes)
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_agrees_with_its_bake_only_when_it_and_its_motion_are_over() {
    let mut test = TestShow::new().await;
    let timeline = test
        .rehearse(act(json!([{"name": "nod", "do": [{"play": "nod"}], "until": {"elapsed": 0.4}}])))
        .await;
    test.play_act(10).await;
    for _ in 0..2 {
        assert_eq!(test.errors(&timeline).await, [["run_unfinished"]; 2]);
        test.tick(25).await;
    }
    assert!(test.errors(&timeline).await.concat().is_empty());

    test.play_act(35).await;
    test.act_for(json!({"stop_sequence": "act"}), 50).await;
    assert_eq!(test.errors(&timeline).await, [["run_stopped"]; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_was_stopped_or_lost_its_creature_does_not_agree() {
    let mut test = TestShow::new().await;
    let timeline = test.rehearse(nod()).await;
    test.play_act(20).await;
    test.act_for(json!({"stop_sequence": "act"}), 1).await;
    assert_eq!(test.errors(&timeline).await.map(|codes| codes[0].clone()), ["run_stopped"; 2]);

    test.play_act(20).await;
    let figure = owl(1).derive().unwrap().id.clone();
    test.run(async move |show| {
        show.runtime.permit().unwrap().command(move |engine| engine.stop(Some(&figure))).await.unwrap()
    })
    .await;
    test.tick(60).await;
    assert_eq!(test.errors(&timeline).await, [["run_stopped"]; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_run_whose_creature_was_edited_halfway_does_not_agree() {
    for (channel, errors) in [(1, vec![]), (9, vec!["run_stopped"])] {
        let mut test = TestShow::new().await;
        let timeline = test.rehearse(nod()).await;
        test.play_act(20).await;
        test.store(owl(channel)).await;
        test.tick(60).await;
        assert_eq!(test.errors(&timeline).await, [errors.clone(), errors]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_without_signals_is_judged_by_its_steps() {
    let mut test = TestShow::new().await;
    let steps = json!([{"name": "nod", "do": [{"play": "nod"}]}]);
    let timeline = test.rehearse(json!({"name": "act", "steps": steps})).await;
    test.play_act(20).await;
    assert_eq!(test.errors(&timeline).await[0], ["run_unfinished"]);
    test.tick(60).await;
    assert!(test.errors(&timeline).await[0].is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_trace_need_not_have_the_edges_after_the_last_step() {
    let mut test = TestShow::new().await;
    let belt = json!({"name": "belt", "kind": "axis", "speed": 1, "direction": [1, 0, 0], "range": [0, 99]});
    test.store(read::<Scene>(json!({"name": "bar", "movers": [belt]}))).await;
    let actions = json!([{"play": "nod"}, {"mover": {"name": "belt", "command": "start"}}]);
    let timeline =
        test.rehearse(act(json!([{"name": "go", "do": actions, "until": {"elapsed": 0.2}}]))).await;
    test.play_act(80).await;
    assert!(test.errors(&timeline).await.concat().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_run_that_failed_does_not_agree() {
    let mut test = TestShow::new().await;
    let timeline = test.rehearse(nod()).await;
    test.store(read::<Sequence>(act(json!([{"name": "spin", "repeat": true, "steps": [{"name": "idle"}]}]))))
        .await;
    test.play_act(20).await;
    assert_eq!(test.errors(&timeline).await.map(|codes| codes[0].clone()), ["run_failed"; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_run_agrees_only_with_a_bake_of_the_same_contents() {
    let mut test = TestShow::new().await;
    test.store(read::<Sequence>(nod())).await;
    test.play_act(70).await;
    let mut annotated = nod();
    annotated["steps"][1]["steps"][0]["note"] = json!("gently");
    annotated["expect"] = json!([{"duration": 1.1}]);
    test.store(owl(1)).await;
    let timeline = test.rehearse(annotated).await;
    assert!(test.errors(&timeline).await.concat().is_empty());

    let timeline = test.rehearse(act(json!([{"name": "nod", "until": {"elapsed": 1}}]))).await;
    assert_eq!(test.errors(&timeline).await[0], ["other_version"]);

    test.store(owl(9)).await;
    let timeline = test.rehearse(nod()).await;
    assert_eq!(test.errors(&timeline).await[0], ["other_version"]);

    test.store(owl(1)).await;
    let lower = read::<Animation>(json!({"metadata": {"title": "nod", "milliseconds_per_frame": 20},
        "tracks": [{"creature_id": "owl", "frames": vec!["AA=="; 50]}]}));
    test.run(async move |show| drop(show.editor.put_animation(lower, &Precondition::None).await.unwrap()))
        .await;
    let timeline = test.rehearse(nod()).await;
    assert_eq!(test.errors(&timeline).await[0], ["other_version"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_whose_steps_differ_does_not_agree_although_its_signals_do() {
    let mut test = TestShow::new().await;
    let arms = ["heads", "tails"].map(|name| json!({"steps": [{"name": name}]}));
    let timeline = test.rehearse(act(json!([{"name": "toss", "choose": arms}]))).await;
    let mut outcomes = std::collections::BTreeSet::new();
    for seed in 0..8 {
        test.act_for(json!({"start_sequence": {"sequence": "act", "seed": seed}}), 10).await;
        outcomes.insert(test.errors(&timeline).await[0].join(" "));
    }
    assert_eq!(Vec::from_iter(outcomes), ["", "other_steps"]);

    let timeline = test.rehearse(nod()).await;
    test.play_act(20).await;
    let session = test.stepper.engine().playbacks()[0].session;
    test.run(async move |show| {
        show.runtime.permit().unwrap().command(move |engine| engine.end(session)).await.unwrap().unwrap()
    })
    .await;
    test.tick(60).await;
    assert_eq!(test.errors(&timeline).await[0], ["step_time"]);
}

/// It stops the playlist, waits, and starts it again. Then it takes these steps.
fn pause_night(steps: Value) -> Value {
    let hush = json!({"name": "hush", "do": [{"stop_playlist": "night"}], "until": {"elapsed": 0.4}});
    let resume = json!({"name": "resume", "do": [{"start_playlist": "night"}]});
    json!({"name": "act", "seed": 0, "steps": [hush, resume, {"name": "rest", "repeat": 1, "steps": steps}]})
}

fn linger() -> Value {
    json!([{"name": "linger", "until": {"elapsed": 3}}])
}

impl TestShow {
    fn playlist_count(&self) -> usize {
        self.stepper.engine().playlists().len()
    }

    /// Stores an animation that holds the owl at one value for four ticks.
    async fn store_pose(&mut self, title: &str, value: u8) {
        let frames = vec![BASE64_STANDARD.encode([value]); 4];
        let pose = read::<Animation>(json!({"metadata": {"title": title, "milliseconds_per_frame": 20},
            "tracks": [{"creature_id": "owl", "frames": frames}]}));
        self.run(async move |show| drop(show.editor.put_animation(pose, &Precondition::None).await.unwrap()))
            .await;
    }

    async fn store_night(&mut self, titles: &[&str]) {
        let items = Vec::from_iter(titles.iter().map(|title| json!({"animation_id": title, "weight": 1})));
        self.store(read::<Playlist>(json!({"name": "night", "items": items}))).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_playlist_that_a_step_has_started_outlasts_the_sequence_an_edit_and_a_crash() {
    let mut test = TestShow::new().await;
    test.store_pose("duck", 10).await;
    test.store(read::<Sequence>(pause_night(json!([{"name": "end"}])))).await;
    test.run(start_night).await;
    test.play_act(2).await;
    assert_eq!(test.playlist_count(), 0);
    // The sequence was compiled before this edit.
    test.store_night(&["duck"]).await;
    test.tick(100).await;
    assert_eq!((test.stepper.engine().sequences().len(), test.playlist_count(), test.slot(1)), (0, 1, 10));
    test.store_night(&["nod"]).await;
    test.tick(60).await;
    assert_eq!(test.slot(1), 200);

    let mut test = test.crash().await;
    test.tick(60).await;
    assert_eq!((test.playlist_count(), test.slot(1)), (1, 200));
}

#[tokio::test(start_paused = true)]
async fn a_stop_ends_a_steps_playlist_or_voids_its_start() {
    const EVERYTHING: StopRequest = StopRequest { creature_id: None, robot_id: None };

    for (ticks, running) in [(5, 0), (30, 1)] {
        for is_of_sequence in [true, false] {
            let mut test = TestShow::new().await;
            test.store(read::<Sequence>(pause_night(linger()))).await;
            test.play_act(ticks).await;
            assert_eq!(test.playlist_count(), running);
            if is_of_sequence {
                test.act_for(json!({"stop_sequence": "act"}), 1).await;
            } else {
                test.run(async |show| show.stop_control.stop(&EVERYTHING).await).await.unwrap();
                test.run(async |show| show.stop_control.reset(&EVERYTHING).await).await.unwrap();
            }
            test.tick(40).await;
            assert_eq!(test.playlist_count(), 0, "{ticks}, {is_of_sequence}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_starts_no_playlist_at_closing_time() {
    let mut test = TestShow::new().await;
    test.store(read::<Sequence>(pause_night(linger()))).await;
    test.play_act(5).await;
    test.show.runtime.permit().unwrap().tell(menagerie_engine::Engine::begin_closing);
    test.tick(40).await;
    assert_eq!((test.stepper.engine().sequences().len(), test.playlist_count()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_steps_playlist_draws_the_same_clips_live_and_baked_until_it_is_edited() {
    let (mut test, titles) = (TestShow::new().await, ["low", "middle", "high"]);
    for (title, value) in titles.into_iter().zip([10, 20, 30]) {
        test.store_pose(title, value).await;
    }
    test.store_night(&titles).await;
    let timeline = test.rehearse(pause_night(linger())).await;
    let id = timeline.clone();
    let study = |it: &menagerie_timeline::Timeline| {
        let spans = Vec::from_iter(it.spans.iter().map(|span| span.name.clone()));
        Ok((spans, it.run_out(), it.trajectory(0)?.into_parts().1))
    };
    let (spans, run_out, necks) =
        test.run(async move |show| show.timelines.study(&id, study).await).await.unwrap();
    let baked = Vec::from_iter(necks.values().iter().map(|neck| *neck as u8).skip_while(|neck| *neck == 128));
    // The last step ends in the middle of a clip, which the bake follows to its end.
    assert_eq!((spans.join(" "), run_out), ("hush resume linger".into(), 0.04));
    assert!([10, 20, 30].iter().all(|value| baked.contains(value)));

    test.play_act(1).await;
    let mut live = Vec::new();
    for _ in 0..200 {
        test.tick(1).await;
        live.extend(Some(test.slot(1)).filter(|neck| *neck != 128));
    }
    assert_eq!(live[..baked.len()], baked);
    assert!(test.errors(&timeline).await[0].is_empty());

    test.play_act(40).await;
    test.store_night(&titles[1..]).await;
    test.tick(200).await;
    assert_eq!(test.errors(&timeline).await[0], ["run_stopped"]);
}

#[tokio::test(start_paused = true)]
async fn a_calibrated_creature_is_baked_as_it_is_sent() {
    let mut test = TestShow::new().await;
    let neck = json!({"name": "neck", "slot": 0, "max_speed": 120, "reverse": true, "scale": 1.3, "trim": 7});
    let owl = json!({"name": "owl", "channel_offset": 1, "universe": 1, "inputs": [neck]});
    test.store(read::<menagerie_model::Creature>(owl)).await;
    test.tick(60).await;
    let timeline = test.rehearse(nod()).await;
    let study = |it: &menagerie_timeline::Timeline| Ok(it.trajectory(0)?.into_parts().1);
    let necks = test.run(async move |show| show.timelines.study(&timeline, study).await).await.unwrap();
    let baked = Vec::from_iter(necks.values().iter().map(|neck| *neck as u8).skip_while(|neck| *neck == 134));

    test.play_act(1).await;
    let mut live = Vec::new();
    for _ in 0..90 {
        test.tick(1).await;
        live.extend(Some(test.slot(1)).filter(|neck| *neck != 134));
    }
    assert_eq!((&live[..baked.len()], baked.last()), (&baked[..], Some(&40)));
}
