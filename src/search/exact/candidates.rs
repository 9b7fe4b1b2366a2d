//! Which documents may have a literal, going by its words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use memchr::memmem;

use crate::error::Result;
use crate::index::{Field, Segment, WHOLE};
use crate::search::postings::{retain_by_presence, union};
use crate::text::Fragment;

/// More of a literal's words than this narrow the search no further.
const MOST_FRAGMENTS: usize = 8;
/// A fragment that is in more words than this costs more to look up than it saves.
const MOST_TERMS: usize = 2000;

/// The documents that have words with all the fragments, or data that was not indexed.
pub(super) fn candidates(segment: &Segment, fragments: &[Fragment]) -> Result<Vec<u32>> {
    let docs_with = |field, terms: &[String]| {
        let mut docs = Vec::new();
        terms
            .iter()
            .try_for_each(|term| segment.each_doc(field, term, |doc, _| docs.push(doc)))
            .map(|()| union(docs, Vec::new()))
    };
    let mut best: Vec<usize> = (0..fragments.len()).collect();
    best.sort_by_key(|&at| Reverse(fragments[at].text.len() + 2 * usize::from(fragments[at].starts)));
    let (mut docs, mut vocabulary): (Vec<u32>, _) = ((0..segment.docs()).collect(), Vec::new());
    let mut used = BTreeMap::new();
    for at in best.into_iter().take(MOST_FRAGMENTS) {
        let terms = terms_with(segment, &fragments[at], &mut vocabulary)?;
        if terms.len() <= MOST_TERMS {
            retain_by_presence(&mut docs, |doc| *doc, &docs_with(Field::Text, &terms)?, true);
            used.insert(at, terms);
        }
        if docs.is_empty() {
            break;
        }
    }
    for (at, terms) in used.iter().filter(|(at, _)| fragments[**at].follows) {
        if let Some(before) = used.get(&(at - 1)) {
            let (ends, starts) = (places(segment, before, &docs)?, places(segment, terms, &docs)?);
            let after = ends.into_iter().map(|(doc, end)| (doc, end + 1));
            docs =
                after.merge_join_by(starts, Ord::cmp).filter_map(|it| Some(it.both()?.0.0)).dedup().collect();
        }
    }
    Ok(union(docs, docs_with(Field::Opaque, &[Field::OPAQUE.to_owned()])?))
}

/// The document and position of every use of `terms` in `docs`, in order.
fn places(segment: &Segment, terms: &[String], docs: &[u32]) -> Result<Vec<(u32, u32)>> {
    let mut places = Vec::new();
    for term in terms {
        let Some(word) = segment.word(term.clone())? else { continue };
        segment.each_position(&word, docs, |doc, position| places.push((doc, position)))?;
    }
    places.sort();
    Ok(places)
}

/// The terms that have a fragment. `vocabulary` is the segment's, once it has been needed.
fn terms_with(segment: &Segment, fragment: &Fragment, vocabulary: &mut Vec<u8>) -> Result<Vec<String>> {
    let ends_well =
        |term: &str| !fragment.ends || term.trim_end_matches([WHOLE, '+', '#']).ends_with(&fragment.text);
    if fragment.starts {
        return Ok(segment
            .terms(Field::Text, &fragment.text)?
            .into_iter()
            .filter(|term| ends_well(term))
            .collect());
    }
    if vocabulary.is_empty() {
        *vocabulary = segment.vocabulary()?;
    }
    let term_at = |at: usize| {
        let start = memchr::memrchr(b'\n', &vocabulary[..at]).map_or(0, |end| end + 1);
        str::from_utf8(&vocabulary[start..at + memchr::memchr(b'\n', &vocabulary[at..])?]).ok()
    };
    let words =
        memmem::find_iter(vocabulary, &fragment.text).filter_map(term_at).filter(|term| ends_well(term));
    Ok(words.take(MOST_TERMS + 1).map(str::to_owned).collect())
}
