//! Cursor CLI: `chats/<hash>/<id>/store.db`, in which a root blob lists the blobs of the messages.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use serde_json::{Value, json};

use super::messages::{Messages, Place};
use crate::env::Home;
use crate::model::{Facts, Resume};
use crate::sources::export::{self, Lines};
use crate::sources::sqlite::{self, Database, text};
use crate::sources::{Chats, Head, Origin, Parser, Shape, Source, Walk, side_text};

const SIDE_FILE: &str = "meta.json";

pub(in crate::sources) struct Cli;

impl Source for Cli {
    fn name(&self) -> &str {
        "cursor-cli"
    }

    fn agent(&self) -> &str {
        super::AGENT
    }

    fn roots(&self, home: &Home<'_>) -> Vec<PathBuf> {
        super::cli_roots(home)
    }

    fn find(&self, root: &Path, walk: &Walk) {
        walk.each_folder(&root.join("chats"), |project| {
            walk.each_folder(project, |chat| {
                let store = chat.join("store.db");
                let companions = [sqlite::log(&store), chat.join(SIDE_FILE)];
                walk.file(store, Shape::Store, &companions);
            });
        });
    }

    fn export(&self, store: &Path, chats: &mut dyn Chats) -> io::Result<()> {
        let side = export::parse(&side_text(&store.with_file_name(SIDE_FILE)).unwrap_or_default());
        export::text(chats, "", Database::new(store).read(|db| chat(db, &side))?.text())
    }

    fn recognize(&self, path: &Path, head: &Head<'_>) -> Option<Shape> {
        sqlite::recognize(path, head, &["blobs", "meta"])
    }

    fn parser(&self, origin: &Origin<'_>) -> Box<dyn Parser> {
        let id = origin.path.parent().and_then(Path::file_name).map(|id| id.to_string_lossy().into_owned());
        Box::new(Messages::at(Place { id, ..Place::default() }))
    }

    fn resume(&self, facts: &Facts, _file: &Path, root: Option<&Path>) -> Option<Resume> {
        Some(super::cli_resume(facts, root))
    }
}

fn chat(db: &Connection, side: &Value) -> rusqlite::Result<Lines> {
    let mut lines = Lines::default();
    if !sqlite::has_table(db, "meta")? {
        return Ok(lines);
    }
    let row = sqlite::rows(db, "SELECT value FROM meta WHERE key = '0'", [])?.pop().unwrap_or_default();
    let stored = text(&row["value"]);
    let meta = export::parse(from_hex(stored).as_deref().unwrap_or(stored));
    // The fields are picked one by one, because one of the others is a key.
    lines.add(&json!({
        "type": "head",
        "agentId": meta["agentId"],
        "parentAgentId": meta["subagentInfo"]["parentAgentId"],
        "name": meta["name"],
        "createdAt": meta["createdAt"],
        "updatedAt": side["updatedAtMs"],
        "cwd": side["cwd"],
    }));
    for id in message_ids(&blob(db, text(&meta["latestRootBlobId"]))?) {
        let id: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
        lines.copy(&String::from_utf8_lossy(&blob(db, &id)?));
    }
    Ok(lines)
}

fn blob(db: &Connection, id: &str) -> rusqlite::Result<Vec<u8>> {
    let mut query =
        db.prepare_cached("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ? AND data NOT NULL")?;
    Ok(query.query_row([id], |row| row.get(0)).optional()?.unwrap_or_default())
}

fn from_hex(digits: &str) -> Option<String> {
    let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
    String::from_utf8(bytes.collect::<Option<_>>()?).ok()
}

/// The values of field 1 in the root, which is a protocol buffer.
fn message_ids(mut root: &[u8]) -> Vec<&[u8]> {
    std::iter::from_fn(|| field(&mut root)).filter(|(number, _)| *number == 1).map(|(_, id)| id).collect()
}

/// Takes the next field's number and bytes.
fn field<'a>(buffer: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let tag = varint(buffer)?;
    let length = match tag & 7 {
        0 => varint(buffer).map(|_| 0)?,
        1 => 8,
        2 => usize::try_from(varint(buffer)?).ok()?,
        5 => 4,
        _ => return None,
    };
    Some((tag >> 3, buffer.split_off(..length)?))
}

fn varint(buffer: &mut &[u8]) -> Option<u64> {
    let last = buffer.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    Some(buffer.split_off(..=last)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_fields_are_stepped_over_and_a_cut_ends_the_list() {
        let root = b"\x10\x96\x01\x0a\x02ab\x4a\x04\x0a\x02no\x0a\x02cd\x0a\x20short";
        assert_eq!(message_ids(root), [b"ab", b"cd"]);
    }
}
