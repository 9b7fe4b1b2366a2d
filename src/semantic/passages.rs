//! Which messages are embedded, and the passages that they are cut into.

use crate::error::Result;
use crate::index::Doc;
use crate::model::{Kind, Time};
use crate::search::Selection;
use crate::text::Outlet;
use crate::view::View;

/// A passage's length in bytes: about as much as the models were trained on.
const LENGTH: usize = 600;
/// Of a longer message, which is mostly a paste, only the start and the end count.
const HEAD: usize = 6;
const TAIL: usize = 2;

/// A message that should have vectors.
#[derive(Debug, Clone, Copy)]
pub(super) struct Said {
    pub session: u32,
    /// Its transcript's position in the catalog.
    pub entry: u32,
    pub n: u32,
    /// Its fingerprint, under which its vectors are kept. Copies share them.
    pub key: u64,
    pub time: Time,
}

/// Whether a message is chat or part of a summary. Tool output would take twenty times as long.
pub(super) fn is_embedded(doc: Doc) -> bool {
    !doc.is_hidden() && (doc.kind().is_chat() || doc.kind() == Kind::Summary)
}

/// Every such message that the selection keeps, session by session.
pub(super) fn selected(view: &View, selection: &Selection) -> Vec<Said> {
    let mut said = Vec::new();
    for &session in &selection.sessions {
        let span = view.span(session);
        for &at in view.group(session).entries.iter().filter(|_| selection.period().overlaps(span)) {
            let entry = &view.catalog().entries[at as usize];
            for ((doc, detail), n) in view.index().docs(entry).zip(1..).filter(|_| !entry.shadowed) {
                if is_embedded(*doc) && selection.admits(view, entry, n) {
                    let time = detail.time().unwrap_or(span.end);
                    said.push(Said { session, entry: at, n, key: detail.fingerprint, time });
                }
            }
        }
    }
    said
}

/// The passages of message `n` of the entry at that position in the catalog.
pub(super) fn read(view: &View, entry: u32, n: u32, outlet: Outlet) -> Result<Vec<String>> {
    Ok(cut(&view.fetcher(&view.catalog().entries[entry as usize]).message(n)?.text, outlet))
}

/// Cleans a text and cuts it up, between sentences where possible. There is always one passage.
pub(super) fn cut(text: &str, outlet: Outlet) -> Vec<String> {
    let text = outlet.clean(text);
    let (mut passages, mut rest) = (Vec::new(), text.trim());
    while rest.len() > LENGTH {
        let room = &rest[..rest.floor_char_boundary(LENGTH)];
        let after = |mark: &&str| Some(room.rfind(mark)? + mark.len()).filter(|end| *end > LENGTH / 2);
        let end = ["\n\n", "\n", ". ", "。", " "].iter().find_map(after).unwrap_or(room.len());
        passages.push(rest[..end].trim_end());
        rest = rest[end..].trim_start();
    }
    passages.push(rest);
    if passages.len() > HEAD + TAIL {
        passages.drain(HEAD..passages.len() - TAIL);
    }
    passages.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_start_and_end_in_whole_sentences() {
        let outlet = Outlet { redact: true };
        let passages = cut(&(0..900).map(|n| format!("Step {n} is done. ")).collect::<String>(), outlet);
        assert_eq!(passages.len(), HEAD + TAIL);
        assert!(passages.iter().all(|passage| passage.starts_with("Step") && passage.ends_with("done.")));
        assert!(passages[0].starts_with("Step 0 ") && passages[HEAD + TAIL - 1].ends_with("899 is done."));
        assert_eq!(cut(&"缓".repeat(300), outlet).concat(), "缓".repeat(300));
        assert_eq!(cut(" ", outlet), [""]);
    }
}
