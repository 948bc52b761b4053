use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn the_same_key_again_is_an_update() {
    let desk = Desk::new();
    desk.write_lines(
        "a.jsonl",
        &[json!({"id": "1", "text": LEADER}), json!({"id": "2", "text": SEAT})],
    );
    desk.run(&["build", "a.jsonl"]).ends(0, &["2 added"]);
    let manifest = fs::read(desk.path("kb/factloom.json")).unwrap();
    desk.run(&["build", "./a.jsonl"]).ends(0, &["2 unchanged"]);
    assert_eq!(fs::read(desk.path("kb/factloom.json")).unwrap(), manifest);

    desk.write_lines("a.jsonl", &[json!({"id": "2", "text": SEAT.replace("Leeds", "York")})]);
    desk.run(&["build", "a.jsonl"]).ends(0, &["1 updated"]);
    assert_eq!(desk.facts("headquartered_in"), ["Halden Pharma > York"]);
    assert_eq!(desk.facts("leads").len(), 1);
    assert!(!desk.ask(r#"?e rdfs:label "Leeds""#));
}

#[test]
fn one_id_in_two_files_is_two_documents_unless_the_url_is_the_same() {
    let desk = Desk::new();
    desk.write_lines("a.jsonl", &[json!({"id": "1", "text": LEADER, "url": "u"})])
        .write_lines("b.jsonl", &[json!({"id": "1", "text": SEAT})]);
    desk.run(&["build", "a.jsonl", "b.jsonl"]).ends(0, &["2 added"]);
    desk.write_lines("c.jsonl", &[json!({"id": "1", "text": "It rained.", "url": "u"})]);
    desk.run(&["build", "c.jsonl"]).ends(0, &["1 updated"]);
    assert_eq!((desk.count("documents"), desk.facts("leads").len()), (2, 0));
}

#[test]
fn moving_a_file_duplicates_nothing() {
    let desk = Desk::new();
    desk.write("in/a.txt", SEAT).run(&["build", "in"]).ok();
    fs::rename(desk.path("in/a.txt"), desk.path("in/b.txt")).unwrap();
    desk.run(&["build", "in"]).ok();
    desk.write("in/b.txt", SEAT.replace("Leeds", "York")).run(&["build", "in"]).ok();
    assert_eq!(desk.facts("headquartered_in"), ["Halden Pharma > York"]);
    assert!(desk.ask(r#"?d dct:identifier "b.txt""#));
}

#[test]
fn ids_that_shift_lose_no_text() {
    let desk = Desk::new();
    desk.write_lines(
        "a.jsonl",
        &[json!({"id": "1", "text": LEADER}), json!({"id": "2", "text": SEAT})],
    )
    .run(&["build", "a.jsonl"])
    .ok();
    desk.write_lines(
        "a.jsonl",
        &[json!({"id": "1", "text": SEAT}), json!({"id": "2", "text": LEADER})],
    )
    .run(&["build", "a.jsonl"])
    .ok();
    assert_eq!(
        (desk.count("documents"), desk.facts("leads").len(), desk.facts("headquartered_in").len()),
        (2, 1, 1)
    );
}

#[test]
fn what_is_left_out_is_reported_and_is_no_failure() {
    let desk = Desk::new();
    let french = "Le gouvernement a annoncé lundi que les nouvelles règles seraient appliquées dans toutes les écoles du pays.";
    desk.write("a.txt", SEAT).write("b.txt", SEAT).write("c.txt", " \n").write("d.txt", french);
    let reasons = [
        "b.txt: left out, as it is a duplicate",
        "c.txt: left out, as it is empty",
        "d.txt: left out, as it is not in English",
    ];
    desk.run(&["build", "."]).ends(0, &reasons);
    // The knowledge base now lies in the folder that is read.
    desk.run(&["build", "."]).ends(0, &["1 unchanged", "3 left out"]);
    assert_eq!(desk.count("documents"), 1);
}

#[test]
fn an_id_alone_replaces_only_a_text_that_is_much_the_same() {
    let desk = Desk::new();
    let pipe = |text: &str| desk.pipe(&["build", "-"], &json!({"id": 1, "text": text}).to_string());
    pipe(LEADER).ok();
    pipe(SEAT).ends(0, &["1 added"]);
    pipe(&SEAT.replace("Leeds", "York")).ends(0, &["1 updated"]);

    desk.write_lines("a.jsonl", &[json!({"id": "x", "text": "Norvale Glass is based in Ghent."})])
        .run(&["build", "a.jsonl"])
        .ok();
    fs::remove_file(desk.path("a.jsonl")).unwrap();
    desk.write_lines("b.jsonl", &[json!({"id": "x", "text": "Norvale Glass is based in Lille."})])
        .run(&["build", "b.jsonl"])
        .ok();
    assert_eq!(desk.facts("headquartered_in"), ["Halden Pharma > York", "Norvale Glass > Lille"]);
    assert_eq!(desk.facts("leads").len(), 1);
}

#[test]
fn an_older_version_from_another_file_replaces_nothing() {
    let version = |date, town| {
        [json!({"id": "1", "url": "u", "date": date, "text": SEAT.replace("Leeds", town)})]
    };
    let desk = Desk::new();
    desk.write_lines("a.jsonl", &version("2020", "York"))
        .write_lines("z.jsonl", &version("2019", "Hull"));
    desk.run(&["build", "."]).ends(0, &["a later version"]);
    assert_eq!(desk.facts("headquartered_in"), ["Halden Pharma > York"]);
}

#[test]
fn rival_versions_settle_and_all_stay_out_once_one_is_removed() {
    let version = |town| json!({"id": "1", "url": "u", "text": SEAT.replace("Leeds", town)});
    let copy = |outlet| json!({"text": LEADER, "outlet": outlet});
    let desk = Desk::new();
    desk.write_lines("b.jsonl", &[version("Hull"), copy("Post"), copy("Echo")])
        .run(&["build", "."])
        .ends(0, &["2 added", "duplicate"]);
    desk.write_lines("a.jsonl", &[version("York")]).run(&["build", "."]).ends(0, &["1 updated"]);
    for _ in 0..2 {
        desk.run(&["build", "."]).ends(0, &["Input: 2 unchanged, 2 left out."]);
    }
    assert_eq!(desk.facts("headquartered_in"), ["Halden Pharma > York"]);
    desk.run(&["remove", "1"]).ok();
    desk.run(&["build", "."]).ok();
    assert!(desk.facts("headquartered_in").is_empty());
}

#[test]
fn a_file_is_the_same_by_any_path() {
    let desk = Desk::new();
    desk.write("news/2019/a.txt", SEAT).run(&["build", "news"]).ok();
    desk.write("news/2019/a.txt", SEAT.replace("Leeds", "York"));
    desk.run(&["build", "news/2019/a.txt"]).ends(0, &["1 updated"]);
    assert!(desk.ask(r#"?d dct:identifier "2019/a.txt""#));
}

#[test]
#[cfg(unix)]
fn pipes_of_one_name_overwrite_nothing() {
    let desk = Desk::new();
    for text in [LEADER, SEAT] {
        desk.pipe(&["build", "/dev/stdin"], &json!({"id": 1, "text": text}).to_string())
            .ends(0, &["1 added"]);
    }
    desk.run(&["remove", "1"]).ends(0, &["from 2 to 0"]);
}
