//! Puts typing mistakes right, from the words that the history has.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{postings, slips};
use crate::error::Result;
use crate::index::{Index, Segment, WHOLE};
use crate::query::{Phrase, Query};

/// With more unknown words than this, the text is not mistyped but absent.
const MOST_WORDS: usize = 3;

/// The query with each word that occurs nowhere replaced by the nearest that does, if any is.
pub(super) fn correct(index: &Index, query: &Query, text: &str) -> Result<Option<String>> {
    let mut unknown = Vec::new();
    for phrase in
        query.clauses.iter().flat_map(|clause| clause.expr.wanted()).map(|phrase| &query.phrases[phrase])
    {
        if unknown.len() <= MOST_WORDS && is_unknown_word(index, phrase)? {
            unknown.push(phrase);
        }
    }
    let mut corrected = text.to_owned();
    for phrase in unknown.iter().rev().filter(|_| unknown.len() <= MOST_WORDS) {
        if let Some(word) = nearest(index, &phrase.words[0].pattern.typed)? {
            corrected.replace_range(phrase.span.clone(), &word);
        }
    }
    Ok((corrected != text).then_some(corrected))
}

fn is_unknown_word(index: &Index, phrase: &Phrase) -> Result<bool> {
    match &phrase.words[..] {
        [word] if !phrase.is_quoted && word.pattern.is_plain_word() => {
            index.segments.iter().try_fold(true, |unknown, segment| {
                Ok(unknown && postings::terms(segment, &word.pattern)?.is_empty())
            })
        }
        _ => Ok(false),
    }
}

/// The word with the fewest differences from `typed` and, of those, the commonest.
fn nearest(index: &Index, typed: &str) -> Result<Option<String>> {
    let mistakes = slips::allowed(typed);
    if mistakes == 0 {
        return Ok(None);
    }
    let found: Vec<_> = index
        .segments
        .par_iter()
        .map(|segment| neighbours(segment, typed, mistakes))
        .collect::<Result<_>>()?;
    let mut uses = BTreeMap::new();
    for (distance, word, count) in found.iter().flatten() {
        *uses.entry((distance, word.trim_end_matches(WHOLE))).or_insert(0) += count;
    }
    Ok(uses
        .into_iter()
        .min_by_key(|&((distance, _), uses)| (distance, Reverse(uses)))
        .map(|((_, word), _)| word.to_owned()))
}

/// The terms that `typed` may be with so many `mistakes`: how far each is, and how many documents have it.
fn neighbours(segment: &Segment, typed: &str, mistakes: usize) -> Result<Vec<(usize, String, u32)>> {
    let letters = |word: &[u8]| word.iter().fold(0u32, |set, byte| set | 1 << (byte % 32));
    let (own, slack) = (letters(typed.as_bytes()), if typed.is_ascii() { mistakes } else { 3 * mistakes });
    // One mistake changes the length by one at most, and the set of letters by two.
    let is_similar = |term: &&[u8]| {
        term.len().abs_diff(typed.len()) <= slack + 1
            && (letters(term) ^ own).count_ones() as usize <= 2 * slack + 1
    };
    let vocabulary = segment.vocabulary()?;
    let terms = vocabulary
        .split(|&byte| byte == b'\n')
        .filter(is_similar)
        .filter_map(|term| str::from_utf8(term).ok());
    let words = terms.filter(|term| term.trim_end_matches(WHOLE).chars().all(char::is_alphabetic));
    let near = words.filter_map(|term| Some((slips::between(typed, term.trim_end_matches(WHOLE))?, term)));
    near.map(|(distance, term)| Ok((distance, term.to_owned(), segment.frequency(term)?))).collect()
}
