//! Finds one phrase in one segment.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::index::{Field, Segment, Term, WHOLE};
use crate::query::{Pattern, Phrase, Word};
use crate::text::Separator;

/// What words are worth that are joined otherwise than they were typed: "ask codex" for `ask-codex`.
const OTHER_SEPARATOR: f32 = 0.4;
/// What they are worth when they only share a message.
const SCATTERED: f32 = 0.15;

/// Positions are read for this many documents at a time, so that they stay in the processor's cache.
const DOCS_AT_ONCE: usize = 2048;
/// A damaged dictionary may claim any number of postings.
const MOST_RESERVED: usize = 1 << 20;

/// A document that has a phrase.
#[derive(Debug, Clone, Copy)]
pub(super) struct Posting {
    pub doc: u32,
    pub count: f32,
    /// How close its best occurrence is to what was typed, up to 1.
    pub quality: f32,
}

/// One occurrence, from the position of its first word to that of its last.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub doc: u32,
    pub first: u32,
    pub last: u32,
    quality: f32,
}

impl Span {
    pub fn start(&self) -> u64 {
        place(self.doc, self.first)
    }

    /// The place of the word after it.
    fn end(&self) -> u64 {
        place(self.doc, self.last) + 1
    }
}

/// A position in a document as one number, which is compared with one branch.
fn place(doc: u32, position: u32) -> u64 {
    u64::from(doc) << u32::BITS | u64::from(position)
}

/// Terms of a segment, each with how well it matches.
type Terms = Vec<(Term, f32)>;

/// A segment while one query is put to it. A word is often in several phrases, and is looked up once.
pub(super) struct Finder<'a> {
    segment: &'a Segment,
    known: RefCell<FxHashMap<Pattern, Rc<Terms>>>,
}

impl<'a> Finder<'a> {
    pub fn new(segment: &'a Segment) -> Self {
        Self { segment, known: RefCell::default() }
    }

    fn terms(&self, pattern: &Pattern) -> Result<Rc<Terms>> {
        let mut known = self.known.borrow_mut();
        if !known.contains_key(pattern) {
            known.insert(pattern.clone(), terms(self.segment, pattern)?.into());
        }
        Ok(Rc::clone(&known[pattern]))
    }

    /// The documents in which a term counts for a pattern, unless that is all of them.
    fn confines(&self, pattern: &Pattern, term: &str) -> Result<Option<Vec<u32>>> {
        let mut docs = None;
        for language in pattern.only_in(term.trim_end_matches(WHOLE)) {
            let mut more = Vec::new();
            self.segment.each_doc(Field::Language, language, |doc, _| more.push(doc))?;
            docs = Some(union(docs.unwrap_or_default(), more));
        }
        Ok(docs)
    }
}

/// The documents that have a phrase, in order.
pub(super) fn postings(finder: &Finder<'_>, phrase: &Phrase) -> Result<Vec<Posting>> {
    if let [word] = &phrase.words[..]
        && word.parts.is_empty()
        && word.separator == Separator::Apart
    {
        return by_pattern(finder, &word.pattern);
    }
    let docs = with_all(finder, &phrase.words)?;
    let mut found = Vec::new();
    for docs in docs.chunks(DOCS_AT_ONCE) {
        found.extend(spans(finder, phrase, docs)?.iter().map(|span| Posting {
            doc: span.doc,
            count: 1.0,
            quality: span.quality,
        }));
    }
    if phrase.may_scatter {
        found.extend(docs.iter().map(|&doc| Posting { doc, count: 0.5, quality: SCATTERED }));
    }
    Ok(merged(found, finder.segment))
}

/// Every occurrence of a phrase in `docs`, in order.
pub(super) fn spans(finder: &Finder<'_>, phrase: &Phrase, docs: &[u32]) -> Result<Vec<Span>> {
    in_sequence(finder, &phrase.words, docs, None)
}

/// The terms of a segment that a pattern matches.
pub(super) fn terms(segment: &Segment, pattern: &Pattern) -> Result<Terms> {
    let mut terms = pattern.start.as_ref().map_or(Ok(Vec::new()), |start| segment.words(start))?;
    for form in pattern
        .forms
        .iter()
        .filter(|form| pattern.start.as_ref().is_none_or(|start| !form.starts_with(start)))
    {
        for term in [form.clone(), format!("{form}{WHOLE}")] {
            terms.extend(segment.word(term)?);
        }
    }
    Ok(terms
        .into_iter()
        .filter_map(|term| pattern.quality(term.text.trim_end_matches(WHOLE)).map(|quality| (term, quality)))
        .collect())
}

fn by_pattern(finder: &Finder<'_>, pattern: &Pattern) -> Result<Vec<Posting>> {
    let terms = finder.terms(pattern)?;
    let mut found =
        Vec::with_capacity(terms.iter().map(|(term, _)| term.frequency()).sum::<usize>().min(MOST_RESERVED));
    for &(ref term, quality) in &*terms {
        let share = if term.text.ends_with(WHOLE) { 0.5 } else { 1.0 };
        let first = found.len();
        finder.segment.each_doc_with(term, |doc, count| {
            found.push(Posting { doc, count: count as f32 * share, quality })
        })?;
        if let Some(docs) = finder.confines(pattern, &term.text)? {
            let mut own = found.split_off(first);
            retain_by_presence(&mut own, |posting| posting.doc, &docs, true);
            found.extend(own);
        }
    }
    Ok(merged(found, finder.segment))
}

/// One posting for each document, in order.
fn merged(mut postings: Vec<Posting>, segment: &Segment) -> Vec<Posting> {
    let add = |sum: &mut Posting, more: &Posting| {
        (sum.count, sum.quality) = (sum.count + more.count, sum.quality.max(more.quality))
    };
    // Many postings are quicker to drop into a slot for each document than to sort.
    if postings.len() > segment.docs() as usize / 8 && !postings.is_sorted_by_key(|posting| posting.doc) {
        let mut slots: Vec<_> =
            (0..segment.docs()).map(|doc| Posting { doc, count: 0.0, quality: 0.0 }).collect();
        postings.iter().for_each(|posting| add(&mut slots[posting.doc as usize], posting));
        postings.clear();
        postings.extend(slots.into_iter().filter(|slot| slot.count > 0.0));
        return postings;
    }
    postings.sort_by_key(|posting| posting.doc);
    postings.dedup_by(|later, first| (later.doc == first.doc).then(|| add(first, later)).is_some());
    postings
}

/// The documents that have every word, whole or in parts, in any order.
fn with_all(finder: &Finder<'_>, words: &[Word]) -> Result<Vec<u32>> {
    let mut common: Option<Vec<u32>> = None;
    for word in words {
        let mut docs: Vec<u32> =
            by_pattern(finder, &word.pattern)?.iter().map(|posting| posting.doc).collect();
        if !word.parts.is_empty() {
            docs = union(docs, with_all(finder, &word.parts)?);
        }
        if let Some(common) = &common {
            retain_by_presence(&mut docs, |doc| *doc, common, true);
        }
        if common.insert(docs).is_empty() {
            break;
        }
    }
    Ok(common.unwrap_or_default())
}

/// The places in `docs` where `words` follow one another, and follow what comes `after`, if anything.
fn in_sequence(
    finder: &Finder<'_>,
    words: &[Word],
    docs: &[u32],
    after: Option<&[Span]>,
) -> Result<Vec<Span>> {
    let Some((first, rest)) = words.split_first().filter(|_| !docs.is_empty()) else { return Ok(Vec::new()) };
    let mut sequence = occurrences(finder, first, docs, after)?;
    for word in rest {
        let mut docs: Vec<u32> = sequence.iter().map(|span| span.doc).collect();
        docs.dedup();
        sequence.sort_by_key(Span::end);
        let next = occurrences(finder, word, &docs, Some(&sequence))?;
        let (mut longer, mut candidates) = (Vec::new(), &next[..]);
        for span in sequence {
            candidates =
                &candidates[candidates.iter().take_while(|next| next.start() < span.end()).count()..];
            let following = candidates.iter().take_while(|next| next.start() == span.end());
            longer.extend(following.map(|next| Span {
                last: next.last,
                quality: span.quality.min(next.quality),
                ..span
            }));
        }
        sequence = distinct(longer);
    }
    Ok(sequence)
}

/// The places in `docs` of one word, whole or as its parts.
fn occurrences(finder: &Finder<'_>, word: &Word, docs: &[u32], after: Option<&[Span]>) -> Result<Vec<Span>> {
    let mut spans = in_sequence(finder, &word.parts, docs, after)?;
    // What comes before a phrase matters only if it was typed, as the dashes of a flag are.
    let wanted = Some(word.separator).filter(|separator| after.is_some() || *separator != Separator::Apart);
    for &(ref term, quality) in &*finder.terms(&word.pattern)? {
        let (is_whole, mut is_open) = (term.text.ends_with(WHOLE), false);
        // Most uses of a common word follow nothing that matters, and are dropped at once.
        let mut before = after.filter(|_| !is_whole);
        finder.segment.each_position(term, docs, |doc, position| {
            if before.as_mut().is_some_and(|before| !follows(before, place(doc, position))) {
                return;
            }
            match spans.last_mut() {
                Some(span) if is_open && span.doc == doc => span.last = position,
                _ => {
                    let quality = if wanted
                        .is_none_or(|separator| separator == finder.segment.separator(doc, position))
                    {
                        quality
                    } else {
                        quality * OTHER_SEPARATOR
                    };
                    spans.push(Span { doc, first: position, last: position, quality });
                }
            }
            is_open = is_whole && !is_open;
        })?;
    }
    Ok(distinct(spans))
}

/// Whether one of `spans` ends just before `place`. It drops those that end earlier.
#[inline]
fn follows(spans: &mut &[Span], place: u64) -> bool {
    // Few are dropped at a time, and counting them takes no branch that could be mispredicted.
    while let Some(next) = spans.first_chunk::<4>() {
        let earlier = next.iter().map(|span| usize::from(span.end() < place)).sum();
        *spans = &spans[earlier..];
        if earlier < next.len() {
            return spans[0].end() == place;
        }
    }
    spans.iter().any(|span| span.end() == place)
}

/// The spans in order, with the best of those that are the same.
fn distinct(mut spans: Vec<Span>) -> Vec<Span> {
    let key = |span: &Span| (span.start(), span.last);
    spans.sort_by_key(key);
    spans.dedup_by(|later, first| {
        first.quality =
            if key(later) == key(first) { first.quality.max(later.quality) } else { first.quality };
        key(later) == key(first)
    });
    spans
}

pub(super) fn union(mut docs: Vec<u32>, more: Vec<u32>) -> Vec<u32> {
    docs.extend(more);
    docs.sort();
    docs.dedup();
    docs
}

/// Keeps the `items` whose documents are among `docs`, or those that are not. Both are in order.
pub(super) fn retain_by_presence<T>(
    items: &mut Vec<T>,
    doc: impl Fn(&T) -> u32,
    mut docs: &[u32],
    present: bool,
) {
    items.retain(|item| {
        let doc = doc(item);
        docs = &docs[docs.iter().take_while(|other| **other < doc).count()..];
        (docs.first() == Some(&doc)) == present
    });
}
