use super::*;
use crate::show::Fault;

#[tokio::test(start_paused = true)]
async fn of_two_edits_at_once_from_one_revision_only_the_first_reaches_the_engine_and_the_disk() {
    let mut test = TestShow::new().await;
    let revision = test.show.library.find::<Creature>("owl").unwrap().revision;
    let [first, second] = [11, 21].map(|channel| {
        let precondition = Precondition::OneOf(vec![revision.to_string()]);
        test.ask(async move |show| show.editor.put(owl(channel), &precondition).await.map(drop))
    });
    test.answer(first).await.unwrap();
    assert_eq!(test.answer(second).await.unwrap_err().fault, Fault::Outdated);
    test.tick(1).await;
    assert_eq!((test.slot(11), test.slot(21)), (128, 0));

    let mut test = test.crash().await;
    test.tick(1).await;
    assert_eq!((test.slot(11), test.slot(21)), (128, 0));
}

#[tokio::test(start_paused = true)]
async fn a_running_playlist_goes_on_with_an_edited_clip() {
    let mut test = TestShow::new().await;
    test.run(start_night).await;
    let lower = read::<Animation>(json!({"metadata": {"title": "nod", "milliseconds_per_frame": 20},
        "tracks": [{"creature_id": "owl", "frames": vec!["Cg=="; 50]}]}));
    test.run(async |show| show.editor.put_animation(lower, &Precondition::None).await).await.unwrap();
    test.tick(20).await;
    assert_eq!(test.slot(1), 200);
    test.tick(50).await;
    assert_eq!(test.slot(1), 10);
}
