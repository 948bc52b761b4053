//! The report as one page, with no scripts and nothing to fetch.

use factloom::{Evaluation, Run};

use super::{Table, details, main_run, models, side_by_side};

const COLOURS: [&str; 4] = ["#6b7280", "#d97706", "#1d4ed8", "#be185d"];

pub fn page(evaluation: &Evaluation) -> String {
    let section = |runs: &[Run]| {
        let (first, main) = (&runs[0], main_run(runs));
        let compared = [first, main].into_iter().take(runs.len());
        let matrices: String = compared.map(|run| confusion(run, &evaluation.relations)).collect();
        let tables: String = details(evaluation, main).iter().map(table).collect();
        let (model, curves) = (escape(&first.model), curves(runs));
        format!(
            "<h2>{model} ({})</h2><div>{matrices}</div><div>{curves}{tables}</div>",
            first.method
        )
    };
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8>\
         <meta name=viewport content='width=device-width'><title>factloom evaluation</title>\
         <style>{}</style><h1>Evaluation</h1>{}{}</html>\n",
        include_str!("report.css"),
        table(&side_by_side(evaluation)),
        models(evaluation).map(section).collect::<String>()
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

fn cells(tag: &str, texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text.as_ref()))).collect()
}

fn table(Table { title, header, rows }: &Table) -> String {
    let rows: String = rows.iter().map(|row| format!("<tr>{}", cells("td", row))).collect();
    format!("<table><caption>{}</caption><tr>{}{rows}</table>", escape(title), cells("th", header))
}

/// The paper's Figure 2. Errors are shaded by their share of the row, more strongly than hits.
fn confusion(run: &Run, relations: &[String]) -> String {
    let names: Vec<&str> =
        relations.iter().map(String::as_str).chain(["no relation", "wrong direction"]).collect();
    let row = |(at, counts): (usize, &Vec<usize>)| {
        let total = counts.iter().sum::<usize>().max(1) as f32;
        let cell = |(column, &count): (usize, &usize)| {
            let share = count as f32 / total;
            let (colour, opacity) = if column == at {
                ("29 78 216", 0.4 * share)
            } else {
                ("220 38 38", 0.8 * share.sqrt())
            };
            let count = if count == 0 { String::new() } else { count.to_string() };
            format!("<td style='background:rgb({colour} / {opacity:.2})'>{count}")
        };
        format!(
            "<tr>{}{}",
            cells("th", &names[at..=at]),
            counts.iter().enumerate().map(cell).collect::<String>()
        )
    };
    format!(
        "<table class=confusion><caption>Confusion, {}: a row for each right answer</caption>\
         <thead><tr><td>{}<tbody>{}</table>",
        run.variant,
        cells("th", &names),
        run.metrics.confusion.iter().enumerate().map(row).collect::<String>()
    )
}

fn curves(runs: &[Run]) -> String {
    let grid = (0..=100).step_by(20).map(|at| {
        let y = 100 - at;
        format!(
            "<path d='M{at} 0V100M0 {at}H100'/><text x={at} y=106 text-anchor=middle>{at}</text>\
             <text x=-2 y={y} dy=1.3 text-anchor=end>{at}</text>"
        )
    });
    let lines = runs.iter().zip(COLOURS).zip((76..).step_by(6)).map(|((run, colour), y)| {
        let points = run.metrics.curve.iter().map(|(x, y)| format!("{x:.1},{:.1} ", 100.0 - y));
        format!(
            "<polyline stroke='{colour}' points='{}'/><text x=3 y={y} fill='{colour}'>{}</text>",
            points.collect::<String>(),
            run.variant
        )
    });
    format!(
        "<figure><figcaption>Precision and recall as the threshold falls</figcaption>\
         <svg viewBox='-16 -4 122 118' role=img aria-label='Precision against recall'>{}\
         <text x=50 y=112 text-anchor=middle>recall</text>\
         <text transform='translate(-11 50) rotate(-90)' text-anchor=middle>precision</text></svg></figure>",
        grid.chain(lines).collect::<String>()
    )
}
