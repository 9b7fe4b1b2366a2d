//! Text as such: decoding it, splitting it into words, and making it safe to show.

mod escapes;
mod fold;
mod passages;
mod redact;
mod tokenize;

use std::borrow::Cow;

pub(crate) use escapes::{breaks_a_line, escape_controls, is_control, strip_escapes};
pub(crate) use fold::{Fragment, fragments};
pub(crate) use passages::{Cut, Seam, Seams, Size};
pub(crate) use redact::MASK_PREFIX;
pub(crate) use tokenize::{Separator, Token, tokenize};

use crate::model::Message;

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
            self.clean_json(&mut call.input);
        }
    }

    /// Cleans every string in a value.
    pub fn clean_json(self, value: &mut serde_json::Value) {
        use serde_json::Value;
        match value {
            Value::String(text) => self.clean_in_place(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.clean_json(field)),
            _ => {}
        }
    }
}

/// Decodes a whole file as its byte order mark says, or else as UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `text` on one line of at most `limit` characters, with `…` where it is cut.
pub(crate) fn one_line(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut chars: Vec<char> = words.skip(1).take(limit.saturating_add(1)).collect();
    if chars.len() > limit {
        chars.truncate(limit.saturating_sub(1));
        chars.push('…');
    }
    chars.into_iter().collect()
}
