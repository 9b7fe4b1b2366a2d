//! Replaces a damaged archive with one that holds whatever can still be read.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};

use super::{Archive, Chunk, PAGE, formats, streams};
use crate::error::{Doing, Result};
use crate::files::{private_file, with_suffix};
use crate::model::{Stamp, Stream, Time, TranscriptId};

const FILES: [&str; 3] = ["-wal", "-shm", ""];
/// How many rows past the last one that could be read are still tried, one by one.
const SEARCH_AHEAD: i64 = 20_000;
/// The columns of format 2 that say which stream a row is, and whose.
const IDENTITY: &str = "uid, origin, origin_change, agent, session";

/// What a salvage did.
#[derive(Debug)]
pub(crate) struct Salvage {
    /// Where the damaged file now is, untouched.
    pub set_aside: PathBuf,
    /// How many transcripts were kept.
    pub kept: usize,
    /// The transcripts of which a part could not be read.
    pub incomplete: Vec<String>,
}

/// Builds a new archive from the damaged one at `path`, then swaps the two. The caller holds the lock.
pub(crate) fn salvage(path: &Path, now: Time) -> Result<Salvage> {
    let (copy, draft) = (path.with_extension("copy"), path.with_extension("new"));
    remove(&copy);
    remove(&draft);
    let new = Archive::create_first_format(&draft)?;
    new.empty_log(Duration::ZERO)?;
    let old = open_copy(path, &copy, &draft)?;
    new.migrate()?;
    let set_aside = path.with_extension(format!("damaged-{}.db", now.0));
    let mut salvage = Salvage { set_aside, kept: 0, incomplete: Vec::new() };
    if let Some(old) = old {
        new.write(|| transfer(&old, &new, &mut salvage))?;
    }
    new.empty_log(Duration::ZERO)?;
    drop(new);
    remove(&copy);
    // The main file is linked, not moved, so that there is no moment without an archive.
    for suffix in FILES.into_iter().filter(|suffix| with_suffix(path, suffix).exists()) {
        let (from, to) = (with_suffix(path, suffix), with_suffix(&salvage.set_aside, suffix));
        let linked = suffix.is_empty() && fs::hard_link(&from, &to).is_ok();
        if !linked {
            fs::rename(&from, &to).doing("set aside", &from)?;
        }
    }
    fs::rename(&draft, path).doing("replace", path)?;
    remove(&draft);
    Ok(salvage)
}

fn remove(path: &Path) {
    for suffix in FILES {
        // They are scratch files, which usually do not exist.
        let _ = fs::remove_file(with_suffix(path, suffix));
    }
}

/// Opens a copy of the damaged file. If its first page is lost, that of the `fresh` archive is
/// put in its place: the page holds only the schema of format 1, which is the same in every archive.
fn open_copy(path: &Path, copy: &Path, fresh: &Path) -> Result<Option<Connection>> {
    let open = || {
        let db = Connection::open(copy).ok()?;
        // This also makes SQLite accept a file that is shorter than its header says.
        db.execute_batch("PRAGMA writable_schema = ON").ok()?;
        let is_readable = db.prepare("SELECT 1 FROM streams, chunks").is_ok();
        // This shows the newer columns of rows that have them, and fails if the schema does already.
        let _ = db.execute_batch(formats::FORMAT_2);
        is_readable.then_some(db)
    };
    for suffix in ["", "-wal"].into_iter().filter(|suffix| with_suffix(path, suffix).exists()) {
        fs::copy(with_suffix(path, suffix), with_suffix(copy, suffix)).doing("copy", path)?;
    }
    if let Some(db) = open() {
        return Ok(Some(db));
    }
    let mut page = [0; PAGE];
    File::open(fresh).and_then(|mut file| file.read_exact(&mut page)).doing("read", fresh)?;
    page[28..32].fill(0); // The size in pages; zero stands for the size of the file.
    private_file().open(copy).and_then(|mut file| file.write_all(&page)).doing("write", copy)?;
    Ok(open())
}

fn transfer(old: &Connection, new: &Archive, salvage: &mut Salvage) -> Result<()> {
    let mut chunks: BTreeMap<i64, BTreeMap<i64, i64>> = BTreeMap::new();
    for (rowid, stream, start) in rows(old, "rowid, stream, start", "chunks", |row| row.try_into()) {
        chunks.entry(stream).or_default().insert(start, rowid);
    }
    let has_identity = old.prepare(&format!("SELECT {IDENTITY} FROM streams")).is_ok();
    let columns = format!("{}, {}", streams::COLUMNS, if has_identity { "encoding" } else { "NULL" });
    for found in rows(old, &columns, "streams", streams::stream) {
        let id = i64::from(found.id.0);
        let select = format!("SELECT {IDENTITY} FROM streams WHERE id = ? AND uid NOT NULL");
        let identity = old.query_row(&select, [id], |row| (0..5).map(|at| row.get(at)).collect()).ok();
        // With no stamp, a file that still exists is compared with this copy by the next refresh.
        let mut stream =
            Stream { id: TranscriptId::NEW, length: 0, stamp: Stamp::default(), ..found.clone() };
        if identity.is_none() {
            stream.encoding = formats::guessed_encoding(old, id).unwrap_or_default();
        }
        new.save(&mut stream, Vec::new())?;
        for rowid in chunks.get(&id).into_iter().flat_map(BTreeMap::values) {
            let select = "SELECT start, length, checksum, data FROM chunks WHERE rowid = ?";
            let bytes = old.query_row(select, [rowid], Chunk::from_row).ok().and_then(|chunk| chunk.expand());
            let chunk = bytes
                .map(|bytes| Chunk::new(stream.length, &bytes))
                .transpose()
                .doing("compress", &found.path)?;
            new.save(&mut stream, chunk.into_iter().collect())?;
        }
        note_origin(new, &stream, identity, found.length.saturating_sub(stream.length))?;
        salvage.kept += usize::from(stream.length > 0);
        salvage.incomplete.extend((stream.length < found.length).then(|| found.name()));
    }
    for (agent, session) in pairs(old, "forgotten") {
        new.forget(&agent, &session)?;
    }
    pairs(old, "folders").iter().try_for_each(|(folder, root)| new.remember_root(folder, root))
}

/// Gives a salvaged stream the [`IDENTITY`] that it had, and notes how many bytes are `lost`.
fn note_origin(new: &Archive, stream: &Stream, identity: Option<Vec<Value>>, lost: u64) -> Result<()> {
    let update = |set: &str| format!("UPDATE streams SET {set} WHERE id = {}", stream.id.0);
    new.sql(|db| {
        if let Some(identity) = identity {
            db.execute(&update(&format!("({IDENTITY}) = (?, ?, ?, ?, ?)")), params_from_iter(identity))?;
        }
        db.execute(&update("lost = nullif(?, 0)"), [lost as i64]).map(drop)
    })
}

/// Every row that can be read. They are asked for one by one, since a scan ends at the first bad page.
fn rows<T>(db: &Connection, columns: &str, table: &str, read: fn(&Row<'_>) -> rusqlite::Result<T>) -> Vec<T> {
    let highest =
        db.query_row(&format!("SELECT max(rowid) FROM {table}"), [], |row| row.get::<_, i64>(0)).ok();
    let Ok(mut select) = db.prepare(&format!("SELECT {columns} FROM {table} WHERE rowid = ?")) else {
        return Vec::new();
    };
    let (mut rows, mut rowid, mut end) =
        (Vec::new(), 0, highest.filter(|highest| *highest < 1 << 28).unwrap_or(SEARCH_AHEAD));
    while rowid < end {
        rowid += 1;
        if let Ok(row) = select.query_row([rowid], read) {
            rows.push(row);
            end = end.max(rowid + SEARCH_AHEAD);
        }
    }
    rows
}

fn pairs(db: &Connection, table: &str) -> Vec<(String, String)> {
    let Ok(mut select) = db.prepare(&format!("SELECT * FROM {table}")) else { return Vec::new() };
    select.query_map([], |row| row.try_into()).into_iter().flatten().map_while(Result::ok).collect()
}
