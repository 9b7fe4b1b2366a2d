//! A stream's bytes, as checksummed and compressed chunks.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::{ControlFlow, Range};

use rusqlite::{Connection, OptionalExtension, Row, params};
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::{Compressor, Decompressor};

use super::{Archive, damaged};
use crate::error::{Error, Result};
use crate::model::Stream;

/// The most bytes in a chunk. Each excerpt expands one, and larger ones compress only a bit better.
const CHUNK: usize = 128 << 10;
/// An append rewrites a last chunk that is smaller than this, since tiny chunks hardly compress.
const SMALL_CHUNK: u64 = 16 << 10;
/// As fast as level 1 on transcripts, and a little smaller. Level 3 takes a quarter longer.
const LEVEL: i32 = 2;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Which bytes a chunk holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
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
#[derive(Debug, Clone)]
pub(crate) struct Chunk {
    pub extent: Extent,
    pub(super) data: Vec<u8>,
}

impl Chunk {
    pub(super) fn new(start: u64, bytes: &[u8]) -> io::Result<Self> {
        let data = COMPRESSOR
            .with_borrow_mut(|zstd| zstd.set_compression_level(LEVEL).and_then(|()| zstd.compress(bytes)))?;
        Ok(Self { extent: Extent { start, length: bytes.len() as u64, checksum: xxh3_64(bytes) }, data })
    }

    /// Its bytes, unless it is damaged.
    pub(super) fn expand(&self) -> Option<Vec<u8>> {
        let length = self.extent.length.min(CHUNK as u64) as usize;
        let bytes = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&self.data, length)).ok()?;
        self.extent.matches(&bytes).then_some(bytes)
    }

    pub(super) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { extent: Extent::from_row(row)?, data: row.get(3)? })
    }

    pub(super) fn insert(&self, db: &Connection, stream: i64) -> rusqlite::Result<()> {
        let Extent { start, length, checksum } = self.extent;
        let row = params![stream, start as i64, length as i64, checksum as i64, self.data];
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
        let extents =
            self.sql(|db| {
                let mut extents = Vec::new();
                for order in orders {
                    let mut select = db.prepare_cached(&format!("{select}{order}"))?;
                    extents.extend(
                        select
                            .query_map([stream.id, stream.length as i64], Extent::from_row)?
                            .collect::<Result<Vec<_>, _>>()?,
                    );
                }
                Ok(extents)
            })?;
        let end = extents.last().map_or(0, |last| last.end());
        if end < stream.length { Err(self.missing(stream, end)) } else { Ok(extents) }
    }

    /// How many bytes a stream takes in the archive.
    pub fn stored_size(&self, stream: &Stream) -> Result<u64> {
        let select = "SELECT coalesce(sum(length(data)), 0) FROM chunks WHERE stream = ?";
        self.sql(|db| db.prepare_cached(select)?.query_row([stream.id], |row| row.get(0)))
            .map(i64::cast_unsigned)
    }

    /// The chunk that holds the byte at `offset`: where it starts, and its bytes.
    pub fn chunk_at(&self, stream: &Stream, offset: u64) -> Result<(u64, Vec<u8>)> {
        let chunk = self.with_inner(|inner| {
            let unsaved = inner.unsaved.as_ref().and_then(|unsaved| unsaved.chunks.get(&stream.id));
            if let Some(chunk) = unsaved.and_then(|chunks| chunks.iter().rfind(|chunk| chunk.extent.start <= offset)) {
                return Ok(Some(chunk.clone()));
            }
            let select = "SELECT start, length, checksum, data FROM chunks WHERE stream = ? AND start <= ? ORDER BY start DESC";
            inner.db.prepare_cached(select)?.query_row([stream.id, offset as i64], Chunk::from_row).optional()
        })?;
        let whole = chunk
            .filter(|chunk| offset < chunk.extent.end())
            .and_then(|chunk| Some((chunk.extent.start, chunk.expand()?)));
        whole.ok_or_else(|| self.missing(stream, offset))
    }

    fn missing(&self, stream: &Stream, offset: u64) -> Error {
        let exists =
            self.sql(|db| db.prepare_cached("SELECT 1 FROM streams WHERE id = ?")?.exists([stream.id]));
        match exists {
            Ok(true) => {
                damaged(&self.path, &format_args!("its copy of {} fails at byte {offset}", stream.name()))
            }
            Ok(false) => Error::damaged_index(format_args!("{} has left the archive", stream.name())),
            Err(error) => error,
        }
    }

    /// Calls `each` with the bytes in `range`, piece by piece, until it breaks off.
    pub fn read(
        &self,
        stream: &Stream,
        range: Range<u64>,
        mut each: impl FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut offset, end) = (range.start, range.end.min(stream.length));
        while offset < end {
            let (start, bytes) = self.chunk_at(stream, offset)?;
            let piece = &bytes[(offset - start) as usize..bytes.len().min((end - start) as usize)];
            if each(piece).is_break() {
                break;
            }
            offset += piece.len() as u64;
        }
        Ok(())
    }
}
