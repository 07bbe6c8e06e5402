//! Menagerie, a show server for animatronics.
//!
//! Its interface is the HTTP API, the WebSocket and the command line. `docs/architecture.md` explains the modules.

mod api;
mod cli;
mod fail_point;
mod os;
mod output;
mod runtime;
#[expect(clippy::too_many_arguments, reason = "a part is made from every handle that it needs")]
mod show;
mod store;

/// Runs the `menagerie` command with this process's arguments. `console` holds the files of `web/`.
pub fn run(console: &'static include_dir::Dir) -> std::process::ExitCode {
    cli::run(console)
}
