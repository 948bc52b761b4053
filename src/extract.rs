//! Facts from text, with nothing stored.

use std::io;
use std::path::Path;

use factloom_core::{
    Classifier, Document, Encoded, Evidence, Exemplar, Gazetteer, Progress, Reading, Schema,
    Thresholds,
};
use factloom_ingest::ReadOptions;
use factloom_nn::Precision;
use rayon::prelude::*;

use crate::engine::{Engine, ModelChoice};
use crate::error::{Error, Result};
use crate::intake::{self, Intake};
use crate::seeds;

/// Classifies against the schema's examples and the probes of its seeds,
/// as there is no corpus to expand over.
///
/// ```
/// use factloom::{Document, Extractor, ModelChoice, Precision, Schema};
///
/// let extractor = Extractor::new(Schema::news(), &ModelChoice::default(), Precision::Int8, &())?;
/// let text = "Tarn Shipping is based in Bergen.".into();
/// let records = extractor.extract(&[Document { text, ..Document::default() }])?;
/// assert_eq!(records[0].relation, "headquartered_in");
/// # Ok::<(), factloom::Error>(())
/// ```
pub struct Extractor {
    engine: Engine,
    schema: Schema,
    listed: Gazetteer,
    classifier: Classifier,
    read: ReadOptions,
}

impl Extractor {
    /// Fetches the backbone if it is not in the cache yet.
    pub fn new(
        schema: Schema,
        model: &ModelChoice,
        precision: Precision,
        progress: &dyn Progress,
    ) -> Result<Extractor> {
        let engine = Engine::new(model, precision)?;
        engine.model(progress)?;
        seeds::check(&schema, &[])?;
        let seeds = seeds::gather(&schema, &engine, None, progress)?;
        let extractor = Extractor::fitted(engine, schema, &seeds, &Thresholds::new())?;
        seeds::report(&seeds, extractor.classifier.sets(), &extractor.schema, progress);
        Ok(extractor)
    }

    pub(crate) fn fitted(
        engine: Engine,
        schema: Schema,
        exemplars: &[Exemplar],
        thresholds: &Thresholds,
    ) -> Result<Extractor> {
        let (classifier, listed) =
            (engine.classifier(&schema, exemplars, thresholds)?, Gazetteer::new(&schema.types));
        Ok(Extractor { engine, schema, listed, classifier, read: ReadOptions::default() })
    }

    /// Sets how [`Self::extract_paths`] reads files.
    pub fn reading(self, read: ReadOptions) -> Extractor {
        Extractor { read, ..self }
    }

    /// The records of all the documents, in their order. Many documents at once are faster.
    pub fn extract(&self, documents: &[Document]) -> Result<Vec<Evidence>> {
        let records = |(document, Encoded { annotations, pairs }): (&Document, Encoded)| {
            let found = self.classifier.classify(&pairs).into_iter();
            let predictions: Vec<_> = found.map(|(_, prediction)| prediction).collect();
            Reading::evidence(document, annotations, &predictions, &self.schema)
        };
        let encoded = self.engine.model(&())?.encode(documents, &self.listed)?;
        Ok(documents.par_iter().zip(encoded).flat_map_iter(records).collect())
    }

    /// Streams the records of files, folders and `-` to `each`.
    pub fn extract_paths(
        &self,
        paths: &[impl AsRef<Path>],
        progress: &dyn Progress,
        mut each: impl FnMut(Vec<Evidence>) -> io::Result<()>,
    ) -> Result<Intake> {
        intake::stream(
            intake::find(paths, &self.read)?,
            &self.schema,
            progress,
            drop,
            |documents| each(self.extract(&documents)?).map_err(Error::Output),
        )?
        .checked()
    }
}
