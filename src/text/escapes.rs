//! Terminal escapes and control characters, which a transcript must not pass to the terminal.

use std::borrow::Cow;

const ESCAPE: char = '\x1b';

/// Removes escape sequences, so that a coloured word is a word.
pub(crate) fn strip_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains(ESCAPE) {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split(ESCAPE);
    let first = pieces.next().unwrap_or_default();
    [first].into_iter().chain(pieces.map(after_sequence)).collect()
}

/// What follows the sequence with which `piece`, the text after an escape character, starts.
fn after_sequence(piece: &str) -> &str {
    let skip_final = |rest: &'_ str| usize::from(rest.starts_with(|c: char| c.is_ascii_graphic()));
    let rest = match piece.as_bytes().first() {
        Some(b'[') => piece[1..].trim_start_matches(|c| matches!(c, ' '..='?')),
        // A string runs to a bell or to the next escape. One that is left open ends with its line.
        Some(b']' | b'P' | b'X' | b'^' | b'_') => {
            return piece.find(['\x07', '\n']).map_or("", |end| piece[end..].trim_start_matches('\x07'));
        }
        _ => piece.trim_start_matches(|c| matches!(c, '!'..='/')),
    };
    &rest[skip_final(rest)..]
}

/// Whether a character must not be shown: a control but for line feeds and tabs, or a change of direction,
/// which any cut may leave open.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The same for what must stay one line, such as a file's name.
pub(crate) fn breaks_a_line(c: char) -> bool {
    c.is_control() || is_control(c)
}

/// Removes escape sequences, and all that [`is_control`].
pub(super) fn strip_controls(text: &str) -> Cow<'_, str> {
    let suspect =
        |byte: u8| byte < 0x20 && byte != b'\n' && byte != b'\t' || matches!(byte, 0x7f | 0xc2 | 0xe2);
    // Folding over every byte, with no early exit, lets the compiler use vector instructions.
    if !text.bytes().fold(false, |found, byte| found | suspect(byte)) || !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let lines = strip_escapes(text).replace("\r\n", "\n").replace('\r', "\n");
    lines.replace(is_control, "").into()
}

/// Escapes in JSON what [`is_control`], which a serializer leaves as it is. The value stays the same.
pub(crate) fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for piece in json.split_inclusive(is_control) {
        escaped += piece.trim_end_matches(is_control);
        escaped.extend(
            piece.chars().next_back().filter(|c| is_control(*c)).map(|c| format!("\\u{:04x}", u32::from(c))),
        );
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_and_controls_go_and_text_stays() {
        let cases = [
            ("\x1b[1;31merror\x1b[0m: é", "error: é"),
            ("a\x1b]0;title\x07b", "ab"),
            ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
            ("\x1b]52;c;open\nnext", "\nnext"),
            ("a\u{202e}b\u{2067}… שלום", "ab… שלום"),
            ("a\x1b(Bb\x1b", "ab"),
            ("a\r\nb\x08\u{9b}c\t£", "a\nbc\t£"),
        ];
        for (text, expected) in cases {
            assert_eq!(strip_controls(text), expected);
        }
    }
}
