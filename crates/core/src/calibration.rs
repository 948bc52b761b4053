//! Confidence that means what it says.

use serde::{Deserialize, Serialize};

use crate::Class;
use crate::matrix::sigmoid;
use crate::metrics::Outcome;

/// The logit of a pair that a person has accepted.
pub(crate) const CERTAIN: f32 = 100.0;

/// Turns a logit into the share of such facts that are right (Platt 1999).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    slope: f32,
    shift: f32,
}

impl Default for Calibration {
    fn default() -> Calibration {
        Calibration { slope: 1.0, shift: 0.0 }
    }
}

impl Calibration {
    /// From the outcomes of a classifier with the default calibration. Too few leave it as it is.
    pub fn fit(outcomes: &[Outcome]) -> Calibration {
        let told = outcomes.iter().filter(|own| own.best != Class::NoRelation);
        let logit = |sure: f32| (sure / (1.0 - sure)).ln().clamp(-20.0, 20.0);
        let points: Vec<(f32, bool)> =
            told.map(|own| (logit(own.confidence), own.best == own.gold)).collect();
        let loss = |own: &Calibration| -> f32 {
            let chance = |&(logit, right): &(f32, bool)| {
                if right { own.confidence(logit) } else { 1.0 - own.confidence(logit) }
            };
            points.iter().map(|point| -chance(point).max(1e-6).ln()).sum()
        };
        let grid = (2..=30u8).flat_map(|slope| {
            (-30..=30i8).map(move |shift| Calibration {
                slope: f32::from(slope) / 20.0,
                shift: f32::from(shift) / 10.0,
            })
        });
        let best = grid.map(|own| (loss(&own), own)).min_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|_| points.len() >= 100).map(|(_, own)| own).unwrap_or_default()
    }

    pub fn confidence(self, logit: f32) -> f32 {
        if logit >= CERTAIN { 1.0 } else { sigmoid(self.slope * logit + self.shift).min(0.998) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overconfident_classifier_is_brought_to_its_precision() {
        let outcome = |at: usize| {
            let (confidence, right) =
                if at.is_multiple_of(2) { (0.99, at % 20 != 2) } else { (0.5, at % 8 == 1) };
            let gold = if right { Class::Relation(0) } else { Class::NoRelation };
            Outcome { gold, best: Class::Relation(0), confidence, said: true }
        };
        let fitted = Calibration::fit(&(0..400).map(outcome).collect::<Vec<_>>());
        assert!(
            (fitted.confidence(4.6) - 0.9).abs() < 0.02
                && (fitted.confidence(0.0) - 0.25).abs() < 0.02
        );
    }
}
