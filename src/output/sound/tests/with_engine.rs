//! What is heard when an engine feeds the mixer.

use menagerie_engine::{
    Adjustment, ClipItem, ClipList, Cue, Engine, Interrupt, Part, Play, SessionId, SoundPlay, SoundStop,
    StopCount, Timing,
};
use menagerie_model::{Animation, Creature, Document, FigureId, Id, Mode, Placement, Speed, Track, Universe};
use menagerie_testing::bytes_of;
use serde_json::json;

use super::*;

const RATE: u32 = 8000;
const FRAMES_A_TICK: usize = RATE as usize / 50;
/// Whatever starts is heard this long after it was asked for.
const LEAD_IN: f64 = 0.1;

type File = (Arc<Sound>, Arc<[u8]>);

/// The creatures `a` and `b`, whose voices are on outputs 1 and 2, and a room on output 3.
struct Stage {
    engine: Engine,
    mixer: Mixer,
    heard: Vec<[f32; 3]>,
}

impl Stage {
    fn new(files: &[File]) -> Self {
        let mut engine = Engine::new(menagerie_engine::Config::default());
        for (name, channel) in [("a", 1), ("b", 2)] {
            let creature = json!({"name": name, "channel_offset": channel, "universe": 1, "inputs": [{"name": "jaw", "slot": 0}]});
            engine.cast(Creature::read(&bytes_of(&creature)).unwrap().figure().into());
        }
        engine.set_timing(Timing { shortest_pulse: 1, lead_in_ms: 100 });
        let decodings = Decodings::new(opener(files, Arc::default()), 1);
        let format = format(RATE, 3, 0, &[(1, &[1]), (2, &[2]), (17, &[3])]);
        // The device is 60 ms behind the engine.
        Self {
            engine,
            mixer: Mixer::new(&format, DUCKING, decodings.into()),
            heard: vec![[0.0; 3]; 3 * FRAMES_A_TICK],
        }
    }

    /// Runs until the next tick is the one at this time.
    fn until(&mut self, seconds: f64) -> &mut Engine {
        loop {
            let tick = self.heard.len() / FRAMES_A_TICK - 3;
            if tick >= (seconds * 50.0).round() as usize {
                return &mut self.engine;
            }
            self.engine.step(1);
            let time = Duration::from_millis(20 * tick as u64);
            let (snapshot, mut samples) =
                (Snapshot { time, sounds: self.engine.sounds().collect() }, [[0.0; 3]; FRAMES_A_TICK]);
            self.mixer.render(
                &snapshot,
                CONTROLS,
                time + Duration::from_millis(60),
                samples.as_flattened_mut(),
            );
            self.heard.extend(samples);
        }
    }

    fn between(&mut self, from: f64, to: f64) -> &[[f32; 3]] {
        self.until(to);
        &self.heard[(from * f64::from(RATE)) as usize..(to * f64::from(RATE)) as usize]
    }

    /// Each output's level, in hundredths.
    fn at(&mut self, seconds: f64) -> [i32; 3] {
        self.between(seconds, seconds + 0.001)[0].map(|sample| (sample * 100.0).round() as i32)
    }

    #[track_caller]
    fn assert_room(&mut self, expected: &[(f64, i32)]) {
        let heard = Vec::from_iter(expected.iter().map(|(time, _)| (*time, self.at(*time)[2])));
        assert!(heard.iter().zip(expected).all(|(heard, due)| heard.1.abs_diff(due.1) <= 1), "{heard:?}");
    }
}

fn level(name: &str, level: f32, seconds: f32, purpose: Purpose) -> File {
    let (sound, bytes) = sound(RATE, 1, seconds, purpose, move |_, _| level);
    (Arc::new(Sound { path: name.into(), ..Sound::clone(&sound) }), bytes)
}

fn placed((sound, bytes): File, at: f64, from: f64, to: f64, volume: f64) -> File {
    let placement = Some(Placement { at, from, to, volume, creature: None });
    (Arc::new(Sound { placement, ..Sound::clone(&sound) }), bytes)
}

fn music(file: &File, volume: f64, fade_ms: u32) -> SoundPlay {
    SoundPlay { sound: file.0.clone(), looping: true, volume, fade_ms }
}

fn now(engine: &Engine) -> StopCount {
    engine.stop_counter().now()
}

fn start(engine: &mut Engine, play: SoundPlay) {
    engine.play_sound(&play, now(engine)).unwrap();
}

fn stop(engine: &mut Engine, file: Option<&str>, fade_ms: Option<u32>) {
    engine.stop_sounds(&SoundStop { file: file.map(Into::into), fade_ms }, engine.stop_counter().raise());
}

fn scene(creatures: &[&str], frames: usize, sounds: &[File]) -> Play {
    let ids = Vec::from_iter(creatures.iter().map(|name| Id::derived_from(name)));
    let tracks = ids.iter().map(|id| Track::for_creature(id, (0..frames).map(|_| [9]).collect())).collect();
    let part = |(track, id): (usize, &Id)| Part {
        track,
        figure: FigureId::Creature(id.clone()),
        universe: Universe::FIRST,
    };
    let (parts, session) = (ids.iter().enumerate().map(part).collect(), SessionId::new_v4());
    let animation = Arc::new(Animation::new(session.into(), "scene".into(), tracks));
    let cue = Arc::new(Cue::new(animation, parts, Vec::new(), sounds.iter().map(|file| file.0.clone())));
    Play { session, cue, looping: false, speed: Speed::NORMAL, start_ms: 0, wait: None, interrupt: None }
}

#[test]
fn a_loop_of_no_whole_number_of_milliseconds_has_no_gap() {
    // Twenty whole waves take 1001 frames, which is 125.125 ms.
    let wave = |frame: u16| 0.5 * (std::f32::consts::TAU * 20.0 * f32::from(frame) / 1001.0).cos();
    let sound = Sound { frames: 1001, ..Sound::clone(&level("hum.wav", 0.0, 1.0, Purpose::Background).0) };
    let file = (Arc::new(sound), wav(RATE, 1, (0..1001).map(wave)).into());
    let mut stage = Stage::new(std::slice::from_ref(&file));
    start(stage.until(0.0), music(&file, 1.0, 0));
    let steps = stage.between(0.2, 5.0).windows(2).map(|pair| (pair[1][2] - pair[0][2]).abs());
    let largest = steps.fold(0.0, f32::max);
    assert!((0.061..0.065).contains(&largest), "{largest}");
}

#[test]
fn music_fades_in_is_not_doubled_takes_a_new_volume_and_fades_out() {
    let (song, wind) =
        (level("Song.wav", 0.8, 0.7, Purpose::Background), level("wind.wav", 0.1, 0.3, Purpose::Background));
    let mut stage = Stage::new(&[song.clone(), wind.clone()]);
    start(stage.until(0.0), music(&song, 0.5, 1000));
    stage.assert_room(&[(0.05, 0), (LEAD_IN + 0.25, 10), (LEAD_IN + 0.5, 20), (1.5, 40)]);
    start(stage.until(2.0), music(&song, 0.5, 1000));
    stage.assert_room(&[(2.5, 40), (2.9, 40)]);
    start(stage.until(3.0), music(&song, 1.0, 1000));
    stage.assert_room(&[(3.6, 61), (4.5, 80)]);
    start(stage.until(4.6), music(&wind, 1.0, 0));
    stop(stage.until(5.0), Some("song.wav"), Some(2000));
    stage.assert_room(&[(5.05, 90), (6.1, 49), (7.5, 10)]);
    stop(stage.until(8.0), None, None);
    stage.assert_room(&[(8.2, 0)]);
    assert_eq!(stage.until(8.5).sounds().count(), 0);
}

#[test]
fn closing_fades_music_without_waiting_for_it_and_the_stop_cuts_it() {
    let song = level("song.wav", 0.4, 0.5, Purpose::Background);
    let mut stage = Stage::new(std::slice::from_ref(&song));
    start(stage.until(0.0), music(&song, 1.0, 1000));
    stage.until(1.5).begin_closing();
    assert!(!stage.until(2.0).is_mid_scene());
    stage.engine.park();
    assert!(stage.engine.sound_loops().is_empty());
    stage.assert_room(&[(2.58, 20), (3.2, 0)]);
    start(stage.until(3.5), music(&song, 1.0, 1000));
    stage.assert_room(&[(4.8, 40)]);
    stage.until(5.0).stop(None);
    stage.assert_room(&[(5.15, 0)]);
}

#[test]
fn music_stays_down_between_lines_and_comes_back_gently_after_the_last() {
    let song = level("song.wav", 0.8, 1.0, Purpose::Background);
    let lines =
        [0.5, 1.9].map(|at| placed(level("line.wav", 0.3, 0.5, Purpose::Voice(1)), at, 0.0, 9.0, 1.0));
    let mut stage = Stage::new(&[std::slice::from_ref(&song), &lines[..]].concat());
    start(stage.until(0.0), music(&song, 1.0, 0));
    stage.engine.play(&scene(&["a"], 1, &lines), now(&stage.engine)).unwrap();
    assert_eq!(stage.at(0.4), [0, 0, 80]);
    assert!(stage.between(0.75, 3.45).iter().all(|frame| (frame[2] - 0.2).abs() < 0.01));
    let returning = stage.at(3.76)[2];
    assert!((40..60).contains(&returning), "{returning}");
    assert_eq!(stage.at(4.2), [0, 0, 80]);
}

/// `a` from 0.5 to 1 s, `b` from 1 to 1.5 s with the last half second of its file, and the room from 6 to 6.5 s.
fn conversation() -> [File; 3] {
    let stairs = sound(RATE, 1, 2.0, Purpose::Voice(2), |time, _| if time < 1.5 { 0.9 } else { 0.2 });
    [
        placed(level("a.wav", 0.1, 3.0, Purpose::Voice(1)), 0.5, 0.0, 0.5, 1.0),
        placed(stairs, 1.0, 1.5, f64::INFINITY, 1.0),
        placed(level("bell.wav", 0.6, 0.5, Purpose::Foreground), 6.0, 0.0, f64::INFINITY, 0.5),
    ]
}

#[test]
fn each_line_comes_from_its_speaker_at_its_time_in_every_lap_and_at_any_speed() {
    for speed in [1.0, 2.0] {
        let files = conversation();
        let mut stage = Stage::new(&files);
        let play = Play { looping: true, speed: speed.try_into().unwrap(), ..scene(&["a", "b"], 10, &files) };
        assert_eq!(play.cue.duration_ms(), 6500);
        stage.engine.play(&play, now(&stage.engine)).unwrap();
        for lap in [0.0, 6.5] {
            let heard = [0.45, 0.55, 0.95, 1.05, 1.45, 1.55, 5.95, 6.05, 6.45]
                .map(|time| stage.at(LEAD_IN + (lap + time) / speed));
            let (none, a, b, bell) = ([0; 3], [10, 0, 0], [0, 20, 0], [0, 0, 30]);
            assert_eq!(heard, [none, a, a, b, b, none, none, bell, bell], "{speed} {lap}");
        }
    }
}

#[test]
fn lines_follow_a_pause_and_a_seek_and_only_those_that_are_near_take_a_voice() {
    let files = conversation();
    let (mut stage, play) = (Stage::new(&files), scene(&["a", "b"], 10, &files));
    stage.engine.play(&play, now(&stage.engine)).unwrap();
    assert_eq!(stage.until(0.8).sounds().count(), 2);
    stage.engine.adjust(play.session, Adjustment { paused: Some(true), ..Adjustment::default() }).unwrap();
    assert_eq!([0.8, 1.0, 1.3].map(|time| stage.at(time)), [[10, 0, 0], [0; 3], [0; 3]]);
    let seek = Adjustment { paused: Some(false), speed: None, position_ms: Some(1100) };
    stage.until(2.0).adjust(play.session, seek).unwrap();
    assert_eq!([2.3, 2.5].map(|time| stage.at(time)), [[0, 20, 0], [0; 3]]);
}

#[test]
fn a_play_that_takes_all_creatures_fades_the_other_out_until_it_is_over() {
    let talk = level("talk.wav", 0.4, 9.0, Purpose::Foreground);
    let mut stage = Stage::new(std::slice::from_ref(&talk));
    let mut play_at = |time, play: Play| stage.until(time).play(&play, StopCount::default()).unwrap();
    play_at(0.0, scene(&["a", "b"], 450, &[talk]));
    play_at(1.0, scene(&["a"], 50, &[]));
    play_at(3.0, scene(&["a", "b"], 100, &[]));
    stage.assert_room(&[(1.7, 40), (3.05, 40), (3.225, 20), (3.5, 0), (4.9, 0), (5.6, 40)]);
}

#[test]
fn an_interrupt_fades_out_the_playlists_sound() {
    for resume in [true, false] {
        let talk = level("talk.wav", 0.4, 9.0, Purpose::Foreground);
        let mut stage = Stage::new(std::slice::from_ref(&talk));
        let clips = vec![ClipItem { cue: scene(&["a"], 450, &[talk]).cue, weight: 1, place: 0 }];
        let list = ClipList {
            id: Id::derived_from("list"),
            clips,
            mode: Mode::Ordered,
            gap_ms: 0,
            named_universe: None,
        };
        stage.engine.start_playlist(Universe::FIRST, &list.into(), 0, StopCount::default()).unwrap();
        let play = Play { interrupt: Some(Interrupt { universe: None, resume }), ..scene(&["a"], 100, &[]) };
        stage.until(1.0).play(&play, StopCount::default()).unwrap();
        stage.assert_room(&[(1.05, 40), (1.205, 20), (1.5, 0), (2.9, 0)]);
    }
}
