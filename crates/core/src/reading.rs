//! Turns a document's predictions into evidence records.

use std::collections::HashMap;

use crate::{
    Annotations, Argument, Date, Document, Evidence, Mention, MentionType, Offsets, Participant,
    Prediction, Schema, Status, names, resolution,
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
                let Mention { span, kind } = &mut annotations.mentions[end.mention as usize];
                let country = || {
                    names::country(&document.text.as_str()[*span])
                        .is_some_and(|country| !country.adjective)
                };
                if *kind == Some(MentionType::Organisation)
                    && allowed.contains(&MentionType::Place)
                    && country()
                {
                    *kind = Some(MentionType::Place);
                }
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
        let aliases = predictions
            .iter()
            .filter(|prediction| schema.relations[prediction.relation].name == ALIAS_OF);
        let aliases: Vec<_> = aliases
            .map(|alias| (alias.subject.mention as usize, alias.object.mention as usize))
            .collect();
        let names = resolution::resolve(document, &annotations, &aliases);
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
        let titles = predictions.iter().filter(|title| {
            title.object.kind == Some(MentionType::Title) && title.status != Status::Asserted
        });
        let mut lapsed: HashMap<u32, Vec<&Prediction>> = HashMap::new();
        titles.for_each(|title| lapsed.entry(title.subject.mention).or_default().push(title));
        // A post that is former or planned is so both as a title and as a tie to where it is held.
        let agreed = |post: &Prediction| {
            let mut titles = lapsed.get(&post.subject.mention).into_iter().flatten();
            let title = titles.find(|title| {
                post.status == Status::Asserted && reading.is_held_at(title.object, post.object)
            });
            Prediction { status: title.map_or(post.status, |title| title.status), ..*post }
        };
        predictions
            .iter()
            .filter_map(|prediction| reading.record(&agreed(prediction), schema))
            .collect()
    }

    /// Whether the text reads "president of the Union".
    fn is_held_at(&self, title: Argument, body: Argument) -> bool {
        let [title, body] =
            [title, body].map(|end| self.annotations.mentions[end.mention as usize].span);
        let between =
            self.document.text.get(title.end as usize..body.start as usize).unwrap_or_default();
        let mut words = between.split_whitespace().filter(|&word| word != "the");
        matches!((words.next(), words.next()), (Some("of" | "at" | "for"), None))
    }

    /// `None` if a pronoun has no person, or if both ends are one entity.
    pub fn record(&self, prediction: &Prediction, schema: &Schema) -> Option<Evidence> {
        let (document, relation) = (self.document, &schema.relations[prediction.relation].name);
        let (mut subject, mut object) =
            (self.participant(prediction.subject)?, self.participant(prediction.object)?);
        if schema.relations[prediction.relation].long_ago
            && object.kind == MentionType::Date
            && Date::lacks_year(&object.text)
        {
            object.name = object.text.clone();
        }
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

    /// The name of each mention's entity.
    pub fn names(&self) -> &[Option<String>] {
        &self.names
    }

    fn participant(&self, end: Argument) -> Option<Participant> {
        let mention = self.annotations.mentions[end.mention as usize];
        let chars = self.offsets.chars(mention.span);
        Some(Participant {
            name: self.names[end.mention as usize].clone()?,
            text: self.document.text.as_str()[mention.span].into(),
            start: chars.start,
            end: chars.end,
            kind: mention.kind.unwrap_or(MentionType::Other),
        })
    }
}
