//! The relation or class that a user means, whatever the letter case, and with or without `rel:`.

use factloom_core::{Class, Schema};

use crate::error::{Error, Result};

pub(crate) fn relation_names(schema: &Schema) -> Vec<String> {
    schema.relations.iter().map(|relation| relation.name.clone()).collect()
}

/// Its position in the schema.
pub(crate) fn relation_named(name: &str, schema: &Schema) -> Result<usize> {
    let class = class_named(name, (0..schema.relations.len()).map(Class::Relation), schema)?;
    Ok(class.relation().expect("only relations were offered"))
}

pub(crate) fn class_named(
    name: &str,
    classes: impl Iterator<Item = Class>,
    schema: &Schema,
) -> Result<Class> {
    let wanted = name.trim().trim_start_matches("rel:").replace(' ', "_");
    let matching = classes.filter(|class| class.name(schema).eq_ignore_ascii_case(&wanted));
    let found = matching.min_by_key(|class| class.name(schema) != wanted);
    found.ok_or_else(|| Error::UnknownRelation { name: name.into(), known: relation_names(schema) })
}
