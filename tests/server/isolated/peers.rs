//! The main job, judged by OLA and tshark.

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::SIGINT;

use super::ensure_isolation;
use crate::support::*;

/// The demo's loop drives Mossback, from slot 21, while two consoles take Corvin and Hazel.
const CORVIN: [u8; 6] = [11, 12, 13, 14, 15, 16];
const HAZEL: [u8; 5] = [21, 22, 23, 24, 25];

fn with_the_main_job_running(judge: impl FnOnce(&Server)) {
    ensure_isolation();
    let server = Setup::new("sacn_ttl = 7").with(&["--demo", "--sacn-interface", "show0"]).start();
    let _consoles = [server.console().hold("corvin", &CORVIN), server.console().hold("hazel", &HAZEL)];
    let wire = Wire::multicast(1, [10, 77, 0, 1].into(), None);
    wire.until(|packet| packet.slots[1..7] == CORVIN && packet.slots[11..16] == HAZEL);
    judge(&server);
}

/// Each frame is the 512 slots.
fn assert_merged(frames: &[Vec<u8>]) {
    assert!(frames.len() >= 50, "only {} frames", frames.len());
    assert!(frames.iter().all(|slots| slots.len() == 512 && slots[..6] == CORVIN && slots[10..15] == HAZEL));
    assert!(frames.iter().any(|slots| slots[20..24] != frames[0][20..24]), "the animation does not move");
}

/// The median is 20 ms on any machine that keeps the beat at all.
fn assert_50_hz(mut gaps_ms: Vec<f64>) {
    gaps_ms.sort_by(f64::total_cmp);
    let median = gaps_ms[gaps_ms.len() / 2];
    assert!((19.0..20.5).contains(&median), "{median} ms");
}

#[test]
#[ignore = "needs scripts/isolated and tshark"]
fn tshark_sees_three_creatures_merged_at_50_hz() {
    with_the_main_job_running(|server| {
        let fields = [
            "frame.time_relative",
            "acn.cid",
            "acn.dmx.universe",
            "acn.dmx.count",
            "ip.ttl",
            "_ws.malformed",
            "udp.payload",
        ];
        let capture = Command::new("tshark")
            .args([
                "-n",
                "-i",
                "show1",
                "-f",
                "udp port 5568 and dst 239.255.0.1",
                "-c",
                "150",
                "-a",
                "duration:30",
            ])
            .args(["--enable-heuristic", "acn", "-o", "acn.dmx_enable:TRUE", "-T", "fields"])
            .args(fields.iter().flat_map(|field| ["-e", field]))
            .output()
            .unwrap();
        let text = String::from_utf8(capture.stdout).unwrap();
        let rows: Vec<Vec<_>> = text.lines().map(|line| line.split('\t').collect()).collect();
        rows.iter().for_each(|row| assert_eq!(row[1..6], [&server.cid(), "1", "513", "7", ""]));
        let byte = |hex: &str, index: usize| u8::from_str_radix(&hex[2 * index..][..2], 16).unwrap();
        assert_merged(
            &rows.iter().map(|row| (126..638).map(|index| byte(row[6], index)).collect()).collect::<Vec<_>>(),
        );
        let time = |row: &[&str]| 1000.0 * row[0].parse::<f64>().unwrap();
        assert_50_hz(rows.windows(2).map(|pair| time(&pair[1]) - time(&pair[0])).collect());
    });
}

/// With every plugin off but E1.31, whose one input is patched to universe 1.
fn start_olad(folder: &Path) -> Process {
    let others = "artnet dmx4linux dummy espnet ftdidmx gpio karate kinet milinst nanoleaf opendmx openpixelcontrol \
        osc pathport renard sandnet shownet spi spidmx stageprofi uartdmx usbdmx usbserial";
    for plugin in others.split_whitespace() {
        fs::write(folder.join(format!("ola-{plugin}.conf")), "enabled = false\n").unwrap();
    }
    fs::write(
        folder.join("ola-e131.conf"),
        "enabled = true\nip = 10.77.0.1\ninput_ports = 1\noutput_ports = 0\n",
    )
    .unwrap();
    fs::write(folder.join("ola-port.conf"), "11-1-I-0 = 1\n").unwrap();
    fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
    let mut olad = Command::new("setpriv");
    olad.args([
        "--reuid=nobody",
        "--regid=nogroup",
        "--clear-groups",
        "olad",
        "--no-http",
        "--no-register-with-dns-sd",
        "-c",
    ]);
    let olad = Process(olad.arg(folder).stderr(Stdio::null()).spawn().unwrap());
    // A client that finds no olad starts its own.
    eventually("olad listens", || TcpStream::connect("127.0.0.1:9010").is_ok());
    olad
}

#[test]
#[ignore = "needs scripts/isolated and OLA"]
fn ola_sees_three_creatures_merged_at_50_hz() {
    with_the_main_job_running(|_| {
        let folder = tempfile::tempdir().unwrap();
        let (_olad, recording) = (start_olad(folder.path()), folder.path().join("recording"));
        let mut recorder = Command::new("ola_recorder");
        let mut recorder = Process(
            recorder
                .args(["--universes", "1", "--record"])
                .arg(&recording)
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        eventually("it has recorded enough", || {
            fs::read_to_string(&recording).is_ok_and(|text| text.lines().count() > 300)
        });
        recorder.end(SIGINT);

        let text = fs::read_to_string(recording).unwrap();
        let values = |line: &str| {
            Some(line.strip_prefix("1 ")?.split(',').map(|value| value.parse().unwrap()).collect())
        };
        assert_merged(&text.lines().filter_map(values).collect::<Vec<_>>());
        // It writes each gap in whole milliseconds, rounded down.
        assert_50_hz(text.lines().filter_map(|line| line.parse().ok()).collect());
    });
}
