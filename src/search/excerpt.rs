//! Cuts from a message the one line that shows why it matched.

use std::ops::{ControlFlow, Range};

use super::exact::Literal;
use super::{Candidate, Hit};
use crate::error::{Error, Result};
use crate::index::Entry;
use crate::query::{Phrase, Query, Word};
use crate::sources::unescape;
use crate::text::tokenize;
use crate::view::View;

/// An excerpt's length in characters.
const LENGTH: usize = 200;
/// The most bytes from the first match that is shown to the last.
const WINDOW: usize = 150;
/// A long text is searched this much at a time, until one excerpt has everything.
const BLOCK: usize = 8 << 10;
/// A longer record is not parsed, which would take several times its size, but read in pieces.
const LONGEST_PARSED: u64 = 4 << 20;
/// No secret is longer than this, so one that a piece's edge cuts lies wholly within it.
const MARGIN: usize = 8 << 10;

/// Finds what a search matched in a text.
#[derive(Debug, Clone)]
pub(crate) enum Highlighter {
    Nothing,
    /// Each phrase, with how much it is worth showing.
    Words(Vec<(Phrase, f32)>),
    Literal(Literal),
}

/// A match, and which phrase it is of.
type Mark = (Range<usize>, usize);

/// A part of a word, or a word that has none.
struct Piece {
    span: Range<usize>,
    text: Range<usize>,
    /// If a `camelCase` word starts here, its text and its end.
    whole: Option<(Range<usize>, usize)>,
}

impl Highlighter {
    pub(super) fn words(query: &Query, worth: impl Iterator<Item = (usize, f32)>) -> Self {
        let mut phrases = Vec::new();
        for (phrase, worth) in worth.map(|(at, worth)| (&query.phrases[at], worth)) {
            phrases.push((phrase.clone(), worth));
            let apart = phrase.words.iter().filter(|_| phrase.may_scatter);
            phrases.extend(
                apart.map(|word| (Phrase { words: vec![word.clone()], ..phrase.clone() }, worth / 8.0)),
            );
        }
        Self::Words(phrases)
    }

    /// The stretches of `text` that match, in order and apart.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = self.marks(text).into_iter().map(|(span, _)| span).collect();
        spans.dedup_by(|later, first| {
            let touches = later.start <= first.end;
            first.end = if touches { first.end.max(later.end) } else { first.end };
            touches
        });
        spans
    }

    fn marks(&self, text: &str) -> Vec<Mark> {
        let phrases = match self {
            Self::Nothing => return Vec::new(),
            Self::Literal(literal) => return literal.find(text).map(|span| (span, 0)).collect(),
            Self::Words(phrases) => phrases,
        };
        let (mut pieces, mut texts, mut whole) = (Vec::new(), String::with_capacity(text.len()), None);
        tokenize(text, |token| {
            let text = texts.len()..texts.len() + token.text.len();
            texts.push_str(token.text);
            if token.is_whole {
                whole = Some((text, token.span.end));
            } else {
                pieces.push(Piece { span: token.span, text, whole: whole.take() });
            }
        });
        let mut marks = Vec::new();
        for at in 0..pieces.len() {
            for (number, (phrase, _)) in phrases.iter().enumerate() {
                let length = taken(&phrase.words, &pieces[at..], &texts);
                marks.extend(
                    length.map(|length| (pieces[at].span.start..pieces[at + length - 1].span.end, number)),
                );
            }
        }
        marks
    }

    fn worth(&self, phrase: usize) -> f32 {
        if let Self::Words(phrases) = self { phrases[phrase].1 } else { 1.0 }
    }

    fn total_worth(&self) -> f32 {
        match self {
            Self::Nothing => 0.0,
            Self::Words(phrases) => phrases.iter().map(|(_, worth)| worth).sum(),
            Self::Literal(_) => 1.0,
        }
    }

    /// The best excerpt of a text that has been cleaned.
    fn excerpt(&self, text: &str) -> Excerpt {
        let (mut best, mut start) = ((0.0, 0..0), 0);
        let block = if matches!(self, Self::Literal(_)) { text.len() } else { BLOCK };
        while start < text.len() && best.0 < self.total_worth() * 0.999 {
            let marks = self.marks(&text[start..text.ceil_char_boundary(start + block + WINDOW)]);
            for (at, (first, _)) in marks.iter().enumerate() {
                let shown = marks[at..]
                    .iter()
                    .enumerate()
                    .take_while(|(count, (span, _))| *count == 0 || span.end - first.start <= WINDOW);
                let (mut phrases, mut end) = (Vec::new(), first.end);
                for (_, (span, phrase)) in shown {
                    if !phrases.contains(phrase) {
                        phrases.push(*phrase);
                        end = end.max(span.end);
                    }
                }
                let worth: f32 = phrases.into_iter().map(|phrase| self.worth(phrase)).sum();
                if worth > best.0 {
                    best = (worth, start + first.start..start + end);
                }
            }
            start = text.ceil_char_boundary(start + block);
        }
        Excerpt { worth: best.0, line: line_around(text, best.1) }
    }
}

/// How many of `pieces` the words take, if they are what the pieces start with.
fn taken(words: &[Word], pieces: &[Piece], texts: &str) -> Option<usize> {
    words.iter().try_fold(0, |done, word| {
        let rest = &pieces[done..];
        let (first, matches) =
            (rest.first()?, |text: &Range<usize>| word.pattern.quality(&texts[text.clone()]).is_some());
        let whole = first.whole.as_ref().filter(|(text, _)| matches(text));
        let length = whole.map(|(_, end)| rest.iter().take_while(|piece| piece.span.end <= *end).count());
        let length =
            length.or_else(|| matches(&first.text).then_some(1)).or_else(|| taken(&word.parts, rest, texts));
        length.filter(|length| *length > 0).map(|length| done + length)
    })
}

#[derive(Default)]
struct Excerpt {
    worth: f32,
    line: String,
}

/// `core` with as much around it as fits, cut at spaces where there are any.
fn line_around(text: &str, core: Range<usize>) -> String {
    let reach = 4 * LENGTH;
    let fold = |text: &str| {
        let mut chars: Vec<char> = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
        chars.dedup_by(|a, b| *a == ' ' && *b == ' ');
        chars
    };
    let (from, to) = (
        text.floor_char_boundary(core.start.saturating_sub(reach)),
        text.ceil_char_boundary(core.end + reach),
    );
    let (before, mut middle, after) =
        (fold(&text[from..core.start]), fold(&text[core.clone()]), fold(&text[core.end..to]));
    let is_core_cut = middle.len() > LENGTH;
    middle.truncate(LENGTH);
    // What follows a match usually explains it, so that gets two thirds of the room.
    let room = LENGTH - middle.len();
    let lead = before.len().min((room / 3).max(room.saturating_sub(after.len())));
    let (mut head, mut tail) = (&before[before.len() - lead..], &after[..after.len().min(room - lead)]);
    let (is_head_cut, is_tail_cut) =
        (from > 0 || head.len() < before.len(), to < text.len() || tail.len() < after.len() || is_core_cut);
    if is_head_cut {
        head = &head[head.iter().take(20).position(|c| *c == ' ').unwrap_or(0)..];
    }
    if is_tail_cut {
        tail = &tail[..tail.len() - tail.iter().rev().take(20).position(|c| *c == ' ').unwrap_or(0)];
    }
    let line: String = head.iter().chain(&middle).chain(tail).collect();
    let dots = |is_cut| if is_cut { "…" } else { "" };
    [dots(is_head_cut), line.trim(), dots(is_tail_cut)].concat()
}

/// The hit for a matching message.
pub(super) fn hit(view: &View, candidate: Candidate, highlighter: &Highlighter) -> Result<Hit> {
    let (entries, outlet) = (&view.catalog().entries, view.settings.outlet);
    let holder = &entries[candidate.entry as usize];
    let row =
        |entry, n| view.index().doc(entry, n).ok_or_else(|| Error::damaged_index("a hit has no document"));
    let record = row(holder, candidate.n)?.1.record();
    let excerpt = if record.end - record.start > LONGEST_PARSED {
        from_raw_record(view, holder, record, highlighter)?
    } else {
        highlighter.excerpt(&outlet.clean(&view.fetcher(holder).message(candidate.n)?.text))
    };
    // Spilled output is shown where its preview stands.
    let (at, n) = holder.preview.unwrap_or((candidate.entry, candidate.n));
    let entry = &entries[at as usize];
    let (doc, detail) = row(entry, n)?;
    Ok(Hit {
        file: entry.stream.name(),
        entry: at,
        n,
        kind: doc.kind(),
        tool: view.index().tool(entry, n).map(|tool| outlet.clean(tool).into_owned()),
        time: detail.time(),
        abandoned: entry.facts.is_abandoned(n),
        highlights: highlighter.find(&excerpt.line),
        text: excerpt.line,
        fix: None,
    })
}

/// Searches a huge record's bytes as they are, with a little memory.
fn from_raw_record(
    view: &View,
    entry: &Entry,
    record: Range<u64>,
    highlighter: &Highlighter,
) -> Result<Excerpt> {
    let (mut best, mut raw, mut left) = (Excerpt::default(), Vec::new(), record.end - record.start);
    view.snapshot.archive.read(&entry.stream, record, |bytes| {
        let is_first = raw.is_empty();
        raw.drain(..raw.len().saturating_sub(4 * MARGIN));
        raw.extend_from_slice(bytes);
        left -= bytes.len() as u64;
        let plain = unescape(&crate::text::decode(&raw));
        let text = view.settings.outlet.clean(&plain);
        let start = if is_first { 0 } else { text.ceil_char_boundary(MARGIN) };
        let end =
            if left == 0 { text.len() } else { text.floor_char_boundary(text.len().saturating_sub(MARGIN)) };
        let excerpt = highlighter.excerpt(text.get(start..end).unwrap_or_default());
        if excerpt.worth > best.worth || best.line.is_empty() {
            best = excerpt;
        }
        if best.worth < highlighter.total_worth() * 0.999 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    Ok(best)
}
