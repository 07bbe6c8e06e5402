//! A playback stream on a PulseAudio or PipeWire server.

use std::convert::Infallible;
use std::ffi::CString;
use std::io::{BufReader, Read};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    self, AuthParams, AuthReply, ChannelVolume, Command, CommandReply, CreatePlaybackStreamReply,
    GetSinkInfo, LatencyParams, PlaybackLatency, PlaybackStreamParams, Prop, Props, SampleFormat, SampleSpec,
    SetClientNameReply, SinkInfo, TagStructReader,
};

use super::Config;
use super::sink::{Format, Sink, SinkInput};
use crate::os;

/// A server that asks for nothing for this long is gone. An idle one may sleep for 2 s before it first asks.
const SILENCE: Duration = Duration::from_secs(3);

const LARGEST_MESSAGE: u32 = 1 << 20;
const SAMPLE_BYTES: usize = size_of::<f32>();

struct Connection {
    socket: BufReader<UnixStream>,
    version: u16,
    /// Bytes that the server has asked for and not yet been given.
    owed: usize,
}

pub struct Pulse {
    /// The server's default sink plays when this is `None`.
    pub name: Option<String>,
    pub config: Config,
}

impl Sink for Pulse {
    fn name(&self) -> &str {
        "sound"
    }

    fn play(&mut self, input: &mut SinkInput) -> Result<Infallible> {
        let (sink, latency) = (self.name.as_deref(), self.config.latency);
        let mut server = Connection::open()?;
        let name = sink.map_or(Ok(protocol::DEFAULT_SINK.to_owned()), CString::new)?;
        let found =
            server.call::<SinkInfo>(&Command::GetSinkInfo(GetSinkInfo { index: None, name: Some(name) }));
        let found = found
            .with_context(|| format!("the sound server has no sink {:?}", sink.unwrap_or("by default")))?;
        let (sample_rate, channels) =
            (found.sample_spec.sample_rate, usize::from(found.sample_spec.channels));
        ensure!(sample_rate > 0 && channels > 0, "the sink has no format");
        let (frame_bytes, device) = (channels * SAMPLE_BYTES, found.name.to_string_lossy().into_owned());
        let bytes_in = |time: Duration| ((time * sample_rate).as_secs() as usize * frame_bytes) as u32;

        let stream: CreatePlaybackStreamReply =
            server.call(&Command::CreatePlaybackStream(PlaybackStreamParams {
                sample_spec: SampleSpec { format: SampleFormat::Float32Le, ..found.sample_spec },
                channel_map: found.channel_map,
                sink_name: Some(found.name),
                cvolume: Some(ChannelVolume::norm(found.sample_spec.channels)),
                buffer_attr: BufferAttr {
                    target_length: bytes_in(latency),
                    minimum_request_length: bytes_in(latency / 5),
                    // The stream then runs on through an underrun, and stays in time.
                    pre_buffering: 0,
                    ..BufferAttr::default()
                },
                // If the sink goes, the stream must end: on another, our channels would mean something else.
                flags: StreamFlags {
                    adjust_latency: true,
                    no_move: true,
                    no_remix_channels: true,
                    ..StreamFlags::default()
                },
                ..PlaybackStreamParams::default()
            }))?;
        server.owed += stream.requested_bytes as usize;

        let channel_map = self.config.channel_map.clone();
        let mut renderer = input.begin(Format { device, sample_rate, channels, latency, channel_map });
        let (mut samples, mut bytes) = (Vec::new(), Vec::new());
        loop {
            while server.owed < frame_bytes {
                server.receive()?;
            }
            let timing: PlaybackLatency = server.call(&Command::GetPlaybackLatency(LatencyParams {
                channel: stream.channel,
                now: SystemTime::now(),
            }))?;
            let queued = timing.write_offset.saturating_sub(timing.read_offset) as f64
                / (frame_bytes as f64 * f64::from(sample_rate));
            let heard_at = os::now().as_secs_f64() + timing.sink_usec as f64 / 1e6 + queued;

            let frames = (server.owed / frame_bytes).min(sample_rate as usize / 10);
            samples.resize(frames * channels, 0.0);
            renderer.render(Duration::try_from_secs_f64(heard_at).unwrap_or_default(), &mut samples);
            bytes.clear();
            bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
            protocol::write_memblock(server.socket.get_mut(), stream.channel, &bytes, 0).context(GONE)?;
            server.owed -= bytes.len();
        }
    }
}

const GONE: &str = "the sound server has gone";

/// Where other clients look too.
fn socket_paths() -> Vec<PathBuf> {
    if let Ok(server) = std::env::var("PULSE_SERVER") {
        let paths = server
            .split(' ')
            .map(|entry| entry.rsplit('}').next().unwrap_or(entry).trim_start_matches("unix:"));
        return paths.map(PathBuf::from).collect();
    }
    let below = |variable: &str, path: &str| {
        std::env::var_os(variable).map(|folder| PathBuf::from(folder).join(path))
    };
    let own = below("PULSE_RUNTIME_PATH", "native").or_else(|| below("XDG_RUNTIME_DIR", "pulse/native"));
    own.into_iter().chain(["/run/pulse/native".into()]).collect()
}

impl Connection {
    fn open() -> Result<Self> {
        let socket = socket_paths().iter().find_map(|path| UnixStream::connect(path).ok());
        let socket = socket.context("no PulseAudio or PipeWire server is running")?;
        socket.set_read_timeout(Some(SILENCE))?;
        socket.set_write_timeout(Some(SILENCE))?;
        let mut server = Self { socket: BufReader::new(socket), version: protocol::MAX_VERSION, owed: 0 };

        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let cookie = cookie.unwrap_or_else(|| vec![0; 256]);
        let auth = AuthParams { version: server.version, supports_shm: false, supports_memfd: false, cookie };
        let welcome: AuthReply =
            server.call(&Command::Auth(auth)).context("the sound server does not let us in")?;
        server.version = server.version.min(welcome.version);
        let mut properties = Props::new();
        properties.set(Prop::ApplicationName, c"Menagerie");
        server.call::<SetClientNameReply>(&Command::SetClientName(properties))?;
        Ok(server)
    }

    fn call<R: CommandReply>(&mut self, command: &Command) -> Result<R> {
        protocol::write_command_message(self.socket.get_mut(), 0, command, self.version).context(GONE)?;
        loop {
            if let Some(reply) = self.receive()? {
                return Ok(R::read(&mut TagStructReader::new(&mut &reply[..], self.version), self.version)?);
            }
        }
    }

    /// Handles one message. If it is a reply, gives its body.
    fn receive(&mut self) -> Result<Option<Vec<u8>>> {
        let length = protocol::read_descriptor(&mut self.socket).context(GONE)?.length;
        ensure!(length <= LARGEST_MESSAGE, "the sound server sent {length} bytes at once");
        let mut message = vec![0; length as usize];
        self.socket.read_exact(&mut message).context(GONE)?;
        let mut rest = &message[..];
        match Command::read_tag_prefixed(&mut rest, self.version).map(|(_, command)| command) {
            Ok(Command::Reply) => return Ok(Some(rest.to_vec())),
            Ok(Command::Request(request)) => self.owed += request.length as usize,
            Ok(Command::PlaybackStreamKilled(_)) => bail!("the sound device has gone"),
            Ok(Command::Error(error)) | Err(protocol::ProtocolError::ServerError(error)) => {
                bail!("{error:?}")
            }
            // Notices that do not concern us, and those of newer servers.
            Ok(_) | Err(_) => {}
        }
        Ok(None)
    }
}
