//! Finds the messages and titles that satisfy each clause of a query.

use rayon::prelude::*;

use super::Selection;
use super::postings::{self, Posting, Span, retain_by_presence, union};
use crate::error::Result;
use crate::index::{Batch, Layer};
use crate::query::{Clause, Expr, Need, Query, Word};
use crate::view::View;

/// Something that is looked for and scored: a phrase, within one clause.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leaf {
    pub phrase: usize,
    pub clause: usize,
    pub need: Need,
}

/// Where each leaf was found.
pub(crate) struct Matches {
    /// In the order of their clauses.
    pub(super) leaves: Vec<Leaf>,
    /// For each layer and leaf, the messages that count.
    pub(super) layers: Vec<Vec<Vec<Posting>>>,
    /// For each leaf, the titles, with the session in the place of the document.
    pub(super) titles: Vec<Vec<Posting>>,
    /// For each leaf, the sessions of all of those, in order.
    pub(super) sessions: Vec<Vec<u32>>,
}

impl Matches {
    /// Collects what `search` finds for each leaf in each layer, as far as the selection admits it.
    pub(super) fn collect(
        view: &View,
        selection: &Selection,
        leaves: Vec<Leaf>,
        titles: Vec<Vec<Posting>>,
        search: impl Fn(usize, &Layer) -> Result<Vec<Vec<Posting>>> + Sync,
    ) -> Result<Self> {
        let in_layer = |(at, layer): (usize, Option<&Layer>)| {
            let mut found =
                layer.map_or_else(|| Ok(vec![Vec::new(); leaves.len()]), |layer| search(at, layer))?;
            let mut sessions = vec![Vec::new(); leaves.len()];
            for (postings, sessions) in found.iter_mut().zip(&mut sessions) {
                selection.retain(
                    view,
                    at,
                    postings,
                    |posting| posting.doc,
                    |stretch, _| {
                        if sessions.last() != Some(&stretch.session) {
                            sessions.push(stretch.session);
                        }
                    },
                );
            }
            Ok((found, sessions))
        };
        let (layers, by_layer): (Vec<_>, Vec<_>) =
            selection.layers(view).into_par_iter().enumerate().map(in_layer).collect::<Result<_>>()?;
        let of_leaf = |(leaf, titles): (usize, &Vec<Posting>)| {
            let mut sessions: Vec<u32> = by_layer
                .iter()
                .flat_map(|sessions| &sessions[leaf])
                .copied()
                .chain(titles.iter().map(|title| title.doc))
                .collect();
            sessions.sort_unstable();
            sessions.dedup();
            sessions
        };
        Ok(Self { sessions: titles.iter().enumerate().map(of_leaf).collect(), leaves, layers, titles })
    }
}

pub(super) fn find(view: &View, selection: &Selection, query: &Query) -> Result<Matches> {
    let of_clause = |(clause, at): (&Clause, usize)| {
        let need = clause.need;
        clause.expr.wanted().into_iter().map(move |phrase| Leaf { phrase, clause: at, need })
    };
    let leaves = query.clauses.iter().zip(0..).flat_map(of_clause).collect();
    Matches::collect(view, selection, leaves, in_titles(view, selection, query)?, |_, layer| {
        in_layer(layer, query)
    })
}

/// The titles of the selected sessions that were active at the right time.
pub(super) fn titles<'a>(view: &'a View, selection: &'a Selection) -> impl Iterator<Item = (u32, &'a str)> {
    let titled = selection
        .sessions
        .iter()
        .filter(|_| selection.has_titles())
        .filter_map(|&session| Some((session, view.title(session)?)));
    titled.filter(|(session, _)| selection.period().overlaps(view.span(*session)))
}

/// Titles change, so they are in no layer. Those that might match are indexed here and now.
fn in_titles(view: &View, selection: &Selection, query: &Query) -> Result<Vec<Vec<Posting>>> {
    fn beginnings(word: &Word) -> Vec<&str> {
        let forms = word
            .pattern
            .forms
            .iter()
            .chain(&word.pattern.start)
            .map(|form| &form[..form.floor_char_boundary(3)]);
        forms.chain(word.parts.first().into_iter().flat_map(beginnings)).collect()
    }
    let mut beginnings: Vec<&str> =
        query.phrases.iter().flat_map(|phrase| beginnings(&phrase.words[0])).collect();
    beginnings.sort_unstable();
    beginnings.dedup();
    let (mut batch, mut sessions) = (Batch::new(0), Vec::new());
    for (session, title) in titles(view, selection) {
        let lower = title.to_ascii_lowercase();
        if !title.is_ascii() || beginnings.iter().any(|beginning| lower.contains(beginning)) {
            batch.add_title(title);
            sessions.push(session);
        }
    }
    let mut found = in_layer(&batch.finish(), query)?;
    found.iter_mut().flatten().for_each(|posting| posting.doc = sessions[posting.doc as usize]);
    Ok(found)
}

/// The postings of each leaf, in the messages that satisfy its whole clause.
fn in_layer(layer: &Layer, query: &Query) -> Result<Vec<Vec<Posting>>> {
    let mut search = Search { layer, query, found: vec![None; query.phrases.len()] };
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
    layer: &'a Layer,
    query: &'a Query,
    /// The postings of each phrase, once they have been read.
    found: Vec<Option<Vec<Posting>>>,
}

impl Search<'_> {
    fn postings(&mut self, phrase: usize) -> Result<&mut Vec<Posting>> {
        Ok(match &mut self.found[phrase] {
            Some(found) => found,
            unread => unread.insert(postings::postings(self.layer, &self.query.phrases[phrase])?),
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
                        postings::spans(self.layer, &self.query.phrases[*phrase], &docs)?
                            .into_iter()
                            .map(|span| (span, at)),
                    );
                }
                spans.sort_by_key(|(span, _)| (span.doc, span.first));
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
