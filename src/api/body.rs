//! Request bodies: bounded in size and time, and always read to the end.

use std::fs::File;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming, SizeHint};
use menagerie_model::{Document, Invalid, json, limits};
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, timeout, timeout_at};

use super::App;
use super::error::{ApiError, Result};
use super::room::{Arrival, SMALL_BODY, Share, large_turn};
use crate::show::{Fault, off_thread};

/// A body must arrive within this, plus a second for each [`SLOWEST_RATE`] bytes that it has brought, and
/// never pause for as long.
const GRACE: Duration = Duration::from_secs(20);
const SLOWEST_RATE: u64 = 50_000;

/// How long the rest of an unwanted body is read for.
const DISCARDING: Duration = Duration::from_secs(10);

/// A JSON object of ordinary size, whatever its content type says. No body reads as `{}`.
pub struct Parsed<T>(pub T);

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Parsed<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (bytes, _) = read_json(request, limits::DOCUMENT_BYTES).await?;
        Ok(Self(match bytes.len() {
            0 => json::parse(b"{}")?,
            1..=SMALL_BODY => json::parse(&bytes)?,
            _ => off_thread(move || json::parse::<T>(&bytes)).await??,
        }))
    }
}

/// The query string, refused in the same shape as a body.
pub struct Parameters<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Ok(Self(Query::try_from_uri(&parts.uri).map_err(|cause| Invalid::new(cause.body_text()))?.0))
    }
}

/// A body of ordinary size, as it is.
pub struct Unparsed(pub Vec<u8>);

impl<S: Sync> FromRequest<S> for Unparsed {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        Ok(Self(read_json(request, limits::DOCUMENT_BYTES).await?.0))
    }
}

/// A document to upsert. Keep it until the answer is written: a large one holds a turn.
pub struct Upload<D> {
    pub document: D,
    pub turn: Option<SemaphorePermit<'static>>,
}

impl<D: Document> FromRequest<App> for Upload<D> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let (bytes, turn) = read_json(request, D::KIND.most_bytes()).await?;
        let show = app.show.clone();
        Ok(Self {
            document: off_thread(move || show.library.identify(D::parse(&bytes)?, &bytes)).await??,
            turn,
        })
    }
}

/// Another tool's file. It holds a turn whatever its size, since a small one may unpack to much.
pub struct ForeignFile(pub Vec<u8>, pub SemaphorePermit<'static>);

impl<S: Sync> FromRequest<S> for ForeignFile {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        match read(request.into_body(), limits::IMPORT_BYTES).await? {
            (bytes, _, Some(turn)) => Ok(Self(bytes, turn)),
            (bytes, _room, None) => Ok(Self(bytes, large_turn().await?)),
        }
    }
}

/// A body as it arrives.
pub struct Chunks {
    body: Body,
    limit: u64,
    received: u64,
    started: Instant,
}

impl Chunks {
    pub fn new(body: Body, limit: u64) -> Result<Self> {
        let chunks = Self { body, limit, received: 0, started: Instant::now() };
        chunks.check_size(chunks.body.size_hint().lower())?;
        Ok(chunks)
    }

    fn check_size(&self, size: u64) -> Result<()> {
        if size <= self.limit {
            return Ok(());
        }
        let message = format!(
            "the body is larger than {} MiB, the limit for this route",
            self.limit.div_ceil(limits::MIB as u64)
        );
        Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message))
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let deadline = self.started + GRACE + Duration::from_secs(self.received / SLOWEST_RATE);
        let deadline = deadline.min(Instant::now() + GRACE);
        let too_slow =
            |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body arrived too slowly");
        let Some(frame) = timeout_at(deadline, self.body.frame()).await.map_err(too_slow)? else {
            return Ok(None);
        };
        let frame = frame.map_err(|cause| Invalid::new(format!("the body was cut short: {cause}")))?;
        let data = frame.into_data().unwrap_or_default();
        self.received += data.len() as u64;
        self.check_size(self.received)?;
        Ok(Some(data))
    }

    /// Writes all of it to a file, and gives that back.
    pub async fn save(mut self, file: File) -> Result<File> {
        let unwritable = |cause| Fault::Internal.because(format!("cannot write the upload to disk: {cause}"));
        let mut writer = tokio::fs::File::from(file);
        while let Some(chunk) = self.next().await? {
            writer.write_all(&chunk).await.map_err(unwritable)?;
        }
        writer.flush().await.map_err(unwritable)?;
        Ok(writer.into_std().await)
    }
}

type Turn = Option<SemaphorePermit<'static>>;

/// A body above the ordinary limit has a turn instead of room.
async fn read(body: Body, limit: usize) -> Result<(Vec<u8>, Arrival, Turn)> {
    let (mut chunks, mut bytes) = (Chunks::new(body, limit as u64)?, Vec::new());
    let (mut room, mut turn) = (Arrival::default(), None);
    while let Some(chunk) = chunks.next().await? {
        let length = bytes.len() + chunk.len();
        if length <= limits::DOCUMENT_BYTES {
            room.grow_to(length)?;
        } else if turn.is_none() {
            (turn, room) = (Some(large_turn().await?), Arrival::default());
            chunks.started = Instant::now();
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok((bytes, room, turn))
}

async fn read_json(request: Request, limit: usize) -> Result<(Vec<u8>, Turn)> {
    let share = request.extensions().get::<Share>().cloned().unwrap_or_default();
    let (bytes, _room, turn) = read(request.into_body(), limit).await?;
    if turn.is_none() {
        share.take_for(&bytes).await?;
    }
    Ok((bytes, turn))
}

/// Reads on after it is dropped. Creature Console sends `{}` with each DELETE and reuses the connection,
/// and a client that is still sending would see a reset instead of our refusal.
pub struct Thorough(Option<Incoming>);

impl From<Incoming> for Thorough {
    fn from(body: Incoming) -> Self {
        Self(Some(body))
    }
}

impl HttpBody for Thorough {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        self.0.as_mut().map_or(Poll::Ready(None), |body| Pin::new(body).poll_frame(context))
    }

    fn size_hint(&self) -> SizeHint {
        self.0.as_ref().map(Incoming::size_hint).unwrap_or_default()
    }
}

impl Drop for Thorough {
    fn drop(&mut self) {
        let unread = self.0.take().filter(|body| !body.is_end_stream());
        if let (Some(mut body), Ok(runtime)) = (unread, tokio::runtime::Handle::try_current()) {
            runtime.spawn(timeout(DISCARDING, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
    }
}
