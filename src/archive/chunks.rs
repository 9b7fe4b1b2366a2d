//! A stream's bytes, as checksummed and compressed chunks.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Mutex;

use bytes::Bytes;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::CParameter;

use super::{Archive, damaged};
use crate::error::{Error, Result};
use crate::model::{Stream, TranscriptId};
use crate::mutex::locked;

/// The most bytes in a chunk. Each excerpt expands one, and larger ones compress only a bit better.
const CHUNK: usize = 128 << 10;
/// An append rewrites a last chunk that is smaller than this, since tiny chunks hardly compress.
const SMALL_CHUNK: u64 = 16 << 10;
/// As fast as level 1 on transcripts, and a little smaller. Level 3 takes half as long again.
const LEVEL: i32 = 2;
/// One more than the level's own, which is no slower and a little smaller.
const SHORTEST_MATCH: CParameter = CParameter::MinMatch(6);
/// Enough for the hits of one page, which are each looked at more than once.
const KEPT: usize = 24;

/// The chunks that were expanded last, each with its stream and its start.
pub(super) type Expanded = Mutex<VecDeque<(TranscriptId, u64, Bytes)>>;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Which bytes a chunk holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub start: u64,
    pub length: u64,
    checksum: u64,
}

impl Extent {
    pub fn end(self) -> u64 {
        self.start.saturating_add(self.length)
    }

    pub fn matches(self, bytes: &[u8]) -> bool {
        bytes.len() as u64 == self.length && xxh3_64(bytes) == self.checksum
    }

    /// Where an append starts, if this is the last chunk.
    pub fn resume_at(self) -> u64 {
        if self.length < SMALL_CHUNK { self.start } else { self.end() }
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let unsigned = |column| row.get::<_, i64>(column).map(i64::cast_unsigned);
        Ok(Self { start: unsigned(0)?, length: unsigned(1)?, checksum: unsigned(2)? })
    }
}

/// A compressed stretch of a stream.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub extent: Extent,
    #[serde(with = "serde_bytes")]
    pub(super) data: Vec<u8>,
}

impl Chunk {
    pub(super) fn new(start: u64, bytes: &[u8]) -> io::Result<Self> {
        let data = COMPRESSOR.with_borrow_mut(|zstd| {
            zstd.set_compression_level(LEVEL)?;
            zstd.set_parameter(SHORTEST_MATCH)?;
            zstd.compress(bytes)
        })?;
        Ok(Self { extent: Extent { start, length: bytes.len() as u64, checksum: xxh3_64(bytes) }, data })
    }

    /// Its bytes, unless it is damaged.
    pub(super) fn expand(&self) -> Option<Vec<u8>> {
        let length = self.extent.length.min(CHUNK as u64) as usize;
        let bytes = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&self.data, length)).ok()?;
        self.extent.matches(&bytes).then_some(bytes)
    }

    /// Whether it could have been made here: it is not empty or padded, and has its checksum.
    pub fn is_sound(&self) -> bool {
        self.extent.length > 0 && self.data.len() <= zstd::compress_bound(CHUNK) && self.expand().is_some()
    }

    /// Whether it is the chunk with that `earlier` extent, or what an append has made of it.
    pub fn extends(&self, earlier: Extent) -> bool {
        let starts_so =
            |bytes: Vec<u8>| bytes.get(..earlier.length as usize).is_some_and(|it| earlier.matches(it));
        self.extent == earlier || self.extent.start == earlier.start && self.expand().is_some_and(starts_so)
    }

    pub(super) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { extent: Extent::from_row(row)?, data: row.get(3)? })
    }

    pub(super) fn insert(&self, db: &Connection, stream: TranscriptId) -> rusqlite::Result<()> {
        let Extent { start, length, checksum } = self.extent;
        let row = params![stream.0, start as i64, length as i64, checksum as i64, self.data];
        db.prepare_cached("REPLACE INTO chunks VALUES (?, ?, ?, ?, ?)")?.execute(row).map(drop)
    }
}

/// Cuts bytes into chunks, at line ends where it can.
pub(crate) struct Chunker<R> {
    input: R,
    start: u64,
    buffer: Vec<u8>,
    /// The error that ended the input. What came before it is given first.
    failure: Option<io::Error>,
}

impl<R: Read> Chunker<R> {
    /// `input` holds a stream's bytes from `start` on.
    pub fn new(input: R, start: u64) -> Self {
        Self { input, start, buffer: Vec::with_capacity(CHUNK), failure: None }
    }
}

impl<R: Read> Iterator for Chunker<R> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failure.is_none() {
            let room = (CHUNK - self.buffer.len()) as u64;
            self.failure = self.input.by_ref().take(room).read_to_end(&mut self.buffer).err();
        }
        let length = match self.buffer.len() {
            0 => return self.failure.take().map(Err),
            CHUNK => memchr::memrchr(b'\n', &self.buffer[CHUNK / 2..]).map_or(CHUNK, |at| CHUNK / 2 + at + 1),
            all => all,
        };
        // An even length keeps the units of UTF-16 whole.
        let length = length + usize::from(length % 2 == 1 && self.buffer.get(length) == Some(&0));
        let chunk = Chunk::new(self.start, &self.buffer[..length]);
        self.buffer.drain(..length);
        self.start += length as u64;
        Some(chunk)
    }
}

impl Archive {
    /// The extents of a stream's chunks, in order: all, or only the first and the last.
    pub fn extents(&self, stream: &Stream, all: bool) -> Result<Vec<Extent>> {
        let select =
            "SELECT start, length, checksum FROM chunks WHERE stream = ? AND start < ? ORDER BY start";
        let orders: &[&str] = if all { &[""] } else { &[" LIMIT 1", " DESC LIMIT 1"] };
        let extents = self.sql(|db| {
            let mut extents = Vec::new();
            for order in orders {
                let mut select = db.prepare_cached(&format!("{select}{order}"))?;
                extents.extend(
                    select
                        .query_map([stream.id.0.into(), stream.length as i64], Extent::from_row)?
                        .collect::<Result<Vec<_>, _>>()?,
                );
            }
            Ok(extents)
        })?;
        let end = extents.last().map_or(0, |last| last.end());
        if end < stream.length { Err(self.missing(stream, end)) } else { Ok(extents) }
    }

    /// Up to `most` chunks of a stream as they are stored, from the one at `start` on.
    pub fn chunks(&self, stream: &Stream, start: u64, most: u32) -> Result<Vec<Chunk>> {
        let select =
            "SELECT start, length, checksum, data FROM chunks WHERE stream = ? AND start >= ? ORDER BY start";
        let chunks: Vec<Chunk> = self.sql(|db| {
            let mut select = db.prepare_cached(select)?;
            select
                .query_map([stream.id.0.into(), start as i64], Chunk::from_row)?
                .take(most as usize)
                .collect()
        })?;
        if chunks.is_empty() { Err(self.missing(stream, start)) } else { Ok(chunks) }
    }

    /// A hash of a stream's first `length` bytes, however they are cut into chunks.
    pub fn digest(&self, stream: &Stream, length: u64) -> Result<u128> {
        let mut hasher = Xxh3Default::new();
        self.read(stream, 0..length).try_for_each(|bytes| bytes.map(|bytes| hasher.update(&bytes)))?;
        Ok(hasher.digest128())
    }

    /// How many bytes a stream takes in the archive.
    pub fn stored_size(&self, stream: &Stream) -> Result<u64> {
        let select = "SELECT coalesce(sum(length(data)), 0) FROM chunks WHERE stream = ?";
        self.sql(|db| db.prepare_cached(select)?.query_row([stream.id.0], |row| row.get(0)))
            .map(i64::cast_unsigned)
    }

    /// The bytes in `range`, piece by piece. It ends after an error.
    pub fn read(&self, stream: &Stream, range: Range<u64>) -> impl Iterator<Item = Result<Bytes>> {
        let mut left = range.start..range.end.min(stream.length);
        std::iter::from_fn(move || {
            let piece = (!left.is_empty()).then(|| self.rest_of_chunk(stream, left.start))?;
            let piece = piece.map(|bytes| bytes.slice(..bytes.len().min((left.end - left.start) as usize)));
            left.start = piece.as_ref().map_or(left.end, |piece| left.start + piece.len() as u64);
            Some(piece)
        })
    }

    fn rest_of_chunk(&self, stream: &Stream, offset: u64) -> Result<Bytes> {
        let rest = |(id, start, bytes): &(TranscriptId, u64, Bytes)| {
            let holds = *id == stream.id && (*start..start + bytes.len() as u64).contains(&offset);
            holds.then(|| bytes.slice((offset - start) as usize..))
        };
        if let Some(rest) = locked(&self.expanded).iter().find_map(rest) {
            return Ok(rest);
        }
        let (start, bytes) = self.chunk_at(stream, offset)?;
        let mut expanded = locked(&self.expanded);
        expanded.truncate(KEPT - 1);
        expanded.push_front((stream.id, start, bytes.clone()));
        Ok(bytes.slice((offset - start) as usize..))
    }

    /// The chunk that holds the byte at `offset`: where it starts, and its bytes.
    fn chunk_at(&self, stream: &Stream, offset: u64) -> Result<(u64, Bytes)> {
        let chunk = self.with_inner(|inner| {
            let unsaved = inner.unsaved.as_ref().and_then(|unsaved| unsaved.chunks.get(&stream.id));
            if let Some(chunk) = unsaved.and_then(|chunks| chunks.iter().rfind(|chunk| chunk.extent.start <= offset)) {
                return Ok(Some(chunk.clone()));
            }
            let select = "SELECT start, length, checksum, data FROM chunks WHERE stream = ? AND start <= ? ORDER BY start DESC";
            inner.db.prepare_cached(select)?.query_row([stream.id.0.into(), offset as i64], Chunk::from_row).optional()
        })?;
        let whole = chunk
            .filter(|chunk| offset < chunk.extent.end())
            .and_then(|chunk| Some((chunk.extent.start, chunk.expand()?.into())));
        whole.ok_or_else(|| self.missing(stream, offset))
    }

    fn missing(&self, stream: &Stream, offset: u64) -> Error {
        let exists =
            self.sql(|db| db.prepare_cached("SELECT 1 FROM streams WHERE id = ?")?.exists([stream.id.0]));
        match exists {
            Ok(true) => {
                damaged(&self.path, &format_args!("its copy of {} fails at byte {offset}", stream.name()))
            }
            Ok(false) => Error::damaged_index(format_args!("{} has left the archive", stream.name())),
            Err(error) => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines of all lengths, some longer than a chunk.
    fn lines(rng: &mut fastrand::Rng) -> String {
        let mut line =
            || "x".repeat(*rng.choice(&[0, 7, 900, 40_000, 200_000]).unwrap() + rng.usize(..9)) + "\n";
        (0..12).map(|_| line()).collect()
    }

    #[test]
    fn chunks_are_cut_at_line_ends_where_they_can_be_and_lose_nothing() {
        let mut rng = fastrand::Rng::with_seed(1);
        for is_utf16 in [false, true].repeat(10) {
            let text = lines(&mut rng);
            let bytes = if is_utf16 {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            } else {
                text.into_bytes()
            };
            let mut offset = 0;
            for chunk in Chunker::new(&bytes[..], 0).map(Result::unwrap) {
                let (extent, own) = (chunk.extent, chunk.expand().unwrap());
                assert!(
                    extent.start == offset as u64
                        && own == bytes[offset..][..own.len()]
                        && own.len() <= CHUNK
                );
                offset += own.len();
                let ends_line = own.ends_with(if is_utf16 { b"\n\0" } else { b"\n" });
                assert!(ends_line || own.len() == CHUNK && !own[CHUNK / 2..].contains(&b'\n'));
                assert!(!is_utf16 || own.len().is_multiple_of(2));
            }
            assert_eq!(offset, bytes.len());
        }
    }

    #[test]
    fn any_range_reads_back_as_it_was() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (archive, mut stream) = (Archive::in_memory().unwrap(), Stream::default());
        let bytes: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(3 * CHUNK).collect();
        archive.keep_changes_in_memory();
        archive.save(&mut stream, Chunker::new(&bytes[..], 0).map(Result::unwrap).collect()).unwrap();
        for _ in 0..50 {
            let (start, end) = (rng.usize(..bytes.len()), rng.usize(..bytes.len() + CHUNK));
            let read: Vec<Bytes> =
                archive.read(&stream, start as u64..end as u64).map(Result::unwrap).collect();
            assert!(read.concat() == bytes[start..end.clamp(start, bytes.len())], "{start}..{end}");
        }
    }
}
