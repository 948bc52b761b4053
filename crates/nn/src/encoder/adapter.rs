//! A low-rank change to each of the backbone's linear maps (LoRA).

use factloom_core::Matrix;
use rand::Rng;

use crate::backbone::{Config, SITES_PER_LAYER};
use crate::error::Result;
use crate::parameters::Parameters;

/// A site's output gains `input · down · up`.
pub(crate) struct Adapter<'a> {
    sites: Vec<[&'a Matrix; 2]>,
}

impl<'a> Adapter<'a> {
    pub fn new(parameters: &'a Parameters, config: &Config, layers: usize) -> Result<Adapter<'a>> {
        let site = |site| {
            let ([down, up], (inputs, outputs)) = (Adapter::names(site), config.widths(site));
            let rank = parameters.get(&down)?.cols;
            Ok([parameters.shaped(&down, inputs, rank)?, parameters.shaped(&up, rank, outputs)?])
        };
        Ok(Adapter { sites: (0..layers * SITES_PER_LAYER).map(site).collect::<Result<_>>()? })
    }

    /// An adapter that changes nothing yet.
    pub fn initial(config: &Config, layers: usize, rank: usize, rng: &mut impl Rng) -> Parameters {
        let mut parameters = Parameters::default();
        for site in 0..layers * SITES_PER_LAYER {
            let ([down, up], (inputs, outputs)) = (Adapter::names(site), config.widths(site));
            parameters.insert_random(down, inputs, rank, rng);
            parameters.insert(up, Matrix::zeros(rank, outputs));
        }
        parameters
    }

    pub(super) fn names(site: usize) -> [String; 2] {
        ["down", "up"].map(|part| format!("adapter.{site}.{part}"))
    }

    pub(super) fn site(&self, site: usize) -> [&'a Matrix; 2] {
        self.sites[site]
    }

    /// Once folded in, the adapter costs nothing to run.
    pub(super) fn fold_into(&self, site: usize, weights: &mut Matrix) {
        let [down, up] = self.site(site);
        weights.add_product(up.transposed(), down.transposed());
    }
}
