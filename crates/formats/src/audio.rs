//! Decodes WAV, MP3, FLAC and Ogg Vorbis a packet at a time, so that length costs no memory.

use menagerie_model::{Invalid, limits};
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::meta::MetadataOptions;
use symphonia::core::units::Timestamp;

/// Compressed frames lean on those before, so a seek decodes this many frames first and drops them.
const RUN_UP: u64 = 8192;

pub struct Decoder {
    pub sample_rate: u32,
    pub channels: usize,
    pub is_mp3: bool,
    reader: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
    track: u32,
    stated_frames: Option<u64>,
    /// Frames before this one are dropped.
    first_wanted: u64,
    ended: bool,
    samples: Vec<f32>,
}

fn unreadable(cause: impl std::fmt::Display) -> Invalid {
    Invalid::new(format!("it is not WAV, MP3, FLAC or Ogg Vorbis audio that can be read ({cause})"))
}

impl Decoder {
    /// Recognises the format by its content.
    pub fn open(source: impl MediaSource + 'static) -> Result<Self, Invalid> {
        let stream = MediaSourceStream::new(Box::new(source), Default::default());
        let probed = symphonia::default::get_probe().probe(
            &Hint::new(),
            stream,
            FormatOptions::default(),
            MetadataOptions::default(),
        );
        let reader = probed.map_err(unreadable)?;
        let track =
            reader.default_track(TrackType::Audio).ok_or_else(|| unreadable("it has no audio track"))?;
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio());
        let parameters = parameters.ok_or_else(|| unreadable("its codec is unknown"))?;
        let sample_rate = parameters.sample_rate.unwrap_or(0);
        let channels = parameters.channels.as_ref().map_or(0, |channels| channels.count());
        Invalid::check_range("its sample rate", sample_rate, limits::SAMPLE_RATES)?;
        Invalid::check_range("its number of channels", channels, 1..=limits::SOUND_CHANNELS)?;
        let codec =
            symphonia::default::get_codecs().make_audio_decoder(parameters, &AudioDecoderOptions::default());
        Ok(Self {
            sample_rate,
            channels,
            is_mp3: parameters.codec == CODEC_ID_MP3,
            codec: codec.map_err(unreadable)?,
            track: track.id,
            stated_frames: track.num_frames,
            reader,
            first_wanted: 0,
            ended: false,
            samples: Vec::new(),
        })
    }

    /// The sound's length in frames. An MP3's header may only estimate that, so its packets are counted.
    pub fn count_frames(mut self) -> u64 {
        // A WAV that was written to a pipe claims the largest length that it can.
        let is_plausible =
            |frames: &u64| (1..u64::from(u32::MAX) / 8 / self.channels as u64).contains(frames);
        self.stated_frames.filter(is_plausible).filter(|_| !self.is_mp3).unwrap_or_else(|| {
            let packets = std::iter::from_fn(|| self.reader.next_packet().ok()?);
            packets.filter(|packet| packet.track_id == self.track).map(|packet| packet.dur.get()).sum()
        })
    }

    /// Goes to exactly this frame of a decoder that has just been opened.
    pub fn skip_to(&mut self, frame: u64) {
        self.first_wanted = frame;
        if let Some(earlier) = frame.checked_sub(RUN_UP) {
            let to = SeekTo::Timestamp { ts: Timestamp::new(earlier.cast_signed()), track_id: self.track };
            self.ended = self.reader.seek(SeekMode::Accurate, to).is_err();
            self.codec.reset();
        }
    }

    /// The next frames, interleaved. A damaged packet is silence, so that what follows stays in time.
    pub fn read(&mut self) -> Option<&[f32]> {
        while !self.ended {
            let packet = self.reader.next_packet().ok()??;
            if packet.track_id != self.track {
                continue;
            }
            self.samples.clear();
            match self.codec.decode(&packet) {
                Ok(audio) if audio.spec().channels().count() == self.channels => {
                    audio.copy_to_vec_interleaved(&mut self.samples)
                }
                Ok(_) | Err(Error::DecodeError(_)) => {
                    self.samples.resize(packet.dur.get().min(1 << 16) as usize * self.channels, 0.0)
                }
                Err(_) => return None,
            }
            // Float files can hold anything, and one NaN would silence the whole mix.
            self.samples
                .iter_mut()
                .for_each(|sample| *sample = if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) });
            let first_frame = packet.pts.saturating_add(packet.trim_start).get();
            let unwanted =
                usize::try_from(self.first_wanted.cast_signed().saturating_sub(first_frame)).unwrap_or(0);
            let start = unwanted.saturating_mul(self.channels);
            if start < self.samples.len() {
                self.first_wanted = 0;
                return Some(&self.samples[start..]);
            }
        }
        None
    }
}
