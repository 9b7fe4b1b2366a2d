//! Answers a request: [`select`] the sessions, find the [`matching`] messages, [`score`] and rank,
//! and cut [`excerpt`]s for one page.

mod answer;
mod correct;
mod exact;
mod excerpt;
mod matching;
mod names;
mod postings;
mod rank;
mod request;
mod score;
mod select;
mod slips;

use std::cmp::Reverse;

use rayon::prelude::*;

pub(crate) use answer::{Answer, Hit, Match, Matched};
pub(crate) use excerpt::Highlighter;
pub(crate) use names::FileName;
pub(crate) use rank::Ranked;
pub(crate) use request::{Filter, Request, agent_named};
pub(crate) use score::Candidate;
pub(crate) use select::Selection;

use self::score::Scorer;
use crate::error::Result;
use crate::query::Query;
use crate::view::View;

/// Searches, or lists the latest sessions if there is no query.
pub(crate) fn search(view: &View, request: &Request) -> Result<Answer> {
    let selection = Selection::new(view, &request.filter)?;
    let ranking = Ranking::new(view, &selection, request)?;
    let page = ranking.sessions.par_iter().skip(request.offset).take(request.limit);
    let sessions = page
        .map(|ranked| ranking.present(ranked, &ranking.candidates(ranked.session), request.hits))
        .collect::<Result<_>>()?;
    Ok(ranking.into_answer(sessions))
}

/// Every session that matches a request, best first. Paging is left to the caller.
pub(crate) struct Ranking<'a> {
    view: &'a View,
    selection: &'a Selection,
    pub sessions: Vec<Ranked>,
    /// Missing in list mode.
    scorer: Option<Scorer<'a>>,
    pub highlighter: Highlighter,
    /// The query as it was searched.
    query: String,
    /// What the caller must be told about how the query was taken.
    pub notes: Vec<String>,
}

impl<'a> Ranking<'a> {
    pub fn new(view: &'a View, selection: &'a Selection, request: &Request) -> Result<Self> {
        let text = if request.exact { &request.query } else { request.query.trim() };
        let (sessions, highlighter, query, notes) =
            (Vec::new(), Highlighter::Nothing, text.to_owned(), Vec::new());
        let mut ranking = Self { view, selection, sessions, scorer: None, highlighter, query, notes };
        if text.is_empty() {
            ranking.list();
            return Ok(ranking);
        }
        crate::query::check_length(text)?;
        match (!request.exact).then(|| Query::parse(text, view.settings.env.now())).transpose()? {
            Some(query) if !query.clauses.is_empty() => ranking.by_words(query, request.strict)?,
            // Punctuation such as `?.` has no words, so it can only be meant literally.
            _ => ranking.by_literal(request.strict)?,
        }
        Ok(ranking)
    }

    fn list(&mut self) {
        let mut sessions: Vec<u32> = self.selection.active(self.view).collect();
        sessions.sort_by_cached_key(|&session| Reverse(self.view.span(session).end));
        self.sessions =
            sessions.into_iter().map(|session| Ranked { session, how: Match::All, score: 1.0 }).collect();
    }

    fn by_literal(&mut self, strict: bool) -> Result<()> {
        let (matches, literal) = exact::find(self.view, self.selection, &self.query, strict)?;
        if literal.is_folded() {
            self.notes
                .push("no message has that text as typed; these have it with other white space.".to_owned());
        }
        let scorer = Scorer::new(self.view, self.selection, matches);
        self.sessions = rank::rank(&scorer, &Query::default());
        (self.scorer, self.highlighter) = (Some(scorer), Highlighter::Literal(literal));
        Ok(())
    }

    fn by_words(&mut self, query: Query, strict: bool) -> Result<()> {
        self.run(&query)?;
        let is_complete = |ranked: &Ranked| ranked.how == Match::All;
        let has_complete = self.sessions.iter().any(is_complete);
        let is_answered = has_complete || query.is_question && !self.sessions.is_empty();
        if !strict && !is_answered && self.try_corrected(&query)? {
            return Ok(());
        }
        if strict || has_complete && !query.is_question {
            self.sessions.retain(is_complete);
        }
        Ok(())
    }

    /// Searches again with unknown words put right. Returns whether that is the better answer.
    fn try_corrected(&mut self, query: &Query) -> Result<bool> {
        let Some(text) = correct::correct(self.view.index(), query, &self.query)? else { return Ok(false) };
        let (corrected, had_partial) =
            (Query::parse(&text, self.view.settings.env.now())?, !self.sessions.is_empty());
        self.run(&corrected)?;
        if self.sessions.iter().any(|ranked| ranked.how == Match::All) {
            self.sessions.retain(|ranked| ranked.how == Match::All);
            self.sessions.iter_mut().for_each(|ranked| ranked.how = Match::Corrected);
        } else if had_partial || self.sessions.is_empty() {
            return self.run(query).map(|()| false);
        }
        self.notes.push(format!("nothing matches `{}`; corrected to `{text}`.", self.query));
        self.query = text;
        Ok(true)
    }

    fn run(&mut self, query: &Query) -> Result<()> {
        let scorer =
            Scorer::new(self.view, self.selection, matching::find(self.view, self.selection, query)?);
        self.sessions = rank::rank(&scorer, query);
        self.highlighter = Highlighter::words(query, scorer.rarities());
        self.scorer = Some(scorer);
        Ok(())
    }

    /// A session's matching messages, best first. In list mode they are those that a filter found.
    pub fn candidates(&self, session: u32) -> Vec<Candidate> {
        self.scorer
            .as_ref()
            .map_or_else(|| self.selection.witnesses(session), |scorer| scorer.candidates(session))
    }

    /// One session of the answer, with excerpts of the first `hits` of its `candidates`.
    pub fn present(&self, ranked: &Ranked, candidates: &[Candidate], hits: usize) -> Result<Matched> {
        let hits = candidates
            .iter()
            .take(hits)
            .map(|candidate| excerpt::hit(self.view, *candidate, &self.highlighter));
        let (session, hit_count) = (self.view.describe(ranked.session), candidates.len());
        Ok(Matched {
            session,
            key: ranked.session,
            how: ranked.how,
            score: ranked.score,
            hit_count,
            hits: hits.collect::<Result<_>>()?,
        })
    }

    /// The answer that has `sessions` as its page.
    pub fn into_answer(mut self, sessions: Vec<Matched>) -> Answer {
        let partial = sessions.iter().filter(|matched| matched.how == Match::Partial).count();
        if partial > 0 {
            let whose = if partial == sessions.len() {
                "these are".to_owned()
            } else {
                format!("{partial} of these are")
            };
            self.notes.push(format!(
                "{whose} partial matches, which lack some of the words (--strict leaves them out)."
            ));
        }
        let mut answer = Answer::empty(self.view);
        answer.notes.splice(0..0, self.notes);
        let outlet = self.view.settings.outlet;
        answer.notes.iter_mut().chain([&mut self.query]).for_each(|text| outlet.clean_in_place(text));
        Answer { sessions, total: self.sessions.len(), query: self.query, ..answer }
    }
}
