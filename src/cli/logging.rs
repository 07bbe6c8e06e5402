//! The server's log.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::sync::{broadcast, mpsc};
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use crate::api::LogLine;

/// Lines that wait for a slow reader. More are dropped, so that a blocked log cannot block the show.
const BACKLOG: usize = 1024;

const LAST_WORDS: Duration = Duration::from_secs(3);

/// The log's other readers.
pub struct Copies {
    pub lines: broadcast::Receiver<LogLine>,
    /// The warnings and errors that belong in the history, whatever the log's level is.
    pub troubles: mpsc::Receiver<String>,
}

/// Logs to standard error, and to the copies. Dropping the guard writes what is left.
pub fn start(level: LevelFilter) -> (WorkerGuard, Copies) {
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(std::io::stderr());
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal());
    let filter = Targets::new().with_target("menagerie", level).with_default(level.min(LevelFilter::WARN));
    let (sender, receiver) = broadcast::channel(BACKLOG / 4);
    // The notifier tells the history itself, and a client's odd key is no trouble of the show's.
    let of_history = Targets::new()
        .with_target("menagerie", LevelFilter::WARN)
        .with_targets(["menagerie::show::notifier", "menagerie::api::keys"].map(|it| (it, LevelFilter::OFF)));
    let (to_history, troubles) = mpsc::channel(BACKLOG / 4);
    let layers = lines.and_then(ToConsoles(sender)).with_filter(filter);
    tracing_subscriber::registry().with(layers).with(ToHistory(to_history).with_filter(of_history)).init();
    std::panic::set_hook(Box::new(log_panic));
    (guard, Copies { lines: receiver, troubles })
}

/// The default hook writes to standard error itself, where a blocked reader would keep the thread from dying.
fn log_panic(panic: &std::panic::PanicHookInfo<'_>) {
    let (thread, trace) = (std::thread::current(), Backtrace::capture());
    let trace =
        if trace.status() == BacktraceStatus::Captured { format!("\n{trace}") } else { String::new() };
    tracing::error!("thread {:?} {panic}{trace}", thread.name().unwrap_or_default());
}

/// Ends the process in a while, even if its last words are stuck behind a blocked reader.
pub fn exit_soon(has_failed: bool) {
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(LAST_WORDS);
        std::process::exit(has_failed.into());
    });
}

fn message_of(event: &tracing::Event<'_>) -> String {
    let mut message = String::new();
    event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
        let _ = if field.name() == "message" {
            write!(message, "{value:?}")
        } else {
            write!(message, " {field}={value:?}")
        };
    });
    message
}

struct ToHistory(mpsc::Sender<String>);

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for ToHistory {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let _ = self.0.try_send(message_of(event));
    }
}

struct ToConsoles(broadcast::Sender<LogLine>);

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for ToConsoles {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed));

        let _ =
            self.0.send(LogLine::new(event.metadata(), &message_of(event), THREAD.with(|number| *number)));
    }
}
