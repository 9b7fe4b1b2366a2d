//! The archive: every transcript's raw bytes, in one SQLite file. It is the truth, and all else is
//! derived from it.
//!
//! Anyone may read at any time. Writers hold the data folder's lock; a caller that cannot write
//! uses [`Archive::keep_changes_in_memory`] and goes on as if it could.

mod chunks;
mod formats;
mod machines;
mod memos;
mod replicas;
mod salvage;
mod streams;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

pub(crate) use chunks::{Chunk, Chunker, Extent};
pub(crate) use machines::{Cursor, Machine};
pub(crate) use replicas::{Removal, Replica, Version};
pub(crate) use salvage::{Clues, Salvage, salvage};
pub(crate) use streams::{News, Position};

use self::formats::{FORMAT, FORMAT_1};
use crate::error::{Doing, Error, ErrorKind, Result};
use crate::files;
use crate::mutex::locked;

/// "rcll", so that `file` and other tools can tell what this database is.
const APPLICATION_ID: i64 = 0x7263_6c6c;
/// Each chunk leaves a quarter of a page unused, and each append writes several pages.
const PAGE: usize = 2048;
/// Each process that opens the archive first reads the whole log, so the log is kept short.
const LONGEST_LOG: u64 = 256 << 10;
/// A log of this size takes long enough to empty that other work is worth doing meanwhile.
const BULK_LOG: u64 = 8 << 20;

/// An open archive.
pub(crate) struct Archive {
    path: PathBuf,
    inner: Mutex<Inner>,
    expanded: chunks::Expanded,
}

struct Inner {
    db: Connection,
    format: i64,
    /// Changes that go no further than this process.
    unsaved: Option<streams::Unsaved>,
    /// The bytes written since the last commit.
    uncommitted: usize,
}

impl Archive {
    /// Opens the archive at `path`, unless there is none yet.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let open = |db| Self::wrap(path, db).and_then(|archive| Ok((archive.format()?, archive)));
        let (format, archive) = open(Connection::open_with_flags(path, read_write())).or_else(|error| {
            // In a read-only folder SQLite cannot make a log. Without one, nothing can be changing.
            let is_at_rest = error.kind() == ErrorKind::Io && !log_of(path).exists();
            if is_at_rest { open(open_immutable(path)) } else { Err(error) }
        })?;
        match format {
            0 if archive.has_lost_its_format()? => Err(damaged(path, &"it has tables, but no format number")),
            0 => Ok(None),
            1..=FORMAT => {
                archive.lock().format = format;
                Ok(Some(archive))
            }
            _ => Err(Error::new(
                ErrorKind::NewerArchive,
                format!(
                    "{} has format {format}, from a newer recall than this one: upgrade recall",
                    path.display()
                ),
            )),
        }
    }

    /// Creates an empty archive. The caller holds the lock.
    pub fn create(path: &Path) -> Result<Self> {
        let archive = Self::create_first_format(path)?;
        archive.migrate().map(|()| archive)
    }

    /// Every archive starts so, and thus has the tables of format 1 on the same pages.
    fn create_first_format(path: &Path) -> Result<Self> {
        // SQLite gives its log the permissions of this file.
        files::private_file().truncate(false).open(path).doing("create", path)?;
        let archive = Self::wrap(path, Connection::open_with_flags(path, read_write()))?;
        archive
            .sql(|db| db.execute_batch(&format!("PRAGMA page_size = {PAGE}; PRAGMA journal_mode = WAL")))?;
        archive.with_schema()
    }

    /// An empty archive that lasts as long as this process.
    pub fn in_memory() -> Result<Self> {
        Self::wrap(Path::new(":memory:"), Connection::open_in_memory())?.with_schema()
    }

    fn with_schema(self) -> Result<Self> {
        let marks = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;");
        self.sql(|db| db.execute_batch(&format!("BEGIN; {FORMAT_1} {marks} COMMIT;")))?;
        Ok(self)
    }

    fn wrap(path: &Path, db: rusqlite::Result<Connection>) -> Result<Self> {
        let db = db.map_err(|error| describe(path, &error))?;
        let inner = Mutex::new(Inner { db, format: 1, unsaved: None, uncommitted: 0 });
        let archive = Self { path: path.to_owned(), inner, expanded: chunks::Expanded::default() };
        archive.sql(|db| {
            db.busy_timeout(Duration::from_secs(60))?;
            // The log's files stay in place, since a reader in a read-only folder needs them.
            db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        })?;
        Ok(archive)
    }

    fn format(&self) -> Result<i64> {
        self.sql(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))
    }

    /// A new archive gets both at once, so one statement must look at both.
    fn has_lost_its_format(&self) -> Result<bool> {
        self.sql(|db| {
            db.prepare("SELECT 1 FROM sqlite_schema, pragma_user_version WHERE user_version = 0")?.exists([])
        })
    }

    /// Runs `change` in a transaction. A long one commits on the way, between whole writes.
    ///
    /// A power cut may lose the last commits, but never damages the file. Those bytes are still in their
    /// transcripts, and the next run finds them there.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("NORMAL", u64::MAX, change)
    }

    /// The same for what is nowhere else. It returns once this commit and all before it are on the disk.
    pub fn write_durably<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("FULL", u64::MAX, change)
    }

    /// The same as [`Archive::write`] for what the index takes in next. A long log is left to [`Archive::settling`].
    pub fn write_for_index<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("NORMAL", BULK_LOG, change)
    }

    /// Afterwards it empties the log, unless that is short, or has only now grown to `left_from` bytes.
    fn transaction<T>(&self, sync: &str, left_from: u64, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.lock().unsaved.is_some() {
            return change();
        }
        let log_before = self.log_size();
        let setup = "PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 32768";
        self.sql(|db| db.execute_batch(&format!("PRAGMA synchronous = {sync}; {setup}; BEGIN IMMEDIATE")))?;
        let result = change().and_then(|value| self.sql(|db| db.execute_batch("COMMIT")).map(|()| value));
        if result.is_err() {
            // SQLite has already rolled back after some errors, such as a full disk.
            let _ = self.sql(|db| db.execute_batch("ROLLBACK"));
        } else if self.log_size() > LONGEST_LOG && (log_before > LONGEST_LOG || self.log_size() < left_from) {
            self.empty_log(Duration::ZERO)?;
        }
        result
    }

    fn log_size(&self) -> u64 {
        log_of(&self.path).metadata().map_or(0, |log| log.len())
    }

    /// Runs `work`, and meanwhile empties the log that [`Archive::write_for_index`] has left, which is mostly waiting.
    pub fn settling<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.log_size() < BULK_LOG {
            return work();
        }
        let value = std::thread::scope(|scope| {
            // Whatever this leaves undone, or fails at, is done again below.
            scope.spawn(|| {
                Self::open(&self.path)
                    .ok()??
                    .sql(|db| db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)"))
                    .ok()
            });
            work()
        })?;
        self.empty_log(Duration::ZERO).map(|_| value)
    }

    /// Moves the log into the main file. Returns false if readers stood in the way for too long.
    pub fn empty_log(&self, patience: Duration) -> Result<bool> {
        self.sql(|db| {
            db.busy_timeout(patience)?;
            let blocked = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
            db.busy_timeout(Duration::from_secs(60))?;
            Ok(!blocked?)
        })
    }

    /// Checks SQLite's own structures.
    pub fn check_structure(&self) -> Result<()> {
        let verdict: String =
            self.sql(|db| db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0)))?;
        if verdict == "ok" { Ok(()) } else { Err(damaged(&self.path, &verdict)) }
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        locked(&self.inner)
    }

    fn sql<T>(&self, run: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_inner(|inner| run(&inner.db))
    }

    fn with_inner<T>(&self, run: impl FnOnce(&mut Inner) -> rusqlite::Result<T>) -> Result<T> {
        run(&mut self.lock()).map_err(|error| describe(&self.path, &error))
    }
}

/// Falls back to reading where the file cannot be written.
fn read_write() -> OpenFlags {
    OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX
}

fn open_immutable(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(files::sqlite_uri(path, "immutable=1"), flags)
}

fn log_of(path: &Path) -> PathBuf {
    files::with_suffix(path, "-wal")
}

fn damaged(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::DamagedArchive, format!("the archive {} is damaged: {cause}", path.display()))
}

fn describe(path: &Path, error: &rusqlite::Error) -> Error {
    let failure = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("cannot use {}: {cause}", path.display()))
    };
    match error.sqlite_error_code() {
        // Our statements are fixed, so a missing table or a value of the wrong type is damage too.
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
            damaged(path, error)
        }
        Some(ErrorCode::DiskFull) => {
            failure(&"the disk is full; nothing is lost, free some space and try again")
        }
        Some(ErrorCode::SystemIoFailure) => failure(&format_args!("{error}; is the disk full?")),
        Some(_) => failure(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_long_write_leaves_its_log_for_every_reader_to_read() {
        let scratch = tempfile::tempdir().unwrap();
        let archive = Archive::create(&scratch.path().join("archive.db")).unwrap();
        let fill = |folder| archive.remember_root(folder, &"x".repeat(BULK_LOG as usize), None);
        archive.write(|| fill("/a")).unwrap();
        assert_eq!(archive.log_size(), 0);
        archive.write_durably(|| fill("/b")).unwrap();
        assert_eq!(archive.log_size(), 0);
        archive.write_for_index(|| fill("/c")).unwrap();
        assert!(archive.log_size() > BULK_LOG);
        archive.settling(|| Ok(())).unwrap();
        assert_eq!(archive.log_size(), 0);
    }
}
