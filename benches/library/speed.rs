//! The paths that have a peer.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use factloom::train::{Recipe, TrainOptions};
use factloom::{
    BuildOptions, Device, Document, Extractor, KnowledgeBase, ModelChoice, Precision, Progress,
    Schema, Unit,
};
use factloom_nn::{Model, ModelFiles, ModelOptions};
use serde_json::{Value, json};

use crate::timed;

/// The peer's batches have about as many.
const STEP_TOKENS: usize = 1024;

fn choice(device: Device) -> ModelChoice {
    ModelChoice { backbone: env::var("FACTLOOM_BACKBONE").ok(), device, folder: None }
}

pub fn encoder(sentences: &Path, device: Device) -> Result<Value> {
    let (text, files) = (fs::read_to_string(sentences)?, ModelFiles::read("models/news".as_ref())?);
    let model = Model::load(
        &files,
        None,
        &ModelOptions { backbone: choice(device).backbone, device, ..ModelOptions::default() },
        &(),
    )?;
    let sentences: Vec<&str> = text.lines().collect();
    model.run_encoder(&sentences[..sentences.len() / 4])?;
    let (tokens, seconds) = timed(|| model.run_encoder(&sentences))?;
    Ok(json!({"tokens a second": tokens as f64 / seconds}))
}

pub fn pipeline(articles: &Path) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let extractor = Extractor::new(Schema::news(), &ModelChoice::default(), Precision::Int8, &())?;
    let (intake, extract) = timed(|| extractor.extract_paths(&[articles], &(), |_| Ok(())))?;
    let (_, build) = timed(|| {
        KnowledgeBase::at(folder.path()).build(&[articles], &BuildOptions::default(), &())
    })?;
    Ok(json!({"extract": intake.read as f64 / extract, "build": intake.read as f64 / build}))
}

/// When each step of training ended.
#[derive(Default)]
struct Steps(Mutex<Vec<Instant>>);

impl Progress for Steps {
    fn start(&self, _: &str, _: Option<u64>, _: Unit) {
        self.0.lock().expect("no panic").clear();
    }

    fn advance(&self, _: u64) {
        self.0.lock().expect("no panic").push(Instant::now());
    }
}

/// The labels are the built-in model's own. The time includes the heads, which the peer lacks.
pub fn train(sentences: &Path, device: Device) -> Result<Value> {
    let (text, folder) = (fs::read_to_string(sentences)?, tempfile::tempdir()?);
    let document = |(at, text): (usize, &str)| Document {
        id: at.to_string(),
        text: text.into(),
        ..Document::default()
    };
    let documents: Vec<Document> = text.lines().take(600).enumerate().map(document).collect();
    let facts = Extractor::new(Schema::news(), &choice(device), Precision::Int8, &())?
        .extract(&documents)?;
    let labelled = documents.iter().map(|own| {
        let facts: Vec<_> = facts.iter().filter(|fact| fact.doc == own.id).collect();
        let mentions: Vec<_> =
            facts.iter().flat_map(|fact| [&fact.subject, &fact.object]).collect();
        format!("{}\n", json!({"text": own.text, "facts": facts, "mentions": mentions}))
    });
    fs::write(folder.path().join("labels.jsonl"), labelled.collect::<String>())?;
    let recipe = folder.path().join("recipe.toml");
    fs::write(
        &recipe,
        format!(
            "rank = 16\nepochs = 9\nstep_tokens = {STEP_TOKENS}\n[[data]]\npath = 'labels.jsonl'\nempty_share = 1"
        ),
    )?;

    let (steps, options) = (
        Steps::default(),
        TrainOptions { backbone: choice(device).backbone, stop_after: Some(25), device },
    );
    factloom::train::train(
        &Recipe::read(&recipe, None)?,
        &Schema::news(),
        folder.path(),
        &options,
        &steps,
    )?;
    let ends = steps.0.into_inner()?;
    let (first, last) = ends.get(4).zip(ends.last()).context("there are too few sentences")?;
    Ok(
        json!({"tokens a second": ((ends.len() - 5) * STEP_TOKENS) as f64 / (*last - *first).as_secs_f64()}),
    )
}
