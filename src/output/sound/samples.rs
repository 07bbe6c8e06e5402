//! A sound as an endless run of samples: silence before it, and after it silence or its next lap.

use std::fs::File;
use std::sync::{Arc, mpsc};

use menagerie_formats::audio::Decoder;
use menagerie_model::Sound;

/// Frames in a piece of silence.
const SILENT_FRAMES: u64 = 2048;

/// A trimmed end is a ramp of this part of a second, since a cut through a wave would click.
const EDGES_A_SECOND: u32 = 200;

/// Pieces decoded ahead: about half a second, to ride out a slow disk.
const AHEAD: usize = 24;

/// Gives the next interleaved samples, or `None` if they are not ready yet.
pub type SampleStream = Box<dyn FnMut() -> Option<Vec<f32>> + Send>;

/// Where a stream starts, in the file's frames.
#[derive(Clone, Copy)]
pub struct StartPosition {
    /// Negative before the sound begins. Laps count on.
    pub start: i64,
    pub lap: Option<u64>,
}

/// Decodes on a thread of its own, which ends with the stream.
pub fn from_file(sound: &Arc<Sound>, position: StartPosition) -> SampleStream {
    let (sound, (sender, pieces)) = (sound.clone(), mpsc::sync_channel(AHEAD));
    let decode = move || {
        let mut warned = false;
        let open = || {
            let opened = File::open(&sound.path)
                .map_err(anyhow::Error::from)
                .and_then(|file| Ok(Decoder::open(file)?));
            if let (Err(cause), false) = (&opened, std::mem::replace(&mut warned, true)) {
                tracing::warn!("cannot play {}: {cause}", sound.path.display());
            }
            let mut decoder = opened.ok().filter(|decoder| decoder.sample_rate == sound.sample_rate)?;
            decoder.channels = sound.channels;
            Some(decoder)
        };
        let _ = endless(open, &sound, position).try_for_each(|piece| sender.send(piece));
    };
    if let Err(cause) = std::thread::Builder::new().name("decoder".into()).spawn(decode) {
        tracing::warn!("cannot start decoding: {cause}");
    }
    Box::new(move || pieces.try_recv().ok())
}

/// A lap cuts a longer sound and pads a shorter one, so that it stays with its animation.
pub fn endless<Open: FnMut() -> Option<Decoder>>(
    mut open: Open,
    sound: &Sound,
    position: StartPosition,
) -> impl Iterator<Item = Vec<f32>> + use<Open> {
    let (channels, lap, (at, part)) = (sound.channels, position.lap.unwrap_or(u64::MAX).max(1), sound.part());
    let (end, edge) =
        (at.saturating_add(part.end - part.start).min(lap), (sound.sample_rate / EDGES_A_SECOND) as f32);
    let (mut before, mut frame) =
        (position.start.min(0).unsigned_abs(), position.start.max(0).unsigned_abs() % lap);
    let mut decoder: Option<Option<Decoder>> = None;
    std::iter::repeat_with(move || {
        let silence = |frames: u64| vec![0.0; frames.min(SILENT_FRAMES) as usize * channels];
        if before > 0 {
            let piece = silence(before);
            before -= (piece.len() / channels) as u64;
            return piece;
        }
        let mut decode = || {
            let first = part.start + (frame - at);
            let current = decoder.get_or_insert_with(|| {
                let mut opened = open()?;
                opened.skip_to(first);
                Some(opened)
            });
            let room = usize::try_from(end - frame).unwrap_or(usize::MAX).saturating_mul(channels);
            let read = current.as_mut().and_then(Decoder::read);
            let Some(mut piece) = read.map(|samples| samples[..samples.len().min(room)].to_vec()) else {
                *current = None;
                return None;
            };
            for (samples, place) in piece.chunks_mut(channels).zip(first..) {
                let since_cut = if part.start > 0 { place - part.start } else { u64::MAX };
                let gain = (since_cut.min(part.end - place) as f32 / edge).min(1.0);
                samples.iter_mut().for_each(|sample| *sample *= gain);
            }
            Some(piece)
        };
        let piece = if (at..end).contains(&frame) { decode() } else { None };
        let piece = piece.unwrap_or_else(|| silence(if frame < at { at.min(lap) } else { lap } - frame));
        frame += (piece.len() / channels) as u64;
        if frame == lap {
            (frame, decoder) = (0, None);
        }
        piece
    })
}
