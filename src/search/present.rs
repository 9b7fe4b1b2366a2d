//! Turns what was read of a session into its hits and passages, and says what each is worth.

use std::cmp::Reverse;

use super::excerpt::{Core, line_around};
use super::reading::{Pick, Reading};
use super::role::Role;
use super::{Hit, Matched, Passage, Prospect, Ranked, Ranking, emphasis};
use crate::error::Result;
use crate::text::{Cut, Seam};

/// What is left of a passage's worth for each better one in its session: of any role, of the same,
/// and of the same message. A mix is likelier to hold the answer than more of one thing.
const SAME_SESSION: f32 = 0.98;
const SAME_ROLE: f32 = 0.95;
const SAME_MESSAGE: f32 = 0.95;
/// A later statement with the same words goes first, unless it has less of the score than this.
const SUPERSEDES: f32 = 0.8;

impl Ranking<'_> {
    /// A session with at `most` so many hits. The worth of its passages is multiplied by its `standing`.
    pub(super) fn matched(
        &self,
        standing: f32,
        Prospect { ranked, session, hit_count, readings, .. }: Prospect,
        most: usize,
    ) -> Result<Matched> {
        let (mut hits, mut passages) = (Vec::<Hit>::new(), Vec::new());
        for (reading, pick, worth) in in_order(&readings).into_iter().filter(|_| most > 0) {
            let passage = self.passage(reading, pick, worth * standing);
            let is_new = !hits.iter().any(|hit| hit.place == reading.place);
            if reading.lead.is_match && is_new && hits.len() < most {
                hits.push(self.hit(reading, pick, passage));
            } else if !passage.text.is_empty() {
                passages.push((reading.place.clone(), passage));
            }
        }
        let Ranked { how, score, .. } = ranked;
        let is_id_unique = self.view.named(&session.name)?.len() == 1;
        Ok(Matched {
            session: self.view.describe(&session)?,
            is_id_unique,
            how,
            score,
            hit_count,
            hits,
            passages,
        })
    }

    fn hit(&self, reading: &Reading, pick: &Pick, passage: Passage) -> Hit {
        // The excerpt is from the passage, unless that has none of the words and the rest has.
        let (text, span) = (&reading.text.text, &pick.cut.span);
        let within = Core::of(reading.passage(pick), &self.highlighter).span;
        let mut core = span.start + within.start..span.start + within.end;
        if core.is_empty() {
            let elsewhere = Some(Core::of(text, &self.highlighter).span).filter(|span| !span.is_empty());
            core = elsewhere.or(pick.nearest.map(|at| at..at)).unwrap_or(core);
        }
        let (line, source) = line_around(text, core);
        let highlights = self.highlighter.find(&line);
        let emphases = emphasis::outside_markup(text, source, &line, &highlights);
        Hit {
            place: reading.place.clone(),
            text: line,
            highlights,
            emphases,
            worth: passage.worth,
            passage: Some(passage),
            fix: None,
        }
    }

    fn passage(&self, reading: &Reading, pick: &Pick, worth: f32) -> Passage {
        let Cut { mut span, opens, mut closes } = pick.cut.clone();
        // A command is given without the call's other arguments, and a part must not pass for all of it.
        let command = reading.work.command.as_ref().filter(|it| reading.text.text.starts_with(*it));
        if let Some(command) =
            command.filter(|it| reading.lead.role == Role::Command && span.start < it.len())
        {
            closes = if span.end < command.trim_end().len() { Seam::Tied } else { Seam::Section };
            span.end = span.end.min(command.trim_end().len()).max(span.start);
        }
        let is_inside = opens <= Seam::Tied || reading.lead.role == Role::Command && span.start > 0;
        let dots = |is_cut| if is_cut { "…" } else { "" };
        let text = [dots(is_inside), &reading.text.text[span], dots(closes <= Seam::Tied)].concat();
        Passage { text, worth }
    }
}

/// The passages of one session, each with its worth, best first.
fn in_order(readings: &[Reading]) -> Vec<(&Reading, &Pick, f32)> {
    let mut left: Vec<_> =
        readings.iter().flat_map(|it| it.picks.iter().map(move |pick| (it, pick, pick.score))).collect();
    left.sort_by_key(|(reading, ..)| (reading.rank, Reverse(reading.lead.n)));
    left.sort_by(|a, b| b.2.total_cmp(&a.2));
    put_later_first(&mut left);
    let mut of_role = [0; Role::COUNT];
    for (of_session, (reading, pick, worth)) in (0..).zip(&mut left) {
        let of_role = &mut of_role[reading.lead.role as usize];
        let of_message = reading.picks.iter().filter(|other| other.score > pick.score).count();
        *worth *=
            SAME_SESSION.powi(of_session) * SAME_ROLE.powi(*of_role) * SAME_MESSAGE.powi(of_message as i32);
        *of_role += 1;
    }
    left.sort_by(|a, b| b.2.total_cmp(&a.2));
    left
}

/// Lets the best statement change places with a later one on the same subject, which may overrule it.
fn put_later_first(passages: &mut [(&Reading, &Pick, f32)]) {
    let Some(&(best, pick, score)) = passages.first().filter(|(best, ..)| best.lead.role.is_chat()) else {
        return;
    };
    let overrules = |&at: &usize| {
        let (other, its, its_score) = passages[at];
        other.place.kind == best.place.kind
            && other.rank == best.rank
            && !other.place.abandoned
            && pick.words != 0
            && its.words & pick.words == pick.words
            && its_score >= score * SUPERSEDES
    };
    if let Some(latest) = (0..passages.len()).rev().filter(overrules).max_by_key(|&at| passages[at].0.lead.n)
    {
        passages[..=latest].rotate_right(1);
        passages[0].2 = score;
    }
}
