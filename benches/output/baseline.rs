//! Other senders, through the program that `BASELINE` names.
//!
//! It is run as `BASELINE floor|ola UNIVERSES SECONDS`, sends that many universes at 50 Hz, and prints
//! `cpu_s=USER+SYSTEM` for each process that took part.

use std::process::{Command, Stdio};
use std::time::Duration;

use menagerie_harness::PATIENCE;
use menagerie_harness::meter::{self, Figures, WARM_UP};

pub fn run(sender: &str, universes: u16, window: Duration) -> Option<Figures> {
    // OLA has 512 ports at most.
    if sender == "ola" && universes > 512 {
        return None;
    }
    let (program, wire) = (std::env::var_os("BASELINE")?, meter::listen(1));
    let seconds = (window + 2 * WARM_UP).as_secs();
    let mut command = Command::new(program);
    let child = command
        .args([sender, &universes.to_string(), &seconds.to_string()])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wire.datagram_within(PATIENCE).unwrap();
    meter::record(&wire, WARM_UP);
    let mut figures = Figures::cadence(&meter::record(&wire, window));

    let report = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let times = report
        .split_whitespace()
        .filter_map(|word| word.strip_prefix("cpu_s="))
        .flat_map(|sum| sum.split('+'));
    figures.cpu_percent =
        100.0 * times.map(|time| time.parse::<f64>().unwrap()).sum::<f64>() / seconds as f64;
    Some(figures)
}
