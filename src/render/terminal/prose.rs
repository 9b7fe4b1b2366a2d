//! Markdown as styled lines.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{Line, wrap};
use crate::text::is_control;

/// Renders `text` in `width` columns. `mark` sees each line before it is broken.
pub(super) fn lines(text: &str, width: usize, mark: &dyn Fn(Line) -> Line) -> Vec<Line> {
    let mut writer = Writer { width, ..Writer::default() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, options).for_each(|event| writer.event(event));
    writer.end_line();
    let rows = writer
        .done
        .into_iter()
        .map(|(first, rest, line)| wrap(&mark(line), width, &first.dim(), &rest.dim()));
    rows.flatten().collect()
}

#[derive(Default)]
struct Writer {
    width: usize,
    /// Each finished line, after the margins of its first row and of the rest.
    done: Vec<(String, String, Line)>,
    line: Line,
    /// One for each element that is open.
    styles: Vec<Style>,
    /// One for each block that is open: what stands before its next row, and before later ones.
    margins: Vec<(String, String)>,
    /// For each list that is open, its next number if it has numbers.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    table: Vec<Vec<Line>>,
}

impl Writer {
    fn event(&mut self, event: Event<'_>) {
        // An entity may stand for any character.
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text.replace(is_control, ""), Style::new())
            }
            Event::Code(code) => self.write(&code, Style::new().cyan()),
            // In a chat, a new line is meant as one.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => self.write(if is_done { "[x] " } else { "[ ] " }, Style::new()),
            Event::Rule => {
                self.start_block();
                self.write(&"─".repeat(self.width.min(40)), Style::new().dim());
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        let style = self.styles.last().copied().unwrap_or_default();
        self.styles.push(match tag {
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => style.bold(),
            Tag::Emphasis => style.italic(),
            Tag::Strikethrough => style.crossed_out(),
            Tag::Link { .. } => style.underlined(),
            Tag::CodeBlock(_) => style.cyan(),
            _ => style,
        });
        match tag {
            Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock | Tag::Table(_) => self.start_block(),
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.start_block();
                self.margins.push(("│ ".to_owned(), "│ ".to_owned()));
            }
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                let bullet = number.map_or_else(|| "• ".to_owned(), |number| format!("{number}. "));
                let indent = " ".repeat(bullet.chars().count());
                self.margins.push((bullet, indent));
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.replace(is_control, ""))
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            TagEnd::Link | TagEnd::Image => {
                if let Some(url) = self.links.pop().filter(|url| !self.line.to_string().ends_with(url)) {
                    self.write(&format!(" ({url})"), Style::new().dim());
                }
            }
            _ => {}
        }
    }

    fn write(&mut self, text: &str, style: Style) {
        let style = self.styles.last().copied().unwrap_or_default().patch(style);
        for piece in text.split_inclusive('\n') {
            self.line.push_span(Span::styled(piece.trim_end_matches('\n').replace('\t', "    "), style));
            if piece.ends_with('\n') {
                self.end_line();
            }
        }
    }

    /// Blocks stand a line apart, except inside another.
    fn start_block(&mut self) {
        self.end_line();
        if !self.done.is_empty() && self.margins.is_empty() {
            self.done.push(Default::default());
        }
    }

    fn end_line(&mut self) {
        if !self.line.spans.is_empty() {
            let margins = self.margins.iter_mut();
            let (first, rest) =
                margins.map(|(next, later)| (std::mem::replace(next, later.clone()), later.clone())).unzip();
            self.done.push((first, rest, std::mem::take(&mut self.line)));
        }
    }

    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let widest =
            |column| table.iter().filter_map(|row: &Vec<Line>| row.get(column)).map(Line::width).max();
        let widths: Vec<usize> = (0..).map_while(widest).collect();
        for row in table {
            for (cell, width) in row.into_iter().zip(&widths) {
                let padding = " ".repeat(width - cell.width() + 2);
                self.line.spans.extend(cell.spans.into_iter().chain([padding.into()]));
            }
            self.line.spans.pop();
            self.end_line();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_shape() {
        let text =
            "# Plan\n1. **one** two three\n   - `a`\n2. <b>\n\n```\nx\n\ny\n```\n|a|b|\n|-|-|\n|long|c|";
        let rows: Vec<String> = lines(text, 12, &|line| line).iter().map(Line::to_string).collect();
        let list = ["1. one two", "   three", "   • a", "2. <b>"];
        assert_eq!(
            rows,
            [&["Plan", ""][..], &list, &["", "│ x", "│ ", "│ y", "", "a     b", "long  c"]].concat()
        );
    }
}
