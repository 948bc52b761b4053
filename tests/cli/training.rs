use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const SCHEMA: &str =
    "[relations.sued]\nsubject = ['organisation']\nobject = ['person']\ntrained = true";
const RECIPE: &str = "layers = 1\nrank = 4\nepochs = 8\nstep_tokens = 96\nlearning_rate = 0.003\n[[data]]\npath = 'labels.jsonl'\nempty_share = 1\nhold_out_every = 7";

fn labels() -> Vec<Value> {
    let firms = [
        "Orlan Tyres",
        "Fabbri Steel",
        "Norvale Glass",
        "Kestrel Bank",
        "Arden Foods",
        "Tessel Group",
    ];
    let people = ["Anna Berg", "Paul Oster", "Kiri Vane", "Omar Said", "Lucy Hart"];
    let mut documents = Vec::new();
    for (firm, person) in firms.into_iter().flat_map(|firm| people.map(|person| (firm, person))) {
        let text = format!("{firm} sued {person} on Monday.");
        let span = |name: &str| json!({"start": text.find(name), "end": text.find(name).unwrap() + name.len()});
        documents.push(json!({"text": text, "facts": [{"relation": "sued", "subject": span(firm), "object": span(person)}]}));
        documents
            .push(json!({"text": format!("{firm} thanked {person} for the work."), "facts": []}));
    }
    documents
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("schema.toml", SCHEMA)
        .write("recipe.toml", RECIPE)
        .write_lines("labels.jsonl", &labels());
    desk
}

fn train(desk: &Desk, more: &[&str]) -> Run {
    desk.run(&[&["train", "recipe.toml", "--schema", "schema.toml", "--out"], more].concat())
}

#[test]
fn a_resumed_run_gives_the_same_model_and_it_has_learnt() {
    let desk = desk();
    train(&desk, &["whole"]).ends(0, &["Held out"]);
    train(&desk, &["parts", "--stop-after", "9"]).ends(0, &["Stopped after step 9"]);
    train(&desk, &["parts"]).ends(0, &["Resuming after step 9"]);
    let parameters = |folder: &str| fs::read(desk.path(folder).join("model.safetensors")).unwrap();
    assert!(parameters("whole") == parameters("parts"));

    desk.write(
        "a.txt",
        "Marlow Steel sued Peter Lund on Friday. Marlow Steel thanked Ada Roe for the work.",
    );
    desk.run(&["build", "a.txt", "--schema", "schema.toml", "--model", "whole"]).ok();
    assert_eq!(desk.facts("sued"), ["Marlow Steel > Peter Lund"]);
    desk.run(&["expand"]).ok();
    desk.run(&["build", "a.txt", "--model", &repository("models/news")])
        .ends(1, &["cannot be mixed"]);
}

#[test]
fn mistakes_in_a_recipe_or_its_labels_are_placed() {
    let desk = desk();
    let fact = |end| json!({"text": "A sued B.", "facts": [{"relation": "seud", "subject": {"start": 0, "end": 1}, "object": {"start": 7, "end": end}}]});
    train(desk.write_lines("labels.jsonl", &[fact(8), fact(99)]), &["m"])
        .ends(1, &["labels.jsonl: line 2", "from 7 to 99"]);
    train(desk.write_lines("labels.jsonl", &[fact(8)]), &["m"])
        .ends(1, &["labels.jsonl", "\"seud\" is not in the schema"]);
    train(desk.write("recipe.toml", "epoch = 3"), &["m"])
        .ends(1, &["recipe.toml", "line 1", "epoch"]);
    train(desk.write("recipe.toml", "rank = 0\n[[data]]"), &["m"]).ends(1, &["a rank from 1"]);
}
