//! A creature that counts ticks on a universe of its own, and a receiver that hears every packet.

use std::sync::atomic::{AtomicU16, Ordering::SeqCst};
use std::sync::mpsc::{self, TryRecvError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use menagerie_harness::*;

/// The count runs from 1 to this, and round again.
const LAP: u32 = 250;

/// A second. A loaded machine holds up a tick for less, and any wait for a database, disk or client for more.
const LONGEST_GAP: u32 = 50;

fn ticks_between(earlier: &Packet, later: &Packet) -> u32 {
    let counts = [earlier.slots[1], later.slots[1]].map(u32::from);
    assert_eq!(later.sequence, earlier.sequence.wrapping_add(1), "a packet is missing at {counts:?}");
    let ticks = (LAP + counts[1] - counts[0]) % LAP;
    assert!(counts[1] > 0 && (1..=LONGEST_GAP).contains(&ticks), "the count went {counts:?}");
    ticks
}

/// Checks that slot 1 counts from 1 to 250, with no packet missing and no long gap.
pub fn assert_counts_on(packets: &[Packet]) {
    packets.windows(2).for_each(|pair| _ = ticks_between(&pair[0], &pair[1]));
}

pub struct Witness {
    alive: mpsc::Sender<()>,
    listener: JoinHandle<()>,
}

impl Witness {
    pub fn of(server: &Server) -> Self {
        static UNIVERSES: AtomicU16 = AtomicU16::new(100);
        let universe = UNIVERSES.fetch_add(1, SeqCst);
        server.post("/creature", creature("witness", 1, json!({"universe": universe}))).ok();
        server.play(animation("tally", &[("witness", ramp(1..=LAP as u8))]), json!({"loop": true}));
        let (wire, (alive, dropped)) = (server.wire(universe), mpsc::channel());
        let (mut last, started) = (wire.next(), Instant::now());
        let listener = std::thread::spawn(move || {
            let (mut ticks, mut ended) = (0, None);
            // It ends only once the count has caught up with the clock, so no backlog goes unread.
            while ended.is_none_or(|ended| Duration::from_millis(20) * ticks < ended) {
                let packet = wire.next();
                ticks += ticks_between(&std::mem::replace(&mut last, packet), &last);
                if dropped.try_recv() == Err(TryRecvError::Disconnected) {
                    ended.get_or_insert(started.elapsed());
                }
            }
            let behind = started.elapsed().saturating_sub(Duration::from_millis(20) * ticks);
            assert!(behind < Duration::from_secs(3), "the show is {behind:?} behind the clock");
        });
        Self { alive, listener }
    }

    #[track_caller]
    pub fn noticed_nothing(self) {
        drop(self.alive);
        assert!(self.listener.join().is_ok(), "the show noticed");
    }
}
