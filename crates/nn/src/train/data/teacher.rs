//! Marks the mentions that a data set leaves unmarked.

use std::sync::LazyLock;

use factloom_core::{Date, Mention, MentionType, Progress, Span, Unit, names};
use regex::Regex;

use crate::backbone::Backbone;
use crate::cores;
use crate::encoder::{Batch, Encoder, Linear, Smoothing, fill};
use crate::error::{At, Result};
use crate::tagging::{add_free, decode};
use crate::tokens::{Tokeniser, Window};

/// The names and dates in each text. Without a teacher, only the dates.
pub(super) fn mentions(
    teacher: Option<&str>,
    texts: &[&str],
    progress: &dyn Progress,
) -> Result<Vec<Vec<Mention>>> {
    let mut found = match teacher {
        Some(teacher) if !texts.is_empty() => {
            tag(&Backbone::find(teacher, progress)?, texts, progress)?
        }
        _ => vec![Vec::new(); texts.len()],
    };
    for (mentions, text) in found.iter_mut().zip(texts) {
        for mention in mentions.iter_mut() {
            if names::country(&text[mention.span]).is_some_and(|country| country.adjective) {
                mention.kind = Some(MentionType::Nationality);
            }
        }
        add_free(mentions, dates(text));
    }
    Ok(found)
}

fn tag(teacher: &Backbone, texts: &[&str], progress: &dyn Progress) -> Result<Vec<Vec<Mention>>> {
    let (config, tokeniser) = (&teacher.config, Tokeniser::load(teacher)?);
    let labels: Vec<&str> = config.id2label.values().map(String::as_str).collect();
    let kind = |pair: &[&str]| {
        let name = pair[0].strip_prefix("B-")?;
        (pair.get(1)?.strip_prefix("I-")? == name).then(|| name.parse().ok())?
    };
    let kinds: Option<Vec<MentionType>> =
        labels.strip_prefix(&["O"]).and_then(|rest| rest.chunks(2).map(kind).collect());
    let kinds = kinds
        .ok_or("a teacher's labels must run O, B-PER, I-PER and so on")
        .at(&teacher.files.folder)?;
    let (weights, bias) = teacher.linear("classifier", config.hidden_size, labels.len())?;
    let classifier = Linear::f32(weights, bias);

    let mut windows: Vec<(usize, Window)> = Vec::new();
    for (at, text) in texts.iter().enumerate() {
        windows.extend(
            tokeniser.windows(text, (0..text.len()).into())?.into_iter().map(|window| (at, window)),
        );
    }
    let smoothing = Smoothing::measure(
        teacher,
        config.num_hidden_layers,
        &Batch::sample(windows.iter().map(|(_, window)| &window.ids[..])),
    )?;
    let encoder = Encoder::load(teacher, config.num_hidden_layers, None, Some(&smoothing))?;

    progress.start("Marking mentions", Some(windows.len() as u64), Unit::Items);
    let run = |windows: &&[(usize, Window)]| -> Result<Vec<(usize, Mention)>> {
        let batch = Batch::new(windows.iter().map(|(_, window)| window));
        let mut scores = classifier.apply(&encoder.forward(&batch, &mut ())?.last);
        let mut found = Vec::new();
        for ((at, window), rows) in windows.iter().zip(batch.sequences()) {
            // Such taggers are trained on the first token of each word alone.
            for (row, _) in
                (rows.start + 1..).zip(&window.tokens).filter(|(_, token)| token.continues)
            {
                scores.row_mut(row).fill(0.0);
            }
            found.extend(
                decode(texts[*at], window, &scores, rows, &kinds)
                    .into_iter()
                    .map(|mention| (*at, mention)),
            );
        }
        progress.advance(windows.len() as u64);
        Ok(found)
    };
    let mut mentions = vec![Vec::new(); texts.len()];
    for found in
        cores::map(&fill(&windows, encoder.batch_tokens(), |(_, window)| window.ids.len()), run)
    {
        found?.into_iter().for_each(|(at, mention)| mentions[at].push(mention));
    }
    Ok(mentions)
}

fn dates(text: &str) -> impl Iterator<Item = Mention> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"\b{}\b", Date::pattern())).expect("a valid pattern")
    });
    DATE.find_iter(text)
        .map(|found| Mention { span: Span::from(found.range()), kind: Some(MentionType::Date) })
}
