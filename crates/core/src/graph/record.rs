//! Evidence as a graph holds it. A commit has all of it in memory, so each text is kept once.

use std::collections::HashSet;

use arcstr::ArcStr;

use crate::{Date, DocumentNumber, Evidence, MentionType, Participant, Status};

/// An [`Evidence`] without its document's title and address.
#[derive(Clone, Debug)]
pub struct Record {
    pub document: DocumentNumber,
    pub doc: ArcStr,
    pub relation: ArcStr,
    pub subject: End,
    pub object: End,
    pub at: Option<Box<End>>,
    pub confidence: f32,
    pub status: Status,
    pub sentence: ArcStr,
    pub start: Option<Date>,
    pub end: Option<Date>,
    pub date: Option<Date>,
}

/// A [`Participant`].
#[derive(Clone, Debug)]
pub struct End {
    pub name: ArcStr,
    pub text: ArcStr,
    pub start: u32,
    pub end: u32,
    pub kind: MentionType,
}

/// Makes records that share their equal texts.
#[derive(Default)]
pub struct Interner(HashSet<ArcStr>);

impl Interner {
    pub fn record(&mut self, document: DocumentNumber, evidence: &Evidence) -> Record {
        let &Evidence { confidence, status, start, end, date, .. } = evidence;
        Record {
            document,
            doc: self.text(&evidence.doc),
            relation: self.text(&evidence.relation),
            subject: self.end(&evidence.subject),
            object: self.end(&evidence.object),
            at: evidence.at.as_ref().map(|own| self.end(own).into()),
            sentence: self.text(&evidence.sentence),
            confidence,
            status,
            start,
            end,
            date,
        }
    }

    fn end(&mut self, own: &Participant) -> End {
        let &Participant { start, end, kind, .. } = own;
        End { name: self.text(&own.name), text: self.text(&own.text), start, end, kind }
    }

    fn text(&mut self, text: &str) -> ArcStr {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let own = ArcStr::from(text);
            self.0.insert(own.clone());
            own
        })
    }
}
