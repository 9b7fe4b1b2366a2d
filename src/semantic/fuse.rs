//! Weighs words, vectors and the reranker's verdict against each other.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::query::{Expr, Query};
use crate::search::{Candidate, Highlighter, Match, Ranked, Ranking};
use crate::view::View;

/// The cosine from which a passage is a match, though it has none of the words.
const NEAR: f32 = 0.2;
/// What a cosine of 1 is worth. A good match by words is worth 1.
const CLOSENESS: f32 = 1.5;
/// What one unit of the reranker's logit is worth.
const VERDICT: f32 = 0.05;
/// Below this logit the reranker sees no connection, and its order is noise.
const UNRELATED: f32 = -10.0;
/// What is left of the closeness of one exchange that another tool set off.
const AUTOMATED: f32 = 0.5;

/// A message, with the passage of it that is nearest to the query.
#[derive(Debug, Clone, Copy)]
pub(super) struct Neighbour {
    pub entry: u32,
    pub n: u32,
    pub passage: usize,
    pub cosine: f32,
}

/// All that speaks for a session.
#[derive(Debug, Default)]
pub(super) struct Evidence {
    pub session: u32,
    /// How it matches by words, with its score as a share of a good one.
    words: Option<(Match, f32)>,
    /// Whether it has the very name or phrase that was asked for.
    is_exact: bool,
    pub neighbours: Vec<Neighbour>,
    closeness: f32,
    /// The passages that the reranker has read, with its logits as their scores.
    pub verdicts: Vec<Candidate>,
}

/// The sessions that match by words or by meaning, best first.
pub(super) fn gather(
    view: &View,
    query: (&str, &Query),
    by_words: &Ranking<'_>,
    neighbours: impl Iterator<Item = (u32, Neighbour)>,
) -> Vec<Evidence> {
    let mut sessions = FxHashMap::<u32, Evidence>::default();
    let good = good_score(by_words);
    let is_precise = is_precise(query.0, query.1);
    for &Ranked { session, how, score } in &by_words.sessions {
        let (words, is_exact) = (Some((how, score / good)), is_precise && how == Match::All);
        sessions.insert(session, Evidence { session, words, is_exact, ..Evidence::default() });
    }
    for (session, neighbour) in neighbours {
        let evidence = sessions.entry(session).or_insert_with(|| Evidence { session, ..Evidence::default() });
        evidence.closeness = evidence.closeness.max(neighbour.cosine);
        evidence.neighbours.push(neighbour);
    }
    let mut sessions: Vec<Evidence> =
        sessions.into_values().filter(|found| found.words.is_some() || found.closeness >= NEAR).collect();
    sessions
        .iter_mut()
        .filter(|found| view.is_automated(found.session))
        .for_each(|found| found.closeness *= AUTOMATED);
    // The sort by score keeps this order among equals.
    sessions.sort_by_cached_key(|found| (Reverse(view.span(found.session).end), found.session));
    sort(&mut sessions);
    sessions
}

/// The best score by words, or about that of a message with all the words if that is more. The best
/// of a poor lot, such as one stray word, must not outweigh the meaning.
fn good_score(ranking: &Ranking<'_>) -> f32 {
    let all_words = match &ranking.highlighter {
        Highlighter::Words(phrases) => phrases.iter().map(|(_, rarity)| rarity).sum(),
        _ => 0.0,
    };
    ranking.sessions.iter().fold(f32::MIN_POSITIVE.max(all_words), |best, ranked| best.max(ranked.score))
}

pub(super) fn sort(sessions: &mut [Evidence]) {
    sessions.sort_by(|a, b| b.score().total_cmp(&a.score()));
}

/// Whether a query names something, such as `parse_config`, `E0502` or a quoted phrase, rather than
/// describing it. The models can only guess at a name, so the sessions that have it come first.
fn is_precise(text: &str, query: &Query) -> bool {
    let is_name = |word: &str| {
        let inside = || word.trim_end_matches(['.', ':']).chars().skip(1);
        let is_mixed_case = word.contains(char::is_lowercase) && inside().any(char::is_uppercase);
        let is_code = word.contains(char::is_alphabetic) && inside().any(char::is_numeric);
        is_mixed_case || is_code || word.starts_with(['-', '"']) || inside().any(|c| "_./\\:".contains(c))
    };
    let has_operators = query.clauses.iter().any(|clause| !matches!(clause.expr, Expr::Phrase(_)));
    query.phrases.len() <= 1 || has_operators || !query.is_question && text.split_whitespace().any(is_name)
}

impl Evidence {
    fn score(&self) -> f32 {
        /// More than any other session can score.
        const EXACT: f32 = 2.0 + CLOSENESS - 2.0 * UNRELATED * VERDICT;
        let words = self.words.map_or(0.0, |(_, share)| share);
        let verdict =
            self.verdicts.iter().fold(UNRELATED, |best, verdict| best.max(verdict.score)).min(-UNRELATED);
        if self.is_exact {
            EXACT + words
        } else {
            words + CLOSENESS * self.closeness + VERDICT * (verdict - UNRELATED)
        }
    }

    /// Whether the reranker could change its place.
    pub fn is_open(&self) -> bool {
        !self.is_exact
    }

    pub fn ranked(&self) -> Ranked {
        let how = match self.words {
            Some((Match::Partial, _)) if self.closeness >= NEAR => Match::Semantic,
            Some((how, _)) => how,
            None => Match::Semantic,
        };
        Ranked { session: self.session, how, score: self.score() }
    }

    /// Its matching messages, best first, given those that match `by_words`.
    pub fn hits(&self, by_words: Vec<Candidate>) -> Vec<Candidate> {
        if self.is_exact {
            return by_words;
        }
        let best = by_words.first().map_or(1.0, |best| best.score.max(f32::MIN_POSITIVE));
        let share = self.words.map_or(0.0, |(_, share)| share) / best;
        let mut scores: FxHashMap<_, _> =
            by_words.iter().map(|hit| ((hit.entry, hit.n), hit.score * share)).collect();
        for Neighbour { entry, n, cosine, .. } in &self.neighbours {
            if *cosine >= NEAR || scores.contains_key(&(*entry, *n)) {
                *scores.entry((*entry, *n)).or_default() += CLOSENESS * cosine.max(0.0);
            }
        }
        for Candidate { entry, n, score } in &self.verdicts {
            *scores.entry((*entry, *n)).or_default() += VERDICT * (score - UNRELATED).max(0.0);
        }
        let mut hits: Vec<_> =
            scores.into_iter().map(|((entry, n), score)| Candidate { entry, n, score }).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then((a.entry, a.n).cmp(&(b.entry, b.n))));
        hits
    }

    /// Which passage of a message is nearest to the query, if it has vectors.
    pub fn passage(&self, entry: u32, n: u32) -> Option<usize> {
        self.neighbours.iter().find(|near| (near.entry, near.n) == (entry, n)).map(|near| near.passage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Time;

    #[test]
    fn names_are_told_from_descriptions() {
        let is = |text| is_precise(text, &Query::parse(text, Time(0)).unwrap());
        for name in [
            "tantivy",
            "parseConfig fails",
            "fix src/db/pool.rs",
            "error E0502",
            "\"ring buffer\" wraps",
            "a OR b",
        ] {
            assert!(is(name), "{name}");
        }
        for description in ["login keeps timing out.", "Slow API calls", "why does parse_config fail?"] {
            assert!(!is(description), "{description}");
        }
    }
}
