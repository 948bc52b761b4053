//! Finds the organisation or the country where a title is held.

use super::gap::{Word, between};
use crate::{Mention, MentionType};

/// Titles that are held in a place. Before any other, a country is the person's nationality.
const OFFICES: &str = "minister president secretary chancellor premier governor mayor senator \
    congressman congresswoman representative ambassador envoy king queen emperor prince treasurer \
    attorney justice speaker leader ruler commissioner councillor spokesman spokeswoman mp";

/// The position of the mention that the words around `title` give as its place. `holder` is the
/// position of the person.
pub(super) fn written(
    text: &str,
    mentions: &[Mention],
    title: usize,
    holder: usize,
) -> Option<usize> {
    let name = text[mentions[title].span].to_lowercase();
    let is_office =
        name.split([' ', '-']).any(|word| Word::Plain(word.trim_end_matches('s')).is(OFFICES));
    let is_body = |at: usize| match mentions.get(at).and_then(|mention| mention.kind) {
        Some(MentionType::Place | MentionType::Nationality) => is_office,
        kind => matches!(kind, Some(MentionType::Organisation | MentionType::Other)),
    };
    let gap = |a: usize, b: usize| {
        between(text, mentions, mentions[a].span.end, mentions.get(b)?.span.start)
    };
    let follows = |from: usize| {
        // "Chairman and chief executive of Tarn" holds both titles there.
        let body = (from + 1..from + 4)
            .find(|&at| mentions.get(at).is_none_or(|own| own.kind != Some(MentionType::Title)))?;
        let mut words = gap(from, body)?;
        words.retain(|word| !word.is("the and") && !word.is_title());
        (matches!(words[..], [word] if word.is("of at for with")) && is_body(body)).then_some(body)
    };
    let precedes = || {
        let body = (title.saturating_sub(3)..title)
            .rfind(|&at| mentions[at].kind != Some(MentionType::Title))?;
        let modifies = |word: &Word| {
            word.is("'s ’s ' ’ former then ex- then- new acting interim outgoing current first senior and") || word.is_title()
        };
        let words = gap(body, title)?;
        (words.iter().all(modifies)
            && !words.first().is_some_and(|word| word.is("and"))
            && is_body(body))
        .then_some(body)
    };
    let after_name = || gap(title, holder).filter(Vec::is_empty).and_then(|_| follows(holder));
    follows(title).or_else(precedes).or_else(after_name)
}

/// Whether a mention is a title that heads no country: a French chief executive does not lead France.
pub(super) fn is_in_business(text: &str, mentions: &[Mention], at: usize) -> bool {
    let title = mentions.get(at).filter(|own| own.kind == Some(MentionType::Title));
    title.is_some_and(|own| {
        text[own.span]
            .split(' ')
            .any(|word| Word::Plain(word).is("executive ceo manager director boss"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mention::marked;

    #[test]
    fn a_title_is_held_where_the_words_beside_it_say() {
        for (sentence, expected) in [
            ("[norp:Kenyan] [title:Finance Minister] [per:Mwangi] visited [loc:Peru].", "Kenyan"),
            ("[per:Roe] is [loc:Norway]'s former [title:minister of defence].", "Norway"),
            (
                "[per:Roe] is [title:chair] and [title:chief executive] of the [org:Tarn Group].",
                "Tarn Group",
            ),
            ("[title:Governor] [per:Roe] of [loc:Ohio] spoke.", "Ohio"),
            ("The [loc:US] [title:ambassador] to [loc:France], [per:Roe], spoke.", "US"),
            ("[norp:French] [title:chief executive] [per:Roe] spoke.", ""),
            ("[norp:French] [title:actor] [per:Roe] spoke.", ""),
            ("In [loc:Peru], [title:President] [per:Roe] spoke.", ""),
            ("[org:Tarn] and [title:Mayor] [per:Roe] agreed.", ""),
        ] {
            let (text, mentions) = marked(sentence);
            let first = |kind| mentions.iter().position(|own| own.kind == Some(kind)).unwrap();
            let found =
                written(&text, &mentions, first(MentionType::Title), first(MentionType::Person));
            assert_eq!(
                found.map_or("", |at| &text.as_str()[mentions[at].span]),
                expected,
                "{sentence}"
            );
        }
    }
}
