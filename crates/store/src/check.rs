//! Verifies both stores against each other and against the manifest.

use std::collections::HashMap;

use crate::error::{REBUILD, Result, damaged};
use crate::manifest::Counts;
use crate::{Snapshot, StoredDocument};

impl Snapshot {
    /// Reads every row and every quad.
    pub fn check(&self) -> Result<()> {
        let Some(tables) = self.tables()? else { return Ok(()) };
        let (mut mentions, mut sound) = (HashMap::new(), true);
        tables.scan_documents(None, |rows| {
            for StoredDocument { number, document, annotations } in rows {
                let spans =
                    annotations.mentions.iter().map(|own| own.span).chain(annotations.sentences);
                sound &= { spans }.all(|span| document.text.get(span.range()).is_some());
                sound &= mentions.insert(number, annotations.mentions.len() as u32).is_none();
            }
        })?;
        let mut pairs = 0;
        tables.scan_pairs(None, |rows| {
            pairs += rows.len();
            sound &= rows.iter().all(|row| {
                let last = row.pair.subject.mention.max(row.pair.object.mention);
                mentions.get(&row.document).is_some_and(|&count| last < count)
                    && row.pair.vector.0.iter().all(|x| x.is_finite())
            });
        })?;
        if !sound {
            return Err(damaged("its pairs and mentions do not fit its documents"));
        }
        let (documents, exemplars) = (mentions.len(), tables.exemplars()?.len());
        tables.register()?;
        tables.stamps()?;
        tables.log()?;
        let advice = |problem: String| damaged(format!("{problem}; {REBUILD}"));
        let mut read = Vec::new();
        tables.scan_findings(|rows| read.extend(rows.iter().map(|own| own.document)))?;
        if read.len() != documents || !read.iter().all(|own| mentions.contains_key(own)) {
            return Err(advice("its findings do not fit its documents".into()));
        }
        let (entities, facts) =
            self.graph()?.verify().map_err(|error| advice(error.to_string()))?;
        let found = Counts { documents, pairs, entities, facts, exemplars };
        if found != self.counts() {
            return Err(advice(format!("it holds {found:?}, and should hold {:?}", self.counts())));
        }
        Ok(())
    }
}
