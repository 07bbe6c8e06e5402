//! The mixer against a simulated sound card, on a virtual clock.

use std::io::Cursor;

use menagerie_engine::VoiceId;
use menagerie_formats::audio::Decoder;
use menagerie_model::{Purpose, Sound};
use menagerie_testing::wav;

use super::mixer::Mixer;
use super::tape::unwind;
use super::*;

/// When the show's sounds are at position 0.
const START: f64 = 100.2;
const LATENCY: f64 = 0.08;

struct Card {
    mixer: Mixer,
    controls: Controls,
    outputs: usize,
    /// Frames a second by the frame clock, which the card's own crystal does not quite keep to.
    true_rate: f64,
    frames_played: usize,
    jitter: fastrand::Rng,
}

/// One file, and what it is said to be.
fn sound(
    rate: u32,
    channels: u16,
    seconds: f32,
    purpose: Purpose,
    sample: impl Fn(f32, usize) -> f32,
) -> (Arc<Sound>, Arc<[u8]>) {
    let width = usize::from(channels);
    let samples = (0..(seconds * rate as f32) as usize * width)
        .map(|index| sample((index / width) as f32 / rate as f32, index % width));
    let sound = Sound {
        path: "".into(),
        sample_rate: rate,
        channels: width,
        duration_ms: (seconds * 1000.0) as u64,
        purpose,
    };
    (Arc::new(sound), wav(rate, channels, samples).into())
}

impl Card {
    fn new(
        rate: u32,
        outputs: usize,
        error_ppm: f64,
        map: &[(usize, &[usize])],
        files: &[(Arc<Sound>, Arc<[u8]>)],
    ) -> Self {
        let channel_map = map.iter().map(|(channel, outputs)| (*channel, outputs.to_vec())).collect();
        let (config, files) = (
            Config { device: Device::None, latency: Duration::ZERO, channel_map, ducking: 0.25 },
            files.to_vec(),
        );
        let open = move |sound: &Arc<Sound>, threading| -> tape::Tape {
            let file = files.iter().find(|(other, _)| Arc::ptr_eq(other, sound)).unwrap().1.clone();
            let mut pieces =
                unwind(move || Decoder::open(Cursor::new(file.clone())).ok(), sound.channels, threading);
            Box::new(move || pieces.next())
        };
        Self {
            mixer: Mixer::new(&config, rate, outputs, Box::new(open)),
            controls: Controls { volume: 1.0, music_volume: 1.0, offset_ms: 0 },
            outputs,
            true_rate: f64::from(rate) * (1.0 + error_ppm / 1e6),
            frames_played: 0,
            jitter: fastrand::Rng::with_seed(1),
        }
    }

    /// Plays up to `end` seconds after [`START`]. `score` gives the sounds at a tick, `hear` takes each frame and its time.
    fn play(&mut self, end: f64, score: impl Fn(f64) -> Vec<Sounding>, mut hear: impl FnMut(f64, &[f32])) {
        loop {
            let heard_at = 100.0 + self.frames_played as f64 / self.true_rate;
            if heard_at > START + end {
                return;
            }
            let tick = ((heard_at - LATENCY) * 50.0).floor() / 50.0;
            let score = Score { time: Duration::from_secs_f64(tick), sounds: score(tick - START) };
            let reported = Duration::from_secs_f64(heard_at + 0.006 * (self.jitter.f64() - 0.5));
            let mut samples = vec![0.0; self.jitter.usize(100..400) * self.outputs];
            self.mixer.render(&score, self.controls, reported, &mut samples);
            for (index, frame) in samples.chunks(self.outputs).enumerate() {
                hear(heard_at + index as f64 / self.true_rate - START, frame);
            }
            self.frames_played += samples.len() / self.outputs;
        }
    }

    /// When each click is heard.
    fn clicks(&mut self, end: f64, score: impl Fn(f64) -> Vec<Sounding>) -> Vec<f64> {
        let (mut clicks, mut last_loud) = (Vec::new(), f64::MIN);
        self.play(end, score, |time, frame| {
            if frame[0] > 0.25 && time - std::mem::replace(&mut last_loud, time) > 0.05 {
                clicks.push(time);
            }
        });
        clicks
    }

    /// The last frame before `end`, in hundredths.
    fn levels_at(&mut self, end: f64, score: impl Fn(f64) -> Vec<Sounding>) -> Vec<i32> {
        let mut last = Vec::new();
        self.play(end, score, |_, frame| {
            last = frame.iter().map(|sample| (sample * 100.0).round() as i32).collect()
        });
        last
    }
}

fn at(sound: &Arc<Sound>, seconds: f64) -> Sounding {
    Sounding {
        id: VoiceId::numbered(1),
        sound: sound.clone(),
        position_ns: (seconds * 1e9) as i64,
        speed: 1.0,
        lap_ms: None,
    }
}

/// A click of 10 ms at the start of every second.
fn click_track(rate: u32, seconds: f32) -> (Arc<Sound>, Arc<[u8]>) {
    sound(rate, 1, seconds, Purpose::Foreground, |time, _| if time.fract() < 0.01 { 0.5 } else { 0.0 })
}

#[track_caller]
fn assert_heard_at(clicks: &[f64], expected: impl IntoIterator<Item = f64>) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(clicks.len(), expected.len(), "{:?}", &clicks[..clicks.len().min(20)]);
    let worst = clicks.iter().zip(expected).map(|(heard, due)| (heard - due).abs()).fold(0.0, f64::max);
    assert!(worst < 0.005, "a click is {worst} s out");
}

/// Left to itself the card would be 720 ms out by the end. The rate is low only to keep the test quick.
#[test]
fn sound_stays_with_the_frame_clock_for_an_hour_on_a_card_that_is_200_ppm_off() {
    let track = click_track(1000, 3600.0);
    std::thread::scope(|scope| {
        for error_ppm in [200.0, -200.0] {
            let (mut card, sound) =
                (Card::new(2000, 1, error_ppm, &[], std::slice::from_ref(&track)), &track.0);
            scope.spawn(move || {
                assert_heard_at(&card.clicks(3599.5, |time| vec![at(sound, time)]), (0..3600).map(f64::from))
            });
        }
    });
}

#[test]
fn a_drifting_card_gets_an_unbroken_tone() {
    let tone = sound(44_100, 1, 4.0, Purpose::Foreground, |time, _| 0.5 * (time * 1000.0).sin());
    let (mut last, mut largest_step) = (0.0_f32, 0.0_f32);
    Card::new(48_000, 1, 200.0, &[], std::slice::from_ref(&tone)).play(
        3.0,
        |time| vec![at(&tone.0, time)],
        |time, frame| {
            let step = (frame[0] - std::mem::replace(&mut last, frame[0])).abs();
            // The filter rings at the tone's abrupt start.
            largest_step = largest_step.max(if time > 0.01 { step } else { 0.0 });
        },
    );
    assert!((0.0100..0.0110).contains(&largest_step), "{largest_step}");
}

#[test]
fn a_sound_follows_laps_speed_the_offset_a_pause_and_a_seek() {
    let track = click_track(11_025, 10.0);
    let card = || Card::new(48_000, 1, 0.0, &[], std::slice::from_ref(&track));
    let lap = |time| vec![Sounding { lap_ms: Some(1330), ..at(&track.0, time) }];
    assert_heard_at(&card().clicks(3.0, lap), [0.0, 1.0, 1.33, 2.33, 2.66]);
    assert_heard_at(
        &card().clicks(1.2, |time| vec![Sounding { speed: 2.0, ..at(&track.0, 2.0 * time) }]),
        [0.0, 0.5, 1.0],
    );

    let mut late = card();
    late.controls.offset_ms = 120;
    assert_heard_at(&late.clicks(1.5, lap), [0.12, 1.12, 1.45]);

    let steered = |time: f64| match time {
        ..0.5 => vec![at(&track.0, time)],
        0.5..1.2 => vec![],
        1.2..2.0 => vec![at(&track.0, time - 0.7)],
        _ => vec![at(&track.0, time + 5.6)],
    };
    assert_heard_at(&card().clicks(2.6, steered), [0.0, 1.7, 2.4]);
}

/// Channels 1 and 2 at 0.1 and 0.2 for a second, over music at 0.4.
fn dialogue() -> (Arc<Sound>, Arc<[u8]>) {
    sound(8000, 17, 3.0, Purpose::Multitrack, |time, channel| match channel {
        0 | 1 if time < 1.0 => 0.1 * (channel + 1) as f32,
        16 => 0.4,
        _ => 0.0,
    })
}

#[test]
fn each_voice_reaches_its_speaker_and_music_ducks_under_them() {
    let file = dialogue();
    let levels = |outputs, map: &[(usize, &[usize])]| {
        let mut card = Card::new(8000, outputs, 0.0, map, std::slice::from_ref(&file));
        [0.8, 2.8].map(|end| card.levels_at(end, |time| vec![at(&file.0, time)]))
    };
    assert_eq!(levels(4, &[(1, &[4]), (2, &[3]), (17, &[1, 2])]), [[10, 10, 20, 10], [40, 40, 0, 0]]);
    assert_eq!(levels(3, &[]), [[20, 30, 10], [40, 40, 40]]);
    assert_eq!(levels(2, &[]), [[40, 40], [40, 40]]);
    assert_eq!(
        levels(2, &[(1, &[7]), (2, &[8])]),
        [[40, 40], [40, 40]],
        "a map for a larger device still gives a mix-down"
    );
}

#[test]
fn sounds_mix_under_the_volume_and_never_pass_full_scale() {
    let [quiet, loud] = [0.25, 0.9].map(|level| {
        sound(8000, 2, 9.0, Purpose::Foreground, move |_, channel| level / (channel + 1) as f32)
    });
    let mut card = Card::new(8000, 2, 0.0, &[], &[quiet.clone(), loud.clone()]);
    let both = |time| vec![at(&quiet.0, time), at(&loud.0, time)];
    assert_eq!(card.levels_at(1.0, both), [100, 50]);
    card.controls.volume = 0.4;
    assert_eq!(card.levels_at(2.0, both), [46, 23]);
}
