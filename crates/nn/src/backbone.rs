//! A pretrained RoBERTa, BERT or DistilBERT, as the model hub stores it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use factloom_core::{Matrix, Progress};
use memmap2::Mmap;
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;
use serde::Deserialize;

use crate::error::{At, Error, Result};
use crate::hub;
use crate::parameters::floats;

/// Each layer has four linear maps: to queries, keys and values; from the attention; and into
/// and out of the feed-forward block. They are numbered through the layers, as sites.
pub(crate) const SITES_PER_LAYER: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Roberta,
    Bert,
    Distilbert,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Config {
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
}

impl Config {
    pub fn epsilon(&self) -> f32 {
        self.layer_norm_eps.unwrap_or(1e-12)
    }

    /// RoBERTa counts positions from after its padding token.
    pub fn first_position(&self) -> usize {
        if self.model_type == Family::Roberta { 2 } else { 0 }
    }

    /// The widths of a site's input and output.
    pub fn widths(&self, site: usize) -> (usize, usize) {
        let (hidden, inner) = (self.hidden_size, self.intermediate_size);
        [(hidden, 3 * hidden), (hidden, hidden), (hidden, inner), (inner, hidden)]
            [site % SITES_PER_LAYER]
    }
}

pub(crate) struct Backbone {
    pub folder: PathBuf,
    pub config: Config,
    file: Mmap,
    header: Metadata,
    data_start: usize,
    /// What the tensors' names start with, which depends on the head that was saved with them.
    prefix: String,
}

impl Backbone {
    pub fn find(name: &str, progress: &dyn Progress) -> Result<Backbone> {
        Backbone::open(&hub::folder(name, progress)?)
    }

    pub fn open(folder: &Path) -> Result<Backbone> {
        let path = folder.join(hub::CONFIG);
        let config: Config = serde_json::from_slice(&fs::read(&path).at(&path)?).at(&path)?;
        if config.hidden_act != "gelu"
            || !config.hidden_size.is_multiple_of(config.num_attention_heads)
        {
            return Err(Error::file(
                &path,
                "only GELU models with heads of equal width are supported",
            ));
        }
        let path = folder.join(hub::WEIGHTS);
        // SAFETY: factloom only ever replaces a model's file by renaming, and never writes into it.
        let file = unsafe { Mmap::map(&File::open(&path).at(&path)?) }.at(&path)?;
        let (length, header) = SafeTensors::read_metadata(&file).at(&path)?;
        let names = header.offset_keys();
        let prefix =
            names.iter().find_map(|name| name.strip_suffix("embeddings.word_embeddings.weight"));
        let prefix = prefix.ok_or("it has no word embeddings").at(&path)?.to_owned();
        Ok(Backbone { folder: folder.into(), config, file, header, data_start: 8 + length, prefix })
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

    /// One row of the `word`, `position` or `token_type` embeddings.
    pub fn embedding(&self, table: &str, row: usize) -> Result<Vec<f32>> {
        let width = self.config.hidden_size;
        self.read(&format!("{}embeddings.{table}_embeddings.weight", self.prefix), row, 1, width)
    }

    pub fn has_token_types(&self) -> bool {
        self.config.model_type != Family::Distilbert
    }

    pub fn embedding_norm(&self) -> Result<(Vec<f32>, Vec<f32>)> {
        self.scale_and_shift(&format!("{}embeddings.LayerNorm", self.prefix))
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
        let part = |name| {
            self.linear(&self.in_layer(site / SITES_PER_LAYER, name), inputs, outputs / parts.len())
        };
        let (Matrix { data: mut weights, .. }, mut bias) = part(parts[0])?;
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
        Ok((read("weight")?, read("bias")?))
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
            let problem =
                format!("{name} is missing, or has another shape than {} says", hub::CONFIG);
            Error::file(&self.folder.join(hub::WEIGHTS), problem)
        })
    }
}
