use menagerie_model::{Animation, Id};
use menagerie_testing::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

use super::write;
use crate::interchange::tests::{assert_refused, find, import, slot};

#[test]
fn the_dialects_of_spreadsheets_read_the_same() {
    let clean = import("time,neck,jaw\n0,0,255\n0.04,127.5,0\n", "creature=owl");
    assert_eq!((clean.period_ms, slot(&clean, 0), slot(&clean, 1)), (40, vec![0, 128], vec![255, 0]));
    let utf16 =
        "\u{FEFF}t\tneck\tjaw\r\n0\t0\t255\r\n0,04\t127,5\t0".encode_utf16().flat_map(u16::to_le_bytes);
    for file in [
        "\u{FEFF}sep=;\r\nOwl, scene 2;;\r\nTime;4 s;\r\n\r\nTime (s);NECK;Jaw;\r\n0;0;255;\r\n;;;\r\n0,04;127,5;0;\r\n".into(),
        "\"t [ms]\", neck ,jaw\r0,0%,100 %\r40,\"127,5\",FALSE\r".into(),
        "time,neck,jaw\nms,DMX,DMX\n0,0,255\n40,127.5,0".into(),
        "time,neck,jaw\n0:00:00,0,2.55E+02\n0:00.040,50%,0".into(),
        "time,neck,jaw\ns,%,%\n0,0,100\n0.04,50,0".into(),
        "time,neck,jaw\n,[%],0-1\n0,0,1\n0.04,50,0".into(),
        "time,Neck (0-1),jaw %\n0,0,100\n0.04,0.5,0".into(),
        "time,neck [-90 to 90 deg],Owl/jaw (2000-1000 us)\n0,-90,1000\n0.04,0,2000".into(),
        utf16.collect::<Vec<u8>>(),
    ] {
        assert_eq!(import(&file, "creature=owl"), clean, "{}", String::from_utf8_lossy(&file));
    }
    assert_eq!(slot(&import(b"t;Lamp/Gr\xFCn Wash\n0;9", ""), 0), [9]);
}

#[test]
fn lines_join_the_cells_that_are_filled_in() {
    let clip =
        import("note,t,Ox/head,ox/'x,Ox/=bell\n\"a\nb\",0.02,0,,1\n,0.05,,,\nend,0.1,1024,,9\nbye,,,,", "");
    assert_eq!((slot(&clip, 0), slot(&clip, 3)), (vec![0, 0, 1, 2, 3, 4], vec![1, 1, 1, 1, 1, 9]));
    assert_eq!(clip.warnings, ["these columns name no input, and are left out: note, ox/'x"]);
}

#[test]
fn a_column_without_values_is_named() {
    let clip = import("t,neck,jaw\n0,9,\n0.02,10,", "creature=owl");
    assert_eq!(clip.warnings, ["these columns have no values, and drive nothing: jaw"]);
}

#[test]
fn a_column_of_only_0_and_1_is_taken_as_it_is_with_a_warning() {
    let clip = import("t,jaw\n0,0\n0.02,1", "creature=owl");
    assert_eq!(slot(&clip, 1), [0, 1]);
    assert!(clip.warnings[0].contains("\"jaw (0-1)\""), "{:?}", clip.warnings);
    assert!(import("t,jaw (0-255)\n0,0\n0.02,1", "creature=owl").warnings.is_empty());
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (file, words) in [
        ("t,neck\n", "a header but no rows"),
        ("t,neck\n0,", "times but no values"),
        ("t,tail\n0,1", "no column (tail) names an input; Owl has neck, jaw"),
        ("t,neck,Owl/Neck\n", "two columns are headed"),
        ("t,neck\r\n\r\n0,256", "line 3: neck: 256 is out of range"),
        ("t,neck\n0,0.5\n1,1", "the column neck looks like 0 to 1"),
        ("t,neck\ns,deg\n0,90", "neck: the unit \"deg\" does not say"),
        ("t,neck (%)\n0,101", "101 is out of range; use 0 to 100"),
        ("t;neck (0-2500)\n0;1.500", "\"1.500\" may have decimals"),
        ("t,neck\n0,#REF!", "line 2: neck: \"#REF!\" is not a plain number"),
        ("t,neck,jaw\n0,1,2\n1,1", "line 3: the header has 3 columns, and this row 2"),
        ("t,neck\n0,5,1", "line 2: the header has 2 columns, and this row 3"),
        ("t,neck\n1,1\n1,2", "line 3: the time must go up"),
        ("t,neck\n,1", "line 2: the row has values, but no time"),
        ("t,neck\n1e9,1", "line 2: the time 1e9 is not between 0 and a day"),
        ("t,neck,note\n0,1,\"a\n1,2,b", "line 2: a quote is not closed"),
        ("t;neck\n0.5;1\n1,000;1", "line 3: \"1,000\" is not a plain number"),
        ("t;Ox/head\n0;0\n1;32.768", "line 3: \"32.768\" may have decimals or a thousands separator"),
        ("ms;neck\n0;0\n1,000;1", "line 3: \"1,000\" may have"),
    ] {
        assert_refused(file, "creature=owl", words);
    }
}

fn sheet_of(tracks: &[(&str, Vec<Vec<u8>>)], period: u32) -> (Animation, String) {
    let layouts: Vec<_> = tracks.iter().map(|(name, _)| find(name).unwrap()).collect();
    let tracks =
        layouts.iter().zip(tracks).map(|(layout, (_, frames))| layout.track(frames.iter().collect()));
    let mut animation = Animation::new(Id::derived_from("a"), "a".into(), tracks.collect());
    animation.metadata.milliseconds_per_frame = period;
    let sheet = write(&animation, &layouts, &find).unwrap();
    (animation, sheet)
}

#[test]
fn a_name_is_never_a_formula_and_a_short_frame_leaves_cells_empty() {
    let (_, sheet) = sheet_of(&[("ox", vec![vec![1, 2, 0, 3], vec![0, 4]])], 25);
    assert_eq!(sheet, "time,head,'=bell\n0.000,258,3\n0.025,4,\n");
    assert_eq!(slot(&import(sheet, "creature=ox"), 3), [3, 3]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_reads_back(rows in vec(any::<[u8; 4]>(), 1..20), period in 1..=1000_u32) {
        let ox = rows.iter().map(|row| vec![row[0], row[1], 0, row[2]]).collect();
        let (animation, sheet) = sheet_of(&[("ox", ox), ("lamp", rows.iter().map(|row| vec![row[3]]).collect())], period);
        let clip = import(sheet, "");
        prop_assert_eq!(clip.period_ms, period);
        prop_assert!(clip.tracks.iter().map(|track| &track.frames).eq(animation.tracks.iter().map(|track| &track.frames)));
    }
}
