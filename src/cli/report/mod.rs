//! An evaluation as tables, for the terminal and for a page.

mod html;

use std::io::{self, Write};

use factloom::{Evaluation, Run};

pub use self::html::page;
use super::listing;

struct Table {
    title: String,
    header: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

pub fn write(evaluation: &Evaluation, out: &mut impl Write) -> io::Result<()> {
    let details = models(evaluation).flat_map(|runs| details(evaluation, main_run(runs)));
    for Table { title, header, rows } in details.chain([side_by_side(evaluation)]) {
        writeln!(out, "{}", super::terminal::printable(&title))?;
        listing::table(header, rows.into_iter(), out)?;
    }
    Ok(())
}

/// The runs of each model.
fn models(evaluation: &Evaluation) -> impl Iterator<Item = &[Run]> {
    evaluation.runs.chunk_by(|a, b| a.model == b.model)
}

fn main_run(runs: &[Run]) -> &Run {
    runs.iter().find(|run| run.variant == "co").unwrap_or(&runs[0])
}

fn figure(value: f32) -> String {
    format!("{value:.1}")
}

/// The paper's Table 4.
fn side_by_side(evaluation: &Evaluation) -> Table {
    let row = |run: &Run| {
        let (micro, names) = (run.metrics.micro, [&*run.model, run.method, &run.variant]);
        let figures = [micro.precision, micro.recall, micro.f1, run.metrics.macro_f1].map(figure);
        let optional = [
            run.held_out_f1.map(figure),
            run.lambda.map(|lambda| lambda.to_string()),
            run.added.map(|(all, right)| format!("{right} of {all}")),
        ];
        let names = names.into_iter().map(String::from);
        names.chain(figures).chain(optional.map(Option::unwrap_or_default)).collect()
    };
    Table {
        title: "All relations".into(),
        header: &[
            "model",
            "method",
            "variant",
            "precision",
            "recall",
            "micro F1",
            "macro F1",
            "held-out F1",
            "λ",
            "right exemplars",
        ],
        rows: evaluation.runs.iter().map(row).collect(),
    }
}

/// Each relation's figures, and the paper's Table 1.
fn details(evaluation: &Evaluation, run: &Run) -> Vec<Table> {
    let relations = evaluation.relations.iter().zip(&run.metrics.relations);
    let rows = relations.map(|(name, own)| {
        let figures = [own.precision, own.recall, own.f1].map(figure);
        [name.clone(), own.facts.to_string()].into_iter().chain(figures).collect()
    });
    let contrastive =
        run.contrastive.iter().map(|(class, rivals)| vec![class.clone(), rivals.join(", ")]);
    let tables = [
        Table {
            title: format!("Each relation: {}, {}", run.model, run.variant),
            header: &["relation", "facts", "precision", "recall", "F1"],
            rows: rows.collect(),
        },
        Table {
            title: format!("Contrastive classes: {}", run.model),
            header: &["class", "contrastive classes"],
            rows: contrastive.collect(),
        },
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}
