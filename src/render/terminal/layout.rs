//! Fits lines to a width, counted in the terminal's columns.

use std::ops::Range;

use ratatui::style::{Modifier, Style};
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::Line;

/// What a search matched. The underline shows it where there is no colour.
const HIT: Style = Style::new().black().on_yellow().underlined().remove_modifier(Modifier::DIM);

/// What a terminal draws as one character, and its style.
type Glyph<'a> = (&'a str, Style);

fn glyphs(line: &Line) -> Vec<Glyph<'_>> {
    let glyphs = line.styled_graphemes(Style::new());
    glyphs.map(|glyph| (glyph.symbol, glyph.style)).collect()
}

fn joined<'a>(glyphs: impl IntoIterator<Item = Glyph<'a>>) -> Line {
    let mut spans: Vec<Span<'static>> = Vec::new();
    for (symbol, style) in glyphs {
        match spans.last_mut() {
            Some(last) if last.style == style => last.content.to_mut().push_str(symbol),
            _ => spans.push(Span::styled(symbol.to_owned(), style)),
        }
    }
    spans.into()
}

/// How many of `glyphs` fit in `width` columns.
fn fitting(glyphs: &[Glyph<'_>], width: usize) -> usize {
    let mut used = 0;
    let overflows = |(symbol, _): &Glyph<'_>| {
        used += symbol.width();
        used > width
    };
    glyphs.iter().position(overflows).unwrap_or(glyphs.len())
}

/// The line cut to `width`, with `…` where it is cut.
pub(crate) fn fit(line: Line, width: usize) -> Line {
    if line.width() <= width {
        return line;
    }
    let mut glyphs = glyphs(&line);
    glyphs.truncate(fitting(&glyphs, width.saturating_sub(1)));
    joined(glyphs.into_iter().chain((width > 0).then_some(("…", Style::new().dim()))))
}

/// `left` and `right` at the two ends of one line. `left` is cut if there is no room for both.
pub(crate) fn spread(left: Line, right: Span<'static>, width: usize) -> Line {
    let mut line = fit(left, width.saturating_sub(right.width() + 1));
    line.spans.extend([" ".repeat(width.saturating_sub(line.width() + right.width())).into(), right]);
    fit(line, width)
}

/// The line broken at spaces, or where it must be. The rows start with `first`, then with `rest`.
pub(crate) fn wrap(line: &Line, width: usize, first: &Span<'static>, rest: &Span<'static>) -> Vec<Line> {
    let (glyphs, mut rows) = (glyphs(line), Vec::new());
    let mut left = &glyphs[..];
    while !left.is_empty() || rows.is_empty() {
        let margin = if rows.is_empty() { first } else { rest };
        let room = fitting(left, width.saturating_sub(margin.width())).max(1).min(left.len());
        let space = left.get(..=room).and_then(|row| row.iter().rposition(|(symbol, _)| *symbol == " "));
        // A break far to the left would leave most of the row empty.
        let (end, next) = space.filter(|at| *at > room / 3).map_or((room, room), |at| (at, at + 1));
        let mut row = joined(left[..end].iter().copied());
        row.spans.insert(0, margin.clone());
        rows.push(row);
        left = &left[next..];
    }
    rows
}

/// The line with `hits`, which are stretches of its text in order, in the style of a hit.
pub(crate) fn marked(line: Line, hits: &[Range<usize>]) -> Line {
    if hits.is_empty() {
        return line;
    }
    let mut offset = 0;
    joined(glyphs(&line).into_iter().map(|(symbol, style)| {
        let is_hit =
            hits.get(hits.partition_point(|hit| hit.end <= offset)).is_some_and(|hit| hit.start <= offset);
        offset += symbol.len();
        (symbol, if is_hit { style.patch(HIT) } else { style })
    }))
}

/// Whether any of a line is in the style of a hit.
pub(crate) fn is_marked(line: &Line) -> bool {
    line.spans.iter().any(|span| span.style.bg == HIT.bg)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &'static str, width: usize) -> Vec<String> {
        wrap(&text.into(), width, &"- ".into(), &"  ".into()).iter().map(Line::to_string).collect()
    }

    #[test]
    fn lines_break_at_spaces_and_count_columns() {
        assert_eq!(rows("the ring buffer wraps", 10), ["- the ring", "  buffer", "  wraps"]);
        assert_eq!(rows("缓冲区溢出", 7), ["- 缓冲", "  区溢", "  出"]);
        assert_eq!(rows("缓冲", 0), ["- 缓", "  冲"]);
        assert_eq!(fit("缓冲区溢出".into(), 6).to_string(), "缓冲…");
    }
}
