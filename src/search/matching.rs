//! Finds the messages and titles that satisfy each clause of a query.

use itertools::Itertools;
use rayon::prelude::*;

use super::Selection;
use super::postings::{self, Finder, Posting, Span, retain_by_presence, union};
use super::sift::Stretch;
use crate::catalog::{Catalog, Label};
use crate::error::Result;
use crate::index::{Batch, Row, Segment};
use crate::model::SessionId;
use crate::query::{Clause, Expr, Need, Query, Word};

/// Something that is looked for and scored: a phrase, within one clause.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leaf {
    pub phrase: usize,
    pub clause: usize,
    pub need: Need,
}

/// For each leaf, its postings.
type ByLeaf = Vec<Vec<Posting>>;

/// Where each leaf was found.
pub(super) struct Matches<'a> {
    /// In the order of their clauses.
    pub leaves: Vec<Leaf>,
    /// For each segment, the messages that count.
    pub segments: Vec<ByLeaf>,
    /// Where those are, each with the position of its segment, in the order of sessions and their messages.
    stretches: Vec<(Stretch<'a>, usize)>,
    pub titles: Titles,
    /// For each leaf, the sessions of all of those, in order.
    pub sessions: Vec<Vec<SessionId>>,
}

/// What was found in titles. A posting's document is a position among the sessions, which are in order.
#[derive(Clone)]
pub(super) struct Titles {
    pub sessions: Vec<SessionId>,
    pub found: ByLeaf,
}

impl Titles {
    /// Each leaf that a session's title has, with its posting.
    pub fn of(&self, session: SessionId) -> impl Iterator<Item = (usize, &Posting)> {
        self.sessions.binary_search(&session).into_iter().flat_map(|doc| {
            self.found.iter().enumerate().filter_map(move |(leaf, postings)| {
                let at = postings.binary_search_by_key(&doc, |posting| posting.doc as usize).ok()?;
                Some((leaf, &postings[at]))
            })
        })
    }
}

impl<'a> Matches<'a> {
    /// Collects what `search` finds for each leaf in each segment, which it is given with its position, as far as
    /// the selection admits it.
    pub fn collect(
        selection: &Selection<'a>,
        leaves: Vec<Leaf>,
        titles: Titles,
        search: impl Fn(usize, &'a Segment) -> Result<ByLeaf> + Sync,
    ) -> Result<Self> {
        let in_segment = |(at, segment): (usize, &'a Segment)| {
            let (mut found, mut sessions) = (search(at, segment)?, vec![Vec::new(); leaves.len()]);
            let note = |stretch: &Stretch<'_>, leaf: usize, _: &Posting| {
                if sessions[leaf].last() != Some(&stretch.session) {
                    sessions[leaf].push(stretch.session);
                }
            };
            let stretches = selection.sift(segment, &mut found, |posting| posting.doc, note)?;
            segment.expect_matches(found.iter().map(Vec::len).sum());
            Ok((found, stretches, sessions))
        };
        let by_segment: Vec<_> =
            selection.view.index().segments.par_iter().enumerate().map(in_segment).collect::<Result<_>>()?;
        let of_leaf = |(leaf, in_titles): (usize, &Vec<Posting>)| {
            let in_messages = by_segment.iter().flat_map(|(.., sessions)| &sessions[leaf]);
            let in_titles = in_titles.iter().map(|title| &titles.sessions[title.doc as usize]);
            in_messages.chain(in_titles).copied().sorted_unstable().dedup().collect()
        };
        let sessions = titles.found.iter().enumerate().map(of_leaf).collect();
        let (mut segments, mut stretches) = (Vec::new(), Vec::new());
        for (found, own, _) in by_segment {
            stretches.extend(own.into_iter().map(|stretch| (stretch, segments.len())));
            segments.push(found);
        }
        stretches
            .par_sort_unstable_by_key(|(stretch, _)| (stretch.session, stretch.rank, stretch.run.first.n));
        Ok(Self { leaves, segments, stretches, titles, sessions })
    }

    /// The sessions that have any word of substance, in order.
    pub fn candidates(&self) -> Vec<SessionId> {
        let of_substance =
            self.leaves.iter().zip(&self.sessions).filter(|(leaf, _)| leaf.need == Need::Required);
        of_substance.flat_map(|(_, sessions)| sessions).copied().sorted().dedup().collect()
    }

    /// The clauses that a session must satisfy to match in full.
    pub fn needed(&self) -> Vec<usize> {
        self.leaves
            .iter()
            .filter(|leaf| leaf.need != Need::Optional)
            .map(|leaf| leaf.clause)
            .dedup()
            .collect()
    }

    /// Whether anything in a session may satisfy a clause.
    pub fn has(&self, session: SessionId, clause: usize) -> bool {
        let mut leaves = self.leaves.iter().zip(&self.sessions);
        leaves.any(|(leaf, sessions)| leaf.clause == clause && sessions.binary_search(&session).is_ok())
    }

    /// The stretches of each of a session's transcripts that has a match.
    pub fn transcripts(&self, session: SessionId) -> impl Iterator<Item = &[(Stretch<'a>, usize)]> {
        let rest =
            &self.stretches[self.stretches.partition_point(|(stretch, _)| stretch.session < session)..];
        let own = &rest[..rest.iter().take_while(|(stretch, _)| stretch.session == session).count()];
        own.chunk_by(|(a, _), (b, _)| a.rank == b.rank)
    }

    /// Calls `each` with every leaf that a message in the `stretches` has.
    #[inline]
    pub fn each_posting(
        &self,
        stretches: &[(Stretch<'a>, usize)],
        mut each: impl FnMut(usize, &Posting, Row<'a>),
    ) {
        for (Stretch { run, starts, .. }, segment) in stretches {
            for (leaf, (postings, &start)) in self.segments[*segment].iter().zip(starts).enumerate() {
                let own = postings[start..].iter().take_while(|posting| posting.doc < run.docs.end);
                own.for_each(|posting| each(leaf, posting, run.row(posting.doc)));
            }
        }
    }
}

pub(super) fn find<'a>(selection: &Selection<'a>, query: &Query) -> Result<Matches<'a>> {
    let of_clause = |(clause, at): (&Clause, usize)| {
        let need = clause.need;
        clause.expr.wanted().into_iter().map(move |phrase| Leaf { phrase, clause: at, need })
    };
    let leaves: Vec<Leaf> = query.clauses.iter().zip(0..).flat_map(of_clause).collect();
    let titles = in_titles(selection, query, leaves.len())?;
    Matches::collect(selection, leaves, titles, |_, segment| in_segment(segment, query))
}

/// Titles change, so they are in no segment. Those that might match are indexed here and now.
fn in_titles(selection: &Selection<'_>, query: &Query, leaves: usize) -> Result<Titles> {
    fn labelled(catalog: &Catalog, word: &Word) -> Vec<SessionId> {
        let forms = word.pattern.forms.iter().flat_map(|form| catalog.labelled(Label::Title, form));
        let longer = word.pattern.start.iter().flat_map(|start| catalog.labelled_from(Label::Title, start));
        forms
            .chain(longer)
            .chain(word.parts.first().into_iter().flat_map(|part| labelled(catalog, part)))
            .collect()
    }
    let catalog = selection.view.catalog();
    let likely =
        query.phrases.iter().flat_map(|phrase| labelled(catalog, &phrase.words[0])).sorted_unstable().dedup();
    let mut cards: Vec<_> = likely.map(|session| catalog.card(session)).try_collect()?;
    cards.retain(|card| selection.admits_title(card));
    let mut titles =
        Titles { sessions: cards.iter().map(|card| card.id).collect(), found: vec![Vec::new(); leaves] };
    if !cards.is_empty() {
        let mut batch = Batch::in_memory()?;
        cards.iter().for_each(|card| batch.add_title(&card.title_and_slug()));
        titles.found = in_segment(&batch.finish()?, query)?;
    }
    Ok(titles)
}

/// Whether each of some texts, which are in no segment, satisfies every required clause.
pub(super) fn in_texts(texts: &[String], query: &Query) -> Result<Vec<bool>> {
    let (mut batch, mut passes) = (Batch::in_memory()?, vec![true; texts.len()]);
    texts.iter().for_each(|text| batch.add_title(text));
    let segment = batch.finish()?;
    let mut search = Search { finder: Finder::new(&segment), query, found: vec![None; query.phrases.len()] };
    for clause in query.clauses.iter().filter(|clause| clause.need == Need::Required) {
        let docs = search.docs(&clause.expr)?;
        passes.iter_mut().zip(0..).for_each(|(passes, doc)| *passes &= docs.binary_search(&doc).is_ok());
    }
    Ok(passes)
}

/// The postings of each leaf, in the messages that satisfy its whole clause.
fn in_segment(segment: &Segment, query: &Query) -> Result<ByLeaf> {
    let mut search = Search { finder: Finder::new(segment), query, found: vec![None; query.phrases.len()] };
    let mut leaves = Vec::new();
    for clause in &query.clauses {
        let docs =
            (!matches!(clause.expr, Expr::Phrase(_))).then(|| search.docs(&clause.expr)).transpose()?;
        for phrase in clause.expr.wanted() {
            let mut postings = std::mem::take(search.postings(phrase)?);
            docs.iter().for_each(|docs| retain_by_presence(&mut postings, |posting| posting.doc, docs, true));
            leaves.push(postings);
        }
    }
    Ok(leaves)
}

struct Search<'a> {
    finder: Finder<'a>,
    query: &'a Query,
    /// The postings of each phrase, once they have been read.
    found: Vec<Option<Vec<Posting>>>,
}

impl Search<'_> {
    fn postings(&mut self, phrase: usize) -> Result<&mut Vec<Posting>> {
        Ok(match &mut self.found[phrase] {
            Some(found) => found,
            unread => unread.insert(postings::postings(&self.finder, &self.query.phrases[phrase])?),
        })
    }

    /// The documents that satisfy `expr`, in order.
    fn docs(&mut self, expr: &Expr) -> Result<Vec<u32>> {
        match expr {
            Expr::Phrase(phrase) => Ok(self.postings(*phrase)?.iter().map(|posting| posting.doc).collect()),
            Expr::Or(terms) => {
                terms.iter().try_fold(Vec::new(), |docs, term| Ok(union(docs, self.docs(term)?)))
            }
            Expr::And(terms) => self.narrowed(&terms[0], &terms[1..], true),
            Expr::Not(kept, dropped) => self.narrowed(kept, dropped, false),
            Expr::Near(phrases, gap) => {
                let mut docs = self.docs(&Expr::And(phrases.iter().copied().map(Expr::Phrase).collect()))?;
                let mut spans = Vec::new();
                for (at, phrase) in phrases.iter().enumerate() {
                    spans.extend(
                        postings::spans(&self.finder, &self.query.phrases[*phrase], &docs)?
                            .into_iter()
                            .map(|span| (span, at)),
                    );
                }
                spans.sort_by_key(|(span, _)| span.start());
                docs.clear();
                docs.extend(
                    spans
                        .chunk_by(|a, b| a.0.doc == b.0.doc)
                        .filter(|spans| are_near(spans, phrases.len(), *gap))
                        .map(|spans| spans[0].0.doc),
                );
                Ok(docs)
            }
        }
    }

    fn narrowed(&mut self, first: &Expr, others: &[Expr], present: bool) -> Result<Vec<u32>> {
        let mut docs = self.docs(first)?;
        for other in others {
            retain_by_presence(&mut docs, |doc| *doc, &self.docs(other)?, present);
        }
        Ok(docs)
    }
}

/// Whether some occurrence of each phrase ends at most `gap` words before the last one starts.
fn are_near(spans: &[(Span, usize)], phrases: usize, gap: u32) -> bool {
    let mut latest_end = vec![None; phrases];
    spans.iter().any(|(span, phrase)| {
        latest_end[*phrase] = Some(span.last);
        latest_end.iter().all(|end| end.is_some_and(|end| span.first.saturating_sub(end + 1) <= gap))
    })
}
