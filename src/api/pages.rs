//! The web console's files, which are built into the binary.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use axum::Router;
use axum::extract::Path;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::Dir;
use tower_http::services::ServeDir;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";

pub fn routes<S: Clone + Send + Sync + 'static>(files: &'static Dir) -> Router<S> {
    // A debug build reads the files from `CONSOLE_DIR` if that is set, so that working on them needs no rebuild.
    let router = match std::env::var_os("CONSOLE_DIR").filter(|_| cfg!(debug_assertions)).map(ServeDir::new) {
        Some(folder) => Router::new().route_service("/", folder.clone()).nest_service("/console", folder),
        None => Router::new()
            .route("/", get(async move |headers: HeaderMap| embedded(files, "index.html", &headers)))
            .route(
                "/console/{*name}",
                get(async move |Path(name): Path<String>, headers: HeaderMap| {
                    embedded(files, &name, &headers)
                }),
            ),
    };
    let headers = || {
        [
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (REFERRER_POLICY, "same-origin"),
            // After an upgrade, no old module may meet a new one.
            (CACHE_CONTROL, "no-cache"),
        ]
    };
    router.route_layer(map_response(move |response: Response| async move { (headers(), response) }))
}

/// Whether a path is one of the console's files, which hold nothing of the show.
pub fn includes(path: &str) -> bool {
    path == "/" || path.starts_with("/console/")
}

fn embedded(files: &'static Dir, name: &str, headers: &HeaderMap) -> Response {
    let Some(file) = files.get_file(name) else { return StatusCode::NOT_FOUND.into_response() };
    let tag = format!("\"{:x}\"", BuildHasherDefault::<DefaultHasher>::new().hash_one(file.contents()));
    if headers.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok()).is_some_and(|tags| tags.contains(&tag))
    {
        return (StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response();
    }
    let media_type = mime_guess::from_path(name).first_or_octet_stream().to_string();
    ([(CONTENT_TYPE, media_type), (ETAG, tag)], file.contents()).into_response()
}
