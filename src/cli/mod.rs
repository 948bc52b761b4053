//! Turns each command into one call of the library, and prints what comes back.

mod arguments;
mod explanation;
mod listing;
mod report;
mod results;
mod terminal;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use factloom::train::{self, DataSet, Outcome, Recipe, TrainOptions};
use factloom::{
    Addition, BuildOptions, BuildReport, Changes, Counts, EntityChange, EvalOptions, ExpandOptions,
    Extractor, FactFilter, KnowledgeBase, ModelChoice, Precision, Progress, RemoveOptions,
    read_schema,
};

pub use self::arguments::Arguments;
use self::arguments::{Command, Entities, Eval, Exemplars, Printed};
use self::terminal::Terminal;
pub use self::terminal::tell;

const SOME_INPUT_UNREADABLE: u8 = 3;

pub fn run(Arguments { kb, command }: Arguments) -> Result<ExitCode> {
    let (kb, terminal, out) =
        (KnowledgeBase::at(kb), &Terminal::new(), &mut BufWriter::new(io::stdout().lock()));
    let mut unreadable = 0;
    match command {
        Command::Build { paths, schema, labels, no_expand, prune, model } => {
            let schema = schema.as_deref().map(read_schema).transpose()?;
            let report = kb.build(
                &paths,
                &BuildOptions { schema, model: model.into(), labels, no_expand, prune },
                terminal,
            )?;
            unreadable = report.intake.unreadable;
            terminal.note(&describe_build(&report));
        }
        Command::Remove { ids, source, undo, model } => {
            let Changes { before, after, .. } =
                kb.remove(&ids, &RemoveOptions { source, undo, model: model.into() }, terminal)?;
            terminal.note(&if undo {
                "The next build reads them again.".into()
            } else {
                format!(
                    "Documents: from {} to {}. Facts: from {} to {}.",
                    before.documents, after.documents, before.facts, after.facts
                )
            });
        }
        Command::Check { rebuild, model } => {
            if rebuild {
                kb.rebuild(&model.into(), terminal)?;
            }
            kb.check()?;
            terminal.note("The knowledge base is sound.");
        }
        Command::Compact { model } => kb.compact(&model.into(), terminal)?,
        Command::Extract { paths, schema, f32, model } => {
            let precision = if f32 { Precision::F32 } else { Precision::Int8 };
            let extractor =
                Extractor::new(read_schema(&schema)?, &model.into(), precision, terminal)?;
            let print = |records| terminal.aside(|| listing::json_lines(records, out));
            unreadable = extractor.extract_paths(&paths, terminal, print)?.unreadable;
        }
        Command::Expand { rounds, from_seeds, model } => {
            let report =
                kb.expand(&ExpandOptions { rounds, from_seeds, model: model.into() }, terminal)?;
            terminal.note(&describe_changes(&report));
        }
        Command::Query { sparql, file, format } => {
            let sparql = file
                .as_deref()
                .map(factloom::read_text)
                .transpose()?
                .or(sparql)
                .unwrap_or_default();
            let answer = kb.query(&sparql)?;
            results::write(answer.results, format, out)?;
        }
        Command::Facts { about, relation, as_of, format } => {
            listing::facts(&kb.facts(&FactFilter { about, relation, as_of })?, format, out)?
        }
        Command::Entities { command, model } => {
            entities(command, &kb, &model.into(), terminal, out)?
        }
        Command::Exemplars(Exemplars::List { relation, format }) => {
            listing::exemplars(&kb.exemplars(relation.as_deref())?, format, out)?
        }
        Command::Exemplars(Exemplars::Add { relation, first, object, model }) => {
            let addition = match object {
                Some(object) => Addition::Names { subject: first, object },
                None => Addition::Example(first),
            };
            terminal.note(&describe_changes(&kb.add_exemplar(
                &relation,
                &addition,
                &model.into(),
                terminal,
            )?));
        }
        Command::Exemplars(Exemplars::Reject { ids, model }) => {
            terminal.note(&describe_changes(&kb.reject_exemplars(&ids, &model.into(), terminal)?))
        }
        Command::Explain { subject, relation, object, json, model } => {
            let explanations = kb.explain(&subject, &relation, &object, &model.into())?;
            if json {
                listing::json_lines(explanations, out)?
            } else {
                explanation::write(&explanations, out)?
            }
        }
        Command::Status { json: true } => listing::json_lines([kb.status()?], out)?,
        Command::Status { json: false } => {
            let status = kb.status()?;
            for (name, count) in named(status.counts) {
                writeln!(out, "{name:10} {count}")?;
            }
            writeln!(
                out,
                "{:10} {}\n{:10} {}",
                "relations",
                status.relations.join(", "),
                "model",
                status.model
            )?;
        }
        Command::Train {
            recipe,
            out: folder,
            data,
            schema,
            method,
            seed,
            stop_after,
            backbone,
        } => {
            let (mut recipe, schema) =
                (Recipe::read(&recipe, data.as_deref())?, read_schema(&schema)?);
            (recipe.method, recipe.seed) =
                (method.unwrap_or(recipe.method), seed.unwrap_or(recipe.seed));
            let outcome = train::train(
                &recipe,
                &schema,
                &folder,
                &TrainOptions { backbone: backbone.backbone, stop_after },
                terminal,
            )?;
            terminal.note(&describe_training(outcome));
        }
        Command::Eval(arguments) => eval(arguments, terminal, out)?,
    }
    out.flush()?;
    Ok(if unreadable > 0 { SOME_INPUT_UNREADABLE.into() } else { ExitCode::SUCCESS })
}

fn entities(
    command: Entities,
    kb: &KnowledgeBase,
    model: &ModelChoice,
    terminal: &Terminal,
    out: &mut impl Write,
) -> Result<()> {
    let change = match command {
        Entities::List { name, format } => {
            return Ok(listing::entities(&kb.entities(name.as_deref())?, format, out)?);
        }
        Entities::Merge { entities } => EntityChange::Merge(entities),
        Entities::Split { entity, names, documents } => {
            EntityChange::Split { entity, names, documents }
        }
        Entities::Rename { entity, label } => EntityChange::Rename { entity, label },
        Entities::Aliases { file } => EntityChange::Aliases(file),
    };
    let Changes { before, after, .. } = kb.change_entities(&change, model, terminal)?;
    terminal.note(&format!(
        "Entities: from {} to {}. Facts: from {} to {}.",
        before.entities, after.entities, before.facts, after.facts
    ));
    Ok(())
}

fn eval(arguments: Eval, terminal: &Terminal, out: &mut impl Write) -> Result<()> {
    let Eval { test, format, patch, schema, models, recipe, data, printed, html, json, backbone } =
        arguments;
    let choice = |folder| ModelChoice { folder, backbone: backbone.backbone.clone() };
    let folders = models.iter().cloned().map(Some).chain(models.is_empty().then_some(None));
    let options = EvalOptions {
        recipe: recipe.map(|recipe| Recipe::read(&recipe, data.as_deref())).transpose()?,
        printed_equations: printed.contains(&Printed::Equations),
        printed_vectors: printed.contains(&Printed::Vectors),
    };
    let (test, models) = (
        DataSet { path: test, format, patch, ..DataSet::default() },
        folders.map(choice).collect::<Vec<_>>(),
    );
    let evaluation =
        factloom::evaluate(&test, &read_schema(&schema)?, &models, &options, terminal)?;
    terminal.aside(|| {
        if json { listing::json_lines([&evaluation], out) } else { report::write(&evaluation, out) }
    })?;
    html.map_or(Ok(()), |path| {
        std::fs::write(&path, report::page(&evaluation)).with_context(|| path.display().to_string())
    })
}

fn named(
    Counts { documents, pairs, entities, facts, exemplars }: Counts,
) -> [(&'static str, usize); 5] {
    [
        ("documents", documents),
        ("pairs", pairs),
        ("entities", entities),
        ("facts", facts),
        ("exemplars", exemplars),
    ]
}

fn describe_build(report: &BuildReport) -> String {
    let changes = [
        ("added", report.added),
        ("updated", report.updated),
        ("unchanged", report.unchanged),
        ("left out", report.intake.left_out + report.left_out),
        ("pruned", report.pruned),
        ("unreadable", report.intake.unreadable),
    ];
    let changes: Vec<String> = changes
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(name, count)| format!("{count} {name}"))
        .collect();
    let totals = named(report.counts).map(|(name, count)| format!("{name} {count}")).join(", ");
    format!(
        "Input: {}.\nKnowledge base: {totals}.",
        if changes.is_empty() { "no documents".into() } else { changes.join(", ") }
    )
}

fn describe_changes(Changes { added, withdrawn, before, after }: &Changes) -> String {
    let mut changes: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for (records, change) in [(added, "added"), (withdrawn, "withdrawn")] {
        records.iter().for_each(|record| {
            *changes.entry((&record.evidence.relation, change)).or_default() += 1
        });
    }
    let changes: String = changes
        .iter()
        .map(|((class, change), count)| format!("{class}: {count} {change}\n"))
        .collect();
    format!(
        "{changes}Exemplars: from {} to {}. Facts: from {} to {}.",
        before.exemplars, after.exemplars, before.facts, after.facts
    )
}

fn describe_training(outcome: Outcome) -> String {
    match outcome {
        Outcome::Stopped { done, steps } => {
            format!("Stopped after step {done} of {steps}. Run the command again to go on.")
        }
        Outcome::Done(None) => "The model is written.".into(),
        Outcome::Done(Some(held)) => {
            format!(
                "The model is written. Held out: precision {:.1}, recall {:.1}, F1 {:.1}.",
                held.precision, held.recall, held.f1
            )
        }
    }
}
