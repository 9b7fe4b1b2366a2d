//! How large a reply may be, in bytes of JSON.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use crate::render::json::size;
use crate::service::{Report, Service};
use crate::text::one_line;

/// Less would not hold one result and the note on how to get the next.
const LEAST: usize = 1500;
/// Kept free for that note.
pub(super) const NOTE: usize = 200;
const WARNINGS: usize = 2;

/// The largest reply to give, in bytes.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub(super) struct Budget(#[schemars(range(min = LEAST))] pub usize);

impl<'a> Deserialize<'a> for Budget {
    fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        match usize::deserialize(deserializer)? {
            bytes @ LEAST.. => Ok(Self(bytes)),
            _ => Err(serde::de::Error::custom(format_args!("give {LEAST} or more"))),
        }
    }
}

impl Budget {
    pub fn of<const BYTES: usize>() -> Self {
        Self(BYTES)
    }

    /// Whether a reply fits, with room to say that it was cut.
    pub fn holds(self, reply: &impl Serialize) -> bool {
        size(reply) + NOTE <= self.0
    }
}

/// The longest start of `text` that takes at most `room` bytes as a JSON string.
pub(super) fn head(text: &str, mut room: usize) -> &str {
    let overflows = |c: char| {
        let escaped = if matches!(c, '"' | '\\' | '\n' | '\r' | '\t') {
            2
        } else if c < ' ' {
            6
        } else {
            c.len_utf8()
        };
        room.checked_sub(escaped).map(|left| room = left).is_none()
    };
    &text[..text.find(overflows).unwrap_or(text.len())]
}

/// The first of the refresh's warnings, as notes: an agent does not see stderr.
pub(super) fn warnings(service: &Service, report: &Report) -> impl Iterator<Item = String> {
    let first = report.warnings.iter().take(WARNINGS);
    first.map(|warning| one_line(&service.settings.redactor.clean(&warning.message), NOTE))
}
