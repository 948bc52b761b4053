//! The start and the end that a sentence gives a fact.
//!
//! A sentence has dates for many reasons, so one counts only where it stands right beside the
//! words that state the fact.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::gap::{Word, between};
use crate::{Date, Mention, MentionType, Span, Status};

/// What may stand between a fact's last mention and its period.
const LINKS: &str = "as a an the its of at for in 's ’s (";
const BEGINNINGS: &str = "joined joining became appointed named elected hired promoted married wed \
    acquired bought purchased took moved signed sold";
const ENDINGS: &str = "left leaving resigned retired stepped quit sacked fired dismissed ousted divorced graduated sold";

pub(super) struct Sentence<'a> {
    pub text: &'a str,
    pub mentions: &'a [Mention],
    pub span: Span,
    pub written: Option<Date>,
}

impl Sentence<'_> {
    /// The start and the end of a fact between the mentions at `ends`.
    pub fn period(&self, mut ends: [Span; 2], status: Status) -> [Option<Date>; 2] {
        static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
            let (date, year) = (Date::pattern(), "(?:1[5-9]|20)[0-9]{2}");
            let early = "(?:(?:early|late|mid)(?: |-))?";
            let pattern = format!(
                r"\b(?:(?:[Ff]rom|[Bb]etween) {early}(?<from>{date}) ?(?:to|until|till|through|and|–|-) ?{early}(?<to>{date})
                |(?<cue>(?:[Ff]rom|[Ii]n) )?(?<first>{year}) ?[–-] ?(?<last>{year}|[0-9]{{2}}(?<day>-[0-9]{{2}})?)
                |(?:[Ss]ince|[Ff]rom) {early}(?<since>{date})
                |(?:[Uu]ntil|[Tt]ill) {early}(?<until>{date})|(?:[IiOo]n {early})?(?<at>{date}))\b"
            );
            Regex::new(&pattern.replace("\n                ", "").replace(' ', r"(?:\s+)"))
                .expect("a valid pattern")
        });
        ends.sort();
        let Some(stating) = self.between(ends[0].end, ends[1].start) else { return [None; 2] };
        let near = Span {
            start: self.text.floor_char_boundary(
                (ends[0].start as usize).saturating_sub(80).max(self.span.start as usize),
            ) as u32,
            end: self
                .text
                .floor_char_boundary((ends[1].end as usize + 200).min(self.span.end as usize))
                as u32,
        };
        let mut period = [None; 2];
        for found in PERIOD.captures_iter(self.text.get(near.range()).unwrap_or_default()) {
            let own = Span::from(found.get_match().range());
            let own = Span { start: near.start + own.start, end: near.start + own.end };
            if self.is_tied(
                own,
                ends,
                &stating,
                found.name("first").is_some() && found.name("cue").is_none(),
            ) && found.name("day").is_none()
            {
                let [start, end] = self.dates(&found, &stating, status);
                period = [period[0].or(start), period[1].or(end)];
            }
        }
        match period {
            [Some(start), Some(end)] if start.is_after(end) => [None; 2],
            period => period,
        }
    }

    /// Whether the text reads "never married", of these two.
    pub fn denies(&self, mut ends: [Span; 2]) -> bool {
        ends.sort();
        let stating = self.between(ends[0].end, ends[1].start).unwrap_or_default();
        let after = self.text[ends[1].end as usize..].split_whitespace().next();
        let (joint, says) = (matches!(stating[..], [word] if word.is("and")), |words| {
            stating.iter().any(|word| word.is(words))
        });
        (joint && after == Some("never")) || (says("never") && !says(", ; but") && !says(ENDINGS))
    }

    fn between(&self, start: u32, end: u32) -> Option<Vec<Word<'_>>> {
        between(self.text, self.mentions, start, end)
    }

    fn is_tied(
        &self,
        period: Span,
        [first, last]: [Span; 2],
        stating: &[Word],
        bare: bool,
    ) -> bool {
        let all = |start, end, fits: &dyn Fn(Word) -> bool| {
            self.between(start, end).is_some_and(|words| words.into_iter().all(fits))
        };
        let links = |word: Word| {
            word.is(LINKS)
                || matches!(word, Word::Mention(kind) if kind != Some(MentionType::Person))
        };
        if period.start >= last.end {
            // In "sought Tarn chief Ada Roe since May", the period belongs to the verb before.
            let predicated = !stating.iter().all(|&word| links(word) || word.is("former then"));
            let is_person =
                |own: &Mention| own.span == last && own.kind == Some(MentionType::Person);
            let lifetime = bare && self.mentions.iter().any(is_person);
            predicated && !lifetime && all(last.end, period.start, &links)
        } else if period.start >= first.end {
            !bare
                && all(first.end, period.start, &|word| {
                    word.is(", who which has had was is been") || word.is_title()
                })
                && all(period.end, last.start, &|word| !word.is(", ; : and but"))
        } else {
            period.start == self.span.start
                && all(period.end, first.start, &|word| word.is(", the"))
                && stating.iter().any(|&word| !links(word))
                && !stating.iter().any(|word| word.is(", ; : said says"))
        }
    }

    fn dates(&self, found: &Captures, stating: &[Word], status: Status) -> [Option<Date>; 2] {
        // "June" is read as the last June, which is wrong for what is still to come.
        let date = |names: &[&str], past: bool| {
            let words = names.iter().find_map(|name| found.name(name))?.as_str();
            Date::from_mention(words, self.written.filter(|_| past))
        };
        let (begun, over) = (status != Status::Planned, status == Status::Former);
        let says = |verbs| stating.iter().any(|word| word.is(verbs));
        match date(&["at"], begun) {
            Some(day) if over && says(ENDINGS) => [None, Some(day)],
            Some(day) if says(BEGINNINGS) => [Some(day), None],
            _ => {
                let short = |last: &str| {
                    format!("{}{last}", &found["first"][..4 - last.len()]).parse().ok()
                };
                let end = found
                    .name("last")
                    .and_then(|last| short(last.as_str()))
                    .or(date(&["to", "until"], over));
                // In "from March to June 2010", the year is that of both.
                let start = match (found.name("from"), end) {
                    (Some(from), Some(end)) if Date::lacks_year(from.as_str()) => {
                        Date::from_mention(from.as_str(), Some(end))
                    }
                    _ => date(&["from", "first", "since"], begun),
                };
                [start, end]
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mention::marked;

    #[test]
    fn a_period_counts_only_beside_its_fact() {
        use Status::*;
        for (sentence, status, expected) in [
            ("[per:Roe] has led [org:Tarn] since 2015.", Asserted, "2015.."),
            ("[per:Roe], [org:Tarn]'s [title:chief] since last year, spoke.", Asserted, "2020.."),
            ("[per:Roe] ran [org:Tarn] from March to June 2010.", Former, "2010-03..2010-06"),
            (
                "[per:Roe] was at [org:Tarn] as [title:clerk] between 2001\nand 2007.",
                Former,
                "2001..2007",
            ),
            ("From 1998 to 2004, [per:Roe] chaired [org:Tarn].", Former, "1998..2004"),
            ("[per:Roe], who until May ran [org:Tarn], spoke.", Former, "..2020-05"),
            ("[per:Roe], [title:head] of [org:Tarn] (2009–2013), spoke.", Former, "2009..2013"),
            ("[per:Roe] led [org:Tarn] from 2009-13.", Asserted, "2009..2013"),
            ("[per:Roe] joined [org:Tarn] on 3 May 2011.", Asserted, "2011-05-03.."),
            ("[per:Roe] resigned from [org:Tarn] yesterday.", Former, "..2021-03-03"),
            ("[per:Roe] will stay at [org:Tarn] until June.", Asserted, ".."),
            ("[per:Roe] will join [org:Tarn] from June.", Planned, ".."),
            ("[per:Roe] spoke for [org:Tarn] on Monday.", Asserted, ".."),
            ("[per:Roe] of [org:Tarn] said that sales had risen since 2015.", Asserted, ".."),
            ("Police have sought [org:Tarn] [title:chief] [per:Roe] since 2015.", Asserted, ".."),
            ("[per:Roe], who has been ill since 2015, leads [org:Tarn].", Asserted, ".."),
            (
                "Since 2015, [per:Roe], the [title:head] of [org:Tarn], has been ill.",
                Asserted,
                "..",
            ),
            ("[org:Tarn] was led by [per:Roe] (1920–1990).", Former, ".."),
        ] {
            let (text, mentions) = marked(sentence);
            let ends: Vec<Span> = mentions
                .iter()
                .filter(|own| own.kind != Some(MentionType::Title))
                .map(|own| own.span)
                .collect();
            let own = Sentence {
                text: &text,
                mentions: &mentions,
                span: (0..text.len()).into(),
                written: "2021-03-04".parse().ok(),
            };
            let found = own
                .period([ends[0], ends[1]], status)
                .map(|date| date.map(String::from).unwrap_or_default());
            assert_eq!(found.join(".."), expected, "{sentence}");
        }
    }
}
