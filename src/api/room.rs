//! The memory that all requests and answers share, so that the total is bounded however many clients there are.
//!
//! Small ones need none of it, so a flood never keeps out a stop, a play or a status.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use menagerie_model::limits::MIB;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::error::{ApiError, Result};
use crate::show::Fault;

/// A body up to this size arrives without asking.
pub const SMALL_BODY: usize = 16 * 1024;

/// What a parsed body, or an answer, may take without asking.
const SMALL_SHARE: usize = 64 * 1024;

static ARRIVING: Semaphore = Semaphore::const_new(32 * MIB);

const PARSED_BYTES: usize = 128 * MIB;
static PARSED: Semaphore = Semaphore::const_new(PARSED_BYTES);

const UNREAD_BYTES: usize = 128 * MIB;
static UNREAD: AtomicUsize = AtomicUsize::new(0);

/// Bodies above the ordinary limit that may be in memory at once.
static LARGE_BODIES: Semaphore = Semaphore::const_new(2);

const WAIT_FOR_TURN: Duration = Duration::from_secs(60);

fn crowded() -> ApiError {
    Fault::Busy.because("other large transfers are under way; try again").into()
}

async fn in_turn(room: &Semaphore, amount: usize) -> Result<SemaphorePermit<'_>> {
    let permit = timeout(WAIT_FOR_TURN, room.acquire_many(amount as u32)).await;
    permit.ok().and_then(Result::ok).ok_or_else(crowded)
}

pub async fn large_turn() -> Result<SemaphorePermit<'static>> {
    in_turn(&LARGE_BODIES, 1).await
}

/// Room for a body that is not parsed yet.
#[derive(Default)]
pub struct Arrival(Option<SemaphorePermit<'static>>);

impl Arrival {
    /// It never waits: bodies that each held a part would wait for one another.
    pub fn grow_to(&mut self, bytes: usize) -> Result<()> {
        let held = SMALL_BODY + self.0.as_ref().map_or(0, SemaphorePermit::num_permits);
        if bytes > held {
            let mut more = ARRIVING.try_acquire_many((bytes - held) as u32).map_err(|_| crowded())?;
            self.0.take().into_iter().for_each(|earlier| more.merge(earlier));
            self.0 = Some(more);
        }
        Ok(())
    }
}

/// Room for what a request's JSON is parsed into. It is kept until the request is answered.
#[derive(Clone, Default)]
pub struct Share(Arc<Mutex<Option<SemaphorePermit<'static>>>>);

impl Share {
    pub async fn take_for(&self, json: &[u8]) -> Result<()> {
        // Two bytes of JSON can become a value of a hundred, of which an edit makes copies.
        let values = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        let cost = 4 * json.len() + 256 * values;
        if cost > SMALL_SHARE {
            let permit = in_turn(&PARSED, cost.min(PARSED_BYTES / 2)).await?;
            *self.0.lock() = Some(permit);
        }
        Ok(())
    }
}

/// For routes whose GETs load or write much before their size is known.
pub async fn read_in_turn(
    State(readers): State<Arc<Semaphore>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let _turn = if request.method().is_safe() { Some(in_turn(&readers, 1).await?) } else { None };
    Ok(next.run(request).await)
}

/// An answer that counts towards [`UNREAD`] until its last byte has gone.
struct Unread(Bytes);

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        UNREAD.fetch_sub(self.0.len(), SeqCst);
    }
}

/// Lets an answer wait for its client, unless too much is waiting already.
pub async fn admit(method: &Method, response: Response) -> Response {
    // Files and backups are streamed, and have no exact size here.
    if response.body().size_hint().exact().is_none_or(|size| size <= SMALL_SHARE as u64) {
        return response;
    }
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let (waiting, unread) = (UNREAD.fetch_add(bytes.len(), SeqCst), Unread(bytes));
    if waiting >= UNREAD_BYTES && method.is_safe() {
        return crowded().into_response();
    }
    // What has been done cannot be refused, so its answer gets more room, and beyond that is broken off.
    let body = if waiting < 2 * UNREAD_BYTES {
        Bytes::from_owner(unread).into()
    } else {
        Body::from_stream(futures_util::stream::iter([Err::<Bytes, _>("too many answers are unread")]))
    };
    Response::from_parts(head, body)
}
