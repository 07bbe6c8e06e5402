//! The web console's files, which are built into the binary.

use std::borrow::Cow;

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::Dir;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";

pub fn routes<S: Clone + Send + Sync + 'static>(files: &'static Dir) -> Router<S> {
    Router::new()
        .route("/", get(async move || file(files, "index.html")))
        .route("/console/{*name}", get(async move |Path(name): Path<String>| file(files, &name)))
}

/// They hold nothing of the show.
pub fn includes(path: &str) -> bool {
    path == "/" || path.starts_with("/console/")
}

fn file(files: &'static Dir, name: &str) -> Response {
    let kind = match name.rsplit_once('.').map(|(_, extension)| extension) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let headers = [
        (CONTENT_TYPE, kind),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        // After an upgrade, no old module may meet a new one.
        (CACHE_CONTROL, "no-cache"),
    ];
    contents(files, name)
        .map_or_else(|| StatusCode::NOT_FOUND.into_response(), |bytes| (headers, bytes).into_response())
}

/// A debug build reads them from `CONSOLE_DIR` if that is set, so that working on them needs no rebuild.
fn contents(files: &'static Dir, name: &str) -> Option<Cow<'static, [u8]>> {
    let is_plain = || {
        name.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(['\\', ':']))
    };
    match std::env::var_os("CONSOLE_DIR").filter(|_| cfg!(debug_assertions) && is_plain()) {
        Some(folder) => std::fs::read(std::path::Path::new(&folder).join(name)).ok().map(Cow::Owned),
        None => files.get_file(name).map(|file| file.contents().into()),
    }
}
