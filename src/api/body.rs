//! Request bodies: bounded in size and time, and always read to the end.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming, SizeHint};
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout, timeout_at};

use super::error::{ApiError, Result};
use crate::model::{Document, Invalid, json, limits};
use crate::show::{Fault, off_thread};

/// A body must arrive within this, plus a second for each [`SLOWEST_RATE`] bytes that it has brought.
const GRACE: Duration = Duration::from_secs(20);
const SLOWEST_RATE: usize = 50_000;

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

/// A document to upsert. Keep it until the answer is written: a large one holds a turn.
pub struct Upload<D> {
    pub document: D,
    pub turn: Option<SemaphorePermit<'static>>,
}

impl<S: Sync, D: Document> FromRequest<S> for Upload<D> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (bytes, turn) = read(request.into_body(), D::KIND.most_bytes()).await?;
        Ok(Self { document: off_thread(move || D::parse(&bytes)).await??, turn })
    }
}

async fn read(mut body: Body, limit: usize) -> Result<(Vec<u8>, Option<SemaphorePermit<'static>>)> {
    let too_large = || {
        let message =
            format!("the body is larger than {} MiB, the limit for this route", limit / limits::MIB);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    };
    let too_slow = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body arrived too slowly");
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let (mut bytes, mut turn, mut started) = (Vec::new(), None, Instant::now());
    loop {
        let deadline = started + GRACE + Duration::from_secs((bytes.len() / SLOWEST_RATE) as u64);
        let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? else {
            return Ok((bytes, turn));
        };
        let frame = frame.map_err(|cause| Invalid::new(format!("the body was cut short: {cause}")))?;
        let data = frame.into_data().unwrap_or_default();
        if bytes.len() + data.len() > limit {
            return Err(too_large());
        }
        bytes.extend_from_slice(&data);
        if bytes.len() > limits::DOCUMENT_BYTES && turn.is_none() {
            let permit = timeout(WAIT_FOR_TURN, LARGE_BODIES.acquire()).await.ok().and_then(Result::ok);
            turn = Some(
                permit.ok_or_else(|| Fault::Busy.because("other large uploads are under way; try again"))?,
            );
            started = Instant::now();
        }
    }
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
