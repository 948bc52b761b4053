//! Groups pairs by likeness, whatever their direction.

use crate::matrix::argmax;
use crate::{Matrix, PairVector};

/// The centres of spherical k-means.
pub(crate) struct Clusters(Vec<PairVector>);

impl Clusters {
    /// `vectors` are in random order, so the first ones serve as the start.
    pub fn new(vectors: &[&PairVector], count: usize) -> Clusters {
        let mut clusters = Clusters(vectors.iter().take(count).map(|&own| own.clone()).collect());
        for _ in 0..8 {
            let mut members = vec![Vec::new(); clusters.0.len()];
            for (&vector, (at, reversed)) in vectors.iter().zip(clusters.nearest(vectors)) {
                members[at].push(if reversed { vector.reversed() } else { vector.clone() });
            }
            clusters.0 =
                members.iter().filter(|own| !own.is_empty()).map(PairVector::mean).collect();
        }
        clusters
    }

    /// Each vector's cluster, and whether it is its reverse that lies there.
    pub fn nearest(&self, vectors: &[&PairVector]) -> Vec<(usize, bool)> {
        let both: Vec<PairVector> =
            self.0.iter().flat_map(|own| [own.clone(), own.reversed()]).collect();
        let (vectors, centres) =
            (PairVector::stack(vectors.iter().copied()), PairVector::stack(&both));
        let cosines = Matrix::product(vectors.view(), centres.transposed());
        cosines.iter_rows().map(argmax).map(|best| (best / 2, best % 2 == 1)).collect()
    }
}
