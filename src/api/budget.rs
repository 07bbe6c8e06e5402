//! The memory that all requests and answers share, so that the total is bounded however many clients there are.
//! tower-http limits each body by itself, and tower counts requests whatever their size.
//!
//! Small bodies and answers need none of the budget, so a flood never keeps out a stop, a play or a status.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use menagerie_model::limits::MIB;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, OwnedSemaphorePermit as Permit, Semaphore};
use tokio::time::timeout;

use super::error::{ApiError, Result};
use crate::show::Fault;

/// The bytes of a body, and of a parsed body or an answer, that are free of the budget.
pub const SMALL_BODY: usize = 16 * 1024;
const SMALL_ALLOCATION: usize = 64 * 1024;

const ARRIVING_BYTES: usize = 32 * MIB;
const PARSED_BYTES: usize = 128 * MIB;
const UNREAD_BYTES: usize = 128 * MIB;

/// Transfers above the ordinary limit that may be in memory at once.
const LARGE_TRANSFERS: usize = 2;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Budget {
    arriving: Arc<Semaphore>,
    parsed: Arc<Semaphore>,
    large_transfers: Arc<Semaphore>,
    unread: AtomicUsize,
}

impl Default for Budget {
    fn default() -> Self {
        let [arriving, parsed, large_transfers] =
            [ARRIVING_BYTES, PARSED_BYTES, LARGE_TRANSFERS].map(|permits| Arc::new(Semaphore::new(permits)));
        Self { arriving, parsed, large_transfers, unread: AtomicUsize::new(0) }
    }
}

/// What one request holds of the budget, until it is answered.
pub struct Reservation {
    budget: Arc<Budget>,
    arriving: Mutex<Option<Permit>>,
    parsed: OnceCell<Permit>,
    large_transfer: OnceCell<Permit>,
}

pub type Reserve = Extension<Arc<Reservation>>;

impl Reservation {
    /// Covers a body that has grown to `bytes`. This never waits: bodies that each held a part would deadlock.
    pub fn arrival(&self, bytes: usize) -> Result<()> {
        let mut held = self.arriving.lock();
        let missing = bytes.saturating_sub(SMALL_BODY + held.as_ref().map_or(0, Permit::num_permits));
        let more = self.budget.arriving.clone().try_acquire_many_owned(missing as u32).map_err(|_| busy())?;
        match &mut *held {
            Some(permit) => permit.merge(more),
            None => *held = Some(more),
        }
        Ok(())
    }

    /// Covers what this JSON is parsed into, in place of its arrival.
    pub async fn parsing(&self, json: &[u8]) -> Result<()> {
        // Two bytes of JSON can become a value of a hundred, of which an edit makes copies.
        let values = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        let cost = (4 * json.len() + 256 * values).min(PARSED_BYTES / 2);
        if cost > SMALL_ALLOCATION {
            self.parsed.get_or_try_init(|| acquire(&self.budget.parsed, cost)).await?;
        }
        *self.arriving.lock() = None;
        Ok(())
    }

    /// Covers a body or an answer of any size, in place of its arrival.
    pub async fn large_transfer(&self) -> Result<()> {
        self.large_transfer.get_or_try_init(|| acquire(&self.budget.large_transfers, 1)).await?;
        *self.arriving.lock() = None;
        Ok(())
    }
}

fn busy() -> ApiError {
    Fault::Busy.because("other large transfers are under way; try again").into()
}

async fn acquire(semaphore: &Arc<Semaphore>, permits: usize) -> Result<Permit> {
    let permit = timeout(LONGEST_WAIT, semaphore.clone().acquire_many_owned(permits as u32)).await;
    permit.ok().and_then(Result::ok).ok_or_else(busy)
}

/// Lets only a few GETs work at once, on routes that load much before they know its size.
pub async fn limit_reads(
    State(readers): State<Arc<Semaphore>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let _permit = if request.method().is_safe() { Some(acquire(&readers, 1).await?) } else { None };
    Ok(next.run(request).await)
}

/// Gives each request a [`Reservation`], and lets its answer wait for the client unless too much is waiting already.
pub async fn account(State(budget): State<Arc<Budget>>, mut request: Request, next: Next) -> Response {
    let (arriving, parsed, large_transfer) = Default::default();
    let reservation = Arc::new(Reservation { budget: budget.clone(), arriving, parsed, large_transfer });
    request.extensions_mut().insert(reservation.clone());
    let (is_read, response) = (request.method().is_safe(), next.run(request).await);
    // Files and backups are streamed, and have no exact size here.
    if response.body().size_hint().exact().is_none_or(|size| size <= SMALL_ALLOCATION as u64) {
        return response;
    }
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let (waiting, unread) = (budget.unread.fetch_add(bytes.len(), SeqCst), Unread(bytes, budget));
    if waiting >= UNREAD_BYTES && is_read {
        return busy().into_response();
    }
    // An edit that is done cannot be refused, so its answer gets twice the limit, and beyond that is broken off.
    let body = if waiting < 2 * UNREAD_BYTES {
        Bytes::from_owner(unread).into()
    } else {
        Body::from_stream(futures_util::stream::iter([Err::<Bytes, _>("too many answers are unread")]))
    };
    Response::from_parts(head, body)
}

/// An answer that counts against the budget until its last byte has gone.
struct Unread(Bytes, Arc<Budget>);

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.1.unread.fetch_sub(self.0.len(), SeqCst);
    }
}
