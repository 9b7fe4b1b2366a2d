//! Orders sessions: their scores, lifted by what else is known about them.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::score::Scratch;
use super::{Match, Scorer};
use crate::model::{Period, Time, path};
use crate::query::{Expr, Need, Query};
use crate::text::tokenize;
use crate::view::View;

/// What today's session gains over a very old one. Half of it is gone after [`HALF_LIFE`].
const RECENCY: f32 = 0.2;
const HALF_LIFE: f32 = 30.0 * Time::DAY as f32;
/// What a session gains for having all the words in one message, or at all.
const TOGETHER: f32 = 0.15;
const COMPLETE: f32 = 0.1;
/// What it gains for being from the time that the query names, and how soon that fades outside it.
const NAMED_TIME: f32 = 2.0;
const NAMED_TIME_HALF_LIFE: f32 = 4.0 * Time::DAY as f32;
const NAMED_PROJECT: f32 = 0.6;
/// What is left of the score of one exchange that another tool set off.
const AUTOMATED: f32 = 0.25;
/// Just enough to break a tie.
const SUCCESS: f32 = 0.02;

/// A session's place in an answer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ranked {
    pub session: u32,
    pub how: Match,
    pub score: f32,
}

/// Every session that has any word of substance, best first.
pub(super) fn rank(scorer: &Scorer<'_>, query: &Query) -> Vec<Ranked> {
    let (view, matches) = (scorer.view, &scorer.matches);
    let of_substance =
        matches.leaves.iter().zip(&matches.sessions).filter(|(leaf, _)| leaf.need == Need::Required);
    let mut sessions: Vec<u32> = of_substance.flat_map(|(_, sessions)| sessions).copied().collect();
    sessions.sort();
    sessions.dedup();

    let (now, projects) = (view.settings.env.now(), named_projects(view, query));
    let mut needed: Vec<usize> =
        matches.leaves.iter().filter(|leaf| leaf.need != Need::Optional).map(|leaf| leaf.clause).collect();
    needed.dedup();
    let place = |scratch: &mut Scratch, session: u32| {
        let (score, span) = (scorer.score(session, scratch, drop), view.span(session));
        let project = projects.first().and_then(|_| view.project(session)).map(path::name);
        let naming = projects.iter().find(|(name, _)| Some(*name) == project).map(|(_, clause)| *clause);
        // Being in the project that a word names is as good as having the word.
        let is_complete = needed.iter().all(|&clause| score.satisfied[clause] || naming == Some(clause));
        let lifts = [
            RECENCY * fading(now.0 - span.end.0, HALF_LIFE),
            if usize::from(score.together) == needed.len() { TOGETHER } else { 0.0 },
            if is_complete { COMPLETE } else { 0.0 },
            query
                .period
                .map_or(0.0, |period| NAMED_TIME * fading(distance(period, span), NAMED_TIME_HALF_LIFE)),
            naming.map_or(0.0, |_| NAMED_PROJECT),
            if view.is_automated(session) { AUTOMATED - 1.0 } else { 0.0 },
            if view.summary(session).is_some_and(|summary| summary.outcome == "yes") { SUCCESS } else { 0.0 },
        ];
        let score = lifts.iter().fold(score.value, |score, lift| score * (1.0 + lift));
        (Ranked { session, how: if is_complete { Match::All } else { Match::Partial }, score }, span.end)
    };
    let mut ranked: Vec<_> =
        sessions.into_par_iter().with_min_len(256).map_init(Scratch::default, place).collect();
    ranked.sort_by(|(a, a_end), (b, b_end)| {
        b.score.total_cmp(&a.score).then(Reverse(a_end).cmp(&Reverse(b_end)))
    });
    ranked.into_iter().map(|(ranked, _)| ranked).collect()
}

fn fading(millis: i64, half_life: f32) -> f32 {
    (-(millis.max(0) as f32) / half_life).exp2()
}

/// The milliseconds between two periods, or less than none if they overlap.
fn distance(a: Period, b: Period) -> i64 {
    a.start.0.saturating_sub(b.end.0).max(b.start.0.saturating_sub(a.end.0))
}

/// The known projects that a clause of the query names, each with that clause.
fn named_projects<'a>(view: &'a View, query: &Query) -> Vec<(&'a str, usize)> {
    let typed = query.clauses.iter().zip(0..).filter_map(|(clause, at)| match clause.expr {
        Expr::Phrase(phrase) if clause.need == Need::Required => Some((&query.phrases[phrase].words, at)),
        _ => None,
    });
    let typed: Vec<(String, usize)> =
        typed.map(|(words, at)| (words.iter().map(|word| &*word.pattern.typed).collect(), at)).collect();
    let projects = view
        .catalog()
        .entries
        .iter()
        .filter_map(|entry| entry.facts.folders.first().filter(|_| entry.stream.machine.is_some()));
    let names = view
        .catalog()
        .projects
        .iter()
        .map(String::as_str)
        .chain(projects.map(|folder| folder.project()))
        .map(path::name);
    let naming = |name: &'a str| {
        let mut folded = String::new();
        tokenize(name, |token| folded.push_str(if token.is_whole { "" } else { token.text }));
        typed.iter().find(|(words, _)| *words == folded).map(|(_, clause)| (name, *clause))
    };
    names.collect::<rustc_hash::FxHashSet<_>>().into_iter().filter_map(naming).collect()
}
