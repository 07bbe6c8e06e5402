//! The command line: one file for each subcommand, and what they share.

mod backup;
mod bake;
mod bake_folder;
mod check;
mod client;
mod comparison;
mod completions;
mod delete;
mod diff;
mod doctor;
mod export;
mod files;
mod findings;
mod history;
mod import;
mod interchange;
mod inventory;
mod list;
mod logging;
mod monitor;
mod play;
mod progress;
mod serve;
mod settings;
mod show_dir;
mod site;
mod status;
mod stop;
mod systemd;
mod table;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use client::Remote;

/// A show server for animatronics. Try `menagerie serve --demo`.
#[derive(Parser)]
#[command(name = "menagerie", version)]
enum Command {
    /// Run the show server
    Serve(serve::Args),
    /// List what a server holds and what it is playing
    List(list::Args),
    /// Store show files, sounds, and FSEQ, Blender, Bottango or CSV animations on a server
    Import(import::Args),
    /// Save a server's whole show in a folder, or one animation as FSEQ or CSV
    Export(export::Args),
    /// Move a document or a sound to the server's trash
    Delete(delete::Args),
    /// Play an animation, or start a playlist
    Play(play::Args),
    /// Latch the stop: end every playback and freeze every figure until `reset`
    Stop(stop::StopArgs),
    /// Reset the stop
    Reset(stop::Args),
    /// Show how a server is doing
    Status(Remote),
    /// Show what has happened in the last 90 days, the newest first
    History(history::Args),
    /// Check settings and show files, without a server
    Check(check::Args),
    /// Rehearse a sequence without a server, and check what it expects
    Bake(bake::Args),
    /// Compare a trace of the real show with a sequence's bake
    Diff(diff::Args),
    /// Watch the sACN that is on the wire, with a bar for each joint
    Monitor(monitor::Args),
    /// Save the whole show in one file, with a server or without
    Backup(backup::Args),
    /// Replace the whole show with a backup, with a server or without
    Restore(backup::Args),
    /// Look for what is wrong with the show, its network and its machine
    Doctor(doctor::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

pub fn run(console: &'static include_dir::Dir) -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve::run(args, console),
        Command::List(args) => list::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Delete(args) => delete::run(&args),
        Command::Play(args) => play::run(args),
        Command::Stop(args) => stop::stop(&args),
        Command::Reset(args) => stop::reset(&args),
        Command::Status(remote) => status::run(&remote),
        Command::History(args) => history::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Bake(args) => bake::run(&args),
        Command::Diff(args) => diff::run(args),
        Command::Monitor(args) => monitor::run(&args),
        Command::Backup(args) => backup::back_up(&args),
        Command::Restore(args) => backup::restore(&args),
        Command::Doctor(args) => match doctor::run(&args) {
            Ok(verdict) => return verdict,
            Err(error) => Err(error),
        },
        Command::Completions(args) => completions::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Prints a line. Unlike `println!`, it takes a closed pipe calmly.
fn say(text: impl std::fmt::Display) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn say_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(say(serde_json::to_string_pretty(value)?)?)
}

/// "1 creature", "2 creatures".
fn counted(count: impl TryInto<u64>, noun: impl std::fmt::Display) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
