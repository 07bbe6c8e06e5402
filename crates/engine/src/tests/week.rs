//! Seeded random commands: three hours of them, or with `TEST_FAULTS=long` a week.
//!
//! The owl has limits and a crossfade. The rat has neither, and each source gives it a value of its own, so its slots
//! show who holds it. [`OneArm`] holds the arm to its limits. A valve follows a signal.

use std::collections::BTreeMap;

use fastrand::Rng;
use menagerie_model::Overlay;

use super::one_arm::{OneArm, gimbal};
use super::sequences::{script, turn_neck};
use super::*;

const TICKS_AN_HOUR: u64 = 3_600_000 / TICK_MS;

const OWL_RANGE: std::ops::RangeInclusive<u8> = 20..=200;
const OWL_STRIDE: u8 = 10;

/// What each kind of source gives the rat. Console n gives n.
const PLAYED: u8 = 30;
const INTERRUPTING: u8 = 40;
const LISTED: u8 = 50;
const IDLING: u8 = 60;

/// What the valve gets while it is open.
const VENTING: u8 = 255;

struct Simulation {
    rig: OneArm,
    dice: Rng,
    /// The owl and the rat.
    figures: [FigureId; 2],
    /// By console: for how many more ticks it streams.
    streams: [u32; 2],
    /// The owl's neck and the rat, as last sent.
    sent: [u8; 2],
    /// The valve's signal, as last set.
    signal: bool,
    /// The signal has risen, and nothing has closed the valve since.
    is_open: bool,
    /// For how many ticks each of the rat's and the valve's values has been seen.
    seen: BTreeMap<u8, u64>,
}

fn owl(handover_ms: u32) -> Arc<Figure> {
    let neck = json!({"name": "neck", "slot": 0, "min": 20, "max": 200, "max_speed": 500});
    creature("owl", 1, json!({"inputs": [neck], "handover_ms": handover_ms}))
}

fn valve() -> Arc<Figure> {
    fixture(
        json!({"name": "valve", "channel_offset": 201, "channels": [{"offset": 0, "name": "air", "signal": "hiss"}]}),
    )
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut rig = OneArm::new(gimbal(json!({})));
        for figure in [owl(200), creature("rat", 5, json!({})), fixture(json!({})), valve()] {
            rig.engine.cast(figure);
        }
        Self {
            rig,
            dice: Rng::with_seed(seed),
            figures: [id("owl"), id("rat")],
            streams: [0; 2],
            sent: [128; 2],
            signal: false,
            is_open: false,
            seen: BTreeMap::new(),
        }
    }

    fn clip(&mut self, mark: u8) -> Arc<Cue> {
        let (frames, period) = (self.dice.usize(1..200), self.dice.choice([20, 33, 100]).unwrap());
        let neck = ramp(std::iter::repeat_with(|| self.dice.u8(..)).take(frames));
        let tracks = [("rat", vec![vec![mark; 2]; frames]), ("owl", neck)];
        let clip = cue(period, &tracks[..if mark == IDLING { 1 } else { 2 }]);
        if self.dice.bool() { with_sound(clip, 500) } else { clip }
    }

    fn clips(&mut self, mark: u8) -> Arc<ClipList> {
        clip_list(Mode::Shuffle, self.dice.u32(0..500), [(self.clip(mark), 1), (self.clip(mark), 1)])
    }

    /// A refusal is as good an outcome as any.
    fn command(&mut self) {
        let (seed, angle, is_on) = (self.dice.u64(..), f64::from(self.dice.i8(-40..40)), self.dice.bool());
        let figure = [id("owl"), id("rat"), lamp(), self.rig.arm.id.clone()][self.dice.usize(..4)].clone();
        let playbacks = self.rig.engine.playbacks();
        let session = self.dice.choice(&playbacks).map_or(SessionId::nil(), |playback| playback.session);
        let speed = speed(self.dice.choice([0.5, 1.0, 1.5]).unwrap());
        let op = self.dice.u8(..36);
        let play =
            Play { looping: op == 0, speed, ..once(self.clip(if op == 3 { INTERRUPTING } else { PLAYED })) };
        match op {
            0..3 => _ = self.rig.engine.play(&play, NOW),
            3 => {
                _ = self
                    .rig
                    .engine
                    .play(&Play { interrupt: Some(Interrupt { universe: None, resume: is_on }), ..play }, NOW)
            }
            4..8 => _ = self.rig.engine.end(session),
            8 | 9 => {
                let position_ms = is_on.then_some(seed % 2000);
                let change =
                    Adjustment { paused: Some(op == 8 && is_on), speed: Some(Speed::NORMAL), position_ms };
                _ = self.rig.engine.adjust(session, change);
            }
            10 => {
                let clips = self.clips(LISTED);
                _ = self.rig.engine.start_playlist(universe(1), &clips, seed, NOW);
            }
            11 => self.rig.engine.stop_playlist(universe(1), is_on),
            12 => {
                let clips = self.clips(IDLING);
                self.rig.engine.set_idle(&id("rat"), is_on.then_some((universe(1), &clips)), seed);
            }
            13 | 14 => self.streams[usize::from(is_on)] = self.dice.u32(..400),
            15 => {
                self.rig.engine.stop(is_on.then_some(&figure));
                self.is_open &= is_on;
            }
            16..21 => self.rig.engine.reset((op == 16).then_some(&figure), NOW).unwrap(),
            21 => self.rig.engine.cast(owl(self.dice.u32(..1000))),
            22 => {
                let overlay = Overlay { offsets: [("neck".into(), angle)].into(), ..Overlay::default() };
                let owl =
                    json!({"name": "owl", "channel_offset": 1, "inputs": [{"name": "neck", "slot": 0}]});
                let cue = Arc::new(overlay.cue(&Creature::read(&bytes_of(&owl)).unwrap()).unwrap());
                self.rig.engine.set_overlay(&id("owl"), is_on.then_some(&cue));
            }
            23 => {
                let cue = PatternCue { values: vec![(0, seed as u8)], ..PatternCue::default() };
                _ = self.rig.engine.show_pattern(&lamp(), &cue, is_on.then_some(900), NOW);
            }
            24 => {
                let turn = script("turn", [vec![turn_neck(128.0 + 3.0 * angle, 1.0)]]);
                _ = self.rig.engine.start_sequences(&[Arc::new(turn)], &Arc::default(), None, NOW);
            }
            25 => self.rig.engine.stop_sequence(&Id::derived_from("turn"), NOW),
            26 => {
                let swing = self.rig.cue(&[(0.0, [angle, 0.0]), (2.0, [0.0, angle])]);
                _ = self.rig.engine.play(&once(swing), NOW);
            }
            27 if self.rig.view().readiness.is_ok()
                && !self.is_stopped(&self.rig.arm.id)
                && !self.rig.view().moving =>
            {
                _ = self.rig.queue("move_j", json!({"angles": [2.0 * angle, -angle]}));
            }
            28 => _ = self.rig.engine.home(&self.rig.arm.id, NOW),
            29 => {
                let file =
                    self.rig.linked(super::player::file(0, is_on, &[(0, 0.0), (2000, angle), (4000, 0.0)]));
                let command = Some(if seed % 2 == 0 { PlayerCommand::Play } else { PlayerCommand::Stop });
                _ = self.rig.engine.change_player(
                    &PlayerChange { select: Some(Some(file.into())), command, time_scale: None },
                    NOW,
                );
            }
            30 => _ = self.rig.engine.play_sound(&sound(seed % 5000).into(), NOW),
            31 => self.is_open &= self.rig.engine.terminate(universe(1), NOW).is_err(),
            32 => self.rig.engine.cast(valve()),
            33 | 34 => {
                let engine = &mut self.rig.engine;
                let may_open = !engine.latch().stopped && engine.rig.is_live(universe(1));
                engine.set_signal("hiss", None, is_on).unwrap();
                self.is_open = is_on && if self.signal { self.is_open } else { may_open };
                self.signal = is_on;
            }
            _ => {}
        }
    }

    fn is_stopped(&self, figure: &FigureId) -> bool {
        self.rig.engine.latch().holds(figure)
    }

    /// Gives the consoles whose frames for the rat were taken.
    fn stream(&mut self) -> [bool; 2] {
        [0, 1].map(|index| {
            let (console, engine) = (ConsoleId(index as u64 + 1), &mut self.rig.engine);
            self.streams[index] = self.streams[index].saturating_sub(1);
            self.streams[index] > 0 && {
                _ = engine.stream(console, &self.figures[0], universe(1), &[self.dice.u8(..)]);
                engine.stream(console, &self.figures[1], universe(1), &[index as u8 + 1; 2]).is_ok()
            }
        })
    }

    fn tick(&mut self) {
        let is_commanded = self.dice.u8(..100) == 0;
        // Frames come first, since they bring a terminated universe back.
        let mut are_taken = self.stream();
        if is_commanded {
            self.command();
            let is_streamed = self.rig.engine.rig.is_live(universe(1)) && !self.is_stopped(&self.figures[1]);
            are_taken = are_taken.map(|is_taken| is_taken && is_streamed);
        }
        let has_stalled = self.dice.u16(..20_000) == 0;
        self.rig.tick_after(if has_stalled { self.dice.u64(2..300) } else { 1 });
        self.rig.sent.remove(0);
        self.rig.engine.events().clear();

        let Some((_, slots)) = self.rig.engine.frames().next() else { return };
        assert_eq!(
            slots[200],
            if self.is_open { VENTING } else { 0 },
            "{}: the valve",
            self.rig.engine.rig.tick
        );
        *self.seen.entry(slots[200]).or_default() += 1;
        let (tick, [neck, rat, jaw]) = (self.rig.engine.rig.tick, [slots[0], slots[4], slots[5]]);
        let before = std::mem::replace(&mut self.sent, [neck, rat]);
        assert!(
            OWL_RANGE.contains(&neck) && neck.abs_diff(before[0]) <= OWL_STRIDE,
            "{tick}: {before:?} to {neck}"
        );
        for (place, figure) in self.figures.iter().enumerate() {
            assert!(
                !self.is_stopped(figure) || self.sent[place] == before[place],
                "{tick}: {figure:?} has moved"
            );
        }
        assert!(rat == jaw && are_taken != [true; 2], "{tick}: the rat has two holders");
        if let Some(console) = are_taken.iter().position(|is_taken| *is_taken && !has_stalled) {
            assert_eq!(usize::from(rat), console + 1, "{tick}: a stream has lost");
        }
        if is_commanded || rat != before[1] {
            self.check_holder(rat, before[1]);
        }
        *self.seen.entry(rat).or_default() += 1;
    }

    /// Only whoever is said to hold the rat can have moved it.
    fn check_holder(&self, rat: u8, before: u8) {
        let is_rat = |view: &FigureView| view.figure.id == self.figures[1];
        let view = self.rig.engine.universe(universe(1)).and_then(|it| it.figures.into_iter().find(is_rat));
        let holder = view.map_or(HeldBy::Nobody, |view| view.held_by);
        let is_its_value = match holder {
            HeldBy::Stream => matches!(rat, 1 | 2),
            HeldBy::Playback(_, PlaybackKind::Idle) => rat == IDLING,
            HeldBy::Playback(_, PlaybackKind::Playlist) => rat == LISTED,
            HeldBy::Playback(..) => matches!(rat, PLAYED | INTERRUPTING),
            _ => false,
        };
        assert!(
            is_its_value || rat == before,
            "{}: {holder:?} holds the rat, which went to {rat}",
            self.rig.engine.rig.tick
        );
    }

    /// Gives how many more bytes are allocated afterwards.
    fn run(&mut self, ticks: u64) -> i64 {
        allocation_counter::measure(|| (0..ticks).for_each(|_| self.tick())).bytes_current
    }
}

#[test]
fn no_limit_is_broken_no_figure_has_two_holders_and_memory_does_not_grow() {
    let hours = if std::env::var("TEST_FAULTS").as_deref() == Ok("long") { 7 * 24 } else { 3 };
    let mut simulation = Simulation::new(std::env::var("TEST_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let mut held = 0;
    // What happens to be playing comes and goes, so only the least of many samples says what stays.
    let mut least_held = || {
        let samples = (0..hours * 10).map(|_| {
            held += simulation.run(TICKS_AN_HOUR / 40);
            held
        });
        samples.min().unwrap()
    };
    let quarters = [(); 4].map(|()| least_held());
    println!("{hours} h: bytes held {quarters:?}, ticks by value {:?}", simulation.seen);
    assert!(quarters[3] < quarters[1] + 16_384, "bytes held: {quarters:?}");
    assert!(
        [1, 2, PLAYED, INTERRUPTING, LISTED, IDLING, VENTING]
            .iter()
            .all(|value| simulation.seen.contains_key(value))
    );
}
