//! The query operation of the SPARQL 1.1 Protocol.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use factloom::oxigraph::io::{JsonLdProfileSet, RdfFormat};
use factloom::oxigraph::model::{GraphName, NamedNode, NamedOrBlankNode};
use factloom::oxigraph::sparql::QueryResults;
use factloom::oxigraph::sparql::results::QueryResultsFormat;
use factloom::{Query, View, write_rows, write_triples};
use serde::{Deserialize, Serialize};

use super::Server;
use super::problem::Problem;

const ROWS: [QueryResultsFormat; 4] = [
    QueryResultsFormat::Json,
    QueryResultsFormat::Xml,
    QueryResultsFormat::Csv,
    QueryResultsFormat::Tsv,
];

fn triples() -> [RdfFormat; 4] {
    [
        RdfFormat::Turtle,
        RdfFormat::NTriples,
        RdfFormat::RdfXml,
        RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() },
    ]
}

/// What a worker is asked.
#[derive(Default, Serialize, Deserialize)]
pub struct Question {
    query: String,
    accept: String,
    default_graphs: Vec<String>,
    named_graphs: Vec<String>,
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub async fn get(
    server: State<Arc<Server>>,
    RawQuery(url): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let mut parameters = form(url.unwrap_or_default().as_bytes());
    if parameters.is_empty() {
        parameters.push(("query".into(), description(text(&headers, header::HOST))));
    }
    ask(&server, parameters, &headers).await
}

pub async fn post(
    server: State<Arc<Server>>,
    RawQuery(url): RawQuery,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Problem> {
    let mut parameters = form(url.unwrap_or_default().as_bytes());
    let kind = text(&headers, header::CONTENT_TYPE)
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    match &*kind {
        "application/x-www-form-urlencoded" => parameters.extend(form(&body)),
        "application/sparql-query" => parameters
            .push(("query".into(), String::from_utf8(body.into()).map_err(Problem::request)?)),
        "application/sparql-update" => parameters.push(("update".into(), String::new())),
        _ => {
            return Err(Problem(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send application/sparql-query, or a form".into(),
            ));
        }
    }
    ask(&server, parameters, &headers).await
}

fn form(encoded: &[u8]) -> Vec<(String, String)> {
    form_urlencoded::parse(encoded).into_owned().collect()
}

async fn ask(
    server: &Server,
    parameters: Vec<(String, String)>,
    headers: &HeaderMap,
) -> Result<Response, Problem> {
    let all = |name: &str| {
        parameters.iter().filter(|own| own.0 == name).map(|own| own.1.clone()).collect::<Vec<_>>()
    };
    if !all("update").is_empty() {
        return Err(Problem(StatusCode::FORBIDDEN, "SPARQL cannot change the graph".into()));
    }
    let [query] =
        all("query").try_into().map_err(|_| Problem::request("give exactly one query"))?;
    let accept = text(headers, header::ACCEPT).to_lowercase();
    let question = Question {
        query,
        accept,
        default_graphs: all("default-graph-uri"),
        named_graphs: all("named-graph-uri"),
    };
    let (kind, body) = server.workers.ask(question).await?;
    Ok(([(header::CONTENT_TYPE, &*kind), (header::VARY, "Accept")], body).into_response())
}

/// The service description, as a query that gives it in any format.
fn description(host: &str) -> String {
    let formats =
        ROWS.map(QueryResultsFormat::iri).into_iter().chain(triples().map(RdfFormat::iri));
    let endpoint =
        NamedNode::new(format!("http://{host}/sparql")).map_or("[]".into(), |own| own.to_string());
    format!(
        "PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>
        CONSTRUCT {{
            [] a sd:Service ; sd:endpoint {endpoint} ; sd:supportedLanguage sd:SPARQL11Query ;
            sd:resultFormat {} ; sd:defaultDataset [ a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ]
        }} WHERE {{}}",
        formats.map(|iri| format!("<{iri}>")).collect::<Vec<_>>().join(", ")
    )
}

impl Question {
    /// Writes the results, and returns their media type.
    pub fn answer(
        &self,
        view: &View,
        out: &mut impl std::io::Write,
    ) -> Result<&'static str, Problem> {
        let mut query = Query::parse(&self.query).map_err(factloom::Error::from)?;
        if !(self.default_graphs.is_empty() && self.named_graphs.is_empty()) {
            let iris = |given: &[String]| {
                given
                    .iter()
                    .map(NamedNode::new)
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(Problem::request)
            };
            let dataset = query.0.dataset_mut();
            dataset.set_default_graph(
                iris(&self.default_graphs)?.into_iter().map(GraphName::from).collect(),
            );
            dataset.set_available_named_graphs(
                iris(&self.named_graphs)?.into_iter().map(NamedOrBlankNode::from).collect(),
            );
        }
        let (kind, written) = match view.query(query)? {
            QueryResults::Graph(found) => {
                let format =
                    self.negotiate(triples(), RdfFormat::media_type, RdfFormat::from_media_type)?;
                (format.media_type(), write_triples(found, format, out))
            }
            rows => {
                let format = self.negotiate(
                    ROWS,
                    QueryResultsFormat::media_type,
                    QueryResultsFormat::from_media_type,
                )?;
                (format.media_type(), write_rows(rows, format, out))
            }
        };
        match written {
            Err(factloom::Error::Output(too_much)) => Err(Problem::request(too_much)),
            written => Ok(written.map(|()| kind)?),
        }
    }

    /// The format with the highest quality, where the most exact range that fits gives it.
    fn negotiate<F: Copy + PartialEq>(
        &self,
        formats: [F; 4],
        name: fn(F) -> &'static str,
        named: fn(&str) -> Option<F>,
    ) -> Result<F, Problem> {
        let accept = Some(self.accept.trim()).filter(|own| !own.is_empty()).unwrap_or("*/*");
        let merit = |format: F| {
            let fitting = accept.split(',').enumerate().filter_map(|(nth, range)| {
                let mut parts = range.split(';').map(str::trim);
                let kind = parts.next()?;
                let exactness = match kind.strip_suffix('*') {
                    Some("*/") => 0,
                    Some(family) => name(format).starts_with(family).then_some(1)?,
                    None => (named(kind)? == format).then_some(2)?,
                };
                let quality: f32 =
                    parts.find_map(|own| own.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0);
                Some((exactness, (quality * 1000.0) as u32, std::cmp::Reverse(nth)))
            });
            fitting
                .max()
                .filter(|own| own.1 > 0)
                .map(|(exactness, quality, nth)| (quality, exactness, nth))
        };
        let best = formats
            .into_iter()
            .rev()
            .filter(|&own| merit(own).is_some())
            .max_by_key(|&own| merit(own));
        best.ok_or_else(|| {
            Problem(
                StatusCode::NOT_ACCEPTABLE,
                format!("these results come as {}", formats.map(name).join(", ")),
            )
        })
    }
}
