//! Answers a request: [`select`] the sessions, find the [`matching`] messages, [`score`] and rank.
//! Then, for one [`page`], follow each [`lead`], pick passages by [`reading`], and keep to a [`budget`].

mod answer;
mod budget;
mod caller;
mod calls;
mod census;
mod choices;
mod correct;
mod emphasis;
mod emptied;
mod exact;
mod excerpt;
mod facets;
mod forms;
mod highlight;
mod lead;
mod likeness;
mod matching;
mod names;
mod neighbours;
mod page;
mod place;
mod postings;
mod present;
mod rank;
mod reading;
mod repeats;
mod request;
mod role;
mod score;
mod select;
mod sift;
mod slips;
mod source_text;
mod words;
mod work;

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

pub(crate) use answer::{Answer, Hit, Match, Matched, Passage};
pub(crate) use budget::Dropped;
pub(crate) use calls::Found;
pub(crate) use facets::Facets;
pub(crate) use highlight::Highlighter;
pub(crate) use lead::{Meaning, Scout};
pub(crate) use names::FileName;
pub(crate) use page::Prospect;
pub(crate) use place::Place;
pub(crate) use rank::Ranked;
pub(crate) use request::{Filter, Request, agent_named};
pub(crate) use select::Selection;

#[cfg(feature = "team")]
pub(crate) use self::{
    census::{Census, in_sample},
    correct::{correct_by, correction_note},
    emptied::emptied_by,
    select::commit_start,
};

use self::score::Scorer;
use crate::catalog::Card;
use crate::error::Result;
use crate::model::{MessageId, SessionId};
use crate::query::{Intent, Need, Query};
use crate::view::View;

/// How many sessions are looked at message by message, and what one gains if an exchange has all the words.
const LOOKED_AT: usize = 30;
const CLOSE: f32 = 1.5;

/// Searches, or lists the latest sessions if there is no query.
pub(crate) fn search(view: &View, request: &Request) -> Result<Answer> {
    let selection = Selection::new(view, &request.filter)?;
    let page = request.offset..request.offset.saturating_add(request.limit);
    let mut ranking = Ranking::for_page(&selection, request, Some(page))?.explained(request)?;
    ranking.look_closer()?;
    let sessions = ranking.page(ranking.scout(None).as_ref(), &ranking.sessions, request, None)?;
    ranking.into_answer(sessions)
}

/// Every session that matches a request, best first. Paging is left to the caller.
pub(crate) struct Ranking<'a> {
    view: &'a View,
    selection: &'a Selection<'a>,
    pub sessions: Vec<Ranked>,
    /// Missing in list mode.
    scorer: Option<Scorer<'a>>,
    pub highlighter: Highlighter,
    /// Missing for a literal too.
    parsed: Option<Query>,
    /// The query as it was searched.
    query: String,
    /// What the caller must be told about how the query was taken.
    pub notes: Vec<String>,
}

impl<'a> Ranking<'a> {
    pub fn new(selection: &'a Selection<'a>, request: &Request) -> Result<Self> {
        Self::unexplained(selection, request)?.explained(request)
    }

    fn explained(mut self, request: &Request) -> Result<Self> {
        if self.sessions.is_empty() {
            self.notes.extend(emptied::note(self.view, request)?);
        }
        Ok(self)
    }

    fn unexplained(selection: &'a Selection<'a>, request: &Request) -> Result<Self> {
        Self::for_page(selection, request, None)
    }

    /// With a `page`, it may know the matches of only the sessions on that.
    fn for_page(selection: &'a Selection<'a>, request: &Request, page: Option<Range<usize>>) -> Result<Self> {
        let text = if request.exact { &request.query } else { request.query.trim() };
        let mut ranking = Self::blank(selection, text);
        if text.is_empty() {
            ranking.list()?;
            return Ok(ranking);
        }
        let query = match request.exact {
            true => crate::query::check_length(text).map(|()| None),
            false => Query::parse_as(text, selection.view.settings.env.now(), request.strict).map(Some),
        };
        match query? {
            Some(query) if !query.clauses.is_empty() => ranking.by_words(query, request.strict)?,
            // Punctuation such as `?.` has no words, so it can only be meant literally.
            _ => ranking.by_literal(request.strict, page)?,
        }
        Ok(ranking)
    }

    fn blank(selection: &'a Selection<'a>, query: &str) -> Self {
        Self {
            view: selection.view,
            selection,
            sessions: Vec::new(),
            scorer: None,
            highlighter: Highlighter::Nothing,
            parsed: None,
            query: query.to_owned(),
            notes: Vec::new(),
        }
    }

    /// Only the sessions that have every word. Partial matches are for filling a page, where a person
    /// sees them for what they are: not for counting, sending or spending.
    pub fn in_full(selection: &'a Selection<'a>, request: &Request) -> Result<Self> {
        let mut ranking = Self::new(selection, request)?;
        let all = ranking.sessions.len();
        ranking.sessions.retain(|ranked| ranked.how != Match::Partial);
        if all > 0 && ranking.sessions.is_empty() {
            ranking
                .notes
                .push("no session has all the words, and partial matches do not count here.".to_owned());
        }
        Ok(ranking)
    }

    fn list(&mut self) -> Result<()> {
        let cards = self.selection.active()?.into_iter().sorted_unstable_by_key(Card::recency);
        self.sessions = cards.map(|card| Ranked { session: card.id, how: Match::All, score: 1.0 }).collect();
        Ok(())
    }

    fn by_literal(&mut self, strict: bool, page: Option<Range<usize>>) -> Result<()> {
        let mut found = exact::Found::new(self.selection, &self.query, strict, page.is_some())?;
        if found.literal.is_folded() {
            self.notes
                .push("no message has that text as typed; these have it with other white space.".to_owned());
        }
        let mut scorer = Scorer::new(self.selection, found.matches()?)?;
        self.sessions = rank::rank(self.view, &scorer, &Query::default(), strict)?;
        if let Some(page) = page {
            let shown = self.sessions.iter().take(page.end).skip(page.start).map(|ranked| ranked.session);
            if found.narrow(&shown.collect_vec())? {
                scorer = Scorer::new(self.selection, found.matches()?)?;
            }
        }
        (self.scorer, self.highlighter) = (Some(scorer), Highlighter::Literal(found.literal));
        Ok(())
    }

    fn by_words(&mut self, mut query: Query, strict: bool) -> Result<()> {
        forms::add(self.view.index(), &mut query, &self.query)?;
        self.run(&query, strict)?;
        let is_complete = |ranked: &Ranked| ranked.how == Match::All;
        let has_complete = self.sessions.iter().any(is_complete);
        let is_answered = has_complete || query.is_question && !self.sessions.is_empty();
        // A word that a sample lacks may well be in the whole.
        if !strict && !is_answered && self.selection.census.is_none() && self.try_corrected(&query)? {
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
        let mut corrected = Query::parse(&text, self.view.settings.env.now())?;
        forms::add(self.view.index(), &mut corrected, &text)?;
        let mut attempt = Self::blank(self.selection, &text);
        attempt.run(&corrected, false)?;
        if attempt.sessions.iter().any(|ranked| ranked.how == Match::All) {
            attempt.sessions.retain(|ranked| ranked.how == Match::All);
            attempt.sessions.iter_mut().for_each(|ranked| ranked.how = Match::Corrected);
        } else if !self.sessions.is_empty() || attempt.sessions.is_empty() {
            return Ok(false);
        }
        attempt.notes.push(correct::correction_note(&self.query, &text));
        *self = attempt;
        Ok(true)
    }

    fn run(&mut self, query: &Query, strict: bool) -> Result<()> {
        let scorer = Scorer::new(self.selection, matching::find(self.selection, query)?)?;
        self.sessions = rank::rank(self.view, &scorer, query, strict)?;
        self.highlighter = Highlighter::words(query, scorer.rarities());
        (self.scorer, self.parsed) = (Some(scorer), Some(query.clone()));
        Ok(())
    }

    /// A session's matching messages. In list mode they are those that a filter found.
    pub fn matches(&self, session: SessionId) -> Vec<MessageId> {
        let Some(Scorer { matches, .. }) = &self.scorer else { return self.selection.witnesses(session) };
        let mut found = Vec::new();
        for stretches in matches.transcripts(session) {
            matches.each_posting(stretches, |leaf, _, row| {
                let id = stretches[0].0.run.first.transcript.message(row.n);
                found.extend((matches.leaves[leaf].need != Need::Optional).then_some(id));
            });
        }
        found
    }

    /// Whether each of `texts` has all that is sought.
    pub fn judge(&self, texts: &[String]) -> Result<Vec<bool>> {
        match &self.parsed {
            Some(query) => matching::in_texts(texts, query),
            None => Ok(texts
                .iter()
                .map(|text| self.scorer.is_none() || !self.highlighter.find(text).is_empty())
                .collect()),
        }
    }

    /// What weighs the messages of a session, also by their `meaning`. There is none in list mode.
    pub fn scout<'b>(&'b self, meaning: Option<&'b dyn Meaning>) -> Option<Scout<'b>> {
        let intent = self.parsed.as_ref().map_or(Intent::Any, |query| query.intent);
        self.scorer.as_ref().map(|scorer| Scout::new(scorer, self.selection, intent, meaning))
    }

    /// How many words are sought.
    fn words(&self) -> usize {
        self.scorer.as_ref().map_or(0, |scorer| scorer.rarities().count())
    }

    /// Lifts those of the first sessions in which the words come together in one exchange.
    pub fn look_closer(&mut self) -> Result<()> {
        let Some(scout) = self.scout(None).filter(|_| self.words() > 1) else { return Ok(()) };
        let evidence = |it: &Ranked| Ok(scout.evidence(&self.view.catalog().session(it.session)?));
        let best: Vec<f32> = self.sessions.par_iter().take(LOOKED_AT).map(evidence).collect::<Result<_>>()?;
        self.sessions
            .iter_mut()
            .zip(&best)
            .for_each(|(ranked, best)| ranked.score *= 1.0 + CLOSE * best * best);
        self.sessions[..best.len()].sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(())
    }

    /// The answer that has `sessions` as its page.
    pub fn into_answer(self, sessions: Vec<Matched>) -> Result<Answer> {
        let Self { view, query, highlighter, mut notes, .. } = self;
        let mut answer =
            Answer { sessions, total: self.sessions.len(), query, highlighter, ..Answer::empty(view)? };
        notes.extend(answer.partial_note());
        answer.notes.splice(0..0, notes);
        let texts = answer.notes.iter_mut().chain([&mut answer.query]);
        texts.for_each(|text| view.settings.redactor.clean_in_place(text));
        Ok(answer)
    }
}
