//! What a command has done, in a few lines.

use std::collections::BTreeMap;

use factloom::train::Outcome;
use factloom::{BuildReport, Change, Changes, Counts, FactChange, Standing};

/// How many facts of each kind of change are named.
const NAMED: usize = 10;

pub fn counts(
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

pub fn input(report: &BuildReport) -> String {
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
    format!(
        "Input: {}.",
        if changes.is_empty() { "no documents".into() } else { changes.join(", ") }
    )
}

pub fn build(report: &BuildReport) -> String {
    let totals = counts(report.counts).map(|(name, count)| format!("{name} {count}")).join(", ");
    format!("{}\n{}Knowledge base: {totals}.", input(report), facts(&report.facts))
}

pub fn changes(Changes { added, withdrawn, facts, before, after }: &Changes) -> String {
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
    let moved = counts(*before)
        .into_iter()
        .zip(counts(*after))
        .filter(|(old, new)| old != new || old.0 == "facts");
    let moved = moved.map(|((name, old), (_, new))| {
        format!("{}{}: from {old} to {new}.", name[..1].to_uppercase(), &name[1..])
    });
    format!("{changes}{}{}", self::facts(facts), moved.collect::<Vec<_>>().join(" "))
}

pub fn training(outcome: Outcome) -> String {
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

/// Lines for the facts that came, went or changed, each of which ends in a line break.
pub fn facts(changes: &[FactChange]) -> String {
    let mut lines = String::new();
    for own in changes.chunk_by(|a, b| a.change == b.change) {
        let (mark, verb) = match own[0].change {
            Change::Came => ('+', "came"),
            Change::Changed => ('~', "changed"),
            Change::Went => ('-', "went"),
        };
        let rest = if own.len() > NAMED {
            format!("; `factloom changes` lists them all. The first {NAMED}")
        } else {
            String::new()
        };
        lines += &format!(
            "{} {} {verb}{rest}:\n",
            own.len(),
            if own.len() == 1 { "fact" } else { "facts" }
        );
        for FactChange {
            standing: Standing { subject, relation, object, at, status, disputed, .. },
            was,
            ..
        } in own.iter().take(NAMED)
        {
            let at = at.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
            let was = was
                .filter(|was| was != status)
                .map(|was| format!(", was {was}"))
                .unwrap_or_default();
            lines += &format!(
                "  {mark} {subject} {relation} {object}{at} ({status}{}{was})\n",
                if *disputed { ", disputed" } else { "" }
            );
        }
    }
    lines
}
