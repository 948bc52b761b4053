//! Knowledge bases larger than any text at hand.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use factloom_core::{Class, DocumentNumber, ExemplarSets, MentionType, PairVector, names};
use factloom_store::{Encoder, ShardWriter, Snapshot, StoredDocument, StoredPair};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::timed;

/// It leaves a copy at a cosine of about 0.95 from its original.
const NOISE: f32 = 0.03;
/// The first values of each half decide the built-in relations, so they stay as they are.
const DECISIVE: usize = 26;
const K: usize = 200;

pub fn synthesise(kb: &Path, articles: usize, shard: &Path) -> Result<Value> {
    let snapshot = Snapshot::open(kb)?;
    let (tables, state) = (snapshot.tables()?.context("it is empty")?, snapshot.state());
    let numbers: Vec<DocumentNumber> = tables.listings()?.iter().map(|own| own.number).collect();
    let read = |own: &[DocumentNumber]| Ok((tables.documents(own)?, tables.pairs_of(own)?));
    let originals: Vec<_> = numbers.chunks(400).map(read).collect::<Result<_>>()?;
    let mut writer = ShardWriter::new(
        shard,
        &Encoder { model: state.model.clone(), types: state.schema.types.clone() },
    )?;
    let (mut written, mut pairs) = (0, 0);
    for (copy, (documents, rows)) in
        (0..).flat_map(|copy| originals.iter().map(move |own| (copy, own)))
    {
        let documents: Vec<_> =
            documents.iter().take(articles - written).map(|own| renamed(own, copy)).collect();
        let rows: Vec<_> =
            rows.par_iter().enumerate().map(|(at, row)| moved(row, (pairs + at) as u64)).collect();
        writer.add(&documents, &rows)?;
        (written, pairs) = (written + documents.len(), pairs + rows.len());
        if written == articles {
            break;
        }
    }
    writer.finish()?;
    Ok(json!({"articles": written}))
}

/// Each copy has people and firms of its own, in the same places. Every offset still holds.
fn renamed(stored: &StoredDocument, copy: usize) -> StoredDocument {
    let (mut stored, original) = (stored.clone(), stored.document.text.as_str());
    let mut text = original.as_bytes().to_vec();
    for mention in &stored.annotations.mentions {
        if matches!(mention.kind, Some(MentionType::Person | MentionType::Organisation))
            && names::Anaphor::of(&original[mention.span]).is_none()
        {
            for letter in
                text[mention.span.range()].iter_mut().filter(|own| own.is_ascii_alphabetic())
            {
                let (first, shift) = if letter.is_ascii_lowercase() {
                    (b'a', copy % 26)
                } else {
                    (b'A', copy / 26 % 26)
                };
                *letter = first + (*letter - first + shift as u8) % 26;
            }
        }
    }
    stored.document.text = format!("{}\n\n{copy}", String::from_utf8_lossy(&text));
    stored.document.id += &format!("/{copy}");
    stored
}

fn moved(row: &StoredPair, seed: u64) -> StoredPair {
    let (mut row, mut rng) = (row.clone(), Xoshiro256PlusPlus::seed_from_u64(seed));
    let mut values = PairVector::stack([&row.pair.vector]).data;
    let half = values.len() / 2;
    values
        .chunks_mut(half)
        .flat_map(|own| &mut own[DECISIVE..])
        .for_each(|x| *x += rng.random_range(-NOISE..NOISE));
    row.pair.vector = PairVector::new(&values);
    row
}

/// The queries are those of a round of expansion: the centre of each relation and of its reverse.
pub fn nearest(kb: &Path) -> Result<Value> {
    let snapshot = Snapshot::open(kb)?;
    let (tables, schema) = (snapshot.tables()?.context("it is empty")?, &snapshot.state().schema);
    let exemplars = tables.exemplars()?;
    let sets = ExemplarSets::new(schema, exemplars.iter().filter_map(|own| own.member(schema)));
    let centres: Vec<_> = sets
        .classes()
        .filter(|&own| own != Class::NoRelation)
        .map(|own| sets.centre(own))
        .collect();

    let (exact, round_scan) = timed(|| tables.exactly_nearest_pairs(&centres, K))?;
    let (_, one_scan) = timed(|| tables.exactly_nearest_pairs(&centres[..1], K))?;
    let (found, round_index) = timed(|| tables.nearest_pairs(&centres, K))?;
    let (_, singly) =
        timed(|| centres.chunks(1).try_for_each(|own| tables.nearest_pairs(own, K).map(drop)))?;
    let key = |row: &StoredPair| (row.document, row.pair.subject.mention, row.pair.object.mention);
    let shared = exact.iter().zip(&found).map(|(exact, found)| {
        let found: HashSet<_> = found.iter().map(key).collect();
        exact.iter().filter(|own| found.contains(&key(own))).count()
    });
    Ok(json!({
        "pairs": snapshot.counts().pairs,
        "recall": shared.sum::<usize>() as f64 / (K * centres.len()) as f64,
        "one search by scan, s": one_scan,
        "one search by index, s": singly / centres.len() as f64,
        "a round by scan, s": round_scan,
        "a round by index, s": round_index,
    }))
}
