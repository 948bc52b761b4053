//! Keeps out other web sites, and other machines that lack the token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use rand::RngExt;
use rand::distr::Alphanumeric;

use super::pages;
use super::problem::Problem;

/// The editor sets styles from script, so those may be inline. Scripts may not.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
    object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub struct Guard {
    token: Option<String>,
    /// Whether the token was made up here, and so must be shown.
    made_up: bool,
}

impl Guard {
    pub fn new(host: IpAddr, token: Option<String>) -> Guard {
        let made_up = token.is_none() && !host.is_loopback();
        let random = || rand::rng().sample_iter(Alphanumeric).take(32).map(char::from).collect();
        Guard { token: token.or(made_up.then(random)), made_up }
    }

    /// A browser never sends what follows `#`.
    pub fn address(&self, bound: SocketAddr) -> String {
        let token = self.token.as_ref().filter(|_| self.made_up);
        format!(
            "http://{bound}/{}",
            token.map(|token| format!("#token={token}")).unwrap_or_default()
        )
    }

    fn admit(&self, request: &Request) -> Result<(), Problem> {
        let header = |name: &str| {
            request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
        };
        let (host, is_page) =
            (header("host").unwrap_or_default(), pages::has(request.uri().path()));
        let refuse = |problem: &str| Err(Problem(StatusCode::FORBIDDEN, problem.into()));
        // A site can point its own name at this machine, but then it sends that name.
        if self.token.is_none() && !is_loopback(host) {
            return refuse("ask for localhost; under any other name the server needs --token");
        }
        let foreign = header("origin")
            .is_some_and(|origin| origin.split_once("://").is_none_or(|own| own.1 != host))
            || header("sec-fetch-site")
                .is_some_and(|site| !["same-origin", "none"].contains(&site));
        // No browser sends a token by itself, and behind a proxy even our own pages look foreign.
        if foreign && self.token.is_none() && !(is_page && request.method() == Method::GET) {
            return refuse("other web sites may not use this server");
        }
        let given = header("authorization")
            .and_then(|own| own.split_once(' '))
            .filter(|own| own.0.eq_ignore_ascii_case("bearer"));
        // Hashes are compared in constant time.
        let hash = |token: &str| blake3::hash(token.trim().as_bytes());
        if self
            .token
            .as_ref()
            .is_some_and(|token| !is_page && given.map(|own| hash(own.1)) != Some(hash(token)))
        {
            return Err(Problem(
                StatusCode::UNAUTHORIZED,
                "send the token as \"Authorization: Bearer TOKEN\"".into(),
            ));
        }
        Ok(())
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|own| {
        let name = own.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    let challenge = (response.status() == StatusCode::UNAUTHORIZED)
        .then_some((header::WWW_AUTHENTICATE, "Bearer"));
    let always = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (header::HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    response.headers_mut().extend(
        always
            .into_iter()
            .chain(challenge)
            .map(|(name, value)| (name, HeaderValue::from_static(value))),
    );
    response
}
