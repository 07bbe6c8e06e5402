//! `menagerie stop` and `menagerie reset`.

use anyhow::Result;
use serde_json::json;

use super::client::Remote;

#[derive(clap::Args)]
pub struct Args {
    /// Only this creature [default: the whole show]
    #[arg(long, value_name = "NAME")]
    creature: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

pub fn stop(args: &Args) -> Result<()> {
    args.remote.command("/stop", &json!({"creature_id": args.creature}))
}

pub fn reset(args: &Args) -> Result<()> {
    args.remote.command("/stop/reset", &json!({"creature_id": args.creature}))
}
