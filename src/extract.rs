//! Facts from text, with nothing stored.

use std::io;
use std::path::Path;

use factloom_core::{Classifier, Document, Encoded, Evidence, Progress, Reading, Schema};
use factloom_nn::Precision;
use rayon::prelude::*;

use crate::engine::{Engine, ModelChoice};
use crate::error::{Error, Result};
use crate::intake::{self, Intake};
use crate::seeds;

/// Classifies against the schema's examples alone, as there is no corpus to expand over.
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
    classifier: Classifier,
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
        for relation in schema
            .relations
            .iter()
            .filter(|relation| !relation.trained && relation.examples.is_empty())
        {
            progress.note(&format!("[relations.{}] gives no facts here: seeds need a corpus, so add examples or use `build`", relation.name));
        }
        let classifier =
            engine.classifier(&schema, &seeds::from_examples(&schema, &engine, progress)?)?;
        Ok(Extractor { engine, schema, classifier })
    }

    /// The records of all the documents, in their order. Many documents at once are faster.
    pub fn extract(&self, documents: &[Document]) -> Result<Vec<Evidence>> {
        let records = |(document, Encoded { annotations, pairs }): (&Document, Encoded)| {
            let predictions: Vec<_> = self
                .classifier
                .classify(&pairs)
                .into_iter()
                .map(|(_, prediction)| prediction)
                .collect();
            Reading::evidence(document, annotations, &predictions, &self.schema)
        };
        let encoded = self.engine.model(&())?.encode(documents)?;
        Ok(documents.par_iter().zip(encoded).flat_map_iter(records).collect())
    }

    /// Streams the records of files, folders and `-` to `each`.
    pub fn extract_paths(
        &self,
        paths: &[impl AsRef<Path>],
        progress: &dyn Progress,
        mut each: impl FnMut(Vec<Evidence>) -> io::Result<()>,
    ) -> Result<Intake> {
        intake::stream(intake::find(paths)?, progress, |documents| {
            each(self.extract(&documents)?).map_err(Error::Output)
        })
    }
}
