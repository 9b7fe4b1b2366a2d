//! Finds literal text: the index names the messages that could have it, and those are read.
//!
//! Text that is everywhere would have all the history read. So one page is made by skimming: each session's
//! last candidate is read, and if the index was nearly always right, the others are taken on trust for
//! the order of the sessions. Which sessions match, and all that is shown of them, is never taken on trust.

mod candidates;
mod literal;

use itertools::Itertools;
use rayon::prelude::*;

use self::candidates::candidates;
pub(crate) use self::literal::Literal;
use super::Selection;
use super::matching::{Leaf, Matches, Titles};
use super::postings::Posting;
use super::sift::Stretch;
use crate::error::Result;
use crate::index::Segment;
use crate::model::{MessageId, SessionId};
use crate::query::Need;
use crate::view::View;

/// So many candidates are all read, even for one page.
const FEW: usize = 2000;
/// The share of last candidates that must have the literal for the others to be trusted.
const TRUSTED: f32 = 0.9;

/// A message that may have the literal.
struct Candidate {
    session: SessionId,
    /// That of its transcript in the session.
    rank: u32,
    message: MessageId,
    segment: usize,
    doc: u32,
    /// How often it has it, once it has been read.
    count: Option<usize>,
}

/// Where a literal is.
pub(super) struct Found<'a> {
    selection: &'a Selection<'a>,
    pub literal: Literal,
    titles: Titles,
    /// In the order of sessions and their messages, without those that were read in vain.
    candidates: Vec<Candidate>,
}

impl<'a> Found<'a> {
    /// Finds `text` or, if nothing has it and that is allowed, the same with other spacing.
    pub fn new(selection: &'a Selection<'a>, text: &str, strict: bool, skims: bool) -> Result<Self> {
        let as_typed = Self::of(selection, Literal::as_typed(text), skims)?;
        let Some(folded) = as_typed.literal.folded().filter(|_| as_typed.is_empty() && !strict) else {
            return Ok(as_typed);
        };
        Self::of(selection, folded, skims).map(|found| if found.is_empty() { as_typed } else { found })
    }

    fn of(selection: &'a Selection<'a>, literal: Literal, skims: bool) -> Result<Self> {
        let (titles, candidates) =
            rayon::join(|| in_titles(selection, &literal), || gather(selection, &literal));
        let mut found = Self { selection, titles: titles?, candidates: candidates?, literal };
        let mut trusted = Vec::new();
        if skims && found.candidates.len() > FEW {
            found.read(|_| 1)?;
            let lasts = found.candidates.chunk_by(|a, b| a.session == b.session).filter_map(<[_]>::last);
            trusted.extend(lasts.clone().filter(|last| last.count != Some(0)).map(|last| last.session));
            if (trusted.len() as f32) < TRUSTED * lasts.count() as f32 {
                trusted.clear();
            }
        }
        found.settle(|session| trusted.binary_search(&session).is_err()).map(|()| found)
    }

    fn is_empty(&self) -> bool {
        self.titles.sessions.is_empty() && self.candidates.is_empty()
    }

    /// Keeps only those sessions, and reads whatever of theirs was taken on trust. Returns whether anything was.
    pub fn narrow(&mut self, sessions: &[SessionId]) -> Result<bool> {
        let has_trusted = self.candidates.iter().any(|candidate| candidate.count.is_none());
        let sessions = sessions.iter().sorted_unstable().collect_vec();
        self.candidates.retain(|candidate| sessions.binary_search(&&candidate.session).is_ok());
        self.settle(|_| true).map(|()| has_trusted)
    }

    /// Reads all the candidates of the `wanted` sessions.
    fn settle(&mut self, wanted: impl Fn(SessionId) -> bool + Sync) -> Result<()> {
        self.read(|session| if wanted(session) { usize::MAX } else { 0 })?;
        self.candidates.retain(|candidate| candidate.count != Some(0));
        Ok(())
    }

    /// Reads the last so `many` candidates of each session. A transcript's last chunk is its smallest.
    fn read(&mut self, many: impl Fn(SessionId) -> usize + Sync) -> Result<()> {
        let (view, literal) = (self.selection.view, &self.literal);
        self.candidates.par_chunk_by_mut(|a, b| a.session == b.session).try_for_each(|all| {
            let start = all.len().saturating_sub(many(all[0].session));
            all[start..]
                .par_chunk_by_mut(|a, b| a.rank == b.rank)
                .try_for_each(|own| read(view, literal, own))
        })
    }

    pub fn matches(&self) -> Result<Matches<'a>> {
        let segments = &self.selection.view.index().segments;
        let mut postings = vec![Vec::new(); segments.len()];
        for &Candidate { segment, doc, count, .. } in &self.candidates {
            postings[segment].push(posting(doc, count.unwrap_or(1)));
        }
        let leaf = Leaf { phrase: 0, clause: 0, need: Need::Required };
        Matches::collect(self.selection, vec![leaf], self.titles.clone(), |at, _| {
            Ok(vec![postings[at].iter().copied().sorted_unstable_by_key(|it| it.doc).collect()])
        })
    }
}

fn posting(doc: u32, count: usize) -> Posting {
    Posting { doc, count: count as f32, quality: 1.0 }
}

/// Counts the literal in those of one transcript's `candidates` that have not been read.
fn read(view: &View, literal: &Literal, candidates: &mut [Candidate]) -> Result<()> {
    let mut unread = candidates.iter_mut().filter(|candidate| candidate.count.is_none()).peekable();
    let Some(first) = unread.peek() else { return Ok(()) };
    let entry = view.catalog().transcript(first.message.transcript)?;
    let mut fetcher = view.fetcher(&entry);
    unread.try_for_each(|it| {
        fetcher.message(it.message.n).map(|read| it.count = Some(literal.count(&read.text)))
    })
}

fn in_titles(selection: &Selection<'_>, literal: &Literal) -> Result<Titles> {
    let cards = selection.cards()?.into_iter().filter(|card| selection.admits_title(card));
    let counts = cards.map(|card| (card.id, literal.count(&card.title_and_slug())));
    let found = counts.filter(|(_, count)| *count > 0).sorted_unstable().zip(0..);
    let (sessions, postings) = found.map(|((session, count), doc)| (session, posting(doc, count))).unzip();
    Ok(Titles { sessions, found: vec![postings] })
}

/// The candidates that the selection admits, in order.
fn gather<'a>(selection: &Selection<'a>, literal: &Literal) -> Result<Vec<Candidate>> {
    let fragments = literal.fragments();
    let in_segment = |(at, segment): (usize, &'a Segment)| {
        let (mut docs, mut found) = (candidates(segment, &fragments)?, Vec::new());
        docs.retain(|&doc| !segment.shape(doc).is_hidden());
        let note = |&Stretch { ref run, session, rank, .. }: &Stretch<'_>, _, &doc: &u32| {
            found.push(Candidate { session, rank, message: run.message(doc), segment: at, doc, count: None });
        };
        selection.sift(segment, &mut [docs], |doc| *doc, note).map(|_| found)
    };
    let by_segment = selection.view.index().segments.par_iter().enumerate().map(in_segment);
    let mut all: Vec<Candidate> = by_segment.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    all.par_sort_by_key(|candidate| (candidate.session, candidate.rank, candidate.message.n));
    Ok(all)
}
