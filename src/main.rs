//! The `factloom` command.

mod cli;

use std::process::ExitCode;
use std::{env, io, thread};

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The SPARQL parser recurses once for each `||`, `UNION` and the like in a query.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    // Each core has a batch of its own, so candle's workers would only spin while they wait.
    // SAFETY: no other thread has been started.
    unsafe { env::set_var("CANDLE_NUM_THREADS", "1") };
    let arguments = cli::Arguments::parse();
    let work = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| cli::run(arguments));
    let outcome = work
        .map_err(anyhow::Error::from)
        .and_then(|work| work.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    outcome.unwrap_or_else(|error| {
        let cause = match error.downcast_ref() {
            Some(factloom::Error::Output(cause)) => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        cli::tell(&format!("error: {error}"));
        ExitCode::FAILURE
    })
}
