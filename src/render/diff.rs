//! The edits that a call asks for, as the lines of a diff.

use std::borrow::Cow;

use crate::calls::{Change, Edit};
use crate::model::{Kind, Message};
use crate::text;

/// How many unchanged lines stand around a change.
const CONTEXT: usize = 2;

/// Each line starts with `+`, `-`, a space, or `@` for a heading. Other messages than edits have none.
pub(crate) fn of(message: &Message) -> Vec<String> {
    let edits = message.call.as_ref().map(|call| call.edits()).unwrap_or_default();
    let has_several_files = edits.iter().any(|edit| edit.path != edits[0].path);
    let mut lines = Vec::new();
    for Edit { path, change } in &edits {
        let body = match change {
            Change::Write { content } => content.lines().map(|line| format!("+{line}")).collect(),
            Change::Replace { old, new, .. } => between(old, new),
            Change::Delete => vec!["@@ deleted".to_owned()],
            Change::Move { to } => vec![format!("@@ moved to {to}")],
            Change::Unknown => continue,
        };
        if has_several_files || !lines.is_empty() {
            lines.push(format!("@@ {path}"));
        }
        lines.extend(body);
    }
    lines
}

/// What a call is about: the file that it edits, or else its command or first argument.
pub(super) fn subject(message: &Message) -> String {
    let Some(call) = &message.call else { return message.text.lines().next().unwrap_or_default().to_owned() };
    let mut paths: Vec<String> = call.edits().into_iter().map(|edit| edit.path).collect();
    paths.dedup();
    let subject = match call.command() {
        _ if !paths.is_empty() => paths.join(", "),
        Some(command) => return command,
        None => message.text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned(),
    };
    call.folder.as_ref().map_or(subject.clone(), |folder| subject.replace(&format!("{folder}/"), ""))
}

/// What stands for a message that is folded.
pub(crate) fn gist(message: &Message) -> Cow<'_, str> {
    if message.kind == Kind::ToolCall { subject(message).into() } else { (&message.text).into() }
}

fn between(old: &str, new: &str) -> Vec<String> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let hunks: Vec<_> = text::hunks(&old, &new, CONTEXT).into_iter().map(|hunk| hunk.lines).collect();
    hunks.join(&"@@".to_owned())
}
