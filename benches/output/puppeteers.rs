//! Consoles that each stream a creature, with frames that carry their number.

use std::io::Write;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use menagerie_harness::meter::{self, Arrival, WARM_UP};
use menagerie_harness::*;

use crate::loads::{JOINTS, store_creature};

/// A little under a tick, so that frames arrive at every phase of it.
const PERIOD: Duration = Duration::from_micros(19_900);

/// Consoles take turns in this many groups, spread over the period.
const GROUPS: usize = 10;

const TWO_TICKS: Duration = Duration::from_millis(40);

struct Puppeteer {
    console: Console,
    name: String,
    universe: u16,
    place: u16,
    /// By frame number, since 1970.
    sent_at: Vec<Duration>,
}

impl Puppeteer {
    /// Written out, since building 25,000 messages a second would take the processor from the server.
    fn send(&mut self) {
        let (name, universe) = (&self.name, self.universe);
        let data = base64((self.sent_at.len() as u16).to_be_bytes().repeat(usize::from(JOINTS / 2)));
        let text = format!(
            r#"{{"command":"stream-frame","payload":{{"creature_id":"{name}-id","universe":{universe},"data":"{data}"}}}}"#
        );
        let frame = [&[0x81, 0x80 | text.len() as u8, 0, 0, 0, 0], text.as_bytes()].concat();
        self.sent_at.push(SystemTime::UNIX_EPOCH.elapsed().unwrap());
        self.console.socket.get_mut().write_all(&frame).unwrap();
    }

    /// For each frame: whether it, or a later one, was on the wire within two ticks.
    fn promptness<'a>(&'a self, arrivals: &'a [Arrival]) -> impl Iterator<Item = bool> + 'a {
        let first_byte = 126 + usize::from(self.place * JOINTS);
        let carried = move |packet: &[u8]| u16::from_be_bytes([packet[first_byte], packet[first_byte + 1]]);
        let frames = self.sent_at.iter().enumerate().skip(WARM_UP.div_duration_f64(PERIOD) as usize);
        frames.map(move |(number, sent_at)| {
            let in_time = &arrivals[..arrivals.partition_point(|(_, time)| *time <= *sent_at + TWO_TICKS)];
            in_time.last().is_some_and(|(packet, _)| usize::from(carried(packet)) >= number)
        })
    }
}

/// Ends with the percentage of frames that were on the wire within two ticks of being sent.
pub fn start(server: &Server, universes: u16, count: u16, length: Duration) -> JoinHandle<f64> {
    let join = |index: u16| {
        let (universe, place) = (1 + index % universes, index / universes);
        let name = store_creature(server, universe, place);
        Puppeteer { console: server.console(), name, universe, place, sent_at: Vec::new() }
    };
    let mut all: Vec<_> = (0..count).map(join).collect();
    let listen =
        |universe| thread::spawn(move || meter::record(&meter::listen(universe), length + 4 * TWO_TICKS));
    let listeners: Vec<_> = (1..=universes).map(listen).collect();
    thread::spawn(move || {
        let (started, turn_length) = (Instant::now(), PERIOD / GROUPS as u32);
        for turn in 0..length.div_duration_f64(turn_length) as usize {
            thread::sleep((turn_length * turn as u32).saturating_sub(started.elapsed()));
            all.iter_mut().skip(turn % GROUPS).step_by(GROUPS).for_each(Puppeteer::send);
        }
        let arrivals: Vec<_> = listeners.into_iter().map(|listener| listener.join().unwrap()).collect();
        let frames = all.iter().flat_map(|one| one.promptness(&arrivals[usize::from(one.universe) - 1]));
        let (prompt, total) =
            frames.fold((0, 0), |(prompt, total), is_prompt| (prompt + u32::from(is_prompt), total + 1));
        100.0 * f64::from(prompt) / f64::from(total)
    })
}
