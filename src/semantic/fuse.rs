//! Weighs words, vectors and the reranker's verdict against each other.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::nearness::{Closeness, NEAR, Nearness};
use crate::error::Result;
use crate::model::SessionId;
use crate::query::{Expr, Query};
use crate::search::{Match, Prospect, Ranked, Ranking, Scout};
use crate::view::View;

/// What a cosine of 1 is worth. A good match by words is worth 1.
const CLOSENESS: f32 = 2.5;
/// A long session has something near to anything. It loses this for each e-fold of its messages.
const BY_CHANCE: f32 = 0.05;
/// What is left of the closeness of one exchange that another tool set off.
const AUTOMATED: f32 = 0.5;
/// What a session gains if words and meaning both answer the query in one exchange, and how many can.
const TOGETHER: f32 = 3.0;
const LOOKED_AT: usize = 30;
/// What it gains for a passage that does.
const ANSWERS: f32 = 2.5;
/// What one unit of the reranker's logit is worth to a session, and to a passage.
const VERDICT: f32 = 0.07;
const PASSAGE_VERDICT: f32 = 0.01;
/// Below this logit the reranker sees no connection, and its order is noise.
const UNRELATED: f32 = -10.0;
/// More than a session can score that lacks the name which was asked for.
const EXACT: f32 = 100.0;

/// The sessions that match by words or by meaning, best first. Those that are `exact` lead.
pub(super) fn rank(
    view: &View,
    by_words: &Ranking<'_>,
    nearness: &Nearness,
    scout: &Scout<'_>,
    is_exact: impl Fn(SessionId) -> bool,
) -> Result<Vec<Ranked>> {
    let good = good_score(by_words);
    let share = |ranked: &Ranked| {
        let lead = if is_exact(ranked.session) { EXACT } else { 0.0 };
        (ranked.session, Ranked { score: lead + ranked.score / good, ..*ranked })
    };
    let mut sessions: FxHashMap<SessionId, Ranked> = by_words.sessions.iter().map(share).collect();
    for &Closeness { session, best, messages } in &nearness.sessions {
        if best >= NEAR {
            let ranked =
                sessions.entry(session).or_insert(Ranked { session, how: Match::Partial, score: 0.0 });
            ranked.how = if ranked.how == Match::Partial { Match::Semantic } else { ranked.how };
        }
        let closeness = CLOSENESS * best - BY_CHANCE * (messages as f32).ln();
        let trust = if view.catalog().card(session)?.is_automated { AUTOMATED } else { 1.0 };
        sessions.entry(session).and_modify(|ranked| ranked.score += closeness.max(0.0) * trust);
    }
    let with_recency =
        |ranked: Ranked| view.catalog().card(ranked.session).map(|card| (card.recency(), ranked));
    let mut latest_first: Vec<_> = sessions.into_values().map(with_recency).try_collect()?;
    latest_first.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    // The sort by score keeps that order among equals.
    let mut sessions: Vec<Ranked> = latest_first.into_iter().map(|(_, ranked)| ranked).collect();
    sessions.sort_by(|a, b| b.score.total_cmp(&a.score));
    sessions.par_iter_mut().take(LOOKED_AT).filter(|ranked| ranked.score < EXACT).try_for_each(|ranked| {
        view.catalog()
            .session(ranked.session)
            .map(|session| ranked.score += TOGETHER * scout.evidence(&session))
    })?;
    sessions.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(sessions)
}

/// The best score by words, or about that of a message with all the words if that is more. The best
/// of a poor lot, such as one stray word, must not outweigh the meaning.
fn good_score(ranking: &Ranking<'_>) -> f32 {
    const ALL_WORDS: f32 = 4.0;
    let least = f32::MIN_POSITIVE.max(ALL_WORDS * ranking.highlighter.total_worth());
    ranking.sessions.iter().fold(least, |best, ranked| best.max(ranked.score))
}

/// A passage that the reranker has read: its session, message and pick, by their positions.
pub(super) type Judged = (usize, usize, usize);

/// Whether the reranker could change a session's place.
pub(super) fn is_open(prospect: &Prospect) -> bool {
    prospect.ranked.score < EXACT
}

/// Adds the reranker's logits to the passages that it read, and to their sessions.
pub(super) fn add_verdicts(prospects: &mut [Prospect], passages: &[Judged], logits: &[f32]) {
    let verdicts: Vec<f32> =
        logits.iter().map(|logit| logit.clamp(UNRELATED, -UNRELATED) - UNRELATED).collect();
    // A passage is held against the others that were read, so that one which was not keeps its place.
    let usual = verdicts.iter().sum::<f32>() / verdicts.len().max(1) as f32;
    let mut best = vec![0.0; prospects.len()];
    for (&(session, reading, pick), verdict) in passages.iter().zip(verdicts) {
        prospects[session].readings[reading].picks[pick].score *= (PASSAGE_VERDICT * (verdict - usual)).exp();
        best[session] = verdict.max(best[session]);
    }
    for (prospect, best) in prospects.iter_mut().zip(best) {
        prospect.ranked.score += ANSWERS * prospect.evidence() + VERDICT * best;
    }
}

/// Whether a query names something, such as `parse_config`, `E0502` or a quoted phrase, rather than
/// describing it. The models can only guess at a name, so the sessions that have it come first.
pub(super) fn is_precise(text: &str, query: &Query) -> bool {
    let is_name = |word: &str| {
        let inside = || word.trim_end_matches(['.', ':']).chars().skip(1);
        let is_mixed_case = word.contains(char::is_lowercase) && inside().any(char::is_uppercase);
        let is_code = word.contains(char::is_alphabetic) && inside().any(char::is_numeric);
        is_mixed_case || is_code || word.starts_with(['-', '"']) || inside().any(|c| "_./\\:".contains(c))
    };
    let has_operators = query.clauses.iter().any(|clause| !matches!(clause.expr, Expr::Phrase(_)));
    query.phrases.len() <= 1 || !query.is_question && (has_operators || text.split_whitespace().any(is_name))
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
