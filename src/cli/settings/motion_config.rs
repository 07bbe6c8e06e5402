//! The `MotionPlayer` block of a Motorcortex `config.json`, as settings of ours.

use std::path::Path;

use anyhow::Result;
use menagerie_model::json::{self, Extra};
use serde::Deserialize;
use toml::Table;

use super::non_empty;
use crate::store::MotionFolder;

#[derive(Deserialize)]
struct File {
    #[serde(rename = "MotionPlayer")]
    block: Option<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Block {
    enable: bool,
    path: Option<String>,
    linking: Option<String>,
    #[serde(flatten)]
    unknown: Extra,
}

pub fn read(path: &Path, warnings: &mut Vec<String>) -> Result<Table> {
    let File { block } = json::parse(&std::fs::read(path)?)?;
    let (file, base) = (path.display(), path.parent().unwrap_or(path));
    if block.is_none() {
        warnings.push(format!("{file} has no MotionPlayer block"));
    }
    let block = block.unwrap_or_default();
    warnings.extend(block.unknown.keys().map(|key| format!("{file}: MotionPlayer has no key {key:?}")));
    let beside_file = |path: String| base.join(path).to_string_lossy().into_owned();
    let folder = beside_file(block.path.and_then(non_empty).unwrap_or(MotionFolder::NAME.into()));
    let linking = block.linking.and_then(non_empty).map(beside_file).unwrap_or_default();
    Ok(Table::from_iter([
        ("motion_player_enable".into(), block.enable.into()),
        ("motion_player_path".into(), folder.into()),
        ("motion_player_linking".into(), linking.into()),
    ]))
}
