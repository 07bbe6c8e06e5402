//! `menagerie play`.

use anyhow::Result;

use super::client::Remote;
use crate::model::{Invalid, Speed, Universe};
use crate::show::PlayRequest;

#[derive(clap::Args)]
pub struct Args {
    /// The animation's id or title
    animation: String,
    /// Where to play it [default: each creature's home universe]
    #[arg(long, short, value_name = "N")]
    universe: Option<Universe>,
    /// Repeat until it is ended
    #[arg(long = "loop")]
    looping: bool,
    /// From 0.01 to 100
    #[arg(long, default_value_t = 1.0, value_name = "FACTOR")]
    speed: f64,
    /// Start this far in
    #[arg(long, value_name = "MS")]
    start_ms: Option<u64>,
    #[command(flatten)]
    remote: Remote,
}

pub fn run(args: Args) -> Result<()> {
    let request = PlayRequest {
        animation_id: args.animation,
        universe: args.universe,
        looping: Some(args.looping),
        speed: Some(Speed::try_from(args.speed).map_err(|cause| Invalid::field("--speed", cause))?),
        start_ms: args.start_ms,
    };
    args.remote.command("/animation/play", &request)
}
