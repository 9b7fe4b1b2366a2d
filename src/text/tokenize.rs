//! Splits programmers' text into words.
//!
//! Identifiers, paths and flags are split into their parts, and each part remembers what joined it
//! to the one before. So `parse_config` is found by either part, as a run of parts inside a longer
//! name, and ahead of "parse config", without a term of its own in the index.

use std::ops::Range;

use super::fold;

/// Longer runs of letters are data, not words. The longest common hash, SHA-512, has this length.
const LONGEST_WORD: usize = 128;
/// Encoded data is wrapped at 64 or 76 columns, while no name this long looks random.
const SHORTEST_BLOB: usize = 60;

/// What stands between a word and the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Separator {
    /// White space, or punctuation that does not join.
    Apart,
    /// Nothing: a change of case, or an unspaced script.
    Direct,
    Underscore,
    /// The punctuation of paths, flags and versions.
    Punctuation,
}

impl Separator {
    pub const ALL: [Self; 4] = [Self::Apart, Self::Direct, Self::Underscore, Self::Punctuation];
}

/// A word, or a part of one.
#[derive(Debug, Clone)]
pub(crate) struct Token<'a> {
    /// In lower case and without accents.
    pub text: &'a str,
    /// Where it stands in the input.
    pub span: Range<usize>,
    pub separator: Separator,
    /// Set for the whole of a `camelCase` word, which comes just before its parts.
    pub is_whole: bool,
}

/// Calls `emit` with each token. Returns whether all the text was words, with no data skipped.
pub(crate) fn tokenize(text: &str, emit: impl FnMut(Token<'_>)) -> bool {
    Tokenizer { text, emit, folded: String::new(), plain_until: 0, complete: true }.run()
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const WIDE: u8 = 8;
const ASCII_WORD: u8 = LOWER | UPPER | DIGIT;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            0x80.. => WIDE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn class(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

struct Tokenizer<'a, F> {
    text: &'a str,
    emit: F,
    folded: String,
    /// Up to here the text is known not to be encoded data.
    plain_until: usize,
    complete: bool,
}

impl<F: FnMut(Token<'_>)> Tokenizer<'_, F> {
    fn run(mut self) -> bool {
        let bytes = self.text.as_bytes();
        let (mut at, mut previous_end) = (0, usize::MAX);
        loop {
            while at < bytes.len() && class(bytes[at]) == 0 {
                at += 1;
            }
            if at == bytes.len() {
                return self.complete;
            }
            let start = at;
            let separator = match bytes[..start].last() {
                _ if start == previous_end => Separator::Direct,
                Some(b'_') => Separator::Underscore,
                Some(b'-' | b'.' | b'/' | b':' | b'\\') => Separator::Punctuation,
                _ => Separator::Apart,
            };
            let mut seen = 0;
            while at < bytes.len() && class(bytes[at]) & ASCII_WORD != 0 {
                seen |= class(bytes[at]);
                at += 1;
            }
            let ascii = bytes.get(at).is_none_or(u8::is_ascii);
            if ascii && seen & UPPER == 0 && (2..=LONGEST_WORD).contains(&(at - start)) {
                (self.emit)(Token {
                    text: &self.text[start..at],
                    span: start..at,
                    separator,
                    is_whole: false,
                });
            } else if let Some(end) = self.unusual(start..at, separator) {
                at = end;
            } else {
                at = self.text.ceil_char_boundary(start + 1);
                continue;
            }
            previous_end = at;
        }
    }

    /// Handles all but lower-case ASCII words. Returns the end of the word, if there is one.
    fn unusual(&mut self, ascii: Range<usize>, separator: Separator) -> Option<usize> {
        let Range { start, mut end } = ascii;
        let rest = &self.text[end..];
        if !rest.starts_with(|c: char| c.is_ascii()) {
            let first = rest.chars().next();
            if let Some(first) = first.filter(|c| start == end && fold::stands_alone(*c)) {
                end += first.len_utf8() + run_length(&rest[first.len_utf8()..], fold::completes);
                self.folded.clear();
                fold::compose(&self.text[start..end], &mut self.folded);
                (self.emit)(Token { text: &self.folded, span: start..end, separator, is_whole: false });
                return Some(end);
            }
            end += run_length(rest, fold::is_letter);
        }
        match &self.text.as_bytes()[start..end] {
            [] => return None,
            [b'c' | b'C' | b'g'] if rest.starts_with("++") => {
                self.fold_and_emit(start..end + 2, separator, false)
            }
            [b'c' | b'C' | b'f' | b'F'] if rest.starts_with('#') => {
                self.fold_and_emit(start..end + 1, separator, false)
            }
            [_] => self.fold_and_emit(start..end, separator, false),
            word => {
                let blob_end = self.blob_end(start);
                if blob_end.is_some() || word.len() > LONGEST_WORD {
                    self.complete = false;
                    return Some(end.max(blob_end.unwrap_or(end)));
                }
                self.split_by_case(start..end, separator);
            }
        }
        Some(end)
    }

    /// The end of the base64 that starts at `start`, if that is what it is.
    fn blob_end(&mut self, start: usize) -> Option<usize> {
        if start < self.plain_until {
            return None;
        }
        let rest = &self.text.as_bytes()[start..];
        let length =
            rest.iter().take_while(|&&b| class(b) & ASCII_WORD != 0 || b == b'+' || b == b'/').count();
        self.plain_until = start + length;
        if length < SHORTEST_BLOB {
            return None;
        }
        // Random text changes class at two letters in three and has capitals at two in five.
        let run = &rest[..length];
        let changes = run.windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
        let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        let is_hex = run.iter().all(u8::is_ascii_hexdigit);
        (!is_hex && capitals * 4 > length && (changes * 5 > length * 2 || length > 2 * LONGEST_WORD))
            .then_some(start + length)
    }

    /// Emits `parseHTTPBody` as itself, `parse`, `http` and `body`.
    fn split_by_case(&mut self, word: Range<usize>, mut separator: Separator) {
        let bytes = &self.text.as_bytes()[word.clone()];
        let mut part = word.start;
        for at in 1..bytes.len() {
            let plural = bytes[at + 1..] == *b"s";
            let opens_part = class(bytes[at]) == UPPER
                && class(bytes[at - 1]) != WIDE
                && (class(bytes[at - 1]) == LOWER
                    || !plural && bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
            if opens_part {
                if part == word.start {
                    self.fold_and_emit(word.clone(), separator, true);
                }
                self.fold_and_emit(part..word.start + at, separator, false);
                (part, separator) = (word.start + at, Separator::Direct);
            }
        }
        self.fold_and_emit(part..word.end, separator, false);
    }

    fn fold_and_emit(&mut self, span: Range<usize>, separator: Separator, is_whole: bool) {
        let word = &self.text[span.clone()];
        self.folded.clear();
        if word.is_ascii() {
            self.folded.push_str(word);
            self.folded.make_ascii_lowercase();
        } else {
            fold::fold(word, &mut self.folded);
        }
        if !self.folded.is_empty() {
            (self.emit)(Token { text: &self.folded, span, separator, is_whole });
        }
    }
}

/// The length in bytes of the characters at the start of `text` that pass `test`.
fn run_length(text: &str, test: fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(test).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tokens, each after a sign for its separator; a whole word is in brackets.
    fn shown(text: &str) -> String {
        let mut shown = String::new();
        tokenize(text, |token| {
            let sign = [" ", "^", "_", "."][token.separator as usize];
            shown +=
                &if token.is_whole { format!(" [{}]", token.text) } else { format!("{sign}{}", token.text) };
        });
        shown.trim().to_owned()
    }

    #[test]
    fn programmers_text_is_split_into_parts() {
        let cases = [
            ("Ring buffer, again!", "ring buffer again"),
            ("parseHTTPBody", "[parsehttpbody] parse^http^body"),
            ("base64Encode URLs", "[base64encode] base64^encode urls"),
            ("MAX_SIZE src/db/pool.rs", "max_size src.db.pool.rs"),
            ("--no-verify E0502 v1.2.3", ".no.verify e0502 v1.2.3"),
            ("C++ and C#, not C", "c++ and c# not c"),
            ("Café Cafe\u{301} Straße → ＡＢ", "cafe cafe strasse ab"),
            ("issue化する 버퍼", "issue^化^す^る 버^퍼"),
            ("ﾊﾞッ ハ\u{3099}", "バ^ッ バ"),
        ];
        for (text, expected) in cases {
            assert_eq!(shown(text), expected);
        }
    }

    #[test]
    fn encoded_data_is_skipped_but_hashes_and_paths_are_not() {
        let blob =
            "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg";
        assert_eq!(shown(&format!("see {blob}== here")), "see here");
        assert!(!tokenize(blob, |_| {}));
        assert!(tokenize(&"9F86D081".repeat(8), |_| {}));
        assert!(tokenize("/Users/Dev/Projects/ShopApi/Sources/ViewControllers/CartViewController", |_| {}));
    }
}
