//! Spreads batches over the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The matrix library spreads each product over the pool that it runs in. A pool of one thread
/// keeps a batch in one core's cache, with no waiting between products.
static LANES: LazyLock<Vec<ThreadPool>> = LazyLock::new(|| {
    let lane = || ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
    (0..rayon::current_num_threads()).map(|_| lane()).collect()
});

/// `work` on each item, in order. With fewer items than cores, the cores share each product.
pub(crate) fn map<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() < LANES.len() {
        return items.par_iter().map(&work).collect();
    }
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let drain = || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for at in claims.take_while(|&at| at < items.len()) {
            results[at].get_or_init(|| work(&items[at]));
        }
    };
    std::thread::scope(|scope| {
        for lane in LANES.iter() {
            scope.spawn(|| lane.install(drain));
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
