//! The graph in the formats of other tools.

mod followthemoney;
mod graphml;
mod neo4j;
mod parquet;
mod results;

use std::borrow::Cow;
use std::io::{self, Write};

use factloom_core::{ALIAS_OF, Evidence};
use factloom_store::oxigraph::io::{JsonLdProfileSet, RdfFormat, RdfSerializer};
use factloom_store::{EntityRecord, FactFilter, FactRecord, PREFIXES, has_text};

pub use self::results::{write_rows, write_triples};
use crate::error::{Error, Result};
use crate::view::View;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ExportFormat {
    #[default]
    Turtle,
    Ntriples,
    Jsonld,
    /// Entities and the facts between them, for Gephi or networkx
    Graphml,
    /// A ZIP file with nodes.csv and relationships.csv, for neo4j-admin
    Neo4j,
    /// A row for each piece of evidence
    Parquet,
    /// FollowTheMoney entities, one on each line, for Aleph
    #[value(alias = "followthemoney")]
    Ftm,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ExportOptions {
    pub format: ExportFormat,
    /// Leaves out the sentences and the documents' other keys, which may be licensed.
    pub no_text: bool,
}

/// The graph as records. With `no_text`, their sentences are empty.
struct Records {
    entities: Vec<EntityRecord>,
    facts: Vec<FactRecord>,
}

impl View {
    pub fn export(&self, options: ExportOptions, out: &mut impl Write) -> Result<()> {
        let write: fn(&Records, &mut Vec<u8>) -> io::Result<()> = match options.format {
            ExportFormat::Turtle => return self.rdf(RdfFormat::Turtle, options, out),
            ExportFormat::Ntriples => return self.rdf(RdfFormat::NTriples, options, out),
            ExportFormat::Jsonld => {
                return self.rdf(
                    RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() },
                    options,
                    out,
                );
            }
            ExportFormat::Graphml => graphml::write,
            ExportFormat::Neo4j => neo4j::write,
            ExportFormat::Parquet => parquet::write,
            ExportFormat::Ftm => followthemoney::write,
        };
        let (entities, facts) =
            rayon::join(|| self.entities(None), || self.facts(&FactFilter::default()));
        let mut records = Records { entities: entities?, facts: facts? };
        if options.no_text {
            records
                .facts
                .iter_mut()
                .flat_map(|fact| &mut fact.evidence)
                .for_each(|own| own.sentence.clear());
        }
        // Some of the libraries would hide that a failure is only a closed pipe.
        let mut bytes = Vec::new();
        write(&records, &mut bytes).and_then(|()| out.write_all(&bytes)).map_err(Error::Output)
    }

    fn rdf(&self, format: RdfFormat, options: ExportOptions, out: &mut impl Write) -> Result<()> {
        let mut writer = rdf_serializer(format).for_writer(out);
        for quad in self.graph()?.quads() {
            let quad = quad?;
            if !(options.no_text && has_text(&quad)) {
                writer.serialize_quad(&quad).map_err(Error::Output)?;
            }
        }
        writer.finish().map(drop).map_err(Error::Output)
    }
}

/// One that abbreviates IRIs with [`PREFIXES`].
fn rdf_serializer(format: RdfFormat) -> RdfSerializer {
    let serializer =
        PREFIXES.iter().try_fold(RdfSerializer::from_format(format), |own, &(name, iri)| {
            own.with_prefix(name, iri)
        });
    serializer.expect("the prefixes are valid")
}

/// The columns that the property graphs give a fact, with their types.
const FACT_COLUMNS: [(&str, &str); 10] = [
    ("relation", "string"),
    ("status", "string"),
    ("confidence", "double"),
    ("disputed", "boolean"),
    ("at", "string"),
    ("doc", "string"),
    ("date", "string"),
    ("url", "string"),
    ("sentence", "string"),
    ("iri", "string"),
];

/// A node of a property graph: an entity, or a date that some fact has.
struct Node<'a> {
    id: Cow<'a, str>,
    label: &'a str,
    kind: &'a str,
    aliases: &'a [String],
}

impl Records {
    /// The facts as edges, with the ids of their ends. An alias is a property of its node.
    fn edges(&self) -> impl Iterator<Item = ([Cow<'_, str>; 2], &FactRecord)> {
        let facts = self.facts.iter().filter(|fact| fact.relation != ALIAS_OF);
        facts.map(|fact| {
            let ends = [(&fact.subject_iri, &fact.subject), (&fact.object_iri, &fact.object)];
            (
                ends.map(|(iri, name)| {
                    iri.as_deref().map_or_else(|| format!("date:{name}").into(), Cow::from)
                }),
                fact,
            )
        })
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let ends = self.edges().flat_map(|([from, to], fact)| {
            [(from, &fact.subject, &fact.subject_iri), (to, &fact.object, &fact.object_iri)]
        });
        let dates: std::collections::BTreeMap<_, _> =
            ends.filter(|own| own.2.is_none()).map(|own| (own.0, own.1)).collect();
        let entities = self.entities.iter().map(|own| Node {
            id: (&own.iri).into(),
            label: &own.label,
            kind: own.kind.name(),
            aliases: &own.aliases,
        });
        entities.chain(dates.into_iter().map(|(id, label)| Node {
            id,
            label,
            kind: "date",
            aliases: &[],
        }))
    }
}

/// The values of [`FACT_COLUMNS`].
fn cells(fact: &FactRecord) -> [String; 10] {
    let Evidence { doc, date, url, sentence, .. } = fact.best().cloned().unwrap_or_default();
    [
        fact.relation.clone(),
        fact.status.to_string(),
        fact.confidence.to_string(),
        fact.disputed.to_string(),
        fact.at.clone().unwrap_or_default(),
        doc,
        date.map(String::from).unwrap_or_default(),
        url.unwrap_or_default(),
        sentence,
        fact.iri.clone(),
    ]
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
pub fn inert(cell: &str) -> Cow<'_, str> {
    let formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if formula { format!("'{cell}").into() } else { cell.into() }
}

/// XML 1.0 cannot hold most control characters, even escaped.
fn fit_for_xml(text: &str) -> Cow<'_, str> {
    let unfit =
        |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    if text.contains(unfit) { text.replace(unfit, " ").into() } else { text.into() }
}
