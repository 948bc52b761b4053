//! Makes the pair vector that is stored.
//!
//! The pair network keeps only what its training relations need, and is poor at new ones. So each
//! half of the stored vector has three parts: a few values from which the trained heads get their
//! logits, the principal components of the rest of the network's vector, and those of the encoder's
//! states for that half's subject.

mod projection;

use factloom_core::matrix::dot;
use factloom_core::{Matrix, PAIR_DIMENSIONS, PairVector};

use self::projection::Projection;
pub use self::projection::principal_axes;
use crate::encoder::States;
use crate::error::{Error, Result};
use crate::heads::{LEARNT, PairLayout};
use crate::parameters::Parameters;

const HALF: usize = PAIR_DIMENSIONS / 2;
/// The heads' part is scaled down to about a tenth of the vector's squared length.
const TRAINED_SCALE: f32 = 0.316;
/// The network's other components, and their share of the rest of the squared length. They serve
/// new relations that are like an auxiliary one of training.
const NETWORK_COMPONENTS: usize = 24;
const NETWORK_SHARE: f32 = 0.18;
/// The mentions' states are cut to this many components before their classes are looked at.
const BROAD_COMPONENTS: usize = 384;

const BASIS: &str = "vector.basis";
const NETWORK: &str = "vector.network";
const MENTION: &str = "vector.mention";

pub(crate) struct Condenser {
    /// Orthonormal rows that span the heads' weights.
    basis: Matrix,
    network: Projection,
    mention: Projection,
}

/// Labelled pairs of a one-pass model.
pub(crate) struct Related {
    /// The pair network's vector for each.
    pub learnt: Matrix,
    pub relations: Vec<usize>,
}

impl Condenser {
    /// `heads` has a row of weights for each head. `mentions` has the [`mention_states`] of some
    /// pairs, each subject before its object.
    pub fn fit(heads: &Matrix, mentions: &Matrix, related: Option<Related>) -> Condenser {
        let (basis, _) = principal_axes(heads, heads.rows);
        let mut mention = Projection::standardising(mentions, true);
        let (mut learnt, mut count) = (Matrix::zeros(1, LEARNT), 0);
        if let Some(related) = related {
            let roles: Vec<usize> =
                related.relations.iter().flat_map(|r| [2 * r, 2 * r + 1]).collect();
            let broad = mention.components(mentions, BROAD_COMPONENTS.min(mentions.cols), 0.0);
            mention = broad.within_classes(mentions, &roles);
            (learnt, count) = (both_ways(&related.learnt), NETWORK_COMPONENTS);
        }
        Condenser {
            network: Projection::standardising(&learnt, false)
                .without(&basis)
                .components(&learnt, count, 0.5),
            mention: mention.components(mentions, HALF - basis.rows - count, 0.7),
            basis,
        }
    }

    pub fn read(parameters: &Parameters, hidden: usize) -> Result<Condenser> {
        let basis = parameters.shaped(BASIS, parameters.get(BASIS)?.rows, LEARNT)?.clone();
        let network = Projection::read(parameters, NETWORK, LEARNT)?;
        let mention = Projection::read(parameters, MENTION, 2 * hidden)?;
        if basis.rows + network.weights.cols + mention.weights.cols != HALF {
            return Err(Error::Damaged(format!(
                "its vectors do not have {PAIR_DIMENSIONS} values"
            )));
        }
        Ok(Condenser { basis, network, mention })
    }

    pub fn write(self, parameters: &mut Parameters) {
        parameters.insert(BASIS, self.basis);
        self.network.write(parameters, NETWORK);
        self.mention.write(parameters, MENTION);
    }

    /// The weights that give, from a stored vector, what `heads` give from the pair network's.
    pub fn translate(&self, heads: &Matrix) -> Matrix {
        let mut weights = Matrix::zeros(heads.rows, PAIR_DIMENSIONS);
        let along = Matrix::product(heads.view(), self.basis.transposed());
        for (row, along) in weights.iter_rows_mut().zip(along.iter_rows()) {
            row.iter_mut().zip(along).for_each(|(weight, x)| *weight = x / TRAINED_SCALE);
        }
        weights
    }

    /// The principal components of some [`mention_states`].
    pub fn components(&self, mentions: &Matrix) -> Matrix {
        self.mention.apply(mentions)
    }

    /// `learnt` has the pair network's vector for each of `pairs`, which are rows of `components`.
    pub fn vectors(
        &self,
        learnt: &Matrix,
        components: &Matrix,
        pairs: &[[u32; 2]],
    ) -> Vec<PairVector> {
        let learnt = both_ways(learnt);
        let (trained, network) =
            (Matrix::product(learnt.view(), self.basis.transposed()), self.network.apply(&learnt));
        let share = if network.cols == 0 { 0.0 } else { NETWORK_SHARE };
        let vector = |(at, ends): (usize, &[u32; 2])| {
            let [trained, network] =
                [&trained, &network].map(|own| [own.row(2 * at), own.row(2 * at + 1)]);
            let general = ends.map(|end| components.row(end as usize));
            let square = |[a, b]: [&[f32]; 2]| (dot(a, a) + dot(b, b)).max(1e-12);
            // The components fill the vector up to length 1, so the heads' part is never rescaled.
            let rest = 1.0 - TRAINED_SCALE.powi(2) * square(trained);
            let parts = [
                (trained, TRAINED_SCALE),
                (network, (share * rest / square(network)).sqrt()),
                (general, ((1.0 - share) * rest / square(general)).sqrt()),
            ];
            let half = |way: usize| {
                parts
                    .into_iter()
                    .flat_map(move |(part, gain)| part[way].iter().map(move |x| x * gain))
            };
            PairVector::new(&half(0).chain(half(1)).collect::<Vec<_>>())
        };
        pairs.iter().enumerate().map(vector).collect()
    }
}

/// Each of the pair network's vectors, and after it the same with its halves swapped.
fn both_ways(learnt: &Matrix) -> Matrix {
    let mut rows = learnt.select((0..2 * learnt.rows).map(|row| row / 2));
    rows.iter_rows_mut().skip(1).step_by(2).for_each(|row| row.rotate_left(LEARNT / 2));
    rows
}

/// For each mention, the mean over its tokens of the last layer, then of the one before it.
pub(crate) fn mention_states(states: &States, layout: &PairLayout) -> Matrix {
    let mut data = Vec::new();
    for rows in layout.mentions() {
        for layer in [&states.last, &states.before_last] {
            let sums = layer.select(rows.clone()).column_sums();
            data.extend(sums.iter().map(|total| total / rows.len() as f32));
        }
    }
    Matrix::new(data.len() / (2 * states.last.cols), 2 * states.last.cols, data)
}

/// Vectors that are the same in both directions: each row along the principal axes of the first
/// `sample` rows, which keeps their cosines as well as so few values can.
pub(crate) fn undirected(rows: &Matrix, sample: usize) -> Vec<PairVector> {
    if rows.rows == 0 {
        return Vec::new();
    }
    let (axes, _) = principal_axes(&rows.select(0..sample.min(rows.rows)), HALF);
    let halves = Matrix::product(rows.view(), axes.transposed());
    halves.iter_rows().map(|half| PairVector::new(&half.repeat(2))).collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn the_heads_get_the_same_logits_from_the_stored_vector_in_both_directions() {
        let (mut random, rng) = (Parameters::default(), &mut Xoshiro256PlusPlus::seed_from_u64(2));
        for (name, rows, cols) in
            [("heads", 7, LEARNT), ("mentions", 30, 400), ("pairs", 15, LEARNT)]
        {
            random.insert_random(name, rows, cols, rng);
        }
        let (mentions, learnt) = (&random.0["mentions"], random.0["pairs"].select([0]));
        let learnt = Matrix::new(1, LEARNT, learnt.data.iter().map(|x| x / 2.5).collect());
        let related = Related {
            learnt: random.0["pairs"].clone(),
            relations: (0..15).map(|at| at % 3).collect(),
        };
        // A baseline's heads are sparse, and some are zero.
        for (heads, related) in
            [(random.0["heads"].clone(), Some(related)), (crate::model::margin_heads(9).0, None)]
        {
            let condenser = Condenser::fit(&heads, mentions, related);
            let stored =
                condenser.vectors(&learnt, &condenser.components(mentions), &[[0, 1]]).remove(0);
            let expected = Matrix::product(both_ways(&learnt).view(), heads.transposed());
            let stored = PairVector::stack([&stored, &stored.reversed()]);
            let found = Matrix::product(stored.view(), condenser.translate(&heads).transposed());
            assert!(
                expected.data.iter().zip(&found.data).all(|(a, b)| (a - b).abs() < 5e-3),
                "{expected:?} {found:?}"
            );
        }
    }
}
