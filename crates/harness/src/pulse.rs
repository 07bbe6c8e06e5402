//! A PulseAudio server of the test's own, with a null sink, and a recorder on that sink.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::*;

pub const RATE: f64 = 48_000.0;

pub struct Pulse {
    _process: Process,
    socket: PathBuf,
    channels: usize,
}

/// What the sink played.
pub struct Recording {
    samples: Vec<f32>,
    channels: usize,
    /// When its first frame was played, in seconds since 1970.
    start: f64,
}

pub fn socket_in(folder: &Path) -> PathBuf {
    folder.join("pulse.socket")
}

impl Pulse {
    pub fn start(folder: &Path, channels: usize) -> Self {
        let socket = socket_in(folder);
        let mut command = Command::new("pulseaudio");
        command.args([
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "--realtime=no",
            "--disable-shm",
        ]);
        command.arg(format!(
            "--load=module-null-sink sink_name=show format=float32le rate={RATE} channels={channels}"
        ));
        command
            .arg(format!("--load=module-native-protocol-unix auth-anonymous=1 socket={}", socket.display()));
        let process = Process(
            command.env("HOME", folder).env("XDG_RUNTIME_DIR", folder).stderr(Stdio::null()).spawn().unwrap(),
        );
        eventually("PulseAudio listens", || std::os::unix::net::UnixStream::connect(&socket).is_ok());
        Self { _process: process, socket, channels }
    }

    /// Records for this long, and runs `action` once the recorder is hearing.
    pub fn record(&self, seconds: f64, action: impl FnOnce() + Send) -> Recording {
        let mut command = Command::new("parec");
        command.arg(format!("--server={}", self.socket.display()));
        command.args([
            "--device=show.monitor",
            "--raw",
            "--format=float32le",
            "--latency-msec=5",
            "--fix-channels",
            "--fix-rate",
        ]);
        let mut recorder = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let (mut pipe, mut bytes, mut start) = (recorder.0.stdout.take().unwrap(), Vec::new(), f64::MAX);
        let bytes_a_second = RATE * 4.0 * self.channels as f64;
        let mut read_until = |seconds: f64| {
            while (bytes.len() as f64) < seconds * bytes_a_second {
                let mut chunk = [0; 65_536];
                let length = pipe.read(&mut chunk).unwrap();
                assert!(length > 0, "the recorder has ended");
                bytes.extend_from_slice(&chunk[..length]);
                // No sample reaches us before it is played, so the promptest chunk dates them all.
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
                start = start.min(now - bytes.len() as f64 / bytes_a_second);
            }
        };
        read_until(0.2);
        std::thread::scope(|scope| {
            scope.spawn(action);
            read_until(seconds);
        });
        Recording {
            samples: bytes.as_chunks().0.iter().map(|sample| f32::from_le_bytes(*sample)).collect(),
            channels: self.channels,
            start,
        }
    }
}

impl Recording {
    pub fn channel(&self, index: usize) -> impl DoubleEndedIterator<Item = f32> + ExactSizeIterator {
        self.samples.chunks_exact(self.channels).map(move |frame| frame[index])
    }

    /// The peak of each channel over the last 100 ms, in tenths.
    pub fn last_levels(&self) -> Vec<u8> {
        let peak =
            |index| self.channel(index).rev().take(4800).fold(0.0, |peak, sample| sample.abs().max(peak));
        (0..self.channels).map(|index| (peak(index) * 10.0).round() as u8).collect()
    }

    /// When each click began, in seconds since 1970.
    pub fn clicks(&self) -> Vec<f64> {
        let mut last_loud = f64::MIN;
        let loud = self
            .channel(0)
            .enumerate()
            .filter(|(_, sample)| sample.abs() > 0.2)
            .map(|(frame, _)| self.start + frame as f64 / RATE);
        loud.filter(|time| time - std::mem::replace(&mut last_loud, *time) > 0.1).collect()
    }
}
