//! One stored document, with all that was found in it.

use std::collections::BTreeMap;

use factloom_core::{
    CharSpan, Date, Document, DocumentNumber, Evidence, MentionType, Offsets, Origin,
};
use factloom_store::StoredDocument;
use serde::Serialize;
use serde_json::Value;

use super::View;
use crate::derive;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Article {
    pub document: DocumentNumber,
    pub id: String,
    pub title: Option<String>,
    pub date: Option<Date>,
    pub url: Option<String>,
    pub metadata: BTreeMap<String, Value>,
    pub text: String,
    pub sentences: Vec<CharSpan>,
    pub mentions: Vec<Marked>,
    pub evidence: Vec<Evidence>,
}

/// A mention, in code points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Marked {
    #[serde(flatten)]
    pub span: CharSpan,
    #[serde(rename = "type")]
    pub kind: MentionType,
}

impl View {
    pub fn article(&self, number: DocumentNumber) -> Result<Option<Article>> {
        let tables = self.tables()?;
        let Some(StoredDocument { document, annotations, .. }) = tables.documents(&[number])?.pop()
        else {
            return Ok(None);
        };
        let mut evidence =
            tables.findings(&[number])?.pop().map(|own| own.evidence).unwrap_or_default();
        for own in tables
            .exemplars()?
            .iter()
            .filter(|own| own.record.origin == Origin::Reviewed && own.document == Some(number))
        {
            derive::obey(&mut evidence, &own.record, self.schema());
        }
        let Document { id, title, date, url, metadata, text, .. } = document;
        let offsets = Offsets::new(&text);
        let sentences = annotations.sentences.iter().map(|&span| offsets.chars(span)).collect();
        let mentions = annotations.mentions.iter().map(|own| Marked {
            span: offsets.chars(own.span),
            kind: own.kind.unwrap_or_default(),
        });
        Ok(Some(Article {
            document: number,
            id,
            title,
            date,
            url,
            metadata,
            sentences,
            mentions: mentions.collect(),
            text,
            evidence,
        }))
    }
}
