//! An answer as the Python `recall` script prints it, since skills parse that.

mod edits;
mod status;

use crate::model::{Fix, Session, Time};
use crate::search::{Answer, Hit, Matched};
use crate::text::one_line;

const TITLE_LENGTH: usize = 80;

pub(crate) fn answer(answer: &Answer) -> String {
    let is_list = answer.query.is_empty();
    let mut lines = Vec::new();
    if answer.sessions.is_empty() {
        lines.push(
            if is_list { "No sessions in the time window." } else { "No matching sessions found." }
                .to_owned(),
        );
    } else {
        let (verb, count) = (if is_list { "Listed" } else { "Found" }, answer.sessions.len());
        lines.push(format!(
            "{verb} {count} sessions (index: {} sessions, {} messages):\n",
            answer.indexed_sessions, answer.indexed_messages
        ));
    }
    for (number, matched) in (1..).zip(&answer.sessions) {
        lines.push(format!("[{number}] {}", heading(&matched.session)));
        lines.extend(details(matched, is_list).iter().map(|line| format!("    {line}")));
        lines.push(String::new());
    }
    lines.extend(note_line(&answer.notes));
    lines.join("\n") + "\n"
}

fn heading(session: &Session) -> String {
    let date = session.updated.map_or_else(|| "unknown".to_owned(), |time| time.local().date().to_string());
    let title = session
        .title
        .as_ref()
        .map_or_else(|| session.short_id(), |title| one_line(&title.replace('|', "/"), TITLE_LENGTH));
    format!("{date} | {title} | {} [{}]", session.project_name().unwrap_or("unknown"), session.source)
}

fn details(Matched { session, hits, hit_count, .. }: &Matched, is_list: bool) -> Vec<String> {
    let mut lines: Vec<String> = session.project.iter().cloned().collect();
    lines.extend([format!("ID: {}", session.id), format!("File: {}", one_name(&session.file))]);
    lines.extend(
        session
            .first_prompt
            .iter()
            .filter(|_| is_list || hits.is_empty())
            .map(|prompt| format!("> {prompt}")),
    );
    for (at, hit) in hits.iter().enumerate() {
        let more = if at + 1 == hits.len() && *hit_count > hits.len() {
            format!(" ({hit_count} hits in all)")
        } else {
            String::new()
        };
        lines.extend([format!("> {}", highlighted(hit)), format!("  {}{more}", place(hit, session))]);
        lines.extend(hit.fix.iter().flat_map(fix_lines).map(|line| format!("  {line}")));
    }
    lines.extend(session.machine.iter().map(|machine| format!("Machine: {machine}")));
    lines.extend(
        session.deleted.then(|| "Deleted by its agent; read-session reads the archived copy.".to_owned()),
    );
    lines
}

fn highlighted(hit: &Hit) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for span in &hit.highlights {
        text.extend([&hit.text[done..span.start], "**", &hit.text[span.clone()], "**"]);
        done = span.end;
    }
    text + &hit.text[done..]
}

/// A hit's kind and position, and its file if that is not the session's main one.
pub(crate) fn place(hit: &Hit, session: &Session) -> String {
    let mut place = hit.kind.name().to_owned();
    place.extend(hit.tool.iter().map(|tool| format!(" {}", one_line(tool, 40))));
    if hit.kind == crate::model::Kind::Summary {
        return place + ", model-written";
    }
    place += &format!(" #{}", hit.n);
    place.extend(hit.abandoned.then_some(", abandoned"));
    place.extend((hit.file != session.file).then(|| format!(" in {}", one_name(&hit.file))));
    place
}

/// What followed a failure. Every line but the first is indented, so none can pass for a field.
pub(crate) fn fix_lines(fix: &Fix) -> Vec<String> {
    let mut lines = vec![match &fix.passed {
        Some(check) if fix.steps.is_empty() => {
            format!("Fix: none recorded, but `{check}` passed at #{}", fix.end)
        }
        Some(check) => format!("Fix: `{check}` passed at #{}, after:", fix.end),
        None => format!("Fix, unconfirmed: what followed, up to #{}:", fix.end),
    }];
    for step in &fix.steps {
        lines.push(format!("  #{} {} {}", step.n, step.action, step.target));
        lines.extend(step.diff.iter().flat_map(|diff| diff.lines()).map(|line| format!("    {line}")));
    }
    lines.extend((fix.omitted > 0).then(|| format!("  and {} more", fix.omitted)));
    lines
}

/// A local date and time of day.
fn minute(time: Option<Time>) -> String {
    time.map_or_else(|| "unknown".to_owned(), |time| time.local().format("%Y-%m-%d %H:%M").to_string())
}

/// The last line of an answer, where there is something to note.
fn note_line(notes: &[String]) -> Option<String> {
    (!notes.is_empty()).then(|| format!("Note: {}", one_line(&notes.join(" "), usize::MAX)))
}

/// A file's name with nothing in it that a terminal or a parser of lines would act on.
fn one_name(file: &str) -> String {
    file.replace(char::is_control, "?")
}
