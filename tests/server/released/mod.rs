//! What each release has promised: its interface, and what it stored. `tests/releases/` has a folder for each, which
//! is never edited.

mod interface;
mod snapshot;
mod stored;

use std::fs;
use std::path::{Path, PathBuf};

use menagerie_harness::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases");

fn releases() -> Vec<PathBuf> {
    let all: Vec<_> = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!all.is_empty());
    all
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
