//! Other people's files, which are not part of this project. `TEST_SAMPLES` names their folder.

use std::path::PathBuf;

use menagerie_harness::*;

use crate::command_line::printed;
use crate::trajectories::with_arm;

pub fn sample(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("TEST_SAMPLES").expect("TEST_SAMPLES")).join(name)
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn real_controller_configs_import_as_they_are() {
    let server = Server::start();
    // The newer Mango has an id of its own, and so may share the older one's name.
    for name in ["beaky", "crow", "kenny", "mango-2024-06", "mango"] {
        let path = sample(&format!("creatures/creature-{name}.json"));
        let findings: Value =
            serde_json::from_str(&printed(server.run(&["import", "--json", path.to_str().unwrap()])))
                .unwrap();
        let id = &findings["documents"][0]["id"];
        let file = merged(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap(), json!({"id": id}));
        assert_eq!(server.get(&format!("/creature/{}/export", id.as_str().unwrap())).ok(), file);
    }
    server.get("/creature/mango").refused(409, "ambiguous_name", "mango");
    // Kenny has no home. His beak rests at its motor's minimum and his lean at its maximum; slot 21 is a gap.
    server.wire(1).shows(20, &[128, 0, 0, 128, 128, 128, 255, 128]);
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn the_authors_fixture_imports_and_glows() {
    let server = Server::start();
    printed(server.run(&["import", sample("creatures/fixture-stage-left-spot.json").to_str().unwrap()]));
    server.send("POST", "/fixture/stage%20left%20spot/pattern/red%20glow/trigger", "").ok();
    server.wire(1).shows(500, &[255, 0, 0, 0, 0, 200]);
}

fn import_trajectory(server: &Server, name: &str) {
    let path = sample(&format!("trajectories/{name}"));
    printed(server.run(&["import", path.to_str().unwrap(), "--robot=arm", "--units=rad"]));
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn a_planners_trajectories_import_and_resample_as_it_does() {
    let server = with_arm(2.0);
    for ending in [".json", "_20ms.csv", "_waypoints.csv", "_repeated_last_time.csv"] {
        import_trajectory(&server, &format!("trajectory{ending}"));
    }
    printed(server.run(&["export", "out.csv", "--animation=trajectory", "--units=rad", "--dt=0.02"]));
    let [ours, theirs] =
        [server.setup.path("out.csv"), sample("trajectories/trajectory_20ms.csv")].map(|path| {
            let text = std::fs::read_to_string(path).unwrap();
            let cells = text.lines().skip(1).flat_map(|line| line.split(','));
            cells.map(|cell| (cell.parse::<f64>().unwrap() * 1e6).round() as i64).collect::<Vec<_>>()
        });
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().zip(theirs).all(|(ours, theirs)| ours.abs_diff(theirs) <= 1));
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn the_waists_peak_between_waypoints_decides_whether_it_plays() {
    let play = |waist_speed| {
        let server = with_arm(waist_speed);
        import_trajectory(&server, "trajectory.json");
        server.post("/animation/play", json!({"animation_id": "trajectory"}))
    };
    let answer = play(1.5);
    assert!(answer.text().contains(" s"), "no time in {}", answer.text());
    answer.refused(422, "joint_limit", "waist");
    play(1.6).ok();
}

/// With a creature of 16 plain slots, and one of nine 16-bit joints, which hold a servo's values as they are.
fn rigs() -> Server {
    let inputs = |count: u16, width: u16| {
        let input = |index| json!({"name": format!("j{index}"), "slot": index * width, "width": width});
        json!({"inputs": (0..count).map(input).collect::<Vec<_>>()})
    };
    Server::with([creature("narrow", 1, inputs(16, 1)), creature("wide", 101, inputs(9, 2))])
}

/// The report, and the stored frames.
fn import_animation(server: &Server, name: &str, query: &str) -> (Value, Vec<Vec<u8>>) {
    let file = std::fs::read(sample(&format!("interchange/{name}"))).unwrap();
    let report = server.send("POST", &format!("/import?title=it&{query}"), file).ok();
    let frames = frames_of(&server.get("/animation/it").ok()["tracks"][0]);
    // The next file would keep its sound.
    server.delete("/animation/it").ok();
    (report["animations"][0].clone(), frames)
}

fn joint(frames: &[Vec<u8>], index: usize) -> Vec<u32> {
    frames.iter().map(|frame| u16::from_be_bytes([frame[2 * index], frame[2 * index + 1]]).into()).collect()
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn real_fseq_files_give_every_byte_of_their_frames() {
    let server = rigs();
    for (name, count, period, checksum, sound) in [
        ("xlights2019", 10_435, 20, 0xAFC2_0CC8, "Little Shop Of Horrors.mp3"),
        ("trailing-bytes", 400, 25, 0xF1C8_163F, ""),
    ] {
        let (report, frames) =
            import_animation(&server, &format!("fseq-v2.0-plain-{name}.fseq"), "map=narrow=1&zeros=keep");
        let mut crc = flate2::Crc::new();
        crc.update(&frames.concat());
        assert_eq!((frames.len(), frames[0].len(), crc.sum()), (count, 16, checksum));
        assert_eq!(
            (&report["milliseconds_per_frame"], &report["sound_file"]),
            (&json!(period), &json!(sound))
        );
    }
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn real_blender_files_give_every_position() {
    let server = rigs();
    // At 50 frames a second nothing is resampled.
    let unchanged = "creature=wide&fps=50&servo=0=j0:0:65535";
    let servo = joint(&import_animation(&server, "blender-v1-simple.json", unchanged).1, 0);
    let span = (servo.iter().min(), servo.iter().max());
    assert_eq!((servo.len(), span, servo.iter().sum()), (100, (Some(&544), Some(&2400)), 146_272));
    let (_, frames) =
        import_animation(&server, "blender-v2-ik.json", &format!("{unchanged}&servo=1=j1:0:65535"));
    assert_eq!(
        (frames.len(), [0, 1].map(|index| joint(&frames, index).iter().sum())),
        (100, [37_745, 37_121])
    );
    for name in ["blender-v1-simple.json", "blender-v2-ik.json"] {
        let (report, frames) = import_animation(&server, name, "creature=wide");
        assert_eq!(
            (frames.len(), &report["milliseconds_per_frame"]),
            (167, &json!(20)),
            "100 frames at 30 fps"
        );
    }
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn a_real_bottango_file_passes_through_the_end_of_every_curve() {
    const NAME: &str = "bottango-three-controllers.json";
    let (report, frames) = import_animation(&rigs(), NAME, "creature=wide");
    assert_eq!(frames.len(), 5633_usize.div_ceil(20) + 1);
    assert_eq!(report["warnings"], json!(["triggers, colours and sounds are left out: servo hv/myMedia"]));

    let file: Value =
        serde_json::from_slice(&std::fs::read(sample(&format!("interchange/{NAME}"))).unwrap()).unwrap();
    let follow = |controller: &Value| {
        let commands = controller["Animations"][0]["Animation Commands"].as_str().unwrap();
        let curves = commands.lines().filter_map(|line| line.strip_prefix("sC,"));
        let check = |curve: &&str| {
            let fields: Vec<f64> = curve.split(',').map(|field| field.parse().unwrap()).collect();
            let servo = format!("servo {}/{},", controller["Controller Name"].as_str().unwrap(), fields[0]);
            let mut wires = report["mapping"].as_array().unwrap().iter();
            let values = joint(
                &frames,
                wires.position(|wire| wire["from"].as_str().unwrap().starts_with(&servo)).unwrap(),
            );
            // An end may lie half a frame from the nearest, in which the quickest servo covers under 3% of its travel.
            let nearest = (((fields[1] + fields[2]) / 20.0).round() as usize).min(values.len() - 1);
            assert!((f64::from(values[nearest]) / 65535.0 - fields[6] / 8192.0).abs() < 0.03, "{curve}");
        };
        curves.inspect(check).count()
    };
    assert_eq!(file.as_array().unwrap().iter().map(follow).collect::<Vec<_>>(), [40, 7, 0]);
}
