//! Sees to it that a page shows the same text once.

use super::{Matched, Passage, Place};
use crate::model::hash;

/// Texts are compared by their runs of so many words.
const RUN: usize = 3;
/// A text repeats another that has this share of its runs.
const SAME: f32 = 0.7;
/// More than any budget that is read on a screen has room for. Comparing takes the square of this.
const MOST_COMPARED: usize = 200;

/// Takes all worth from each passage that repeats a better one. Of two versions of a text, the later stays.
pub(super) fn devalue(page: &mut [Matched]) {
    let mut all: Vec<(&Place, &mut Passage)> = page.iter_mut().flat_map(Matched::all_passages).collect();
    all.sort_by(|a, b| b.1.worth.total_cmp(&a.1.worth));
    let mut kept: Vec<(usize, Vec<u64>)> = Vec::new();
    for at in 0..all.len().min(MOST_COMPARED) {
        let runs = runs(&all[at].1.text);
        let is_repeated = |(_, other): &&mut (usize, Vec<u64>)| {
            runs.iter().filter(|run| other.binary_search(run).is_ok()).count() as f32
                >= SAME * runs.len() as f32
        };
        match kept.iter_mut().find(is_repeated) {
            None => kept.push((at, runs)),
            Some((better, other)) if is_new_version(&runs, other) && all[at].0.time > all[*better].0.time => {
                all[at].1.worth = std::mem::take(&mut all[*better].1.worth);
                (*better, *other) = (at, runs);
            }
            Some(_) => all[at].1.worth = 0.0,
        }
    }
}

/// Whether a text that repeats `other` is about as long, and yet differs.
fn is_new_version(runs: &[u64], other: &[u64]) -> bool {
    runs.len() as f32 >= SAME * other.len() as f32 && runs.iter().any(|run| other.binary_search(run).is_err())
}

/// A hash of each run of words, sorted.
fn runs(text: &str) -> Vec<u64> {
    let words: Vec<u64> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(|word| hash(0, word))
        .collect();
    let mut runs: Vec<u64> = match words.len() {
        ..RUN => vec![hash(0, text)],
        _ => words.windows(RUN).map(|run| hash(0, bytemuck::cast_slice::<u64, u8>(run))).collect(),
    };
    runs.sort_unstable();
    runs
}
