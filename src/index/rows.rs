//! What a layer keeps of each message, as rows that are read straight from its file.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::model::{Kind, Time};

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
    /// Zero where none is recorded.
    pub(super) time: i64,
    pub(super) offset: u64,
    pub(super) length: u32,
    /// Its tool, as a position in the layer's names.
    pub(super) tool: u32,
    pub identity: u64,
    pub fingerprint: u64,
}

impl Detail {
    /// Where its record lies in the stream.
    pub fn record(&self) -> Range<u64> {
        self.offset..self.offset + u64::from(self.length)
    }

    pub fn time(&self) -> Option<Time> {
        (self.time != 0).then_some(Time(self.time))
    }
}
