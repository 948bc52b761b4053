//! A tokenizer from the bare vocabulary of a BERT or a RoBERTa.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Source;
use crate::error::{At, Result};

type Vocabulary = BTreeMap<String, u32>;

/// The contents of a `tokenizer.json`.
pub(super) fn tokenizer(source: &Source) -> Result<Vec<u8>> {
    let tokenizer = match source.get("vocab.txt")? {
        Some(path) => word_pieces(&fs::read_to_string(&path).at(&path)?),
        None => {
            let mut vocabulary: Vocabulary = read(&source.need("vocab.json")?)?;
            if let Some(path) = source.get("added_tokens.json")? {
                vocabulary.extend(read::<Vocabulary>(&path)?);
            }
            let path = source.need("merges.txt")?;
            byte_pairs(&vocabulary, &fs::read_to_string(&path).at(&path)?)
        }
    };
    Ok(tokenizer.to_string().into_bytes())
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).at(path)?).at(path)
}

fn word_pieces(lines: &str) -> Value {
    let vocabulary: Vocabulary = lines.lines().map(String::from).zip(0..).collect();
    let cased = vocabulary.keys().any(|piece| piece.starts_with(|c: char| c.is_ascii_uppercase()));
    let mark = |name: &str| json!([name, vocabulary.get(name)]);
    json!({
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
            "strip_accents": null, "lowercase": !cased},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": mark("[CLS]"), "sep": mark("[SEP]")},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocabulary},
    })
}

fn byte_pairs(vocabulary: &Vocabulary, merges: &str) -> Value {
    let merges: Vec<&str> = merges.lines().filter(|line| !line.starts_with("#version")).collect();
    let mark = |name: &str| json!([name, vocabulary.get(name)]);
    json!({
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true},
        "post_processor": {"type": "RobertaProcessing", "cls": mark("<s>"), "sep": mark("</s>"),
            "trim_offsets": true, "add_prefix_space": false},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges},
    })
}
