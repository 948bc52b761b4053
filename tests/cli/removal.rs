use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::*;

const SECRET: &str = "Zygmunt Quabbleworth, the chief executive of Xanthic Yachts, lives in Leeds.";

fn holds(path: &Path, word: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), word)),
        Err(_) => fs::read(path)
            .unwrap()
            .windows(word.len())
            .any(|own| own.eq_ignore_ascii_case(word.as_bytes())),
    }
}

#[test]
fn a_removed_document_leaves_nothing_and_stays_out_until_it_is_let_in() {
    let desk = Desk::new();
    desk.write("in/a.txt", SEAT).run(&["build", "in"]).ok();
    let all = || desk.run(&["facts", "--format", "jsonl"]).ok().out;
    let before = (all(), desk.count("entities"), desk.count("exemplars"));
    desk.write("in/b.txt", SECRET).run(&["build", "in"]).ok();
    desk.run(&["exemplars", "add", "lives_in", "Zygmunt Quabbleworth", "Leeds"]).ok();
    desk.run(&["remove", "b.txt"]).ends(0, &["Documents: from 2 to 1"]);
    assert_eq!((all(), desk.count("entities"), desk.count("exemplars")), before);

    assert!(holds(&desk.path("kb"), "Quabbleworth"));
    let reader = factloom::KnowledgeBase::at(desk.path("kb")).query("ASK {}").unwrap();
    desk.run(&["compact"]).ends(1, &["still being read"]);
    drop(reader);
    desk.run(&["compact"]).ok();
    assert!(!holds(&desk.path("kb"), "Quabbleworth"));
    desk.run(&["check"]).ok();

    fs::rename(desk.path("in/b.txt"), desk.path("in/c.txt")).unwrap();
    desk.run(&["build", "in"]).ends(0, &["c.txt: left out, as it was removed"]);
    assert_eq!(all(), before.0);
    desk.run(&["remove", "--undo", "b.txt"]).ok();
    desk.run(&["build", "in"]).ends(0, &["1 added"]);
}

#[test]
fn an_id_in_two_files_needs_its_source() {
    let desk = Desk::new();
    desk.write_lines("a.jsonl", &[json!({"id": 1, "text": SEAT})])
        .write_lines("b.jsonl", &[json!({"id": 1, "text": LEADER})]);
    desk.run(&["build", ".", "--no-expand"]).ok();
    desk.run(&["remove", "1"]).ends(1, &["--source", "a.jsonl", "b.jsonl"]);
    desk.run(&["remove", "2"]).ends(1, &["no document \"2\""]);
    desk.run(&["remove", "1", "--source", "b.jsonl"]).ok();
    assert_eq!((desk.facts("leads").len(), desk.facts("headquartered_in").len()), (0, 1));
}

#[test]
fn pruning_keeps_to_the_given_paths_and_spares_what_could_not_be_read() {
    let desk = Desk::new();
    let line = |id, text| json!({"id": id, "text": text});
    desk.write("other.txt", SECRET)
        .write("in/a.txt", "It rained.")
        .write_lines("in/b.jsonl", &[line(1, SEAT), line(2, LEADER)]);
    desk.run(&["build", "in", "other.txt", "--no-expand"]).ok();
    fs::remove_file(desk.path("in/a.txt")).unwrap();
    desk.write("in/b.jsonl", format!("{}\n{{broken", line(1, SEAT)));
    desk.run(&["build", "in", "--prune", "--no-expand"]).ends(3, &["1 pruned"]);
    desk.write_lines("in/b.jsonl", &[line(1, SEAT)])
        .run(&["build", "in", "--prune", "--no-expand"])
        .ends(0, &["1 pruned"]);
    assert_eq!(
        (desk.count("documents"), desk.facts("leads")),
        (2, vec!["Zygmunt Quabbleworth > Xanthic Yachts".into()])
    );
}

#[test]
fn a_damaged_graph_is_found_and_rebuilt() {
    let desk = Desk::new();
    desk.write("a.txt", SEAT).run(&["build", "a.txt", "--no-expand"]).ok();
    for entry in fs::read_dir(desk.path("kb/graph-1")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|own| own == "sst") {
            fs::write(path, "x").unwrap();
        }
    }
    desk.run(&["check"]).ends(1, &["damaged", "--rebuild"]);
    desk.run(&["check", "--rebuild"]).ok();
    assert_eq!(desk.facts("headquartered_in"), ["Halden Pharma > Leeds"]);
}

#[test]
fn random_changes_and_removals_agree_with_a_simple_model() {
    const TOWNS: [&str; 4] = ["Leeds", "Bergen", "Lyon", "Cork"];
    const FIRMS: [&str; 3] = ["Halden Pharma", "Tarn Shipping", "Orlan Tyres"];
    let (desk, mut state) = (Desk::new(), 7u64);
    let mut draw = |count: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % count
    };
    let (mut files, mut stored, mut removed) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    desk.write("in/weather.txt", "It rained.");
    for step in 0..12 {
        let (firm, town) = (FIRMS[draw(3)], TOWNS[draw(4)]);
        let name = format!("{firm}.txt");
        match draw(4) {
            0 if stored.remove(firm).is_some() => {
                desk.run(&["remove", &name]).ok();
                removed.push(firm);
            }
            1 if files.remove(firm).is_some() => {
                fs::remove_file(desk.path("in").join(&name)).unwrap()
            }
            _ => {
                desk.write(&format!("in/{name}"), format!("{firm} is based in {town}."));
                files.insert(firm, town);
            }
        }
        desk.run(&["build", "in", "--prune", "--no-expand"]).ok();
        stored = files
            .iter()
            .filter(|(firm, _)| !removed.contains(firm))
            .map(|(&a, &b)| (a, b))
            .collect();
        let expected: Vec<String> =
            stored.iter().map(|(firm, town)| format!("{firm} > {town}")).collect();
        assert_eq!(desk.facts("headquartered_in"), expected, "step {step}");
    }
    desk.run(&["check"]).ok();
}
