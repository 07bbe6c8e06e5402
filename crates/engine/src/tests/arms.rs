//! Joint tracks. The rig checks range, speed and acceleration on every tick.

use menagerie_model::{Feedback, Joints, LatchCause};
use menagerie_testing::{mechanism, seeded};
use proptest::prelude::*;

use super::one_arm::{OneArm, gimbal};
use super::*;

/// A bent path, along which pan rises all the way.
const BEND: [(f64, [f64; 2]); 3] = [(0.0, [0.0, 0.0]), (1.0, [40.0, 50.0]), (2.0, [90.0, 0.0])];

fn rig() -> OneArm {
    OneArm::new(gimbal(json!({})))
}

#[track_caller]
fn assert_on_path(cue: &Cue, poses: &[Joints]) {
    for pose in poses {
        let (mut early, mut late) = (0.0, 2.0);
        for _ in 0..50 {
            let middle = f64::midpoint(early, late);
            *(if cue.arms[0].trajectory.at(middle)[0] < pose[0] { &mut early } else { &mut late }) = middle;
        }
        assert!(cue.arms[0].trajectory.at(late).minus(pose).largest() < 1e-3, "{pose:?}");
    }
}

#[test]
fn joint_and_dmx_tracks_leave_on_the_same_tick() {
    let mut rig = rig();
    let cue = rig.cue(&BEND);
    rig.engine.start(once(cue.clone()));
    for frame in 0..100 {
        let expected = cue.arms[0].trajectory.at(f64::from(frame) * 0.02);
        assert!(rig.tick().minus(&expected).largest() < 1e-9 && rig.neck() == frame);
    }
    assert_eq!((&rig.tick()[..], rig.engine.playbacks().len()), (&[90.0, 0.0][..], 0));
}

#[test]
fn the_whole_animation_waits_for_a_jerk_limited_approach() {
    let mut rig = OneArm::new(gimbal(json!({"home": [-60, 30]})));
    rig.engine.set_lead_in(60);
    rig.engine.start(once(with_sound(rig.cue(&BEND), 2000)));
    while rig.tick()[0] < 0.0 {
        assert_eq!((rig.neck(), rig.engine.sounds().count()), (128, 0));
        assert!((rig.position()[0] + 2.0 * rig.position()[1]).abs() < 1e-9);
    }
    let jerk = |four: &[Joints]| four[3][0] - 3.0 * four[2][0] + 3.0 * four[1][0] - four[0][0];
    assert!(rig.sent.windows(4).all(|four| jerk(four).abs() <= 4000.0 * 8e-6 + 1e-9));
    assert_eq!(rig.until(|rig| rig.neck() == 0), 4);
    assert_eq!((rig.position()[0], rig.engine.sounds().next().unwrap().time.position_ns), (0.0, 0));
    assert!(rig.tick()[0] > 0.0);
}

#[test]
fn a_stop_brakes_along_the_path_and_a_reset_moves_nothing() {
    for ticks in [10, 30, 45, 70, 90] {
        let mut rig = rig();
        let cue = rig.cue(&BEND);
        rig.engine.start(once(cue.clone()));
        rig.run(ticks);
        rig.engine.stop(None);
        let braking = rig.run(15);
        assert_on_path(&cue, &braking);
        assert!(!rig.view().moving && braking[0] != braking[14]);
        rig.engine.reset(None, NOW).unwrap();
        assert_eq!(rig.run(20)[19], braking[14]);
    }
}

#[test]
fn a_pause_and_a_speed_change_keep_arm_and_creature_together() {
    let mut rig = rig();
    let cue = rig.cue(&BEND);
    let session = rig.engine.start(once(cue.clone()));
    for (paused, factor, ends_still) in
        [(false, 1.0, false), (true, 1.0, true), (false, 0.3, false), (false, 1.0, false)]
    {
        let change = Adjustment { paused: Some(paused), speed: Some(speed(factor)), position_ms: None };
        rig.engine.adjust(session, change).unwrap();
        assert_on_path(&cue, &rig.run(25));
        let at_neck = cue.arms[0].trajectory.at(f64::from(rig.neck()) * 0.02);
        assert!(at_neck.minus(&rig.position()).largest() < 1.0);
        assert_eq!(rig.view().moving, !ends_still);
    }
}

#[test]
fn a_closed_loop_runs_on_and_an_open_one_waits_for_the_way_back() {
    let mut closed = rig();
    closed.engine.start(looped(closed.cue(&[(0.0, [0.0, 0.0]), (1.0, [40.0, 50.0]), (2.0, [0.0, 0.0])])));
    assert_eq!(closed.run(100), closed.run(100));

    let mut open = rig();
    open.engine.start(looped(open.cue(&BEND)));
    let lap = open.run(100);
    assert!(open.until(|rig| rig.neck() == 1) > 90 && open.engine.playbacks()[0].looping);
    assert_eq!(open.run(98), lap[2..]);
}

#[test]
fn an_older_playback_waits_for_its_arm_to_come_back() {
    let mut rig = rig();
    let cue = rig.cue(&BEND);
    rig.engine.start(Play { speed: speed(0.2), ..once(cue.clone()) });
    rig.run(50);
    rig.engine.start(once(rig.cue(&[(0.0, [-20.0, 0.0]), (0.5, [-30.0, 0.0])])));
    rig.until(|rig| rig.engine.playbacks().len() == 1);
    let position = |rig: &OneArm| rig.engine.playbacks()[0].position_ms;
    let left_at = position(&rig);
    assert!(rig.until(|rig| position(rig) > left_at) > 30);
    assert_on_path(&cue, &rig.run(50));
}

#[test]
fn a_long_gap_latches_only_a_moving_arm_and_a_short_one_never_steps_it() {
    let mut rig = rig();
    rig.tick_after(50);
    rig.engine.start(looped(cue(20, &[("owl", ramp(0..200))])));
    rig.engine.start(once(rig.cue(&BEND)));
    rig.run(20);
    rig.tick_after(5);
    assert_eq!(rig.view().readiness, Ok(()));
    rig.tick_after(6);
    assert_eq!(rig.view().readiness, Err(NotReady::Stopped(Some(LatchCause::Gap { milliseconds: 120 }))));
    assert_eq!(rig.engine.playbacks().len(), 1);
    assert!(matches!(rig.engine.play(&once(rig.cue(&BEND)), NOW), Err(Refusal::NotReady(..))));
    rig.until(|rig| !rig.view().moving);
}

#[test]
fn a_playlist_passes_over_the_clips_of_a_stopped_robot() {
    let mut rig = rig();
    let clips = [(rig.cue(&BEND), 1), (cue(20, &[("owl", ramp([222; 5]))]), 1)];
    rig.engine.start_playlist(universe(1), &clip_list(Mode::Ordered, 0, clips), 1, NOW).unwrap();
    rig.run(20);
    rig.engine.stop(Some(&rig.arm.id));
    let rest = rig.run(20)[19];
    assert!((0..200).all(|_| rig.tick() == rest && rig.neck() == 222));
    rig.engine.reset(Some(&rig.arm.id), NOW).unwrap();
    rig.until(|rig| rig.position()[0] == 90.0);
}

#[test]
fn an_edit_ends_the_playback_and_brakes_within_the_old_limits() {
    let mut rig = rig();
    let cue = rig.cue(&BEND);
    rig.engine.start(once(cue.clone()));
    rig.run(30);
    rig.engine.cast_robot(gimbal(json!({})));
    assert_eq!(rig.engine.playbacks().len(), 1);
    rig.engine.cast_robot(gimbal(json!({"limits": {"max_accel": 5, "max_speed": 1}})));
    assert_on_path(&cue, &rig.run(15));
    assert!(!rig.view().moving && rig.engine.play(&once(cue), NOW).is_err());
}

#[test]
fn a_real_arm_is_taken_from_where_it_is_and_latched_when_it_does_not_follow() {
    let arm = mechanism(json!({"model": "ur5e", "link": {"kind": "ur", "host": "127.0.0.1"}}));
    let (mut engine, found) = (Engine::with([]), Joints::zeros(6));
    let demand = |engine: &mut Engine, measured| {
        engine.sense(&arm.id, Feedback { measured, homed: true, ready: true, ..Feedback::default() });
        engine.step(1);
        engine.demand(&arm.id).unwrap()
    };
    engine.cast_robot(arm.clone());
    assert!(!demand(&mut engine, None).follow);
    assert_eq!(engine.home(&arm.id, NOW), Err(Refusal::NotReady(arm.clone(), NotReady::Disconnected)));
    let drifting = |tick: i32| found.plus(f64::from(tick) / 500.0, &arm.home);
    assert!((-20..0).all(|tick| !demand(&mut engine, Some(drifting(tick))).follow));
    let first = (0..9).map(|_| demand(&mut engine, Some(found))).last().unwrap();
    assert!(first.follow && first.joints == found);

    engine.home(&arm.id, NOW).unwrap();
    let jammed = std::iter::repeat_with(|| demand(&mut engine, Some(found)))
        .take(99)
        .find(|sent| sent.stopped)
        .unwrap();
    assert!(!jammed.follow && jammed.joints == found);
    assert!(matches!(engine.robots()[0].trouble, Some(LatchCause::FollowingError { joint: 1, .. })));

    let pushed = found.plus(0.1, &arm.home);
    engine.reset(Some(&arm.id), NOW).unwrap();
    assert!((0..50).all(|_| demand(&mut engine, Some(pushed)).joints == pushed));

    // After a stop it is followed for as long as it may lag.
    engine.home(&arm.id, NOW).unwrap();
    assert!((0..9).all(|_| demand(&mut engine, Some(pushed)).follow));
    engine.stop(None);
    let followed = (0..99).take_while(|_| demand(&mut engine, Some(pushed)).follow).count();
    assert!((16..25).contains(&followed), "{followed}");
}

/// An engine with a real arm at home, which is measured where it was sent some ticks ago.
struct Trailing {
    rig: OneArm,
    feedback: Feedback,
}

impl Trailing {
    const TICKS: usize = 10;

    fn new() -> Self {
        let arm = mechanism(json!({"model": "parol6", "link": {"kind": "parol6", "address": "127.0.0.1"}}));
        let feedback = Feedback { homed: true, ready: true, ..Feedback::default() };
        let mut it = Self { rig: OneArm::new(arm), feedback };
        it.run(Self::TICKS);
        it
    }

    /// Gives the measured position.
    fn tick(&mut self) -> Joints {
        let measured = self.rig.sent[self.rig.sent.len().saturating_sub(Self::TICKS)];
        self.rig.engine.sense(&self.rig.arm.id, Feedback { measured: Some(measured), ..self.feedback });
        self.rig.tick();
        measured
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.tick();
        }
    }
}

#[test]
fn a_move_and_a_homing_end_on_measured_arrival_and_the_queue_takes_more_meanwhile() {
    let mut it = Trailing::new();
    it.rig.queue("move_j", json!({"angles": [70, -90, 180, 0, 0, 180]})).unwrap();
    while it.rig.position()[0] > 70.0 {
        it.tick();
    }
    it.run(2);
    assert!(it.rig.view().moving && it.rig.view().queue.plan.is_some());
    it.rig.queue("move_j", json!({"angles": [50, -90, 180, 0, 0, 180]})).unwrap();
    let mut ticks = (0..200).map(|_| (it.tick(), it.rig.view()));
    let (measured, _) = ticks.find(|(_, view)| view.queue.plan.is_none()).unwrap();
    assert!((measured[0] - 50.0).abs() <= 0.1, "{measured:?}");

    it.rig.engine.home(&it.rig.arm.id, NOW).unwrap();
    let (measured, _) = (0..200).map(|_| (it.tick(), it.rig.view())).find(|(_, view)| !view.homing).unwrap();
    assert!((measured[0] - 90.0).abs() <= 0.1, "{measured:?}");
}

#[test]
fn a_slowdown_bars_a_start_but_leaves_a_move_that_keeps_up_alone() {
    let mut it = Trailing::new();
    it.rig.queue("move_j", json!({"angles": [0, -90, 180, 0, 0, 180]})).unwrap();
    it.run(10);
    it.feedback.slowed = Some("it is slowed");
    it.run(150);
    assert_eq!(
        (it.rig.position()[0].round(), it.rig.view().readiness),
        (0.0, Err(NotReady::Slowed("it is slowed")))
    );
    it.feedback.slowed = None;
    it.run(10);
    assert_eq!(it.rig.view().readiness, Ok(()));
}

#[test]
fn every_stop_calls_off_a_controllers_homing_even_if_a_reset_follows_in_the_same_tick() {
    let stops: [fn(&mut Engine, &FigureId); 3] = [
        |engine, _| engine.stop(None),
        |engine, arm| engine.stop(Some(arm)),
        |engine, arm| engine.stop_queue(arm, engine.stop_counter().raise()),
    ];
    for stop in stops {
        let mut it = Trailing::new();
        let (arm, asked_at) = (it.rig.arm.id.clone(), it.rig.engine.stop_counter().now());
        it.rig.engine.home_by_controller(&arm, asked_at).unwrap();
        assert_eq!(it.rig.engine.demand(&arm).unwrap().homings, 0, "it is homed already");
        (it.feedback.homed, it.feedback.ready) = (false, false);
        it.tick();
        it.rig.engine.home_by_controller(&arm, asked_at).unwrap();
        assert!(it.rig.engine.demand(&arm).unwrap().wants_homing);

        stop(&mut it.rig.engine, &arm);
        it.rig.engine.reset(None, NOW).unwrap();
        assert!(matches!(it.rig.engine.home_by_controller(&arm, asked_at), Err(Refusal::Overtaken(_))));
        it.tick();
        assert!(!it.rig.engine.demand(&arm).unwrap().wants_homing && it.rig.view().moving);
        it.feedback.homings = 1;
        it.tick();
        assert!(!it.rig.view().moving);
    }
}

#[test]
fn a_udp_rig_goes_on_from_where_it_was_last_sent() {
    let udp =
        |max: f64| gimbal(json!({"link": {"kind": "udp", "address": "127.0.0.1:9"}, "limits": {"max": max}}));
    let (mut engine, there) = (Engine::with([]), Joints::from(&[90.0, -20.0][..]));
    engine.restore_robot(udp(100.0).id.clone(), there);
    for robot in [gimbal(json!({})), udp(100.0), gimbal(json!({})), udp(50.0)] {
        engine.cast_robot(robot.clone());
        engine.step(1);
        assert_eq!(engine.robots()[0].joints, if robot.link.is_blind() { there } else { robot.home });
        assert!(engine.last_sent().eq([(&robot.id, &there)]));
    }
    engine.home(&udp(50.0).id, NOW).unwrap();
    let mut pans = vec![90.0];
    pans.extend((0..150).map(|_| {
        engine.step(1);
        engine.robots()[0].joints[0]
    }));
    assert!(pans[150] == 0.0 && pans.windows(2).all(|pair| (pair[0] - pair[1]).abs() <= 2.0));
    engine.place_robot(&udp(50.0).id, there);
    engine.dismiss_robot(&udp(50.0).id);
    engine.cast_robot(udp(100.0));
    assert_eq!(engine.robots()[0].joints, there);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_run_of_commands_breaks_a_limit(commands in prop::collection::vec((0..8, 0.05..1.0, 1..40_usize), 1..12)) {
        let mut rig = rig();
        let cues = [rig.cue(&BEND), rig.cue(&[(0.0, [100.0, -100.0]), (0.9, [50.0, -60.0]), (1.8, [100.0, -100.0])])];
        let mut session = SessionId::nil();
        for (command, amount, ticks) in commands {
            let mut adjust = |paused, speed, position_ms| rig.engine.adjust(session, Adjustment { paused, speed, position_ms });
            match command {
                0 | 1 => {
                    rig.engine.reset(None, NOW).unwrap();
                    let start_ms = if ticks % 2 == 0 { 0 } else { (amount * 1500.0) as u64 };
                    session = rig.engine.start(Play { start_ms, ..looped(cues[command as usize].clone()) });
                }
                2 => drop(adjust(Some(amount < 0.5), None, None)),
                3 => drop(adjust(None, Some(speed(amount)), None)),
                4 => drop(adjust(None, None, Some((amount * 1700.0) as u64))),
                5 => drop(rig.engine.end(session)),
                6 => drop(rig.engine.home(&rig.arm.id, NOW)),
                _ => rig.engine.stop(None),
            }
            rig.run(ticks);
        }
        rig.engine.reset(None, NOW).unwrap();
        rig.engine.home(&rig.arm.id, NOW).unwrap();
        rig.until(|rig| !rig.view().homing);
        prop_assert_eq!(rig.position(), rig.arm.home);
    }
}
