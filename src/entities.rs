//! What people decide about entities: merges, splits, names and alias lists.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use factloom_core::graph::{Decision, Handle};
use factloom_core::{Progress, names};
use factloom_store::{EntityRecord, Snapshot};

use crate::aliases;
use crate::engine::ModelChoice;
use crate::error::{Error, Result};
use crate::update::{Changes, Update};

/// An entity is given by its IRI, or by a name that no other has.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum EntityChange {
    Merge(Vec<String>),
    /// Makes another entity of the mentions that have one of `names` and are in one of the
    /// `documents`. Either list may be empty, to take in all.
    Split {
        entity: String,
        #[serde(default)]
        names: Vec<String>,
        #[serde(default)]
        documents: Vec<String>,
    },
    Rename {
        entity: String,
        label: String,
    },
    /// A table of names and IRIs, which replaces the one before it.
    #[serde(skip)]
    Aliases(PathBuf),
}

pub(crate) fn change(
    folder: &Path,
    change: &EntityChange,
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, model)?;
    let snapshot = Snapshot::open(folder)?;
    let (graph, register) = (snapshot.graph()?, &mut update.register);
    let find = |name: &String| -> Result<(EntityRecord, BTreeSet<Handle>)> {
        let entity = only(name, graph.entities(Some(name))?)?;
        let iris = entity.same_as.iter().chain([&entity.iri]).map(String::as_str);
        let handles = register.handles(iris, &update.state.schema.base);
        Ok((entity, handles))
    };
    let refuse = |problem: String| Err(Error::Entity(problem));
    match change {
        EntityChange::Merge(names) => {
            let found: Vec<_> = names.iter().map(find).collect::<Result<_>>()?;
            if found.iter().all(|(entity, _)| entity.iri == found[0].0.iri) {
                return refuse("those are one entity already".into());
            }
            register.decide(Decision::Merge(found.into_iter().flat_map(|(_, own)| own).collect()));
        }
        EntityChange::Rename { label, .. } if names::key(label).is_empty() => {
            return refuse("a name needs a letter or a digit".into());
        }
        EntityChange::Rename { entity, label } => {
            let ((entity, handles), key) = (find(entity)?, names::key(label));
            let taken =
                |other: &EntityRecord| other.kind == entity.kind && names::key(&other.label) == key;
            if names::key(&entity.label) != key && graph.entities(Some(label))?.iter().any(taken) {
                return refuse(format!(
                    "another entity is called {label:?}; merge the two, or choose another name"
                ));
            }
            register.decide(Decision::Rename { handles, label: label.trim().into() });
        }
        EntityChange::Split { entity, names, documents } => {
            let (entity, mut handles) = find(entity)?;
            let filter =
                factloom_store::FactFilter { about: Some(entity.iri), ..Default::default() };
            let cited: BTreeSet<String> = graph
                .facts(&filter, &update.state.schema)?
                .into_iter()
                .flat_map(|fact| fact.evidence)
                .map(|own| own.doc)
                .collect();
            if let Some(id) = documents.iter().find(|id| !cited.contains(*id)) {
                return refuse(format!(
                    "no fact about {:?} comes from a document {id:?}",
                    entity.label
                ));
            }
            let keys: Vec<String> = names.iter().map(|name| names::usual_key(name)).collect();
            if let Some(at) = keys.iter().position(|key| handles.iter().all(|own| own.key != *key))
            {
                return refuse(format!(
                    "{:?} has no mention whose whole name is {:?}; split it by --doc",
                    entity.label, names[at]
                ));
            }
            let moved = handles
                .extract_if(.., |own| keys.is_empty() || keys.iter().any(|key| own.key == *key))
                .collect();
            if handles.is_empty()
                && (documents.is_empty() || cited.iter().all(|id| documents.contains(id)))
            {
                return refuse(format!("that would leave nothing of {:?}", entity.label));
            }
            register.decide(Decision::Split { handles: moved, documents: documents.clone() });
        }
        EntityChange::Aliases(path) => {
            let listed = aliases::read(path)?;
            register.decisions.retain(|own| !matches!(own, Decision::Known(_)));
            register.decisions.extend(listed.into_iter().map(Decision::Known));
        }
    }
    drop(snapshot);
    update.commit(progress)
}

/// A label goes before an alias: "Roe" may be one entity's name and another's surname.
fn only(name: &str, mut found: Vec<EntityRecord>) -> Result<EntityRecord> {
    let labelled = |own: &EntityRecord| names::key(&own.label) == names::key(name);
    if found.iter().any(labelled) {
        found.retain(labelled);
    }
    let iris: String = found.iter().take(20).map(|own| format!("\n  {}", own.iri)).collect();
    match found.len() {
        0 => Err(Error::Entity(format!(
            "there is no entity {name:?}; `factloom entities list` shows them"
        ))),
        1 => Ok(found.remove(0)),
        count => Err(Error::Entity(format!(
            "{count} entities are called {name:?}; give one's IRI:{iris}"
        ))),
    }
}
