use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::*;

fn sample_in_parts(desk: &Desk, parts: usize) {
    let sample = fs::read_to_string(repository("data/fiction.jsonl")).unwrap();
    for part in 0..parts {
        let lines: Vec<&str> = sample.lines().skip(part).step_by(parts).collect();
        desk.write(&format!("{part}.jsonl"), lines.join("\n"));
    }
}

#[test]
fn increments_in_any_order_give_the_facts_of_one_build() {
    let desk = Desk::new();
    sample_in_parts(&desk, 4);
    for part in ["2.jsonl", "0.jsonl", "3.jsonl", "1.jsonl"] {
        desk.run(&["build", part, "--no-expand"]).ok();
    }
    desk.run(&["build", ".", "--no-expand", "--kb", "once"]).ok();
    assert_eq!(desk.statements("kb"), desk.statements("once"));
    desk.run(&["expand", "--from-seeds"]).ok();
    assert_eq!(desk.statements("kb"), Desk::sample().statements("kb"));
}

#[test]
fn a_patched_graph_is_the_one_that_a_rebuild_gives() {
    let desk = Desk::new();
    sample_in_parts(&desk, 1);
    desk.run(&["build", "0.jsonl"]).ok();
    let former = "Ingrid Solheim, the former chief executive of Tarn Shipping, lives in Tromsø.";
    desk.write_lines("new.jsonl", &[json!({"id": "new", "date": "2026-01-01", "text": former})])
        .run(&["build", "."])
        .ends(0, &["1 added"]);
    let exemplars = desk
        .run(&["exemplars", "list", "--relation", "born_in", "--format", "jsonl"])
        .ok()
        .records();
    desk.run(&["exemplars", "reject", exemplars.last().unwrap()["id"].as_str().unwrap()]).ok();
    desk.run(&["remove", "fiction-02"]).ok();
    let triples = || {
        let mut lines: Vec<String> = desk
            .run(&["export", "--format", "ntriples"])
            .ok()
            .out
            .lines()
            .map(String::from)
            .collect();
        lines.sort();
        lines
    };
    let patched = triples();
    assert!(
        fs::read_to_string(desk.path("kb/graph-4/digest.json"))
            .unwrap()
            .starts_with("{\"patches\":3")
    );
    desk.run(&["check"]).ok();
    desk.run(&["check", "--rebuild"]).ok();
    assert!(patched == triples());
}

#[test]
fn facts_that_came_went_or_changed_are_told_and_listed_later() {
    let desk = Desk::new();
    let article = |date, text: &str| [json!({"id": 1, "date": date, "text": text})];
    desk.write_lines("a.jsonl", &article("2019", LEADER)).write("b.txt", SEAT);
    desk.run(&["build", "."]).ends(0, &["+ Halden Pharma headquartered_in Leeds (asserted)"]);
    desk.write_lines("c.jsonl", &article("2021", &LEADER.replace("the chief", "the former chief")));
    desk.write("b.txt", SEAT.replace("Leeds", "York")).run(&["build", "."]).ends(
        0,
        &[
            "~ Ingrid Solheim leads Tarn Shipping (former, was asserted)",
            "1 fact went:\n  - Halden Pharma headquartered_in Leeds",
        ],
    );
    let seats = |since: &[&str]| {
        let listed = desk.run(&[&["changes", "--format", "jsonl"], since].concat()).ok().records();
        let own = listed.iter().filter(|own| own["relation"] == "headquartered_in");
        own.map(|own| {
            format!("{} {}", own["change"].as_str().unwrap(), own["object"].as_str().unwrap())
        })
        .collect::<Vec<_>>()
    };
    assert_eq!(seats(&[]), ["came York", "went Leeds"]);
    assert_eq!(seats(&["--since", "1"]), seats(&[]));
    assert_eq!(seats(&["--since", "14 Jan 2019"]), ["came York"]);
    assert!(seats(&["--since", "2999-01-01T00:00:00Z"]).is_empty());
    desk.run(&["changes", "--since", "soon"]).ends(2, &["not a date"]);
}

#[test]
fn a_watch_follows_a_folder_and_lets_others_write_meanwhile() {
    let desk = Desk::new();
    desk.write("a.txt", SEAT);
    let mut watch = Running(desk.command(&["build", ".", "--watch", "--prune"]).spawn().unwrap());
    let mut lines = BufReader::new(watch.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut next_build = || lines.find(|line| line.starts_with("Input:")).unwrap();
    assert_eq!(next_build(), "Input: 1 added.");
    desk.run(&["entities", "rename", "Leeds", "City of Leeds"]).ok();
    desk.write("more/b.txt", LEADER);
    assert_eq!(next_build(), "Input: 1 added, 1 unchanged.");
    fs::remove_file(desk.path("a.txt")).unwrap();
    assert_eq!(next_build(), "Input: 1 unchanged, 1 pruned.");
}

#[test]
fn shards_merge_to_the_facts_of_one_build() {
    let desk = Desk::new();
    sample_in_parts(&desk, 2);
    for part in ["0", "1"] {
        desk.run(&["encode", &format!("{part}.jsonl"), "--out", &format!("shards/{part}.shard")])
            .ends(0, &["19 documents"]);
    }
    desk.run(&["build", "shards"]).ends(0, &["38 added"]);
    assert_eq!(
        (desk.statements("kb"), desk.count("revision")),
        (Desk::sample().statements("kb"), 1)
    );
    desk.run(&["build", "0.jsonl", "shards/1.shard"]).ends(0, &["38 unchanged"]);

    let mut bytes = fs::read(desk.path("shards/1.shard")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    desk.write("bad.shard", bytes)
        .run(&["build", "bad.shard"])
        .ends(1, &["bad.shard: this shard is damaged"]);
    desk.write("types.toml", "extends = 'news'\n[types.ship]\nnames = ['Fram']");
    desk.run(&["build", "shards", "--schema", "types.toml", "--kb", "other"])
        .ends(1, &["other entity types"]);
}
