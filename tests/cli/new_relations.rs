use serde_json::{Value, json};

use crate::support::*;

const SUITS: [&str; 3] = [
    "Kestrel Bank has sued Arden Foods over an unpaid loan.",
    "Tessel filed a lawsuit against Nuvio in March.",
    "Polar Jet is suing Aerodan for breach of contract.",
];
const SUED: &str = r#"
    [relations.sued]
    examples = [
        "<e1>Orlan Tyres</e1> sued <e2>Fabbri</e2> over a patent.",
        "<e1>Brill</e1> has filed a lawsuit against <e2>Marlow Steel</e2>.",
        "<e2>Cellmark</e2> is being sued by <e1>Optiline</e1> for damages.",
        "<e1>Corvane Capital</e1> has taken <e2>Quillon Foods</e2> to court over a debt.",
        "Last year <e1>Norvale Glass</e1> sued <e2>Meridew Bank</e2> for fraud.",
    ]
"#;

fn desk_with_suits() -> Desk {
    let desk = Desk::new();
    desk.write("a.txt", format!("{} {LEADER} {SEAT}", SUITS.join(" ")));
    desk
}

fn exemplars(desk: &Desk, class: &str) -> Vec<Value> {
    desk.run(&["exemplars", "list", "--relation", class, "--format", "jsonl"]).ok().records()
}

/// A line that starts with `#` is part of what the command before it prints.
#[test]
fn examples_alone_find_a_relation_in_its_direction() {
    let run = desk_with_suits()
        .write("own.toml", SUED)
        .run(&["extract", "a.txt", "--schema", "own.toml"])
        .ok();
    let found: Vec<_> =
        run.facts("sued").iter().map(|fact| fact.split(" (").next().unwrap().to_owned()).collect();
    assert_eq!(found, ["Kestrel Bank > Arden Foods", "Polar Jet > Aerodan", "Tessel > Nuvio"]);
}

#[test]
fn labels_alone_are_enough_and_are_kept() {
    let label = |text: &str, ends: [&str; 2]| {
        let [subject, object] = ends.map(
            |name| json!({"start": text.find(name), "end": text.find(name).unwrap() + name.len()}),
        );
        json!({"text": text, "facts": [{"relation": "sued", "subject": subject, "object": object}]})
    };
    let labels = [
        label("Orlan sued Fabbri over a patent.", ["Orlan", "Fabbri"]),
        label("Brill filed a lawsuit against Marlow.", ["Brill", "Marlow"]),
    ];
    let desk = desk_with_suits();
    desk.write("own.toml", "[relations.sued]").write_lines("labels.jsonl", &labels);
    desk.run(&["build", "a.txt", "--schema", "own.toml"]).ends(1, &["relations.sued", "--labels"]);
    desk.run(&["build", "a.txt", "--schema", "own.toml", "--labels", "labels.jsonl"]).ok();
    desk.write("b.txt", "It rained.").run(&["build", "b.txt"]).ok();
    assert!(desk.facts("sued").contains(&"Tessel > Nuvio".into()));
    assert_eq!(
        exemplars(&desk, "sued").iter().filter(|record| record["origin"] == "reviewed").count(),
        2
    );
}

#[test]
fn a_seed_that_is_nowhere_is_probed() {
    let schema = "[relations.sued]\ndescription = 'has sued'\nseeds = [['Orlan Tyres', 'Fabbri Steel'], ['Brill', 'Marlow'], ['She', 'Brill']]";
    let desk = desk_with_suits();
    desk.write("own.toml", schema)
        .run(&["build", "a.txt", "--schema", "own.toml"])
        .ends(0, &["no sentence names both \"Brill\"", "has a pronoun"]);
    assert_eq!(
        exemplars(&desk, "sued").iter().filter(|record| record["doc"] == "probe").count(),
        2
    );
    let logit = |subject, object| {
        desk.run(&["explain", subject, "sued", object, "--json"]).ok().records()[0]["score"]["logit"].as_f64().unwrap()
    };
    let others = [
        logit("Arden Foods", "Kestrel Bank"),
        logit("Ingrid Solheim", "Tarn Shipping"),
        logit("Halden Pharma", "Leeds"),
    ];
    assert!(
        others.iter().all(|other| other + 1.0 < logit("Kestrel Bank", "Arden Foods")),
        "{others:?}"
    );
}

#[test]
fn a_seed_that_fits_elsewhere_is_reported() {
    let strays = "\"<e1>Ada Roe</e1> was born in <e2>Leeds</e2>.\", \"<e2>Tarn</e2> sued <e1>Lund Glass</e1> over a patent.\",]";
    let schema = format!("extends = 'news'\n{}", SUED.replace("    ]", strays));
    let run = desk_with_suits()
        .write("own.toml", schema)
        .run(&["extract", "a.txt", "--schema", "own.toml"]);
    run.ends(0, &["Leeds.\" looks more like born_in", "looks more like sued:reverse"]);
}

#[test]
fn a_schema_has_its_own_types_and_changing_them_reads_the_text_again() {
    let schema = r#"
        [types.drug]
        names = ["zolvatrin", "merafen"]
        [relations.makes]
        subject = ["organisation"]
        object = ["drug"]
        examples = ["<e1>Orbis</e1> makes the drug <e2>tavolex</e2>.", "<e2>Dorazine</e2> is manufactured by <e1>Brill Labs</e1>."]
    "#;
    let desk = Desk::new();
    desk.write("a.txt", "Halden Pharma makes the painkiller zolvatrin.")
        .run(&["build", "a.txt"])
        .ok();
    desk.write("own.toml", schema)
        .run(&["build", "--schema", "own.toml"])
        .ends(0, &["documents 1,"]);
    assert!(
        desk.ask(r#"[rdfs:label "Halden Pharma"] rel:makes [a fl:Drug ; rdfs:label "zolvatrin"]"#)
    );
    assert_eq!(
        desk.run(&["facts", "--format", "jsonl"]).ok().records()[0]["object"]["type"],
        "drug"
    );
    let typo = json!({"text": "merafen", "mentions": [{"start": 0, "end": 7, "type": "durg"}]});
    desk.pipe(&["build", "-"], &typo.to_string()).ends(1, &["unknown mention type \"durg\""]);
}

#[test]
fn a_rejection_withdraws_what_rested_on_it_and_outlives_a_build() {
    let desk = Desk::new();
    desk.run(&["build", &repository("data")]).ok();
    let before = exemplars(&desk, "headquartered_in");
    let brought = |by: &Value, record: &Value| {
        record["brought_by"].as_array().is_some_and(|ids| ids.contains(&by["id"]))
    };
    let parent = before
        .iter()
        .find(|by| by["origin"] == "expanded" && before.iter().any(|record| brought(by, record)))
        .unwrap();
    let fact = json!([parent["doc"], parent["subject"]["start"], parent["object"]["start"]]);
    let is_a_fact = || {
        let records = desk
            .run(&["facts", "--relation", "headquartered_in", "--format", "jsonl"])
            .ok()
            .records();
        records.iter().any(|record| {
            json!([record["doc"], record["subject"]["start"], record["object"]["start"]]) == fact
        })
    };
    assert!(is_a_fact());

    desk.run(&["exemplars", "reject", parent["id"].as_str().unwrap()]).ends(0, &["withdrawn"]);
    let after = exemplars(&desk, "headquartered_in");
    assert!(after.iter().all(|record| record["id"] != parent["id"] && !brought(parent, record)));
    assert!(after.len() >= 5 && !is_a_fact());
    desk.write("a.txt", SEAT).run(&["build", "a.txt"]).ok();
    assert_eq!((exemplars(&desk, "headquartered_in:rejected").len(), is_a_fact()), (1, false));

    desk.run(&["exemplars", "reject", "nonsense"]).ends(1, &["no exemplar \"nonsense\""]);
}

#[test]
fn an_added_pair_becomes_a_fact() {
    let desk = desk_with_suits();
    desk.run(&["build", "a.txt"]).ok();
    desk.run(&["exemplars", "add", "subsidiary_of", "nuvio", "Tessel"])
        .ends(0, &["subsidiary_of: 1 added"]);
    assert!(desk.facts("subsidiary_of").iter().any(|fact| fact.starts_with("Nuvio > Tessel")));
    desk.run(&["exemplars", "add", "leads", "Nobody", "Tessel"]).ends(1, &["no stored sentence"]);
    desk.run(&["exemplars", "add", "leads", "unmarked"]).ends(1, &["needs <e1>"]);
}

#[test]
fn an_explanation_adds_up_to_the_facts_confidence() {
    let explain = |relation| {
        Desk::sample()
            .run(&["explain", "Skylark Air", relation, "Bristol", "--json"])
            .ok()
            .records()
            .remove(0)
    };
    let (seat, fact) = (
        explain("headquartered_in"),
        Desk::sample()
            .run(&["facts", "--about", "Bristol", "--format", "jsonl"])
            .ok()
            .records()
            .remove(0),
    );
    let logit =
        seat["score"]["head"].as_f64().unwrap() + seat["score"]["exemplars"].as_f64().unwrap();
    assert!((logit - seat["score"]["logit"].as_f64().unwrap()).abs() < 1e-3);
    assert!(
        (seat["confidence"].as_f64().unwrap() - fact["confidence"].as_f64().unwrap()).abs() < 1e-3
    );
    assert_eq!(seat["nearest"].as_array().unwrap().len(), 3);
    let other = explain("located_in");
    assert!(
        other["confidence"].as_f64().unwrap() < 0.5
            && other["contrastive"][0] == "headquartered_in",
        "{other}"
    );
}

#[test]
fn the_latest_review_stands_and_outranks_labels() {
    let text = "Maria Holm visited Norvale Glass on Monday.";
    let fact = json!({"relation": "visited", "subject": {"start": 0, "end": 10}, "object": {"start": 19, "end": 32}, "status": "alleged"});
    let desk = Desk::new();
    desk.write("a.txt", text)
        .write("own.toml", "[relations.visited]")
        .write_lines("labels.jsonl", &[json!({"text": text, "facts": [fact]})]);
    let build = || {
        desk.run(&[
            "build",
            "a.txt",
            "--schema",
            "own.toml",
            "--labels",
            "labels.jsonl",
            "--no-expand",
        ])
        .ok()
    };
    let about_the_firm = || {
        desk.facts("visited")
            .into_iter()
            .filter(|fact| fact.contains("Holm") && fact.contains("Glass"))
            .collect::<Vec<_>>()
    };
    build();
    assert_eq!(about_the_firm(), ["Maria Holm > Norvale Glass (alleged)"]);
    desk.run(&["exemplars", "reject", exemplars(&desk, "visited")[0]["id"].as_str().unwrap()]).ok();
    build();
    assert_eq!(about_the_firm(), [""; 0]);

    desk.run(&["exemplars", "add", "visited", "Maria Holm", "Norvale Glass"]).ok();
    desk.run(&["exemplars", "add", "visited", "Norvale Glass", "Maria Holm"]).ok();
    assert!(
        matches!(&about_the_firm()[..], [only] if only.starts_with("Norvale Glass > Maria Holm"))
    );
}

#[test]
fn one_rejection_does_not_stop_a_relations_expansion() {
    let desk = Desk::new();
    desk.run(&["build", &repository("data")]).ok();
    let expanded = || {
        let mut all = desk
            .run(&["exemplars", "list", "--relation", "leads", "--format", "jsonl"])
            .ok()
            .records();
        all.retain(|own| own["origin"] == "expanded");
        all
    };
    let before = expanded();
    desk.run(&["exemplars", "reject", before[0]["id"].as_str().unwrap()]).ok();
    desk.run(&["expand", "--from-seeds"]).ok();
    assert!(2 * expanded().len() > before.len());
}
