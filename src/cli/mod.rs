//! Turns each command into one call of the library, and prints what comes back.

mod arguments;
mod describe;
mod explanation;
mod listing;
mod options;
mod report;
mod results;
mod terminal;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use factloom::train::{self, DataSet, Recipe, TrainOptions};
use factloom::{
    Addition, BuildOptions, EntityChange, EvalOptions, ExpandOptions, ExportFormat, ExportOptions,
    Extractor, FactFilter, KnowledgeBase, ModelChoice, Precision, Progress, QUERIES, ReadOptions,
    RemoveOptions, read_schema,
};

pub use self::arguments::Arguments;
use self::arguments::{Build, Command, Entities, Eval, Exemplars, Printed};
use self::terminal::Terminal;
pub use self::terminal::tell;
use crate::server;

const SOME_INPUT_UNREADABLE: u8 = 3;

/// Wrong usage that the parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(&'static str);

pub fn run(Arguments { kb: folder, command, .. }: Arguments) -> Result<ExitCode> {
    let (kb, terminal, out) =
        (KnowledgeBase::at(&folder), &Terminal::new(), &mut BufWriter::new(io::stdout()));
    let mut unreadable = 0;
    match command {
        Command::Build(arguments) => unreadable = build(arguments, &kb, terminal, out)?,
        Command::Encode { paths, out, within, schema, model, reading } => {
            let options = BuildOptions {
                schema: Some(read_schema(&schema)?),
                model: model.into(),
                read: ReadOptions { within, ..reading.into() },
                ..BuildOptions::default()
            };
            let intake = factloom::encode(&paths, &out, &options, terminal)?;
            terminal.note(&format!(
                "{}: {} documents.",
                out.display(),
                intake.read - intake.left_out
            ));
            unreadable = intake.unreadable;
        }
        Command::Remove { ids, source, undo, model } => {
            let changes =
                kb.remove(&ids, &RemoveOptions { source, undo, model: model.into() }, terminal)?;
            terminal.note(&if undo {
                "The next build reads them again.".into()
            } else {
                describe::changes(&changes)
            });
        }
        Command::Changes { since, format } => {
            listing::changes(&kb.view()?.changes(since)?, format, out)?
        }
        Command::Search { words, limit, format } => {
            listing::hits(&kb.view()?.search(&words.join(" "), limit)?, format, out)?
        }
        Command::Serve { port, host, token, timeout, model } => {
            let timeout = Duration::from_secs(timeout);
            server::serve(
                &folder,
                server::Options { host, port, token, timeout, model: model.into() },
                |address| tell(&format!("Serving at {address}")),
            )?
        }
        Command::QueryWorker => server::worker::run(folder)?,
        Command::Export { format, no_text, out: file } => {
            export(&kb, ExportOptions { format, no_text }, file.as_deref(), out)?
        }
        Command::Upgrade { model, backbone } => {
            let changes = kb.upgrade(&backbone.under(model), terminal)?;
            terminal.note(&describe::changes(&changes));
        }
        Command::Backup { file } => kb.back_up(&file)?,
        Command::Restore { file } => kb.restore(&file)?,
        Command::Fetch { model } => {
            ModelChoice::from(model).fetch(terminal)?;
            terminal.note("The model is ready, and needs no network from now on.");
        }
        Command::Completions { shell } => {
            // It would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "factloom", &mut script);
            out.write_all(&script)?;
        }
        Command::Check { rebuild, model } => {
            if rebuild {
                kb.rebuild(&model.into(), terminal)?;
            }
            kb.check()?;
            terminal.note("The knowledge base is sound.");
        }
        Command::Compact { model } => kb.compact(&model.into(), terminal)?,
        Command::Extract { paths, schema, f32, model, reading } => {
            let precision = if f32 { Precision::F32 } else { Precision::Int8 };
            let extractor =
                Extractor::new(read_schema(&schema)?, &model.into(), precision, terminal)?
                    .reading(reading.into());
            let print = |records| terminal.aside(|| listing::json_lines(records, out));
            unreadable = extractor.extract_paths(&paths, terminal, print)?.unreadable;
        }
        Command::Expand { rounds, from_seeds, model } => {
            let report =
                kb.expand(&ExpandOptions { rounds, from_seeds, model: model.into() }, terminal)?;
            terminal.note(&describe::changes(&report));
        }
        Command::Query { sparql, file, name, format } => {
            let built_in =
                QUERIES.iter().find(|own| name.as_deref() == Some(own.0)).map(|own| own.1.into());
            let sparql = file
                .as_deref()
                .map(factloom::read_text)
                .transpose()?
                .or(sparql)
                .or(built_in)
                .unwrap_or_default();
            let answer = kb.query(&sparql)?;
            results::write(answer.results, format, out)?;
        }
        Command::Facts { about, relation, as_of, format } => listing::facts(
            &kb.facts(&FactFilter { about, relation, as_of, most: None })?,
            format,
            out,
        )?,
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
            terminal.note(&describe::changes(&kb.add_exemplar(
                &relation,
                &addition,
                &model.into(),
                terminal,
            )?));
        }
        Command::Exemplars(Exemplars::Reject { ids, model }) => terminal
            .note(&describe::changes(&kb.reject_exemplars(&ids, &model.into(), terminal)?)),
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
            for (name, count) in describe::counts(status.counts) {
                writeln!(out, "{name:10} {count}")?;
            }
            writeln!(
                out,
                "{:10} {}\n{:10} {}\n{:10} {}",
                "relations",
                status.relations.join(", "),
                "model",
                status.model,
                "revision",
                status.revision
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
                &TrainOptions { backbone: backbone.backbone, stop_after, device: backbone.device },
                terminal,
            )?;
            terminal.note(&describe::training(outcome));
        }
        Command::Eval(arguments) => eval(arguments, terminal, out)?,
    }
    out.flush()?;
    Ok(if unreadable > 0 { SOME_INPUT_UNREADABLE.into() } else { ExitCode::SUCCESS })
}

/// Returns how many pieces of the input were unreadable.
fn build(
    arguments: Build,
    kb: &KnowledgeBase,
    terminal: &Terminal,
    out: &mut impl Write,
) -> Result<usize> {
    let Build { paths, schema, labels, no_expand, prune, watch, dry_run, model, reading } =
        arguments;
    let schema = schema.as_deref().map(read_schema).transpose()?;
    let options = BuildOptions {
        schema,
        model: model.into(),
        read: reading.into(),
        labels,
        no_expand,
        prune,
    };
    if watch {
        ensure!(paths.iter().all(|path| path != "-"), Usage("standard input cannot be watched"));
        kb.watch(&paths, &options, terminal, |outcome| {
            terminal.note(
                &outcome.map_or_else(
                    |error| format!("error: {error}"),
                    |report| describe::build(&report),
                ),
            );
            terminal.start("Watching", None, factloom::Unit::Items);
            ControlFlow::Continue(())
        })?;
        return Ok(0);
    }
    if dry_run {
        let preview = kb.preview(&paths, &options, terminal)?;
        let lines = preview.layouts.iter().cloned().chain([describe::input(&preview.report)]);
        terminal.aside(|| {
            { lines }
                .try_for_each(|line| writeln!(out, "{}", terminal::printable(&line)))
                .and_then(|()| out.flush())
        })?;
        terminal.note("This was a dry run, and nothing has changed.");
        return Ok(preview.report.intake.unreadable);
    }
    let report = kb.build(&paths, &options, terminal)?;
    terminal.note(&describe::build(&report));
    Ok(report.intake.unreadable)
}

fn export(
    kb: &KnowledgeBase,
    options: ExportOptions,
    file: Option<&Path>,
    out: &mut impl Write,
) -> Result<()> {
    let view = kb.view()?;
    let Some(path) = file else {
        let binary = matches!(options.format, ExportFormat::Parquet | ExportFormat::Neo4j);
        ensure!(
            !(binary && io::stdout().is_terminal()),
            Usage("this format is not text; name a file with --out")
        );
        return Ok(view.export(options, out)?);
    };
    let mut file = BufWriter::new(File::create(path).with_context(|| path.display().to_string())?);
    view.export(options, &mut file)?;
    Ok(file.flush()?)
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
    terminal.note(&describe::changes(&kb.change_entities(&change, model, terminal)?));
    Ok(())
}

fn eval(arguments: Eval, terminal: &Terminal, out: &mut impl Write) -> Result<()> {
    let Eval { test, format, patch, schema, models, recipe, data, printed, html, json, backbone } =
        arguments;
    let choice = |folder| backbone.under(folder);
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
