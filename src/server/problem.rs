//! A failure as an HTTP response.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use factloom::oxigraph::sparql::QueryEvaluationError;
use factloom::{Error, StoreError};

/// The body is `{"error": "…"}`.
#[derive(Debug)]
pub struct Problem(pub StatusCode, pub String);

impl Problem {
    pub fn request(problem: impl ToString) -> Problem {
        Problem(StatusCode::BAD_REQUEST, problem.to_string())
    }

    pub fn internal(problem: impl ToString) -> Problem {
        Problem(StatusCode::INTERNAL_SERVER_ERROR, problem.to_string())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        let status = match &error {
            Error::Store(StoreError::Locked { .. }) => StatusCode::CONFLICT,
            Error::Store(StoreError::Missing(_)) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Store(StoreError::Full) => StatusCode::INSUFFICIENT_STORAGE,
            Error::Store(StoreError::Query(QueryEvaluationError::Dataset(_))) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            Error::Store(
                StoreError::Syntax(_) | StoreError::QueryLimit(_) | StoreError::Query(_),
            ) => StatusCode::BAD_REQUEST,
            Error::Store(_) | Error::Model(_) | Error::OtherModel { .. } | Error::Output(_) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::BAD_REQUEST,
        };
        Problem(status, error.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({"error": self.1}))).into_response()
    }
}
