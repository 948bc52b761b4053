//! Explanations, for reading.

use std::io::{self, Write};

use factloom::{Evidence, Explanation};

use super::terminal::printable;

const SHOWN: usize = 5;

pub fn write(explanations: &[Explanation], out: &mut impl Write) -> io::Result<()> {
    for Explanation { evidence, score, nearest, contrastive } in explanations.iter().take(SHOWN) {
        let verdict = match score.confidence {
            0.0 => "ruled out by its types, its direction, a review or a better relation".into(),
            low if low < score.threshold => {
                format!("not a fact: confidence {low:.3}, and {:.3} is needed", score.threshold)
            }
            high => format!("{}, with confidence {high:.2}", score.status),
        };
        writeln!(out, "{}", cited(evidence))?;
        writeln!(
            out,
            "  {verdict}\n  logit {:.2} = head {:.2} + exemplars {:.2}",
            score.logit, score.head, score.exemplars
        )?;
        for (cosine, exemplar) in nearest {
            writeln!(
                out,
                "  cosine {cosine:.2} with {} {}",
                exemplar.id,
                cited(&exemplar.evidence)
            )?;
        }
        if let Some((class, likeness)) = contrastive {
            writeln!(out, "  closest other class: {class}, at {likeness:.2}")?;
        }
        writeln!(out)?;
    }
    if explanations.len() > SHOWN {
        writeln!(out, "{} more sentences; --json prints them all.", explanations.len() - SHOWN)?;
    }
    Ok(())
}

fn cited(Evidence { doc, subject, object, sentence, .. }: &Evidence) -> String {
    printable(&format!("({doc}: {} → {}) {sentence}", subject.text, object.text))
}
