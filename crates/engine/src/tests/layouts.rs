//! What is running stays with its joints when they move to other slots.

use super::*;

/// The owl with these inputs in a row, as an upsert of the usual one leaves it.
fn rewired(names: &[&str]) -> Arc<Figure> {
    let owl = |names: &[&str]| {
        let inputs = Vec::from_iter((0..).zip(names).map(|(slot, name)| json!({"name": name, "slot": slot})));
        let owl =
            json!({"name": "owl", "channel_offset": 1, "universe": 1, "handover_ms": 0, "inputs": inputs});
        Creature::read(&bytes_of(&owl)).unwrap()
    };
    let mut new = owl(names);
    new.inherit(&owl(&["neck", "jaw"]));
    Arc::new(new.figure())
}

fn scene(period: u32) -> Arc<Cue> {
    cue(period, &[("owl", (0..50).map(|at| vec![at, 200 - 3 * at]).collect())])
}

#[test]
fn each_joint_gets_the_values_that_it_would_have_had_and_no_tick_allocates() {
    for (period, names) in
        [(20, &["jaw", "neck"][..]), (20, &["jaw", "neck", "tail"]), (33, &["jaw", "neck"])]
    {
        let [mut plain, mut edited] = [(); 2].map(|()| Engine::with([rewired(&["neck", "jaw"])]));
        for engine in [&mut plain, &mut edited] {
            engine.start(looped(scene(period)));
            engine.step(1);
        }
        edited.cast(rewired(names));
        for _ in 0..200 {
            let (before, now) = (plain.next(1, 2), edited.next(1, 2));
            assert_eq!(now, [before[1], before[0]]);
        }
        let allocations = allocation_counter::measure(|| (0..200).for_each(|_| edited.step(1)));
        assert_eq!(allocations.count_total, 0);
    }
}

#[test]
fn a_pose_moves_with_its_joint_and_a_streams_last_frame_drives_no_other() {
    let mut engine = Engine::with([rewired(&["neck", "jaw"])]);
    engine.stream(CONSOLE, &id("owl"), universe(1), &[10, 20]).unwrap();
    engine.step(1);
    engine.cast(rewired(&["tilt", "neck", "jaw"]));
    assert_eq!(engine.next(1, 3), [128, 10, 20]);
}

#[test]
fn an_idle_with_no_joint_of_its_own_still_makes_way_with_its_sound() {
    let mut engine = Engine::with([rewired(&["tilt", "neck", "jaw"])]);
    let clips = clip_list(Mode::Shuffle, 0, [(with_sound(scene(20), 900), 1)]);
    engine.set_idle(&id("owl"), Some((universe(1), &clips)), 1);
    engine.step(1);
    assert_eq!(engine.sounds().count().min(1), 1);
    engine.start(once(scene(20)));
    engine.step(1);
    assert_eq!(Vec::from_iter(engine.sounds().map(|it| it.time.fade.gain(0.3))), [0.0]);
}
