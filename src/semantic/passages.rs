//! Which messages are embedded, and the passages that they are cut into.

use std::ops::Range;

use crate::error::Result;
use crate::index::Shape;
use crate::model::{Kind, MessageId, SessionId, Time};
use crate::search::Selection;
use crate::text::{Seams, Size};

/// A vector stands for a sentence or two. One for a whole passage blurs the several things that it
/// says, and finds a paraphrase of one of them less often.
const SIZE: Size = Size { shortest: 120, longest: 300, stretched: 450 };
/// Of a longer message, which is mostly a paste, only the start and the end count.
const HEAD: usize = 16;
const TAIL: usize = 5;

/// A message that should have vectors.
#[derive(Debug, Clone, Copy)]
pub(super) struct Said {
    pub session: SessionId,
    pub message: MessageId,
    /// Its fingerprint, under which its vectors are kept. Copies share them.
    pub key: u64,
    pub time: Time,
}

/// Whether a message is chat or part of a summary. Tool output would take twenty times as long.
pub(super) fn is_embedded(shape: Shape) -> bool {
    !shape.is_hidden() && (shape.kind().is_chat() || shape.kind() == Kind::Summary)
}

/// Every such message that the selection keeps, session by session.
pub(super) fn selected(selection: &Selection<'_>) -> Result<Vec<Said>> {
    let (view, mut said) = (selection.view, Vec::new());
    let mut cards = selection.cards()?;
    cards.sort_unstable_by_key(|card| (card.agent, card.name));
    for card in cards.iter().filter(|card| selection.period.overlaps(card.span)) {
        for entry in view.catalog().session(card.id)?.parts() {
            let rows = view.index().rows(entry.id());
            for row in
                rows.iter().filter(|row| is_embedded(row.shape()) && selection.admits(&entry.place, *row))
            {
                let (message, time) = (entry.id().message(row.n), row.time().unwrap_or(card.span.end));
                said.push(Said { session: card.id, message, key: row.fingerprint(), time });
            }
        }
    }
    Ok(said)
}

/// Where the passages of a cleaned text stand that get vectors. There is always one.
pub(super) fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = Seams::of(text, true, SIZE).in_turn().map(|cut| cut.span).collect();
    if spans.len() > HEAD + TAIL {
        spans.drain(HEAD..spans.len() - TAIL);
    }
    spans
}

/// Where the passages stand of a text that has `count` vectors.
///
/// Vectors take long to make, so those stay in use that were cut otherwise. They are taken to be evenly spread.
pub(super) fn spans_of(text: &str, count: usize) -> Vec<Range<usize>> {
    let edge = |at: usize| text.floor_char_boundary(at * text.len() / count);
    let evenly = || (0..count).map(|at| edge(at)..edge(at + 1)).collect();
    Some(spans(text)).filter(|spans| spans.len() == count).unwrap_or_else(evenly)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_start_and_end_in_whole_sentences() {
        let text: String = (0..900).map(|n| format!("Step {n} is done. ")).collect();
        let passages: Vec<&str> = spans(&text).into_iter().map(|span| &text[span]).collect();
        assert_eq!(passages.len(), HEAD + TAIL);
        assert!(passages.iter().all(|passage| passage.starts_with("Step") && passage.ends_with("done.")));
        assert!(passages[0].starts_with("Step 0 ") && passages[HEAD + TAIL - 1].ends_with("899 is done."));
        let cut = |text: &str| spans(text).into_iter().map(|span| text[span].to_owned()).collect::<Vec<_>>();
        assert_eq!(cut(&"缓".repeat(300)).concat(), "缓".repeat(300));
        assert_eq!(cut(" "), [""]);
    }

    #[test]
    fn vectors_that_were_cut_otherwise_still_get_a_place() {
        let text = "Step one is done. ".repeat(50);
        assert_eq!(spans_of(&text, spans(&text).len()), spans(&text));
        assert_eq!(spans_of(&text, 2), [0..450, 450..900]);
        assert_eq!(spans_of("缓冲区", 2), [0..3, 3..9]);
    }
}
