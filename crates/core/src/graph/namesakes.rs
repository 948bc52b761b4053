//! Tells apart places that have one name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::names;

/// Which places lie in which, by their keys.
#[derive(Default)]
pub(super) struct Geography(HashMap<String, BTreeSet<String>>);

impl Geography {
    /// A chain of places is seldom longer, and a wrong fact can make a circle.
    const DEPTH: usize = 5;

    pub fn add(&mut self, inner: &str, outer: &str) {
        self.0.entry(inner.into()).or_default().insert(outer.into());
    }

    /// The place and all that it is known to lie in.
    fn around<'a>(&'a self, place: &'a str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::from([place]);
        for _ in 0..Self::DEPTH {
            let stated =
                found.iter().filter_map(|&own| self.0.get(own)).flatten().map(String::as_str);
            let more: Vec<&str> =
                stated.chain(found.iter().filter_map(|own| names::country_of(own))).collect();
            found.extend(more);
        }
        found
    }

    /// Whether what is in `inner` may be in `outer` too. A place of which nothing is known
    /// may be in any country or region.
    fn may_lie_in(&self, inner: &str, outer: &str) -> bool {
        const CONTINENTS: [&str; 9] = [
            "africa",
            "asia",
            "europe",
            "north-america",
            "south-america",
            "middle-east",
            "pacific",
            "caribbean",
            "earth",
        ];
        let (around, is_country) = (self.around(inner), |key: &str| names::country(key).is_some());
        let is_region = |key: &str| is_country(key) || names::country_of(key).is_some();
        // "Upper Bavaria" and "Maule Region" are in what they name, but West Virginia is not.
        let has = |whole: &str, part: &str| format!("-{whole}-").contains(&format!("-{part}-"));
        around.contains(outer)
            || (!is_region(inner) && has(inner, outer))
            || (CONTINENTS.iter().any(|own| has(outer, own)) && !is_country(outer))
            || (is_region(outer) && !around.into_iter().any(is_region))
    }

    pub fn agree(&self, one: &str, other: &str) -> bool {
        self.may_lie_in(one, other) || self.may_lie_in(other, one)
    }
}

/// The different things that one name stands for, each known by its most exact context.
pub(super) struct Namesakes<'a> {
    geography: &'a Geography,
    exact: Vec<&'a str>,
    /// The one that a bare name means: the only one, or one with most of the mentions.
    usual: Option<&'a str>,
}

impl<'a> Namesakes<'a> {
    /// Comparing more contexts would take quadratic time, and they could not be one place anyway.
    const MOST_COMPARED: usize = 64;

    /// `contexts` come with how often each one occurs.
    pub fn new(
        contexts: impl Iterator<Item = (&'a str, usize)>,
        geography: &'a Geography,
    ) -> Namesakes<'a> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        contexts.for_each(|(context, count)| *counts.entry(context).or_default() += count);
        let wider = |own: &str, other: &str| {
            geography.may_lie_in(other, own) && (!geography.may_lie_in(own, other) || other < own)
        };
        let compared = || counts.keys().take(Self::MOST_COMPARED);
        let exact =
            compared().copied().filter(|own| !compared().any(|other| wider(own, other))).collect();
        let mut namesakes = Namesakes { geography, exact, usual: None };
        let mut mentions: BTreeMap<&str, usize> = BTreeMap::new();
        for (own, count) in
            counts.iter().filter_map(|(context, count)| Some((namesakes.only(context)?, count)))
        {
            *mentions.entry(own).or_default() += count;
        }
        let all: usize = mentions.values().sum();
        namesakes.usual =
            mentions.into_iter().find(|(_, own)| 4 * own >= 3 * all).map(|(own, _)| own);
        namesakes
    }

    fn only(&self, context: &str) -> Option<&'a str> {
        let mut fitting = self.exact.iter().filter(|own| self.geography.may_lie_in(own, context));
        let first = fitting.next().filter(|_| fitting.next().is_none());
        self.exact.iter().find(|&&own| own == context).or(first).copied()
    }

    /// What sets a mention in this context apart from the usual bearer of the name.
    pub fn of(&self, context: Option<&str>) -> Option<String> {
        let context = context?;
        let usual = self.usual.filter(|own| self.geography.may_lie_in(own, context));
        // One that fits several says no more than a bare name, where that is no town's.
        let own = self.only(context).or(usual).or(self.usual.map(|_| context))?;
        (Some(own) != self.usual).then(|| own.into())
    }
}
