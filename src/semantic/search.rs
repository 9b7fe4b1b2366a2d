//! One search by words and meaning together.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::download_notice;
use super::fuse::{self, Judged};
use super::models::{Models, Reading};
use super::nearness::Nearness;
use super::passages;
use crate::catalog::SessionEntry;
use crate::error::Result;
use crate::model::MessageId;
use crate::query::{Expr, Query};
use crate::search::{Answer, Match, Prospect, Ranking, Request, Selection};
use crate::view::{Fetcher, View};

/// The reranker reads so many passages, from so many sessions. Nearly all the time goes there.
const RERANKED_PASSAGES: usize = 16;
const RERANKED_SESSIONS: usize = 8;

/// Searches by words and by meaning together.
pub(crate) fn search(view: &View, request: &Request) -> Result<Answer> {
    let text = request.query.trim();
    if text.is_empty() {
        return crate::search::search(view, request);
    }
    let (settings, selection) = (&view.settings, Selection::new(view, &request.filter)?);
    let mut ranking = Ranking::new(&selection, request)?;
    ranking.look_closer()?;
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

    let is_precise = fuse::is_precise(text, &query);
    let exact = ranking.sessions.iter().filter(|ranked| is_precise && ranked.how == Match::All);
    let exact: FxHashSet<_> = exact.map(|ranked| ranked.session).collect();
    let is_exact = |session| exact.contains(&session);
    let nearness = Nearness::new(&selection, &models, text, is_exact)?;
    ranking.notes.extend((nearness.missing > 0).then(|| {
        format!(
            "{} older messages were searched by words alone; `recall --embed` adds them.",
            nearness.missing
        )
    }));
    let Some(scout) = ranking.scout(Some(&nearness)) else { return ranking.into_answer(Vec::new()) };

    let sessions = fuse::rank(view, &ranking, &nearness, &scout, is_exact)?;
    let judge = |prospects: &mut [Prospect]| rerank(view, &models, text, prospects);
    let page = ranking.page(Some(&scout), &sessions, request, Some(&judge))?;
    if settings.env.text("RECALL_TIMING") == Some("1") {
        let _ = writeln!(io::stderr(), "models: {} ms", models.spent().as_millis());
    }
    ranking.sessions = sessions;
    ranking.into_answer(page)
}

fn has_not(expr: &Expr) -> bool {
    match expr {
        Expr::Not(..) => true,
        Expr::And(parts) | Expr::Or(parts) => parts.iter().any(has_not),
        Expr::Phrase(_) | Expr::Near(..) => false,
    }
}

/// Has the reranker read the best passages, and adds its verdicts to them and to their sessions.
///
/// It was trained on prose, and would put any command or output below any sentence. So it sees none.
fn rerank(view: &View, models: &Models, query: &str, prospects: &mut [Prospect]) -> Result<()> {
    let mut chosen: Vec<(f32, Judged)> = Vec::new();
    for (session, prospect) in
        prospects.iter().enumerate().take(RERANKED_SESSIONS).filter(|(_, prospect)| fuse::is_open(prospect))
    {
        let first = chosen.len();
        for (at, reading) in prospect.readings.iter().enumerate().filter(|(_, it)| it.is_said()) {
            let picks = reading.picks.iter().enumerate();
            chosen.extend(picks.map(|(pick, it)| (it.score * prospect.ranked.score, (session, at, pick))));
        }
        // Each session's best is read in any case, or else the session could only fall behind.
        let best = chosen[first..].iter_mut().max_by(|a, b| a.0.total_cmp(&b.0));
        best.into_iter().for_each(|best| best.0 = f32::MAX);
    }
    chosen.sort_by(|a, b| b.0.total_cmp(&a.0));
    let chosen: Vec<Judged> = chosen.into_iter().take(RERANKED_PASSAGES).map(|(_, judged)| judged).collect();
    let reading = |&(session, at, pick): &Judged| {
        let reading = &prospects[session].readings[at];
        let (text, pick) = (reading.passage(&reading.picks[pick]).to_owned(), &reading.picks[pick]);
        let before = match reading.before(pick) {
            "" => said_before(view, &prospects[session].session, reading.lead.message())?,
            before => before.to_owned(),
        };
        Ok(Reading { before, text })
    };
    let logits = models.judge(query, &chosen.iter().map(reading).collect::<Result<Vec<_>>>()?);
    fuse::add_verdicts(prospects, &chosen, &logits);
    Ok(())
}

/// The last passage of the message before one, if that is chat: a reply seldom repeats what it replies to.
fn said_before(
    view: &View,
    session: &SessionEntry,
    MessageId { transcript, n }: MessageId,
) -> Result<String> {
    let is_chat =
        |fetcher: &Fetcher<'_>| fetcher.rows.get(n - 1).is_some_and(|row| passages::is_embedded(row.shape()));
    let Some(mut fetcher) = session.transcript(transcript).map(|entry| view.fetcher(entry)).filter(is_chat)
    else {
        return Ok(String::new());
    };
    let text = view.settings.redactor.clean(&fetcher.message(n - 1)?.text).into_owned();
    Ok(passages::spans(&text).pop().map(|span| text[span].to_owned()).unwrap_or_default())
}
