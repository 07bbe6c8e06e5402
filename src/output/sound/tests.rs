//! The mixer against a simulated sound card, and several sinks together, on a virtual clock.

mod with_engine;

use std::convert::Infallible;
use std::io::Cursor;
use std::sync::atomic::AtomicUsize;
use std::sync::mpsc;

use menagerie_engine::{Fade, SoundTime, VoiceId};
use menagerie_formats::audio::Decoder;
use menagerie_model::{Purpose, Sound};
use menagerie_testing::wav;

use super::mixer::Mixer;
use super::samples::endless;
use super::sink::{Format, SinkInput};
use super::*;

/// When the show's sounds are at position 0.
const START: f64 = 100.2;
const LATENCY: f64 = 0.08;
const CONTROLS: Controls = Controls { volume: 1.0, music_volume: 1.0, offset_ms: 0 };
const DUCKING: Ducking =
    Ducking { gain: 0.25, hold: Duration::from_secs(1), release: Duration::from_millis(500) };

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
        frames: (seconds * rate as f32) as u64,
        placement: None,
        purpose,
        flaw: None,
    };
    (Arc::new(sound), wav(rate, channels, samples).into())
}

/// Decodes on the caller's thread, and counts the decodings that it starts.
fn opener(files: &[(Arc<Sound>, Arc<[u8]>)], count: Arc<AtomicUsize>) -> OpenStream {
    let files = files.to_vec();
    Box::new(move |sound, position| {
        count.fetch_add(1, Ordering::Relaxed);
        let file = files.iter().find(|(other, _)| Arc::ptr_eq(other, sound)).unwrap().1.clone();
        let mut pieces = endless(move || Decoder::open(Cursor::new(file.clone())).ok(), sound, position);
        Box::new(move || pieces.next())
    })
}

fn format(sample_rate: u32, channels: usize, latency_ms: u64, map: &[(usize, &[usize])]) -> Format {
    let channel_map = map.iter().map(|(channel, outputs)| (*channel, outputs.to_vec())).collect();
    Format {
        device: "fake".into(),
        sample_rate,
        channels,
        latency: Duration::from_millis(latency_ms),
        channel_map,
    }
}

impl Card {
    fn new(
        rate: u32,
        outputs: usize,
        error_ppm: f64,
        map: &[(usize, &[usize])],
        files: &[(Arc<Sound>, Arc<[u8]>)],
    ) -> Self {
        let decodings = Decodings::new(opener(files, Arc::default()), 1);
        Self {
            mixer: Mixer::new(&format(rate, outputs, 0, map), DUCKING, decodings.into()),
            controls: CONTROLS,
            outputs,
            true_rate: f64::from(rate) * (1.0 + error_ppm / 1e6),
            frames_played: 0,
            jitter: fastrand::Rng::with_seed(1),
        }
    }

    /// Plays up to `end` seconds after [`START`]. `snapshot` gives the sounds at a tick, `hear` takes each frame and its time.
    fn play(&mut self, end: f64, snapshot: impl Fn(f64) -> Vec<Sounding>, mut hear: impl FnMut(f64, &[f32])) {
        loop {
            let heard_at = 100.0 + self.frames_played as f64 / self.true_rate;
            if heard_at > START + end {
                return;
            }
            let tick = ((heard_at - LATENCY) * 50.0).floor() / 50.0;
            let snapshot = Snapshot { time: Duration::from_secs_f64(tick), sounds: snapshot(tick - START) };
            let reported = Duration::from_secs_f64(heard_at + 0.006 * (self.jitter.f64() - 0.5));
            let mut samples = vec![0.0; self.jitter.usize(100..400) * self.outputs];
            self.mixer.render(&snapshot, self.controls, reported, &mut samples);
            for (index, frame) in samples.chunks(self.outputs).enumerate() {
                hear(heard_at + index as f64 / self.true_rate - START, frame);
            }
            self.frames_played += samples.len() / self.outputs;
        }
    }

    /// When each click is heard.
    fn clicks(&mut self, end: f64, snapshot: impl Fn(f64) -> Vec<Sounding>) -> Vec<f64> {
        let (mut clicks, mut last_loud) = (Vec::new(), f64::MIN);
        self.play(end, snapshot, |time, frame| {
            if frame[0] > 0.25 && time - std::mem::replace(&mut last_loud, time) > 0.05 {
                clicks.push(time);
            }
        });
        clicks
    }

    /// The last frame before `end`, in hundredths.
    fn levels_at(&mut self, end: f64, snapshot: impl Fn(f64) -> Vec<Sounding>) -> Vec<i32> {
        let mut last = Vec::new();
        self.play(end, snapshot, |_, frame| {
            last = frame.iter().map(|sample| (sample * 100.0).round() as i32).collect()
        });
        last
    }
}

fn at(sound: &Arc<Sound>, seconds: f64) -> Sounding {
    paced(sound, seconds, 1.0, None)
}

fn paced(sound: &Arc<Sound>, seconds: f64, speed: f64, lap_ns: Option<i64>) -> Sounding {
    let (id, position_ns) = (VoiceId::numbered(1), (seconds * 1e9) as i64);
    Sounding {
        sound: sound.clone(),
        time: SoundTime { id, position_ns, speed, lap_ns, fade: Fade::steady(1.0) },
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
    let lap = |time| vec![paced(&track.0, time, 1.0, Some(1_330_000_000))];
    assert_heard_at(&card().clicks(3.0, lap), [0.0, 1.0, 1.33, 2.33, 2.66]);
    assert_heard_at(
        &card().clicks(1.2, |time| vec![paced(&track.0, 2.0 * time, 2.0, None)]),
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

/// Renders 10 ms for each time that it is sent, and answers with the last frame in hundredths. `None` makes it panic.
struct FakeSink {
    name: &'static str,
    format: fn() -> Format,
    requests: mpsc::Receiver<Option<f64>>,
    answers: mpsc::Sender<Vec<i32>>,
}

struct Remote(mpsc::Sender<Option<f64>>, mpsc::Receiver<Vec<i32>>);

impl Sink for FakeSink {
    fn name(&self) -> &str {
        self.name
    }

    fn play(&mut self, input: &mut SinkInput) -> anyhow::Result<Infallible> {
        let Format { sample_rate, channels, .. } = (self.format)();
        let (mut renderer, mut samples) =
            (input.begin((self.format)()), vec![0.0; sample_rate as usize / 100 * channels]);
        self.answers.send(Vec::new())?;
        loop {
            renderer.render(Duration::from_secs_f64(self.requests.recv()?.unwrap()), &mut samples);
            let last = &samples[samples.len() - channels..];
            self.answers.send(last.iter().map(|sample| (sample * 100.0).round() as i32).collect())?;
        }
    }
}

impl Remote {
    fn hear(&self, time: f64) -> Vec<i32> {
        self.0.send(Some(START + time)).unwrap();
        self.1.recv().unwrap()
    }
}

/// A quick sink that has the first channel on its second output, and a slow one with another rate and no map.
fn two_sinks(open: OpenStream) -> (Publisher, [Remote; 2]) {
    let mut sinks: Vec<Box<dyn Sink>> = Vec::new();
    let mut add = |name, format| {
        let ((request, requests), (answers, answer)) = (mpsc::channel(), mpsc::channel());
        sinks.push(Box::new(FakeSink { name, format, requests, answers }));
        Remote(request, answer)
    };
    let remotes =
        [add("quick", || format(48_000, 2, 20, &[(1, &[2])])), add("slow", || format(24_000, 1, 300, &[]))];
    let (publisher, _) = start(sinks, 20, DUCKING, CONTROLS, open).unwrap();
    remotes.iter().for_each(|remote| drop(remote.1.recv()));
    (publisher, remotes)
}

#[test]
fn two_sinks_hear_one_decoding_at_their_own_places_also_when_either_stalls() {
    // The level tells the place: it rises by a hundredth every tenth of a second.
    let level = |time: f32, channel| if channel == 0 { (time * 10.0).floor() / 100.0 } else { 0.0 };
    let (file, decodings) = (sound(8000, 17, 9.0, Purpose::Multitrack, level), Arc::new(AtomicUsize::new(0)));
    let (mut publisher, [quick, slow]) = two_sinks(opener(std::slice::from_ref(&file), decodings.clone()));
    assert_eq!(publisher.lead_in_ms(), 330);
    for step in 50..850 {
        let now = f64::from(step) / 100.0;
        publisher.publish(Duration::from_secs_f64(START + now), || [at(&file.0, now)].into_iter());
        let from_slow = (!(150..400).contains(&step)).then(|| slow.hear(now + 0.3));
        let from_quick = (!(500..750).contains(&step)).then(|| quick.hear(now + 0.02));
        if step % 10 == 4 {
            assert!(
                from_slow.as_ref().is_none_or(|heard| *heard == [step / 10 + 3]),
                "{step}: {from_slow:?}"
            );
            assert!(
                from_quick.as_ref().is_none_or(|heard| *heard == [0, step / 10]),
                "{step}: {from_quick:?}"
            );
        }
    }
    assert_eq!(decodings.load(Ordering::Relaxed), 1);
}

#[test]
fn a_sink_that_panics_starts_over() {
    let (publisher, [_quick, slow]) = two_sinks(opener(&[], Arc::default()));
    let faults = || publisher.probes().flat_map(|probe| probe.faults()).collect::<Vec<_>>();
    slow.0.send(None).unwrap();
    slow.1.recv().unwrap();
    assert_eq!((faults(), publisher.lead_in_ms()), (vec![], 330));
}
