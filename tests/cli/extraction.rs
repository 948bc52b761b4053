use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_record_cites_its_sentence_with_offsets_in_code_points() {
    let text = "😀 Żaneta Kowal was born in Łódź. She is the chief executive of Halden Pharma.";
    let document = json!({"id": 7, "text": text, "title": "T", "date": "4 January 2019", "url": "https://example.org/a"});
    let records = Desk::new().pipe(&["extract", "-"], &document.to_string()).ok().records();
    let mut record = records.into_iter().find(|record| record["relation"] == "leads").unwrap();
    assert!(record["confidence"].take().as_f64().unwrap() > 0.5);
    let expected = json!({
        "doc": "7", "relation": "leads", "confidence": null, "status": "asserted",
        "subject": {"name": "Żaneta Kowal", "text": "She", "start": 33, "end": 36, "type": "person"},
        "object": {"name": "Halden Pharma", "text": "Halden Pharma", "start": 63, "end": 76, "type": "organisation"},
        "sentence": "She is the chief executive of Halden Pharma.",
        "title": "T", "date": "2019-01-04", "url": "https://example.org/a",
    });
    assert_eq!(record, expected);
}

#[test]
fn a_symmetric_fact_comes_once_and_an_implied_one_not_at_all() {
    let run = Desk::new()
        .pipe(&["extract", "-"], &format!("Paul Oster is married to Kiri Vane. {LEADER}"))
        .ok();
    assert_eq!(run.facts("spouse"), ["Paul Oster > Kiri Vane"]);
    assert_eq!(run.facts("leads"), ["Ingrid Solheim > Tarn Shipping"]);
    assert_eq!(run.facts("works_for"), [""; 0]);
}

#[test]
fn given_mentions_replace_the_taggers() {
    let mentions = json!([{"start": 0, "end": 6}, {"start": 26, "end": 31, "type": "LOC"}]);
    let document = json!({"text": format!("{SEAT} {LEADER}"), "mentions": mentions});
    let run = Desk::new().pipe(&["extract", "-"], &document.to_string()).ok();
    assert_eq!(run.facts("headquartered_in"), ["Halden > Leeds"]);
    assert_eq!(run.records().len(), 1);
}

#[test]
fn files_as_editors_save_them_give_the_same_facts() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let line = json!({"Text": LEADER}).to_string();
    let desk = Desk::new();
    desk.write("in/plain.txt", LEADER)
        .write("in/deep/marked.TXT", format!("\u{feff}\r\n{LEADER}\r\n"))
        .write("in/wide.txt", utf16(LEADER))
        .write("in/wrapped.txt", LEADER.replace("of Tarn ", "of Tarn\r\n"))
        .write("in/spaced.jsonl", format!("\u{feff}\r\n{line}\r\n\r\n"))
        .write("in/wide.jsonl", utf16(&line))
        .write("in/no-extension", &line)
        .write("in/.hidden.txt", LEADER);
    assert_eq!(
        desk.run(&["extract", "in"]).ok().facts("leads"),
        ["Ingrid Solheim > Tarn Shipping"; 7]
    );
}

#[test]
fn loose_accents_and_colour_codes_change_no_name() {
    let desk = Desk::new();
    for name in ["Renée Roe", "Rene\u{301}e Roe", "\u{1b}[32mRenée\u{1b}[0m Roe"] {
        let text = LEADER.replace("Ingrid Solheim", name);
        assert_eq!(
            desk.pipe(&["extract", "-"], &text).ok().facts("leads"),
            ["Renée Roe > Tarn Shipping"]
        );
    }
}

#[test]
fn int8_finds_what_f32_finds() {
    let facts = |extra: &[&str]| {
        let records =
            Desk::new().run(&[&["extract", &repository("data")], extra].concat()).ok().records();
        let key =
            |r: &Value| json!([r["doc"], r["relation"], r["subject"], r["object"], r["status"]]);
        records.iter().map(key).collect::<Vec<_>>()
    };
    let (fast, exact) = (facts(&[]), facts(&["--f32"]));
    let shared = fast.iter().filter(|fact| exact.contains(fact)).count();
    assert!(
        shared > 150 && shared * 100 >= 96 * fast.len().max(exact.len()),
        "{shared} of {}",
        exact.len()
    );
}

#[test]
fn the_number_of_threads_changes_no_result() {
    let desk = Desk::new();
    let with = |threads| {
        Run::of(
            desk.command(&["extract", &repository("data")]).env("RAYON_NUM_THREADS", threads),
            "",
        )
        .ok()
        .out
    };
    assert_eq!(with("1"), with("5"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    for arguments in [
        &["extract", &repository("data")][..],
        &["facts", "--format", "csv"],
        &["query", "DESCRIBE ?s { ?s ?p ?o }"],
    ] {
        let mut child = Desk::sample().command(arguments).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8(output.stderr).unwrap()),
            (Some(0), String::new())
        );
    }
}

#[test]
fn a_description_stands_for_what_it_was_in_apposition_to() {
    let text = "Orlan Tyres has sued Polarjet, a Nordic airline. The airline is based in Bergen.";
    let run = Desk::new().pipe(&["extract", "-"], text).ok();
    assert_eq!(run.facts("headquartered_in"), ["Polarjet > Bergen"]);
}

#[test]
fn the_parts_of_a_document_inform_each_other() {
    let text = "Bank of America said nothing. British Airways (BA) has cut its fares. BA chief executive Sean Doyle spoke. \
        Pieter Vollen will become chief executive of Tarn Shipping next year. Kiri Vane, who was born on 3 May, died on 2 June.";
    let run = Desk::new()
        .pipe(&["extract", "-"], &json!({"text": text, "date": "2019-07-10"}).to_string())
        .ok();
    assert_eq!(
        run.facts("leads"),
        ["Pieter Vollen > Tarn Shipping (planned)", "Sean Doyle > British Airways"]
    );
    assert_eq!(
        [run.facts("born_on"), run.facts("died_on")],
        [["Kiri Vane > 3 May"], ["Kiri Vane > 2019-06-02"]]
    );
}
