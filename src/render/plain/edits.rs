//! A file's history as text.

use std::fmt;

use super::{minute, note_line, one_name};
use crate::service::edits::{Edited, Edits, FileEvent, Replay};

impl fmt::Display for Edits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.edits.len() {
            0 if self.total == 0 => writeln!(f, "No edits found.")?,
            shown => writeln!(f, "Listed {shown} of {} edits, oldest first:", self.total)?,
        }
        let mut last: Option<&Edited> = None;
        for (number, edited) in (1..).zip(&self.edits) {
            let same_transcript = last.replace(edited).filter(|last| last.file == edited.file);
            writeln!(f, "\n[{number}] {} [{}]", heading(&edited.event), edited.source)?;
            if same_transcript.is_none() {
                writeln!(f, "    ID: {}\n    File: {}", edited.session, one_name(&edited.file))?;
            }
            body(f, &edited.event, same_transcript.map(|last| &last.event))?;
        }
        note_line(&self.notes).map_or(Ok(()), |note| writeln!(f, "\n{note}"))
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} edits to {} up to #{}", self.edits.len(), self.path, self.at)?;
        let mut last = None;
        for (number, event) in (1..).zip(&self.edits) {
            writeln!(f, "\n[{number}] {}", heading(event))?;
            body(f, event, last.replace(event))?;
        }
        if let Some(reason) = &self.unknown {
            writeln!(f, "\nThe content at #{} cannot be known: {reason}.", self.at)?;
        }
        let remark = if self.redacted { ", with a secret masked (--no-redact shows it)" } else { "" };
        self.content.iter().try_for_each(|content| {
            let end = if content.ends_with('\n') { "" } else { "\n" };
            write!(f, "\n--- content at #{}{remark} ---\n{content}{end}", self.at)
        })
    }
}

fn heading(event: &FileEvent) -> String {
    let to = event.moved_to.as_ref().map(|to| format!(" to {to}")).unwrap_or_default();
    let action = if event.command.is_some() { "may have changed" } else { event.action };
    format!("{} | #{} {action} {}{to}", minute(event.time), event.n, event.path)
}

/// The prompt is not repeated from the event `before`.
fn body(f: &mut fmt::Formatter<'_>, event: &FileEvent, before: Option<&FileEvent>) -> fmt::Result {
    let prompt = event.prompt.iter().filter(|_| before.is_none_or(|before| before.prompt != event.prompt));
    let said =
        prompt.map(|prompt| format!("> {prompt}")).chain(event.command.iter().map(|it| format!("$ {it}")));
    let diff = event.diff.iter().flat_map(|diff| diff.lines()).map(|line| format!("  {line}"));
    said.chain(diff).try_for_each(|line| writeln!(f, "    {line}"))
}
