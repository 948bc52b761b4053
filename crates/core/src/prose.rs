//! Tells English prose from tables, code and other languages, in which the model finds only junk.

use std::collections::HashSet;
use std::sync::LazyLock;

const ENGLISH: &str =
    "the and of with that from said has have which his her were by to at is are for it be who on";
/// Words that are common in a language with the Latin alphabet, and rare in English and in names.
const FOREIGN: &str = "und ist das dem mit nicht eine einen ein sich auf für wird wurde von zu im \
    est les des une dans pour qui sur avec été sont aux ont au et \
    que los las una por con para fue es en se su \
    che è di della sono non gli nel il é não uma foi com em os ao \
    het een zijn niet voor heeft och är att som på og er av til ikke jest się nie na w z ve bir dan yang";

/// How many of the words are common in English, and how many in another language.
fn common_words(text: &str) -> (usize, usize) {
    static WORDS: LazyLock<[HashSet<&str>; 2]> =
        LazyLock::new(|| [ENGLISH, FOREIGN].map(|list| list.split(' ').collect()));
    let among =
        |list: &HashSet<&str>| text.split_whitespace().filter(|word| list.contains(word)).count();
    (among(&WORDS[0]), among(&WORDS[1]))
}

/// False only when a document's opening is plainly in another language: short texts full of
/// foreign names fool the detector, and dropping one of those would lose facts.
pub(crate) fn may_be_english(opening: &str) -> bool {
    let (english, foreign) = common_words(opening);
    if english * 20 > opening.split_whitespace().count() && english >= foreign {
        return true;
    }
    whatlang::detect(opening).is_none_or(|found| {
        found.lang() == whatlang::Lang::Eng || !(found.is_reliable() || foreign > english + 1)
    })
}

/// False for a row of a table, a line of code, or a sentence in another language.
pub fn is_prose(sentence: &str) -> bool {
    let count =
        |wanted: &[&str]| wanted.iter().map(|own| sentence.matches(own).count()).sum::<usize>();
    let (english, foreign) = common_words(sentence);
    let glued = |pair: &&[u8]| match pair {
        [b',' | b';', next] => next.is_ascii_alphabetic() || *next == b'"',
        [name, b'('] => name.is_ascii_alphabetic(),
        _ => false,
    };
    let gaps = |line: &str| {
        line.trim().split("  ").filter(|cell| !cell.trim().is_empty()).count().saturating_sub(1)
    };
    let marks = count(&["|", "{", "}", "=", "_", "\":", ");", "</", "/>", "::"])
        + sentence.as_bytes().windows(2).filter(glued).count()
        + sentence
            .lines()
            .map(|line| gaps(line) + 2 * line.trim().matches('\t').count())
            .sum::<usize>();
    let latin = sentence.chars().filter(|c| c.is_ascii_alphabetic()).count();
    let others = sentence.chars().filter(|&c| c.is_alphabetic() && c > '\u{24f}').count();
    // Prose has some of these too, but also the small words that rows and code do without.
    marks <= english.max(1) && foreign <= 2 * english + 1 && others <= latin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_code_and_other_languages_are_not_prose() {
        for text in [
            "| Ada Roe | Tarn Shipping | Bergen |",
            "Ada Roe\tchief executive\tTarn Shipping",
            "Ada Roe,Bank of Bergen,Norway",
            "Ada Roe  Tarn Shipping      Bergen",
            "let boss = Person::new(\"Ada Roe\", \"Tarn Shipping\");",
            "{\"name\": \"Ada Roe\", \"employer\": \"Tarn\"}",
            "Ada Roe ist die Chefin von Tarn Shipping in Bergen.",
            "Ada Roe est la directrice de Tarn Shipping et vit à Bergen.",
            "Ада Роу возглавляет компанию Tarn в Бергене.",
        ] {
            assert!(!is_prose(text), "{text}");
        }
        for text in [
            "Ada Roe leads Tarn Shipping.",
            "Ursula von der Leyen met Luca di Montezemolo at the Banco de los Andes.",
            "Tarn (\"the company\") is based in Bergen,Norway, and has 1,200 staff.",
            "Tarn Inc. (\"Tarn\") today announced Ada Roe as its new chief executive.",
            "OSLO | Jan Moe leads Niva Shipping.",
            "Roe, who posts as @ada_roe, works for Tarn.",
            "Roe (Ада Роу) was born in Omsk.",
        ] {
            assert!(is_prose(text), "{text}");
        }
    }

    #[test]
    fn only_plainly_foreign_text_is_not_english() {
        assert!(may_be_english("Giuseppe Della Rovere leads Banca Popolare della Valtellina."));
        assert!(!may_be_english("Die Regierung ist mit dem Plan nicht einverstanden."));
    }
}
