//! Makes a page of sessions: decides which of their [`Lead`]s to read, and settles their order.

use rayon::prelude::*;

use super::budget::USUAL;
use super::lead::{Lead, Scout};
use super::reading::{Picker, Reading};
use super::source_text::LONGEST_PARSED;
use super::{Matched, Ranked, Ranking, Request, repeats};
use crate::catalog::SessionEntry;
use crate::error::Result;

/// How many sessions are read before their order is settled.
const READ_FIRST: usize = 10;
/// How many messages are read for each of a query's first words. The more words, the less the index tells.
const READ_PER_WORD: usize = 9;
const MOST_WORDS: usize = 4;
/// What a session gains for a passage that answers in full.
const ANSWERS: f32 = 1.3;
/// How steeply a session's passages lose worth as its score falls behind the first one's.
const BEHIND: f32 = 0.7;
/// Besides those of hits, a passage with less of the best one's worth than this is not worth the usual budget.
const WEAKEST: f32 = 0.4;
/// A budget of more than so many of the usual has no more read for it.
const MOST_BUDGETS: usize = 32;

/// A session that may be shown, and what has been read of it.
pub(crate) struct Prospect {
    pub ranked: Ranked,
    pub session: SessionEntry,
    /// How many of its messages match.
    pub(super) hit_count: usize,
    /// Those that might be read, best first.
    leads: Vec<Lead>,
    pub readings: Vec<Reading>,
}

/// Changes the scores of the first sessions and of their passages, once those have been read.
pub(crate) type Judge<'a> = &'a dyn Fn(&mut [Prospect]) -> Result<()>;

/// How much is read: the best `hits` matches of each session, and the best `more` leads of them all.
#[derive(Clone, Copy)]
struct Depth {
    hits: usize,
    more: usize,
}

impl Ranking<'_> {
    /// The page of `sessions` that a request asks for.
    ///
    /// The first few are read in the same way whatever the page, since what they say decides their order.
    pub fn page(
        &self,
        scout: Option<&Scout<'_>>,
        sessions: &[Ranked],
        request: &Request,
        judge: Option<Judge<'_>>,
    ) -> Result<Vec<Matched>> {
        let &Request { offset, limit, hits, .. } = request;
        let words = if judge.is_some() { MOST_WORDS } else { self.words().min(MOST_WORDS) };
        let budgets = request.budget.unwrap_or(0).div_ceil(USUAL).clamp(1, MOST_BUDGETS);
        let for_order = Depth { hits: 1, more: words * READ_PER_WORD };
        let at_most = Depth { hits: hits.max(1), more: budgets * for_order.more };

        let is_open = words > 1 && limit > 0 && offset < READ_FIRST;
        let (first, rest) = sessions.split_at(if is_open { sessions.len().min(READ_FIRST) } else { 0 });
        let mut page = self.prospects(scout, first, at_most)?;
        self.read(scout, &mut page, for_order)?;
        judge.unwrap_or(&by_best_passage)(&mut page)?;
        page.sort_by(|a, b| b.ranked.score.total_cmp(&a.ranked.score));

        page.drain(..offset.min(first.len()));
        page.truncate(limit);
        let rest = &rest[offset.saturating_sub(first.len()).min(rest.len())..];
        page.extend(self.prospects(scout, &rest[..rest.len().min(limit - page.len())], at_most)?);
        let has_enough = hits == 0 || is_open && offset == 0 && budgets == 1;
        self.read(scout, &mut page, Depth { hits, more: if has_enough { 0 } else { at_most.more } })?;

        let standing = standing(page.first());
        let present = |prospect: Prospect| self.matched(standing(&prospect.ranked), prospect, hits);
        let mut page: Vec<Matched> = page.into_par_iter().map(present).collect::<Result<_>>()?;
        repeats::devalue(&mut page);
        let best =
            page.iter_mut().flat_map(Matched::all_passages).fold(0.0, |best, (_, it)| it.worth.max(best));
        let least = best * WEAKEST / budgets as f32;
        page.iter_mut().for_each(|matched| matched.passages.retain(|(_, passage)| passage.worth > least));
        Ok(page)
    }

    /// The sessions, each with the leads that reading to that `depth` could come to.
    fn prospects(
        &self,
        scout: Option<&Scout<'_>>,
        sessions: &[Ranked],
        depth: Depth,
    ) -> Result<Vec<Prospect>> {
        let prospect = |&ranked: &Ranked| {
            let session = self.view.catalog().session(ranked.session)?;
            let witnesses =
                || self.selection.witnesses(ranked.session).into_iter().map(Lead::witness).collect();
            let leads = scout.map_or_else(witnesses, |scout| scout.leads(&session));
            let hit_count = leads.iter().filter(|lead| lead.is_match).count();
            Ok(Prospect {
                ranked,
                session,
                hit_count,
                leads: depth.select(&leads, |_| true),
                readings: Vec::new(),
            })
        };
        sessions.par_iter().map(prospect).collect()
    }

    /// Reads to that `depth` what has not been read yet.
    fn read(&self, scout: Option<&Scout<'_>>, prospects: &mut [Prospect], depth: Depth) -> Result<()> {
        let standing = standing(prospects.first());
        let mut scores: Vec<f32> = (prospects.iter())
            .flat_map(|it| it.leads.iter().take(depth.more).map(|lead| lead.score * standing(&it.ranked)))
            .collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        let bar = scores.get(depth.more).copied().unwrap_or(0.0);

        let (view, picker) = (self.view, Picker::new(&self.highlighter, scout));
        // A huge record is searched for its best match, which says nothing about any other message in it.
        let is_small = |lead: &Lead| {
            view.index().rows(lead.transcript).get(lead.n).is_some_and(|row| row.size() <= LONGEST_PARSED)
        };
        prospects.par_iter_mut().try_for_each(|Prospect { ranked, session, leads, readings, .. }| {
            let mut wanted =
                depth.select(leads, |lead| lead.score * standing(ranked) > bar && is_small(lead));
            wanted.retain(|lead| !readings.iter().any(|it| it.lead.message() == lead.message()));
            wanted.sort_by_key(|lead| lead.n);
            for entry in
                session.parts().filter(|entry| wanted.iter().any(|lead| lead.transcript == entry.id()))
            {
                let mut fetcher = view.fetcher(entry);
                for &lead in wanted.iter().filter(|lead| lead.transcript == entry.id()) {
                    readings.push(picker.read(&mut fetcher, lead)?);
                }
            }
            Ok(())
        })
    }
}

impl Depth {
    /// Of one session's `leads`, the first matches, and those of the first few that are `worthy`.
    fn select(self, leads: &[Lead], is_worthy: impl Fn(&Lead) -> bool) -> Vec<Lead> {
        let mut matches = 0;
        let is_wanted = |(at, lead): &(usize, &Lead)| {
            matches += usize::from(lead.is_match);
            lead.is_match && matches <= self.hits || *at < self.more && is_worthy(lead)
        };
        leads.iter().enumerate().filter(is_wanted).map(|(_, lead)| *lead).collect()
    }
}

/// Lifts each session by how well its best passage answers.
fn by_best_passage(prospects: &mut [Prospect]) -> Result<()> {
    for prospect in prospects {
        prospect.ranked.score *= 1.0 + ANSWERS * prospect.evidence().powi(2);
    }
    Ok(())
}

impl Prospect {
    /// How much of the query the best passage has that has been read.
    pub fn evidence(&self) -> f32 {
        self.readings.iter().fold(0.0, |best, reading| reading.evidence.max(best))
    }
}

/// What is left of the worth of a session's passages, if `first` leads the page.
fn standing(first: Option<&Prospect>) -> impl Fn(&Ranked) -> f32 + Sync + use<> {
    let best = first.map_or(1.0, |first| first.ranked.score.max(f32::MIN_POSITIVE));
    move |ranked| (ranked.score / best).clamp(0.0, 1.0).powf(BEHIND)
}
