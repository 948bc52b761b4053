//! The commands and their options.

use std::net::IpAddr;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use factloom::train::Format;
use factloom::{Date, ExpandOptions, ExportFormat, Method, SHARD_EXTENSION, Since};

use super::options::{Backbone, Model, Reading};

/// Turns news into a knowledge graph, with the evidence for every fact.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  factloom build articles/
  factloom facts --about 'Tarn Shipping'
  factloom query 'SELECT ?who { ?p rel:leads ?o ; rdfs:label ?who }'"
)]
pub struct Arguments {
    /// The knowledge base's folder
    #[arg(long, global = true, env = "FACTLOOM_KB", default_value = "kb", value_name = "DIR")]
    pub kb: PathBuf,
    /// How many cores to use [default: all]
    #[arg(long, global = true, env = "FACTLOOM_THREADS", value_name = "N")]
    pub threads: Option<NonZero<u16>>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Create or update a knowledge base from articles
    #[command(after_help = "\
Examples:
  factloom build articles/
  factloom build export.csv --text-column Story --day-first --dry-run
  factloom build inbox/ --watch --prune
  factloom build --schema business.toml")]
    Build(Build),
    /// Read and encode articles into a shard, which `build` can merge on any machine
    #[command(
        after_help = "Example:\n  factloom encode part-7/ --out shards/7.shard && factloom build shards/"
    )]
    Encode {
        /// Files, folders, or - for standard input
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// The shard; its name ends in .shard
        #[arg(long, short, value_name = "FILE", value_parser = shard)]
        out: PathBuf,
        /// Give the files under this folder the ids that a build of the folder would
        #[arg(long, value_name = "DIR")]
        within: Vec<PathBuf>,
        /// The schema whose own entity types are marked
        #[arg(long, value_name = "FILE", default_value = "news")]
        schema: PathBuf,
        #[command(flatten)]
        model: Model,
        #[command(flatten)]
        reading: Reading,
    },
    /// List the facts that came, went or changed
    #[command(
        after_help = "Examples:\n  factloom changes\n  factloom changes --since 2027-01-04 --format csv"
    )]
    Changes {
        /// A date, a time, or the number of a revision [default: before the last change]
        #[arg(long, value_name = "WHEN")]
        since: Option<Since>,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: ListFormat,
    },
    /// Find articles by their words
    #[command(after_help = "Example:\n  factloom search '\"Tarn Shipping\" resign*'")]
    Search {
        /// All must occur: words, "phrases in quotes", and starts of words with *
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: ListFormat,
    },
    /// Serve the web interface, SPARQL at /sparql, and a JSON API
    #[command(
        after_help = "Examples:\n  factloom serve\n  FACTLOOM_TOKEN=… factloom serve --host 0.0.0.0 --port 8080"
    )]
    Serve {
        /// 0 takes any that is free
        #[arg(long, value_name = "N", default_value_t = 7878)]
        port: u16,
        /// Any address but loopback needs a token
        #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
        host: IpAddr,
        /// What clients must send [default: none on loopback, and else a random one]
        #[arg(long, env = "FACTLOOM_TOKEN", hide_env_values = true, value_parser = token)]
        token: Option<String>,
        /// How long a query may run
        #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
        timeout: u64,
        #[command(flatten)]
        model: Model,
    },
    /// Answer the server's queries
    #[command(hide = true)]
    QueryWorker,
    /// Write the graph for another tool
    #[command(
        after_help = "Examples:\n  factloom export > graph.ttl\n  factloom export --format parquet --no-text --out facts.parquet"
    )]
    Export {
        #[arg(long, default_value = "turtle", ignore_case = true)]
        format: ExportFormat,
        /// Leave out the sentences, and the documents' other keys
        #[arg(long)]
        no_text: bool,
        /// [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Encode the stored text with another model, and keep reviews, merges and IRIs
    Upgrade {
        /// A model from `factloom train` [default: the built-in one]
        #[arg(long, value_name = "DIR")]
        model: Option<PathBuf>,
        #[command(flatten)]
        backbone: Backbone,
    },
    /// Write the knowledge base to one file
    Backup { file: PathBuf },
    /// Make a knowledge base from a backup, in a folder that is missing or empty
    Restore { file: PathBuf },
    /// Fetch the model now, so that later runs need no network
    Fetch {
        #[command(flatten)]
        model: Model,
    },
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  factloom completions bash > ~/.local/share/bash-completion/completions/factloom"
    )]
    Completions { shell: Shell },
    /// Forget documents, with all that rests on them alone; later builds leave them out
    Remove {
        #[arg(value_name = "DOC", required = true)]
        ids: Vec<String>,
        /// The documents' file, where several have one of the ids
        #[arg(long, value_name = "FILE")]
        source: Option<String>,
        /// Let the next build read them again
        #[arg(long)]
        undo: bool,
        #[command(flatten)]
        model: Model,
    },
    /// Verify the tables and the graph
    Check {
        /// First make the graph again from the tables
        #[arg(long)]
        rebuild: bool,
        #[command(flatten)]
        model: Model,
    },
    /// Erase from the disk all that was removed or replaced
    Compact {
        #[command(flatten)]
        model: Model,
    },
    /// Print the facts in articles as JSON Lines, and store nothing
    #[command(
        after_help = "Example:\n  echo 'Tarn Shipping is based in Bergen.' | factloom extract -"
    )]
    Extract {
        /// Files, folders, or - for standard input
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// The relations to look for
        #[arg(long, value_name = "FILE", default_value = "news")]
        schema: PathBuf,
        /// Run the encoder in f32, the slower reference that int8 is measured against
        #[arg(long)]
        f32: bool,
        #[command(flatten)]
        model: Model,
        #[command(flatten)]
        reading: Reading,
    },
    /// Grow the exemplar sets over the stored pairs, and update the graph
    Expand {
        #[arg(long, value_name = "N", default_value_t = ExpandOptions::default().rounds, value_parser = clap::value_parser!(u32).range(0..=100))]
        rounds: u32,
        /// First drop the exemplars that earlier rounds added
        #[arg(long)]
        from_seeds: bool,
        #[command(flatten)]
        model: Model,
    },
    /// Run a SPARQL 1.1 query; rel:, fl:, rdfs: and the usual prefixes are declared
    #[command(
        after_help = "Examples:\n  factloom query 'SELECT ?who { ?p rel:leads ?o ; rdfs:label ?who }'\n  factloom query --name leaders --format csv"
    )]
    Query {
        #[arg(required_unless_present_any = ["file", "name"])]
        sparql: Option<String>,
        /// Read the query from a file
        #[arg(long, conflicts_with = "sparql")]
        file: Option<PathBuf>,
        /// Run one of the built-in queries
        #[arg(long, conflicts_with_all = ["sparql", "file"], value_parser = Vec::from_iter(factloom::QUERIES.iter().map(|own| own.0)))]
        name: Option<String>,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: QueryFormat,
    },
    /// List facts, without SPARQL
    #[command(
        after_help = "Examples:\n  factloom facts --about 'Tarn Shipping'\n  factloom facts --relation leads --as-of 2019 --format csv"
    )]
    Facts {
        /// Only facts about the entities of this name
        #[arg(long, value_name = "NAME")]
        about: Option<String>,
        /// Only facts of this relation
        #[arg(long, value_name = "R")]
        relation: Option<String>,
        /// Only facts that held on this day, or in this month or year
        #[arg(long, value_name = "DATE")]
        as_of: Option<Date>,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: ListFormat,
    },
    /// Show, merge, split and name entities
    Entities {
        #[command(subcommand)]
        command: Entities,
        #[command(flatten)]
        model: Model,
    },
    /// Show why two names have a relation, or why they do not
    Explain {
        subject: String,
        relation: String,
        object: String,
        /// Print every sentence, as JSON Lines
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        model: Model,
    },
    /// Show and correct the exemplar sets
    #[command(subcommand)]
    Exemplars(Exemplars),
    /// Count what a knowledge base holds
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Train a model from a recipe; run it again to resume
    Train {
        /// A TOML file that names the labelled data and the settings
        recipe: PathBuf,
        /// The folder for the model and its checkpoint
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The folder that the recipe's paths start from [default: the recipe's own]
        #[arg(long, value_name = "DIR")]
        data: Option<PathBuf>,
        /// The relations to train
        #[arg(long, value_name = "FILE", default_value = "news")]
        schema: PathBuf,
        /// Use this method, and not the recipe's: one-pass, spanbert, luke, ptr or knowprompt
        #[arg(long)]
        method: Option<Method>,
        /// Use this seed for all that is drawn at random, and not the recipe's
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// Stop with a checkpoint after this step
        #[arg(long, value_name = "STEP")]
        stop_after: Option<usize>,
        #[command(flatten)]
        backbone: Backbone,
    },
    /// Score models on labelled data, and compare the paper's variants
    Eval(Eval),
}

#[derive(Args)]
pub struct Build {
    /// Files, folders, shards, or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The relations to look for [default: the knowledge base's own, or else news]
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Labelled facts, as for training, to keep as exemplars
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Add no exemplars
    #[arg(long)]
    pub no_expand: bool,
    /// Drop the documents that are no longer under the given paths
    #[arg(long, requires = "paths")]
    pub prune: bool,
    /// Keep running, and build again whenever the files change
    #[arg(long, requires = "paths")]
    pub watch: bool,
    /// Show what would be read, and from which columns, and change nothing
    #[arg(long, requires = "paths", conflicts_with = "watch")]
    pub dry_run: bool,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub reading: Reading,
}

fn token(given: &str) -> Result<String, &'static str> {
    let fit = given.len() >= 8 && given.bytes().all(|byte| byte.is_ascii_graphic());
    fit.then(|| given.into()).ok_or("a token needs at least 8 ASCII characters, and no spaces")
}

fn shard(name: &str) -> Result<PathBuf, String> {
    let path = Some(PathBuf::from(name))
        .filter(|path| path.extension().is_some_and(|own| own == SHARD_EXTENSION));
    path.ok_or_else(|| format!("a shard's name must end in .{SHARD_EXTENSION}"))
}

#[derive(Args)]
pub struct Eval {
    /// The labelled sentences to score on
    pub test: PathBuf,
    /// One of facts, semeval, tacred, core, fewrel, docred and conll04
    #[arg(long, default_value = "facts")]
    pub format: Format,
    /// TACREV's or Re-TACRED's corrections to the test file
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// The relations of the labels
    #[arg(long, value_name = "FILE", default_value = "news")]
    pub schema: PathBuf,
    /// A model from `factloom train`; repeat it to compare several [default: the built-in one]
    #[arg(long = "model", value_name = "DIR")]
    pub models: Vec<PathBuf>,
    /// Compare the paper's variants, with seeds, pool and held-out sentences from this recipe's data
    #[arg(long, value_name = "FILE")]
    pub recipe: Option<PathBuf>,
    /// The folder that the recipe's paths start from [default: the recipe's own]
    #[arg(long, value_name = "DIR", requires = "recipe")]
    pub data: Option<PathBuf>,
    /// Add a variant with these parts as the paper prints them
    #[arg(
        long,
        value_name = "PARTS",
        requires = "recipe",
        value_delimiter = ',',
        ignore_case = true
    )]
    pub printed: Vec<Printed>,
    /// Also write a page with confusion matrices and precision-recall curves
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Print all figures as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub backbone: Backbone,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Printed {
    /// Eq. 3 to 5
    Equations,
    /// Averaged masks, with Hearst probes as seeds
    Vectors,
}

/// An ENTITY is an IRI, or a name that only one entity has.
#[derive(Subcommand)]
pub enum Entities {
    /// List entities with their IRIs and other names
    List {
        /// Only those with this name or IRI
        name: Option<String>,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: ListFormat,
    },
    /// Make several entities one
    Merge {
        #[arg(value_name = "ENTITY", num_args = 2.., required = true)]
        entities: Vec<String>,
    },
    /// Make another entity of some of an entity's mentions
    Split {
        entity: String,
        /// The mentions with this name; may be repeated
        #[arg(long = "name", value_name = "NAME", required_unless_present = "documents")]
        names: Vec<String>,
        /// The mentions in the document with this id; may be repeated
        #[arg(long = "doc", value_name = "ID")]
        documents: Vec<String>,
    },
    /// Set an entity's label
    Rename { entity: String, label: String },
    /// Apply a table of names, aliases and IRIs, in place of the one before
    Aliases { file: PathBuf },
}

#[derive(Subcommand)]
pub enum Exemplars {
    /// List each exemplar with its origin and round
    List {
        /// Only this class: a relation R, R:reverse, R:rejected, or no_relation
        #[arg(long, value_name = "R")]
        relation: Option<String>,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: ListFormat,
    },
    /// Add an exemplar for good, and update the graph
    Add {
        /// A relation, or no_relation
        relation: String,
        /// A sentence marked with <e1> and <e2>; or the subject's name, if an object follows
        #[arg(value_name = "EXAMPLE|SUBJECT")]
        first: String,
        /// The object's name: the stored sentence with both names that fits best is taken
        object: Option<String>,
        #[command(flatten)]
        model: Model,
    },
    /// Reject exemplars for good, withdraw those that they brought in, and update the graph
    Reject {
        /// Ids, as `exemplars list` shows them
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        #[command(flatten)]
        model: Model,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ListFormat {
    Table,
    Csv,
    Jsonl,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum QueryFormat {
    Table,
    Csv,
    Tsv,
    Json,
    Xml,
    Turtle,
    Ntriples,
    Jsonld,
}
