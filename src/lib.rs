//! Menagerie, a show server for animatronics.
//!
//! Its interface is the HTTP API, the WebSocket and the command line. `docs/architecture.md` explains the modules.

mod api;
mod cli;
mod engine;
mod fail_point;
mod formats;
mod model;
mod motion;
mod os;
mod output;
mod runtime;
mod show;
mod store;
#[cfg(test)]
mod testing;
mod timeline;

/// Runs the `menagerie` command with this process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
