use glam::DVec3;
use menagerie_testing::{cases, mechanism, numbers, planned};
use serde_json::{Value, json};

use super::toppra::{Bound, Constraints, Grid};
use super::*;
use crate::audit;

const PROFILES: [Profile; 5] =
    [Profile::Toppra, Profile::Ruckig, Profile::Quintic, Profile::Trapezoid, Profile::Linear];

/// A reference path, on an even grid.
struct Reference<'a>(&'a Value, usize);

impl Grid for Reference<'_> {
    fn cells(&self) -> usize {
        self.1
    }

    fn length(&self, _: usize) -> f64 {
        1.0 / self.1 as f64
    }

    fn constraints(&self, point: usize, constraints: &mut Constraints) {
        let (case, place, knots) = (self.0, point as f64 / self.1 as f64, numbers(&self.0["knots"]));
        let piece = knots.partition_point(|knot| *knot <= place).min(knots.len() - 1) - 1;
        constraints.clear();
        for (joint, cubic) in case["coefficients"][piece].as_array().unwrap().iter().map(numbers).enumerate()
        {
            let on = place - knots[piece];
            let (slope, bend) = (
                (3.0 * cubic[0] * on + 2.0 * cubic[1]) * on + cubic[2],
                6.0 * cubic[0] * on + 2.0 * cubic[1],
            );
            constraints.limit_speed(slope, case["vmax"][joint].as_f64().unwrap());
            constraints.bounds.push(Bound {
                slope,
                bend,
                across: 0.0,
                most: case["amax"][joint].as_f64().unwrap(),
            });
        }
    }
}

#[test]
fn the_quickest_timing_matches_toppra_on_the_same_grid() {
    for case in cases("toppra_paths") {
        let grid = Reference(&case, 1000);
        let rates_sq = toppra::fastest(&grid, &toppra::reach(&grid, 0.0), 0.0);
        let seconds: f64 =
            rates_sq.windows(2).map(|ends| toppra::seconds_across(0.001, [ends[0], ends[1]])).sum();
        let expected = case["duration_s_by_gridpoints"]["1001"].as_f64().unwrap();
        assert!((seconds / expected - 1.0).abs() < 1e-4, "{}: {seconds}", case["name"]);
    }
}

/// A PAROL6 away from its singularity, with the tool at about 0, 237, 297.
fn parol6() -> Arc<Mechanism> {
    mechanism(json!({"model": "parol6", "home": [90, -90, 175, 0, -40, 180]}))
}

fn try_plan(
    arm: &Arc<Mechanism>,
    profile: Profile,
    moves: &[(&str, Value)],
) -> Result<Trajectory, Rejection> {
    let around = Surroundings { world: &World::new(5.0, [arm], []), standing: &[] };
    let mut move_chain = MoveChain::new(arm.clone(), arm.home);
    for (index, (kind, arguments)) in (1..).zip(moves) {
        move_chain = move_chain.with(index, &planned(kind, arguments.clone()), profile, &around)?;
    }
    audit(&move_chain.trajectory(), &arm.axes, 1.0, 0.02)
        .unwrap_or_else(|breach| panic!("{profile:?} {moves:?}: {breach}"));
    Ok(move_chain.trajectory())
}

/// The tool's place every 20 ms, from where it starts.
fn shifts(arm: &Arc<Mechanism>, profile: Profile, moves: &[(&str, Value)]) -> Vec<DVec3> {
    let (plan, tool) = (try_plan(arm, profile, moves).unwrap(), |joints| {
        forward(arm.geometry().unwrap(), &joints).translation
    });
    plan.sample_times(0.02).map(|time| tool(plan.at(time)) - tool(arm.home)).collect()
}

fn speeds(shifts: &[DVec3]) -> Vec<f64> {
    shifts.windows(2).map(|pair| pair[0].distance(pair[1]) / 0.02).collect()
}

fn by(shift: [f64; 3], more: Value) -> Value {
    let mut arguments = json!({"pose": [shift[0], shift[1], shift[2], 0, 0, 0], "rel": true});
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

#[test]
fn a_joint_move_is_straight_and_takes_its_profiles_time() {
    let (arm, wanted) = (mechanism(json!({"model": "parol6"})), json!({"angles": [0, -70, 180, 0, 0, 180]}));
    let around = Surroundings { world: &World::default(), standing: &[] };
    let (cruise, ramp) = (90.0 / (131.8359375 / 2.0), 1.0 / 3_f64);
    let times = [
        cruise + ramp,
        cruise + ramp + 0.05,
        1.875 * cruise,
        cruise + ramp,
        2.0 * (2.0 * cruise * ramp).sqrt(),
    ];
    for (profile, seconds) in PROFILES.into_iter().zip(times) {
        let ideal = MoveChain::new(arm.clone(), arm.home)
            .ideal(&planned("move_j", wanted.clone()), profile, &around)
            .unwrap()
            .trajectory();
        assert!((ideal.seconds() - seconds).abs() < 1e-6, "{profile:?}: {}", ideal.seconds());
        let run = try_plan(&arm, profile, &[("move_j", wanted.clone())]).unwrap();
        let is_on_line =
            |joints: Joints| ((90.0 - joints[0]) / 90.0 - (joints[1] + 90.0) / 20.0).abs() < 1e-9;
        assert!(run.sample_times(0.02).all(|time| is_on_line(run.at(time)) && is_on_line(ideal.at(time))));
    }
}

#[test]
fn a_duration_is_met_or_else_stretched() {
    for (profile, kind) in
        PROFILES[..4].iter().flat_map(|profile| [(*profile, "move_j"), (*profile, "move_l")])
    {
        let seconds = |duration| {
            try_plan(&parol6(), profile, &[(kind, by([80.0, 0.0, 0.0], json!({"duration": duration})))])
                .unwrap()
                .seconds()
        };
        assert!((seconds(3.0) - 3.0).abs() < 1e-9 && (0.4..1.5).contains(&seconds(0.01)));
    }
}

#[test]
fn a_line_stays_on_its_line_and_within_the_tools_limits_while_it_turns() {
    let wanted = json!({"pose": [100, 20, -60, 0, 0, -40], "rel": true, "speed": 0.5, "accel": 1});
    for profile in PROFILES {
        let (path, end) =
            (shifts(&parol6(), profile, &[("move_l", wanted.clone())]), DVec3::new(100.0, 20.0, -60.0));
        assert!(
            path.iter().all(|place| place.reject_from(end).length() < 0.02)
                && path.last().unwrap().distance(end) < 1e-6
        );
        let speeds = speeds(&path);
        assert!(speeds.iter().all(|speed| *speed < 100.05), "{profile:?}");
        assert!(
            speeds[..speeds.len() - 1].windows(2).all(|pair| (pair[1] - pair[0]).abs() / 0.02 < 551.0),
            "{profile:?}"
        );
    }
}

#[test]
fn a_line_leaves_and_regains_the_singular_standby_in_any_direction() {
    let arm = mechanism(json!({"model": "parol6"}));
    for shift in
        [[60.0, 0.0, 0.0], [-50.0, 40.0, 0.0], [0.0, 0.0, -60.0], [0.0, 40.0, 0.0], [30.0, 10.0, 40.0]]
    {
        let back = json!({"pose": [0, 236.77, 334, 90, 0, 90]});
        let path = shifts(&arm, Profile::Toppra, &[("move_l", by(shift, json!({}))), ("move_l", back)]);
        assert!(path.iter().all(|place| place.reject_from(shift.into()).length() < 0.02), "{shift:?}");
    }
}

#[test]
fn the_tools_frame_is_the_one_at_the_start() {
    let path = shifts(
        &mechanism(json!({"model": "parol6"})),
        Profile::Toppra,
        &[("move_l", by([0.0, 0.0, -20.0], json!({"frame": "TRF"})))],
    );
    assert!(path.last().unwrap().distance(DVec3::Y * 20.0) < 1e-3);
}

#[test]
fn an_arc_keeps_to_its_circle_and_may_be_a_whole_one() {
    let arc = |end: [i32; 6], via: [i32; 6]| [("move_c", json!({"via": via, "end": end, "rel": true}))];
    for moves in [arc([60, 0, 0, 0, 0, 0], [30, 0, -30, 0, 0, 0]), arc([0; 6], [60, 0, 0, 0, 0, 0])] {
        let path = shifts(&parol6(), Profile::Toppra, &moves);
        assert!(path.iter().all(|place| (place.distance(DVec3::X * 30.0) - 30.0).abs() < 0.02));
        assert!(path.iter().any(|place| place.z < -29.9));
    }
    let straight = try_plan(&parol6(), Profile::Toppra, &arc([60, 0, 0, 0, 0, 0], [30, 0, 0, 0, 0, 0]));
    assert_eq!(straight.unwrap_err().kind, RejectionKind::Invalid);
}

#[test]
fn a_spline_through_points_of_a_cubic_is_that_cubic() {
    let height = |x: f64| x * (x - 40.0) * (x - 90.0) / -4000.0;
    let waypoints = [20.0, 40.0, 60.0, 80.0].map(|x| [x, 0.0, height(x), 0.0, 0.0, 0.0]);
    let path =
        shifts(&parol6(), Profile::Toppra, &[("move_s", json!({"waypoints": waypoints, "rel": true}))]);
    assert!(
        path.iter().all(|place| (place.z - height(place.x)).abs() < 0.02) && path.last().unwrap().x > 79.99
    );
}

#[test]
fn a_process_path_holds_its_speed_round_its_corners() {
    let waypoints = [[80, 0, 0], [80, 0, -80], [-20, 0, -80]].map(|[x, y, z]| [x, y, z, 0, 0, 0]);
    let speeds = speeds(&shifts(
        &parol6(),
        Profile::Quintic,
        &[("move_p", json!({"waypoints": waypoints, "rel": true, "speed": 0.3}))],
    ));
    assert!(
        speeds[13..speeds.len() - 14].iter().all(|speed| (speed / 60.0 - 1.0).abs() < 0.01),
        "{speeds:?}"
    );
}

#[test]
fn a_process_paths_corners_allow_for_slow_joints() {
    let wanted =
        json!({"waypoints": [[200, 0, 0, 0, 0, 0], [200, 200, 0, 0, 0, 0]], "rel": true, "speed": 0.08});
    let speeds =
        speeds(&shifts(&mechanism(json!({"model": "ur5e"})), Profile::Toppra, &[("move_p", wanted)]));
    assert!(
        speeds[15..speeds.len() - 16].iter().all(|speed| (speed / 80.0 - 1.0).abs() < 0.01),
        "{speeds:?}"
    );
}

#[test]
fn a_blend_of_20_mm_misses_a_right_angle_by_7() {
    let moves = [
        ("move_l", by([80.0, 0.0, 0.0], json!({"r": 20, "speed": 0.1}))),
        ("move_l", by([0.0, 0.0, -80.0], json!({"speed": 0.1}))),
    ];
    let path = shifts(&parol6(), Profile::Toppra, &moves);
    let miss = path.iter().map(|place| place.distance(DVec3::X * 80.0)).fold(f64::INFINITY, f64::min);
    assert!((miss - 7.07).abs() < 0.02 && path.iter().all(|place| place.y.abs() < 0.02), "{miss}");
}

#[test]
fn any_pair_of_joint_line_and_arc_moves_blends_without_stopping() {
    let leg = |kind, [x, z]: [f64; 2], radius: f64| match kind {
        "move_c" => (
            kind,
            json!({"via": [x / 2.0, 10, z / 2.0, 0, 0, 0], "end": [x, 0, z, 0, 0, 0], "rel": true, "r": radius}),
        ),
        _ => (kind, by([x, 0.0, z], json!({"r": radius}))),
    };
    let kinds = ["move_j", "move_l", "move_c"];
    for (first, second) in kinds.iter().flat_map(|first| kinds.map(|second| (*first, second))) {
        let path = shifts(
            &parol6(),
            Profile::Ruckig,
            &[leg(first, [80.0, 0.0], 15.0), leg(second, [0.0, -80.0], 0.0)],
        );
        let speeds = speeds(&path);
        assert!(
            speeds[10..speeds.len() - 10].iter().all(|speed| *speed > 25.0),
            "{first} {second}: {speeds:?}"
        );
        assert!(path.last().unwrap().distance(DVec3::new(80.0, 0.0, -80.0)) < 1e-6);
    }
}

#[test]
fn a_refusal_names_the_joint_or_the_place() {
    for (kind, arguments, expected, words) in [
        (
            "move_j",
            json!({"angles": [40, 0, 0, 0, 0, 0], "rel": true}),
            RejectionKind::JointLimit,
            "joint J1 would be at 130",
        ),
        ("move_j", by([900.0, 0.0, 0.0], json!({})), RejectionKind::Unreachable, "out of reach"),
        ("move_l", by([0.0, 400.0, 0.0], json!({})), RejectionKind::Unreachable, "% of the way along"),
        ("move_l", by([-250.0, 0.0, 0.0], json!({})), RejectionKind::Unreachable, "joint J1"),
    ] {
        let rejection = try_plan(&parol6(), Profile::Toppra, &[(kind, arguments)]).unwrap_err();
        assert!(rejection.kind == expected && rejection.cause.contains(words), "{rejection}");
    }
}
