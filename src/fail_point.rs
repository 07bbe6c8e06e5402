//! Panics on demand, for the fault suite. A release build has none.

/// Panics once for each file of this name that is put in the folder `TEST_FAIL_POINTS`.
#[cfg(debug_assertions)]
pub fn pass(name: &str) {
    use std::path::PathBuf;
    use std::sync::LazyLock;

    static FOLDER: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::var_os("TEST_FAIL_POINTS").map(PathBuf::from));
    if FOLDER.as_ref().is_some_and(|folder| std::fs::remove_file(folder.join(name)).is_ok()) {
        panic!("the fail point {name} was reached");
    }
}

#[cfg(not(debug_assertions))]
pub fn pass(_: &str) {}
