//! `menagerie completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, say};

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args) -> Result<()> {
    // Written straight to a closed pipe, it would panic.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "menagerie", &mut script);
    Ok(say(String::from_utf8(script)?.trim_end())?)
}
