//! Accepts connections, within limits.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tower::ServiceExt;

use super::Tls;
use super::body::Thorough;
use super::error::ApiError;
use super::impatient::Impatient;
use super::room::{self, Share};
use crate::show::Fault;

/// HTTP connections at once. One that becomes a WebSocket stops counting here.
const CONNECTIONS: usize = 1024;

/// How long a connection may take to send a request's head, stay idle between requests, or leave an answer unread.
const IDLE: Duration = Duration::from_secs(60);

/// The most that a connection buffers, and so the limit on a request's head.
const BUFFER_BYTES: usize = 64 * 1024;

/// The two ends of a request's connection.
#[derive(Clone, Copy, Debug)]
pub struct Ends {
    pub client: SocketAddr,
    pub server: SocketAddr,
}

/// Serves until it is dropped. With `tls` the port takes both HTTPS and HTTP, which is all that controllers speak.
pub async fn serve(listener: TcpListener, tls: Option<Tls>, router: Router) -> Infallible {
    let room = Arc::new(Semaphore::new(CONNECTIONS));
    loop {
        match listener.accept().await {
            Ok((stream, client)) => {
                let (permit, tls, router) = (room.clone().try_acquire_owned(), tls.clone(), router.clone());
                tokio::spawn(async move {
                    match permit {
                        Ok(_permit) => greet(stream, client, tls, router).await,
                        Err(_) => turn_away(stream).await,
                    }
                });
            }
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

async fn greet(stream: TcpStream, client: SocketAddr, tls: Option<Tls>, router: Router) {
    const TLS_HANDSHAKE: u8 = 0x16;

    let (Ok(server), Ok(())) = (stream.local_addr(), stream.set_nodelay(true)) else { return };
    let (ends, mut first) = (Ends { client, server }, [0]);
    if tls.is_some() && timeout(IDLE, stream.peek(&mut first)).await.is_err() {
        return;
    }
    let Some(Tls(acceptor)) = tls.filter(|_| first == [TLS_HANDSHAKE]) else {
        return converse(Box::new(stream), ends, router).await;
    };
    // Boxed, or every plain connection's task would have room for a handshake.
    match Box::pin(timeout(IDLE, acceptor.accept(stream))).await.map(|secured| secured.map(Box::new)) {
        Ok(Ok(secured)) => converse(secured, ends, router).await,
        Ok(Err(error)) => tracing::debug!("TLS with {client}: {error}"),
        Err(_) => {}
    }
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

async fn converse(stream: Box<dyn Stream>, ends: Ends, router: Router) {
    let (client, service) = (ends.client, service_fn(move |request| answer(router.clone(), request, ends)));
    let is_http = Arc::new(());
    let stream = Impatient::new(stream, IDLE, Arc::downgrade(&is_http));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    if let Err(error) = connection.with_upgrades().await {
        tracing::debug!("connection from {client}: {error}");
    }
}

/// Each request is a task of its own: a client that hangs up cannot cancel a write halfway between the
/// database and memory, and a panic takes down nothing else.
async fn answer(
    router: Router,
    mut request: hyper::Request<Incoming>,
    ends: Ends,
) -> Result<Response, Infallible> {
    let (method, share) = (request.method().clone(), Share::default());
    request.extensions_mut().insert(ends);
    request.extensions_mut().insert(share.clone());
    let task = tokio::spawn(async move {
        let response = router.oneshot(request.map(|body| Body::new(Thorough::from(body)))).await?;
        drop(share);
        Ok(room::admit(&method, response).await)
    });
    task.await.unwrap_or_else(|failure| Ok(ApiError::from(Fault::Internal.because(failure)).into_response()))
}

async fn turn_away(mut stream: TcpStream) {
    let message = format!("the server has {CONNECTIONS} connections, which is its limit");
    let body = serde_json::json!({"status": "error", "code": 503, "message": message, "error_code": "busy"})
        .to_string();
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nconnection: close";
    let reply = async {
        stream
            .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .await?;
        stream.shutdown().await?;
        // Closing with the request unread would reset the connection before the client reads this.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = timeout(Duration::from_millis(250), reply).await;
}
