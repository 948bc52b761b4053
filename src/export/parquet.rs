//! One Parquet table, with a row for each fact and piece of its evidence.

use std::io;
use std::sync::Arc;

use factloom_core::Evidence;
use factloom_store::FactRecord;
use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArrayType, DataType, FloatType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use super::Records;

const GROUP_ROWS: usize = 100_000;

enum Column {
    Text(fn(&FactRecord, &Evidence) -> Option<String>),
    Offset(fn(&Evidence) -> u32),
    Share(fn(&FactRecord, &Evidence) -> f32),
    Flag(fn(&FactRecord, &Evidence) -> bool),
}

const COLUMNS: [(&str, Column); 27] = [
    ("fact", Column::Text(|fact, _| Some(fact.iri.clone()))),
    ("subject", Column::Text(|fact, _| Some(fact.subject.clone()))),
    ("relation", Column::Text(|fact, _| Some(fact.relation.clone()))),
    ("object", Column::Text(|fact, _| Some(fact.object.clone()))),
    ("at", Column::Text(|fact, _| fact.at.clone())),
    ("subject_iri", Column::Text(|fact, _| fact.subject_iri.clone())),
    ("object_iri", Column::Text(|fact, _| fact.object_iri.clone())),
    ("at_iri", Column::Text(|fact, _| fact.at_iri.clone())),
    ("status", Column::Text(|fact, _| Some(fact.status.to_string()))),
    ("confidence", Column::Share(|fact, _| fact.confidence)),
    ("disputed", Column::Flag(|fact, _| fact.disputed)),
    ("implied", Column::Flag(|fact, own| fact.relation != own.relation)),
    ("evidence_status", Column::Text(|_, own| Some(own.status.to_string()))),
    ("evidence_confidence", Column::Share(|_, own| own.confidence)),
    ("sentence", Column::Text(|_, own| Some(own.sentence.clone()).filter(|own| !own.is_empty()))),
    ("subject_text", Column::Text(|_, own| Some(own.subject.text.clone()))),
    ("subject_start", Column::Offset(|own| own.subject.start)),
    ("subject_end", Column::Offset(|own| own.subject.end)),
    ("object_text", Column::Text(|_, own| Some(own.object.text.clone()))),
    ("object_start", Column::Offset(|own| own.object.start)),
    ("object_end", Column::Offset(|own| own.object.end)),
    ("start", Column::Text(|_, own| own.start.map(String::from))),
    ("end", Column::Text(|_, own| own.end.map(String::from))),
    ("doc", Column::Text(|_, own| Some(own.doc.clone()))),
    ("title", Column::Text(|_, own| own.title.clone())),
    ("date", Column::Text(|_, own| own.date.map(String::from))),
    ("url", Column::Text(|_, own| own.url.clone())),
];

pub(super) fn write(records: &Records, out: &mut Vec<u8>) -> io::Result<()> {
    let field = |(name, column): &(&str, Column)| match column {
        Column::Text(_) => format!("optional binary {name} (STRING);"),
        Column::Offset(_) => format!("optional int64 {name};"),
        Column::Share(_) => format!("optional float {name};"),
        Column::Flag(_) => format!("optional boolean {name};"),
    };
    let schema = parse_message_type(&format!(
        "message facts {{ {} }}",
        COLUMNS.iter().map(field).collect::<String>()
    ))?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    let rows: Vec<_> = records
        .facts
        .iter()
        .flat_map(|fact| fact.evidence.iter().map(move |own| (fact, own)))
        .collect();
    for rows in rows.chunks(GROUP_ROWS) {
        let mut group = file.next_row_group()?;
        for (_, column) in &COLUMNS {
            let (writer, rows) =
                (group.next_column()?.expect("the schema has these columns"), rows.iter());
            match column {
                Column::Text(of) => fill::<ByteArrayType>(
                    writer,
                    rows.map(|(fact, own)| Some(of(fact, own)?.into_bytes().into())),
                ),
                Column::Offset(of) => {
                    fill::<Int64Type>(writer, rows.map(|(_, own)| Some(of(own).into())))
                }
                Column::Share(of) => {
                    fill::<FloatType>(writer, rows.map(|(fact, own)| Some(of(fact, own))))
                }
                Column::Flag(of) => {
                    fill::<BoolType>(writer, rows.map(|(fact, own)| Some(of(fact, own))))
                }
            }?;
        }
        group.close()?;
    }
    Ok(file.close().map(drop)?)
}

fn fill<T: DataType>(
    mut writer: SerializedColumnWriter,
    values: impl Iterator<Item = Option<T::T>>,
) -> io::Result<()> {
    let (present, values): (Vec<i16>, Vec<_>) =
        values.map(|value| (i16::from(value.is_some()), value)).unzip();
    writer.typed::<T>().write_batch(
        &values.into_iter().flatten().collect::<Vec<_>>(),
        Some(&present),
        None,
    )?;
    Ok(writer.close()?)
}
