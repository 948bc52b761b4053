//! A relation as the classifier sees it.

use std::collections::HashMap;

use factloom_core::{
    Class, DocumentNumber, Evidence, ExemplarRecord, Matrix, Origin, PairVector, Prediction,
    Reading, Relation, Status,
};
use factloom_nn::principal_axes;
use factloom_store::StoredPair;
use serde::Serialize;

use super::View;
use crate::derive;
use crate::engine::ModelChoice;
use crate::error::Result;

const RIVALS: usize = 4;
/// How many of the stored pairs nearest to the relation's centre are on its map.
const NEIGHBOURS: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Portrait {
    pub relation: Relation,
    /// Its own and its rejected ones, in order of their rounds.
    pub exemplars: Vec<ExemplarRecord>,
    /// The classes that it is most easily taken for, the closest first.
    pub contrastive: Vec<String>,
    pub map: Vec<Point>,
}

/// A pair vector along the two directions in which the map's vectors differ most.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    /// `None` for a pair that is no exemplar.
    pub origin: Option<Origin>,
    pub document: Option<DocumentNumber>,
    /// Its relation is the exemplar's class, or else what the classifier makes of the pair.
    #[serde(flatten)]
    pub evidence: Evidence,
}

impl View {
    pub fn relation(&self, name: &str, model: &ModelChoice) -> Result<Portrait> {
        let (schema, tables, r) = (self.schema(), self.tables()?, self.relation_named(name)?);
        let exemplars = tables.exemplars()?;
        let classifier = self.classifier(&exemplars, model)?;
        let rivals = classifier.sets().contrastive_classes(Class::Relation(r), RIVALS);
        let class = |record: &ExemplarRecord| Class::from_name(&record.evidence.relation, schema);
        let is_own = |record: &ExemplarRecord| record.relation(schema) == Some(r);

        let shown = exemplars.iter().filter(|own| {
            is_own(&own.record) || class(&own.record).is_some_and(|own| rivals.contains(&own))
        });
        let point =
            |origin, document, evidence| Point { x: 0.0, y: 0.0, origin, document, evidence };
        let (mut vectors, mut map): (Vec<PairVector>, Vec<Point>) = shown
            .map(|own| {
                (
                    own.vector.clone(),
                    point(Some(own.record.origin), own.document, own.record.evidence.clone()),
                )
            })
            .unzip();

        let rows = tables
            .nearest_pairs(&[classifier.sets().centre(Class::Relation(r))], NEIGHBOURS)?
            .concat();
        let mut found: HashMap<usize, Prediction> = HashMap::new();
        for (at, prediction) in classifier.classify(&derive::pairs(&rows)) {
            found
                .entry(at)
                .and_modify(|own| *own = if prediction.relation == r { prediction } else { *own })
                .or_insert(prediction);
        }
        let stored = tables.documents(&rows.iter().map(|row| row.document).collect::<Vec<_>>())?;
        let readings: HashMap<_, _> = stored
            .iter()
            .map(|own| {
                (own.number, Reading::new(&own.document, own.annotations.clone(), &[], schema))
            })
            .collect();
        for (at, StoredPair { document, pair }) in rows.iter().enumerate() {
            let none = Prediction {
                subject: pair.subject,
                object: pair.object,
                relation: r,
                confidence: 0.0,
                status: Status::Asserted,
            };
            let record = readings
                .get(document)
                .and_then(|own| own.record(found.get(&at).unwrap_or(&none), schema));
            if let Some(mut evidence) = record.filter(|_| !vectors.contains(&pair.vector)) {
                if !found.contains_key(&at) {
                    evidence.relation = Class::NoRelation.name(schema);
                }
                vectors.push(pair.vector.clone());
                map.push(point(None, Some(*document), evidence));
            }
        }
        for (point, place) in map.iter_mut().zip(flattened(&vectors).iter_rows()) {
            (point.x, point.y) = (place[0], place[1]);
        }
        let mut exemplars: Vec<_> =
            exemplars.into_iter().map(|own| own.record).filter(is_own).collect();
        exemplars.sort_by_key(|own| own.round);
        let contrastive = rivals.into_iter().map(|rival| rival.name(schema)).collect();
        Ok(Portrait { relation: schema.relations[r].clone(), exemplars, contrastive, map })
    }
}

fn flattened(vectors: &[PairVector]) -> Matrix {
    if vectors.is_empty() {
        return Matrix::default();
    }
    let mut rows = PairVector::stack(vectors);
    let sums = rows.column_sums();
    for row in rows.iter_rows_mut() {
        row.iter_mut().zip(&sums).for_each(|(x, sum)| *x -= sum / vectors.len() as f32);
    }
    Matrix::product(rows.view(), principal_axes(&rows, 2).0.transposed())
}
