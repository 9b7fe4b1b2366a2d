//! The sessions of an answer as styled lines.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Line, diff_line, fit, marked, spread, wrap};
use crate::model::{Session, Summary, Time};
use crate::render::{plain, units};
use crate::search::{Answer, Hit, Match, Matched};
use crate::text::one_line;

/// What stands before the lines of a card in a printed answer.
const INDENT: &str = "    ";

/// An answer as it is printed on a terminal. The first session is number `offset + 1`.
pub(crate) fn answer(answer: &Answer, offset: usize, width: usize, now: Time) -> Vec<Line> {
    let (mut lines, inner) = (Vec::new(), width.saturating_sub(INDENT.len()));
    for (number, matched) in (offset + 1..).zip(&answer.sessions) {
        let mut heading = Line::from(format!("{number:>2}  ").dim());
        heading.extend(title(&matched.session, inner, now));
        let mut body = vec![facts(matched)];
        body.extend(matched.session.summary.iter().map(summary));
        body.extend(matched.hits.is_empty().then(|| first_prompt(&matched.session)).flatten());
        for hit in &matched.hits {
            body.extend([excerpt(hit, inner), plain::place(hit, &matched.session).dim().into()]);
            body.extend(hit.fix.iter().flat_map(plain::fix_lines).map(|line| diff_line(&line)));
        }
        body.push(matched.session.id.clone().dim().into());
        lines.push(fit(heading, width));
        for mut line in body {
            line.spans.insert(0, INDENT.into());
            lines.push(fit(line, width));
        }
        lines.push(Line::default());
    }
    let total = units::counted(answer.total as u64, "session");
    let count = match answer.sessions.len() {
        0 => plain::answer(answer).lines().next().unwrap_or_default().to_owned().into(),
        shown if shown == answer.total => total.dim(),
        shown => format!("{shown} of {total}; --limit shows more, -i browses them").dim(),
    };
    let notes = answer.notes.iter().map(|note| format!("Note: {note}").italic());
    lines.extend(
        [count].into_iter().chain(notes).flat_map(|text| wrap(&text.into(), width, &"".into(), &"".into())),
    );
    lines
}

/// A session's name: its title, or else what it was first asked.
pub(crate) fn name(session: &Session) -> String {
    let name = session.title.as_ref().or(session.first_prompt.as_ref());
    name.map_or_else(|| session.short_id(), |name| one_line(name, 200))
}

/// Its name on the left, and its age on the right.
pub(crate) fn title(session: &Session, width: usize, now: Time) -> Line {
    let age = session.updated.map(|time| units::age(time, now)).unwrap_or_default();
    spread(name(session).bold().into(), age.dim(), width)
}

/// Its project, branch, agent and length, and whatever is unusual about it.
pub(crate) fn facts(Matched { session, how, hit_count, .. }: &Matched) -> Line {
    let facts: [Option<Span<'static>>; 8] = [
        session.project_name().map(|name| name.to_owned().blue()),
        session.branch.clone().map(Stylize::green),
        Some(session.source.clone().magenta()),
        session.machine.clone().map(Stylize::cyan),
        Some(units::counted(session.messages.into(), "message").dim()),
        (*hit_count > 0).then(|| units::counted(*hit_count as u64, "hit").dim()),
        (*how != Match::All).then(|| how.name().italic()),
        session.deleted.then(|| "archived".red()),
    ];
    facts.into_iter().flatten().flat_map(|fact| [" · ".dim(), fact]).skip(1).collect()
}

/// A hit in `width` columns, moved along until its first match shows.
pub(crate) fn excerpt(hit: &Hit, width: usize) -> Line {
    let columns = |text: &str| Span::from(text).width();
    let first = hit.highlights.first().map_or(0, |first| first.start);
    let is_near = |start: &usize| {
        columns(&hit.text[*start..first]) <= width / 3 || columns(&hit.text[*start..]) < width
    };
    let starts = hit.text[..first].char_indices().map(|(at, _)| at);
    let mut words = starts.clone().filter(|&at| at == 0 || hit.text[..at].ends_with(' '));
    let start = words.find(is_near).or_else(|| starts.clone().find(is_near)).unwrap_or(first);
    let hits: Vec<_> = hit.highlights.iter().map(|hit| hit.start - start..hit.end - start).collect();
    let mut line = marked(hit.text[start..].to_owned().into(), &hits);
    line.spans.splice(0..0, (start > 0).then(|| "…".dim()));
    fit(line, width)
}

/// Its first prompt, unless that is its name already.
pub(crate) fn first_prompt(session: &Session) -> Option<Line> {
    session.title.as_ref().and(session.first_prompt.as_ref()).map(|prompt| one_line(prompt, 400).into())
}

pub(crate) fn summary(summary: &Summary) -> Line {
    vec!["model-written: ".dim().italic(), one_line(&summary.summary, 1000).italic()].into()
}

/// The parts of a summary that say something, each with its name.
pub(crate) fn summary_fields(summary: &Summary) -> Vec<(&'static str, String)> {
    let topics = summary.topics.join(", ");
    let learnings = summary.learnings.iter().map(|learning| ("Learned", learning));
    let fields = [("Summary", &summary.summary), ("Topics", &topics), ("Outcome", &summary.outcome)];
    let said = fields.into_iter().chain(learnings).filter(|(_, text)| !text.is_empty());
    said.map(|(name, text)| (name, one_line(text, usize::MAX))).collect()
}
