//! Encoding on many machines: each writes shards, and one build merges them.

use std::collections::HashMap;
use std::path::Path;

use factloom_core::{DocumentNumber, Encoded, Progress, Schema};
use factloom_nn::Precision;
use factloom_store::{Encoder, ShardWriter, StoredDocument, read_shard};

use super::rows::Rows;
use super::{Build, BuildOptions};
use crate::engine::Engine;
use crate::error::Result;
use crate::intake::{self, Intake};

fn encoder(engine: &Engine, schema: &Schema) -> Encoder {
    Encoder { model: engine.hash.clone(), types: schema.types.clone() }
}

/// Reads and encodes files, and writes all that a build would store of them to `shard`, whose name
/// should end in `.shard`. Of the options, it uses the model, the reading and the schema's types.
pub fn encode(
    paths: &[impl AsRef<Path>],
    shard: &Path,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<Intake> {
    let (inputs, engine) =
        (intake::find(paths, &options.read)?, Engine::new(&options.model, Precision::Int8)?);
    let schema = options.schema.clone().unwrap_or_else(Schema::news);
    let (mut writer, mut rows) =
        (ShardWriter::new(shard, &encoder(&engine, &schema))?, Rows::new(&schema));
    let mut numbers = (0..).map(DocumentNumber);
    let intake = intake::stream(inputs, &schema, progress, drop, |documents| {
        rows.encode(
            documents.into_iter().zip(&mut numbers).map(|(own, number)| (number, own)).collect(),
            &engine,
            progress,
        )?;
        if rows.is_full() {
            rows.flush(|documents, pairs| writer.add(documents, pairs))
        } else {
            Ok(())
        }
    })?;
    intake.checked()?;
    rows.flush(|documents, pairs| writer.add(documents, pairs))?;
    Ok(writer.finish().map(|()| intake)?)
}

impl Build<'_> {
    /// A shard's documents go through the catalogue as any others do. A bad shard fails the build,
    /// as going on would commit a graph without a whole part of its input.
    pub(super) fn merge(&mut self, shard: &Path, intake: &mut Intake) -> Result<()> {
        for batch in read_shard(shard, &encoder(&self.update.engine, &self.update.state.schema))? {
            let (documents, rows) = batch?;
            let mut pairs: HashMap<DocumentNumber, Vec<_>> = HashMap::new();
            rows.into_iter().for_each(|row| pairs.entry(row.document).or_default().push(row.pair));
            intake.read += documents.len();
            for StoredDocument { number, document, annotations } in documents {
                self.stamper.stamps.remove(&document.source);
                if let Some((own, document)) =
                    self.catalogue.admit(vec![document], self.progress)?.pop()
                {
                    self.rows.push(
                        own,
                        document,
                        Encoded { annotations, pairs: pairs.remove(&number).unwrap_or_default() },
                    );
                }
            }
            if self.rows.is_full() {
                self.write()?;
            }
        }
        Ok(())
    }
}
