//! Every failure becomes a Status with an `error_code`.

use axum::Json;
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use menagerie_model::Invalid;
use menagerie_model::json::excerpt;

use super::Status;
use crate::show::{self, Fault, User};

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct ApiError {
    pub http: StatusCode,
    pub code: &'static str,
    pub message: String,
    users: Vec<User>,
}

impl ApiError {
    pub fn new(http: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { http, code, message: message.into(), users: Vec::new() }
    }
}

impl From<show::Error> for ApiError {
    fn from(error: show::Error) -> Self {
        let http = match error.fault {
            Fault::Invalid => StatusCode::BAD_REQUEST,
            Fault::Forbidden => StatusCode::FORBIDDEN,
            Fault::NotFound => StatusCode::NOT_FOUND,
            Fault::Elsewhere => StatusCode::MISDIRECTED_REQUEST,
            Fault::Outdated => StatusCode::PRECONDITION_FAILED,
            // Not 408, on which a browser sends the request again and so queues a move twice.
            Fault::Timeout => StatusCode::CONFLICT,
            Fault::Conflict
            | Fault::InUse
            | Fault::AmbiguousName
            | Fault::Stopped
            | Fault::Cancelled
            | Fault::NotHomed
            | Fault::Disconnected
            | Fault::Streaming
            | Fault::LimitReached => StatusCode::CONFLICT,
            Fault::Unfinished | Fault::JointLimit | Fault::Unreachable | Fault::Collision => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Fault::Busy | Fault::DatabaseUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            Fault::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { http, code: error.fault.code(), message: error.message, users: error.users }
    }
}

impl From<Invalid> for ApiError {
    fn from(invalid: Invalid) -> Self {
        show::Error::from(invalid).into()
    }
}

impl From<ApiError> for Status {
    fn from(ApiError { http, code, message, users }: ApiError) -> Self {
        let (status, error_code) = ("error".into(), Some(code.into()));
        Self { status, code: http.as_u16(), message, error_code, session_id: None, users }
    }
}

impl From<show::Error> for Status {
    fn from(error: show::Error) -> Self {
        ApiError::from(error).into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if self.http == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!("{}", self.message);
        }
        let http = self.http;
        let mut response = (http, Json(Status::from(self))).into_response();
        if http == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Rewords the refusals that the framework makes by itself, such as an unknown route or a bad path.
pub async fn as_status(request: Request, next: Next) -> Response {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let response = next.run(request).await;
    let http = response.status();
    tracing::debug!("{method} {} {}", uri.path(), http.as_u16());
    if !http.is_client_error()
        || response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json")
    {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let (path, text) = (excerpt(uri.path()), axum::body::to_bytes(body, 64 * 1024).await.unwrap_or_default());
    let (code, message) = match http {
        StatusCode::NOT_FOUND => ("not_found", format!("there is no route {path}; /docs/ lists them")),
        StatusCode::METHOD_NOT_ALLOWED => ("method_not_allowed", format!("{path} does not take {method}")),
        StatusCode::RANGE_NOT_SATISFIABLE => ("invalid", "that range is outside the file".into()),
        _ => ("invalid", excerpt(&String::from_utf8_lossy(&text))),
    };
    parts.headers.remove(CONTENT_TYPE);
    parts.headers.remove(CONTENT_LENGTH);
    (parts.headers, ApiError::new(http, code, message)).into_response()
}
