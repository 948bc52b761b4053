//! The table of what is kept about entities: their IRIs, and what people decided.

use arrow::array::RecordBatch;
use factloom_core::graph::Register;

use super::columns::{self, Columns};
use super::{Name, Tables};
use crate::error::{Result, damaged};

/// A row has a handle with its IRI, or else a decision. Both are JSON.
pub(super) fn batch(register: &Register) -> RecordBatch {
    let (iris, decisions) = (register.iris.iter(), register.decisions.iter());
    let records = (iris.clone().map(|(handle, _)| serde_json::to_string(handle).ok()))
        .chain(decisions.clone().map(|decision| serde_json::to_string(decision).ok()));
    let iris = iris.map(|(_, iri)| Some(iri)).chain(decisions.map(|_| None));
    let retired =
        iris.clone().map(|iri| iri.is_some_and(|iri| register.retired.contains(iri)).into());
    columns::batch([
        ("record", columns::texts(records)),
        ("iri", columns::texts(iris)),
        ("retired", columns::positions(retired)),
    ])
}

impl Tables {
    pub fn register(&self) -> Result<Register> {
        let mut register = Register::default();
        self.scan(self.table(Name::Register).query(), |batch| {
            let columns = Columns(batch);
            let (record, iri) = (columns.texts("record")?, columns.texts("iri")?);
            let retired = columns.positions("retired")?;
            for row in 0..batch.num_rows() {
                let record = record(row).unwrap_or_default();
                match iri(row) {
                    Some(iri) => {
                        register
                            .iris
                            .insert(serde_json::from_str(record).map_err(damaged)?, iri.into());
                        register.retired.extend((retired(row) == 1).then(|| iri.into()));
                    }
                    None => register.decisions.push(serde_json::from_str(record).map_err(damaged)?),
                }
            }
            Ok(())
        })?;
        Ok(register)
    }

    pub fn replace_register(&self, register: &Register) -> Result<()> {
        self.replace(Name::Register, batch(register))
    }
}
