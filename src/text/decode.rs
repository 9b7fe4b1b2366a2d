//! Bytes to text, as editors and Windows save it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The encodings that a transcript may be in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Tells the encoding from a byte order mark, or from the zero bytes in leading ASCII.
    pub fn of(head: &[u8]) -> Self {
        match head {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Self::Utf16Le,
            [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    /// Decodes `bytes`, putting U+FFFD for what is invalid and dropping a byte order mark.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let unit = match self {
            Self::Utf8 => {
                let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
                // Checking is several times faster than the lossy conversion.
                return str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
            }
            Self::Utf16Le => u16::from_le_bytes,
            Self::Utf16Be => u16::from_be_bytes,
        };
        let units = bytes.as_chunks().0.iter().copied().map(unit).skip_while(|unit| *unit == 0xfeff);
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

/// Decodes a whole file.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    Encoding::of(bytes).decode(bytes)
}
