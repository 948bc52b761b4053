use serde_json::json;

use crate::support::*;

#[test]
fn a_denial_is_no_former_fact_and_a_nationality_is_no_office() {
    let text =
        "Paul Marsh never married Julia Kent. French chief executive Luc Petit heads Danone.";
    let run = Desk::new().pipe(&["extract", "-"], text).ok();
    assert_eq!(run.facts("spouse"), ["Paul Marsh > Julia Kent (negated)"]);
    assert_eq!(run.facts("leads"), ["Luc Petit > Danone"]);
}

#[test]
fn stated_periods_and_dated_reports_answer_for_a_past_day() {
    let desk = Desk::new();
    let documents = [
        ("2020-03-11", "Pieter Vollen was chief executive of Tarn Shipping from 2009 to 2013."),
        ("2020-03-11", "Ingrid Solheim has been the chief executive of Tarn Shipping since 2015."),
        ("2022-06-01", "Ingrid Solheim has resigned as chief executive of Tarn Shipping."),
        ("2022-06-01", "Ingrid Solheim is the chief executive of Halden Pharma."),
    ];
    desk.write_lines("a.jsonl", &documents.map(|(date, text)| json!({"date": date, "text": text})));
    desk.run(&["build", "a.jsonl", "--no-expand"]).ok();
    for (day, expected) in [
        ("2008-12-31", &[][..]),
        ("1 June 2011", &["Pieter Vollen > Tarn Shipping"]),
        ("2014", &[]),
        ("2016-02", &["Ingrid Solheim > Tarn Shipping"]),
        ("2023-01-01", &["Ingrid Solheim > Halden Pharma"]),
    ] {
        let facts = desk.run(&["facts", "--as-of", day, "--format", "jsonl"]).ok().facts("leads");
        let mut found: Vec<&str> =
            facts.iter().map(|own| own.trim_end_matches(" (former)")).collect();
        found.dedup();
        assert_eq!(found, expected, "{day}");
    }
    desk.run(&["facts", "--as-of", "soon"]).ends(2, &["not a date"]);

    assert!(desk.ask("?f rdf:predicate rel:leads ; fl:evidence [fl:start '2009'^^xsd:gYear ; fl:end '2013'^^xsd:gYear]"));
    let post = |at: &str, status: &str| {
        format!(
            "[rdf:subject ?p ; rdf:predicate rel:has_title ; fl:at [rdfs:label '{at}'] ; fl:status '{status}']"
        )
    };
    assert!(desk.ask(&format!(
        "{} . {}",
        post("Tarn Shipping", "former"),
        post("Halden Pharma", "asserted")
    )));
}

#[test]
fn a_death_ends_a_post() {
    let desk = Desk::new();
    let documents = [("2015-03-11", LEADER), ("2018-06-04", "Ingrid Solheim died on 2 June 2018.")];
    desk.write_lines("a.jsonl", &documents.map(|(date, text)| json!({"date": date, "text": text})));
    desk.run(&["build", "a.jsonl", "--no-expand"]).ok();
    for (day, posts, deaths) in [("2017", 1, 0), ("2018-06", 1, 1), ("2019", 0, 1)] {
        let facts = desk.run(&["facts", "--as-of", day, "--format", "jsonl"]).ok();
        assert_eq!(
            (facts.facts("leads").len(), facts.facts("died_on").len()),
            (posts, deaths),
            "{day}"
        );
    }
}
