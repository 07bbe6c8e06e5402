//! The files are in `tests/files`. Most have a beep from 0.4 to 0.6 s of 1.

use std::io::Cursor;

use menagerie_testing::{sample, seeded};
use proptest::prelude::*;

use super::*;

const WHOLE: [&str; 20] = [
    "clip.mp3",
    "memo.m4a",
    "memo.opus",
    "memo.aiff",
    "size-7fffffff.wav",
    "size-zero.wav",
    "rf64.wav",
    "mp3-inside.wav",
    "beeps/aac.m4a",
    "beeps/adts.aac",
    "beeps/alac.m4a",
    "beeps/hevc.mov",
    "beeps/itunes.m4a",
    "beeps/lossless.flac",
    "beeps/mp3.mp4",
    "beeps/mono.opus",
    "beeps/third-channel.opus",
    "beeps/trimmed.m4a",
    "beeps/video.mp4",
    "beeps/vorbis.ogg",
];

fn open(file: &[u8]) -> Decoder {
    Decoder::open(Cursor::new(file.to_vec())).unwrap()
}

/// The last channel, from a frame on.
fn samples(file: &[u8], from: u64) -> Vec<f32> {
    let (mut decoder, channels, mut all) = (open(file), open(file).measure().channels, Vec::new());
    decoder.channels = channels;
    decoder.skip_to(from);
    while let Some(samples) = decoder.read() {
        all.extend(samples.iter().skip(channels - 1).step_by(channels));
    }
    all
}

/// `times` are when it gets loud, when it gets quiet again, and last when it ends, in milliseconds.
#[track_caller]
fn assert_plays(name: &str, file: &[u8], times: &[usize]) {
    let (all, rate) = (samples(file, 0), open(file).sample_rate as usize);
    let is_loud = |block: &[f32]| block.iter().any(|sample| sample.abs() > 0.1);
    let loud: Vec<_> = [false].into_iter().chain(all.chunks(rate / 200).map(is_loud)).collect();
    let edges = (1..loud.len()).filter(|at| loud[at - 1] != loud[*at]).map(|at| (at - 1) * (rate / 200));
    let found: Vec<_> = edges.chain([all.len()]).map(|frame| frame * 1000 / rate).collect();
    let is_near = found.iter().zip(times).all(|(found, wanted)| found.abs_diff(*wanted) <= 12);
    assert!(found.len() == times.len() && is_near, "{name}: {found:?}");
    let extent = open(file).measure();
    assert_eq!((extent.frames, extent.flaw), (all.len() as u64, None), "{name}");
    assert_eq!(open(file).verify().map_err(|cause| cause.to_string()), Ok(()), "{name}");

    // A seek into the last beep gives the same samples as playing up to there.
    let from = (times[times.len() - 3] + 50) * rate / 1000;
    let after_seek = samples(file, from as u64);
    assert_eq!(after_seek.len(), all.len() - from, "{name}");
    assert!(after_seek.iter().zip(&all[from..]).all(|(one, other)| (one - other).abs() < 0.04), "{name}");
}

fn joined(names: [&str; 2]) -> Vec<u8> {
    names.map(sample).concat()
}

/// `size-zero.wav` with another size for its 16,000 bytes of samples, and more after them.
fn wav_stating(size: u32, after: &[u8]) -> Vec<u8> {
    let mut file = [&sample("size-zero.wav"), after].concat();
    file[40..44].copy_from_slice(&size.to_le_bytes());
    file
}

#[test]
fn every_format_plays_whole_and_in_time() {
    for name in WHOLE {
        let times = match name {
            // These do not say how long their encoder's delay is.
            "mp3-inside.wav" => [450, 650, 1071],
            "beeps/adts.aac" => [423, 623, 1045],
            _ => [400, 600, 1000],
        };
        assert_plays(name, &sample(name), &times);
    }
    assert!(open(&sample("clip.mp3")).is_mp3 && !open(&sample("mp3-inside.wav")).is_mp3);
}

#[test]
fn tags_around_a_file_change_no_sample() {
    let first = [&b"TAG"[..], &[0x70; 125]].concat();
    let ape = [&[0x70; 200][..], b"APETAGEX\xD0\x07\0\0\xE8\0\0\0", &[0; 16]].concat();
    let second = [&b"ID3\x04\0\x10\0\0\x01\0"[..], &[0; 128], b"3DI\x04\0\x10\0\0\x01\0"].concat();
    for name in ["beeps/lossless.flac", "beeps/adts.aac", "clip.mp3"] {
        for after in [&first, &ape, &second, &[&ape[..], &first].concat()] {
            let file = [&sample(name)[..], after].concat();
            assert!(samples(&file, 0) == samples(&sample(name), 0) && open(&file).verify().is_ok(), "{name}");
        }
    }
    for name in WHOLE {
        assert!(samples(&[second.clone(), sample(name)].concat(), 0) == samples(&sample(name), 0), "{name}");
    }
}

#[test]
fn an_itunes_tag_trims_to_the_sample_unless_it_is_another_recordings() {
    let mut file = sample("beeps/itunes.m4a");
    assert_eq!(samples(&file, 0).len(), 44_100);
    let length = file.windows(8).position(|text| text == b"0000AC44").unwrap();
    file[length..length + 8].copy_from_slice(b"00001000");
    assert_eq!(samples(&file, 0).len(), 46 * 1024);
}

#[test]
fn joined_files_play_to_the_end() {
    assert_plays("joined", &sample("joined.mp3"), &[400, 600, 1450, 1650, 2071]);
    assert_plays("widened", &sample("mono-then-stereo.mp3"), &[450, 650, 1520, 1720, 2142]);
    assert_eq!(open(&sample("mono-then-stereo.mp3")).measure().channels, 2);
    for names in [["memo.opus", "beeps/mono.opus"], ["beeps/vorbis.ogg"; 2]] {
        assert_plays(names[0], &joined(names), &[400, 600, 1400, 1600, 2000]);
    }
}

#[test]
fn what_only_looks_like_a_frame_between_joined_mp3s_is_passed_over() {
    let picture = [&b"ID3\x03\0\0\0\0\x08\0\xFF\xFB\x90\x00"[..], &[0; 1020]].concat();
    let file = [sample("clip.mp3"), picture, sample("clip.mp3")].concat();
    assert_plays("tagged", &file, &[400, 600, 1450, 1650, 2071]);
}

#[test]
fn an_mp3_of_variable_rate_without_a_header_is_not_cut_at_its_estimated_length() {
    assert_plays("no header", &sample("beeps/no-header.mp3"), &[50, 650, 2450, 2650, 3056]);
}

#[test]
fn a_wav_ends_where_its_samples_do() {
    let list = [&b"LIST\x00\x10\0\0"[..], &[0x70; 0x1000]].concat();
    let tag = [&b"TAG"[..], &[0x70; 125]].concat();
    for (size, after) in
        [(3200, &[][..]), (16_044, &[]), (0x7FFF_F000, &[]), (u32::MAX, &[]), (16_000, &list), (16_000, &tag)]
    {
        assert_plays(&size.to_string(), &wav_stating(size, after), &[400, 600, 1000]);
    }
}

#[test]
fn what_would_play_only_in_part_is_refused_with_the_cause_and_the_remedy() {
    let cut = |name: &str, percent: usize| sample(name)[..sample(name).len() * percent / 100].to_vec();
    let mut holed = sample("beeps/lossless.flac");
    holed[500..1500].fill(0);
    let mut gsm = sample("line.wav");
    gsm[20] = 0x31;
    for (file, cause) in [
        (gsm, "a coding that cannot be decoded"),
        (cut("line.wav", 50), "cut short at 0.5 of its 1.0 s"),
        (cut("memo.aiff", 50), "cut short"),
        (cut("clip.mp3", 60), "cut short"),
        (cut("beeps/lossless.flac", 60), "cut short"),
        (cut("beeps/video.mp4", 80), "cut short"),
        (cut("beeps/mono.opus", 99), "cut short"),
        (cut("memo.m4a", 50), "cut short"),
        (holed, "damaged after 0.4 s"),
        (joined(["line.wav"; 2]), "several files joined"),
        (joined(["memo.aiff"; 2]), "several files joined"),
        (joined(["memo.m4a"; 2]), "several files joined"),
        (joined(["beeps/lossless.flac"; 2]), "several files joined"),
        (joined(["clip.mp3", "beeps/44100.mp3"]), "sample rate changes at 1.0 s"),
        (joined(["beeps/vorbis.ogg", "memo.opus"]), "sample rate changes at 1.0 s"),
        (sample("beeps/mute.mp4"), "no sound track"),
        (sample("size-zero.wav")[..44].to_vec(), "no audio"),
    ] {
        let refusal =
            Decoder::open(Cursor::new(file)).and_then(Decoder::verify).expect_err(cause).to_string();
        assert!(refusal.contains(cause) && refusal.contains("; export"), "{cause}: {refusal}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_is_refused_or_as_long_as_it_is_measured(
        name in prop::sample::select(&WHOLE[..]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut file = sample(name);
        for (place, byte) in changes {
            *place.get_mut(&mut file) = byte;
        }
        if Decoder::open(Cursor::new(file.clone())).and_then(Decoder::verify).is_ok() {
            let slack = u64::from(open(&file).sample_rate) / 5;
            prop_assert!(open(&file).measure().frames <= samples(&file, 0).len() as u64 + slack);
        }
    }
}
