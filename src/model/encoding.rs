//! How a transcript's text is encoded.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use serde::{Deserialize, Serialize};

/// The encodings that a byte order mark can name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The one that the byte order mark at the start of a file names, or UTF-8.
    pub fn of(start: &[u8]) -> Self {
        encoding_rs::Encoding::for_bom(start).and_then(|(it, _)| Self::named(it.name())).unwrap_or_default()
    }

    /// What a file that starts with ASCII and zeros in turn seems to be. Only archives of format 1
    /// are read by this. For any other file it just names the cause of an error.
    pub fn unmarked(start: &[u8]) -> Option<Self> {
        match start {
            [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(Self::Utf16Le),
            [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(Self::Utf16Be),
            _ => None,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16Le, Self::Utf16Be].into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.codec().name()
    }

    /// Decodes any part of a file, with U+FFFD for what is invalid.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.codec().decode_with_bom_removal(bytes).0
    }

    fn codec(self) -> &'static encoding_rs::Encoding {
        match self {
            Self::Utf8 => UTF_8,
            Self::Utf16Le => UTF_16LE,
            Self::Utf16Be => UTF_16BE,
        }
    }
}
