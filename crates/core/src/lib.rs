//! The plain types of factloom, and the paper's method on them. Nothing here does I/O.

mod classifier;
mod date;
mod document;
mod evidence;
mod exemplar;
pub mod expansion;
mod fitting;
pub mod fusion;
pub mod graph;
mod labelled;
pub mod matrix;
mod mention;
pub mod metrics;
pub mod names;
mod progress;
mod reading;
mod resolution;
mod schema;
pub mod sentences;
mod span;
mod vector;

pub use classifier::{Classifier, Head, MissingHead, Prediction, Score, Thresholds, TrainedHeads};
pub use date::Date;
pub use document::{Annotations, Argument, Document, DocumentNumber, Encoded, Pair};
pub use evidence::{Evidence, Participant, Status};
pub use exemplar::{Class, Exemplar, ExemplarRecord, ExemplarSets, Member, Origin, nearest};
pub use fitting::calibrate;
pub use labelled::{Gold, Labelled};
pub use matrix::Matrix;
pub use mention::{Mention, MentionType, candidate_pairs};
pub use progress::{Progress, Unit};
pub use reading::{ALIAS_OF, Reading};
pub use schema::{Example, Gazetteer, Implication, NO_RELATION, Relation, Schema, SchemaError};
pub use span::{CharSpan, Offsets, Span};
pub use vector::{PAIR_DIMENSIONS, PairVector};
