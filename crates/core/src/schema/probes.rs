//! The paper's Hearst probes: sentences made for a seed that is only a pair of names.

use super::{Example, Relation};

/// `{0}` states the relation of the seed, and `{1}` states it of another pair. The first six are
/// analogous and the others contrastive.
const PATTERNS: [&str; 12] = [
    "Just as {0}, {1}.",
    "{0}, and likewise {1}.",
    "{0}, in the same way that {1}.",
    "Much as {1}, so {0}.",
    "{1}, and similarly {0}.",
    "There are many such cases: for example, {0}, and {1}.",
    "{0}, whereas {1}.",
    "While {0}, {1}.",
    "{0}, but {1}.",
    "{1}; by contrast, {0}.",
    "Although {1}, {0}.",
    "{1}. On the other hand, {0}.",
];

impl Relation {
    /// The twelve probes of one of its seeds.
    pub fn probes(&self, seed: usize) -> Vec<Example> {
        let names = |at: usize| {
            let (subject, object) = &self.seeds[at % self.seeds.len()];
            [subject.as_str(), object.as_str()]
        };
        let beside = if self.seeds.len() > 1 { names(seed + 1) } else { ["one", "another"] };
        self.probes_of(names(seed), beside)
    }

    /// Twelve sentences that state the relation of both pairs, with the first pair marked.
    pub fn probes_of(&self, [subject, object]: [&str; 2], beside: [&str; 2]) -> Vec<Example> {
        let wording = self.wording();
        let other = beside.join(&format!(" {wording} "));
        let probe = |pattern: &&str| {
            let (before, after) = pattern.split_once("{0}")?;
            let [before, after] = [before, after].map(|part| part.replace("{1}", &other));
            format!("{before}<e1>{subject}</e1> {wording} <e2>{object}</e2>{after}").try_into().ok()
        };
        PATTERNS.iter().filter_map(probe).collect()
    }

    /// Its description, or else its name.
    pub fn wording(&self) -> String {
        self.description.clone().unwrap_or_else(|| self.name.replace(['_', '-'], " "))
    }
}

#[cfg(test)]
mod tests {
    use crate::Schema;

    #[test]
    fn each_probe_marks_the_seed() {
        let schema = Schema::parse(
            "[relations.competes_with]\nseeds = [['Tarn', 'Brill'], ['Orlan', 'Fabbri']]",
        )
        .unwrap();
        let probes = schema.relations[0].probes(1);
        assert_eq!(probes.len(), 12);
        assert_eq!(probes[6].text, "Orlan competes with Fabbri, whereas Tarn competes with Brill.");
        assert!(
            probes
                .iter()
                .all(|probe| [probe.subject, probe.object].map(|span| &probe.text.as_str()[span])
                    == ["Orlan", "Fabbri"])
        );
    }
}
