//! Messages as styled lines.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{Line, fit, highlighted, prose, wrap};
use crate::model::Kind;
use crate::render::{diff, units};
use crate::service::{Highlighter, Shown};
use crate::text::one_line;

/// How messages are laid out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Look<'a> {
    pub width: usize,
    pub detail: Detail,
    /// Whether positions and tokens are shown.
    pub is_numbered: bool,
    pub highlighter: &'a Highlighter,
}

/// How much is shown of what is not chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    /// One line for a call or a thought, and none for a result.
    Folded,
    /// The same, with the diffs of edits.
    Diffs,
    Unfolded,
}

impl Look<'_> {
    pub fn message(&self, shown: &Shown) -> Vec<Line> {
        let message = &shown.message;
        let mut lines = match message.kind {
            Kind::User | Kind::Assistant => {
                let name = Span::from(message.role()).bold();
                let name = if message.role() == "user" { name.blue() } else { name.magenta() };
                let time = message.time.map(|time| format!("  {}", units::minute(time))).unwrap_or_default();
                let mut lines = vec![Line::default(), self.heading(vec![name, time.dim()], shown)];
                lines.extend(prose::lines(&message.text, self.width, &|line| self.mark(line)));
                lines
            }
            Kind::ToolCall => self.call(shown),
            Kind::ToolResult if self.detail < Detail::Unfolded => Vec::new(),
            Kind::ToolResult => {
                let mut lines = vec![self.heading(vec!["  result".dim()], shown)];
                lines.extend(self.verbatim(message.text.lines(), |_| Style::new().dim()));
                lines
            }
            kind => self.aside(kind.name(), shown),
        };
        if message.abandoned {
            lines.iter_mut().for_each(|line| line.style = Style::new().dim());
        }
        lines
    }

    fn call(&self, shown: &Shown) -> Vec<Line> {
        let message = &shown.message;
        let tool = format!("↳ {}: ", one_line(message.tool.as_deref().unwrap_or("tool"), 40));
        let subject = one_line(&diff::subject(message), self.width);
        let mut lines = vec![self.heading(vec![tool.green(), subject.into()], shown)];
        let diff = if self.detail == Detail::Folded { Vec::new() } else { diff::of(message) };
        lines.extend(self.verbatim(diff.iter().map(String::as_str), |line| match line.chars().next() {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            _ => Style::new().dim(),
        }));
        if self.detail == Detail::Unfolded && diff.is_empty() {
            let (heading, mut text) = (lines[0].to_string(), message.text.lines().peekable());
            text.next_if(|first| heading.contains(first));
            lines.extend(self.verbatim(text, |_| Style::new()));
        }
        lines
    }

    /// A thought or a digest.
    fn aside(&self, name: &str, shown: &Shown) -> Vec<Line> {
        let (name, text, style) = (format!("∴ {name} "), &shown.message.text, Style::new().dim().italic());
        if self.detail < Detail::Unfolded {
            return vec![
                self.heading(vec![name.dim(), Span::styled(one_line(text, self.width), style)], shown),
            ];
        }
        [vec![self.heading(vec![name.dim()], shown)], self.verbatim(text.lines(), |_| style)].concat()
    }

    /// One line that starts with `spans`, and ends with what there is to note about the message.
    fn heading(&self, spans: Vec<Span<'static>>, shown: &Shown) -> Line {
        let mut notes = Line::default();
        notes.extend(shown.has_failed().then(|| "  ✗ failed".red()));
        notes.extend(shown.message.abandoned.then(|| "  abandoned".dim()));
        if self.is_numbered {
            notes.push_span(format!("  #{}", shown.message.n).dim());
            notes.extend(
                shown.tokens.map(|tokens| format!(" · {} tokens", units::rounded(tokens.total())).dim()),
            );
        }
        let line = if shown.message.kind.is_chat() { spans.into() } else { self.mark(spans.into()) };
        let mut line = fit(line, self.width.saturating_sub(notes.width()));
        line.extend(notes);
        line
    }

    fn verbatim<'a>(&self, lines: impl Iterator<Item = &'a str>, style: impl Fn(&str) -> Style) -> Vec<Line> {
        let margin = "  │ ".dim();
        let styled =
            lines.map(|line| self.mark(Span::styled(line.replace('\t', "    "), style(line)).into()));
        styled.flat_map(|line| wrap(&line, self.width, &margin, &margin)).collect()
    }

    fn mark(&self, line: Line) -> Line {
        highlighted(line, self.highlighter)
    }
}
