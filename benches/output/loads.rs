//! What Menagerie is asked to do while it is measured.

use std::time::{Duration, Instant, SystemTime};

use crate::meter::{self, Arrival, Figures, WARM_UP};
use crate::rig::{self, Pulse};
use crate::support::*;

pub struct Load {
    pub name: &'static str,
    /// How many universes the other senders send for comparison.
    pub compared_at: Option<u16>,
    pub run: fn(Duration) -> Figures,
}

pub const LOADS: &[Load] = &[
    Load { name: "4-streamed", compared_at: Some(4), run: |window| streamed(window, 0) },
    Load { name: "4-streamed-watched", compared_at: Some(4), run: |window| streamed(window, 20) },
    Load { name: "512-animated", compared_at: Some(512), run: animated },
    Load { name: "demo-with-sound", compared_at: None, run: demo },
];

const JOINTS: u16 = 8;

/// A little under a tick, so that frames arrive at every phase of it.
const CONSOLE_PERIOD: Duration = Duration::from_micros(19_900);

/// A frame sent this shortly before a packet cannot have arrived before its tick began.
const TRANSIT: Duration = Duration::from_millis(1);

fn start() -> Server {
    Setup::new("sacn_interface = 'show0'").start()
}

/// The `place`th creature of a universe.
fn store_creature(server: &Server, universe: u16, place: u16) -> String {
    let name = format!("{universe}-{place}");
    let inputs: Vec<_> =
        (0..JOINTS).map(|slot| json!({"name": format!("joint {slot}"), "slot": slot})).collect();
    server
        .post(
            "/creature",
            creature(&name, 1 + place * JOINTS, json!({"universe": universe, "inputs": inputs})),
        )
        .ok();
    name
}

fn measure(server: &Server, window: Duration) -> (Figures, Vec<Arrival>) {
    let (wire, pid) = (meter::listen(), server.process.0.id());
    meter::record(&wire, WARM_UP);
    let (started, cpu_before) = (Instant::now(), meter::cpu_time(pid));
    let arrivals = meter::record(&wire, window);
    let mut figures = Figures::cadence(&arrivals);
    figures.cpu_percent = 100.0 * (meter::cpu_time(pid) - cpu_before).div_duration_f64(started.elapsed());
    figures.resident_mb = Some(meter::peak_resident_mb(pid));
    (figures, arrivals)
}

/// Subscribes as the web console's Stage view does, and reads until the server ends.
fn watch(server: &Server, universe: u16) {
    let mut console = server.console();
    console.command("subscribe", json!({"universes": [universe], "robots": true, "playbacks": true}));
    std::thread::spawn(move || while console.socket.read().is_ok() {});
}

/// Two creatures on each of four universes, each with a console of its own. Frames carry their number.
fn streamed(window: Duration, watchers: u16) -> Figures {
    let server = start();
    (0..watchers).for_each(|index| watch(&server, 1 + index % 4));
    let places = (1..=4).flat_map(|universe| [(universe, 0), (universe, 1)]);
    let mut consoles: Vec<_> = places
        .map(|(universe, place)| (server.console(), store_creature(&server, universe, place), universe))
        .collect();
    let puppeteer = std::thread::spawn(move || {
        let (started, mut sent_at) = (Instant::now(), Vec::new());
        for number in 0..(window + 2 * WARM_UP).div_duration_f64(CONSOLE_PERIOD) as u16 {
            std::thread::sleep((CONSOLE_PERIOD * number.into()).saturating_sub(started.elapsed()));
            for (console, name, universe) in &mut consoles {
                console.stream(name, *universe, &number.to_be_bytes().repeat(usize::from(JOINTS / 2)));
            }
            sent_at.push(SystemTime::UNIX_EPOCH.elapsed().unwrap());
        }
        sent_at
    });
    let (mut figures, arrivals) = measure(&server, window);
    let sent_at = puppeteer.join().unwrap();
    let is_current = |(packet, time): &&Arrival| {
        let carried = usize::from(u16::from_be_bytes([packet[126], packet[127]]));
        carried + 1 >= sent_at.partition_point(|sent| *sent + TRANSIT < *time)
    };
    figures.next_tick_percent =
        Some(100.0 * arrivals.iter().filter(is_current).count() as f64 / arrivals.len() as f64);
    figures
}

/// Eight creatures on each of 512 universes, with an animation for each universe that moves every joint on every tick.
fn animated(window: Duration) -> Figures {
    let server = start();
    let frames: Vec<_> = (0..50_u8).map(|frame| base64([frame * 5; JOINTS as usize])).collect();
    let fill = |universe: u16| {
        let names: Vec<_> = (0..8).map(|place| store_creature(&server, universe, place)).collect();
        let tracks: Vec<_> = names.iter().map(|name| (name.as_str(), frames.clone())).collect();
        server.play(animation(&format!("scene {universe}"), &tracks), json!({"loop": true}));
    };
    (1..=512).for_each(fill);
    measure(&server, window).0
}

/// The demo's loop and its sound, played to a PulseAudio null sink.
fn demo(window: Duration) -> Figures {
    let mut setup = Setup::new("sacn_interface = 'show0'").with(&["--demo"]);
    setup.variables.push(("PULSE_SERVER", rig::socket_in(setup.folder.path())));
    let (_pulse, server) = (Pulse::start(setup.folder.path(), 2), setup.start());
    eventually("there is a sound device", || server.status()["sound"]["available"] == true);
    measure(&server, window).0
}
