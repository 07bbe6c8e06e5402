//! The main job, judged by OLA and tshark.

use std::process::Command;

use menagerie_harness::*;

use super::{Ola, ensure_isolation};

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

#[apply(stall_aware)]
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

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and OLA"]
fn ola_sees_three_creatures_merged_at_50_hz() {
    with_the_main_job_running(|_| {
        let (frames, gaps_ms) = Ola::record_on("10.77.0.1", 1).finish_after(150);
        assert_merged(&frames);
        assert_50_hz(gaps_ms);
    });
}
