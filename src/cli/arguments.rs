//! The commands and their options.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use factloom::train::Format;
use factloom::{Date, ExpandOptions, Method, ModelChoice};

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
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Create or update a knowledge base from articles
    Build {
        /// Text files, JSON Lines files, folders, or - for standard input
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The relations to look for [default: the knowledge base's own, or else news]
        #[arg(long, value_name = "FILE")]
        schema: Option<PathBuf>,
        /// Labelled facts, as for training, to keep as exemplars
        #[arg(long, value_name = "FILE")]
        labels: Option<PathBuf>,
        /// Add no exemplars
        #[arg(long)]
        no_expand: bool,
        /// Drop the documents that are no longer under the given paths
        #[arg(long, requires = "paths")]
        prune: bool,
        #[command(flatten)]
        model: Model,
    },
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
    Extract {
        /// Text files, JSON Lines files, folders, or - for standard input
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
    Query {
        #[arg(required_unless_present = "file")]
        sparql: Option<String>,
        /// Read the query from a file
        #[arg(long, conflicts_with = "sparql")]
        file: Option<PathBuf>,
        #[arg(long, default_value = "table", ignore_case = true)]
        format: QueryFormat,
    },
    /// List facts, without SPARQL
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

#[derive(Args)]
pub struct Model {
    /// A model from `factloom train` [default: the knowledge base's own, or else the built-in one]
    #[arg(long, global = true, value_name = "DIR")]
    model: Option<PathBuf>,
    #[command(flatten)]
    backbone: Backbone,
}

#[derive(Args)]
pub struct Backbone {
    /// Read the pretrained backbone from this folder, and not from the model hub
    #[arg(long, global = true, env = "FACTLOOM_BACKBONE", value_name = "DIR")]
    pub backbone: Option<String>,
}

impl From<Model> for ModelChoice {
    fn from(model: Model) -> ModelChoice {
        ModelChoice { folder: model.model, backbone: model.backbone.backbone }
    }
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
