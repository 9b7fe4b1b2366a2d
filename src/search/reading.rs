//! Reads a message, and picks the passages of it that answer best.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::highlight::Mark;
use super::lead::{Lead, Scout};
use super::likeness::Likeness;
use super::role::Role;
use super::source_text::Text;
use super::words::{MEANING, Words, strength};
use super::work::Work;
use super::{Highlighter, Place};
use crate::calls;
use crate::error::Result;
use crate::model::Kind;
use crate::text::{Cut, Seams, Size};
use crate::view::Fetcher;

/// The most passages that are taken from one message.
const MOST: usize = 3;
/// What a passage is credited of the words in the rest of its message.
const WITHIN: f32 = 0.4;
/// What is left of the words of other messages after its first passage, which is what takes them up.
const FURTHER_IN: f32 = 0.85;
/// What a word gains for following the one before it in the query, at most so many bytes later.
const IN_ORDER: f32 = 0.25;
const GAP: usize = 12;

/// A message that has been read.
#[derive(Debug)]
pub(crate) struct Reading {
    pub lead: Lead,
    pub(super) place: Place,
    pub(super) work: Work,
    pub(super) text: Text,
    /// Its transcript's [`rank`](crate::catalog::Placement::rank).
    pub(super) rank: u32,
    /// Its best passages, best first and apart. There is always one.
    pub picks: Vec<Pick>,
    /// What the best of them says for its session.
    pub(super) evidence: f32,
}

/// A passage of a message.
#[derive(Debug, Clone)]
pub(crate) struct Pick {
    pub(super) cut: Cut,
    pub score: f32,
    /// A bit for each of the query's words that it has, and where the first stands in the message.
    pub(super) words: u16,
    pub(super) first: Option<usize>,
    /// Where the part of it starts that is nearest in meaning.
    pub(super) nearest: Option<usize>,
}

/// Reads messages for one query.
pub(super) struct Picker<'a> {
    highlighter: &'a Highlighter,
    /// Missing in list mode.
    scout: Option<&'a Scout<'a>>,
    lanes: FxHashMap<usize, usize>,
}

/// A match in a message, in the lane of its word.
struct WordMatch {
    span: Range<usize>,
    lane: usize,
    share: f32,
    is_in_order: bool,
}

impl<'a> Picker<'a> {
    pub fn new(highlighter: &'a Highlighter, scout: Option<&'a Scout<'a>>) -> Self {
        Self { highlighter, scout, lanes: scout.map(Scout::lanes_of_phrases).unwrap_or_default() }
    }

    pub fn read(&self, fetcher: &mut Fetcher<'_>, lead: Lead) -> Result<Reading> {
        let (view, entry) = (fetcher.view, fetcher.entry);
        let text = Text::read(fetcher, lead.n, self.highlighter)?;
        let locate = |fetcher: &mut Fetcher<'_>, n| {
            let work = Work::of(fetcher, n)?;
            Place::of(fetcher, n, work.outcome).map(|place| (place, work))
        };
        // Spilled output is shown where its preview stands.
        let (place, work) = match entry.place.preview {
            Some(preview) => {
                locate(&mut view.fetcher(&view.catalog().transcript(preview.transcript)?), preview.n)?
            }
            None => locate(fetcher, lead.n)?,
        };
        let mut reading =
            Reading { lead, place, work, text, rank: entry.place.rank, picks: Vec::new(), evidence: 0.0 };
        let mut options = self.options(&reading, fetcher.row(lead.n)?.fingerprint());
        reading.evidence = lead.trust * options.iter().fold(0.0, |best, option| option.score.max(best));
        let likeness = Likeness::of(&reading, self.scout.map(|scout| scout.intent).unwrap_or_default());
        options.iter_mut().for_each(|option| option.score *= lead.fitness * likeness.factor(option));
        options.sort_by(|a, b| b.score.total_cmp(&a.score));
        for option in options {
            let is_apart = |pick: &Pick| overlap(&pick.cut.span, &option.cut.span) == 0;
            if reading.picks.len() < MOST && reading.picks.iter().all(is_apart) {
                reading.picks.push(option);
            }
        }
        Ok(reading)
    }

    /// Every passage that could be cut from a message, each scored by how much of the query it has.
    fn options(&self, reading: &Reading, fingerprint: u64) -> Vec<Pick> {
        let (lead, text) = (&reading.lead, &reading.text.text);
        let (found, nearness) =
            (self.found(&self.highlighter.marks(text)), self.nearness(&reading.text, fingerprint));
        let heading = if lead.role == Role::Output { calls::heading_length(text) } else { 0 };
        let start = if found.last().is_some_and(|last| last.span.start < heading) { 0 } else { heading };
        let weights = self.scout.map(|scout| scout.weights(lead.role)).unwrap_or_default();
        let option = |cut: Cut| {
            let span = start + cut.span.start..start + cut.span.end;
            let found = &found[found.partition_point(|it| it.span.start < span.start)..];
            let found = &found[..found.partition_point(|it| it.span.start < span.end)];
            let (mut own, in_order) = words_of(found, lead.forms);
            let share = |it: &Range<usize>| overlap(it, &span) as f32 / it.len().max(1) as f32;
            let near = nearness.iter().map(|(it, near)| (it.start.max(span.start), near * share(it)));
            let nearest = near.filter(|(_, near)| *near > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
            own.0[MEANING] = nearest.map_or(0.0, |(_, near)| near);
            let around = lead.around.times(if span.start == start { 1.0 } else { FURTHER_IN });
            let words = own.amid(lead.within.times(WITHIN).or(around)).weighed(weights);
            let (score, first) =
                (words + IN_ORDER * in_order.weighed(weights), found.first().map(|it| it.span.start));
            Pick {
                cut: Cut { span, ..cut },
                score,
                words: own.present(),
                first,
                nearest: nearest.map(|(at, _)| at),
            }
        };
        Seams::of(&text[start..], lead.role.is_prose(), Size::SHOWN).every().map(option).collect()
    }

    fn found(&self, marks: &[Mark]) -> Vec<WordMatch> {
        let mut last: Option<(usize, usize)> = None;
        let found = marks.iter().filter_map(|mark| {
            let (phrase, share) = self.highlighter.phrase(mark);
            let (span, lane) = (mark.0.clone(), *self.lanes.get(&phrase)?);
            let follows = |(before, end): (usize, usize)| {
                (before + 1..=before + 2).contains(&phrase) && span.start <= end + GAP
            };
            let is_in_order = last.is_some_and(follows);
            last = Some((phrase, span.end));
            Some(WordMatch { span, lane, share, is_in_order })
        });
        found.collect()
    }

    fn nearness(&self, text: &Text, fingerprint: u64) -> Vec<(Range<usize>, f32)> {
        let meaning = self.scout.and_then(|scout| scout.meaning).filter(|_| text.offset == 0);
        meaning.map(|meaning| meaning.of_passages(fingerprint, &text.text)).unwrap_or_default()
    }
}

impl Reading {
    /// The text of one of its passages.
    pub fn passage(&self, pick: &Pick) -> &str {
        &self.text.text[pick.cut.span.clone()]
    }
}

/// What the reranker needs.
#[cfg_attr(not(feature = "semantic"), expect(dead_code))]
impl Reading {
    /// Whether it is something that was said, rather than a call or a result.
    pub fn is_said(&self) -> bool {
        !matches!(self.place.kind, Kind::ToolCall | Kind::ToolResult)
    }

    /// The last of what the message says before that passage.
    pub fn before(&self, pick: &Pick) -> &str {
        const LENGTH: usize = 400;
        let before = &self.text.text[..pick.cut.span.start];
        before[before.floor_char_boundary(before.len().saturating_sub(LENGTH))..].trim()
    }
}

/// How well a passage has each word, and which of them follow the one before as in the query.
fn words_of(found: &[WordMatch], forms: Words) -> (Words, Words) {
    let (mut counts, mut in_order) = (Words::default(), Words::default());
    for WordMatch { lane, share, is_in_order, .. } in found {
        counts.0[*lane] += share * share;
        in_order.0[*lane] = in_order.0[*lane].max(if *is_in_order { *share } else { 0.0 });
    }
    (Words(std::array::from_fn(|lane| forms.0[lane] * strength(counts.0[lane]))), in_order)
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}
