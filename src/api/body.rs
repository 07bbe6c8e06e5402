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
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout, timeout_at};

use super::App;
use super::error::{ApiError, Result};
use crate::model::{Document, Invalid, json, limits};
use crate::show::{Fault, off_thread};

/// A body must arrive within this, plus a second for each [`SLOWEST_RATE`] bytes that it has brought.
const GRACE: Duration = Duration::from_secs(20);
const SLOWEST_RATE: u64 = 50_000;

/// How long the rest of an unwanted body is read for.
const DISCARDING: Duration = Duration::from_secs(10);

/// Bodies above the ordinary limit that may be in memory at once.
static LARGE_BODIES: Semaphore = Semaphore::const_new(2);
const WAIT_FOR_TURN: Duration = Duration::from_secs(60);

/// A JSON object of ordinary size, whatever its content type says. No body reads as `{}`.
pub struct Parsed<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Parsed<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (bytes, _) = read(request.into_body(), limits::DOCUMENT_BYTES).await?;
        Ok(Self(json::parse(if bytes.is_empty() { b"{}" } else { &bytes })?))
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
        Ok(Self(read(request.into_body(), limits::DOCUMENT_BYTES).await?.0))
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
        let (bytes, turn) = read(request.into_body(), D::KIND.most_bytes()).await?;
        let show = app.show.clone();
        Ok(Self { document: off_thread(move || show.identify(D::parse(&bytes)?, &bytes)).await??, turn })
    }
}

/// Another tool's file. It holds a turn whatever its size, since a small one may unpack to much.
pub struct ForeignFile(pub Vec<u8>, pub SemaphorePermit<'static>);

impl<S: Sync> FromRequest<S> for ForeignFile {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        match read(request.into_body(), limits::IMPORT_BYTES).await? {
            (bytes, Some(turn)) => Ok(Self(bytes, turn)),
            (bytes, None) => Ok(Self(bytes, large_turn().await?)),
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

pub async fn large_turn() -> Result<SemaphorePermit<'static>> {
    let permit = timeout(WAIT_FOR_TURN, LARGE_BODIES.acquire()).await.ok().and_then(Result::ok);
    Ok(permit.ok_or_else(|| Fault::Busy.because("other large transfers are under way; try again"))?)
}

async fn read(body: Body, limit: usize) -> Result<(Vec<u8>, Option<SemaphorePermit<'static>>)> {
    let (mut chunks, mut bytes, mut turn) = (Chunks::new(body, limit as u64)?, Vec::new(), None);
    while let Some(chunk) = chunks.next().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > limits::DOCUMENT_BYTES && turn.is_none() {
            turn = Some(large_turn().await?);
            chunks.started = Instant::now();
        }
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
