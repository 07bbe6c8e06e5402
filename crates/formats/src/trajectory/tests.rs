use menagerie_testing::{bytes_of, seeded};
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

#[test]
fn every_way_to_save_a_file_reads_the_same() {
    for file in [
        "t,a,b\n0,1,2\n0.5,-1.25,3\n0.5,-1.25,3\n",
        "\u{FEFF}\r\n\"Time\",\"a\", b,\r\n\r\n0,\"1\",2,\r\n0.5, -1.25 ,3,\r\n,,,\r\n",
        "Reach, take 2\nTime (s),a,b\n0,1,2\n0:00.5,-1.25,3",
        "time (ms)|a|b\n0|1|2\n500|-1.25|3",
        "a,t,b\n1,0,2\n-1.25,0.5,3",
        "t,note,a,b,spare\n0,\"reach, slowly\",1,2,\n0.5,,\u{2212}1.25,3",
        "t,a,b\n-,-,-\n0,1,2\n0.5,-1.25,3",
        "T;a;b\n0;1;2\n0,5;-1,25;3",
        "t\ta\tb\r0\t1\t2\r5e-1\t-1.25\t3",
        r#"{"joint_names": ["a", "b"], "positions": [[1, 2], [-1.25, 3]], "times": [0, 0.5]}"#,
    ] {
        let File { joint_names: names, track, .. } = read(file.as_bytes(), "arm", |_| false).unwrap();
        assert_eq!((names, track.times), (vec!["a".into(), "b".into()], vec![0.0, 0.5]), "{file}");
        assert_eq!(track.positions.values(), [1.0, 2.0, -1.25, 3.0]);
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (file, cause) in [
        ("0,1\n1,2", "expected a header"),
        ("t,a\n1,2", "line 2: the first time"),
        ("t,a\r\n0,1\r\n\r\n1,NaN", "line 4: a: \"NaN\""),
        ("t,a\n0,1\n0,2", "line 3: the time must go up"),
        ("t,a\n0,1\n1,2,5", "line 3: the header has 2"),
        ("t,a,,b\n0,1,2,3", "line 2: \"2\" is in a column without a heading"),
        ("t;a\n0.0;1,234", "line 2: a: \"1,234\""),
        ("t,a\n0,1\n0,1\n1,2", "line 3: the time must go up"),
        ("ms;a\n0;1\n1,000;2", "line 3: \"1,000\" may have"),
        ("t,a,A\n0,1,2", "the joint \"A\" is named twice"),
        (r#"{"joint_names": [], "positions": [[1]], "times": [0]}"#, "joint_names: there are 0"),
    ] {
        let error = read(file.as_bytes(), "arm", |_| false).unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_reads_back(name in "[-=+@'a][a-z,\"]{1,3}", steps in vec(-9999..9999, 1..9)) {
        let times = (0..steps.len()).map(|index| index as f64 / 4.0).collect();
        let positions = Rows::new(1, steps.iter().map(|step| f64::from(*step) / 8.0).collect());
        let written = Waypoints { joint_names: vec![name], positions, times, velocities: None };
        let mut csv = Vec::new();
        write_csv(&written, &mut csv).unwrap();
        prop_assert!(csv.iter().skip(2).find(|byte| **byte != b'"').is_some_and(|byte| b"'a".contains(byte)));
        for file in [csv, bytes_of(&written)] {
            let File { joint_names, track: JointTrack { positions, times, velocities, .. }, .. } = read(&file, "arm", |_| false).unwrap();
            prop_assert_eq!(&Waypoints { joint_names, positions, times, velocities }, &written);
        }
    }

    #[test]
    fn any_rows_are_refused_or_rise(file in "t[,;]a\n([-0-2.,;\"é]{0,5}\r?\n){0,4}") {
        if let Ok(File { track, .. }) = read(file.as_bytes(), "arm", |_| false) {
            prop_assert!(track.times.is_sorted_by(|earlier, later| earlier < later));
        }
    }
}
