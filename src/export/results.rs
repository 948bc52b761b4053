//! A query's results in the W3C formats.

use std::borrow::Cow;
use std::io::Write;

use factloom_store::oxigraph::io::RdfFormat;
use factloom_store::oxigraph::model::{Literal, Term};
use factloom_store::oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use factloom_store::oxigraph::sparql::{QueryResults, QueryTripleIter};

use super::{fit_for_xml, inert, rdf_serializer};
use crate::error::{Error, Result};

/// Writes the results of SELECT or ASK. In CSV, text is made [`inert`].
///
/// # Panics
/// If they are triples.
pub fn write_rows(
    results: QueryResults,
    format: QueryResultsFormat,
    out: &mut impl Write,
) -> Result<()> {
    let serializer = QueryResultsSerializer::from_format(format);
    let solutions = match results {
        QueryResults::Boolean(truth) => {
            let out = serializer.serialize_boolean_to_writer(out, truth);
            return out.and_then(|out| writeln!(out)).map_err(Error::Output);
        }
        QueryResults::Solutions(solutions) => solutions,
        QueryResults::Graph(_) => panic!("triples are not rows"),
    };
    let (guard, ending): (fn(&str) -> Cow<str>, _) = match format {
        QueryResultsFormat::Csv => (inert, ""),
        QueryResultsFormat::Xml => (fit_for_xml, "\n"),
        QueryResultsFormat::Json => (|text| text.into(), "\n"),
        _ => (|text| text.into(), ""),
    };
    let variables = solutions.variables().into();
    let mut writer =
        serializer.serialize_solutions_to_writer(out, variables).map_err(Error::Output)?;
    for solution in solutions {
        let solution = solution.map_err(factloom_store::Error::Query)?;
        let row: Vec<_> =
            solution.iter().map(|(variable, term)| (variable, guarded(term, guard))).collect();
        writer
            .serialize(row.iter().map(|(variable, term)| (*variable, &**term)))
            .map_err(Error::Output)?;
    }
    writer.finish().and_then(|out| out.write_all(ending.as_bytes())).map_err(Error::Output)
}

/// Writes the results of CONSTRUCT or DESCRIBE.
pub fn write_triples(
    triples: QueryTripleIter,
    format: RdfFormat,
    out: &mut impl Write,
) -> Result<()> {
    let mut writer = rdf_serializer(format).for_writer(out);
    for triple in triples {
        let mut triple = triple.map_err(factloom_store::Error::Query)?;
        if format == RdfFormat::RdfXml {
            triple.object = guarded(&triple.object, fit_for_xml).into_owned();
        }
        writer.serialize_triple(&triple).map_err(Error::Output)?;
    }
    writer.finish().map(drop).map_err(Error::Output)
}

fn guarded(term: &Term, guard: fn(&str) -> Cow<str>) -> Cow<'_, Term> {
    match term {
        Term::Literal(own) if let Cow::Owned(text) = guard(own.value()) => {
            Cow::Owned(Literal::from(text).into())
        }
        _ => Cow::Borrowed(term),
    }
}
