//! The SPARQL protocol, a JSON API and the web interface, over one knowledge base.

mod api;
mod guard;
mod pages;
mod problem;
mod sparql;
pub mod worker;

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use factloom::{KnowledgeBase, ModelChoice, View};
use tokio::net::TcpListener;

use self::guard::Guard;
use self::worker::Workers;

/// Twice the largest document, which leaves room for JSON's escapes.
const BODY_BYTES: usize = 20_000_000;

pub struct Options {
    pub host: IpAddr,
    pub port: u16,
    pub token: Option<String>,
    /// How long a query may run.
    pub timeout: Duration,
    pub model: ModelChoice,
}

struct Server {
    kb: KnowledgeBase,
    latest: Arc<Latest>,
    model: ModelChoice,
    workers: Workers,
    /// Changes wait for each other here, where they would fail on the knowledge base's lock.
    writing: Mutex<()>,
}

/// `ready` gets the address to open.
pub fn serve(folder: &Path, options: Options, ready: impl FnOnce(String)) -> Result<()> {
    let Options { host, port, token, timeout, model } = options;
    let latest = Latest::new(folder.into());
    latest.view()?;
    let (guard, workers) = (Guard::new(host, token), Workers::new(folder, timeout)?);
    let server =
        Server { kb: KnowledgeBase::at(folder), latest, model, workers, writing: Mutex::default() };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(64 << 20)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let address = SocketAddr::new(host, port);
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        ready(guard.address(listener.local_addr()?));
        let routes = Router::new()
            .route("/sparql", get(sparql::get).post(sparql::post))
            .nest("/api", api::routes())
            .fallback(get(pages::get))
            .layer(DefaultBodyLimit::max(BODY_BYTES))
            .layer(middleware::from_fn_with_state(Arc::new(guard), guard::check))
            .with_state(Arc::new(server));
        Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes).await?)
    })
}

/// The last commit, kept open between requests.
struct Latest {
    folder: PathBuf,
    view: Mutex<Option<Arc<View>>>,
}

impl Latest {
    /// It lets go of an outdated commit by itself, so that a writer can erase that.
    fn new(folder: PathBuf) -> Arc<Latest> {
        let latest = Arc::new(Latest { folder, view: Mutex::default() });
        let watched = latest.clone();
        thread::spawn(move || {
            loop {
                thread::sleep(Duration::from_millis(500));
                locked(&watched.view).take_if(|view| !view.is_current());
            }
        });
        latest
    }

    fn view(&self) -> Result<Arc<View>, factloom::Error> {
        let mut kept = locked(&self.view);
        let view = match kept.take().filter(|view| view.is_current()) {
            Some(view) => view,
            None => KnowledgeBase::at(&self.folder).view()?.into(),
        };
        Ok(kept.insert(view).clone())
    }
}

/// Nothing behind these locks is left half changed by a panic.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
