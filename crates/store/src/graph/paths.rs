//! The shortest chains of facts between two entities.

use std::collections::HashMap;

use factloom_core::MentionType;
use oxigraph::model::Term;
use oxigraph::model::vocab::rdf;

use super::reader::Reader;
use super::{FactRecord, GraphStore};
use crate::error::Result;

const LONGEST: usize = 6;
/// The search gives up after so many entities, so that its time has a bound on any graph.
const REACHED: usize = 50_000;

/// For each entity that a search has reached, the facts and entities that it was reached by.
type Ways = HashMap<Term, Vec<(Term, Term)>>;

struct Search {
    ways: Ways,
    edge: Vec<Term>,
}

impl GraphStore {
    /// Up to `most` chains of asserted or former facts, each from `from` to `to`, which are names
    /// or IRIs. None passes through a title, as two presidents have nothing in common by that.
    pub fn paths(&self, from: &str, to: &str, most: usize) -> Result<Vec<Vec<FactRecord>>> {
        let mut reader = Reader::new(&self.0);
        let start = |name| -> Result<Search> {
            let edge: Vec<Term> = reader.entities_called(name)?.into_iter().collect();
            Ok(Search { ways: edge.iter().map(|own| (own.clone(), Vec::new())).collect(), edge })
        };
        let mut ends = [start(from)?, start(to)?];
        for _ in 0..LONGEST {
            let side = usize::from(ends[1].edge.len() < ends[0].edge.len());
            ends[side].widen(&mut reader)?;
            let mut met: Vec<&Term> = ends[side]
                .edge
                .iter()
                .filter(|own| ends[1 - side].ways.contains_key(own))
                .collect();
            // A tie through a small firm says more than one through a large country.
            met.sort_by_cached_key(|own| {
                (reader.facts_about(own).map_or(0, |facts| facts.len()), own.to_string())
            });
            let joined = met.iter().flat_map(|middle| {
                let [before, after] = [0, 1].map(|end| chains(&ends[end].ways, middle, most));
                before.into_iter().flat_map(move |before| {
                    after.clone().into_iter().map(move |after| {
                        before.iter().cloned().chain(after.into_iter().rev()).collect::<Vec<_>>()
                    })
                })
            });
            if !met.is_empty() || ends[side].ways.len() > REACHED {
                let mut fact = |node: Term| reader.fact(&node, &reader.read(&node)?);
                return joined
                    .take(most)
                    .map(|chain| chain.into_iter().map(&mut fact).collect())
                    .collect();
            }
        }
        Ok(Vec::new())
    }
}

impl Search {
    fn widen(&mut self, reader: &mut Reader) -> Result<()> {
        let mut next = Ways::new();
        for entity in &self.edge {
            for (own, other) in [(rdf::SUBJECT, rdf::OBJECT), (rdf::OBJECT, rdf::SUBJECT)] {
                for node in reader.holders(own, Some(entity))? {
                    let fact = reader.read(&node)?;
                    let other = fact.term(other)?;
                    let kind = reader.read_shared(other)?.kind();
                    if fact.status()?.has_held()
                        && kind.is_some_and(|kind| kind != MentionType::Title)
                        && !self.ways.contains_key(other)
                    {
                        let ways = next.entry(other.clone()).or_default();
                        if ways.iter().all(|(_, by)| by != entity) {
                            ways.push((node.clone(), entity.clone()));
                        }
                    }
                }
            }
        }
        self.edge = next.keys().cloned().collect();
        self.ways.extend(next);
        Ok(())
    }
}

/// The facts of up to `most` ways from a search's start to `entity`.
fn chains(ways: &Ways, entity: &Term, most: usize) -> Vec<Vec<Term>> {
    if ways[entity].is_empty() {
        return vec![Vec::new()];
    }
    let longer = ways[entity].iter().flat_map(|(fact, by)| {
        chains(ways, by, most).into_iter().map(|chain| [chain, vec![fact.clone()]].concat())
    });
    longer.take(most).collect()
}
