//! `menagerie delete`.

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser};
use menagerie_model::Kind;

use super::client::{Client, Refused, Remote, segment};
use super::inventory::Inventory;
use crate::api::Status;

pub const SOUND: &str = "sound";

#[derive(clap::Args)]
pub struct Args {
    /// What sort of thing it is
    #[arg(value_parser = nouns())]
    kind: String,
    /// Its name or id
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
    /// Delete it even if other documents use it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    remote: Remote,
}

fn nouns() -> PossibleValuesParser {
    PossibleValuesParser::new(Kind::ALL.map(Kind::noun).into_iter().chain([SOUND]).map(PossibleValue::new))
}

pub fn run(Args { kind, name, force, remote }: &Args) -> Result<()> {
    let client = remote.client();
    let mut outcome = delete(&client, kind, name, *force);
    // A document may be named as a route is, such as `play`, and is then found only by its id.
    if let (Err(cause), Some(kind)) = (&outcome, Kind::from_noun(kind))
        && cause.downcast_ref().is_some_and(|Refused(status)| status.code == 405)
    {
        let stored = Inventory::of(&client, [kind], false)?;
        let [only] = stored.namesakes(kind, name) else { bail!("no single {kind} is named {name:?}") };
        outcome = delete(&client, kind.noun(), &only.id, *force);
    }
    remote.tell(outcome)
}

pub fn delete(client: &Client, noun: &str, name: &str, force: bool) -> Result<Status> {
    let query = if force { "?force=true" } else { "" };
    client.delete(&format!("/{noun}/{}{query}", segment(name))).map_err(reworded)
}

/// Has a refusal give the command line's remedy.
pub fn reworded(mut cause: anyhow::Error) -> anyhow::Error {
    if let Some(Refused(status)) = cause.downcast_mut() {
        status.message = status.message.replace("add ?force=true", "use `menagerie delete --force`");
    }
    cause
}

/// The refusal, if it is for being in use.
pub fn in_use(cause: &anyhow::Error) -> Option<&Status> {
    let Refused(status) = cause.downcast_ref()?;
    (status.error_code.as_deref() == Some("in_use")).then_some(status)
}
