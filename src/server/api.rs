//! The JSON API. Each route is one call of the library; docs/server.md lists them.

use std::sync::{Arc, Mutex};

use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use factloom::{
    BuildOptions, Date, Document, DocumentNumber, EntityChange, ExpandOptions, FactFilter,
    Progress, QUERIES, Verdict, View, document_from_json,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;

use super::problem::Problem;
use super::{Server, locked};

type Shared = State<Arc<Server>>;
type Answer = Result<Response, Problem>;
type Body<T> = Result<Json<T>, JsonRejection>;

const USUAL_LIMIT: usize = 50;
const HIGHEST_LIMIT: usize = 1000;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route(
            "/status",
            get(async |server: Shared| read(server, |view, _| Ok(view.status())).await),
        )
        .route(
            "/schema",
            get(async |server: Shared| read(server, |view, _| Ok(view.schema().clone())).await),
        )
        .route(
            "/queries",
            get(async || {
                Json(Vec::from_iter(
                    QUERIES.iter().map(|(name, query)| json!({"name": name, "query": query})),
                ))
            }),
        )
        .route("/search", get(search))
        .route("/entities", get(entities).post(change_entities))
        .route("/facts", get(facts))
        .route("/paths", get(paths))
        .route("/changes", get(changes))
        .route("/documents", post(add))
        .route("/documents/{number}", get(article))
        .route("/relations", post(teach))
        .route("/relations/{name}", get(relation))
        .route("/review", get(queue).post(review))
        .route("/exemplars/reject", post(reject))
        .route("/expand", post(expand))
        .route("/extract", post(extract))
}

/// The library blocks, so it runs beside the threads that serve.
async fn blocking<T: Serialize>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Answer {
    tokio::task::spawn_blocking(|| work().map(|value| Json(value).into_response()))
        .await
        .map_err(Problem::internal)?
}

async fn read<T: Serialize>(
    State(server): Shared,
    work: impl FnOnce(&View, &Server) -> Result<T, Problem> + Send + 'static,
) -> Answer {
    // A read may hold much of the graph in memory, and runs on when its client leaves.
    static TURNS: Semaphore = Semaphore::const_new(8);
    let turn = TURNS.acquire().await;
    blocking(move || {
        let _turn = turn;
        work(&*server.latest.view()?, &server)
    })
    .await
}

/// The reply has the `notes` that the command would print.
async fn write<T: Serialize>(
    State(server): Shared,
    work: impl FnOnce(&Server, &Notes) -> Result<T, factloom::Error> + Send + 'static,
) -> Answer {
    #[derive(Serialize)]
    struct Noted<T> {
        #[serde(flatten)]
        outcome: T,
        notes: Vec<String>,
    }
    blocking(move || {
        let (_turn, notes) = (locked(&server.writing), Notes::default());
        let outcome = work(&server, &notes);
        let notes = locked(&notes.0).clone();
        match outcome {
            Err(factloom::Error::NothingRead) => Err(Problem::request(notes.join("\n"))),
            outcome => Ok(Noted { outcome: outcome?, notes }),
        }
    })
    .await
}

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

impl Progress for Notes {
    fn note(&self, message: &str) {
        locked(&self.0).push(message.into());
    }
}

fn body<T>(given: Body<T>) -> Result<T, Problem> {
    given.map(|Json(value)| value).map_err(|refused| Problem(refused.status(), refused.body_text()))
}

/// Those of all the routes that read.
#[derive(Deserialize)]
struct Parameters {
    q: Option<String>,
    name: Option<String>,
    about: Option<String>,
    relation: Option<String>,
    as_of: Option<Date>,
    from: Option<String>,
    to: Option<String>,
    since: Option<String>,
    limit: Option<usize>,
}

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Parameters, Problem> {
        Query::try_from_uri(&request.uri)
            .map(|Query(given)| given)
            .map_err(|refused| Problem::request(refused.body_text()))
    }
}

impl Parameters {
    fn limit(&self) -> usize {
        self.limit.unwrap_or(USUAL_LIMIT).min(HIGHEST_LIMIT)
    }
}

fn required<'a>(value: &'a Option<String>, name: &str) -> Result<&'a str, Problem> {
    value.as_deref().ok_or_else(|| Problem::request(format!("the parameter {name} is missing")))
}

async fn search(server: Shared, given: Parameters) -> Answer {
    read(server, move |view, _| Ok(view.search(required(&given.q, "q")?, given.limit())?)).await
}

async fn entities(server: Shared, given: Parameters) -> Answer {
    read(server, move |view, _| {
        Ok(match &given.name {
            Some(name) => view.entities(Some(name))?.into_iter().take(given.limit()).collect(),
            None => view.entities_like(given.q.as_deref().unwrap_or_default(), given.limit())?,
        })
    })
    .await
}

async fn facts(
    server: Shared,
    Parameters { about, relation, as_of, limit, .. }: Parameters,
) -> Answer {
    read(server, move |view, _| {
        let mut facts = view.facts(&FactFilter { about, relation, as_of, most: limit })?;
        facts.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        Ok(facts)
    })
    .await
}

async fn paths(server: Shared, given: Parameters) -> Answer {
    read(server, move |view, _| {
        Ok(view.paths(required(&given.from, "from")?, required(&given.to, "to")?, given.limit())?)
    })
    .await
}

async fn changes(server: Shared, given: Parameters) -> Answer {
    let since = given
        .since
        .map(|own| own.parse())
        .transpose()
        .map_err(|problem: String| Problem::request(problem))?;
    read(server, move |view, _| Ok(view.changes(since)?)).await
}

async fn article(server: Shared, Path(number): Path<String>) -> Answer {
    let number = DocumentNumber(number.parse().map_err(Problem::request)?);
    read(server, move |view, _| {
        view.article(number)?
            .ok_or(Problem(StatusCode::NOT_FOUND, "there is no such document".into()))
    })
    .await
}

async fn relation(server: Shared, Path(name): Path<String>) -> Answer {
    read(server, move |view, server| Ok(view.relation(&name, &server.model)?)).await
}

async fn queue(server: Shared, given: Parameters) -> Answer {
    read(server, move |view, server| {
        Ok(view.queue(given.relation.as_deref(), given.limit(), &server.model)?)
    })
    .await
}

/// One document as in JSON Lines, or an array of them.
fn documents(given: Body<Value>) -> Result<Vec<Document>, Problem> {
    let list = match body(given)? {
        Value::Array(list) => list,
        one => vec![one],
    };
    let document = |(nth, value): (usize, Value)| {
        let fields = Map::deserialize(value).map_err(|error| error.to_string());
        fields
            .and_then(document_from_json)
            .map_err(|problem| Problem::request(format!("document {nth}: {problem}")))
    };
    (1..).zip(list).map(document).collect()
}

async fn extract(server: Shared, given: Body<Value>) -> Answer {
    let mut documents = documents(given)?;
    documents.retain(Document::may_be_english);
    read(server, move |view, server| Ok(view.extractor(&server.model)?.extract(&documents)?)).await
}

async fn add(server: Shared, given: Body<Value>) -> Answer {
    let documents = documents(given)?;
    write(server, |server, notes| {
        server.kb.add(
            documents,
            &BuildOptions { model: server.model.clone(), ..BuildOptions::default() },
            notes,
        )
    })
    .await
}

async fn review(server: Shared, given: Body<Vec<Verdict>>) -> Answer {
    let verdicts = body(given)?;
    write(server, move |server, notes| server.kb.review(&verdicts, &server.model, notes)).await
}

#[derive(Deserialize)]
struct Lesson {
    example: Verdict,
    #[serde(default)]
    symmetric: bool,
}

async fn teach(server: Shared, given: Body<Lesson>) -> Answer {
    let Lesson { example, symmetric } = body(given)?;
    write(server, move |server, notes| server.kb.teach(&example, symmetric, &server.model, notes))
        .await
}

async fn change_entities(server: Shared, given: Body<EntityChange>) -> Answer {
    let change = body(given)?;
    write(server, move |server, notes| server.kb.change_entities(&change, &server.model, notes))
        .await
}

async fn reject(server: Shared, given: Body<Vec<String>>) -> Answer {
    let ids = body(given)?;
    write(server, move |server, notes| server.kb.reject_exemplars(&ids, &server.model, notes)).await
}

/// It takes a JSON body that it does not need, as a form on another site cannot send one.
async fn expand(server: Shared, given: Body<Map<String, Value>>) -> Answer {
    body(given)?;
    write(server, |server, notes| {
        let options = ExpandOptions {
            from_seeds: true,
            model: server.model.clone(),
            ..ExpandOptions::default()
        };
        server.kb.expand(&options, notes)
    })
    .await
}
