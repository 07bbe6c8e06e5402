//! Creature Server's routes for features that Menagerie does not have. They are not in the OpenAPI document.

use axum::http::StatusCode;
use axum::routing::{any, get};
use axum::{Json, Router};

use crate::api::error::ApiError;
use crate::api::{App, List};

/// Creature Console loads these at launch, and raises a notice if one fails.
const EMPTY_LISTS: [&str; 5] =
    ["/animation/dialog/script", "/storyboard", "/stage", "/animation/ad-hoc", "/sound/ad-hoc"];

const NOT_IMPLEMENTED: [(&str, &[&str]); 6] = [
    ("speech synthesis and transcription", &["/voice", "/voice/{*rest}", "/stt/{*rest}"]),
    (
        "ad-hoc speech and dialogue",
        &[
            "/animation/ad-hoc/{*rest}",
            "/animation/ad-hoc-stream/{*rest}",
            "/sound/ad-hoc/{*rest}",
            "/animation/dialog",
            "/animation/dialog/{*rest}",
        ],
    ),
    (
        "lip sync jobs; use POST /animation/from-sound",
        &[
            "/animation/generate-lipsync",
            "/sound/generate-lipsync",
            "/sound/generate-lipsync/{*rest}",
            "/job/{*rest}",
        ],
    ),
    ("stages and storyboards", &["/stage/{*rest}", "/storyboard/{*rest}", "/animation/{id}/rerender"]),
    (
        "sounds' provenance and sharing",
        &["/sound/shareable/{*rest}", "/sound/provenance/{*rest}", "/sound/{file}/metadata"],
    ),
    ("Creature Server's debugging routes", &["/debug/{*rest}"]),
];

pub fn left_out() -> Router<App> {
    let refuse = |feature: &'static str| {
        async move || {
            ApiError::new(
                StatusCode::NOT_IMPLEMENTED,
                "not_implemented",
                format!("Menagerie does not have {feature}"),
            )
        }
    };
    let mut router = Router::new();
    for path in EMPTY_LISTS {
        router = router
            .route(path, get(async || Json(List::<()>::from_iter([]))).fallback(refuse("this feature")));
    }
    for (feature, paths) in NOT_IMPLEMENTED {
        router = paths.iter().fold(router, |router, path| router.route(path, any(refuse(feature))));
    }
    router
}
