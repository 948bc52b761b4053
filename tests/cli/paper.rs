use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const THINGS: [&str; 8] = ["storm", "fire", "crate", "leak", "barrel", "noise", "engine", "parcel"];

/// SemEval's layout, with Windows line ends as it is published.
fn semeval(pairs: impl Iterator<Item = (usize, usize)>) -> String {
    let kinds = [
        ("caused the", "Cause-Effect(e1,e2)"),
        ("was triggered by a", "Cause-Effect(e2,e1)"),
        ("was hidden inside the", "Content-Container(e1,e2)"),
        ("is older than any", "Other"),
    ];
    let item = |at, (a, b): (usize, usize), (words, label): (&str, &str)| {
        let (a, b) = (THINGS[a], THINGS[b]);
        format!("{at}\t\"The <e1>{a}</e1> {words} <e2>{b}</e2>.\"\r\n{label}\r\nComment:\r\n\r\n")
    };
    let all = pairs.flat_map(|pair| kinds.map(|kind| (pair, kind)));
    all.enumerate().map(|(at, (pair, kind))| item(at, pair, kind)).collect()
}

fn desk(settings: &str) -> Desk {
    let desk = Desk::new();
    let recipe = format!(
        "layers = 2\nrank = 4\nstep_tokens = 120\nlearning_rate = 0.002\n{settings}\n\
         [[data]]\npath = 'train.txt'\nformat = 'semeval'\nempty_share = 1\nhold_out = 13"
    );
    desk.write("train.txt", semeval((0..24).map(|at| (at % 8, (at + 1 + at / 8) % 8))))
        .write("test.txt", semeval((0..4).map(|at| (at, at + 4))))
        .write("schema.toml", "[relations.cause_effect]\ntrained = true\n[relations.content_container]\ntrained = true")
        .write("recipe.toml", recipe);
    desk
}

fn run(desk: &Desk, words: &str) -> Run {
    desk.run(&format!("{words} --schema schema.toml").split(' ').collect::<Vec<_>>())
}

fn runs(run: Run) -> Vec<Value> {
    run.ok().records()[0]["runs"].as_array().unwrap().clone()
}

#[test]
fn every_method_learns_in_every_variant_and_serves_build_and_extract() {
    let desk = desk("epochs = 4");
    let methods = ["one-pass", "spanbert", "luke", "ptr", "knowprompt"];
    for method in methods {
        run(&desk, &format!("train recipe.toml --method {method} --out {method}"))
            .ends(0, &["Held out"]);
    }
    let eval = "eval test.txt --format semeval --recipe recipe.toml";
    let all = runs(run(&desk, &format!("{eval} --json --model {}", methods.join(" --model "))));
    assert_eq!(all.len(), 15);
    for (own, variant) in all.iter().zip(["original", "co w/o neg", "co"].into_iter().cycle()) {
        assert_eq!(
            (&own["variant"], &own["metrics"]["micro"]["facts"]),
            (&json!(variant), &json!(12))
        );
        assert!(own["metrics"]["micro"]["f1"].as_f64().unwrap() > 80.0, "{own}");
    }

    fs::rename(desk.path("ptr"), desk.path("<b>")).unwrap();
    let tables =
        run(&desk, &format!("{eval} --model <b> --printed equations,vectors --html a.html"))
            .ok()
            .out;
    for words in ["Contrastive classes", "cause_effect:reverse", "macro F1", "co, as printed"] {
        assert!(tables.contains(words), "{tables}");
    }
    let page = fs::read_to_string(desk.path("a.html")).unwrap();
    assert_eq!(
        (page.matches("class=confusion").count(), page.matches("<polyline").count()),
        (2, 4)
    );
    assert!(page.contains("&lt;b>") && !page.contains("<b>"));

    let mentions = json!([{"start": 4, "end": 9}, {"start": 29, "end": 33}]);
    desk.write_lines(
        "a.jsonl",
        &[json!({"text": "The flood was triggered by a leak.", "mentions": mentions})],
    );
    assert_eq!(
        run(&desk, "extract a.jsonl --model luke").ok().facts("cause_effect"),
        ["leak > flood"]
    );
    run(&desk, "build a.jsonl --model knowprompt").ok();
    assert_eq!(desk.facts("cause_effect"), ["leak > flood"]);
}

#[test]
fn seeds_grow_without_the_other_labels_and_a_stopped_round_resumes() {
    let desk = desk("method = 'luke'\nseeds = 3\nepochs = 15\nrounds = [0.5]");
    run(&desk, "train recipe.toml --out whole").ends(0, &["Before round 1"]);
    let stopped =
        run(&desk, "train recipe.toml --out parts --stop-after 25").ends(0, &["Before round 1"]);
    stopped.ends(0, &["Stopped after step 25"]);
    run(&desk, "train recipe.toml --out parts").ends(0, &["Resuming after step 25"]);
    let parameters = |folder: &str| fs::read(desk.path(folder).join("model.safetensors")).unwrap();
    assert!(parameters("whole") == parameters("parts"));
    let scored = runs(run(&desk, "eval test.txt --format semeval --model whole --json"));
    assert!(scored[0]["metrics"]["micro"]["f1"].as_f64().unwrap() > 80.0, "{scored:?}");
}

#[test]
fn tacred_is_read_with_either_patch_and_its_model_reads_pairs_both_ways() {
    let people = ["Berg", "Oster", "Vane", "Said", "Hart", "Lund"];
    let item = |at: usize| {
        let (words, relation) = [("employs", "per:employee_of"), ("sued", "no_relation")][at % 2];
        json!({"id": format!("s{at}"), "relation": relation, "token": ["Orlan", "-LRB-", "UK", "-RRB-", words, people[at % 6], "."],
            "subj_start": 5, "subj_end": 5, "subj_type": "PERSON", "obj_start": 0, "obj_end": 0, "obj_type": "ORGANIZATION"})
    };
    let desk = Desk::new();
    desk.write("train.json", json!((0..24).map(item).collect::<Vec<_>>()).to_string())
        .write("tacrev.json", json!([{"id": "s1", "relation": "per:title"}]).to_string())
        .write("retacred.json", json!({"s0": "per:identity", "s2": "per:employee_of"}).to_string())
        .write("other.json", json!({"t0": "per:identity"}).to_string())
        .write("recipe.toml", "method = 'spanbert'\nlayers = 2\nrank = 4\nstep_tokens = 60\nlearning_rate = 0.004\n[[data]]\npath = 'train.json'\nformat = 'tacred'");
    let (tacred, retacred) =
        (repository("schemas/tacred.toml"), repository("schemas/retacred.toml"));
    desk.run(&["train", "recipe.toml", "--out", "m", "--schema", &tacred]).ok();
    let eval = |schema: &str, more: &[&str]| {
        desk.run(
            &[
                &[
                    "eval",
                    "train.json",
                    "--format",
                    "TACRED",
                    "--model",
                    "m",
                    "--json",
                    "--schema",
                    schema,
                ],
                more,
            ]
            .concat(),
        )
    };
    let micro = |run| runs(run)[0]["metrics"]["micro"].clone();
    assert_eq!(
        micro(eval(&tacred, &[])),
        json!({"precision": 100.0, "recall": 100.0, "f1": 100.0, "facts": 12})
    );
    assert_eq!(micro(eval(&tacred, &["--patch", "tacrev.json"]))["facts"], 13);
    assert_eq!(micro(eval(&retacred, &["--patch", "retacred.json"]))["recall"], 50.0);
    eval(&tacred, &["--patch", "retacred.json"])
        .ends(1, &["\"per:identity\" is not in the schema"]);
    eval(&tacred, &["--patch", "other.json"]).ends(1, &["other.json", "another split"]);

    desk.write("one.toml", "[relations.per_employee_of]\nsubject = ['person']\ntrained = true");
    let found = desk.pipe(
        &["extract", "-", "--model", "m", "--schema", "one.toml"],
        "Orlan Tyres employs Ada Roe.",
    );
    assert_eq!(found.ok().facts("per_employee_of"), ["Ada Roe > Orlan Tyres"]);
}

#[test]
fn the_built_in_model_is_scored_on_each_format() {
    let words = ["Ada", "Roe", "lives", "in", "Leeds", "."];
    let span = |start, end| json!({"start": start, "end": end});
    let desk = Desk::new();
    let entity = |kind, start, end| json!([{"type": kind, "pos": [start, end], "sent_id": 0}]);
    let conll = |kind: &str| json!([{"tokens": words, "tags": ["B-Peop", "L-Peop", "O", "O", kind, "O"], "relations": [{"type": "Lives_In", "head": 0, "tail": 1}]}]);
    for (format, data, f1) in [
        (
            "facts",
            json!({"text": "Ada Roe lives in Leeds.", "facts": [{"relation": "lives_in", "subject": span(0, 7), "object": span(17, 22)}]}),
            100.0,
        ),
        ("conll04", conll("U-Loc"), 100.0),
        ("conll04", conll("U-Org"), 0.0),
        (
            "docred",
            json!([{"sents": [words], "vertexSet": [entity("PER", 0, 2), entity("LOC", 4, 5)], "labels": [{"r": "lives_in", "h": 0, "t": 1, "evidence": [0]}]}]),
            100.0,
        ),
        (
            "fewrel",
            json!({"lives_in": [{"tokens": words, "h": ["", "", [[0, 1]]], "t": ["", "", [[4]]]}]}),
            100.0,
        ),
        (
            "core",
            json!([{"context": words, "relation": "lives_in", "invert_relation": 1, "e1_start": 4, "e1_end": 4, "e2_start": 0, "e2_end": 1}]),
            100.0,
        ),
    ] {
        let run = desk
            .write("test", data.to_string())
            .run(&["eval", "test", "--format", format, "--json"]);
        assert_eq!(runs(run)[0]["metrics"]["micro"]["f1"], f1, "{format}");
    }
    desk.write("test", "1\t\"A <e1>b</e1> c <e2>d</e2>.\"\n2\t\"e\"");
    desk.run(&["eval", "test", "--format", "semeval"]).ends(1, &["test: line 1", "TEST_FILE_FULL"]);
    desk.run(&["eval", "test", "--format", "sem"]).ends(2, &["semeval"]);
}

#[test]
fn the_shipped_schemas_and_recipes_are_valid() {
    for (name, relations) in
        [("semeval", 9), ("tacred", 41), ("retacred", 39), ("conll04", 5), ("core", 11)]
    {
        let schema = factloom::read_schema(repository(&format!("schemas/{name}.toml")).as_ref());
        assert_eq!(schema.unwrap().relations.len(), relations);
    }
    for entry in fs::read_dir(repository("recipes")).unwrap() {
        assert!(
            !factloom::train::Recipe::read(&entry.unwrap().path(), None).unwrap().data.is_empty()
        );
    }
}
