//! What put a failure right, going by the calls that were recorded after it.
//!
//! Every search comes through here. So a hit is first judged by its own message, and only for one
//! that looks like a failure is a bounded [`stretch`] of its transcript read.

mod sequel;
mod stretch;

use rayon::prelude::*;

use self::sequel::Sequel;
use crate::calls::{error_line, is_shell};
use crate::error::Result;
use crate::index::Entry;
use crate::model::{Fix, Kind, Outcome};
use crate::search::{Answer, BATCH, Hit};
use crate::view::View;

/// How far back the failure may lie that a reply talks about.
const QUOTED_FROM: u32 = 3;
const TROUBLE: [&str; 4] = ["error", "fail", "panic", "exception"];

/// Gives each hit that is a failure what followed it. A session shows each fix once.
pub(super) fn attach(view: &View, answer: &mut Answer) -> Result<()> {
    if answer.query.is_empty() {
        return Ok(());
    }
    answer.sessions.par_iter_mut().try_for_each(|matched| {
        let mut shown = Vec::new();
        for hit in matched.hits.iter_mut().filter(|hit| !hit.place.abandoned) {
            let entry = &view.catalog().entries[hit.place.entry as usize];
            let Some(n) = suspect(view, entry, hit)? else { continue };
            hit.fix = fix_of(view, entry, n)?.filter(|fix| !shown.contains(&(hit.place.entry, fix.end)));
            shown.extend(hit.fix.iter().map(|fix| (hit.place.entry, fix.end)));
        }
        Ok(())
    })
}

/// The position of the failed result or the pasted error that a hit seems to be about.
fn suspect(view: &View, entry: &Entry, hit: &Hit) -> Result<Option<u32>> {
    let is_shell_result = |n: &u32| {
        view.index().doc(entry, *n).is_some_and(|(doc, _)| doc.kind() == Kind::ToolResult)
            && view.index().tool(entry, *n).is_some_and(is_shell)
            && stretch::is_within_reach(view, entry, *n)
    };
    if !stretch::is_within_reach(view, entry, hit.place.n) {
        return Ok(None);
    }
    let mut fetcher = view.fetcher(entry);
    let found = match hit.place.kind {
        Kind::User => Some(hit.place.n),
        Kind::ToolResult => Some(hit.place.n).filter(is_shell_result),
        Kind::ToolCall if hit.place.tool.as_deref().is_some_and(is_shell) => {
            let (id, mut answer) = (fetcher.message(hit.place.n)?.call_id.clone(), None);
            for n in (hit.place.n..=hit.place.n + BATCH).filter(is_shell_result) {
                if fetcher.message(n)?.call_id == id {
                    answer = Some(n);
                    break;
                }
            }
            answer
        }
        // A reply that quotes an error outranks the output that it quotes.
        Kind::Assistant | Kind::Thinking if mentions(&hit.text, &TROUBLE) => {
            (hit.place.n.saturating_sub(QUOTED_FROM).max(1)..hit.place.n).rfind(is_shell_result)
        }
        _ => None,
    };
    let Some(n) = found else { return Ok(None) };
    let message = fetcher.message(n)?;
    let is_meant = !matches!(hit.place.kind, Kind::Assistant | Kind::Thinking) || {
        let text = message.text.to_lowercase();
        hit.highlights.iter().all(|span| text.contains(&hit.text[span.clone()].to_lowercase()))
    };
    let has_failed = message.outcome == Some(Outcome::Failed) || error_line(&message.text).is_some();
    Ok((is_meant && has_failed).then_some(n))
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

fn fix_of(view: &View, entry: &Entry, n: u32) -> Result<Option<Fix>> {
    let is_enough = |so_far: &_| Sequel::of(so_far, n).is_none_or(|sequel| sequel.is_complete);
    let stretch = stretch::read(view, entry, n.saturating_sub(BATCH).max(1), n, is_enough)?;
    Ok(Sequel::of(&stretch, n).and_then(|sequel| sequel.fix(view.settings.redactor)))
}
