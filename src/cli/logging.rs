//! The server's log.

use std::io::IsTerminal;

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Lines that wait for a slow reader. More are dropped, so that a blocked log cannot block the show.
const BACKLOG: usize = 1024;

/// Logs to standard error. Dropping the guard writes what is left.
pub fn start(level: LevelFilter) -> WorkerGuard {
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(std::io::stderr());
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal());
    let filter = Targets::new().with_target("menagerie", level).with_default(level.min(LevelFilter::WARN));
    tracing_subscriber::registry().with(lines).with(filter).init();
    guard
}
