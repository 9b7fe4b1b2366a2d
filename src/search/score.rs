//! How well one session matches.
//!
//! Two BM25 scores are added: that of its best message, and that of the session as one text.
//! The first finds where something was discussed, the second what a
//! session was about. Nothing depends on how the index happens to be laid out.

use super::Selection;
use super::matching::{Leaf, Matches};
use super::postings::Posting;
use crate::index::{Doc, Entry, Weight};
use crate::model::Kind;
use crate::query::Need;
use crate::view::View;

/// BM25's `k1` and `b`: how soon repeating a word stops helping, and how much length counts against.
const MESSAGE: Bm25 = Bm25 { saturation: 0.7, length: 0.3 };
const SESSION: Bm25 = Bm25 { saturation: 1.6, length: 0.75 };
const SESSION_SHARE: f32 = 1.25;
/// A log that repeats a word does not make the session any more about it.
const MOST_REPEATS: f32 = 3.0;
/// What is left of the score of a message that was rewound.
pub(super) const ABANDONED: f32 = 0.8;
/// What a clause is worth that only adds to the score.
const OPTIONAL: f32 = 0.3;

struct Bm25 {
    saturation: f32,
    length: f32,
}

impl Bm25 {
    fn weigh(&self, count: f32, relative_length: f32) -> f32 {
        count * (self.saturation + 1.0)
            / (count + self.saturation * (1.0 - self.length + self.length * relative_length))
    }
}

fn rarity(found: usize, all: usize) -> f32 {
    (1.0 + (all.saturating_sub(found) as f32 + 0.5) / (found as f32 + 0.5)).ln()
}

/// A matching message.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    /// Its transcript's position in the catalog.
    pub entry: u32,
    pub n: u32,
    pub score: f32,
}

/// What scoring found out about a session.
#[derive(Debug, Default)]
pub(super) struct Score {
    pub value: f32,
    /// For each clause, whether anything in the session satisfies it.
    pub satisfied: Vec<bool>,
    /// The most required clauses that one message satisfies.
    pub together: u16,
}

/// One message while its session is scored.
#[derive(Debug, Clone, Copy, Default)]
struct Cell {
    score: f32,
    clauses: u16,
    /// The number of the last clause that was counted, from 1.
    last_clause: u16,
}

/// Working space, kept from one session to the next.
#[derive(Default)]
pub(super) struct Scratch {
    cells: Vec<Cell>,
    touched: Vec<u32>,
    /// For each leaf, its weighted count in the session and its best quality.
    totals: Vec<(f32, f32)>,
}

/// Scores sessions against what was found.
pub(crate) struct Scorer<'a> {
    pub(super) view: &'a View,
    pub(super) matches: Matches,
    /// For each leaf, how rare it is among messages and among sessions.
    rarities: Vec<(f32, f32)>,
    message_length: f32,
    session_length: f32,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(view: &'a View, selection: &Selection, matches: Matches) -> Self {
        let parts = selection.sessions.iter().flat_map(|&session| view.parts(session));
        let (messages, words) = parts.fold((0, 0.0), |(messages, words), entry| {
            (messages + entry.facts.messages as usize, words + length(entry))
        });
        let of_leaf = |(at, leaf): (usize, &Leaf)| {
            let found = matches.layers.iter().map(|layer| layer[at].len()).sum();
            let share = if leaf.need == Need::Optional { OPTIONAL } else { 1.0 };
            (
                share * rarity(found, messages),
                share * rarity(matches.sessions[at].len(), selection.sessions.len()),
            )
        };
        let rarities = matches.leaves.iter().enumerate().map(of_leaf).collect();
        let mean = |count: usize| (words / count.max(1) as f64).max(1.0) as f32;
        Self {
            view,
            matches,
            rarities,
            message_length: mean(messages),
            session_length: mean(selection.sessions.len()),
        }
    }

    /// How rare a leaf is among messages.
    pub(super) fn rarity(&self, leaf: usize) -> f32 {
        self.rarities[leaf].0
    }

    /// Each phrase that is needed, with how rare it is.
    pub(super) fn rarities(&self) -> impl Iterator<Item = (usize, f32)> {
        let needed =
            self.matches.leaves.iter().zip(&self.rarities).filter(|(leaf, _)| leaf.need != Need::Optional);
        needed.map(|(leaf, (rarity, _))| (leaf.phrase, *rarity))
    }

    /// A session's matching messages, best first.
    pub fn candidates(&self, session: u32) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        self.score(session, &mut Scratch::default(), |candidate| candidates.push(candidate));
        // Entries come in the session's order, and ties go to what was said first.
        candidates
            .chunk_by_mut(|a, b| a.entry == b.entry)
            .for_each(|found| found.sort_by_key(|found| found.n));
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates
    }

    /// Scores a session, and calls `each` with its matching messages.
    pub(super) fn score(
        &self,
        session: u32,
        scratch: &mut Scratch,
        mut each: impl FnMut(Candidate),
    ) -> Score {
        let leaves = &self.matches.leaves;
        scratch.totals.clear();
        scratch.totals.resize(leaves.len(), (0.0, 0.0));
        let (mut best, mut together) = self.score_title(session, scratch);
        let mut words = 0.0;
        for &at in &self.view.group(session).entries {
            let entry = &self.view.catalog().entries[at as usize];
            words += if entry.shadowed { 0.0 } else { length(entry) };
            self.score_messages(entry, scratch);
            for n in scratch.touched.drain(..) {
                let cell = std::mem::take(&mut scratch.cells[n as usize]);
                let score = cell.score * if entry.facts.is_abandoned(n) { ABANDONED } else { 1.0 };
                (best, together) = (best.max(score), together.max(cell.clauses));
                if cell.clauses > 0 {
                    each(Candidate { entry: at, n, score });
                }
            }
        }

        let mut satisfied = vec![false; leaves.last().map_or(0, |leaf| leaf.clause + 1)];
        let mut whole = 0.0;
        for ((leaf, (_, rarity)), (count, quality)) in leaves.iter().zip(&self.rarities).zip(&scratch.totals)
        {
            satisfied[leaf.clause] |= *count > 0.0;
            whole += rarity * quality * SESSION.weigh(*count, words as f32 / self.session_length);
        }
        Score { value: best + SESSION_SHARE * whole, satisfied, together }
    }

    fn score_title(&self, session: u32, scratch: &mut Scratch) -> (f32, u16) {
        let (mut cell, title) = (Cell::default(), Doc::new(Kind::User, Weight::TITLE, 0));
        for (leaf, titles) in self.matches.titles.iter().enumerate() {
            if let Ok(at) = titles.binary_search_by_key(&session, |posting| posting.doc) {
                self.count(leaf, &titles[at], title, &mut cell, &mut scratch.totals[leaf]);
            }
        }
        (cell.score, cell.clauses)
    }

    fn score_messages(&self, entry: &Entry, Scratch { cells, touched, totals }: &mut Scratch) {
        cells.resize(cells.len().max(entry.facts.messages as usize + 1), Cell::default());
        self.each_posting(entry, |leaf, n, posting, doc| {
            let cell = &mut cells[n as usize];
            if cell.last_clause == 0 {
                touched.push(n);
            }
            self.count(leaf, posting, doc, cell, &mut totals[leaf]);
        });
    }

    /// Calls `each` with every leaf that a message of the entry has, and that message's position.
    #[inline]
    pub(super) fn each_posting(&self, entry: &Entry, mut each: impl FnMut(usize, u32, &Posting, Doc)) {
        let index = self.view.index();
        for piece in &entry.pieces {
            let layer = index.position(piece);
            let docs = index.layers[layer].docs();
            for (leaf, postings) in self.matches.layers[layer].iter().enumerate() {
                let from = postings.partition_point(|posting| posting.doc < piece.docs.start);
                for posting in postings[from..].iter().take_while(|posting| posting.doc < piece.docs.end) {
                    each(
                        leaf,
                        piece.first_n + posting.doc - piece.docs.start,
                        posting,
                        docs[posting.doc as usize],
                    );
                }
            }
        }
    }

    /// Adds a posting to its message and its session.
    #[inline]
    fn count(&self, leaf: usize, posting: &Posting, doc: Doc, cell: &mut Cell, total: &mut (f32, f32)) {
        let weight = doc.weight();
        let worth = self.rarities[leaf].0
            * posting.quality
            * weight
            * MESSAGE.weigh(posting.count, doc.words() / self.message_length);
        let Leaf { clause, need, .. } = self.matches.leaves[leaf];
        cell.score += worth;
        cell.clauses += u16::from(need != Need::Optional && cell.last_clause != clause as u16 + 1);
        cell.last_clause = clause as u16 + 1;
        total.0 += weight * weight * posting.count.min(MOST_REPEATS);
        total.1 = total.1.max(posting.quality * weight.sqrt());
    }
}

/// An entry's length in weighted words.
fn length(entry: &Entry) -> f64 {
    entry.pieces.iter().map(|piece| f64::from(piece.words)).sum()
}
