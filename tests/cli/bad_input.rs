use std::io::{Read, Write};
use std::net::TcpListener;
use std::{fs, thread};

use serde_json::json;

use crate::support::*;

#[test]
fn each_bad_piece_is_named_and_the_rest_is_read() {
    let lines = [
        json!({"text": SEAT}).to_string(),
        "{\"text\": \"cut".into(),
        json!({"copy": "x"}).to_string(),
        json!({"text": "abc", "mentions": [{"start": 1, "end": 9}]}).to_string(),
        json!({"text": "x".repeat(10_000_001)}).to_string(),
        json!({"text": LEADER, "date": "03/04/2019"}).to_string(),
    ];
    let desk = Desk::new();
    desk.write("in/a.jsonl", lines.join("\n")).write("in/b.txt", b"caf\0").write("in/c.png", "x");
    let problems = [
        "a.jsonl:2: not a JSON object",
        "a.jsonl:3: there is no \"text\" among the keys copy",
        "a.jsonl:4: \"mentions\": there is no text from 1 to 9",
        "a.jsonl:5: a document may have at most 10 MB",
        "a.jsonl:6: the date \"03/04/2019\" could have the day or the month first",
        "b.txt: this has NUL bytes",
        "c.png: cannot read .png",
        "gone.txt: No such file",
    ];
    assert_eq!(desk.run(&["extract", "in", "gone.txt"]).ends(3, &problems).facts("leads").len(), 1);
    desk.run(&["build", "in", "gone.txt"]).ends(3, &problems);
    assert_eq!(desk.count("documents"), 2);
}

#[test]
fn a_run_with_nothing_to_read_fails() {
    let desk = Desk::new();
    desk.run(&["build", "gone.txt"]).ends(1, &["gone.txt: No such file"]);
    assert!(!desk.path("kb").exists());
    desk.write("a.jsonl", "nonsense").run(&["extract", "a.jsonl"]).ends(1, &["a.jsonl:1"]);
    desk.run(&["extract"]).ends(2, &["PATH"]);
}

#[test]
fn odd_text_is_no_trouble() {
    let names: String =
        (0..1500).map(|n| format!("Anna Berg{}, ", ["son", "man", "er"][n % 3])).collect();
    let texts = [
        &names,
        &"x".repeat(20_000),
        "\u{200b}",
        "\u{301}He \u{feff}<s> </s> 👩‍👩‍👧 .",
        "\"'(",
        "İ ß ǅ. She",
    ];
    let lines: Vec<_> =
        texts.iter().map(|text| json!({"text": format!("{text}\n\n{SEAT}")})).collect();
    let desk = Desk::new();
    let run = desk.write_lines("a.jsonl", &lines).run(&["extract", "a.jsonl"]).ok();
    assert_eq!(
        run.facts("headquartered_in").len() + run.err.matches("not in English").count(),
        texts.len()
    );
}

#[test]
fn a_mistake_in_a_schema_is_placed_and_changes_nothing() {
    let desk = Desk::new();
    desk.write("a.txt", SEAT).run(&["build", "a.txt"]).ok();
    desk.write("typo.toml", "[relations.owns]\nexmaples = []")
        .run(&["build", "--schema", "typo.toml"])
        .ends(1, &["typo.toml", "line 2", "exmaples"]);
    desk.write("head.toml", "[relations.owns]\ntrained = true")
        .run(&["build", "--schema", "head.toml"])
        .ends(1, &["relations.owns", "no head"]);
    desk.run(&["build", "--schema", "gone.toml"]).ends(1, &["gone.toml: No such file"]);
    assert_eq!(desk.facts("headquartered_in").len(), 1);
}

#[test]
fn a_mistake_in_a_query_is_placed() {
    let query = |sparql: &str| Desk::sample().run(&["query", sparql]);
    query("SELECT ?a {\n ?a rel:leads }")
        .ends(1, &["not valid SPARQL", "line 2", " ?a rel:leads }\n"]);
    query("ASK { ?a wd:P1 ?b }").ends(1, &["undeclared prefix"]);
    query("DELETE WHERE { ?s ?p ?o }").ends(1, &["not valid SPARQL"]);
    query(&format!("ASK {}{}", "{".repeat(5000), "}".repeat(5000))).ends(1, &["too deep"]);
    Desk::sample().run(&["query", "--file", "gone.rq"]).ends(1, &["gone.rq"]);
}

#[test]
fn a_backbone_that_cannot_be_had_is_explained() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", hub.local_addr().unwrap());
    thread::spawn(move || {
        for reply in [
            "404 Not Found\r\nContent-Length: 0\r\n\r\n",
            "200 OK\r\nContent-Length: 900\r\n\r\n{cut",
        ] {
            let (mut client, _) = hub.accept().unwrap();
            assert!(client.read(&mut [0; 4096]).unwrap() > 0);
            write!(client, "HTTP/1.1 {reply}").unwrap();
        }
    });
    let desk = Desk::new();
    desk.write("a.txt", SEAT);
    let build = |offline| {
        let settings = [
            ("FACTLOOM_CACHE", "cache"),
            ("HF_ENDPOINT", &endpoint),
            ("HF_HUB_OFFLINE", offline),
            ("NO_PROXY", "127.0.0.1"),
        ];
        Run::of(desk.command(&["build", "a.txt"]).envs(settings), "")
    };
    build("0").ends(1, &[&endpoint, "404", "To work offline"]);
    build("0").ends(1, &["cannot fetch", "config.json"]);
    assert_eq!(fs::read_dir(desk.path("cache/distilbert--distilroberta-base")).unwrap().count(), 0);
    build("1").ends(1, &["HF_HUB_OFFLINE is set"]);
    desk.run(&["extract", "a.txt", "--backbone", "."]).ends(1, &["there is no config.json"]);
    desk.run(&["extract", "a.txt", "--model", "gone"]).ends(1, &["gone/model.json"]);
    desk.run(&["build", "a.txt"]).ends(0, &["1 added"]);
}
