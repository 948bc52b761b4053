//! The results of a SPARQL query, in the W3C formats or as a table.

use std::io::Write;

use anyhow::{Result, bail};
use factloom::oxigraph::io::{JsonLdProfileSet, RdfFormat};
use factloom::oxigraph::model::Term;
use factloom::oxigraph::sparql::results::QueryResultsFormat;
use factloom::oxigraph::sparql::{QueryResults, QuerySolutionIter};
use factloom::{PREFIXES, write_rows, write_triples};

use super::arguments::QueryFormat;
use super::{Usage, listing};

pub fn write(results: QueryResults, format: QueryFormat, out: &mut impl Write) -> Result<()> {
    match (results, format) {
        (QueryResults::Graph(found), format) => Ok(write_triples(found, rdf_format(format)?, out)?),
        (QueryResults::Boolean(truth), QueryFormat::Table) => Ok(writeln!(out, "{truth}")?),
        (QueryResults::Solutions(solutions), QueryFormat::Table) => table(solutions, out),
        (results, format) => Ok(write_rows(results, rows_format(format)?, out)?),
    }
}

fn rows_format(format: QueryFormat) -> Result<QueryResultsFormat> {
    Ok(match format {
        QueryFormat::Csv => QueryResultsFormat::Csv,
        QueryFormat::Tsv => QueryResultsFormat::Tsv,
        QueryFormat::Json => QueryResultsFormat::Json,
        QueryFormat::Xml => QueryResultsFormat::Xml,
        _ => bail!(Usage(
            "SELECT and ASK give rows, so --format must be table, csv, tsv, json or xml"
        )),
    })
}

fn rdf_format(format: QueryFormat) -> Result<RdfFormat> {
    Ok(match format {
        QueryFormat::Table | QueryFormat::Turtle => RdfFormat::Turtle,
        QueryFormat::Ntriples => RdfFormat::NTriples,
        QueryFormat::Xml => RdfFormat::RdfXml,
        QueryFormat::Json | QueryFormat::Jsonld => {
            RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() }
        }
        QueryFormat::Csv | QueryFormat::Tsv => bail!(Usage(
            "CONSTRUCT and DESCRIBE give triples, so --format must be turtle, ntriples, jsonld or xml"
        )),
    })
}

fn table(solutions: QuerySolutionIter, out: &mut impl Write) -> Result<()> {
    let variables = solutions.variables().to_vec();
    let cell = |term: &Option<Term>| match term {
        None => String::new(),
        Some(Term::Literal(literal)) => literal.value().into(),
        Some(Term::NamedNode(node)) => {
            let short = PREFIXES.iter().find_map(|(prefix, iri)| {
                Some(format!("{prefix}:{}", node.as_str().strip_prefix(iri)?))
            });
            short.unwrap_or_else(|| node.to_string())
        }
        Some(other) => other.to_string(),
    };
    let rows: Vec<Vec<String>> = solutions
        .map(|solution| Ok(solution?.values().iter().map(cell).collect()))
        .collect::<Result<_>>()?;
    Ok(listing::table(
        &variables.iter().map(|variable| variable.as_str()).collect::<Vec<_>>(),
        rows.into_iter(),
        out,
    )?)
}
