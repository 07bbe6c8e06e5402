//! The server's log.

use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::broadcast;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use crate::api::LogLine;

/// Lines that wait for a slow reader. More are dropped, so that a blocked log cannot block the show.
const BACKLOG: usize = 1024;

/// Logs to standard error, and to the receiver. Dropping the guard writes what is left.
pub fn start(level: LevelFilter) -> (WorkerGuard, broadcast::Receiver<LogLine>) {
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(std::io::stderr());
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal());
    let filter = Targets::new().with_target("menagerie", level).with_default(level.min(LevelFilter::WARN));
    let (sender, receiver) = broadcast::channel(BACKLOG / 4);
    tracing_subscriber::registry().with(lines).with(ToConsoles(sender)).with(filter).init();
    (guard, receiver)
}

struct ToConsoles(broadcast::Sender<LogLine>);

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for ToConsoles {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed));

        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            let _ = if field.name() == "message" {
                write!(message, "{value:?}")
            } else {
                write!(message, " {field}={value:?}")
            };
        });
        let _ = self.0.send(LogLine::new(event.metadata(), &message, THREAD.with(|number| *number)));
    }
}
