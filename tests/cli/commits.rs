use std::fs;
use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::support::*;

/// A knowledge base of `a.txt`, with two more articles beside it to add.
fn built_from_a() -> Desk {
    let desk = Desk::new();
    desk.write("a.txt", SEAT).write("b.txt", LEADER).write("c.txt", "It rained.");
    desk.run(&["build", "a.txt"]).ok();
    desk
}

#[test]
fn a_killed_build_leaves_the_last_commit_and_keeps_others_out_meanwhile() {
    let desk = built_from_a();
    let mut writer = desk.command(&["build", "-"]).spawn().unwrap();
    writeln!(writer.stdin.as_mut().unwrap(), "{}\nbroken", json!({"text": LEADER})).unwrap();
    // Its note on the broken line shows that it holds the lock.
    BufReader::new(writer.stderr.take().unwrap()).read_line(&mut String::new()).unwrap();

    desk.run(&["build", "b.txt"]).ends(1, &[&format!("process {}", writer.id())]);
    assert_eq!(desk.facts("headquartered_in").len(), 1);
    writer.kill().unwrap();
    writer.wait().unwrap();
    assert_eq!(desk.count("documents"), 1);
    desk.run(&["build", "b.txt"]).ends(0, &["1 added"]);
}

#[test]
fn rows_written_before_a_failed_commit_are_undone() {
    let desk = built_from_a();
    let exemplars = desk.run(&["exemplars", "list"]).ok().out;
    fs::create_dir(desk.path("kb/factloom.json.partial")).unwrap();
    desk.run(&["build", "b.txt"]).ends(1, &["factloom.json.partial"]);
    assert_eq!((desk.count("documents"), desk.facts("leads").len()), (1, 0));
    assert_eq!(desk.run(&["exemplars", "list"]).ok().out, exemplars);

    fs::remove_dir(desk.path("kb/factloom.json.partial")).unwrap();
    desk.run(&["build", "c.txt"]).ok();
    assert_eq!((desk.count("documents"), desk.facts("leads").len()), (2, 0));
}

#[test]
fn an_open_answer_outlives_later_commits() {
    let desk = built_from_a();
    let answer = factloom::KnowledgeBase::at(desk.path("kb"))
        .query("SELECT * { ?d a fl:Document }")
        .unwrap();
    desk.run(&["build", "b.txt"]).ok();
    assert!(desk.path("kb/graph-1").exists());
    {
        let answer = answer;
        let factloom::oxigraph::sparql::QueryResults::Solutions(rows) = answer.results else {
            panic!("not rows")
        };
        assert_eq!(rows.map(Result::unwrap).count(), 1);
    }
    desk.run(&["build", "c.txt"]).ok();
    assert!(!desk.path("kb/graph-1").exists() && !desk.path("kb/graph-2").exists());
}

#[test]
fn a_knowledge_base_can_be_moved_anywhere() {
    let (desk, odd) = (Desk::new(), "ré sumé #1 50%? [x]");
    desk.write("a.txt", SEAT).write("b.txt", LEADER).run(&["build", "a.txt"]).ok();
    fs::rename(desk.path("kb"), desk.path(odd)).unwrap();
    Run::of(desk.command(&["build", "b.txt"]).env("FACTLOOM_KB", odd), "")
        .ends(0, &["documents 2"]);
    fs::rename(desk.path(odd), desk.path("kb")).unwrap();
    desk.run(&["expand"]).ok();
    assert_eq!((desk.facts("leads").len(), desk.facts("headquartered_in").len()), (1, 1));
}

#[test]
fn a_foreign_folder_and_a_newer_format_are_refused() {
    let desk = Desk::new();
    desk.write("a.txt", SEAT)
        .write("mine/notes.txt", "keep")
        .write("new/factloom.json", r#"{"format": 99}"#);
    desk.run(&["build", "a.txt", "--kb", "mine"]).ends(1, &["mine is not a knowledge base"]);
    assert_eq!(fs::read_dir(desk.path("mine")).unwrap().count(), 1);
    desk.run(&["build", "a.txt", "--kb", "new"]).ends(1, &["format 99"]);
    for command in ["status", "facts", "expand", "build"] {
        desk.run(&[command]).ends(1, &["no knowledge base in kb"]);
    }
    assert!(!desk.path("kb").exists());
}

#[test]
fn a_crash_at_any_step_of_a_commit_leaves_a_whole_knowledge_base_that_resumes() {
    let whole = built_from_a();
    whole.run(&["build", "a.txt", "b.txt"]).ok();
    for step in ["documents", "tables", "graph", "synced", "drafted", "renamed", "tidying"] {
        let desk = built_from_a();
        let crash = |kb| {
            Run::of(
                desk.command(&["build", "a.txt", "b.txt", "--kb", kb])
                    .env("FAILPOINTS", format!("{step}=return")),
                "",
            )
        };
        crash("kb").ends(137, &[]);
        desk.run(&["check"]).ok();
        assert_eq!(
            desk.count("documents"),
            1 + u64::from(["renamed", "tidying"].contains(&step)),
            "{step}"
        );
        crash("first").ends(137, &[]);
        for kb in ["kb", "first"] {
            desk.run(&["build", "a.txt", "b.txt", "--kb", kb]).ok();
            desk.run(&["check", "--kb", kb]).ok();
            assert_eq!(desk.statements(kb), whole.statements("kb"), "{step}");
        }
    }
}

#[test]
fn a_long_build_commits_as_it_goes() {
    // Each has 16 pairs for each name, so few words make many rows.
    let list = |n: usize| {
        let names: Vec<String> = (0..40).map(|at| format!("N{n}x{at}")).collect();
        let text = names.join(" ");
        let mentions = names.iter().map(|name| {
            text.find(name).map(|start| json!({"start": start, "end": start + name.len()}))
        });
        json!({"id": n, "text": format!("{text}\n\n{}", " ".repeat(4000)), "mentions": mentions.collect::<Vec<_>>()})
    };
    let desk = Desk::new();
    desk.write_lines("a.jsonl", &(0..40).map(list).collect::<Vec<_>>());
    let build = ["build", "a.jsonl", "--no-expand", "--threads", "1"];
    Run::of(desk.command(&build).env("FAILPOINTS", "tidying=return"), "").ends(137, &[]);
    desk.run(&["check"]).ok();
    let kept = desk.count("documents");
    assert!((1..40).contains(&kept), "{kept}");
    desk.run(&build).ends(0, &[&format!("{} added, {kept} unchanged", 40 - kept)]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_explained_and_loses_nothing() {
    let desk = built_from_a();
    std::os::unix::fs::symlink("/dev/full", desk.path("kb/factloom.json.partial")).unwrap();
    desk.run(&["build", "b.txt"]).ends(1, &["the disk is full"]);
    desk.run(&["check"]).ok();
    assert_eq!(desk.count("documents"), 1);
}
