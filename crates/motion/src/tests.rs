use menagerie_model::{Joints, Rows, ToolPose};
use menagerie_testing::{cases, mechanism, numbers, plain_axes};
use serde_json::json;

use super::*;

#[test]
fn forward_kinematics_match_independent_libraries() {
    for (model, file, key, scale) in
        [("parol6", "fk_parol6", "q_deg", 1.0), ("ur5e", "fk_ur5e", "q_rad", 1_f64.to_degrees())]
    {
        let arm = mechanism(json!({"model": model}));
        for case in cases(file) {
            let tool = forward(arm.geometry().unwrap(), &Joints::zeros(6).plus(scale, &numbers(&case[key])));
            let position = Joints::from(&(tool.translation / 1000.0).to_array()[..]);
            assert!(position.minus(&numbers(&case["position_m"])).largest() < 1e-9, "{case}");
            for (row, expected) in
                tool.matrix3.transpose().to_cols_array_2d().iter().zip(case["rotation"].as_array().unwrap())
            {
                assert!(numbers(expected).minus(&row[..].into()).largest() < 1e-9, "{case}");
            }
            if let Ok(pose) = serde_json::from_value::<ToolPose>(case["pose_mm_deg"].clone()) {
                assert!(pose.transform().abs_diff_eq(tool, 1e-6), "{case}");
            }
        }
    }
}

#[test]
fn straight_moves_from_rest_to_rest_match_ruckig() {
    let is_ours = |case: &serde_json::Value| {
        let travel = numbers(&case["p1"]).minus(&numbers(&case["p0"]));
        let rests = ["v0", "a0", "v1", "a1"].iter().all(|key| numbers(&case[key]).largest() == 0.0);
        rests && travel.largest() > 0.0 && (travel.len() == 1 || case["synchronization"] == "Phase")
    };
    let ours: Vec<_> = cases("ruckig_p2p").into_iter().filter(is_ours).collect();
    assert_eq!(ours.len(), 9);
    for case in ours {
        let (from, travel) = (numbers(&case["p0"]), numbers(&case["p1"]).minus(&numbers(&case["p0"])));
        let curve = SCurve::new(Rates::along(&travel, &plain_axes(&case)));
        assert!((curve.seconds() - case["duration_s"].as_f64().unwrap()).abs() < 1e-6, "{case}");
        for sample in case["samples"].as_array().unwrap() {
            let position = from.plus(curve.progress(sample["t"].as_f64().unwrap()), &travel);
            assert!(position.minus(&numbers(&sample["p"])).largest() < 1e-6, "{case}");
        }
    }
}

fn curve(times: &[f64], positions: &[f64], velocities: Option<&[f64]>) -> Trajectory {
    Trajectory::new(
        times.into(),
        Rows::new(1, positions.into()),
        velocities.map(|values| Rows::new(1, values.into())),
    )
}

#[test]
fn key_poses_are_met_and_never_passed() {
    let keys = curve(&[0.0, 1.0, 1.2, 3.0, 4.0], &[0.0, 0.0, 50.0, 60.0, 10.0], None);
    let between = |from: u32, to: u32| (from..=to).map(|step| keys.at(f64::from(step) / 100.0)[0]);
    assert!(between(0, 100).all(|position| position == 0.0));
    assert!(between(100, 300).is_sorted() && between(300, 400).rev().is_sorted());
    assert_eq!([1.2, 3.0, 9.0].map(|time| keys.at(time)[0]), [50.0, 60.0, 10.0]);
}

#[test]
fn a_finely_sampled_wave_is_no_rougher_than_the_wave() {
    let wave = |time: f64| 30.0 * (1.0 - libm::cos(time * std::f64::consts::TAU / 1.005));
    let times: Vec<_> = (0..=201).map(|step| f64::from(step) * 0.02).collect();
    let sampled = curve(&times, &times.iter().copied().map(wave).collect::<Vec<_>>(), None);
    assert!(
        (0..4000)
            .map(|step| f64::from(step) / 1000.0)
            .all(|time| (sampled.at(time)[0] - wave(time)).abs() < 0.005)
    );
}

#[test]
fn the_audit_sees_between_waypoints() {
    let axes = plain_axes(&json!({"vmax": [100], "amax": [400]}));
    let cause = |track: &Trajectory, speed| audit(track, &axes, speed, 0.02).unwrap_err().to_string();
    // Its mean speed is 70, and its peak 105.
    let sweep = curve(&[0.0, 2.0], &[0.0, 140.0], None);
    assert!(
        cause(&sweep, 1.0).starts_with("at 0.98 s joint j0 would move at 105.0°/s"),
        "{}",
        cause(&sweep, 1.0)
    );
    assert_eq!(audit(&sweep, &axes, 0.95, 0.02), Ok(()));
    assert!(cause(&curve(&[0.0, 0.2], &[0.0, 5.0], None), 1.0).contains("accelerate"));
    let swing = curve(&[0.0, 50.0, 100.0], &[900.0, 999.0, 900.0], Some(&[0.0, 5.0, 0.0]));
    assert!(cause(&swing, 1.0).contains("outside its range"));
    let spike = curve(&[0.0, 1.0, 1.01, 1.02, 2.0], &[0.0, 0.0, 60.0, 0.0, 0.0], None);
    assert!(cause(&spike, 1.0).starts_with("at 1.00 s"));
    let flying_start = curve(&[0.0, 1.0], &[0.0, 10.0], Some(&[20.0, 0.0]));
    assert!(cause(&flying_start, 1.0).ends_with("must start and end at rest"));
}
