//! The table of streams, and changes to it.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row, params};

use super::{Archive, Chunk};
use crate::error::Result;
use crate::model::{Stamp, State, Stream, path_bytes};

/// A long write is committed after this many bytes, so that an interruption loses little of it.
const COMMIT_EVERY: usize = 8 << 20;
/// Ids for streams that are not saved, far from any that a writer is giving out meanwhile.
const FIRST_UNSAVED_ID: i64 = 1 << 48;

pub(super) const COLUMNS: &str = "id, source, machine, root, path, chat, generation, state, size, modified, inode, version, length, context, note";

/// Which archive this is, and how far it has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position {
    pub id: i64,
    /// How many times a stream has changed.
    pub changes: i64,
    /// The number of the latest change that removed a stream.
    pub deletion: i64,
}

/// What would have been written.
#[derive(Default)]
pub(super) struct Unsaved {
    streams: BTreeMap<i64, Stream>,
    pub chunks: BTreeMap<i64, Vec<Chunk>>,
}

impl Archive {
    /// From here on, writes change only what this handle reads.
    pub fn keep_changes_in_memory(&self) {
        self.lock().unsaved.get_or_insert_default();
    }

    pub fn position(&self) -> Result<Position> {
        let position =
            |row: &Row<'_>| Ok(Position { id: row.get(0)?, changes: row.get(1)?, deletion: row.get(2)? });
        self.sql(|db| db.prepare_cached("SELECT id, changes, deletion FROM head")?.query_row([], position))
    }

    /// The streams that have changed after change number `since`. From zero, that is all of them.
    pub fn streams(&self, since: i64) -> Result<Vec<Stream>> {
        self.with_inner(|inner| {
            let mut select =
                inner.db.prepare_cached(&format!("SELECT {COLUMNS} FROM streams WHERE change > ?"))?;
            select.query_map([since], stream)?.collect()
        })
    }

    /// The streams that have been changed in memory only.
    pub fn unsaved_streams(&self) -> Vec<Stream> {
        self.lock().unsaved.iter().flat_map(|unsaved| unsaved.streams.values().cloned()).collect()
    }

    /// Saves a stream with more of its bytes, both or neither. A chunk replaces one at its start.
    pub fn save(&self, stream: &mut Stream, chunks: Vec<Chunk>) -> Result<()> {
        stream.length = chunks.last().map_or(stream.length, |chunk| chunk.extent.end());
        self.with_inner(|inner| {
            if let Some(unsaved) = &mut inner.unsaved {
                if stream.id == 0 {
                    stream.id = FIRST_UNSAVED_ID + unsaved.streams.len() as i64;
                }
                unsaved.streams.insert(stream.id, stream.clone());
                unsaved.chunks.entry(stream.id).or_default().extend(chunks);
                return Ok(());
            }
            if inner.db.is_autocommit() {
                // Another thread's write failed, and SQLite rolled back what this one builds on.
                return Err(rusqlite::Error::SqliteFailure(
                    rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_FULL),
                    None,
                ));
            }
            save_row(&inner.db, stream)?;
            for chunk in &chunks {
                chunk.insert(&inner.db, stream.id)?;
                inner.uncommitted += chunk.data.len();
            }
            if inner.uncommitted > COMMIT_EVERY {
                inner.uncommitted = 0;
                inner.db.execute_batch("COMMIT; BEGIN IMMEDIATE")?;
            }
            Ok(())
        })
    }

    /// Removes a stream and overwrites its bytes.
    pub fn delete(&self, stream: &Stream) -> Result<()> {
        self.with_inner(|inner| {
            if let Some(unsaved) = &mut inner.unsaved {
                unsaved.streams.insert(stream.id, Stream { state: State::Refused, ..stream.clone() });
                return Ok(());
            }
            inner.db.execute("UPDATE head SET changes = changes + 1, deletion = changes + 1", [])?;
            inner.db.execute("DELETE FROM chunks WHERE stream = ?", [stream.id])?;
            inner.db.execute("DELETE FROM streams WHERE id = ?", [stream.id]).map(drop)
        })
    }
}

fn save_row(db: &Connection, stream: &mut Stream) -> rusqlite::Result<()> {
    db.prepare_cached("UPDATE head SET changes = changes + 1")?.execute([])?;
    let values = "?, ".repeat(15);
    let insert =
        format!("REPLACE INTO streams ({COLUMNS}, change) VALUES ({values} (SELECT changes FROM head))");
    let Stream { id, source, machine, root, path, chat, generation, state, stamp, length, context, note } =
        &*stream;
    db.prepare_cached(&insert)?.execute(params![
        Some(id).filter(|id| **id != 0),
        source,
        machine,
        path_bytes::encode(root),
        path_bytes::encode(path),
        chat,
        generation,
        state.name(),
        stamp.size as i64,
        stamp.modified,
        stamp.inode as i64,
        stamp.version as i64,
        *length as i64,
        context,
        note,
    ])?;
    stream.id = db.last_insert_rowid();
    Ok(())
}

/// Reads a row of [`COLUMNS`].
pub(super) fn stream(row: &Row<'_>) -> rusqlite::Result<Stream> {
    let unsigned = |column| row.get::<_, i64>(column).map(i64::cast_unsigned);
    let path = |column| Ok::<_, rusqlite::Error>(path_bytes::decode(row.get_ref(column)?.as_bytes()?));
    let state = row.get_ref(7)?.as_str()?;
    Ok(Stream {
        id: row.get(0)?,
        source: row.get(1)?,
        machine: row.get(2)?,
        root: path(3)?,
        path: path(4)?,
        chat: row.get(5)?,
        generation: row.get(6)?,
        state: State::ALL
            .into_iter()
            .find(|known| known.name() == state)
            .ok_or(rusqlite::Error::InvalidQuery)?,
        stamp: Stamp {
            size: unsigned(8)?,
            modified: row.get(9)?,
            inode: unsigned(10)?,
            version: unsigned(11)?,
        },
        length: unsigned(12)?,
        context: row.get(13)?,
        note: row.get(14)?,
    })
}
