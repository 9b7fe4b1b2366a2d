//! What the index knows of each message without reading it.

use std::ops::Range;

use serde_json::Value;

use super::Segment;
use crate::error::{Error, Result};
use crate::model::{Call, Kind, Message, MessageId, Outcome, Time};

/// A column takes only the bits that it needs, and a document leaves half of its last value unused.
pub(super) const SEPARATORS_IN_A_VALUE: u32 = u32::BITS / 2;

/// How much a word counts for in a document, in sixteenths of what it does in chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Weight(u8);

impl Weight {
    pub const TITLE: Self = Self(24);
    pub const HIDDEN: Self = Self(0);
    pub const OF_CHAT: f32 = 16.0;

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

/// What scoring needs of every match, in one number. From the lowest bit: the kind in three, whether
/// it is stored in one, the weight in eight, and the words in sixteen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape(pub(super) u64);

impl Shape {
    pub fn new(kind: Kind, weight: Weight, words: u32, is_stored: bool) -> Self {
        let words = u64::from(words.min(u16::MAX.into()));
        Self(kind as u64 | u64::from(is_stored) << 3 | u64::from(weight.0) << 4 | words << 12)
    }

    pub fn kind(self) -> Kind {
        Kind::ALL[(self.0 & 7) as usize % Kind::ALL.len()]
    }

    /// Whether the index has the message itself.
    pub fn is_stored(self) -> bool {
        self.0 & 8 != 0
    }

    /// Whether no search may find it.
    pub fn is_hidden(self) -> bool {
        self.weight() == 0.0
    }

    pub fn words(self) -> f32 {
        f32::from((self.0 >> 12) as u16)
    }

    pub fn weight(self) -> f32 {
        f32::from((self.0 >> 4) as u8) / Weight::OF_CHAT
    }

    /// Its words times its [`Weight`].
    pub fn length(self) -> u64 {
        (self.0 >> 12) * (self.0 >> 4 & 0xff)
    }
}

/// Documents of one segment that are consecutive messages of one transcript.
#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub segment: &'a Segment,
    pub docs: Range<u32>,
    pub first: MessageId,
}

impl<'a> Run<'a> {
    #[inline]
    pub fn row(&self, doc: u32) -> Row<'a> {
        Row { segment: self.segment, doc, n: self.first.n + (doc - self.docs.start) }
    }

    pub fn message(&self, doc: u32) -> MessageId {
        self.first.transcript.message(self.row(doc).n)
    }
}

/// The documents of one transcript.
pub(crate) struct Rows<'a>(Vec<Run<'a>>);

impl<'a> Rows<'a> {
    pub(super) fn new(mut runs: Vec<Run<'a>>) -> Self {
        runs.sort_unstable_by_key(|run| run.first);
        Self(runs)
    }

    /// That of message `n`.
    pub fn get(&self, n: u32) -> Option<Row<'a>> {
        self.from(n).next().filter(|row| row.n == n)
    }

    /// Those from message `n` on, in order.
    pub fn from(&self, n: u32) -> impl Iterator<Item = Row<'a>> {
        let runs = &self.0[self.0.partition_point(|run| run.first.n + run.docs.len() as u32 <= n)..];
        runs.iter().flat_map(move |run| {
            (run.docs.start + n.saturating_sub(run.first.n)..run.docs.end).map(|doc| run.row(doc))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'a>> {
        self.from(0)
    }
}

/// The document of message `n` of some transcript.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    segment: &'a Segment,
    doc: u32,
    pub n: u32,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn shape(self) -> Shape {
        self.segment.shape(self.doc)
    }

    pub fn kind(self) -> Kind {
        self.shape().kind()
    }

    pub fn time(self) -> Option<Time> {
        self.segment.columns.time.first(self.doc).map(|time| Time(time.into_timestamp_millis()))
    }

    /// The tool that was called or that answered; for a summary, the field.
    pub fn tool(self) -> Option<&'a str> {
        self.segment.tool(self.doc)
    }

    /// See [`Message::fingerprint`].
    pub fn fingerprint(self) -> u64 {
        self.segment.columns.fingerprint.first(self.doc).unwrap_or(0)
    }

    /// About how many bytes it takes to read the message.
    pub fn size(self) -> u64 {
        self.segment.columns.length.first(self.doc).unwrap_or(0)
    }

    /// Where its record lies in the stream, unless the message is stored.
    pub fn record(self) -> Option<Range<u64>> {
        let start = self.segment.columns.offset.first(self.doc).filter(|_| !self.shape().is_stored())?;
        Some(start..start + self.size())
    }

    /// The message, which must be stored.
    pub fn stored(self) -> Result<Message> {
        let stored: Stored<String, Value> =
            serde_json::from_slice(&self.segment.stored(self.doc)?).map_err(Error::damaged_index)?;
        let (text, call_id, call, failed, from_git, delegated) = stored;
        Ok(Message {
            n: self.n,
            time: self.time(),
            tool: self.tool().map(str::to_owned),
            call_id,
            call: call.map(|(tool, input, folder)| Box::new(Call { tool, input, folder })),
            outcome: failed.map(Outcome::failed_if),
            from_git,
            delegated,
            hidden: self.shape().is_hidden(),
            ..Message::new(self.kind(), text)
        })
    }
}

/// What no column has of a message.
type Stored<Text, Input> =
    (Text, Option<Text>, Option<(Text, Input, Option<Text>)>, Option<bool>, bool, bool);

pub(super) fn encode(message: &Message) -> Vec<u8> {
    let Message { text, call_id, call, outcome, from_git, delegated, .. } = message;
    let call = call.as_ref().map(|call| (&call.tool, &call.input, call.folder.as_ref()));
    let failed = outcome.map(|outcome| outcome == Outcome::Failed);
    let stored: Stored<&String, &Value> = (text, call_id.as_ref(), call, failed, *from_git, *delegated);
    serde_json::to_vec(&stored).expect("texts and JSON go into memory")
}
