//! `menagerie stop` and `menagerie reset`.

use anyhow::Result;
use serde_json::json;

use super::client::Remote;

pub fn stop(remote: &Remote) -> Result<()> {
    remote.command("/stop", &json!({}))
}

pub fn reset(remote: &Remote) -> Result<()> {
    remote.command("/stop/reset", &json!({}))
}
