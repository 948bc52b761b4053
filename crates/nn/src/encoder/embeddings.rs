//! The encoder's input: a normalised sum of a token's, its position's and its type's embeddings.

use std::ops::Range;

use factloom_core::Matrix;

use super::Batch;
use super::kernels::LayerNorm;
use crate::backbone::Backbone;
use crate::error::Result;

/// The ids of LUKE's two masked entities.
const MASKED_ENTITIES: [usize; 2] = [2, 3];

/// Rows are read from the file as they are needed.
pub(crate) struct Embeddings {
    pub(super) table: Backbone,
    token_type: Vec<f32>,
    norm: LayerNorm,
}

impl Embeddings {
    pub(super) fn load(backbone: &Backbone) -> Result<Embeddings> {
        let config = &backbone.config;
        Ok(Embeddings {
            // A mapping of its own lets the pages that were read for the layers be freed.
            table: Backbone::open(backbone.files.clone())?,
            token_type: if backbone.has_token_types() {
                backbone.mean("embeddings.token_type", [0])?
            } else {
                vec![0.0; config.hidden_size]
            },
            norm: LayerNorm::new(backbone.embedding_norm("embeddings")?, config.epsilon()),
        })
    }

    pub fn of(&self, batch: &Batch) -> Result<Matrix> {
        let config = &self.table.config;
        let mut x = Vec::with_capacity(batch.ids.len() * config.hidden_size);
        for rows in batch.sequences() {
            for (position, &id) in batch.ids[rows].iter().enumerate() {
                x.extend(self.sum(&[id], position..position + 1)?);
            }
        }
        let mut x = Matrix::new(batch.ids.len(), config.hidden_size, x);
        self.norm.apply(&mut x);
        batch.given.iter().for_each(|(row, given)| x.row_mut(*row).copy_from_slice(given));
        Ok(x)
    }

    /// The embedding of a token at `position` that is the mean of `ids`.
    pub fn blend(&self, ids: &[u32], position: usize) -> Result<Matrix> {
        Ok(normalised(self.sum(ids, position..position + 1)?, &self.norm))
    }

    /// LUKE's embedding of the subject (0) or the object (1) whose words are at `positions`.
    /// Another backbone gives its own `mask` in their midst.
    pub fn entity(&self, end: usize, mask: u32, positions: Range<usize>) -> Result<Matrix> {
        let table = &self.table;
        let Some(entity) = table.entity(MASKED_ENTITIES[end])? else {
            return Ok(normalised(self.sum(&[mask], positions)?, &self.norm));
        };
        let position = table.mean("entity_embeddings.position", positions)?;
        let sum = add(entity, &position, &table.mean("entity_embeddings.token_type", [0])?);
        let norm =
            LayerNorm::new(table.embedding_norm("entity_embeddings")?, table.config.epsilon());
        Ok(normalised(sum, &norm))
    }

    fn sum(&self, ids: &[u32], positions: Range<usize>) -> Result<Vec<f32>> {
        let first = self.table.config.first_position();
        let word = self.table.mean("embeddings.word", ids.iter().map(|&id| id as usize))?;
        let position = self.table.mean("embeddings.position", positions.map(|at| first + at))?;
        Ok(add(word, &position, &self.token_type))
    }
}

fn add(mut a: Vec<f32>, b: &[f32], c: &[f32]) -> Vec<f32> {
    a.iter_mut().zip(b).zip(c).for_each(|((a, b), c)| *a = *a + b + c);
    a
}

fn normalised(row: Vec<f32>, norm: &LayerNorm) -> Matrix {
    let mut row = Matrix::new(1, row.len(), row);
    norm.apply(&mut row);
    row
}
