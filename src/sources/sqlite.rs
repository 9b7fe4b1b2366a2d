//! Reads another program's SQLite database without blocking it, or leaving a file beside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};
use serde_json::Value;

use super::{Head, Shape, Walk};
use crate::files::{sqlite_uri, with_suffix};
use crate::model::{Stamp, hash};

/// How often a read that a write has spoilt is tried, and how long the writer is given each time.
const ATTEMPTS: usize = 10;
const PAUSE: Duration = Duration::from_millis(20);
/// Agents change rows in place only while a reply is being written, so only the newest are looked at.
const NEWEST_ROWS: usize = 16;

/// The write-ahead log, which holds a live database's latest changes.
pub(super) fn log(database: &Path) -> PathBuf {
    with_suffix(database, "-wal")
}

/// Reports a database, if it exists.
pub(super) fn find(database: PathBuf, walk: &Walk) {
    let log = log(&database);
    walk.file(database, Shape::Store, &[log]);
}

/// The shape of a file that is a database with all of `tables`.
pub(super) fn recognize(path: &Path, head: &Head<'_>, tables: &[&str]) -> Option<Shape> {
    let has_tables = |db: &Connection| Ok(tables.iter().all(|table| has_table(db, table).unwrap_or(false)));
    (head.text.starts_with("SQLite format 3") && Database::new(path).read(has_tables).ok()?)
        .then_some(Shape::Store)
}

/// A database that its owner may be writing to.
pub(super) struct Database<'a> {
    path: &'a Path,
    open: Option<Open>,
}

struct Open {
    connection: Connection,
    /// For a connection that takes no locks, the state of the files for which it is good.
    unlocked: Option<[Option<Stamp>; 2]>,
}

impl<'a> Database<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, open: None }
    }

    /// Runs `query` on one consistent state of the database. Keep it short: it may be run again.
    pub fn read<T>(&mut self, query: impl Fn(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        for _ in 0..ATTEMPTS {
            let open = self.open.take().map_or_else(|| self.connect(), Ok).map_err(io::Error::other)?;
            let result = open.connection.unchecked_transaction().and_then(|snapshot| query(&snapshot));
            if open.unlocked.is_none_or(|stamps| stamps == self.stamps() && !self.is_half_written()) {
                self.open = Some(open);
                return result.map_err(io::Error::other);
            }
            std::thread::sleep(PAUSE);
        }
        Err(io::Error::other("it is being written to, and will be read next time"))
    }

    fn connect(&self) -> rusqlite::Result<Open> {
        let stamps = self.stamps();
        let has_log = stamps[1].is_some();
        let is_shared = has_log && with_suffix(self.path, "-shm").exists();
        let options = match (has_log, is_shared) {
            // Readers of a log block no writer.
            (true, true) => "mode=ro",
            // A crash or a copy left the log without its index, which is then built in memory.
            (true, false) if cfg!(windows) => "mode=ro&vfs=win32-none",
            (true, false) => "mode=ro&vfs=unix-none",
            // Any other way would create a log, or hold a lock that a writer must wait for.
            (false, _) => "immutable=1",
        };
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(sqlite_uri(self.path, options), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(PAUSE * ATTEMPTS as u32)?;
        if has_log && !is_shared {
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        Ok(Open { connection, unlocked: (!is_shared).then_some(stamps) })
    }

    fn stamps(&self) -> [Option<Stamp>; 2] {
        [self.path, &log(self.path)]
            .map(|path| Some(Stamp { version: 0, ..Stamp::of(&fs::metadata(path).ok()?) }))
    }

    /// A rollback journal starts with zeros until its transaction begins to change the database.
    fn is_half_written(&self) -> bool {
        let (journal, mut first) = (with_suffix(self.path, "-journal"), [0]);
        journal.is_file()
            && File::open(journal).and_then(|mut file| file.read_exact(&mut first)).is_ok()
            && first != [0]
    }
}

/// The rows of a query as JSON objects, so that a value of an unexpected type costs only itself.
pub(super) fn rows(db: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<Vec<Value>> {
    let mut statement = db.prepare_cached(sql)?;
    let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let object = |row: &rusqlite::Row<'_>| {
        names.iter().enumerate().map(|(at, name)| Ok((name, cell(row.get_ref(at)?)))).collect()
    };
    statement.query_map(params, object)?.collect()
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}

/// A cell's text, or an empty one.
pub(super) fn text(cell: &Value) -> &str {
    cell.as_str().unwrap_or_default()
}

/// Those of `wanted` columns that this version of a table has, for each of its rows.
pub(super) fn table(db: &Connection, name: &str, wanted: &[&str]) -> rusqlite::Result<Vec<Value>> {
    let present = rows(db, "SELECT name FROM pragma_table_info(?)", [name])?;
    let columns: Vec<&str> =
        present.iter().map(|column| text(&column["name"])).filter(|column| wanted.contains(column)).collect();
    if columns.is_empty() {
        Ok(Vec::new())
    } else {
        rows(db, &format!("SELECT {} FROM {name}", columns.join(", ")), [])
    }
}

pub(super) fn has_table(db: &Connection, name: &str) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?")?.exists([name])
}

/// A number that changes when the rows that meet `condition` do, read mostly from an index.
/// `measure` is an expression that changes with a row.
pub(super) fn version(
    db: &Connection,
    table: &str,
    condition: &str,
    id: &str,
    measure: &str,
) -> rusqlite::Result<u64> {
    if !has_table(db, table)? {
        return Ok(0);
    }
    let newest =
        format!("SELECT rowid FROM {table} WHERE {condition} ORDER BY rowid DESC LIMIT {NEWEST_ROWS}");
    let sql = format!(
        "SELECT count(*) || ' ' || total(rowid) || ' '
            || ifnull((SELECT group_concat({measure}) FROM {table} WHERE rowid IN ({newest})), '')
        FROM {table} WHERE {condition}"
    );
    db.prepare_cached(&sql)?.query_row([id], |row| Ok(hash(0, row.get::<_, String>(0)?)))
}
