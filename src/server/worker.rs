//! Queries run in processes of their own. Oxigraph can be stopped only between two reads of the
//! store, and a runaway join may fill the memory before that. A process can always be killed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{self, Path, PathBuf};
use std::process::{self, Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{env, thread};

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio::{task, time};

use super::problem::Problem;
use super::sparql::Question;
use super::{Latest, locked};

/// More than the cores, so that a few slow queries do not hold up the rest.
const WORKERS: usize = 12;
const RESULT_BYTES: usize = 100_000_000;
const MEMORY_BYTES: usize = 1_500_000_000;
/// A worker's exit status when it passes that.
const OUT_OF_MEMORY: i32 = 12;

/// The line before a reply's bytes: their media type and number, or else a problem.
#[derive(Serialize, Deserialize)]
enum Reply {
    Results(String, usize),
    Problem(u16, String),
}

pub struct Workers {
    program: PathBuf,
    folder: PathBuf,
    timeout: Duration,
    turns: Semaphore,
    idle: Mutex<Vec<(Process, Pipes)>>,
}

/// It is killed when it is dropped, as it is when its client goes away.
struct Process(Child);

struct Pipes(ChildStdin, BufReader<ChildStdout>);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Workers {
    pub fn new(folder: &Path, timeout: Duration) -> io::Result<Workers> {
        let (program, folder) = (env::current_exe()?, path::absolute(folder)?);
        Ok(Workers {
            program,
            folder,
            timeout,
            turns: Semaphore::new(WORKERS),
            idle: Mutex::default(),
        })
    }

    /// The results and their media type.
    pub async fn ask(&self, question: Question) -> Result<(String, Vec<u8>), Problem> {
        let stopped = |why: String| {
            Problem(StatusCode::SERVICE_UNAVAILABLE, format!("the query was stopped: {why}"))
        };
        let _turn = self.turns.acquire().await;
        let idle = locked(&self.idle).pop();
        let (mut process, mut pipes) =
            idle.map_or_else(|| self.start(), Ok).map_err(Problem::internal)?;
        let exchange =
            task::spawn_blocking(move || pipes.exchange(&question).map(|reply| (pipes, reply)));
        let late =
            || stopped(format!("it passed the time limit of {} s", self.timeout.as_secs_f32()));
        let exchanged = time::timeout(self.timeout, exchange).await.map_err(|_| late())?;
        let Ok(Ok((pipes, (reply, body)))) = exchanged else {
            let full = process.0.wait().is_ok_and(|status| status.code() == Some(OUT_OF_MEMORY));
            return Err(stopped(if full {
                format!("it needs over {} MB of memory", MEMORY_BYTES / 1_000_000)
            } else {
                "its process ended".into()
            }));
        };
        locked(&self.idle).push((process, pipes));
        match reply {
            Reply::Results(kind, _) => Ok((kind, body)),
            Reply::Problem(status, problem) => {
                Err(Problem(status.try_into().map_err(Problem::internal)?, problem))
            }
        }
    }

    fn start(&self) -> io::Result<(Process, Pipes)> {
        let mut command = Command::new(&self.program);
        command.arg("query-worker").arg("--kb").arg(&self.folder);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok((Process(child), Pipes(input, BufReader::new(output))))
    }
}

impl Pipes {
    fn exchange(&mut self, question: &Question) -> io::Result<(Reply, Vec<u8>)> {
        self.0.write_all(format!("{}\n", serde_json::to_string(question)?).as_bytes())?;
        let mut line = String::new();
        self.1.read_line(&mut line)?;
        let reply = serde_json::from_str(&line)?;
        let mut body = vec![0; if let Reply::Results(_, length) = reply { length } else { 0 }];
        self.1.read_exact(&mut body).map(|()| (reply, body))
    }
}

/// Answers the questions on standard input, and ends with it, even in the middle of one.
pub fn run(folder: PathBuf) -> io::Result<()> {
    let (sender, questions) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).all(|line| sender.send(line).is_ok());
        process::exit(0)
    });
    thread::spawn(|| {
        while memory_stats::memory_stats().is_none_or(|own| own.physical_mem < MEMORY_BYTES) {
            thread::sleep(Duration::from_millis(100));
        }
        process::exit(OUT_OF_MEMORY)
    });
    let (latest, mut out) = (Latest::new(folder), io::stdout().lock());
    for line in questions {
        let (question, mut body): (Question, _) =
            (serde_json::from_str(&line)?, Bounded(Vec::new()));
        let answer =
            latest.view().map_err(Problem::from).and_then(|view| question.answer(&view, &mut body));
        let reply = match answer {
            Ok(kind) => Reply::Results(kind.into(), body.0.len()),
            Err(Problem(status, problem)) => {
                body.0.clear();
                Reply::Problem(status.as_u16(), problem)
            }
        };
        out.write_all(&[&serde_json::to_vec(&reply)?, &b"\n"[..], &body.0].concat())?;
        out.flush()?;
    }
    Ok(())
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > RESULT_BYTES {
            let most = RESULT_BYTES / 1_000_000;
            return Err(io::Error::other(format!(
                "the results are over {most} MB; add a LIMIT, or use `factloom export`"
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
