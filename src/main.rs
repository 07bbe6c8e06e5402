use include_dir::{Dir, include_dir};

/// The console is embedded here, so that an edit to it recompiles this file and not the library.
static CONSOLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

fn main() -> std::process::ExitCode {
    menagerie::run(&CONSOLE)
}
