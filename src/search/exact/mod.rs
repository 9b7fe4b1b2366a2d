//! Finds literal text: the index names the messages that could have it, and each of those is read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use memchr::memmem;
use rayon::prelude::*;

use super::Selection;
use super::matching::{Leaf, Matches, Titles};
use super::postings::{Posting, retain_by_presence, union};
use super::sift::Stretch;
use crate::error::Result;
use crate::index::{Field, Segment, WHOLE};
use crate::model::MessageId;
use crate::query::Need;
use crate::text::{Fragment, fragments};

/// More of a literal's words than this narrow the search no further.
const MOST_FRAGMENTS: usize = 8;
/// A fragment that is in more words than this costs more to look up than it saves.
const MOST_TERMS: usize = 2000;

/// Text to be found as it is, or with any white space between its words.
#[derive(Debug, Clone)]
pub(crate) struct Literal {
    /// The whole text, or its words.
    pieces: Vec<String>,
    is_folded: bool,
}

impl Literal {
    pub(super) fn as_typed(text: &str) -> Self {
        Self { pieces: vec![text.to_owned()], is_folded: false }
    }

    pub(super) fn is_folded(&self) -> bool {
        self.is_folded
    }

    /// Where it occurs in `text`.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let finder = memmem::Finder::new(&self.pieces[0]);
        let mut from = 0;
        let starts = std::iter::from_fn(move || {
            let start = from + finder.find(text.as_bytes().get(from..)?)?;
            from = start + 1;
            Some(start)
        });
        starts.filter_map(|start| {
            let after = |rest: &'a str, piece: &String| {
                rest.strip_prefix(char::is_whitespace)?.trim_start().strip_prefix(piece)
            };
            let rest = self.pieces[1..].iter().try_fold(&text[start + self.pieces[0].len()..], after)?;
            Some(start..text.len() - rest.len())
        })
    }

    fn posting(&self, doc: u32, text: &str) -> Option<Posting> {
        Some(Posting { doc, count: self.find(text).take(16).count() as f32, quality: 1.0 })
            .filter(|posting| posting.count > 0.0)
    }
}

/// The messages that have `text` or, if none has and that is allowed, have it with other spacing.
pub(super) fn find<'a>(
    selection: &Selection<'a>,
    text: &str,
    strict: bool,
) -> Result<(Matches<'a>, Literal)> {
    let as_typed = Literal::as_typed(text);
    let matches = find_literal(selection, &as_typed)?;
    let folded = Literal { pieces: text.split_whitespace().map(str::to_owned).collect(), is_folded: true };
    if matches.sessions[0].is_empty()
        && !strict
        && !folded.pieces.is_empty()
        && folded.pieces != as_typed.pieces
    {
        let matches = find_literal(selection, &folded)?;
        if !matches.sessions[0].is_empty() {
            return Ok((matches, folded));
        }
    }
    Ok((matches, as_typed))
}

fn find_literal<'a>(selection: &Selection<'a>, literal: &Literal) -> Result<Matches<'a>> {
    let fragments: Vec<Fragment> = literal.pieces.iter().flat_map(|piece| fragments(piece)).collect();
    let mut titles = Titles { sessions: Vec::new(), found: vec![Vec::new()] };
    for card in
        selection.cards()?.iter().filter(|card| selection.admits_title(card)).sorted_by_key(|card| card.id)
    {
        if let Some(posting) = literal.posting(titles.sessions.len() as u32, &card.title_and_slug()) {
            titles.found[0].push(posting);
            titles.sessions.push(card.id);
        }
    }
    let (view, leaf) = (selection.view, Leaf { phrase: 0, clause: 0, need: Need::Required });
    Matches::collect(selection, vec![leaf], titles, |segment| {
        let (mut docs, mut messages) = (candidates(segment, &fragments)?, Vec::new());
        docs.retain(|&doc| !segment.shape(doc).is_hidden());
        let note = |Stretch { run, .. }: &Stretch<'_>, _, &doc: &u32| messages.push((run.message(doc), doc));
        selection.sift(segment, &mut [docs], |doc| *doc, note)?;
        let verify = |messages: &[(MessageId, u32)]| {
            let entry = view.catalog().transcript(messages[0].0.transcript)?;
            let mut fetcher = view.fetcher(&entry);
            let found =
                messages.iter().map(|&(id, doc)| Ok(literal.posting(doc, &fetcher.message(id.n)?.text)));
            found.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
        };
        let by_transcript = messages.par_chunk_by(|a, b| a.0.transcript == b.0.transcript);
        Ok(vec![by_transcript.map(verify).collect::<Result<Vec<_>>>()?.concat()])
    })
}

/// The documents that have words with all the fragments, or data that was not indexed.
fn candidates(segment: &Segment, fragments: &[Fragment]) -> Result<Vec<u32>> {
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
            docs = ends
                .iter()
                .filter(|(doc, end)| starts.binary_search(&(*doc, end + 1)).is_ok())
                .map(|(doc, _)| *doc)
                .collect();
            docs.dedup();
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
