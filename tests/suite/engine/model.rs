//! Random lives of a history, each step held against a simple model: all that was seen and not forgotten
//! is found, once, and nothing that was forgotten is in any file.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::{Machine, jsonl};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Lines,
    Whole,
    Database,
}

struct Chat {
    id: String,
    form: Form,
    /// The one word of each message that is on disk.
    words: Vec<String>,
    /// Every word that recall has had the chance to archive.
    seen: BTreeSet<String>,
    is_forgotten: bool,
}

struct World {
    machine: Machine,
    home: PathBuf,
    chats: Vec<Chat>,
    /// The chat whose project is excluded.
    excluded: Option<usize>,
    clock: i64,
}

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, directory, title, version, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);";

impl World {
    fn new() -> Self {
        let machine = Machine::new();
        let mut world = Self { home: machine.home(), machine, chats: Vec::new(), excluded: None, clock: 0 };
        [Form::Lines, Form::Whole, Form::Database].repeat(2).into_iter().for_each(|form| world.start(form));
        world
    }

    fn start(&mut self, form: Form) {
        let id = format!("chat{}x", self.chats.len());
        self.chats.push(Chat { id, form, words: Vec::new(), seen: BTreeSet::new(), is_forgotten: false });
        self.say(self.chats.len() - 1);
    }

    fn say(&mut self, at: usize) {
        self.clock += 1;
        self.chats[at].words.push(format!("word{}x", self.clock));
        self.write(at);
    }

    fn file(&self, at: usize) -> PathBuf {
        let Chat { id, form, .. } = &self.chats[at];
        self.home.join(match form {
            Form::Lines => format!(".claude/projects/p/{id}.jsonl"),
            Form::Whole => format!(".gemini/tmp/{id}/chats/session-{id}.json"),
            Form::Database => ".local/share/opencode/opencode.db".to_owned(),
        })
    }

    /// Makes the disk agree with a chat. One with no words is deleted.
    fn write(&self, at: usize) {
        let (Chat { id, form, words, .. }, file) = (&self.chats[at], self.file(at));
        let (folder, time) = (format!("/work/{id}"), "2026-03-04T10:00:00Z");
        // With this, an old version is long enough to be cut down to what the next one lacks.
        let padding = " ".repeat(1000);
        let each = |record: &dyn Fn(&String) -> Value| words.iter().map(record).collect::<Vec<_>>();
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let text = match form {
            Form::Database => return self.write_rows(at, &folder),
            _ if words.is_empty() => return drop(fs::remove_file(file)),
            Form::Lines => jsonl(&each(
                &|word| json!({"type": "user", "uuid": word, "sessionId": id, "cwd": folder, "timestamp": time, "message": {"content": word}, "unread": padding}),
            )),
            Form::Whole => {
                self.machine.write(file.parent().unwrap().with_file_name(".project_root"), &folder);
                let messages = each(
                    &|word| json!({"id": word, "timestamp": time, "type": "user", "content": word, "unread": padding}),
                );
                json!({"sessionId": id, "projectHash": "0", "messages": messages}).to_string()
            }
        };
        fs::write(file, text).unwrap();
    }

    fn write_rows(&self, at: usize, folder: &str) {
        let (Chat { id, words, .. }, now) = (&self.chats[at], 1_772_000_000_000 + self.clock);
        let db = Connection::open(self.file(at)).unwrap();
        let clear = format!(
            "DELETE FROM session WHERE id = '{id}'; DELETE FROM message WHERE session_id = '{id}'; DELETE FROM part WHERE session_id = '{id}'"
        );
        db.execute_batch(&format!("PRAGMA synchronous = OFF; {TABLES} {clear}")).unwrap();
        for word in words {
            let (said, row) = (json!({"type": "text", "text": word}).to_string(), format!("{word:0>12}"));
            db.execute("REPLACE INTO session VALUES (?, ?, 'Work', '1', 0, ?)", params![id, folder, now])
                .unwrap();
            db.execute(r#"INSERT INTO message VALUES (?, ?, 0, 0, '{"role": "user"}')"#, [&row, id]).unwrap();
            db.execute("INSERT INTO part VALUES (?1, ?1, ?2, 0, 0, ?3)", [&row, id, &said]).unwrap();
        }
    }

    /// Does something at random, and says what.
    fn step(&mut self, rng: &mut Rng) -> String {
        let at = rng.usize(..self.chats.len());
        let Chat { id, form, is_forgotten, .. } = &self.chats[at];
        let (id, form, is_shown) = (id.clone(), *form, !is_forgotten && self.excluded != Some(at));
        let steps = [
            "append", "churn", "rewrite", "delete", "move", "exclude", "forget", "restore", "reindex", "kill",
        ];
        let step = rng.choice(steps).unwrap();
        match step {
            "rewrite" => {
                self.chats[at].words.pop();
                self.say(at);
            }
            "churn" => (0..3).for_each(|_| {
                self.chats[at].words.pop();
                self.say(at);
                self.check(&[format!("churn {id}")]);
            }),
            "delete" => {
                self.chats[at].words.clear();
                self.write(at);
            }
            "move" => {
                self.clock += 1;
                let new = self.machine.path(&format!("home{}", self.clock));
                fs::rename(std::mem::replace(&mut self.home, new.clone()), &new).unwrap();
                fs::create_dir_all(self.machine.home()).unwrap();
                self.machine.set("HOME", new);
            }
            "exclude" => {
                self.excluded = self.excluded.xor(Some(at));
                let config = self.excluded.map(|_| format!("exclude = ['/work/{id}']")).unwrap_or_default();
                self.machine.write(self.home.join(".config/recall/config.toml"), config);
            }
            "forget" if !self.chats[at].is_forgotten => {
                self.machine.recall(&["--forget", &id]).ok();
                self.chats[at].is_forgotten = true;
                self.start(form);
            }
            "restore" if is_shown && form != Form::Database && !self.file(at).exists() => {
                self.machine.recall(&["--restore", &id]).ok();
                let text = fs::read_to_string(self.file(at)).unwrap();
                let chat = &mut self.chats[at];
                chat.words = chat.seen.iter().filter(|word| text.contains(*word)).cloned().collect();
                chat.words.sort_by_key(|word| text.find(word));
                assert!(!chat.words.is_empty());
            }
            "reindex" => drop(self.machine.recall(&["--reindex"]).ok()),
            "kill" => {
                self.say(at);
                super::crashes::kill_after(&self.machine, &["--reindex"], rng.usize(1..6));
            }
            _ => self.say(at),
        }
        format!("{step} {id} ({form:?})")
    }

    fn check(&mut self, story: &[String]) {
        let answer = self.machine.json(&["word*", "--limit", "100", "--hits", "100"]);
        let sessions = answer["sessions"].as_array().unwrap();
        assert_eq!(answer["warnings"], json!([]), "{story:#?}");
        for (at, chat) in self.chats.iter_mut().enumerate() {
            let is_shown = !chat.is_forgotten && self.excluded != Some(at);
            chat.seen.extend(chat.words.iter().filter(|_| is_shown).cloned());
            let own = sessions.iter().filter(|session| session["id"] == chat.id);
            let hits = own.flat_map(|session| session["hits"].as_array().unwrap());
            let mut found: Vec<_> = hits.map(|hit| hit["passage"].as_str().unwrap()).collect();
            found.sort_unstable();
            assert_eq!(
                found,
                chat.seen.iter().filter(|_| is_shown).collect::<Vec<_>>(),
                "{}: {story:#?}",
                chat.id
            );
            for word in chat.seen.iter().chain(&chat.words).filter(|_| chat.is_forgotten) {
                assert!(!self.machine.stores(word), "{word} of {}: {story:#?}", chat.id);
            }
        }
    }
}

#[test]
fn nothing_is_lost_doubled_or_kept() {
    let seeds = std::env::var("RECALL_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (mut world, mut rng, mut story) =
            (World::new(), Rng::with_seed(seed), vec![format!("seed {seed}")]);
        for _ in 0..30 {
            world.check(&story);
            story.push(world.step(&mut rng));
        }
        world.check(&story);
    }
}
