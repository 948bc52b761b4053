use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

pub const LEADER: &str =
    "Ingrid Solheim, the chief executive of Tarn Shipping, spoke to the staff.";
pub const SEAT: &str = "Halden Pharma is based in Leeds.";

pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// An empty folder to run commands in.
pub struct Desk(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// A command that does not end by itself.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

impl Desk {
    pub fn new() -> Desk {
        // Tests that start together would each fetch the backbone.
        static FETCHED: LazyLock<()> =
            LazyLock::new(|| drop(Desk::bare().pipe(&["extract", "-"], "").ok()));
        *FETCHED;
        Desk::bare()
    }

    fn bare() -> Desk {
        Desk(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// A knowledge base of the sample articles, which is only to be read.
    pub fn sample() -> &'static Desk {
        static SAMPLE: LazyLock<Desk> = LazyLock::new(|| {
            let desk = Desk::new();
            desk.run(&["build", &repository("data")]).ok();
            desk
        });
        &SAMPLE
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Desk {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn write_lines(&self, name: &str, lines: &[Value]) -> &Desk {
        self.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_factloom"));
        command.args(arguments).current_dir(self.0.path()).env_remove("FACTLOOM_KB");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: &str) -> Run {
        Run::of(&mut self.command(arguments), input)
    }

    pub fn count(&self, what: &str) -> u64 {
        self.run(&["status", "--json"]).ok().records()[0][what].as_u64().unwrap()
    }

    pub fn ask(&self, pattern: &str) -> bool {
        let answer = self.run(&["query", &format!("ASK {{ {pattern} }}"), "--format", "json"]).ok();
        answer.records()[0]["boolean"].as_bool().unwrap()
    }

    /// Each evidence record's document, relation, offsets and status.
    pub fn statements(&self, kb: &str) -> Vec<String> {
        let records = self.run(&["facts", "--format", "jsonl", "--kb", kb]).ok().records();
        let paths = [
            "/doc",
            "/relation",
            "/subject/start",
            "/subject/end",
            "/object/start",
            "/object/end",
            "/status",
        ];
        let mut all: Vec<String> = records
            .iter()
            .map(|own| paths.map(|path| own.pointer(path).unwrap().to_string()).join(" "))
            .collect();
        all.sort();
        assert!(!all.is_empty());
        all
    }

    pub fn facts(&self, relation: &str) -> Vec<String> {
        self.run(&["facts", "--format", "jsonl"]).ok().facts(relation)
    }
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Run {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{err}");
        Run { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn ok(self) -> Run {
        self.ends(0, &[])
    }

    /// Checks the exit status, and that the messages have each of `words`.
    #[track_caller]
    pub fn ends(self, code: i32, words: &[&str]) -> Run {
        assert_eq!(self.code, code, "{}", self.err);
        assert!(words.iter().all(|word| self.err.contains(word)), "{words:?} in {}", self.err);
        self
    }

    pub fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The records of one relation as `subject > object`, sorted, with any status but `asserted`.
    pub fn facts(&self, relation: &str) -> Vec<String> {
        let show = |record: Value| {
            let [subject, object] =
                ["subject", "object"].map(|end| record[end]["name"].as_str().unwrap().to_owned());
            format!("{subject} > {object} ({})", record["status"].as_str().unwrap())
                .replace(" (asserted)", "")
        };
        let mut facts: Vec<_> = self
            .records()
            .into_iter()
            .filter(|record| record["relation"] == relation)
            .map(show)
            .collect();
        facts.sort();
        facts
    }
}
