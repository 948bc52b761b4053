//! The results of a SPARQL query, on standard output.

use std::io::Write;

use anyhow::{Result, bail};
use factloom::PREFIXES;
use factloom::oxigraph::io::{JsonLdProfileSet, RdfFormat, RdfSerializer};
use factloom::oxigraph::model::{Literal, Term};
use factloom::oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use factloom::oxigraph::sparql::{QueryResults, QuerySolutionIter, QueryTripleIter};

use super::arguments::QueryFormat;
use super::listing;

pub fn write(results: QueryResults, format: QueryFormat, out: &mut impl Write) -> Result<()> {
    match (results, format) {
        (QueryResults::Graph(triples), format) => graph(triples, format, out),
        (QueryResults::Boolean(truth), QueryFormat::Table) => Ok(writeln!(out, "{truth}")?),
        (QueryResults::Boolean(truth), format) => {
            Ok(writeln!(serializer(format)?.serialize_boolean_to_writer(out, truth)?)?)
        }
        (QueryResults::Solutions(solutions), QueryFormat::Table) => table(solutions, out),
        (QueryResults::Solutions(solutions), format) => {
            let mut writer = serializer(format)?
                .serialize_solutions_to_writer(out, solutions.variables().into())?;
            let safe = |term: &Term| match term {
                Term::Literal(text) if format == QueryFormat::Csv => {
                    Literal::from(&*listing::inert(text.value())).into()
                }
                other => other.clone(),
            };
            for solution in solutions {
                let solution = solution?;
                let row: Vec<_> =
                    solution.iter().map(|(variable, term)| (variable, safe(term))).collect();
                writer.serialize(row.iter().map(|(variable, term)| (*variable, term)))?;
            }
            let ending =
                if matches!(format, QueryFormat::Json | QueryFormat::Xml) { "\n" } else { "" };
            Ok(writer.finish()?.write_all(ending.as_bytes())?)
        }
    }
}

fn serializer(format: QueryFormat) -> Result<QueryResultsSerializer> {
    Ok(QueryResultsSerializer::from_format(match format {
        QueryFormat::Csv => QueryResultsFormat::Csv,
        QueryFormat::Tsv => QueryResultsFormat::Tsv,
        QueryFormat::Json => QueryResultsFormat::Json,
        QueryFormat::Xml => QueryResultsFormat::Xml,
        _ => bail!("SELECT and ASK give rows, so --format must be table, csv, tsv, json or xml"),
    }))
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

fn graph(triples: QueryTripleIter, format: QueryFormat, out: &mut impl Write) -> Result<()> {
    let serializer = RdfSerializer::from_format(match format {
        QueryFormat::Table | QueryFormat::Turtle => RdfFormat::Turtle,
        QueryFormat::Ntriples => RdfFormat::NTriples,
        QueryFormat::Xml => RdfFormat::RdfXml,
        QueryFormat::Json | QueryFormat::Jsonld => {
            RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() }
        }
        QueryFormat::Csv | QueryFormat::Tsv => bail!(
            "CONSTRUCT and DESCRIBE give triples, so --format must be turtle, ntriples, jsonld or xml"
        ),
    });
    let mut writer = PREFIXES
        .iter()
        .try_fold(serializer, |serializer, &(prefix, iri)| serializer.with_prefix(prefix, iri))?
        .for_writer(out);
    for triple in triples {
        writer.serialize_triple(&triple?)?;
    }
    writer.finish()?;
    Ok(())
}
