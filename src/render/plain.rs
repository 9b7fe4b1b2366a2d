//! An answer as the Python `recall` script prints it, since skills parse that.

use crate::model::Session;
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
    if !answer.notes.is_empty() {
        lines.push(format!("Note: {}", one_line(&answer.notes.join(" "), usize::MAX)));
    }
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

/// A file's name with nothing in it that a terminal or a parser of lines would act on.
fn one_name(file: &str) -> String {
    file.replace(char::is_control, "?")
}
