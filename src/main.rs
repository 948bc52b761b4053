//! The `factloom` command.

mod cli;
mod server;

use std::ffi::c_long;
use std::process::ExitCode;
use std::{env, io, panic, thread};

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The SPARQL parser recurses once for each `||`, `UNION` and the like in a query.
const STACK_BYTES: usize = 256 << 20;

/// Freed memory goes back to the system after so many milliseconds. The allocator's own second lets
/// a large commit peak half as high again, and no delay at all slows the encoder by a third.
const PURGE_DELAY: c_long = 2;

/// What libraries take only from the environment.
const SETTINGS: [(&str, &str); 3] = [
    // Each core has a batch of its own, so candle's workers would only spin while they wait.
    ("CANDLE_NUM_THREADS", "1"),
    // A scan would read up to 2 GiB ahead, and making the index would hold batches of 128 MiB.
    ("LANCE_DEFAULT_IO_BUFFER_SIZE", "33554432"),
    ("LANCE_SHUFFLE_BATCH_BYTES", "33554432"),
];

const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY);
    let arguments = cli::Arguments::parse();
    let threads = arguments.threads.map(|count| count.to_string());
    let limited = ["RAYON_NUM_THREADS", "TOKIO_WORKER_THREADS", "LANCE_CPU_THREADS"]
        .into_iter()
        .filter_map(|name| Some((name, threads.as_deref()?)));
    for (name, value) in limited.chain(SETTINGS) {
        // SAFETY: no other thread has been started.
        unsafe { env::set_var(name, value) };
    }
    let _failures = fail::has_failpoints().then(fail::FailScenario::setup);
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if thread::current().name() != Some(factloom::READER_THREAD) {
            usual(panic);
        }
    }));
    let work = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| cli::run(arguments));
    let outcome = work
        .map_err(anyhow::Error::from)
        .and_then(|work| work.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
    outcome.unwrap_or_else(|error| {
        let cause = match error.downcast_ref() {
            Some(factloom::Error::Output(cause)) => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let message =
            if error.is::<factloom::Error>() { error.to_string() } else { format!("{error:#}") };
        cli::tell(&format!("error: {message}"));
        if error.is::<cli::Usage>() { WRONG_USAGE.into() } else { ExitCode::FAILURE }
    })
}
