//! OpenCode's SQLite databases, with the tables of version 1, of version 2, or of both.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::messages::Messages;
use super::{DATABASE_VARIABLE, Layout};
use crate::env::Home;
use crate::model::{Facts, Resume, hash};
use crate::sources::export::{self, Lines};
use crate::sources::sqlite::{self, Database, text};
use crate::sources::{Chats, Head, Origin, Parser, Shape, Source, Walk};

const SESSION_COLUMNS: [&str; 8] =
    ["id", "parent_id", "fork_session_id", "directory", "title", "version", "time_created", "time_updated"];

pub(in crate::sources) struct Tables;

impl Source for Tables {
    fn name(&self) -> &str {
        super::AGENT
    }

    fn roots(&self, home: &Home<'_>) -> Vec<PathBuf> {
        let mut roots = super::data_folders(home);
        let named = home.text(DATABASE_VARIABLE).zip(roots.last()).map(|(name, data)| data.join(name));
        roots.extend(named);
        roots
    }

    /// A root is the data folder, with a database for each release channel, or one database.
    fn find(&self, root: &Path, walk: &Walk) {
        if root.is_file() {
            return sqlite::find(root.to_owned(), walk);
        }
        walk.list(root, |path| {
            let name = path.file_name()?.to_str()?;
            (name.starts_with("opencode") && name.ends_with(".db")).then_some(Shape::Store)
        });
        walk.revise(|files| files.iter_mut().for_each(|file| file.depends_on(&sqlite::log(&file.path))));
    }

    fn export(&self, store: &Path, chats: &mut dyn Chats) -> io::Result<()> {
        let mut database = Database::new(store);
        for (id, session) in database.read(sessions)? {
            let version = database.read(|db| session.version(db))?;
            export::lines(chats, &id, version, || database.read(|db| session.lines(db)))?;
        }
        Ok(())
    }

    fn recognize(&self, path: &Path, head: &Head<'_>) -> Option<Shape> {
        sqlite::recognize(path, head, &["session", "part"])
            .or_else(|| sqlite::recognize(path, head, &["session_message"]))
    }

    fn parser(&self, _origin: &Origin<'_>) -> Box<dyn Parser> {
        Box::<Messages>::default()
    }

    fn resume(&self, facts: &Facts, file: &Path, root: Option<&Path>) -> Option<Resume> {
        Some(super::resume(facts, file, root))
    }
}

struct Session {
    row: Value,
    /// The layout of the table that lists it.
    layout: Layout,
}

fn sessions(db: &Connection) -> rusqlite::Result<BTreeMap<String, Session>> {
    let mut sessions = BTreeMap::new();
    for (table, layout) in [("session", Layout::Version1), ("session_v2", Layout::Version2)] {
        let rows = sqlite::table(db, table, &SESSION_COLUMNS)?.into_iter();
        sessions
            .extend(rows.filter_map(|row| Some((row["id"].as_str()?.to_owned(), Session { row, layout }))));
    }
    Ok(sessions)
}

impl Session {
    /// Rows change and vanish without moving the session's own time.
    fn version(&self, db: &Connection) -> rusqlite::Result<u64> {
        let measure = "time_updated || ':' || octet_length(data)";
        ["message", "part", "session_message"].iter().try_fold(
            hash(0, self.row.to_string()),
            |seed, table| {
                let rows = sqlite::version(db, table, "session_id = ?1", text(&self.row["id"]), measure)?;
                Ok(hash(seed, rows.to_le_bytes()))
            },
        )
    }

    fn rows(&self, db: &Connection, table: &str, order: &str) -> rusqlite::Result<Vec<Value>> {
        if !sqlite::has_table(db, table)? {
            return Ok(Vec::new());
        }
        sqlite::rows(
            db,
            &format!("SELECT * FROM {table} WHERE session_id = ? ORDER BY {order}"),
            [text(&self.row["id"])],
        )
    }

    fn lines(&self, db: &Connection) -> rusqlite::Result<Lines> {
        // Some releases write version 2 messages for a session in the old table, and some list a
        // session in the new table before they have moved its messages.
        let old = self.rows(db, "message", "time_created, id")?;
        let mut new = self.rows(db, "session_message", "time_created, id")?;
        new.sort_by_key(|message| message["seq"].as_i64());
        let is_moved = self.layout == Layout::Version2 && new.iter().any(|message| message["type"] == "user");
        if !is_moved && !old.is_empty() {
            return Ok(self.with_parts(&old, &self.rows(db, "part", "id")?));
        }
        let mut lines = self.head(if new.is_empty() { self.layout } else { Layout::Version2 });
        for message in new {
            if let Some(data) = lines.object(text(&message["data"])) {
                lines.add(&json!({ "type": message["type"], "id": message["id"], "data": data }));
            }
        }
        Ok(lines)
    }

    fn with_parts(&self, messages: &[Value], parts: &[Value]) -> Lines {
        let mut by_message: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for part in parts {
            by_message.entry(text(&part["message_id"])).or_default().push(text(&part["data"]));
        }
        let mut lines = self.head(Layout::Version1);
        for message in messages {
            let id = text(&message["id"]);
            Messages::add(&mut lines, id, text(&message["data"]), by_message.remove(id).unwrap_or_default());
        }
        lines
    }

    fn head(&self, layout: Layout) -> Lines {
        let row = &self.row;
        let session = json!({
            "id": row["id"],
            "parentID": row["parent_id"],
            "forkedFrom": row["fork_session_id"],
            "directory": row["directory"],
            "title": row["title"],
            "version": row["version"],
            "time": { "created": row["time_created"] },
        });
        Messages::start(layout, &session)
    }
}
