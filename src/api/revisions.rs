//! `ETag`, `If-Match` and `If-None-Match: *` on stored documents.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{ETAG, IF_MATCH, IF_NONE_MATCH};
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;
use menagerie_model::Kind;
use percent_encoding::percent_decode_str;

use super::PREFIX;
use crate::show::{Basis, Revision, Show};

pub async fn keep(State(show): State<Arc<Show>>, request: Request, next: Next) -> Response {
    // Before the document, so that an edit in between can cause a conflict but never hide one.
    let read = revision_asked_for(&show, &request);
    let (mut response, stored) = basis_of(request.headers()).govern(next.run(request)).await;
    let revision = stored.or(read).filter(|_| response.status().is_success());
    let tag = revision.and_then(|revision| HeaderValue::try_from(format!("\"{revision}\"")).ok());
    response.headers_mut().extend(tag.map(|tag| (ETAG, tag)));
    response
}

fn revision_asked_for(show: &Show, request: &Request) -> Option<Revision> {
    let route =
        request.extensions().get::<MatchedPath>().filter(|_| request.method() == Method::GET)?.as_str();
    let (noun, rest) = route.strip_prefix(PREFIX)?.strip_prefix('/')?.split_once('/')?;
    let kind = Kind::ALL.into_iter().find(|kind| kind.noun() == noun)?;
    let is_document = rest == "{id}" || (kind, rest) == (Kind::Creature, "{id}/export");
    let reference = request.uri().path().strip_prefix(PREFIX)?.split('/').nth(2).filter(|_| is_document)?;
    show.revision(kind, &percent_decode_str(reference).decode_utf8().ok()?)
}

fn basis_of(headers: &HeaderMap) -> Basis {
    let lists = headers.get_all(IF_MATCH).iter().map(|list| list.to_str().unwrap_or_default());
    // A proxy that compresses makes tags weak.
    let bare = |tag: &str| tag.trim().trim_start_matches("W/").trim_matches('"').to_owned();
    match lists.flat_map(|list| list.split(',')).map(bare).collect::<Vec<_>>() {
        tags if tags == ["*"] => Basis::Something,
        tags if !tags.is_empty() => Basis::OneOf(tags),
        _ if headers.get(IF_NONE_MATCH).is_some_and(|tag| tag == "*") => Basis::Nothing,
        _ => Basis::Anything,
    }
}
