use std::fs;

use factloom::{CharSpan, KnowledgeBase, ModelChoice, Status, Verdict};

use crate::support::*;

const TEXT: &str =
    "Tarn Shipping is based in Bergen. Tarn Lines is based in Oslo. Kiri Vane visited zork.";

fn verdict(
    relation: &str,
    [subject, object]: [&str; 2],
    accept: bool,
    status: Option<Status>,
) -> Verdict {
    let span = |name: &str| {
        TEXT.find(name)
            .map(|at| CharSpan { start: at as u32, end: (at + name.len()) as u32 })
            .unwrap()
    };
    Verdict {
        document: factloom::DocumentNumber(0),
        relation: relation.into(),
        subject: span(subject),
        object: span(object),
        accept,
        status,
    }
}

/// With a rejection, a fact added on a mention that the tagger missed, and a merge.
fn curated() -> Desk {
    let desk = Desk::new();
    desk.write("in/a.txt", TEXT)
        .write("in/b.txt", "Tarn Lines was founded by Omar Said.")
        .run(&["build", "in"])
        .ok();
    let verdicts = [
        verdict("headquartered_in", ["Tarn Lines", "Oslo"], false, None),
        verdict("lives_in", ["Kiri Vane", "zork"], true, Some(Status::Former)),
    ];
    KnowledgeBase::at(desk.path("kb")).review(&verdicts, &ModelChoice::default(), &()).unwrap();
    desk.run(&["entities", "merge", "Tarn Shipping", "Tarn Lines"]).ok();
    desk.run(&["entities", "rename", "Tarn Shipping", "Tarn"]).ok();
    desk
}

#[track_caller]
fn is_curated(desk: &Desk) -> String {
    assert_eq!(desk.facts("headquartered_in"), ["Tarn > Bergen"]);
    assert_eq!(desk.facts("founded_by"), ["Tarn > Omar Said"]);
    assert_eq!(desk.facts("lives_in"), ["Kiri Vane > zork (former)"]);
    desk.run(&["check"]).ok();
    desk.run(&["entities", "list", "--format", "jsonl"]).ok().out
}

#[test]
fn what_people_decided_outlives_edits_moves_and_compaction() {
    let desk = curated();
    let entities = is_curated(&desk);
    desk.write("in/a.txt", format!("Mørk night. {TEXT}"))
        .run(&["build", "in"])
        .ends(0, &["1 updated"]);
    fs::rename(desk.path("in/a.txt"), desk.path("in/c.txt")).unwrap();
    for command in [&["build", "in", "--prune"][..], &["expand", "--from-seeds"], &["compact"]] {
        desk.run(command).ok();
    }
    assert_eq!(is_curated(&desk), entities);
    let added = desk
        .run(&["facts", "--relation", "lives_in", "--format", "jsonl"])
        .ok()
        .records()
        .remove(0);
    assert_eq!(
        (&added["doc"], &added["object"]["start"]),
        (&"c.txt".into(), &(12 + TEXT.find("zork").unwrap()).into())
    );
}

#[test]
fn a_backup_restores_all_of_it_and_overwrites_nothing() {
    let desk = curated();
    let entities = is_curated(&desk);
    desk.run(&["backup", "in/a.txt"]).ends(1, &["is no backup"]);
    desk.run(&["backup", "saved.zip"]).ok();
    desk.run(&["backup", "saved.zip"]).ok();
    desk.run(&["restore", "saved.zip"]).ends(1, &["not an empty folder"]);
    fs::remove_dir_all(desk.path("kb")).unwrap();

    let whole = fs::read(desk.path("saved.zip")).unwrap();
    desk.write("cut.zip", &whole[..whole.len() / 2])
        .run(&["restore", "cut.zip"])
        .ends(1, &["not a whole factloom backup"]);
    assert!(!desk.path("kb").exists());
    desk.run(&["restore", "saved.zip"]).ok();
    desk.write("in/d.txt", "It rained.").run(&["build", "in"]).ends(0, &["1 added, 2 unchanged"]);
    assert_eq!(is_curated(&desk), entities);
}

#[test]
fn an_upgrade_keeps_it_too_and_needs_neither_the_files_nor_the_old_model() {
    let desk = curated();
    let entities = is_curated(&desk);
    fs::remove_dir_all(desk.path("in")).unwrap();
    let mut parameters = fs::read(repository("models/news/model.safetensors")).unwrap();
    *parameters.iter_mut().nth_back(3).unwrap() ^= 1;
    desk.write("other/model.safetensors", parameters)
        .write("other/model.json", fs::read(repository("models/news/model.json")).unwrap());
    desk.run(&["expand", "--model", "other"]).ends(1, &["cannot be mixed", "factloom upgrade"]);

    let model = || desk.run(&["status", "--json"]).ok().records()[0]["model"].clone();
    let built_in = model();
    desk.run(&["upgrade", "--model", "other"]).ok();
    assert_ne!(model(), built_in);
    assert_eq!(is_curated(&desk), entities);
    fs::remove_dir_all(desk.path("other")).unwrap();
    desk.run(&["upgrade"]).ok();
    assert_eq!((model(), is_curated(&desk)), (built_in, entities));
}

#[test]
fn a_taught_relation_extracts_and_outlives_a_schema_that_lacks_it() {
    let desk = Desk::new();
    desk.write("a.txt", TEXT).run(&["build", "a.txt"]).ok();
    let (kb, model) = (KnowledgeBase::at(desk.path("kb")), ModelChoice::default());
    kb.teach(&verdict("visited", ["Kiri Vane", "zork"], true, None), false, &model, &()).unwrap();
    let document = factloom::Document { text: SEAT.into(), ..Default::default() };
    let records = kb.view().unwrap().extractor(&model).unwrap().extract(&[document]).unwrap();
    assert_eq!(records[0].relation, "headquartered_in");
    desk.run(&["build", "--schema", &repository("schemas/business.toml")]).ok();
    assert_eq!(desk.facts("visited"), ["Kiri Vane > zork"]);
}

#[test]
fn a_split_follows_its_renamed_file() {
    let desk = Desk::new();
    desk.write("in/a.txt", "Ada Roe was born in Leeds.")
        .write("in/b.txt", "Ada Roe was born in Lima.")
        .run(&["build", "in"])
        .ok();
    desk.run(&["entities", "split", "Ada Roe", "--doc", "b.txt"]).ok();
    fs::rename(desk.path("in/b.txt"), desk.path("in/c.txt")).unwrap();
    desk.run(&["build", "in"]).ok();
    assert_eq!(
        desk.run(&["entities", "list", "Ada Roe", "--format", "jsonl"]).ok().records().len(),
        2
    );
}
