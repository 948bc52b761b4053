//! GraphML: a node for each entity and date, and an edge for each fact.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::{FACT_COLUMNS, Records, cells, fit_for_xml};

const NODE_COLUMNS: [(&str, &str); 3] =
    [("label", "string"), ("type", "string"), ("aliases", "string")];

pub(super) fn write(records: &Records, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    for (holder, columns) in [("node", &NODE_COLUMNS[..]), ("edge", &FACT_COLUMNS)] {
        for (name, kind) in columns {
            writeln!(
                out,
                r#"<key id="{name}" for="{holder}" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
    }
    writeln!(out, r#"<graph edgedefault="directed">"#)?;
    for node in records.nodes() {
        let values = [node.label.into(), node.kind.into(), node.aliases.join(" | ")];
        writeln!(out, r#"<node id="{}">{}</node>"#, text(&node.id), data(&NODE_COLUMNS, &values))?;
    }
    for (ends, fact) in records.edges() {
        let ([from, to], id) = (ends.map(|end| text(&end)), text(&fact.iri));
        writeln!(
            out,
            r#"<edge id="{id}" source="{from}" target="{to}">{}</edge>"#,
            data(&FACT_COLUMNS, &cells(fact))
        )?;
    }
    writeln!(out, "</graph>\n</graphml>")
}

fn data(columns: &[(&str, &str)], values: &[String]) -> String {
    let given = columns.iter().zip(values).filter(|(_, value)| !value.is_empty());
    given
        .map(|((name, _), value)| format!(r#"<data key="{name}">{}</data>"#, text(value)))
        .collect()
}

fn text(words: &str) -> String {
    escape(fit_for_xml(words)).into()
}
