//! Times the library, and makes the synthetic knowledge bases. `benches/run.py` calls it; each job
//! prints its figures as JSON.

mod scale;
mod speed;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use factloom::Device;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Job {
    /// The encoder alone, on a file with a sentence on each line
    Encoder {
        sentences: PathBuf,
        #[arg(default_value = "cpu")]
        device: Device,
    },
    /// An adapter of rank 16, on the same
    Train {
        sentences: PathBuf,
        #[arg(default_value = "cpu")]
        device: Device,
    },
    /// `Extractor` and `KnowledgeBase`, with the model loaded
    Pipeline { articles: PathBuf },
    /// Writes a shard of altered copies of a knowledge base's documents
    Synthesise { kb: PathBuf, articles: usize, shard: PathBuf },
    /// The index against an exact scan
    Nearest { kb: PathBuf },
}

fn main() -> Result<()> {
    // SAFETY: no other thread has been started.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    let figures = match Job::parse() {
        Job::Encoder { sentences, device } => speed::encoder(&sentences, device),
        Job::Train { sentences, device } => speed::train(&sentences, device),
        Job::Pipeline { articles } => speed::pipeline(&articles),
        Job::Synthesise { kb, articles, shard } => scale::synthesise(&kb, articles, &shard),
        Job::Nearest { kb } => scale::nearest(&kb),
    };
    figures.map(|figures| println!("{figures}"))
}

fn timed<T, E: Into<anyhow::Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, f64)> {
    let start = std::time::Instant::now();
    work().map(|result| (result, start.elapsed().as_secs_f64())).map_err(Into::into)
}
