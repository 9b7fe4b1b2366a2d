//! What a layer keeps of each message, as rows that are read straight from its file.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::model::{Kind, Message, Time};

/// What scoring needs of every match. It is small, so that many fit in a page.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Doc {
    words: u16,
    kind: u8,
    weight: u8,
}

/// How much a word counts for in a document, in sixteenths of what it does in chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Weight(pub u8);

impl Weight {
    pub const TITLE: Self = Self(24);
    pub const HIDDEN: Self = Self(0);

    /// What people and agents said counts for more than what they ran, and that for more than what
    /// scrolled past. Of a summary, a tag counts most. `field` is the message's tool.
    pub fn of(kind: Kind, field: Option<&str>) -> Self {
        Self(match (kind, field) {
            (Kind::User | Kind::Assistant, _) => 16,
            (Kind::ToolCall, _) => 11,
            (Kind::Thinking | Kind::Compaction, _) => 10,
            (Kind::ToolResult, _) => 6,
            (Kind::Summary, Some("tag")) => 64,
            (Kind::Summary, Some("topic")) => 32,
            (Kind::Summary, _) => 24,
        })
    }
}

impl Doc {
    pub fn new(kind: Kind, weight: Weight, words: u32) -> Self {
        Self { words: words.try_into().unwrap_or(u16::MAX), kind: kind as u8, weight: weight.0 }
    }

    pub fn kind(self) -> Kind {
        Kind::ALL[usize::from(self.kind) % Kind::ALL.len()]
    }

    /// Whether no search may find it.
    pub fn is_hidden(self) -> bool {
        self.weight == 0
    }

    pub fn words(self) -> f32 {
        f32::from(self.words)
    }

    pub fn weight(self) -> f32 {
        f32::from(self.weight) / 16.0
    }
}

/// The rest of what is known about a message without reading it.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Detail {
    /// The time, or zero where none is recorded, above the tool's position in the layer's names.
    time_and_tool: u64,
    /// The record's offset in the stream, above its length.
    record: u64,
    pub identity: u64,
    pub fingerprint: u64,
}

impl Detail {
    /// Room for the longest record, which leaves 128 GiB for a transcript.
    const LENGTH_BITS: u32 = 27;

    pub(super) fn new(message: &Message, tool: u16, record: &Range<u64>) -> Self {
        Self {
            time_and_tool: message.time.map_or(0, |time| time.0.max(0) as u64) << u16::BITS | u64::from(tool),
            record: record.start << Self::LENGTH_BITS
                | (record.end - record.start).min((1 << Self::LENGTH_BITS) - 1),
            identity: message.identity,
            fingerprint: message.fingerprint(),
        }
    }

    /// Where its record lies in the stream.
    pub fn record(&self) -> Range<u64> {
        let start = self.record >> Self::LENGTH_BITS;
        start..start + self.record % (1 << Self::LENGTH_BITS)
    }

    pub fn time(&self) -> Option<Time> {
        Some(Time((self.time_and_tool >> u16::BITS) as i64)).filter(|time| time.0 != 0)
    }

    pub(super) fn tool(&self) -> u16 {
        self.time_and_tool as u16
    }
}
