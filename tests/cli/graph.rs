use std::fs;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn each_shipped_query_finds_its_answer_in_the_sample() {
    let expected = [
        ("deaths", "Amadou Sarrel,2019-05-14,Lyon"),
        ("families", "Helen Ostrey,urn:factloom:rel:child_of,Walter Ostrey"),
        ("finance-ministers", "Norway,Marta Kolvik,former,2017,2020-03"),
        ("former-leaders", "Priya Venkatesan,Halden Pharma"),
        ("founders", "Brekke Marine,Olav Brekke,1948"),
        ("headquarters", "Vesterdal Energy,Aarhus,Denmark"),
        ("leaders", "Ingrid Solheim,Tarn Shipping"),
        ("ownership", "Cellmark Batteries,Tarn Shipping"),
        ("ownership-chains", "Cellmark Batteries,Brekke Marine,Tarn Shipping"),
        ("parties", "Green Reform Party,Tomas Ekdal"),
        ("revolving-door", "Marta Kolvik,Finance Minister,Norway,Meridew Bank"),
        (
            "sources",
            "Fernway Books,Ostrey Holdings,asserted,Fernway Books is owned by Ostrey Holdings.,Publisher moves north,2022-04-26,",
        ),
        ("staff", "Tarn Shipping,2,"),
        ("unconfirmed", "Luckstone Betting,urn:factloom:rel:subsidiary_of,Meridew Bank,negated,"),
    ];
    assert_eq!(fs::read_dir(repository("queries")).unwrap().count(), expected.len());
    for (name, row) in expected {
        let rows = Desk::sample()
            .run(&[
                "query",
                "--file",
                &repository(&format!("queries/{name}.rq")),
                "--format",
                "csv",
            ])
            .ok()
            .out;
        assert!(rows.lines().any(|line| line.starts_with(row)), "{name}: {rows}");
    }
}

#[test]
fn only_a_fact_that_holds_has_a_plain_triple() {
    let desk = Desk::sample();
    assert!(desk.ask(
        r#"[rdfs:label "Ingrid Solheim"] a fl:Person ; rel:works_for [rdfs:label "Tarn Shipping"]"#
    ));
    assert!(desk.ask("?a rel:spouse ?b . ?b rel:spouse ?a"));
    assert!(desk.ask(r#"[rdfs:label "Amadou Sarrel"] rel:born_on "1931-03-03"^^xsd:date"#));
    assert!(desk.ask(r#"[rdfs:label "Inland Waters Authority"] skos:altLabel "IWA""#));
    assert!(desk.ask(r#"?d a fl:Document ; dct:identifier "fiction-01" ; meta:fiction true"#));
    assert!(!desk.ask(r#"?f rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ; fl:status ?status . ?s ?p ?o FILTER(?status != "asserted" && ?p != skos:altLabel)"#));
    assert!(!desk.ask("?e rdfs:label ?one , ?other FILTER(?one != ?other)"));
    assert!(!desk.ask("?f a rdf:Statement FILTER NOT EXISTS { ?f fl:confidence ?c ; fl:evidence [fl:sentence ?s ; prov:wasDerivedFrom [dct:title ?t]] }"));
}

#[test]
fn a_denial_marks_a_fact_as_disputed() {
    let desk = Desk::new();
    desk.write("a.txt", "Meridew Bank owns Luckstone Betting.")
        .write("b.txt", "Meridew Bank denied that it owns Luckstone Betting.");
    desk.run(&["build", "."]).ok();
    assert!(
        desk.ask("?f fl:disputed true ; rdf:subject ?s ; rdf:object ?o . ?s rel:subsidiary_of ?o")
    );
    assert_eq!(
        desk.facts("subsidiary_of"),
        ["Luckstone Betting > Meridew Bank", "Luckstone Betting > Meridew Bank (negated)"]
    );
}

#[test]
fn without_expansion_the_graph_gives_back_what_extract_prints() {
    let desk = Desk::new();
    desk.run(&["build", &repository("data"), "--no-expand"]).ok();
    let records = |arguments: &[&str]| {
        // An entity has one name in the graph, and may have several in the articles.
        let unnamed = |mut record: Value| {
            record["subject"]["name"].take();
            record["object"]["name"].take();
            record.to_string()
        };
        let mut records: Vec<_> =
            desk.run(arguments).ok().records().into_iter().map(unnamed).collect();
        records.sort();
        records
    };
    assert_eq!(
        records(&["facts", "--format", "jsonl"]),
        records(&["extract", &repository("data")])
    );
}

#[test]
fn facts_are_found_by_any_name_and_by_relation() {
    let run = Desk::sample()
        .run(&[
            "facts",
            "--about",
            "tarn SHIPPING",
            "--relation",
            "Headquartered_In",
            "--format",
            "jsonl",
        ])
        .ok();
    assert_eq!(
        (run.facts("headquartered_in"), run.records().len()),
        (vec!["Tarn Shipping > Bergen".into()], 1)
    );
    let table = Desk::sample().run(&["facts", "--about", "Markham"]).ok().out;
    assert!(table.contains("Nadia Ferenc") && !table.contains("Tarn"), "{table}");
    Desk::sample().run(&["facts", "--relation", "owns"]).ends(1, &["\"owns\"", "subsidiary_of"]);
}

#[test]
fn results_come_in_each_format() {
    let select =
        r#"SELECT ?where { [rdfs:label "Skylark Air"] rel:headquartered_in [rdfs:label ?where] }"#;
    let construct = r#"CONSTRUCT WHERE { ?town rdfs:label "Bristol" }"#;
    for (query, format, expected) in [
        (select, "table", "│ Bristol │"),
        (select, "csv", "where\r\nBristol\r\n"),
        (select, "tsv", "?where\n\"Bristol\"\n"),
        (select, "JSON", r#"{"where":{"type":"literal","value":"Bristol"}}"#),
        (select, "xml", "<literal>Bristol</literal>"),
        (construct, "turtle", "<urn:factloom:entity:place/bristol> rdfs:label \"Bristol\" ."),
        (construct, "ntriples", "<http://www.w3.org/2000/01/rdf-schema#label> \"Bristol\" ."),
        (construct, "jsonld", r#""@id":"urn:factloom:entity:place/bristol""#),
    ] {
        let out = Desk::sample().run(&["query", query, "--format", format]).ok().out;
        assert!(out.contains(expected), "{format}: {out}");
    }
    Desk::sample().run(&["query", select, "--format", "turtle"]).ends(2, &["give rows"]);
}

#[test]
fn an_articles_text_stays_text() {
    let desk = Desk::new();
    let document = json!({"id": "a\"> .\u{1b}[2J", "title": "=1+1", "text": SEAT, "odd key>": 1.5});
    desk.write_lines("a.jsonl", &[document]).run(&["build", "a.jsonl"]).ok();
    assert!(desk.ask(r#"?d dct:title "=1+1" ; meta:odd%20key%3E ?n FILTER(?n = 1.5)"#));
    assert!(desk.run(&["facts", "--format", "csv"]).ok().out.contains(",'=1+1,"));
    assert!(
        desk.run(&["query", "SELECT ?t { ?d dct:title ?t }", "--format", "csv"])
            .ok()
            .out
            .contains("'=1+1")
    );
    assert!(!desk.run(&["facts"]).ok().out.contains('\u{1b}'));
}
