use serde_json::{Value, json};

use crate::support::*;

fn build(desk: &Desk, first: usize, texts: &[&str]) {
    let documents: Vec<Value> =
        (first..).zip(texts).map(|(id, text)| json!({"id": id, "text": text})).collect();
    let file = format!("{first}.jsonl");
    desk.write_lines(&file, &documents).run(&["build", &file, "--no-expand"]).ok();
}

fn iris(desk: &Desk, name: &str) -> Vec<String> {
    let records = desk.run(&["entities", "list", name, "--format", "jsonl"]).ok().records();
    records
        .iter()
        .map(|own| own["iri"].as_str().unwrap().replace("urn:factloom:entity:", ""))
        .collect()
}

#[test]
fn names_join_and_namesakes_part_as_text_arrives_and_no_iri_is_lost() {
    let desk = Desk::new();
    build(
        &desk,
        0,
        &[
            "Jon Ferreby is a spokesman for the IWA.",
            "Ada Roe lives in Salem, Oregon.",
            "Halden Pharma Ltd is based in Leeds.",
        ],
    );
    assert_eq!([iris(&desk, "IWA"), iris(&desk, "Salem")], [["organisation/iwa"], ["place/salem"]]);
    build(
        &desk,
        3,
        &[
            "The Inland Waters Authority (IWA) is based in Hull.",
            "A fire broke out in Salem, Massachusetts, on Sunday.",
            "Simon Berg is a chemist at Halden Pharma.",
        ],
    );
    assert!(desk.ask("<urn:factloom:entity:organisation/iwa> owl:sameAs? [rdfs:label 'Inland Waters Authority'; rel:headquartered_in ?town; ^rel:works_for ?who]"));
    assert!(
        desk.ask(
            "[rdfs:label 'Simon Berg'] rel:works_for/rel:headquartered_in [rdfs:label 'Leeds']"
        )
    );
    assert_eq!(iris(&desk, "salem"), ["place/salem", "place/salem~massachusetts"]);
    desk.run(&["entities", "rename", "Salem", "X"])
        .ends(1, &["2 entities", "place/salem~massachusetts"]);
}

#[test]
fn what_people_decide_outlives_later_builds() {
    let desk = Desk::new();
    build(
        &desk,
        0,
        &[
            "Robert Lund lives in Leeds.",
            "Bob Lund was born in Hull.",
            "Ada Roe is a nurse at Riverside Hospital.",
            "Ada Roe lives in Perth.",
            "Ada Roe was born in Cork.",
        ],
    );
    desk.run(&["entities", "merge", "Robert Lund", "bob lund"]).ends(0, &["Entities: from"]);
    desk.run(&["entities", "rename", "Bob Lund", "R. J. Lund"]).ok();
    desk.run(&["entities", "split", "Ada Roe", "--doc", "4"]).ok();
    build(&desk, 5, &["R. J. Lund is married to Kiri Vane."]);
    assert!(desk.ask("?p rdfs:label 'R. J. Lund'; skos:altLabel 'Robert Lund'; rel:lives_in ?a; rel:born_in ?b; rel:spouse ?c; owl:sameAs ?old"));
    assert_eq!(
        iris(&desk, "urn:factloom:entity:person/bob-lund"),
        iris(&desk, "urn:factloom:entity:person/robert-lund")
    );
    assert!(desk.ask("<urn:factloom:entity:person/ada-roe> rel:lives_in ?a . ?other rel:born_in [rdfs:label 'Cork'] FILTER NOT EXISTS { ?other rel:lives_in ?b }"));

    desk.run(&["entities", "split", "R. J. Lund", "--name", "Robert Lund"]).ok();
    assert!(!desk.ask("?p rel:lives_in ?a ; rel:spouse ?b"));
    desk.run(&["entities", "split", "Kiri Vane", "--doc", "1"]).ends(1, &["no fact about"]);
    desk.run(&["entities", "split", "Kiri Vane", "--doc", "5"]).ends(1, &["leave nothing"]);
    desk.run(&["entities", "merge", "Kiri Vane", "Nobody"]).ends(1, &["no entity \"Nobody\""]);
}

#[test]
fn an_alias_list_gives_its_iris_however_it_was_saved() {
    let desk = Desk::new();
    build(
        &desk,
        0,
        &["Tarn Shipping is based in Bergen.", "Jon Ferreby is a spokesman for Tarn Line."],
    );
    for table in [
        "name,aliases,iri\nTarn,Tarn Shipping|Tarn Line,Q42",
        "\u{feff}Our firms;;\r\n\r\nIRI;Name;Type\r\nq42;Tarn;\r\n;;\r\nQ42;TARN LINE;\r\nhttps://www.wikidata.org/wiki/Q42;Tarn Shipping;",
    ] {
        desk.write("names.csv", table).run(&["entities", "aliases", "names.csv"]).ok();
        assert!(desk.ask("<http://www.wikidata.org/entity/Q42> rdfs:label 'Tarn'; rel:headquartered_in ?a; ^rel:works_for ?b; owl:sameAs <urn:factloom:entity:organisation/tarn-line>"));
    }
    desk.write("names.csv", "name,iri\nTarn,a> <b")
        .run(&["entities", "aliases", "names.csv"])
        .ends(1, &["names.csv: line 2", "not an IRI"]);
    desk.write("names.csv", "name,iri").run(&["entities", "aliases", "names.csv"]).ok();
    assert_eq!(iris(&desk, "Tarn Line"), ["organisation/tarn-line"]);
}

#[test]
fn text_that_is_not_english_prose_gives_no_facts() {
    let desk = Desk::new();
    desk.write(
        "table.md",
        "| name | firm | town |\n|---|---|---|\n| Ada Roe | Tarn Shipping | Bergen, Norway |",
    )
    .write(
        "code.txt",
        "boss = Person(\"Ada Roe\", employer=\"Tarn Shipping\", town=\"Bergen, Norway\")",
    )
    .write("german.txt", "Ada Roe ist die Chefin von Tarn Shipping und wohnt in Bergen, Norwegen.");
    assert_eq!(
        desk.run(&["extract", "."]).ends(0, &["german.txt: left out, as it is not in English"]).out,
        ""
    );
}
