//! Turns a document's predictions into evidence records.

use crate::{
    Annotations, Argument, Document, Evidence, MentionType, Offsets, Participant, Prediction,
    Schema, names, resolution,
};

/// The relation whose subject is another name for its object.
pub const ALIAS_OF: &str = "alias_of";

/// A document with its mentions resolved.
pub struct Reading<'a> {
    document: &'a Document,
    annotations: Annotations,
    names: Vec<Option<String>>,
    offsets: Offsets,
}

impl<'a> Reading<'a> {
    /// A mention with no clear type takes the one that its relation among `predictions` demands.
    pub fn new(
        document: &'a Document,
        mut annotations: Annotations,
        predictions: &[Prediction],
        schema: &Schema,
    ) -> Reading<'a> {
        for prediction in predictions {
            let relation = &schema.relations[prediction.relation];
            for (end, allowed) in
                [(prediction.subject, &relation.subject), (prediction.object, &relation.object)]
            {
                let kind = &mut annotations.mentions[end.mention as usize].kind;
                let clear: Vec<MentionType> =
                    allowed.iter().copied().filter(|&kind| kind != MentionType::Other).collect();
                if let (
                    None | Some(MentionType::Other),
                    &[only] | &[only, MentionType::Nationality],
                ) = (*kind, &clear[..])
                {
                    *kind = Some(only);
                }
            }
        }
        let names = resolution::resolve(document, &annotations);
        Reading { document, annotations, names, offsets: Offsets::new(&document.text) }
    }

    /// The record for each prediction that [`Self::record`] has one for.
    pub fn evidence(
        document: &Document,
        annotations: Annotations,
        predictions: &[Prediction],
        schema: &Schema,
    ) -> Vec<Evidence> {
        let reading = Reading::new(document, annotations, predictions, schema);
        predictions.iter().filter_map(|prediction| reading.record(prediction, schema)).collect()
    }

    /// `None` if a pronoun has no person, or if both ends are one entity.
    pub fn record(&self, prediction: &Prediction, schema: &Schema) -> Option<Evidence> {
        let (document, relation) = (self.document, &schema.relations[prediction.relation].name);
        let (mut subject, object) =
            (self.participant(prediction.subject)?, self.participant(prediction.object)?);
        if relation == ALIAS_OF {
            subject.name =
                names::Anaphor::of(&subject.text).is_none().then(|| subject.text.clone())?;
        }
        let span = self.annotations.mentions[prediction.subject.mention as usize].span;
        (names::key(&subject.name) != names::key(&object.name)).then(|| Evidence {
            doc: document.id.clone(),
            relation: relation.clone(),
            subject,
            object,
            confidence: (prediction.confidence * 1000.0).round() / 1000.0,
            status: prediction.status,
            sentence: document.text.as_str()
                [self.annotations.sentences[self.annotations.sentence_of(span)]]
            .into(),
            title: document.title.clone(),
            date: document.date,
            url: document.url.clone(),
        })
    }

    /// The name of a mention's entity.
    pub fn name(&self, end: Argument) -> Option<&str> {
        self.names[end.mention as usize].as_deref()
    }

    fn participant(&self, end: Argument) -> Option<Participant> {
        let mention = self.annotations.mentions[end.mention as usize];
        let chars = self.offsets.chars(mention.span);
        Some(Participant {
            name: self.name(end)?.into(),
            text: self.document.text.as_str()[mention.span].into(),
            start: chars.start,
            end: chars.end,
            kind: mention.kind.unwrap_or(MentionType::Other),
        })
    }
}
