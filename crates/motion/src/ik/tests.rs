use menagerie_testing::{cases, mechanism, numbers, seeded, urdf_arm};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::forward;

#[track_caller]
fn assert_solves(arm: &Mechanism, joints: &Joints, seed: &Joints) -> Joints {
    let chain = arm.geometry().unwrap();
    let found = solve(arm, &forward(chain, joints), seed)
        .unwrap_or_else(|rejection| panic!("{joints:?}: {rejection}"));
    assert!(forward(chain, &found).abs_diff_eq(forward(chain, joints), 3e-3) && arm.clamp(&found) == found);
    found
}

#[test]
fn every_reference_pose_is_solved_singular_ones_too() {
    for (model, file, key, scale) in
        [("parol6", "fk_parol6", "q_deg", 1.0), ("ur5e", "fk_ur5e", "q_rad", 1_f64.to_degrees())]
    {
        let arm = mechanism(json!({"model": model}));
        for case in cases(file) {
            let joints = arm.clamp(&Joints::zeros(6).plus(scale, &numbers(&case[key])));
            assert_solves(&arm, &joints, &arm.home);
            assert!(assert_solves(&arm, &joints, &joints).minus(&joints).largest() < 1e-4, "{case}");
        }
    }
}

#[test]
fn standby_as_the_manual_rounds_it_leaves_the_wrist_alone() {
    let arm = mechanism(json!({"model": "parol6"}));
    let found = solve(&arm, &ToolPose([0.0, 236.77, 334.0, 90.0, 0.0, 90.0]).transform(), &arm.home).unwrap();
    assert!(found.minus(&arm.home).largest() < 0.001, "{found:?}");
}

#[test]
fn a_refusal_tells_reach_from_a_joints_range() {
    let arm = mechanism(json!({"model": "parol6", "limits": {"max": [100, null, null, null, null, null]}}));
    let cause = |tool: DAffine3| solve(&arm, &tool, &arm.home).unwrap_err().to_string();
    assert!(cause(ToolPose([900.0, 0.0, 0.0, 0.0, 0.0, 0.0]).transform()).ends_with("is out of reach"));
    let turned = [110.0, -40.0, 200.0, 0.0, 30.0, 180.0][..].into();
    assert!(cause(forward(arm.geometry().unwrap(), &turned)).contains("joint J1 would be at 110"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_nearest_branch_is_found(model in prop::sample::select(&["parol6", "ur5e", "ur10e"]), seed: u64, is_singular: bool) {
        let arm = mechanism(json!({"model": model, "base": [100, -50, 20, 10, 20, 30], "tool": [5, 0, -80, 0, 30, 0]}));
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut joints, elsewhere) = (arm.any_pose(&mut rng), arm.any_pose(&mut rng));
        joints[4] = if is_singular { 0.0 } else { joints[4] };
        prop_assert!(assert_solves(&arm, &joints, &joints).minus(&joints).largest() < 1e-4);
        let found = assert_solves(&arm, &joints, &elsewhere);
        prop_assert!(is_singular || found.minus(&elsewhere).length() <= joints.minus(&elsewhere).length() + 1e-6);
    }
}

#[test]
fn a_urdf_chain_is_solved_numerically() {
    let (arm, mut rng) = (urdf_arm(), fastrand::Rng::with_seed(1));
    for _ in 0..10 {
        let joints = arm.any_pose(&mut rng);
        assert_solves(&arm, &joints, &arm.home);
    }
}
