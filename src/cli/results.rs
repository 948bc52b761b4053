//! The results of a SPARQL query, in the W3C formats or as a table.

use std::io::Write;

use anyhow::{Result, bail};
use factloom::oxigraph::io::{JsonLdProfileSet, RdfFormat};
use factloom::oxigraph::model::{Literal, Term};
use factloom::oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use factloom::oxigraph::sparql::{QueryResults, QuerySolutionIter, QueryTripleIter};
use factloom::{PREFIXES, inert, rdf_serializer};

use super::arguments::QueryFormat;
use super::listing;

pub fn write(results: QueryResults, format: QueryFormat, out: &mut impl Write) -> Result<()> {
    match (results, format) {
        (QueryResults::Graph(found), format) => triples(found, rdf_format(format)?, out),
        (QueryResults::Boolean(truth), QueryFormat::Table) => Ok(writeln!(out, "{truth}")?),
        (QueryResults::Solutions(solutions), QueryFormat::Table) => table(solutions, out),
        (results, format) => rows(results, rows_format(format)?, out),
    }
}

fn rows_format(format: QueryFormat) -> Result<QueryResultsFormat> {
    Ok(match format {
        QueryFormat::Csv => QueryResultsFormat::Csv,
        QueryFormat::Tsv => QueryResultsFormat::Tsv,
        QueryFormat::Json => QueryResultsFormat::Json,
        QueryFormat::Xml => QueryResultsFormat::Xml,
        _ => bail!("SELECT and ASK give rows, so --format must be table, csv, tsv, json or xml"),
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
        QueryFormat::Csv | QueryFormat::Tsv => bail!(
            "CONSTRUCT and DESCRIBE give triples, so --format must be turtle, ntriples, jsonld or xml"
        ),
    })
}

/// The results of SELECT or ASK.
pub fn rows(results: QueryResults, format: QueryResultsFormat, out: &mut impl Write) -> Result<()> {
    let serializer = QueryResultsSerializer::from_format(format);
    let solutions = match results {
        QueryResults::Boolean(truth) => {
            return Ok(writeln!(serializer.serialize_boolean_to_writer(out, truth)?)?);
        }
        QueryResults::Solutions(solutions) => solutions,
        QueryResults::Graph(_) => bail!("triples are not rows"),
    };
    let mut writer = serializer.serialize_solutions_to_writer(out, solutions.variables().into())?;
    let safe = |term: &Term| match term {
        Term::Literal(text) => Literal::from(&*inert(text.value())).into(),
        other => other.clone(),
    };
    for solution in solutions {
        let solution = solution?;
        if format == QueryResultsFormat::Csv {
            let row: Vec<_> =
                solution.iter().map(|(variable, term)| (variable, safe(term))).collect();
            writer.serialize(row.iter().map(|(variable, term)| (*variable, term)))?;
        } else {
            writer.serialize(&solution)?;
        }
    }
    let ending = if matches!(format, QueryResultsFormat::Json | QueryResultsFormat::Xml) {
        "\n"
    } else {
        ""
    };
    Ok(writer.finish()?.write_all(ending.as_bytes())?)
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

pub fn triples(triples: QueryTripleIter, format: RdfFormat, out: &mut impl Write) -> Result<()> {
    let mut writer = rdf_serializer(format).for_writer(out);
    for triple in triples {
        writer.serialize_triple(&triple?)?;
    }
    writer.finish()?;
    Ok(())
}
