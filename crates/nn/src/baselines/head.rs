//! From the rows that a baseline reads to a logit for each class.

use candle_core::{Device, Tensor};
use factloom_core::Matrix;
use rand::Rng;

use super::{Baseline, Frame, Meaning};
use crate::backbone::Backbone;
use crate::encoder::Batch;
use crate::error::Result;
use crate::heads::{Heads, pick, product, tensor};
use crate::parameters::Parameters;
use crate::tokens::Tokeniser;

const WORDS: &str = "heads.words";
const BIAS: &str = "heads.bias";
/// For each class and each row that is read, a row of [`WORDS`].
const CONJUNCTIONS: &str = "conjunctions";

#[derive(Clone, PartialEq)]
pub(crate) struct LabelWords {
    pub words: String,
    /// A relation's reverse starts from the same words, and is trained apart.
    pub reversed: bool,
}

pub(crate) struct ClassHead {
    /// What the masked language model does to a state before it compares it with words: a dense
    /// layer's weights and bias, and a normalisation's scale and shift.
    to_words: Option<[Tensor; 4]>,
    /// Several words' logits are averaged, so that a conjunction starts no surer than one word.
    scale: f64,
    conjunctions: Vec<u32>,
    classes: usize,
}

impl ClassHead {
    /// `rows` is how many rows the baseline reads.
    pub fn initial(
        baseline: &dyn Baseline,
        classes: &[Meaning],
        rows: usize,
        (backbone, tokeniser): (&Backbone, &Tokeniser),
        rng: &mut impl Rng,
    ) -> Result<Parameters> {
        let (mut parameters, hidden) = (Parameters::default(), backbone.config.hidden_size);
        let labels: Option<Vec<_>> = classes.iter().map(|&own| baseline.label_words(own)).collect();
        let mut conjunctions: Vec<f32> = (0..classes.len() * rows).map(|at| at as f32).collect();
        if let Some(labels) = labels {
            let (mut known, mut words) = (Vec::new(), Vec::new());
            for (at, label) in labels.into_iter().flatten().enumerate() {
                let key = (at % rows, label);
                if !known.contains(&key) {
                    let ids = tokeniser.ids(&key.1.words)?;
                    words.extend(
                        backbone.mean("embeddings.word", ids.iter().map(|&id| id as usize))?,
                    );
                    known.push(key.clone());
                }
                conjunctions[at] = known.iter().take_while(|&other| *other != key).count() as f32;
            }
            parameters.insert(WORDS, Matrix::new(known.len(), hidden, words));
        } else {
            parameters.insert_random(WORDS, hidden, conjunctions.len(), rng);
            parameters.insert(WORDS, parameters.get(WORDS)?.transposed().into());
        }
        parameters.insert(BIAS, Matrix::zeros(1, classes.len()));
        parameters.insert(CONJUNCTIONS, Matrix::new(classes.len(), rows, conjunctions));
        Ok(parameters)
    }

    pub fn new(
        baseline: &dyn Baseline,
        backbone: &Backbone,
        parameters: &Parameters,
    ) -> Result<ClassHead> {
        let (conjunctions, prompted) =
            (parameters.get(CONJUNCTIONS)?, baseline.label_words(None).is_some());
        let to_words = match backbone.word_head().filter(|_| prompted) {
            Some([a, b, c, d]) => Some([tensor(a)?, tensor(b)?, tensor(c)?, tensor(d)?]),
            None => None,
        };
        Ok(ClassHead {
            to_words,
            scale: if prompted { 1.0 / conjunctions.cols as f64 } else { 1.0 },
            conjunctions: conjunctions.data.iter().map(|&row| row as u32).collect(),
            classes: conjunctions.rows,
        })
    }

    /// A row for each class: its words' embeddings, side by side.
    pub fn weights(&self, heads: &Heads) -> Result<Tensor> {
        Ok(pick(heads.get(WORDS)?, &self.conjunctions)?.reshape((self.classes, ()))?)
    }

    /// A row for each frame.
    pub fn logits(
        &self,
        heads: &Heads,
        last: &Tensor,
        frames: &[&Frame],
        batch: &Batch,
    ) -> Result<Tensor> {
        let read = frames
            .iter()
            .zip(batch.sequences())
            .flat_map(|(frame, rows)| frame.read.iter().map(move |row| (rows.start + row) as u32));
        let mut states = pick(last, &read.collect::<Vec<_>>())?;
        if let Some([weights, bias, scale, shift]) = &self.to_words {
            let inner = product(&states, weights)?.broadcast_add(bias)?.gelu_erf()?;
            let centred = inner.broadcast_sub(&inner.mean_keepdim(1)?)?;
            let deviation = (centred.sqr()?.mean_keepdim(1)? + 1e-5)?.sqrt()?;
            states =
                centred.broadcast_div(&deviation)?.broadcast_mul(scale)?.broadcast_add(shift)?;
        }
        let logits = product(&states.reshape((frames.len(), ()))?, &self.weights(heads)?.t()?)?;
        Ok((logits * self.scale)?.broadcast_add(heads.get(BIAS)?)?)
    }

    /// KnowPrompt's structural loss: the first type word plus the answer word should be near the
    /// last type word, and nearer than two tokens drawn at random are.
    pub fn structure_loss(
        &self,
        heads: &Heads,
        last: &Tensor,
        labelled: &[(&Frame, usize)],
        batch: &Batch,
        rng: &mut impl Rng,
    ) -> Result<Tensor> {
        use rand::RngExt;
        const MARGIN: f64 = 0.3;
        let classes: Vec<u32> = labelled.iter().map(|&(_, class)| class as u32).collect();
        let answers = pick(&self.weights(heads)?, &classes)?;
        let mut ends: [Vec<u32>; 4] = Default::default();
        for ((frame, _), rows) in labelled.iter().zip(batch.sequences()) {
            let [first, last] = [0, frame.virtuals.len() - 1].map(|at| frame.virtuals[at].row);
            let drawn = [(); 2].map(|()| rng.random_range(0..rows.len()));
            for (end, row) in ends.iter_mut().zip([first, last, drawn[0], drawn[1]]) {
                end.push((rows.start + row) as u32);
            }
        }
        let excess = |subjects: &[u32], objects: &[u32]| -> Result<Tensor> {
            let gap = ((pick(last, subjects)? + &answers)? - pick(last, objects)?)?;
            Ok(((gap.sqr()?.sum(1)? + 1e-6)?.sqrt()? - MARGIN)?)
        };
        let wrong =
            Tensor::cat(&[excess(&ends[0], &ends[1])?, excess(&ends[2], &ends[3])?.neg()?], 0)?;
        // Softplus, in the form that cannot overflow.
        let one = Tensor::new(1f32, &Device::Cpu)?;
        Ok((wrong.relu()? + wrong.abs()?.neg()?.exp()?.broadcast_add(&one)?.log()?)?.sum_all()?)
    }
}
