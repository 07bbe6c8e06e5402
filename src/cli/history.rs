//! `menagerie history`.

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::client::{Remote, segment};
use super::table::table;
use super::{say, say_json};
use crate::api::List;
use crate::show::HistoryEntry;

#[derive(clap::Args)]
pub struct Args {
    /// Only from this time on: 2027-10-31, "2027-10-31 18:00", 2027-10-31T23:00Z, or so long ago, as in 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = read_time)]
    since: Option<Timestamp>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = read_time)]
    until: Option<Timestamp>,
    /// Only firing, refusal, play, stop, opening, restart or problem, or several with commas
    #[arg(long)]
    kind: Option<String>,
    /// The most entries to print, up to 10,000
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    remote: Remote,
}

/// A time without an offset is in this machine's time zone.
fn read_time(text: &str) -> Result<Timestamp> {
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let ago = || {
        let length =
            text.parse::<Span>().ok()?.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        Timestamp::now().checked_sub(length.abs()).ok()
    };
    let time = text.parse().ok().or_else(local).or_else(ago);
    time.context("give a date such as 2027-10-31, with or without a time, or a length such as 12h")
}

pub fn run(args: &Args) -> Result<()> {
    let [since, until] =
        [args.since, args.until].map(|time| time.map(|it| it.to_string()).unwrap_or_default());
    let (kind, limit) = (segment(args.kind.as_deref().unwrap_or_default()), args.limit);
    let list: List<HistoryEntry> = args
        .remote
        .client()
        .get(&format!("/history?since={since}&until={until}&kind={kind}&limit={limit}"))?;
    if args.remote.json {
        return say_json(&list);
    }
    if list.items.is_empty() {
        return Ok(say("Nothing is in the history for that time and kind.")?);
    }
    let (zone, is_cut) = (TimeZone::system(), list.count == limit);
    let row = |HistoryEntry { time, kind, name, message, count, .. }| {
        let message = if count > 1 { format!("{message} ({count} times)") } else { message };
        [
            format!("{:.0}", zone.to_datetime(time)).replace('T', " "),
            format!("{kind:?}").to_lowercase(),
            name,
            message,
        ]
    };
    say(table(["time", "kind", "name", "message"], list.items.into_iter().map(row)))?;
    if is_cut {
        say(format!("These are the newest {limit}; --limit and --until give earlier ones."))?;
    }
    Ok(())
}
