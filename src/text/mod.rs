//! Text as such: decoding it, splitting it into words, and making it safe to show.

mod diff;
mod escapes;
mod fold;
mod language;
mod passages;
mod prose;
mod redact;
mod tokenize;
mod unescape;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use diff::{Difference, differences, hunks};
pub(crate) use escapes::{breaks_a_line, escape_controls, is_control, strip_escapes};
pub(crate) use fold::{Fragment, fragments};
pub(crate) use language::Language;
pub(crate) use passages::{Cut, Seam, Seams, Size};
pub(crate) use prose::prose;
pub(crate) use redact::MASK_PREFIX;
pub(crate) use tokenize::{Separator, Token, tokenize};
pub(crate) use unescape::unescape;

use crate::model::Message;

/// A link is looked for so far on either side of a cut.
const LONGEST_LINK: usize = 200;

/// The one way out for transcript text: it strips terminal escapes and masks secrets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Redactor {
    pub redact: bool,
}

impl Redactor {
    /// Makes text safe to show. Cut it afterwards, not before: half a secret is not recognised.
    pub fn clean(self, text: &str) -> Cow<'_, str> {
        let plain = escapes::strip_controls(text);
        match self.redact.then(|| redact::mask(&plain)).flatten() {
            Some(masked) => Cow::Owned(masked),
            None => plain,
        }
    }

    pub fn clean_in_place(self, text: &mut String) {
        if let Cow::Owned(cleaned) = self.clean(text) {
            *text = cleaned;
        }
    }

    pub fn clean_message(self, message: &mut Message) {
        [&mut message.text].into_iter().chain(&mut message.tool).for_each(|text| self.clean_in_place(text));
        if let Some(call) = &mut message.call {
            [&mut call.tool].into_iter().chain(&mut call.folder).for_each(|text| self.clean_in_place(text));
            // The text has a call's arguments without their names.
            let fields = call.input.as_object().into_iter().flatten().filter(|_| self.redact);
            for (name, value) in fields.filter_map(|(name, value)| Some((name, value.as_str()?))) {
                if let Some(mask) = redact::mask_field(name, value) {
                    message.text = message.text.replace(value, &mask);
                }
            }
            self.clean_json(&mut call.input);
        }
    }

    /// Cleans every string in a value.
    pub fn clean_json(self, value: &mut serde_json::Value) {
        use serde_json::Value;
        match value {
            Value::String(text) => self.clean_in_place(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.clean_json(field);
                    if let Some(mask) =
                        field.as_str().filter(|_| self.redact).and_then(|it| redact::mask_field(name, it))
                    {
                        *field = mask.into();
                    }
                }
            }
            _ => {}
        }
    }
}

/// Decodes a whole file as its byte order mark says, or else as UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `text` on one line of at most `limit` characters, with `…` where it is cut. No link is cut in half.
pub(crate) fn one_line(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let chars: Vec<char> = words.skip(1).take(limit.saturating_add(LONGEST_LINK)).collect();
    let line: String = chars.iter().collect();
    if chars.len() <= limit {
        return line;
    }
    let end = chars[..limit.saturating_sub(1)].iter().map(|c| c.len_utf8()).sum();
    // Half a link leads elsewhere, but nothing at all tells even less.
    let end =
        Some(link_around(&line, end).map_or(end, |link| link.start)).filter(|&it| it > 0).unwrap_or(end);
    format!("{}…", &line[..end])
}

/// The link that a cut at `at` would halve.
pub(crate) fn link_around(text: &str, at: usize) -> Option<Range<usize>> {
    let is_end = |c: char| c.is_whitespace() || "\"'`<>()[]\\".contains(c);
    let from = text.floor_char_boundary(at.saturating_sub(LONGEST_LINK));
    let start = from + text[from..at].trim_end_matches(|c| !is_end(c)).len();
    let rest = &text[at..text.floor_char_boundary(at + LONGEST_LINK)];
    let end = at + rest.find(is_end).unwrap_or(rest.len());
    (start < at && at < end && text[start..end].contains("://")).then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_before_a_link_and_not_in_it() {
        let text = "see  https://host.io/pull/1572 and\nmore";
        assert_eq!(
            [7, 20, 30, 34].map(|limit| one_line(text, limit)),
            ["see …", "see …", "see https://host.io/pull/1572…", "see https://host.io/pull/1572 and…"]
        );
        assert_eq!(one_line(text, 38), "see https://host.io/pull/1572 and more");
    }
}
