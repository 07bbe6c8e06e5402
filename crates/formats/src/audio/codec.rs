//! Turns packets into samples: with Symphonia, or with Ropus for Opus, which Symphonia lacks.

use menagerie_model::{Invalid, limits};
use ropus::opus::multistream::OpusMSDecoder;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::packet::Packet;

use super::{REMEDY, unknown_coding, unreadable};

const OPUS_RATE: u32 = 48_000;

/// The longest Opus packet lasts 120 ms.
const OPUS_FRAMES: usize = 5760;

pub struct Codec {
    pub sample_rate: u32,
    pub channels: usize,
    decoder: Inner,
}

enum Inner {
    Symphonia(Box<dyn AudioDecoder>),
    Opus(Box<OpusMSDecoder>, Vec<i16>),
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self, Invalid> {
        let codec = if parameters.codec == CODEC_ID_OPUS {
            parameters.extra_data.as_deref().and_then(Self::opus).ok_or_else(|| unreadable(()))?
        } else {
            Self::symphonia(parameters)?
        };
        Invalid::check_range("its sample rate", codec.sample_rate, limits::SAMPLE_RATES)?;
        Invalid::check_range("its number of channels", codec.channels, 1..=limits::SOUND_CHANNELS)?;
        Ok(codec)
    }

    fn symphonia(parameters: &AudioCodecParameters) -> Result<Self, Invalid> {
        let made =
            symphonia::default::get_codecs().make_audio_decoder(parameters, &AudioDecoderOptions::default());
        let decoder = made.map_err(|cause| match (parameters.codec, &cause) {
            (CODEC_ID_AAC, _) => {
                Invalid::new(format!("it is HE-AAC or surround AAC, which cannot be decoded; {REMEDY}"))
            }
            (_, Error::Unsupported(_)) => unknown_coding(),
            _ => unreadable(cause),
        })?;
        // The codec's own header overrides the container's.
        let found = decoder.codec_params();
        // An MP4 does not say how many channels its MP3 has, and mono can be mixed to two.
        let channels = found.channels.as_ref().map_or(2, |channels| channels.count());
        Ok(Self { sample_rate: found.sample_rate.unwrap_or(0), channels, decoder: Inner::Symphonia(decoder) })
    }

    /// `head` is the identification header of RFC 7845. An MP4 has the same, as version 0 and big-endian.
    fn opus(head: &[u8]) -> Option<Self> {
        let &[version, channels, _, _, _, _, _, _, first, second, family, ref table @ ..] = head.get(8..)?
        else {
            return None;
        };
        let (streams, coupled, mapping) = match (family, table) {
            (0, _) => (1, channels.checked_sub(1)?, &[0, 1][..]),
            (_, [streams, coupled, mapping @ ..]) => (*streams, *coupled, mapping),
            _ => return None,
        };
        // Channels are numbered as in a WAV, so that a voice keeps its number in any format.
        let order: &[usize] = match channels {
            3 | 5 => &[0, 2, 1, 3, 4],
            6 => &[0, 2, 1, 5, 3, 4],
            7 => &[0, 2, 1, 6, 5, 3, 4],
            8 => &[0, 2, 1, 7, 5, 6, 3, 4],
            _ => &[0, 1, 2, 3],
        };
        let ordered = order.get(..channels.into())?.iter().map(|place| mapping.get(*place).copied());
        let mapping: Vec<_> = ordered.collect::<Option<_>>()?;
        let mut decoder =
            OpusMSDecoder::new(OPUS_RATE as i32, channels.into(), streams.into(), coupled.into(), &mapping)
                .ok()?;
        let gain = if version == 0 { [second, first] } else { [first, second] };
        decoder.set_gain(i16::from_le_bytes(gain).into());
        let decoder = Inner::Opus(decoder.into(), vec![0; OPUS_FRAMES * mapping.len()]);
        Some(Self { sample_rate: OPUS_RATE, channels: mapping.len(), decoder })
    }

    /// Replaces `samples` with the packet's, and gives their number of channels. A damaged packet gives `None`.
    pub fn decode(&mut self, packet: &Packet, samples: &mut Vec<f32>) -> Option<usize> {
        samples.clear();
        match &mut self.decoder {
            Inner::Symphonia(decoder) => {
                let audio = decoder.decode(packet).ok()?;
                audio.copy_to_vec_interleaved(samples);
                Some(audio.spec().channels().count()).filter(|channels| *channels > 0)
            }
            Inner::Opus(decoder, buffer) => {
                let length = i32::try_from(packet.data.len()).ok().filter(|length| *length > 0)?;
                let frames = decoder.decode(Some(&packet.data), length, buffer, OPUS_FRAMES as i32, false);
                let kept = usize::try_from(frames.ok()?).ok()?.saturating_sub(packet.trim_end.get() as usize);
                let decoded = buffer.iter().take(kept * self.channels);
                samples.extend(decoded.map(|sample| f32::from(*sample) / 32768.0));
                Some(self.channels)
            }
        }
    }
}
