//! Other tools' files, for `import` and `export`. The server reads and writes them.

pub mod export;
pub mod import;

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::client::segment;

const REDRAW: Duration = Duration::from_millis(200);

/// The options that have values, as a query.
fn query<'a>(options: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let pairs = options.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", segment(&value?))));
    pairs.collect::<Vec<_>>().join("&")
}

/// Drawn only on a terminal, and gone when it is dropped.
fn progress_bar(template: &str, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(REDRAW);
    bar
}
