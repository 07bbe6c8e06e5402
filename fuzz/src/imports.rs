//! Other tools' files, all the way to tracks.

use std::sync::LazyLock;

use libfuzzer_sys::Corpus;
use menagerie_formats::interchange::fseq::ExportOptions;
use menagerie_formats::interchange::{self, Layout, Options};
use menagerie_model::{Creature, Document, Invalid};

/// Inputs that give more are not mutated further, since each run of them takes seconds.
const MANY_FRAMES: usize = 2000;

/// Owl has each kind of joint, and a gap. Blob declares none.
static FIGURES: LazyLock<[Layout; 2]> = LazyLock::new(|| {
    let owl = r#"{"name": "Owl", "channel_offset": 1, "inputs": [{"name": "neck", "slot": 0, "width": 2},
        {"name": "jaw", "slot": 2, "min": 9}, {"name": "eye", "slot": 4, "step": true}]}"#;
    [owl, r#"{"name": "Blob", "channel_offset": 505}"#]
        .map(|json| Layout::from(&Creature::read(json.as_bytes()).unwrap()))
});

fn find(name: &str) -> Result<Layout, Invalid> {
    Ok(FIGURES[Invalid::find("creature", name, FIGURES.iter().map(Layout::name))?].clone())
}

fn pairs(query: &str) -> impl Iterator<Item = (String, String)> {
    query.split('&').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.into(), value.into()))
}

fn import(bytes: &[u8], query: &str) -> Corpus {
    let Ok(options) = Options::from_pairs(pairs(query)) else { return Corpus::Keep };
    let Ok((_, clips)) = interchange::read(bytes, &options, &find, None, |_| {}) else { return Corpus::Keep };
    let mut frames = 0;
    for clip in &clips {
        let length = clip.tracks[0].frames.len();
        assert!(clip.period_ms > 0 && length > 0);
        assert!(clip.tracks.iter().all(|track| track.frames.len() == length));
        frames += length;
    }
    if frames > MANY_FRAMES { Corpus::Reject } else { Corpus::Keep }
}

pub fn fseq(bytes: &[u8]) -> Corpus {
    import(bytes, "map=owl=1&map=blob=3&zeros=hold")
}

pub fn blender(bytes: &[u8]) -> Corpus {
    import(bytes, "creature=owl")
}

pub fn bottango(bytes: &[u8]) -> Corpus {
    import(bytes, "creature=owl&with_loop=true")
}

pub fn sheet(bytes: &[u8]) -> Corpus {
    import(bytes, "creature=owl")
}

pub fn import_options(bytes: &[u8]) {
    let query = String::from_utf8_lossy(bytes);
    import(include_bytes!("../seeds/fseq/sparse"), &query);
    import(include_bytes!("../seeds/blender/held"), &query);
    import(include_bytes!("../seeds/bottango/curves"), &query);
    drop(ExportOptions::from_pairs(pairs(&query)));
}
