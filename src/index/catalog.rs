//! The part of the index that changes: every transcript's facts, and the sessions they make up.

use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Doing, Error, Result};
use crate::files;
use crate::model::{Facts, Part, Stamp, Stream, hash};

/// One file, read whole by every search and replaced whole by every commit.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Catalog {
    /// The id of the archive that it describes.
    pub archive: i64,
    /// How many of the archive's changes it has seen.
    pub changes: i64,
    pub(super) layers: Vec<Listing>,
    /// One for each stream in the archive, in the order of their ids.
    pub entries: Vec<Entry>,
    /// One for each session.
    pub groups: Vec<Group>,
    /// The folders on this machine that sessions have worked in.
    pub projects: Vec<String>,
}

/// A layer's file as it was written.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Listing {
    pub number: u32,
    pub stamp: Stamp,
    pub checksum: u64,
}

/// A stream and what has been made of it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub stream: Stream,
    pub facts: Facts,
    /// How many of its bytes the pieces cover. None until it has been parsed.
    pub parsed: Option<u64>,
    pub pieces: Vec<Piece>,
    /// Its session, as a position in [`Catalog::groups`].
    pub group: Option<u32>,
    /// The messages that another transcript had first.
    pub echoes: Vec<Echo>,
    /// How many of those are chat.
    pub chat_echoes: u32,
    /// The positions, from 1, of the entries of usage that another transcript had first.
    pub repeated_usage: Vec<Echo>,
    /// Whether it is left out of its session, since a better form of it is there.
    pub shadowed: bool,
    /// For spilled output, the entry and position of its preview.
    pub preview: Option<(u32, u32)>,
}

/// A stretch of one transcript in one layer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Piece {
    /// The layer's number.
    pub layer: u32,
    pub docs: Range<u32>,
    /// The position in the transcript of the first document's message.
    pub first_n: u32,
    /// Where the layer keeps its usage.
    pub(super) usage: Range<u32>,
    /// The length of its documents in words, each weighted as its kind is.
    pub words: f32,
    /// Where the layer keeps its [`Saved`].
    pub(super) saved: Range<u32>,
}

/// What is needed to go on parsing a transcript from the end of a piece.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub facts: Facts,
    pub parsed: u64,
    pub checkpoint: Vec<u8>,
}

/// A run of messages that are copies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Echo {
    pub range: Range<u32>,
    /// The session that has the originals.
    pub of: u32,
}

/// The entries that make up one session.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Group {
    pub agent: String,
    pub id: String,
    /// The conversation's pages in order, then its old versions, then everything else.
    pub entries: Vec<u32>,
    /// The sessions that share messages with it have the same family. The oldest has rank 0.
    pub family: u32,
    pub rank: u32,
    /// A title that another transcript gave it.
    pub title: Option<String>,
    /// The folder that its [`Facts::folder_key`] stands for.
    pub folder: Option<String>,
}

impl Entry {
    /// Whether the archive has bytes of it that the pieces do not cover.
    pub fn is_behind(&self) -> bool {
        self.stream.state.is_transcript() && self.parsed != Some(self.stream.length)
    }

    /// Whether it holds a conversation, or a subagent's.
    pub fn is_conversation(&self) -> bool {
        matches!(self.facts.part, Part::Main | Part::Subagent { .. })
            && !self.shadowed
            && self.facts.messages > 0
    }

    /// The session that has the original of message `n`, if this is a copy.
    pub fn echo_of(&self, n: u32) -> Option<u32> {
        Echo::find(&self.echoes, n)
    }

    /// Keeps the first `pieces`, after the last of which things stood as `saved` says.
    pub fn roll_back(&mut self, pieces: usize, saved: Option<Saved>) {
        self.pieces.truncate(pieces);
        (self.facts, self.parsed) = saved.map(|saved| (saved.facts, Some(saved.parsed))).unwrap_or_default();
    }
}

impl Echo {
    pub fn find(echoes: &[Self], n: u32) -> Option<u32> {
        let echo = echoes.get(echoes.partition_point(|echo| echo.range.end <= n))?;
        echo.range.contains(&n).then_some(echo.of)
    }
}

impl Catalog {
    /// The entries of a session.
    pub fn members<'a>(&'a self, group: &'a Group) -> impl DoubleEndedIterator<Item = &'a Entry> + Clone {
        group.entries.iter().map(|&at| &self.entries[at as usize])
    }

    pub(super) fn read(path: &Path) -> Result<(Self, Stamp)> {
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|mut file| file.read_to_end(&mut bytes).and_then(|_| file.metadata()));
        let file = read.map_err(Error::damaged_index)?;
        let intact = bytes
            .split_last_chunk()
            .filter(|(body, checksum)| hash(0, body) == u64::from_le_bytes(**checksum));
        let (body, _) = intact.ok_or_else(|| Error::damaged_index("its catalog fails its checksum"))?;
        Ok((postcard::from_bytes(body).map_err(Error::damaged_index)?, Stamp::of(&file)))
    }

    /// There is no fsync: if a power cut tears the file, its checksum fails and it is built again.
    pub(super) fn write(&self, path: &Path) -> Result<Stamp> {
        let mut bytes = postcard::to_stdvec(self).map_err(Error::damaged_index)?;
        bytes.extend(hash(0, &bytes).to_le_bytes());
        let written = files::replace(path, |file| file.write_all(&bytes)).and_then(|()| path.metadata());
        written.map(|file| Stamp::of(&file)).doing("write", path)
    }
}
