//! Which matches can be put between `**` without breaking the Markdown that a text has.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// How far beyond an excerpt the other end of its markup is looked for, in bytes.
const REACH: usize = 400;

/// Those `highlights` of `line` that are not in code, emphasis or a link. It was cut from `source` of `text`.
pub(super) fn outside_markup(
    text: &str,
    source: Range<usize>,
    line: &str,
    highlights: &[Range<usize>],
) -> Vec<Range<usize>> {
    let before = &text[text.floor_char_boundary(source.start.saturating_sub(REACH))..source.start];
    let after = &text[source.end..text.floor_char_boundary(source.end + REACH)];
    // A word in front makes it a paragraph, whatever the line starts with.
    let before = format!("a {}", before.rsplit('\n').next().unwrap_or_default());
    let (bare, dots) = line.strip_prefix('…').map_or((line, 0), |bare| (bare, '…'.len_utf8()));
    let whole = [&before, bare.trim_end_matches('…'), after.lines().next().unwrap_or_default()].concat();
    let markup: Vec<Range<usize>> = (Parser::new(&whole).into_offset_iter())
        .filter(|(event, _)| {
            matches!(event, Event::Code(_) | Event::Start(Tag::Strong | Tag::Emphasis | Tag::Link { .. }))
        })
        .map(|(_, span)| span)
        .collect();
    let is_free = |span: &&Range<usize>| {
        let (start, end) =
            (span.start + before.len() - dots.min(span.start), span.end + before.len() - dots.min(span.end));
        let touches = line[..span.start].ends_with(['*', '`']) || line[span.end..].starts_with(['*', '`']);
        !touches && markup.iter().all(|markup| markup.end <= start || end <= markup.start)
    };
    highlights.iter().filter(is_free).cloned().collect()
}
