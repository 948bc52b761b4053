//! The transformer's layers, written once for every kind of processor.

use crate::backbone::SITES_PER_LAYER;
use crate::error::Result;

/// What a layer is made of, on one batch. `Rows` has a row for each token.
pub(super) trait Arithmetic {
    type Rows: Clone;

    fn project(&mut self, site: usize, input: &Self::Rows) -> Result<Self::Rows>;

    fn attend(&mut self, qkv: Self::Rows) -> Result<Self::Rows>;

    fn gelu(&mut self, inner: Self::Rows) -> Result<Self::Rows>;

    /// Dropout on the `output` of a `site`, the residual, and the normalisation.
    fn close(
        &mut self,
        site: usize,
        output: Self::Rows,
        residual: &Self::Rows,
    ) -> Result<Self::Rows>;
}

pub(super) fn middle(layers: usize) -> usize {
    (layers - 1) / 2
}

/// The states after the middle layer, before the last, and after it.
pub(super) fn run<A: Arithmetic>(
    on: &mut A,
    layers: usize,
    mut x: A::Rows,
) -> Result<[A::Rows; 3]> {
    let (mut in_middle, mut before_last) = (None, None);
    for layer in 0..layers {
        let first = layer * SITES_PER_LAYER;
        if layer + 1 == layers {
            before_last = Some(x.clone());
        }
        let qkv = on.project(first, &x)?;
        let context = on.attend(qkv)?;
        let output = on.project(first + 1, &context)?;
        x = on.close(first + 1, output, &x)?;

        let inner = on.project(first + 2, &x)?;
        let inner = on.gelu(inner)?;
        let output = on.project(first + 3, &inner)?;
        x = on.close(first + 3, output, &x)?;
        if layer == middle(layers) {
            in_middle = Some(x.clone());
        }
    }
    let (in_middle, before_last) = in_middle.zip(before_last).expect("an encoder has a layer");
    Ok([in_middle, before_last, x])
}
