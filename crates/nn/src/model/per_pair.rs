//! A baseline as a model: a pass of the encoder for each pair.
//!
//! Where the pair network's vector would be, it has each class's margin over the best other class.
//! So its pair vectors and heads have the one-pass encoder's form, and all that reads those works.

use std::sync::OnceLock;

use factloom_core::matrix::argmax;
use factloom_core::{
    Argument, Document, Encoded, Example, Gazetteer, Matrix, Mention, Pair, PairVector, Status,
};

use super::{Model, ModelFiles, ModelOptions, PairEncoder, Trunk};
use crate::backbone::Backbone;
use crate::baselines::{Baseline, ClassHead, Frame};
use crate::encoder::{Batch, States};
use crate::error::{Error, Result};
use crate::heads::{Heads, LEARNT, PairLayout, matrix, tensor};
use crate::parameters::Parameters;
use crate::vector::{Condenser, mention_states};

const HALF: usize = LEARNT / 2;
/// Margins are cut to this many logits either way.
const MARGIN: f32 = 12.0;

/// For each class but `no_relation`, which is last, the places of its margin in the vector. A
/// symmetric relation has one in each half, and the others have theirs twice.
const PLACES: &str = "places";

pub(crate) struct PerPair {
    baseline: &'static dyn Baseline,
    head: ClassHead,
    heads: Heads,
    /// The virtual tokens, and [`PLACES`].
    parameters: Parameters,
    condenser: Condenser,
    unit: f32,
    tagger_files: Option<ModelFiles>,
    tagger: OnceLock<Model>,
}

/// The weights and biases of heads that read the margins of `relations`. Baselines learn no
/// status, so each fact is asserted.
pub(crate) fn margin_heads(relations: usize) -> (Matrix, Vec<f32>) {
    let mut weights = Matrix::zeros(relations + Status::ALL.len(), LEARNT);
    (0..relations).for_each(|r| weights.row_mut(r)[r] = 2.0 * MARGIN / unit(relations));
    let mut biases = vec![-MARGIN; weights.rows];
    biases[relations + Status::Asserted as usize] = MARGIN;
    (weights, biases)
}

/// What the largest margin is stored as. Many relations together must not outgrow a unit vector.
fn unit(relations: usize) -> f32 {
    (3.0 / (relations as f32).sqrt()).min(1.0)
}

impl PerPair {
    pub fn new(
        baseline: &'static dyn Baseline,
        mut parameters: Parameters,
        relations: usize,
        backbone: &Backbone,
        tagger: Option<&ModelFiles>,
    ) -> Result<PerPair> {
        let (head, heads) =
            (ClassHead::new(baseline, backbone, &parameters)?, Heads::new(&parameters, tensor)?);
        let condenser = Condenser::read(&parameters, backbone.config.hidden_size)?;
        parameters.0.retain(|name, _| name.starts_with("virtual.") || name == PLACES);
        let (tagger_files, tagger) = (tagger.cloned(), OnceLock::new());
        Ok(PerPair {
            baseline,
            head,
            heads,
            parameters,
            condenser,
            unit: unit(relations),
            tagger_files,
            tagger,
        })
    }

    /// Records where each class's margin goes, from the position of its relation's head and the
    /// directions that it stands for.
    pub fn write_places(classes: &[(usize, [bool; 2])], parameters: &mut Parameters) {
        let places = classes.iter().flat_map(|&(head, [forward, backward])| {
            [!forward, backward].map(|reversed| (head + HALF * usize::from(reversed)) as f32)
        });
        parameters.insert(PLACES, Matrix::new(classes.len(), 2, places.collect()));
    }

    /// The states of each frame's subject and object.
    pub fn ends(frames: &[&Frame], batch: &Batch, states: &States) -> Matrix {
        let mut layout = PairLayout::default();
        for (frame, rows) in frames.iter().zip(batch.sequences()) {
            let tokens = frame.ends.clone().map(|rows| rows.start - 1..rows.end - 1);
            layout.push(rows.start, &tokens, &[]);
        }
        mention_states(states, &layout)
    }

    /// For each example, its margins and the components of its two mentions.
    fn read(&self, trunk: &Trunk, examples: &[&Example]) -> Result<Vec<Option<(Matrix, Matrix)>>> {
        let places = self.parameters.get(PLACES)?;
        let margins = |logits: &[f32]| {
            let (mut margins, best) = (Matrix::zeros(1, LEARNT), argmax(logits));
            let others = (0..logits.len()).filter(|&class| class != best);
            let second = others.map(|class| logits[class]).fold(f32::MIN, f32::max);
            for (class, places) in places.iter_rows().enumerate() {
                let margin = logits[class] - if class == best { second } else { logits[best] };
                let value = self.unit * (0.5 + 0.5 * (margin / MARGIN).clamp(-1.0, 1.0));
                places.iter().for_each(|&place| margins.data[place as usize] = value);
            }
            margins
        };
        trunk.each_pair(self.baseline, &self.parameters, examples, |frames, batch, states| {
            let components = self.condenser.components(&PerPair::ends(frames, batch, &states));
            let logits = self.head.logits(&self.heads, &tensor(states.last)?, frames, batch)?;
            let each = |(at, logits)| (margins(logits), components.select(2 * at..2 * at + 2));
            Ok(matrix(&logits)?.iter_rows().enumerate().map(each).collect())
        })
    }

    fn tagger(&self) -> Result<&Model> {
        if let Some(tagger) = self.tagger.get() {
            return Ok(tagger);
        }
        let missing = || Error::Training("a baseline needs data that gives its pairs".into());
        let files = self.tagger_files.as_ref().ok_or_else(missing)?;
        let tagger = Model::load(files, None, &ModelOptions::default(), &())?;
        Ok(self.tagger.get_or_init(|| tagger))
    }
}

impl PairEncoder for PerPair {
    fn documents(
        &self,
        trunk: &Trunk,
        documents: &[Document],
        listed: &Gazetteer,
    ) -> Result<Vec<Encoded>> {
        let mut encoded = self.tagger()?.encode(documents, listed)?;
        for (Document { text, .. }, Encoded { annotations, pairs }) in
            documents.iter().zip(&mut encoded)
        {
            let example = |pair: Pair| {
                let mention = |end: Argument| annotations.mentions[end.mention as usize];
                let sentence =
                    annotations.sentences[annotations.sentence_of(mention(pair.subject).span)];
                let [subject, object] = [pair.subject, pair.object].map(mention).map(|own| {
                    sentence
                        .contains(own.span)
                        .then(|| Mention { span: own.span.relative_to(sentence), ..own })
                });
                Some((Example::new(&text.as_str()[sentence], subject?, object?).ok()?, pair))
            };
            let asked: Vec<(Example, Pair)> = pairs.drain(..).filter_map(example).collect();
            let vectors =
                self.examples(trunk, &asked.iter().map(|own| &own.0).collect::<Vec<_>>())?;
            let answered = asked.into_iter().zip(vectors);
            pairs.extend(
                answered.filter_map(|((_, pair), own)| Some(Pair { vector: own?, ..pair })),
            );
        }
        Ok(encoded)
    }

    /// A model that has no class for a reverse, as one of TACRED, reads each pair both ways.
    fn examples(&self, trunk: &Trunk, examples: &[&Example]) -> Result<Vec<Option<PairVector>>> {
        let mut found = self.read(trunk, examples)?;
        let is_reverse = |places: &[f32]| places[0] >= HALF as f32;
        if !self.parameters.get(PLACES)?.iter_rows().any(is_reverse) {
            let turned: Vec<Example> = examples
                .iter()
                .map(|&own| own.reversed().unwrap_or_else(|_| own.clone()))
                .collect();
            let backward = self.read(trunk, &turned.iter().collect::<Vec<_>>())?;
            for ((margins, _), (other, _)) in
                found.iter_mut().zip(&backward).filter_map(|(a, b)| a.as_mut().zip(b.as_ref()))
            {
                margins.data[HALF..].copy_from_slice(&other.data[..HALF]);
            }
        }
        let vector = |(margins, ends)| self.condenser.vectors(&margins, &ends, &[[0, 1]]).remove(0);
        Ok(found.into_iter().map(|own| own.map(vector)).collect())
    }
}
