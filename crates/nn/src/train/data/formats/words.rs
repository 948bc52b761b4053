//! Sentences that a data set gives as lists of words.

use std::ops::Range;

use factloom_core::Span;

/// Text that came as words, with the spaces around punctuation taken out again.
pub(super) struct Joined {
    pub text: String,
    words: Vec<Span>,
}

impl Joined {
    pub fn new(words: &[String]) -> Joined {
        let mut joined = Joined { text: String::new(), words: Vec::new() };
        let (mut tight, mut quoting) = (true, false);
        for word in words {
            let word = &unescaped(word).to_owned();
            quoting ^= word == "\"";
            let closes = [".", ",", ";", ":", ")", "]", "!", "?", "%", "-", "'s", "’s", "n't"]
                .contains(&word.as_str());
            if !(tight || closes || (word == "\"" && !quoting)) {
                joined.text.push(' ');
            }
            tight = ["(", "[", "$", "-"].contains(&word.as_str()) || (word == "\"" && quoting);
            joined.words.push((joined.text.len()..joined.text.len() + word.len()).into());
            joined.text.push_str(word);
        }
        joined
    }

    pub fn span(&self, words: Range<usize>) -> Result<Span, String> {
        let found = self
            .words
            .get(words.clone())
            .and_then(|words| Some(Span { start: words.first()?.start, end: words.last()?.end }));
        found.ok_or_else(|| format!("there are no words from {} to {}", words.start, words.end))
    }
}

/// The Penn Treebank's spellings of brackets.
fn unescaped(word: &str) -> &str {
    match word {
        "-LRB-" => "(",
        "-RRB-" => ")",
        "-LSB-" => "[",
        "-RSB-" => "]",
        "-LCB-" => "{",
        "-RCB-" => "}",
        word => word,
    }
}
