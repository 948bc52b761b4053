//! Turns a document's predictions into evidence records.

mod gap;
mod period;
mod post;

use std::collections::HashMap;

use crate::{
    Annotations, Date, Document, Evidence, Mention, MentionType, Offsets, Participant, Prediction,
    Schema, Status, names, resolution,
};

/// The relation whose subject is another name for its object.
pub const ALIAS_OF: &str = "alias_of";
/// The relations that say where a person holds a title.
const POSTS: [&str; 2] = ["leads", "works_for"];

/// A document with its mentions resolved.
pub struct Reading<'a> {
    document: &'a Document,
    annotations: Annotations,
    names: Vec<Option<String>>,
    sureness: Vec<f32>,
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
        let (names, sureness) = resolution::resolve(document, &annotations, &aliases);
        Reading { document, annotations, names, sureness, offsets: Offsets::new(&document.text) }
    }

    /// The record for each prediction that [`Self::record`] has one for.
    pub fn evidence(
        document: &Document,
        annotations: Annotations,
        predictions: &[Prediction],
        schema: &Schema,
    ) -> Vec<Evidence> {
        let reading = Reading::new(document, annotations, predictions, schema);
        let mut of_subject: HashMap<u32, Vec<&Prediction>> = HashMap::new();
        predictions
            .iter()
            .for_each(|own| of_subject.entry(own.subject.mention).or_default().push(own));
        let record =
            |own: &Prediction| reading.in_context(own, &of_subject[&own.subject.mention], schema);
        predictions.iter().filter_map(record).collect()
    }

    /// The record with all that its sentence adds. `others` has every prediction for its subject.
    fn in_context(
        &self,
        own: &Prediction,
        others: &[&Prediction],
        schema: &Schema,
    ) -> Option<Evidence> {
        let mut record = self.record(own, schema)?;
        let (text, mentions) = (self.document.text.as_str(), &self.annotations.mentions[..]);
        // Only what a person has accepted is certain, and its status is theirs.
        let guessed = own.confidence < 1.0;
        if guessed
            && !schema.relations[own.relation].trained
            && !record.status.is_signalled_in(&record.sentence)
        {
            record.status = Status::Asserted;
        }
        self.settle_post(&mut record, own, others, schema)?;
        let ends = [own.subject, own.object].map(|end| mentions[end.mention as usize].span);
        let (span, written) =
            (self.annotations.sentences[self.annotations.sentence_of(ends[0])], self.document.date);
        let sentence = period::Sentence { text, mentions, span, written };
        if guessed && sentence.denies(ends) {
            record.status = Status::Negated;
        }
        if !schema.relations[own.relation].permanent && record.object.kind != MentionType::Date {
            [record.start, record.end] = sentence.period(ends, record.status);
            if record.status == Status::Asserted
                && written.zip(record.end).is_some_and(|(now, end)| now.is_after(end))
            {
                record.status = Status::Former;
            }
        }
        Some(record)
    }

    /// Ties a title to where it is held, and a post to its title's status. `None` for a
    /// nationality that only looks like a post.
    fn settle_post(
        &self,
        record: &mut Evidence,
        own: &Prediction,
        others: &[&Prediction],
        schema: &Schema,
    ) -> Option<()> {
        let (text, mentions) = (self.document.text.as_str(), &self.annotations.mentions[..]);
        let titles = || others.iter().filter(|other| other.object.kind == Some(MentionType::Title));
        let beside = |title: &Prediction| {
            post::written(
                text,
                mentions,
                title.object.mention as usize,
                title.subject.mention as usize,
            )
            .map(|at| at as u32)
        };
        let is_post =
            |other: &Prediction| POSTS.contains(&schema.relations[other.relation].name.as_str());
        if own.object.kind == Some(MentionType::Title) {
            let posts: Vec<u32> = others
                .iter()
                .filter(|other| is_post(other))
                .map(|other| other.object.mention)
                .collect();
            let only = posts.first().copied().filter(|_| posts.len() == 1 && titles().count() == 1);
            // In "Labour MP", the party is not where the title is held.
            let is_party = |at: &u32| {
                !posts.contains(at)
                    && others.iter().any(|other| {
                        other.object.mention == *at
                            && other.object.kind != Some(MentionType::Place)
                            && schema.relations[other.relation].name == "member_of_party"
                    })
            };
            record.at =
                beside(own).filter(|at| !is_party(at)).or(only).and_then(|at| self.participant(at));
        } else if is_post(own)
            && own.object.kind == Some(MentionType::Nationality)
            && post::is_in_business(text, mentions, own.object.mention as usize + 1)
        {
            return None;
        } else if is_post(own) && own.status == Status::Asserted {
            // A post that is former or planned is so both as a title and as a tie to where it is held.
            let held_there = || titles().filter(|title| beside(title) == Some(own.object.mention));
            if held_there().all(|title| title.status != Status::Asserted) {
                record.status = held_there().next().map_or(own.status, |title| title.status);
            }
        }
        Some(())
    }

    /// `None` if a pronoun has no person, or if both ends are one entity.
    pub fn record(&self, prediction: &Prediction, schema: &Schema) -> Option<Evidence> {
        let (document, relation) = (self.document, &schema.relations[prediction.relation].name);
        let (mut subject, mut object) = (
            self.participant(prediction.subject.mention)?,
            self.participant(prediction.object.mention)?,
        );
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
        let sureness =
            [prediction.subject, prediction.object].map(|end| self.sureness[end.mention as usize]);
        let confidence = prediction.confidence * sureness[0] * sureness[1];
        let span = self.annotations.mentions[prediction.subject.mention as usize].span;
        (names::key(&subject.name) != names::key(&object.name)).then(|| Evidence {
            doc: document.id.clone(),
            relation: relation.clone(),
            subject,
            object,
            confidence: (confidence * 1000.0).round() / 1000.0,
            status: prediction.status,
            sentence: document.text.as_str()
                [self.annotations.sentences[self.annotations.sentence_of(span)]]
            .into(),
            title: document.title.clone(),
            date: document.date,
            url: document.url.clone(),
            ..Evidence::default()
        })
    }

    /// The name of each mention's entity.
    pub fn names(&self) -> &[Option<String>] {
        &self.names
    }

    fn participant(&self, at: u32) -> Option<Participant> {
        let mention = self.annotations.mentions[at as usize];
        let chars = self.offsets.chars(mention.span);
        Some(Participant {
            name: self.names[at as usize].clone()?,
            text: self.document.text.as_str()[mention.span].into(),
            start: chars.start,
            end: chars.end,
            kind: mention.kind.unwrap_or(MentionType::Other),
        })
    }
}
