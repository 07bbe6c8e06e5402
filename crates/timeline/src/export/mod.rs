//! A timeline in the forms that other tools, and people, read.

mod chart;
mod fseq;
mod handshake;
pub(super) mod markdown;
mod urscript;
mod usd;

pub use urscript::{ScriptOptions, UrScript};
pub use usd::UsdOptions;

/// Writes a number with at most this many decimals, and no zeros at the end.
fn decimal(number: f64, decimals: usize) -> String {
    let text = format!("{number:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

/// Keeps only ASCII letters, digits and underscores, and no digit first.
fn identifier(name: &str) -> String {
    let guard = name.chars().next().is_none_or(|first| first.is_ascii_digit()).then_some('_');
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    guard.into_iter().chain(name.chars().map(plain)).collect()
}

fn metres(millimetres: f64) -> f64 {
    millimetres / 1000.0
}
