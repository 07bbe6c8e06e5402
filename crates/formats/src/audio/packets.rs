//! A file's packets on one time line. A file may have several parts, since MP3 and Ogg files can be joined end to end.

use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use menagerie_model::Invalid;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::well_known::{
    FORMAT_ID_ADTS, FORMAT_ID_AIFF, FORMAT_ID_FLAC, FORMAT_ID_ISOMP4, FORMAT_ID_MP3, FORMAT_ID_OGG,
    FORMAT_ID_WAVE,
};
use symphonia::core::formats::{FormatId, FormatOptions, FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::meta::MetadataOptions;
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::codec::Codec;
use super::mp4::Movie;
use super::mpeg::{self, Form};
use super::{RUN_UP, SLACK_SECONDS, tags, unknown_coding, unreadable, wav};

pub struct Packets {
    pub sample_rate: u32,
    /// The most that a part has had so far.
    pub channels: usize,
    pub is_mp3: bool,
    /// The present part's.
    pub codec: Codec,
    /// What the present part has before this frame is its encoder's delay.
    pub part_start: i64,
    /// The frame after the packets so far.
    pub end: i64,
    /// The frame at which an edit ends the sound.
    pub last: Option<i64>,
    /// Why the packets are not the whole sound. Most flaws are only known at the end.
    pub flaw: Option<String>,
    reader: Box<dyn FormatReader>,
    format: FormatId,
    track: Track,
    /// The frame at which the track's time is 0.
    origin: i64,
    /// Whether the header has the length of the whole file.
    is_indexed: bool,
    has_ended: bool,
    mpeg: mpeg::Frames,
}

pub struct Timed {
    pub packet: Packet,
    pub frames: Range<i64>,
}

fn audio_track(reader: &dyn FormatReader) -> Result<Track, Invalid> {
    let track = reader.default_track(TrackType::Audio).cloned();
    track.ok_or_else(|| {
        Invalid::new("it has no sound track that can be decoded; export its sound as WAV or MP3")
    })
}

fn parameters(track: &Track) -> Result<&AudioCodecParameters, Invalid> {
    track.codec_params.as_ref().and_then(|parameters| parameters.audio()).ok_or_else(|| unreadable(()))
}

/// How many frames into an Ogg track's time its sound starts. A recording of a broadcast does not start at 0.
fn lead_of(track: &Track) -> i64 {
    let is_opus = parameters(track).is_ok_and(|parameters| parameters.codec == CODEC_ID_OPUS);
    track.start_ts.get().max(0).saturating_add(track.delay.filter(|_| is_opus).unwrap_or(0).into())
}

impl Packets {
    pub fn open(file: Box<dyn MediaSource>) -> Result<Self, Invalid> {
        let mut file = tags::without(file);
        let (mut wav, movie) = (wav::Layout::read(&mut *file), Movie::read(&mut *file));
        let (is_wav, flaw) = (wav.is_some(), wav.as_mut().and_then(|wav| wav.flaw.take()));
        file.rewind().map_err(|cause| Invalid::field("cannot read it", cause))?;
        if let Some(wav) = wav {
            file = wav.apply(file);
        } else if let Some(movie) = &movie {
            file = movie.only_sound(file);
        }
        let stream = MediaSourceStream::new(file, Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, FormatOptions::default(), MetadataOptions::default())
            .map_err(|cause| match cause {
                Error::Unsupported(_) if is_wav => unknown_coding(),
                cause => unreadable(cause),
            })?;
        let (format, track) = (reader.format_info().format, audio_track(&*reader)?);
        let codec = Codec::new(parameters(&track)?)?;
        let mut packets = Self {
            sample_rate: codec.sample_rate,
            channels: codec.channels,
            is_mp3: format == FORMAT_ID_MP3 && !is_wav,
            codec,
            part_start: 0,
            end: 0,
            last: None,
            flaw,
            reader,
            format,
            origin: if format == FORMAT_ID_OGG { -lead_of(&track) } else { 0 },
            track,
            is_indexed: [FORMAT_ID_WAVE, FORMAT_ID_FLAC].contains(&format),
            has_ended: false,
            mpeg: mpeg::Frames::default(),
        };
        if let Some(movie) = movie {
            packets.follow_edits(&movie);
        }
        Ok(packets)
    }

    fn follow_edits(&mut self, movie: &Movie) {
        self.is_indexed = !movie.is_fragmented();
        match movie.edits(self.track.id).unwrap_or_default()[..] {
            [] => {}
            [edit] => {
                self.origin = -self.frames_in(edit.start as f64);
                self.last =
                    edit.seconds.map(|seconds| (seconds * f64::from(self.sample_rate)).round() as i64);
            }
            _ => self.flaw = Some("it has several cuts, which would be ignored".into()),
        }
        if let Some(sound) = movie.gapless().filter(|_| self.origin == 0) {
            let [start, end] = [sound.start, sound.end].map(|time| self.frames_in(time as f64));
            // A tagger may have copied the tag from another recording, whose length would cut this one.
            let fits = |stated: i64| start < RUN_UP && stated.abs_diff(end) < RUN_UP.unsigned_abs();
            if self.stated_end().is_some_and(fits) {
                (self.origin, self.last) = (-start, Some(end - start));
            }
        }
    }

    pub fn seconds(&self, frames: i64) -> f64 {
        frames as f64 / f64::from(self.sample_rate)
    }

    /// The frames in one unit of the track's time.
    fn unit(&self) -> f64 {
        let frames = |numer: u32| f64::from(self.sample_rate) * f64::from(numer);
        self.track.time_base.map_or(1.0, |base| frames(base.numer.get()) / f64::from(base.denom.get()))
    }

    /// No sound is this long, and sums of such numbers cannot overflow.
    fn frames_in(&self, time: f64) -> i64 {
        (time * self.unit()).round().clamp(-1e15, 1e15) as i64
    }

    /// Where the header says that the sound ends, unless that is an estimate.
    fn stated_end(&self) -> Option<i64> {
        let has_lame_tag = self.track.padding.is_some();
        if [FORMAT_ID_ADTS, FORMAT_ID_OGG].contains(&self.format)
            || (self.format == FORMAT_ID_MP3 && !has_lame_tag)
        {
            return None;
        }
        let length = self.track.duration.map(Duration::get).or(self.track.num_frames);
        let end = self.origin + self.frames_in(length.filter(|length| *length > 0)? as f64);
        Some(end.min(self.last.unwrap_or(end)))
    }

    pub fn trusted_length(&self) -> Option<i64> {
        self.stated_end().filter(|_| self.is_indexed)
    }

    /// Goes towards a frame if the reader can. It cannot pass the first part's end, which in an MP3 it does not know.
    pub fn seek(&mut self, frame: i64) {
        self.has_ended = self.trusted_length().is_some_and(|length| frame >= length);
        if !self.has_ended && self.format != FORMAT_ID_MP3 {
            let ts = Timestamp::new((frame.saturating_sub(self.origin) as f64 / self.unit()) as i64);
            let _ = self.reader.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track.id });
        }
    }

    pub fn next(&mut self) -> Option<Timed> {
        if self.has_ended || self.last.is_some_and(|last| self.end >= last) {
            return None;
        }
        let next = if self.format == FORMAT_ID_MP3 { self.next_of_mp3() } else { self.next_of_track() };
        let flaw = match next {
            Ok(Some(timed)) => {
                self.end = timed.frames.end.min(self.last.unwrap_or(i64::MAX));
                return Some(timed);
            }
            Ok(None) => self.shortfall(),
            Err(flaw) => Some(flaw),
        };
        (self.has_ended, self.flaw) = (true, self.flaw.take().or(flaw));
        None
    }

    /// Whether another file follows one of a format that cannot be joined, whose reader stops at the first's end.
    pub fn finds_another_file(self) -> bool {
        const BLOCK: u64 = 1 << 16;

        // These eight bytes are the same in all files from one program.
        let mark_start = match self.format {
            FORMAT_ID_FLAC => 0,
            FORMAT_ID_ISOMP4 => 4,
            FORMAT_ID_AIFF => 8,
            _ => return false,
        };
        let (mut file, mut mark, mut bytes) = (self.reader.into_inner(), [0; 8], Vec::new());
        let is_marked =
            file.seek(SeekFrom::Start(mark_start)).and_then(|_| file.read_exact(&mut mark)).is_ok()
                && [b"fLaC", b"ftyp", b"AIFF", b"AIFC"].iter().any(|start| mark.starts_with(*start));
        while is_marked && file.by_ref().take(BLOCK).read_to_end(&mut bytes).is_ok_and(|count| count > 0) {
            if bytes.windows(mark.len()).any(|window| window[0] == mark[0] && window == mark) {
                return true;
            }
            bytes.drain(..bytes.len().saturating_sub(mark.len()));
        }
        false
    }

    fn shortfall(&self) -> Option<String> {
        let [has, stated] = [self.end, self.stated_end()?].map(|frames| self.seconds(frames));
        (stated - has > SLACK_SECONDS).then(|| format!("it is cut short at {has:.1} of its {stated:.1} s"))
    }

    fn next_of_track(&mut self) -> Result<Option<Timed>, String> {
        loop {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track.id => {
                    let start = packet.pts.saturating_add(packet.trim_start).get();
                    let start = self.origin.saturating_add(self.frames_in(start as f64));
                    let frames = start..start.saturating_add(self.frames_in(packet.dur.get() as f64));
                    return Ok(Some(Timed { packet, frames }));
                }
                Ok(Some(_)) => {}
                Ok(None) => return Ok(None),
                Err(Error::ResetRequired) => {
                    self.track = audio_track(&*self.reader).map_err(|_| self.damage())?;
                    self.origin = self.end.saturating_sub(lead_of(&self.track));
                    self.start_part()?;
                }
                Err(Error::IoError(cause)) if cause.kind() == ErrorKind::UnexpectedEof => {
                    // A bare stream has no mark at its end, and a stated length is compared afterwards.
                    let may_be_whole = self.format == FORMAT_ID_ADTS || self.stated_end().is_some();
                    let flaw = format!("it is cut short at {:.1} s", self.seconds(self.end));
                    return if may_be_whole { Ok(None) } else { Err(flaw) };
                }
                Err(_) => return Err(self.damage()),
            }
        }
    }

    fn next_of_mp3(&mut self) -> Result<Option<Timed>, String> {
        let before = self.mpeg.form;
        let Some(mut packet) = self.mpeg.next(|| self.reader.next_packet().ok()?) else { return Ok(None) };
        let form = Form::of(&packet);
        if let Some(before) = before.filter(|before| *before != form) {
            if before.coding != form.coding {
                return Err(self.change_of_rate());
            }
            self.start_part()?;
            self.channels = 2;
        }
        // The reader trims away whatever follows the length that it expects, but only the padding should go.
        let padded =
            self.track.num_frames.zip(self.track.padding).map(|(frames, more)| frames + u64::from(more));
        if padded.is_none_or(|padded| packet.pts.get() >= padded.cast_signed()) {
            packet.trim_end = Duration::ZERO;
        }
        let whole = if form.coding[0] >> 3 == 3 { 1152_u64 } else { 576 };
        let kept = whole.saturating_sub(packet.trim_start.get()).saturating_sub(packet.trim_end.get());
        Ok(Some(Timed { packet, frames: self.end..self.end + kept.cast_signed() }))
    }

    fn start_part(&mut self) -> Result<(), String> {
        self.codec = parameters(&self.track).and_then(Codec::new).map_err(|_| self.damage())?;
        if self.codec.sample_rate != self.sample_rate {
            return Err(self.change_of_rate());
        }
        (self.part_start, self.channels) = (self.end, self.channels.max(self.codec.channels));
        Ok(())
    }

    fn damage(&self) -> String {
        format!("it is damaged or cut short after {:.1} s", self.seconds(self.end))
    }

    fn change_of_rate(&self) -> String {
        format!("its sample rate changes at {:.1} s, where two files were joined", self.seconds(self.end))
    }
}
