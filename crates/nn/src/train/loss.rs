//! The losses of the tagger and of the relation and status heads, and their gradients.

use candle_core::Tensor;
use factloom_core::matrix::sigmoid;
use factloom_core::names::Anaphor;
use factloom_core::{Matrix, MentionType, Status, candidate_pairs};

use super::data::Sentence;
use super::recipe::DataSet;
use crate::encoder::{Batch, States};
use crate::error::Result;
use crate::heads::{Heads, LEARNT, PairLayout, matrix, tensor, variable};
use crate::parameters::Parameters;
use crate::tagging::tag;
use crate::tokens::Window;

/// Pair vectors have length 1, which is too short for the heads to learn from quickly.
pub(super) const LOGIT_SCALE: f32 = 8.0;
/// What a pair's losses weigh beside a token's.
const RELATION_WEIGHT: f32 = 4.0;
const STATUS_WEIGHT: f32 = 2.0;

pub(super) struct Item<'a> {
    pub sentence: Sentence,
    pub set: &'a DataSet,
    pub window: Window,
}

#[derive(Default)]
pub(super) struct Gradients {
    pub loss: f32,
    pub parameters: Parameters,
    pub states: States,
}

/// The heads' outputs are the statuses, then the relations.
pub(super) fn gradients(
    parameters: &Parameters,
    states: States,
    items: &[Item],
    batch: &Batch,
) -> Result<Gradients> {
    let heads = Heads::new(parameters, variable)?;
    let (middle, last) = (variable(states.middle)?, variable(states.last)?);

    let tags = heads.tags(&last)?;
    let (mut tag_errors, mut loss) = (matrix(&tags)?, 0.0);
    let (mut layout, mut pairs) = (PairLayout::default(), Vec::new());
    for (item, rows) in items.iter().zip(batch.sequences()) {
        for (row, right) in rows.clone().zip(item.tags()) {
            loss += cross_entropy(tag_errors.row_mut(row), &right, 1.0);
        }
        let tokens: Vec<_> = item
            .sentence
            .mentions
            .iter()
            .map(|mention| item.window.covered(mention.span))
            .collect();
        let own = item.pairs();
        layout.push(rows.start, &tokens, &own);
        pairs.extend(own.into_iter().map(|pair| (item, pair)));
    }
    // Each loss has a simple gradient at its logits. Candle carries those the rest of the way.
    let mut total = (tags * tensor(tag_errors)?)?.sum_all()?;
    if !layout.is_empty() {
        let vectors = (heads.pairs(&middle, &last, &layout)? * f64::from(LOGIT_SCALE))?;
        let both_ways =
            Tensor::cat(&[&vectors, &vectors.roll(LEARNT as i32 / 2, 1)?], 0)?.contiguous()?;
        let logits = heads.linear("outputs", &both_ways)?;
        let mut errors = matrix(&logits)?;
        let directed =
            pairs.iter().copied().chain(pairs.iter().map(|&(item, (a, b))| (item, (b, a))));
        loss += errors
            .iter_rows_mut()
            .zip(directed)
            .map(|(row, (item, pair))| item.pair_loss(pair, row))
            .sum::<f32>();
        total = (total + (logits * tensor(errors)?)?.sum_all()?)?;
    }
    backward(loss, &total, &heads, [&middle, &last])
}

/// The gradients of `total` at the heads and at the middle and last states.
pub(super) fn backward(
    loss: f32,
    total: &Tensor,
    heads: &Heads,
    [middle, last]: [&Tensor; 2],
) -> Result<Gradients> {
    let found = total.backward()?;
    let of = |variable: &Tensor| {
        found.get(variable).map_or_else(|| matrix(&variable.zeros_like()?), matrix)
    };
    let heads = heads
        .0
        .iter()
        .map(|(name, variable)| Ok((name.clone(), of(variable)?)))
        .collect::<Result<_>>()?;
    Ok(Gradients {
        loss,
        parameters: Parameters(heads),
        states: States { middle: of(middle)?, last: of(last)?, ..States::default() },
    })
}

impl Item<'_> {
    /// For each id of the window, the tags that count as right; none where nothing is known.
    fn tags(&self) -> Vec<Vec<usize>> {
        let Sentence { text, mentions, .. } = &self.sentence;
        let mut tags = vec![Vec::new(); self.window.ids.len()];
        if mentions.iter().all(|mention| mention.kind.is_some()) {
            let titles = [true, false].map(|first| tag(MentionType::Title, first));
            let outside =
                [0].into_iter().chain(titles.into_iter().filter(|_| self.set.auxiliary)).collect();
            tags[1..=self.window.tokens.len()].fill(outside);
            for mention in mentions
                .iter()
                .filter(|mention| Anaphor::of(&text.as_str()[mention.span]).is_none())
            {
                for (nth, token) in self.window.covered(mention.span).enumerate() {
                    tags[1 + token] =
                        mention.kind.map(|kind| tag(kind, nth == 0)).into_iter().collect();
                }
            }
        }
        tags
    }

    fn pairs(&self) -> Vec<(usize, usize)> {
        let labelled = self
            .sentence
            .labels
            .iter()
            .map(|label| (label.subject.min(label.object), label.subject.max(label.object)));
        let mut pairs: Vec<_> = candidate_pairs(&self.sentence.mentions).chain(labelled).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Replaces a directed pair's logits by their gradients.
    fn pair_loss(&self, pair: (usize, usize), logits: &mut [f32]) -> f32 {
        let (statuses, relations) = logits.split_at_mut(Status::ALL.len());
        let (mut targets, mut right) = (vec![None; relations.len()], Vec::new());
        self.sentence.judged.iter().for_each(|&output| targets[output] = Some(0.0));
        for label in
            self.sentence.labels.iter().filter(|label| (label.subject, label.object) == pair)
        {
            targets[label.output] = (!label.statuses.is_empty()).then_some(1.0);
            right.extend(label.statuses.iter().map(|&status| status as usize));
        }
        let weight = RELATION_WEIGHT * self.set.weight;
        let mut loss = cross_entropy(statuses, &right, STATUS_WEIGHT * self.set.weight);
        for (logit, target) in relations.iter_mut().zip(targets) {
            loss += target.map_or(0.0, |target| {
                weight * (logit.max(0.0) - *logit * target + (-logit.abs()).exp().ln_1p())
            });
            *logit = target.map_or(0.0, |target| weight * (sigmoid(logit.max(-30.0)) - target));
        }
        loss
    }
}

/// The loss of not choosing one of the `right` classes. Replaces the logits by their gradients.
pub(super) fn cross_entropy(logits: &mut [f32], right: &[usize], weight: f32) -> f32 {
    if right.is_empty() {
        logits.fill(0.0);
        return 0.0;
    }
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    logits.iter_mut().for_each(|x| *x = (*x - top).max(-30.0).exp());
    let all: f32 = logits.iter().sum();
    let good: f32 =
        (0..logits.len()).filter(|class| right.contains(class)).map(|class| logits[class]).sum();
    for (class, x) in logits.iter_mut().enumerate() {
        *x = weight * (*x / all - if right.contains(&class) { *x / good } else { 0.0 });
    }
    weight * (all / good).ln()
}

/// The heads over the pair vector. Relations start out as unlikely as they are.
pub(super) fn initial_outputs(relations: usize, rng: &mut impl rand::Rng) -> Parameters {
    let mut parameters = Parameters::default();
    let biases = [vec![0.0; Status::ALL.len()], vec![-5.0; relations]].concat();
    parameters.insert_random("heads.outputs.weight", LEARNT, biases.len(), rng);
    parameters.insert("heads.outputs.bias", Matrix::new(1, biases.len(), biases));
    parameters
}

#[cfg(test)]
mod tests {
    use factloom_core::Mention;
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::tokens::Token;
    use crate::train::data::Label;

    #[test]
    fn each_gradient_matches_finite_differences() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(5);
        let mut all = Heads::initial(16, rng);
        all.add(initial_outputs(2, rng));
        all.insert_random("middle", 9, 16, rng);
        all.insert_random("last", 9, 16, rng);

        let person = |range: std::ops::Range<usize>| Mention {
            span: range.into(),
            kind: Some(MentionType::Person),
        };
        let labels = vec![Label {
            subject: 2,
            object: 0,
            output: 1,
            statuses: vec![Status::Asserted, Status::Former],
        }];
        let mentions = vec![person(0..2), person(2..3), person(6..7)];
        let sentence =
            Sentence { set: 0, text: "abcdefg".into(), mentions, labels, judged: [0, 1].into() };
        let tokens =
            (0..7).map(|at| Token { span: (at..at + 1).into(), continues: false }).collect();
        let set = DataSet { auxiliary: true, ..DataSet::default() };
        let items = [Item { sentence, set: &set, window: Window { ids: vec![0; 9], tokens } }];
        let solve = |all: &Parameters| {
            let states = States {
                middle: all.0["middle"].clone(),
                last: all.0["last"].clone(),
                ..States::default()
            };
            gradients(all, states, &items, &Batch::new([&items[0].window])).unwrap()
        };

        let Gradients { parameters: mut found, states, .. } = solve(&all);
        found.insert("middle", states.middle);
        found.insert("last", states.last);
        assert_eq!(found.0.len(), all.0.len());
        for (name, gradient) in &found.0 {
            let length = gradient.data.iter().map(|g| g * g).sum::<f32>().sqrt();
            let loss_at = |step: f32| {
                let mut moved = all.clone();
                moved.0.get_mut(name).unwrap().add_scaled(gradient, step / length);
                solve(&moved).loss
            };
            let slope = (loss_at(1e-3) - loss_at(-1e-3)) / 2e-3;
            assert!((slope / length - 1.0).abs() < 0.03, "{name}: {slope} against {length}");
        }
    }
}
