//! Carries the mix from a sink's thread to a real-time callback, which must not lock, allocate or wait.

use std::time::Duration;

use rtrb::{Consumer, Producer, RingBuffer};
use triple_buffer::{Input, Output, TripleBuffer};

/// What the callback last did.
#[derive(Clone, Copy, Default)]
struct Request {
    /// How many samples it asked for, and how many it has had in all.
    asked: usize,
    taken: u64,
    /// When the next sample that it takes will be heard.
    next_heard_at: Duration,
}

pub struct Writer {
    samples: Producer<f32>,
    requests: Output<Request>,
    written: u64,
    /// The ring is filled to this many samples at least.
    depth: usize,
    samples_a_second: u32,
}

pub struct Reader {
    samples: Consumer<f32>,
    requests: Input<Request>,
    taken: u64,
    samples_a_second: u32,
}

/// The ring has room for a second.
pub fn open(sample_rate: u32, channels: u16, depth: Duration) -> (Writer, Reader) {
    let samples_a_second = sample_rate * u32::from(channels);
    let depth = (depth * sample_rate).as_secs() as usize * usize::from(channels);
    let (producer, consumer) = RingBuffer::new(samples_a_second as usize);
    let (input, output) = TripleBuffer::default().split();
    (
        Writer { samples: producer, requests: output, written: 0, depth, samples_a_second },
        Reader { samples: consumer, requests: input, taken: 0, samples_a_second },
    )
}

impl Writer {
    /// If the callback has run since the last call: when the next samples will be heard, and how many are wanted.
    pub fn wanted(&mut self) -> Option<(Duration, usize)> {
        let Request { asked, taken, next_heard_at } =
            self.requests.update().then(|| *self.requests.read())?;
        let waiting = self.written - taken;
        let count = self.depth.max(2 * asked).saturating_sub(waiting as usize).min(self.samples.slots());
        Some((next_heard_at + Duration::from_secs(waiting) / self.samples_a_second, count))
    }

    pub fn write(&mut self, samples: &[f32]) {
        if let Ok(room) = self.samples.write_chunk_uninit(samples.len()) {
            self.written += room.fill_from_iter(samples.iter().copied()) as u64;
        }
    }
}

impl Reader {
    /// Fills `output`, with silence if the writer has fallen behind.
    pub fn read<S>(&mut self, heard_at: Duration, output: &mut [S], convert: impl Fn(f32) -> S) {
        let (asked, ready) = (output.len(), output.len().min(self.samples.slots()));
        let samples = self.samples.read_chunk(ready).into_iter().flatten().chain(std::iter::repeat(0.0));
        output.iter_mut().zip(samples).for_each(|(output, sample)| *output = convert(sample));
        self.taken += ready as u64;
        let next_heard_at = heard_at + Duration::from_secs(asked as u64) / self.samples_a_second;
        self.requests.write(Request { asked, taken: self.taken, next_heard_at });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_is_heard_when_the_writer_was_told_and_the_callback_allocates_nothing() {
        let (mut writer, mut reader) = open(1000, 1, Duration::from_millis(20));
        let mut silent_callbacks = Vec::new();
        for callback in 0..20_u16 {
            let (now, mut output) = (10 * callback, [0.0; 10]);
            let read = || reader.read(Duration::from_millis(now.into()), &mut output, |sample| sample);
            assert_eq!(allocation_counter::measure(read).count_total, 0);
            if output == [0.0; 10] {
                silent_callbacks.push(callback);
            } else {
                assert!(output.into_iter().eq((now..now + 10).map(f32::from)), "{now}: {output:?}");
            }
            // The writer misses one callback, and later three. Each sample is the millisecond that it is meant for.
            if !matches!(callback, 4 | 10..=12) {
                let (heard_at, count) = writer.wanted().unwrap();
                writer.write(&Vec::from_iter((heard_at.as_millis() as u16..).take(count).map(f32::from)));
                assert_eq!(writer.wanted(), None);
            }
        }
        assert_eq!(silent_callbacks, [0, 12, 13]);
    }
}
