//! What names a session, a transcript and a message for as long as they exist.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::hash;

/// A hash of a session's agent and of the agent's name for it, and so the same on every machine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct SessionId(#[serde(with = "postcard::fixint::le")] pub u64);

impl SessionId {
    pub fn of(agent: &str, name: &str) -> Self {
        Self(hash(hash(0, agent), name))
    }
}

/// The number that the archive gave a transcript's stream. It is never given again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TranscriptId(pub u32);

impl TranscriptId {
    /// That of a stream which is not archived yet.
    pub const NEW: Self = Self(0);

    pub fn message(self, n: u32) -> MessageId {
        MessageId { transcript: self, n }
    }

    /// The [`MessageId::number`] of every message that it can have.
    pub fn numbers(self) -> Range<u64> {
        self.message(0).number()..self.message(u32::MAX).number()
    }
}

/// A transcript, and a position in it from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct MessageId {
    pub transcript: TranscriptId,
    pub n: u32,
}

impl MessageId {
    /// As one number, which sorts in the same way.
    pub fn number(self) -> u64 {
        u64::from(self.transcript.0) << u32::BITS | u64::from(self.n)
    }

    pub fn from_number(number: u64) -> Self {
        TranscriptId((number >> u32::BITS) as u32).message(number as u32)
    }
}
