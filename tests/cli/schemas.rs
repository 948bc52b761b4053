use serde_json::Value;

use crate::support::*;

fn exemplars(desk: &Desk) -> Vec<Value> {
    desk.run(&["exemplars", "list", "--format", "jsonl"]).ok().records()
}

fn expanded(desk: &Desk) -> Vec<Value> {
    exemplars(desk).into_iter().filter(|record| record["origin"] == "expanded").collect()
}

#[test]
fn build_expands_and_lists_negative_sets() {
    let all = exemplars(Desk::sample());
    let has = |class: &str, origin: &str| {
        all.iter().any(|record| record["relation"] == class && record["origin"] == origin)
    };
    assert!(
        has("leads", "seed")
            && has("leads", "expanded")
            && has("leads:reverse", "expanded")
            && has("no_relation", "seed")
    );
    assert!(!has("spouse:reverse", "seed"));
    let leaders = Desk::sample()
        .run(&["exemplars", "list", "--relation", "leads", "--format", "jsonl"])
        .ok()
        .records();
    for record in leaders {
        assert_eq!(
            (&record["relation"], &record["subject"]["type"]),
            (&"leads".into(), &"person".into())
        );
        assert_eq!(record["round"] == 0, record["origin"] == "seed");
    }
}

#[test]
fn expansion_is_the_same_in_one_step_or_in_several() {
    let desk = Desk::new();
    desk.run(&["build", &repository("data"), "--no-expand"]).ok();
    assert_eq!(expanded(&desk).len(), 0);
    desk.run(&["expand", "--rounds", "1"]).ends(0, &["leads: "]);
    assert!(expanded(&desk).iter().all(|record| record["round"] == 1));
    desk.run(&["expand", "--rounds", "3"]).ok();
    assert_eq!(expanded(&desk), expanded(Desk::sample()));
    desk.run(&["expand", "--from-seeds", "--rounds", "0"]).ok();
    assert_eq!(expanded(&desk).len(), 0);
}

#[test]
fn a_new_schema_applies_to_stored_text_and_is_kept() {
    let schema = r#"
        base = "https://example.org/id/"
        [relations.seat]
        subject = ["organisation"]
        object = ["place"]
        examples = ["<e1>Orlan Tyres</e1> is based in <e2>Ghent</e2>.", "The <e2>Turin</e2>-based <e1>Fabbri Steel</e1> grew."]
        [relations.started_by]
        seeds = [["brekke marine", "Olav Brekke"], ["Skylark Air", "Ivo Markham"], ["Nobody Ltd", "No One"]]
    "#;
    let desk = Desk::new();
    desk.run(&["build", &repository("data")]).ok();
    desk.write("own.toml", schema)
        .run(&["build", "--schema", "own.toml"])
        .ends(0, &["no sentence names both \"Nobody Ltd\""]);
    assert!(desk.facts("started_by").contains(&"Ostrey Holdings > Walter Ostrey".into()));
    assert!(desk.ask("<https://example.org/id/organisation/tarn-shipping> rel:seat <https://example.org/id/place/bergen>"));
    assert_eq!(desk.facts("leads").len(), 0);

    desk.write("a.txt", "Norvale Glass is based in Porto.").run(&["build", "a.txt"]).ok();
    assert!(desk.facts("seat").contains(&"Norvale Glass > Porto".into()));
}
