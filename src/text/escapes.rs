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

/// Removes escape sequences and every control character but line feeds and tabs.
pub(super) fn strip_controls(text: &str) -> Cow<'_, str> {
    let suspect = |byte: u8| byte < 0x20 && byte != b'\n' && byte != b'\t' || byte == 0x7f || byte == 0xc2;
    // Folding over every byte, with no early exit, lets the compiler use vector instructions.
    if !text.bytes().fold(false, |found, byte| found | suspect(byte)) {
        return Cow::Borrowed(text);
    }
    let lines = strip_escapes(text).replace("\r\n", "\n").replace('\r', "\n");
    lines.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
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
            ("a\x1b(Bb\x1b", "ab"),
            ("a\r\nb\x08\u{9b}c\t£", "a\nbc\t£"),
        ];
        for (text, expected) in cases {
            assert_eq!(strip_controls(text), expected);
        }
    }
}
