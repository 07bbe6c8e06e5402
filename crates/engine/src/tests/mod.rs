//! The engine on its virtual clock.

mod allocation;
mod arms;
mod calibration;
mod closing;
mod endings;
mod fast_path;
mod figures;
mod fixtures;
mod hand_over;
mod layouts;
mod limits;
mod moves;
mod offsets;
mod one_arm;
mod overlaps;
mod playback;
mod player;
mod playlists;
mod safe_values;
mod seams;
mod sequences;
mod sounds;
mod stop;
mod stop_counts;
mod streams;
mod takes;
mod week;

use menagerie_model::{
    Animation, Creature, Document, Fixture, Id, Mode, PatternCue, Purpose, Reason, Sound, Speed, State,
};
use menagerie_testing::bytes_of;
use serde_json::{Value, json};

use super::view::Census;
use super::*;

/// No stop comes after what is asked for at this count.
const NOW: StopCount = StopCount(u64::MAX);

const CONSOLE: ConsoleId = ConsoleId(1);

fn universe(number: i64) -> Universe {
    number.try_into().unwrap()
}

fn id(name: &str) -> FigureId {
    FigureId::Creature(Id::derived_from(name))
}

/// A creature on universe 1 with two joints that rest at 128 and no crossfade, but for `changes`.
fn creature(name: &str, start: u16, changes: Value) -> Arc<Figure> {
    let mut document = json!({"name": name, "channel_offset": start, "universe": 1, "handover_ms": 0,
        "inputs": [{"name": "neck", "slot": 0}, {"name": "jaw", "slot": 1}]});
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Arc::new(Creature::read(&bytes_of(&document)).unwrap().figure())
}

/// One frame for each value, which the first joint takes.
fn ramp(values: impl IntoIterator<Item = u8>) -> Vec<Vec<u8>> {
    values.into_iter().map(|value| vec![value]).collect()
}

fn cue(period: u32, tracks: &[(&str, Vec<Vec<u8>>)]) -> Arc<Cue> {
    let empty_tracks: Vec<_> =
        tracks.iter().map(|(name, _)| json!({"creature_id": name, "frames": []})).collect();
    let title: String = tracks.iter().map(|(name, _)| *name).collect();
    let document =
        json!({"metadata": {"title": title, "milliseconds_per_frame": period}, "tracks": empty_tracks});
    let mut animation = Animation::read(&bytes_of(&document)).unwrap();
    let mut parts = Vec::new();
    for (track, (name, frames)) in tracks.iter().enumerate() {
        animation.tracks[track].frames = frames.iter().collect();
        parts.push(Part { track, figure: id(name), universe: universe(1) });
    }
    animation.tidy();
    Arc::new(Cue::new(Arc::new(animation), parts, vec![], None))
}

fn once(cue: Arc<Cue>) -> Play {
    Play {
        session: SessionId::new_v4(),
        cue,
        looping: false,
        speed: Speed::NORMAL,
        start_ms: 0,
        wait: None,
        interrupt: None,
    }
}

fn looped(cue: Arc<Cue>) -> Play {
    Play { looping: true, ..once(cue) }
}

fn speed(factor: f64) -> Speed {
    factor.try_into().unwrap()
}

fn largest_step(values: &[u8]) -> u8 {
    values.windows(2).map(|pair| pair[0].abs_diff(pair[1])).max().unwrap()
}

/// A fixture on universe 1 from slot 101, with the channels red and fog, but for `changes`.
fn fixture(changes: Value) -> Arc<Figure> {
    let mut document = json!({"name": "lamp", "type": "light", "channel_offset": 101, "assigned_universe": 1,
        "channels": [{"offset": 0, "name": "red"}, {"offset": 1, "name": "fog"}]});
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Arc::new(Fixture::read(&bytes_of(&document)).unwrap().figure())
}

fn lamp() -> FigureId {
    FigureId::Fixture(Id::derived_from("lamp"))
}

/// Each cue becomes an animation of its own, with this weight.
fn clip_list(mode: Mode, gap_ms: u32, cues: impl IntoIterator<Item = (Arc<Cue>, u32)>) -> Arc<ClipList> {
    let choice = |(place, (cue, weight)): (usize, (Arc<Cue>, u32))| {
        let animation = Arc::new(Animation {
            id: Id::derived_from(&place.to_string()),
            ..Animation::clone(&cue.animation)
        });
        ClipItem {
            cue: Arc::new(Cue::new(animation, cue.parts.clone(), cue.arms.clone(), cue.sounds.to_vec())),
            weight,
            place,
        }
    };
    Arc::new(ClipList {
        id: Id::derived_from("list"),
        clips: cues.into_iter().enumerate().map(choice).collect(),
        mode,
        gap_ms,
        named_universe: None,
    })
}

fn sound(duration_ms: u64) -> Arc<Sound> {
    Arc::new(Sound {
        path: "line.wav".into(),
        sample_rate: 8000,
        channels: 1,
        frames: duration_ms * 8,
        placement: None,
        purpose: Purpose::Foreground,
        flaw: None,
    })
}

fn music(duration_ms: u64) -> SoundPlay {
    SoundPlay { looping: true, ..sound(duration_ms).into() }
}

fn with_sound(cue: Arc<Cue>, duration_ms: u64) -> Arc<Cue> {
    Arc::new(Cue::new(cue.animation.clone(), cue.parts.clone(), cue.arms.clone(), Some(sound(duration_ms))))
}

impl Engine {
    fn with(figures: impl IntoIterator<Item = Arc<Figure>>) -> Self {
        let mut engine = Self::new(Config::default());
        figures.into_iter().for_each(|figure| engine.cast(figure));
        engine.step(1);
        engine
    }

    fn start(&mut self, play: Play) -> SessionId {
        self.play(&play, NOW).unwrap();
        play.session
    }

    fn stream(
        &mut self,
        console: ConsoleId,
        figure: &FigureId,
        universe: Universe,
        frame: &[u8],
    ) -> Result<(), Refusal> {
        self.stream_part(console, figure, universe, frame, SlotSet::NONE)
    }

    fn send(&mut self, name: &str, frame: &[u8]) {
        self.stream(CONSOLE, &id(name), universe(1), frame).unwrap();
    }

    /// `count` slots of a universe, from slot `first` on.
    fn slots_on(&self, number: i64, first: usize, count: usize) -> Vec<u8> {
        self.frames().find(|(live, _)| *live == universe(number)).unwrap().1[first - 1..][..count].to_vec()
    }

    /// Steps once, and gives `count` slots of universe 1.
    fn next(&mut self, first: usize, count: usize) -> Vec<u8> {
        self.step(1);
        self.slots_on(1, first, count)
    }

    /// One slot of universe 1 on each of the next `ticks`.
    fn watch(&mut self, slot: usize, ticks: usize) -> Vec<u8> {
        (0..ticks).map(|_| self.next(slot, 1)[0]).collect()
    }
}
