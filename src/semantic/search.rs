//! One search by words and meaning together.

use std::io::{self, Write};

use rayon::prelude::*;

use super::fuse::{self, Evidence, Neighbour};
use super::models::{Models, Reading};
use super::store::{Probe, Store};
use super::{backlog, download_notice, passages};
use crate::error::{ErrorKind, Result};
use crate::query::{Expr, Query};
use crate::search::{Answer, Candidate, Highlighter, Matched, Ranking, Request, Selection};
use crate::text::one_line;
use crate::view::View;

/// The reranker reads so many passages of each of so many sessions. Nearly all the time goes there.
const RERANKED_PASSAGES: usize = 2;
const RERANKED_SESSIONS: usize = 6;
/// A longer record is bulk output, and not worth reading for one passage.
const LONGEST_RECORD: u64 = 1 << 20;
/// An excerpt's length in characters.
const EXCERPT: usize = 200;

/// Searches by words and by meaning together.
pub(crate) fn search(view: &View, request: &Request) -> Result<Answer> {
    let text = request.query.trim();
    if text.is_empty() {
        return crate::search::search(view, request);
    }
    let (settings, selection) = (&view.settings, Selection::new(view, &request.filter)?);
    let mut ranking = Ranking::new(view, &selection, request)?;
    let query = Query::parse(text, settings.env.now())?;
    if query.phrases.is_empty() || query.clauses.iter().any(|clause| has_not(&clause.expr)) {
        let mut answer = crate::search::search(view, request)?;
        answer
            .notes
            .push("matched by words alone: the models cannot read NOT or bare punctuation.".to_owned());
        return Ok(answer);
    }
    ranking.notes.extend(download_notice(settings).map(|what| format!("downloaded {what}.")));
    let models = Models::open(settings)?;

    let neighbours = neighbours(view, &selection, &models, text, &mut ranking.notes)?;
    let mut sessions = fuse::gather(view, (text, &query), &ranking, neighbours.into_iter());
    let top = sessions.len().min(RERANKED_SESSIONS);
    rerank(view, &ranking, &models, text, &mut sessions[..top])?;
    if settings.env.text("RECALL_TIMING") == Some("1") {
        let _ = writeln!(io::stderr(), "models: {} ms", models.spent().as_millis());
    }

    ranking.sessions = sessions.iter().map(Evidence::ranked).collect();
    let page = sessions.par_iter().skip(request.offset).take(request.limit);
    let page = page.map(|found| present(view, &ranking, found, request.hits)).collect::<Result<_>>()?;
    Ok(ranking.into_answer(page))
}

fn has_not(expr: &Expr) -> bool {
    match expr {
        Expr::Not(..) => true,
        Expr::And(parts) | Expr::Or(parts) => parts.iter().any(has_not),
        Expr::Phrase(_) | Expr::Near(..) => false,
    }
}

/// How near each selected message is to the query, once a small backlog has been embedded.
fn neighbours(
    view: &View,
    selection: &Selection,
    models: &Models,
    query: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<(u32, Neighbour)>> {
    let (said, mut store) =
        (passages::selected(view, selection), Store::open(&view.settings, models.space()));
    let missing = backlog::missing(&said, &store);
    let (newest, left) = missing.split_at(missing.len().min(backlog::ROUND));
    if !newest.is_empty() {
        backlog::work_off(view, models, &mut store, newest)?;
        // In a folder that cannot be written, they still serve this search.
        store.save().or_else(|error| if error.kind() == ErrorKind::Io { Ok(()) } else { Err(error) })?;
    }
    if !left.is_empty() {
        notes.push(format!(
            "{} older messages were searched by words alone; `recall --embed` adds them.",
            left.len()
        ));
    }
    let probe = Probe::new(&models.embed(&[query]).concat());
    let near = said.par_iter().with_min_len(1024).filter_map(|said| {
        let (passage, cosine) = store.nearest(said.key, &probe)?;
        Some((said.session, Neighbour { entry: said.entry, n: said.n, passage, cosine }))
    });
    Ok(near.collect())
}

/// Has the reranker read the best passages of each session, and puts the sessions in its order.
fn rerank(
    view: &View,
    ranking: &Ranking<'_>,
    models: &Models,
    query: &str,
    sessions: &mut [Evidence],
) -> Result<()> {
    let is_readable = |hit: &Candidate| {
        let record = view
            .index()
            .doc(&view.catalog().entries[hit.entry as usize], hit.n)
            .map(|(_, detail)| detail.record());
        record.is_some_and(|record| record.end - record.start <= LONGEST_RECORD)
    };
    let mut chosen = Vec::new();
    for (at, found) in sessions.iter().enumerate().filter(|(_, found)| found.is_open()) {
        let hits = found.hits(ranking.candidates(found.session)).into_iter().filter(is_readable);
        chosen.extend(hits.take(RERANKED_PASSAGES).map(|hit| (at, hit)));
    }
    let readings =
        chosen.par_iter().map(|&(at, hit)| reading(view, &ranking.highlighter, &sessions[at], hit));
    let readings = readings.collect::<Result<Vec<_>>>()?;
    for ((at, hit), score) in chosen.into_iter().zip(models.judge(query, &readings)) {
        sessions[at].verdicts.push(Candidate { score, ..hit });
    }
    fuse::sort(sessions);
    Ok(())
}

/// The best passage of a hit, after the one before it: a reply seldom repeats what it replies to.
fn reading(view: &View, highlighter: &Highlighter, found: &Evidence, hit: Candidate) -> Result<Reading> {
    let (entry, outlet) = (&view.catalog().entries[hit.entry as usize], view.settings.outlet);
    let mut fetcher = view.fetcher(entry);
    let follows_chat =
        hit.n > 1 && view.index().doc(entry, hit.n - 1).is_some_and(|(doc, _)| passages::is_embedded(*doc));
    let before =
        if follows_chat { passages::cut(&fetcher.message(hit.n - 1)?.text, outlet).pop() } else { None };
    let mut passages = passages::cut(&fetcher.message(hit.n)?.text, outlet);
    let by_words = || (0..passages.len()).rev().max_by_key(|&at| highlighter.find(&passages[at]).len());
    passages.truncate(found.passage(hit.entry, hit.n).or_else(by_words).unwrap_or(0) + 1);
    let text = passages.pop().unwrap_or_default();
    Ok(Reading { before: passages.pop().or(before).unwrap_or_default(), text })
}

fn present(view: &View, ranking: &Ranking<'_>, found: &Evidence, hits: usize) -> Result<Matched> {
    let mut matched =
        ranking.present(&found.ranked(), &found.hits(ranking.candidates(found.session)), hits)?;
    // With no word to centre on, an excerpt shows the message's start, which may not be what matched.
    for hit in matched.hits.iter_mut().filter(|hit| hit.highlights.is_empty()) {
        if let Some(at @ 1..) = found.passage(hit.entry, hit.n)
            && let Some(passage) = passages::read(view, hit.entry, hit.n, view.settings.outlet)?.get(at)
        {
            hit.text = one_line(&format!("…{passage}"), EXCERPT);
        }
    }
    Ok(matched)
}
