//! Precision, recall and F1, from what was predicted beside what is right.

use serde::Serialize;

use crate::Class;

/// One decision about one pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub gold: Class,
    /// The likeliest class other than `no_relation`, also where it fell short of the threshold.
    pub best: Class,
    pub confidence: f32,
    /// Whether `best` passed the threshold.
    pub said: bool,
}

impl Outcome {
    pub fn predicted(&self) -> Class {
        if self.said { self.best } else { Class::NoRelation }
    }
}

/// In percent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    pub precision: f32,
    pub recall: f32,
    pub f1: f32,
    /// How many facts there were to find.
    pub facts: usize,
}

impl Scores {
    fn new(right: usize, said: usize, facts: usize) -> Scores {
        let percent = |part: usize, whole: usize| 100.0 * part as f32 / whole.max(1) as f32;
        Scores {
            precision: percent(right, said),
            recall: percent(right, facts),
            f1: percent(2 * right, said + facts),
            facts,
        }
    }

    /// Over all relations. A fact in the wrong direction is wrong, and `no_relation` does not count.
    pub fn micro(outcomes: &[Outcome]) -> Scores {
        Scores::of(outcomes, |class| class != Class::NoRelation)
    }

    fn of(outcomes: &[Outcome], counts: impl Fn(Class) -> bool) -> Scores {
        let said = outcomes.iter().filter(|outcome| counts(outcome.predicted()));
        Scores::new(
            said.clone().filter(|outcome| outcome.best == outcome.gold).count(),
            said.count(),
            outcomes.iter().filter(|outcome| counts(outcome.gold)).count(),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metrics {
    pub micro: Scores,
    /// The mean F1 of the relations that occur, which is SemEval's official measure.
    pub macro_f1: f32,
    /// In the schema's order.
    pub relations: Vec<Scores>,
    /// A row for each right relation and a column for each predicted one, with `no_relation`
    /// last. One more column counts the right relation in the wrong direction.
    pub confusion: Vec<Vec<usize>>,
    /// Recall and precision as the threshold falls.
    pub curve: Vec<(f32, f32)>,
}

impl Metrics {
    pub fn new(outcomes: &[Outcome], relations: usize) -> Metrics {
        let each: Vec<Scores> = (0..relations)
            .map(|r| Scores::of(outcomes, |class| class.relation() == Some(r)))
            .collect();
        let occurring = each.iter().filter(|scores| scores.facts > 0).map(|scores| scores.f1);
        let mut confusion = vec![vec![0; relations + 2]; relations + 1];
        for outcome in outcomes {
            let [row, column] = [outcome.gold, outcome.predicted()]
                .map(|class| class.relation().unwrap_or(relations));
            let reversed = row == column && outcome.gold != outcome.predicted();
            confusion[row][if reversed { relations + 1 } else { column }] += 1;
        }
        let micro = Scores::micro(outcomes);
        Metrics {
            macro_f1: occurring.clone().sum::<f32>() / occurring.count().max(1) as f32,
            curve: curve(outcomes, micro.facts),
            relations: each,
            micro,
            confusion,
        }
    }
}

fn curve(outcomes: &[Outcome], facts: usize) -> Vec<(f32, f32)> {
    const POINTS: usize = 200;
    let mut ranked: Vec<_> = outcomes.iter().filter(|own| own.best != Class::NoRelation).collect();
    ranked.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let (mut right, mut said) = (0, 0);
    let point = |more: &[&Outcome]| {
        right += more.iter().filter(|outcome| outcome.best == outcome.gold).count();
        said += more.len();
        let scores = Scores::new(right, said, facts);
        (scores.recall, scores.precision)
    };
    ranked.chunks(ranked.len().div_ceil(POINTS).max(1)).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Class::{NoRelation, Relation, Reverse};

    #[test]
    fn direction_counts_and_no_relation_does_not() {
        let outcomes = [
            (Relation(0), Relation(0), 0.9),
            (Reverse(0), Relation(0), 0.8),
            (NoRelation, Relation(1), 0.7),
            (Relation(1), Relation(1), 0.6),
            (Relation(1), Relation(1), 0.4),
            (Relation(1), Relation(0), 0.2),
            (NoRelation, Relation(0), 0.1),
        ]
        .map(|(gold, best, confidence)| Outcome {
            gold,
            best,
            confidence,
            said: confidence > 0.5,
        });
        let metrics = Metrics::new(&outcomes, 3);
        assert_eq!((metrics.micro.precision, metrics.micro.recall), (50.0, 40.0));
        assert_eq!((metrics.relations[0].f1, metrics.relations[1].f1), (50.0, 40.0));
        assert_eq!(metrics.macro_f1, 45.0);
        assert_eq!(metrics.confusion[0], [1, 0, 0, 0, 1]);
        assert_eq!(metrics.confusion[1], [0, 1, 0, 2, 0]);
        assert_eq!(metrics.confusion[3], [0, 1, 0, 1, 0]);
        assert_eq!((metrics.curve[0], metrics.curve[4]), ((20.0, 100.0), (60.0, 60.0)));
    }
}
