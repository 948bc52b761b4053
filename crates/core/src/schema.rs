//! The relations to look for, as users write them in TOML.

mod example;
mod probes;
mod types;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

pub use example::Example;
pub use types::Gazetteer;

use crate::{Class, MentionType, Pair, TrainedHeads, names};

const NEWS: &str = include_str!("../../../schemas/news.toml");
const DEFAULT_BASE: &str = "urn:factloom:entity:";

/// The class of pairs that have none of a schema's relations.
pub const NO_RELATION: &str = "no_relation";

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    #[error("extends = {0:?}: the only built-in schema is \"news\"")]
    UnknownParent(String),
    #[error("base = {0:?} is not the start of an IRI, such as \"https://example.org/entity/\"")]
    Base(String),
    #[error("there are no relations; add a [relations.NAME] table, or extends = \"news\"")]
    Empty,
    #[error("[relations.{name}]: {problem}")]
    Relation { name: String, problem: String },
    #[error("[types.{0}]: a type needs `names`, and a name of its own that is not built in")]
    Type(MentionType),
}

/// A checked schema, with what it extends folded in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// What every entity's IRI starts with.
    pub base: String,
    /// In order of their names.
    pub relations: Vec<Relation>,
    /// Examples of pairs that have no relation.
    pub no_relation: Vec<Example>,
    /// Its own entity types, each with its names.
    pub types: BTreeMap<MentionType, Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Relation {
    /// In TOML this is the table's key.
    pub name: String,
    pub description: Option<String>,
    /// The types that the subject may have; any, if empty.
    pub subject: Vec<MentionType>,
    pub object: Vec<MentionType>,
    /// What its subject and its object are called, as in "cause" and "effect", for prompts.
    pub roles: Option<[String; 2]>,
    pub symmetric: bool,
    /// Its dates may lie years before the article, so a day with no year is not given one.
    pub long_ago: bool,
    /// Once true it stays so, like a birthplace, and has no start or end.
    pub permanent: bool,
    /// A subject has one value, so two that disagree are disputed.
    pub single: bool,
    /// Whether the model has a head of this name. Otherwise one is fitted to the exemplars.
    pub trained: bool,
    /// It was started from a marked sentence, and no file has it.
    pub taught: bool,
    /// Pairs of names, subject first, to look up in the corpus.
    pub seeds: Vec<(String, String)>,
    pub examples: Vec<Example>,
    pub implies: Vec<Implication>,
    /// The equivalent schema.org property, such as `worksFor`.
    pub schema_org: Option<String>,
    /// The equivalent Wikidata property, such as `P108`.
    pub wikidata: Option<String>,
}

/// Another relation that holds between the same two entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Implication {
    pub relation: String,
    /// Only where the object has one of these types; always, if empty.
    #[serde(default)]
    pub object: Vec<MentionType>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    extends: Option<String>,
    base: Option<String>,
    #[serde(default)]
    relations: BTreeMap<String, Relation>,
    #[serde(default)]
    no_relation: Negatives,
    #[serde(default)]
    types: BTreeMap<MentionType, Names>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Names {
    names: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Negatives {
    examples: Vec<Example>,
}

impl Schema {
    /// The built-in schema.
    pub fn news() -> Schema {
        Schema::parse(NEWS).expect("the built-in schema is valid")
    }

    pub fn parse(toml: &str) -> Result<Schema, SchemaError> {
        let file: File = toml::from_str(toml)?;
        let mut schema = match file.extends {
            None => Schema {
                base: DEFAULT_BASE.into(),
                relations: Vec::new(),
                no_relation: Vec::new(),
                types: BTreeMap::new(),
            },
            Some(parent) if parent.eq_ignore_ascii_case("news") => Schema::news(),
            Some(parent) => return Err(SchemaError::UnknownParent(parent)),
        };
        schema.base = file.base.unwrap_or(schema.base);
        schema.no_relation.extend(file.no_relation.examples);
        schema.types.extend(file.types.into_iter().map(|(kind, listed)| (kind, listed.names)));
        for (name, relation) in file.relations {
            match schema.position(&name) {
                Some(inherited) => schema.relations[inherited].amend(relation),
                None => schema.relations.push(Relation { name, ..relation }),
            }
        }
        schema.relations.sort_by(|a, b| a.name.cmp(&b.name));
        schema.check()?;
        Ok(schema)
    }

    /// The same with one more relation.
    pub fn with(&self, relation: Relation) -> Result<Schema, SchemaError> {
        let mut schema = self.clone();
        match schema.relations.binary_search_by(|own| own.name.cmp(&relation.name)) {
            Ok(_) => {
                return Err(SchemaError::Relation {
                    name: relation.name,
                    problem: "there is one of this name already".into(),
                });
            }
            Err(at) => schema.relations.insert(at, relation),
        }
        schema.check().map(|()| schema)
    }

    /// Whether any relation has a head that is fitted to its exemplars.
    pub fn has_fitted(&self) -> bool {
        self.relations.iter().any(|relation| !relation.trained)
    }

    pub fn position(&self, relation: &str) -> Option<usize> {
        self.relations.iter().position(|known| known.name == relation)
    }

    /// The same, where the relations that have one of `heads` are the trained ones.
    pub fn trained_as(&self, heads: &TrainedHeads) -> Schema {
        let mut schema = self.clone();
        schema
            .relations
            .iter_mut()
            .for_each(|own| own.trained = heads.relations.contains_key(&own.name));
        schema
    }

    /// Fails for a type that is neither built in nor one of this schema's.
    pub fn check_type(&self, kind: MentionType) -> Result<(), String> {
        if self.types.contains_key(&kind) {
            Ok(())
        } else {
            kind.name().parse::<MentionType>().map(drop)
        }
    }

    /// Every example, with its class.
    pub fn examples(&self) -> impl Iterator<Item = (Class, &Example)> + Clone {
        let positive = self.relations.iter().enumerate().flat_map(|(r, relation)| {
            relation.examples.iter().map(move |example| (Class::Relation(r), example))
        });
        positive.chain(self.no_relation.iter().map(|example| (Class::NoRelation, example)))
    }

    fn check(&self) -> Result<(), SchemaError> {
        static IRI_START: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:[A-Za-z][A-Za-z0-9+.-]*://[A-Za-z0-9.-]+(?::[0-9]+)?/|urn:)[A-Za-z0-9._~:/=?&-]*#?$").expect("a valid pattern")
        });
        if !IRI_START.is_match(&self.base) {
            return Err(SchemaError::Base(self.base.clone()));
        }
        let taken =
            |kind: &MentionType| MentionType::ALL.contains(kind) || kind.name() == "document";
        if let Some((&kind, _)) =
            self.types.iter().find(|(kind, names)| taken(kind) || names.is_empty())
        {
            return Err(SchemaError::Type(kind));
        }
        if self.relations.is_empty() {
            return Err(SchemaError::Empty);
        }
        self.relations.iter().try_for_each(|relation| match relation.problem(self) {
            Some(problem) => Err(SchemaError::Relation { name: relation.name.clone(), problem }),
            None => Ok(()),
        })
    }
}

impl Relation {
    /// Whether mentions of these types can be its arguments. An untyped mention can be anything.
    pub fn admits(&self, subject: Option<MentionType>, object: Option<MentionType>) -> bool {
        fits(&self.subject, subject) && fits(&self.object, object)
    }

    pub fn admits_either_way(&self, pair: &Pair) -> bool {
        self.admits(pair.subject.kind, pair.object.kind)
            || self.admits(pair.object.kind, pair.subject.kind)
    }

    /// Seeds, examples and implications add to the inherited ones; other settings replace them.
    fn amend(&mut self, other: Relation) {
        self.seeds.extend(other.seeds);
        self.examples.extend(other.examples);
        self.implies.extend(other.implies);
        self.symmetric |= other.symmetric;
        self.long_ago |= other.long_ago;
        self.permanent |= other.permanent;
        self.single |= other.single;
        self.description = other.description.or(self.description.take());
        self.roles = other.roles.or(self.roles.take());
        self.schema_org = other.schema_org.or(self.schema_org.take());
        self.wikidata = other.wikidata.or(self.wikidata.take());
        for (types, given) in [(&mut self.subject, other.subject), (&mut self.object, other.object)]
        {
            if !given.is_empty() {
                *types = given;
            }
        }
    }

    fn problem(&self, schema: &Schema) -> Option<String> {
        let is_word = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphabetic())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
        };
        let unknown =
            self.implies.iter().find(|implied| schema.position(&implied.relation).is_none());
        let mut equivalents = self.schema_org.iter().chain(&self.wikidata);
        let mut types = self
            .subject
            .iter()
            .chain(&self.object)
            .chain(self.implies.iter().flat_map(|implied| &implied.object));
        if self.name == NO_RELATION {
            Some("this name is reserved; put its examples in a [no_relation] table".into())
        } else if !is_word(&self.name) {
            Some("a name starts with a letter, and has only letters, digits, _ and -".into())
        } else if let Some(unknown) = types.find_map(|&kind| schema.check_type(kind).err()) {
            Some(format!("{unknown}, and those that a [types.NAME] table declares"))
        } else if let Some((subject, object)) =
            self.seeds.iter().find(|(a, b)| [a, b].iter().any(|name| names::key(name).is_empty()))
        {
            Some(format!("the seed [{subject:?}, {object:?}] needs two names"))
        } else if let Some(implied) = unknown {
            Some(format!("it implies {:?}, which is not in the schema", implied.relation))
        } else {
            let bad = equivalents.find(|name| !is_word(name))?;
            Some(format!("{bad:?} must be a bare property name, such as \"worksFor\" or \"P108\""))
        }
    }
}

impl Implication {
    pub fn applies_to(&self, object: MentionType) -> bool {
        fits(&self.object, Some(object))
    }
}

fn fits(allowed: &[MentionType], kind: Option<MentionType>) -> bool {
    allowed.is_empty() || kind.is_none_or(|kind| allowed.contains(&kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_adds_relations_and_examples() {
        let schema = Schema::parse(
            r#"extends = "news"
            [relations.supplies]
            subject = ["Organization"]
            examples = ["<e2>Tarn</e2> buys steel from <e1> Ørsk</e1>."]
            [relations.leads]
            seeds = [["Ada Roe", "Tarn"]]"#,
        )
        .unwrap();
        assert_eq!(schema.relations.len(), 22);
        let example = &schema.relations[schema.position("supplies").unwrap()].examples[0];
        assert_eq!(&example.text.as_str()[example.subject], "Ørsk");
        assert_eq!(&example.text.as_str()[example.object], "Tarn");
        let leads = &schema.relations[schema.position("leads").unwrap()];
        assert!(leads.trained && leads.seeds.len() == 1 && !leads.examples.is_empty());
    }

    #[test]
    fn mistakes_are_named_with_their_place() {
        for (toml, expected) in [
            ("[relations.a]\nexmaples = []", ["line 2", "exmaples"]),
            (
                "[relations.a]\n\nsubject = ['firm']",
                ["relations.a", "unknown mention type \"firm\""],
            ),
            ("[relations.a]\nexamples = ['<e1>A</e1> and B']", ["line 2", "needs <e2>"]),
            (
                "[relations.a]\nexamples = ['</e1>A<e1> <e2>B</e2>']",
                ["line 2", "two separate names"],
            ),
            ("[types.person]\nnames = ['x']", ["types.person", "not built in"]),
            ("[relations.'a b']\ntrained = true", ["relations.a b", "only letters"]),
            ("extends = 'sport'", ["sport", "news"]),
            ("extends = 'news'\nbase = 'my graph'", ["my graph", "IRI"]),
            ("", ["no relations", "extends"]),
        ] {
            let message = Schema::parse(toml).unwrap_err().to_string();
            assert!(expected.iter().all(|part| message.contains(part)), "{message}");
        }
    }
}
