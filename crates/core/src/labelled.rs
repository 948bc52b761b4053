//! A labelled sentence, and how predictions are judged against it.

use crate::metrics::Outcome;
use crate::{
    Argument, Class, Classifier, Document, Encoded, Example, Mention, Prediction, Schema, Span,
    Status,
};

/// The precision-recall curve goes down to this logit.
const FAINTEST: f32 = -3.0;

#[derive(Clone, Debug, Default)]
pub struct Labelled {
    pub text: String,
    /// The two mentions to classify, in data sets that ask about one pair. In the others, the
    /// mentions have to be found.
    pub pair: Option<[Mention; 2]>,
    /// It asks only what the first of them is to the second, as TACRED does.
    pub one_way: bool,
    pub facts: Vec<Gold>,
    /// The relations that it is labelled in full for; all, if `None`.
    pub judged: Option<Vec<usize>>,
}

/// A labelled fact. Where its mentions have types, a prediction must have the same.
#[derive(Clone, Copy, Debug)]
pub struct Gold {
    pub relation: usize,
    pub subject: Mention,
    pub object: Mention,
    pub status: Status,
    /// If not, it is neither right nor wrong to find it.
    pub sure: bool,
}

impl Labelled {
    pub fn document(&self) -> Document {
        let given = self.pair.and_then(|[a, b]| Example::new(&self.text, a, b).ok());
        given.map_or_else(
            || Document { text: self.text.clone(), ..Document::default() },
            |own| own.document(),
        )
    }

    /// The pair that it asks about, with the answer.
    pub fn question(&self, schema: &Schema) -> Option<(Example, Class)> {
        let [first, second] = self.pair?;
        let class = self.facts.first().map_or(Class::NoRelation, |fact| {
            if fact.subject.span == first.span || schema.relations[fact.relation].symmetric {
                Class::Relation(fact.relation)
            } else {
                Class::Reverse(fact.relation)
            }
        });
        Some((Example::new(&self.text, first, second).ok()?, class))
    }

    /// An outcome for each fact, and for each prediction that matches none. `encoded` is what a
    /// model made of [`Self::document`].
    pub fn judge(
        &self,
        encoded: &Encoded,
        classifier: &Classifier,
        schema: &Schema,
    ) -> Vec<Outcome> {
        let (Encoded { annotations, pairs }, threshold) = (encoded, classifier.threshold());
        let mut predictions: Vec<Prediction> = classifier
            .classify_above(pairs, FAINTEST, self.one_way)
            .into_iter()
            .map(|(_, own)| own)
            .collect();
        predictions
            .retain(|own| self.judged.as_ref().is_none_or(|all| all.contains(&own.relation)));
        // Data that comes as words may leave a sentence's full stop on its last one.
        let bare = |span: Span| (span.start, self.text.as_str()[span].trim_end_matches('.').len());
        let is = |end: Argument, gold: Mention| {
            let found = annotations.mentions[end.mention as usize];
            bare(found.span) == bare(gold.span)
                && gold.kind.is_none_or(|kind| found.kind == Some(kind))
        };
        let joins = |own: &Prediction, gold: &Gold| {
            (is(own.subject, gold.subject) && is(own.object, gold.object))
                || (schema.relations[own.relation].symmetric
                    && is(own.subject, gold.object)
                    && is(own.object, gold.subject))
        };
        let outcome = |gold: Class, own: Option<Prediction>| Outcome {
            gold,
            best: own.map_or(Class::NoRelation, |own| Class::Relation(own.relation)),
            confidence: own.map_or(0.0, |own| own.confidence),
            said: own.is_some_and(|own| own.confidence >= threshold),
        };
        let mut take = |wanted: &dyn Fn(&Prediction) -> bool| {
            predictions.iter().position(wanted).map(|at| predictions.swap_remove(at))
        };
        let matched: Vec<_> = (self.facts.iter())
            .map(|gold| (gold, take(&|own| own.relation == gold.relation && joins(own, gold))))
            .collect();
        let mut outcomes = Vec::new();
        for (gold, own) in matched.into_iter().filter(|(gold, _)| gold.sure) {
            let own = own.or_else(|| take(&|own| own.confidence >= threshold && joins(own, gold)));
            outcomes.push(outcome(Class::Relation(gold.relation), own));
        }
        outcomes.extend(predictions.into_iter().map(|own| outcome(Class::NoRelation, Some(own))));
        outcomes
    }
}
