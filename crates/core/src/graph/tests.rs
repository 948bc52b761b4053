use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::*;
use crate::{DocumentNumber, Evidence, Participant};

/// Each line is a document: `type:name relation type:name`, with `_` for a space in a name.
fn records(lines: &[&str]) -> Vec<Record> {
    let record = |(at, line): (u64, &&str)| {
        let words: Vec<&str> = line.split(' ').collect();
        let end = |word: &str, start| {
            let (kind, name) = word.split_once(':').unwrap();
            let name = name.replace('_', " ");
            Participant {
                text: name.clone(),
                name,
                start,
                end: start + 1,
                kind: kind.parse().unwrap(),
            }
        };
        let evidence = Evidence {
            doc: at.to_string(),
            relation: words[1].into(),
            subject: end(words[0], 0),
            object: end(words[2], 5),
            confidence: 0.8,
            status: Status::Asserted,
            sentence: words[3..].join(" "),
            ..Evidence::default()
        };
        Interner::default().record(DocumentNumber(at), &evidence)
    };
    (0..).zip(lines).map(record).collect()
}

fn graph(lines: &[&str], register: &mut Register) -> Graph {
    Graph::new(records(lines), register, &Schema::news())
}

/// The IRI of each statement's subject (0) or object (1), without its base.
fn iris(graph: &Graph, end: usize) -> Vec<&str> {
    let nodes = graph.statements.iter().map(|own| [&own.triple.subject, &own.triple.object][end]);
    nodes
        .map(|node| {
            if let Node::Entity(iri) = node {
                iri.trim_start_matches("urn:factloom:entity:")
            } else {
                ""
            }
        })
        .collect()
}

const NAMES: [&str; 14] = [
    "per:A_B works_for org:Tarn_Inc.",
    "per:C_D works_for org:TARN",
    "per:E_F works_for misc:Tarn",
    "org:NFC alias_of org:Northern_Fisheries_Council",
    "per:G_H works_for org:NFC",
    "per:A_B member_of_party norp:Republican",
    "per:C_D member_of_party org:R",
    "per:E_F leads org:Republican_Party",
    "per:A_B has_title title:Minister_of_Finance",
    "per:C_D has_title title:finance_ministers",
    "org:Brill_Ltd subsidiary_of org:Brill_AG",
    "per:Roe born_in loc:Tarn Roe was born there.",
    "per:Roe spouse per:Tarn Roe wed Tarn.",
    "per:G_H leads org:Republican_Ltd",
];

const TOWNS: [&str; 14] = [
    "loc:Hyderabad located_in loc:Telangana",
    "loc:Hyderabad located_in loc:Pakistan",
    "loc:Munich located_in loc:Bavaria",
    "loc:Munich located_in loc:Germany",
    "loc:Munich located_in loc:Upper_Bavaria",
    "loc:Springfield located_in loc:Illinois",
    "loc:Springfield located_in loc:Missouri",
    "loc:Paris located_in loc:France",
    "loc:Paris located_in loc:Texas",
    "loc:Miami located_in loc:Florida",
    "loc:Miami located_in loc:United_States",
    "loc:Bari located_in loc:Terra_di_Bari",
    "loc:Bari located_in loc:Italy",
    "loc:Bari located_in loc:Europe",
];

#[test]
fn forms_of_one_name_join() {
    let graph = graph(&NAMES, &mut Register::default());
    let mut objects = iris(&graph, 1);
    objects.dedup();
    let expected = [
        "organisation/tarn",
        "organisation/northern-fisheries-council",
        "organisation/republican-party",
        "title/minister-of-finance",
        "organisation/brill-ag",
        "place/tarn",
    ];
    assert_eq!(objects[..6], expected);
    assert_eq!(objects.last(), Some(&"organisation/republican-ltd"));
    assert_ne!(iris(&graph, 0)[11], iris(&graph, 0)[12]);
}

#[test]
fn towns_part_only_where_their_places_disagree() {
    let graph = graph(&TOWNS, &mut Register::default());
    let found: Vec<_> = iris(&graph, 0).into_iter().map(|iri| &iri[6..]).collect();
    assert_eq!(
        found,
        [
            "hyderabad~telangana",
            "hyderabad~pakistan",
            "munich",
            "munich",
            "munich",
            "springfield~illinois",
            "springfield~missouri",
            "paris~france",
            "paris~texas",
            "miami",
            "miami",
            "bari",
            "bari",
            "bari"
        ]
    );
}

#[test]
fn in_any_order_the_grouping_is_the_same_and_every_iri_keeps_resolving() {
    let all = records(&[&NAMES[..], &TOWNS].concat());
    let grouping = |graph: &Graph| {
        let mut groups: BTreeMap<&Node, BTreeSet<(DocumentNumber, bool)>> = BTreeMap::new();
        for own in &graph.statements {
            groups.entry(&own.triple.subject).or_default().insert((own.record.document, true));
            groups.entry(&own.triple.object).or_default().insert((own.record.document, false));
        }
        groups.into_values().collect::<BTreeSet<_>>()
    };
    let expected = grouping(&Graph::new(all.clone(), &mut Register::default(), &Schema::news()));
    for seed in 0..20 {
        let (mut order, mut register, mut given) =
            (all.clone(), Register::default(), BTreeSet::new());
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        for count in 1..=order.len() {
            let graph = Graph::new(order[..count].into(), &mut register, &Schema::news());
            let now: BTreeSet<String> = graph
                .entities
                .iter()
                .flat_map(|(iri, own)| own.same_as.iter().cloned().chain([iri.to_string()]))
                .collect();
            assert!(now.is_superset(&given), "seed {seed}: {:?}", given.difference(&now));
            given = now;
            assert!(count < order.len() || grouping(&graph) == expected, "seed {seed}");
        }
    }
}

#[test]
fn after_a_split_the_larger_part_keeps_the_iri_and_a_merge_undoes_it() {
    let lines = [
        "per:Ada_Roe lives_in loc:Leeds",
        "per:Ada_Roe born_in loc:Hull",
        "per:Ada_Roe lives_in loc:Oslo",
    ];
    let register = &mut Register::default();
    graph(&lines, register);
    let of = |register: &Register, iris: &[&str]| register.handles(iris.iter().copied(), "");
    register.decide(Decision::Split {
        handles: of(register, &["person/ada-roe"]),
        documents: vec!["0".into(), "1".into()],
    });
    for _ in 0..2 {
        assert_eq!(
            iris(&graph(&lines, register), 0),
            ["person/ada-roe", "person/ada-roe", "person/ada-roe~2"]
        );
    }
    register.decide(Decision::Merge(of(register, &["person/ada-roe", "person/ada-roe~2"])));
    let merged = graph(&lines, register);
    assert_eq!(iris(&merged, 0), ["person/ada-roe"; 3]);
    assert_eq!(
        merged.entities["urn:factloom:entity:person/ada-roe"].same_as,
        ["urn:factloom:entity:person/ada-roe~2"]
    );
}

#[test]
fn confidence_rises_with_independent_sources_and_not_with_copies() {
    let fact = |sentences: &[&str]| {
        let lines: Vec<String> =
            sentences.iter().map(|own| format!("per:A_B leads loc:Peru {own}")).collect();
        let graph =
            graph(&lines.iter().map(String::as_str).collect::<Vec<_>>(), &mut Register::default());
        graph
            .facts
            .into_values()
            .map(|own| (own.sources, (own.confidence * 100.0).round()))
            .collect::<Vec<_>>()
    };
    let wire = "President Roe of Peru opened the new harbour on Monday before a large crowd.";
    assert_eq!(
        fact(&[wire, &format!("LIMA (Wire) - {wire}"), &wire.replace("large", "big")]),
        [(1, 80.0)]
    );
    assert_eq!(fact(&[wire, "Peru's leader, Roe, has not commented."]), [(2, 88.0)]);
}

#[test]
fn two_values_of_a_single_relation_are_disputed_unless_they_agree() {
    let lines = [
        "per:A_B died_on date:2001",
        "per:A_B died_on date:2001-05",
        "per:C_D died_on date:2001",
        "per:C_D died_on date:2002",
        "per:E_F born_in loc:Ohio",
        "per:E_F born_in loc:United_States",
        "per:G_H born_in loc:Ohio",
        "per:G_H born_in loc:Peru",
    ];
    let disputed: Vec<bool> =
        graph(&lines, &mut Register::default()).facts.values().map(|own| own.disputed).collect();
    assert_eq!(disputed, [false, false, true, true, false, false, true, true]);
}

#[test]
fn a_fact_holds_between_what_its_evidence_says() {
    let date = |text: &str| text.parse().ok();
    let told = |status, written, start, end| Evidence {
        status,
        date: date(written),
        start: date(start),
        end: date(end),
        ..Evidence::default()
    };
    let evidence = [
        told(Status::Former, "2020", "2009", "2013"),
        told(Status::Asserted, "2016-05-01", "", ""),
        told(Status::Former, "2018-02-01", "", ""),
        told(Status::Planned, "2019", "2019", ""),
        told(Status::Asserted, "2023", "2021-06", ""),
    ];
    let held = |year: &i16| {
        held_on(date(&format!("{year}-07-01")).unwrap(), &evidence, &crate::Relation::default())
    };
    assert_eq!(
        (2005..2025).filter(held).collect::<Vec<_>>(),
        [2009, 2010, 2011, 2012, 2013, 2016, 2017, 2021, 2022, 2023, 2024]
    );
}
