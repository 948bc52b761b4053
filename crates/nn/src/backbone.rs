//! A pretrained RoBERTa, BERT, DistilBERT or LUKE, as the model hub stores it.

use std::collections::BTreeMap;
use std::fs::{self, File};

use factloom_core::{Matrix, Progress};
use memmap2::Mmap;
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;
use serde::Deserialize;

use crate::baselines::Method;
use crate::error::{At, Error, Result};
use crate::hub::{self, Files};
use crate::parameters::floats;

/// Each layer has four linear maps: to queries, keys and values; from the attention; and into
/// and out of the feed-forward block. They are numbered through the layers, as sites.
pub(crate) const SITES_PER_LAYER: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Roberta,
    /// Checkpoints from before there were others do not name their family.
    #[default]
    Bert,
    Distilbert,
    Luke,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Config {
    #[serde(default)]
    model_type: Family,
    #[serde(alias = "dim")]
    pub hidden_size: usize,
    #[serde(alias = "hidden_dim")]
    intermediate_size: usize,
    #[serde(alias = "n_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "n_layers")]
    pub num_hidden_layers: usize,
    #[serde(alias = "activation")]
    hidden_act: String,
    layer_norm_eps: Option<f32>,
    pub max_position_embeddings: usize,
    #[serde(default)]
    pub id2label: BTreeMap<usize, String>,
    /// Whether the first site also gives the three queries of entity-aware attention.
    #[serde(skip)]
    entity_queries: bool,
}

impl Config {
    pub fn epsilon(&self) -> f32 {
        self.layer_norm_eps.unwrap_or(1e-12)
    }

    /// RoBERTa counts positions from after its padding token.
    pub fn first_position(&self) -> usize {
        if matches!(self.model_type, Family::Roberta | Family::Luke) { 2 } else { 0 }
    }

    /// The widths of a site's input and output.
    pub fn widths(&self, site: usize) -> (usize, usize) {
        let (hidden, inner) = (self.hidden_size, self.intermediate_size);
        let parts = if self.entity_queries { 6 } else { 3 };
        [(hidden, parts * hidden), (hidden, hidden), (hidden, inner), (inner, hidden)]
            [site % SITES_PER_LAYER]
    }
}

pub(crate) struct Backbone {
    pub files: Files,
    pub config: Config,
    file: Mmap,
    header: Metadata,
    data_start: usize,
    /// What the tensors' names start with, which depends on the head that was saved with them.
    prefix: String,
}

impl Backbone {
    pub fn find(name: &str, progress: &dyn Progress) -> Result<Backbone> {
        Backbone::open(hub::find(name, progress)?)
    }

    pub fn for_method(mut self, method: Method) -> Backbone {
        self.config.entity_queries = method.baseline().is_some_and(|own| own.entities() > 0);
        self
    }

    pub fn open(files: Files) -> Result<Backbone> {
        let path = files.config.clone();
        let config: Config = serde_json::from_slice(&fs::read(&path).at(&path)?).at(&path)?;
        if config.hidden_act != "gelu"
            || !config.hidden_size.is_multiple_of(config.num_attention_heads)
        {
            return Err(Error::file(
                &path,
                "only GELU models with heads of equal width are supported",
            ));
        }
        let path = files.weights.clone();
        // SAFETY: factloom only ever replaces a model's file by renaming, and never writes into it.
        let file = unsafe { Mmap::map(&File::open(&path).at(&path)?) }.at(&path)?;
        let (length, header) = SafeTensors::read_metadata(&file).at(&path)?;
        let names = header.offset_keys();
        let prefix =
            names.iter().find_map(|name| name.strip_suffix("embeddings.word_embeddings.weight"));
        let prefix = prefix.ok_or("it has no word embeddings").at(&path)?.to_owned();
        Ok(Backbone { files, config, file, header, data_start: 8 + length, prefix })
    }

    /// Tells backbones apart without reading all of one: any tuning changes the normalisations.
    pub fn fingerprint(&self) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        for at in 0..2 * self.config.num_hidden_layers {
            for values in <[_; 2]>::from(self.norm(at / 2, at % 2)?) {
                hasher.update(bytemuck::cast_slice(&values));
            }
        }
        Ok(hasher.finalize().to_hex()[..16].into())
    }

    /// The mean of some rows of a table such as `embeddings.word`.
    pub fn mean(&self, table: &str, rows: impl IntoIterator<Item = usize>) -> Result<Vec<f32>> {
        let (name, width) =
            (format!("{}{table}_embeddings.weight", self.prefix), self.config.hidden_size);
        let (mut mean, mut count) = (vec![0.0; width], 0.0);
        for row in rows {
            count += 1.0;
            let more = self.read(&name, row, 1, width)?;
            mean.iter_mut().zip(more).for_each(|(mean, x)| *mean += (x - *mean) / count);
        }
        Ok(mean)
    }

    /// A row of LUKE's entity table, at the encoder's width. `None` if there is no such table.
    pub fn entity(&self, id: usize) -> Result<Option<Vec<f32>>> {
        let name = |part| format!("{}entity_embeddings.{part}.weight", self.prefix);
        let Some(&[_, width]) = self.shape(&name("entity_embeddings")) else { return Ok(None) };
        let (row, hidden) =
            (self.read(&name("entity_embeddings"), id, 1, width)?, self.config.hidden_size);
        if width == hidden {
            return Ok(Some(row));
        }
        let widen = Matrix::new(
            hidden,
            width,
            self.read(&name("entity_embedding_dense"), 0, hidden, width)?,
        );
        Ok(Some(Matrix::product(Matrix::new(1, width, row).view(), widen.transposed()).data))
    }

    /// The masked language model's dense layer, with a column for each output, then its bias and
    /// its normalisation's scale and shift. `None` if the checkpoint was saved without them.
    pub fn word_head(&self) -> Option<[Matrix; 4]> {
        let (dense, norm) = match self.config.model_type {
            Family::Roberta | Family::Luke => ("lm_head.dense", "lm_head.layer_norm"),
            Family::Bert => {
                ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm")
            }
            Family::Distilbert => ("vocab_transform", "vocab_layer_norm"),
        };
        let hidden = self.config.hidden_size;
        let ((weights, bias), (scale, shift)) =
            (self.linear(dense, hidden, hidden).ok()?, self.scale_and_shift(norm).ok()?);
        let [bias, scale, shift] = [bias, scale, shift].map(|row| Matrix::new(1, hidden, row));
        Some([weights.transposed().into(), bias, scale, shift])
    }

    pub fn has_token_types(&self) -> bool {
        self.config.model_type != Family::Distilbert
    }

    /// That of the `embeddings` or the `entity_embeddings`.
    pub fn embedding_norm(&self, tables: &str) -> Result<(Vec<f32>, Vec<f32>)> {
        self.scale_and_shift(&format!("{}{tables}.LayerNorm", self.prefix))
    }

    /// The scale and shift of a layer's first or second normalisation.
    pub fn norm(&self, layer: usize, which: usize) -> Result<(Vec<f32>, Vec<f32>)> {
        let names = match self.config.model_type {
            Family::Distilbert => ["sa_layer_norm", "output_layer_norm"],
            _ => ["attention.output.LayerNorm", "output.LayerNorm"],
        };
        self.scale_and_shift(&self.in_layer(layer, names[which]))
    }

    /// A site's weights, with a row for each output, and its bias.
    pub fn site(&self, site: usize) -> Result<(Matrix, Vec<f32>)> {
        let parts: [&[&str]; SITES_PER_LAYER] = match self.config.model_type {
            Family::Distilbert => [
                &["attention.q_lin", "attention.k_lin", "attention.v_lin"],
                &["attention.out_lin"],
                &["ffn.lin1"],
                &["ffn.lin2"],
            ],
            _ => [
                &["attention.self.query", "attention.self.key", "attention.self.value"],
                &["attention.output.dense"],
                &["intermediate.dense"],
                &["output.dense"],
            ],
        };
        let (parts, (inputs, outputs)) = (parts[site % SITES_PER_LAYER], self.config.widths(site));
        let mut parts: Vec<String> =
            parts.iter().map(|name| self.in_layer(site / SITES_PER_LAYER, name)).collect();
        if self.config.entity_queries && site.is_multiple_of(SITES_PER_LAYER) {
            // As in LUKE's own fine-tuning, those that a checkpoint lacks start as the usual query.
            let queries = ["w2e", "e2w", "e2e"].map(|way| {
                let own = parts[0].replace("self.query", &format!("self.{way}_query"));
                if self.shape(&format!("{own}.weight")).is_some() { own } else { parts[0].clone() }
            });
            parts.extend(queries);
        }
        let part = |name| self.linear(name, inputs, outputs / parts.len());
        let (Matrix { data: mut weights, .. }, mut bias) = part(&parts[0])?;
        for name in &parts[1..] {
            let (more_weights, more_bias) = part(name)?;
            weights.extend(more_weights.data);
            bias.extend(more_bias);
        }
        Ok((Matrix::new(outputs, inputs, weights), bias))
    }

    pub fn linear(&self, name: &str, inputs: usize, outputs: usize) -> Result<(Matrix, Vec<f32>)> {
        let weights = self.read(&format!("{name}.weight"), 0, outputs, inputs)?;
        Ok((
            Matrix::new(outputs, inputs, weights),
            self.read(&format!("{name}.bias"), 0, 1, outputs)?,
        ))
    }

    fn in_layer(&self, layer: usize, name: &str) -> String {
        let stack =
            if self.config.model_type == Family::Distilbert { "transformer" } else { "encoder" };
        format!("{}{stack}.layer.{layer}.{name}", self.prefix)
    }

    fn scale_and_shift(&self, name: &str) -> Result<(Vec<f32>, Vec<f32>)> {
        let read = |part| self.read(&format!("{name}.{part}"), 0, 1, self.config.hidden_size);
        let old = self.shape(&format!("{name}.gamma")).is_some();
        let [scale, shift] = if old { ["gamma", "beta"] } else { ["weight", "bias"] };
        Ok((read(scale)?, read(shift)?))
    }

    fn shape(&self, name: &str) -> Option<&[usize]> {
        Some(&self.header.info(name)?.shape)
    }

    fn read(&self, name: &str, first_row: usize, rows: usize, cols: usize) -> Result<Vec<f32>> {
        let values =
            self.header.info(name).filter(|info| info.shape.last() == Some(&cols)).and_then(
                |info| {
                    let tensor =
                        &self.file[self.data_start..][info.data_offsets.0..info.data_offsets.1];
                    let row = cols * info.dtype.bitsize() / 8;
                    floats(info.dtype, tensor.get(first_row * row..(first_row + rows) * row)?)
                },
            );
        values.ok_or_else(|| {
            let problem = format!("{name} is missing, or has another shape than config.json says");
            Error::file(&self.files.weights, problem)
        })
    }
}
