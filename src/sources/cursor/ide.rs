//! Cursor's editor: `state.vscdb`, with a row for each chat ("composer") and each message ("bubble").
//!
//! Today all chats are in the global database. Early versions kept them in each workspace's own.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::workspaces::{self, DATABASE, Workspaces, item, items};
use crate::env::{Home, Platform};
use crate::model::{Kind, Naming, Outcome, Part, Time, Tokens, hash};
use crate::sources::export::{self, Lines};
use crate::sources::sqlite::{self, Database, text};
use crate::sources::{Chats, Head, Json, Origin, Parser, Shape, Sink, Source, Walk, content};

const TABLE: &str = "cursorDiskKV";
/// The rows of one chat, as ranges of keys so that the index finds them. `;` follows `:`.
const COMPOSER: &str = "key = 'composerData:' || ?1";
const BUBBLES: &str = "key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'";

pub(in crate::sources) struct Ide;

impl Source for Ide {
    fn name(&self) -> &str {
        "cursor-ide"
    }

    fn agent(&self) -> &str {
        super::AGENT
    }

    fn roots(&self, home: &Home<'_>) -> Vec<PathBuf> {
        let settings = home.platforms().iter().map(|platform| match platform {
            Platform::Linux => home.var_or("XDG_CONFIG_HOME", ".config"),
            Platform::MacOs => home.dir.join("Library/Application Support"),
            Platform::Windows => home.var_or("APPDATA", "AppData/Roaming"),
        });
        settings.map(|folder| folder.join("Cursor/User")).collect()
    }

    fn find(&self, root: &Path, walk: &Walk) {
        sqlite::find(root.join("globalStorage").join(DATABASE), walk);
        walk.each_folder(&root.join(workspaces::FOLDER), |workspace| {
            sqlite::find(workspace.join(DATABASE), walk)
        });
    }

    fn export(&self, store: &Path, chats: &mut dyn Chats) -> io::Result<()> {
        let (mut database, mut workspaces) = (Database::new(store), Workspaces::new(store));
        for (id, header) in database.read(headers)? {
            let version = database.read(|db| version(db, &id, &header))?;
            export::lines(chats, &id, version, || {
                let (composer, bubbles) = database.read(|db| rows(db, &id))?;
                Ok(Chat { id: &id, header: &header, composer }.lines(&bubbles, &mut workspaces))
            })?;
        }
        Ok(())
    }

    fn recognize(&self, path: &Path, head: &Head<'_>) -> Option<Shape> {
        sqlite::recognize(path, head, &["ItemTable"])
    }

    fn parser(&self, origin: &Origin<'_>) -> Box<dyn Parser> {
        let is_old =
            origin.path.ancestors().nth(2).is_some_and(|folder| folder.ends_with(workspaces::FOLDER));
        Box::new(Bubbles { fidelity: -i8::from(is_old), time: None, model: None })
    }
}

/// Every chat's id, with what the editor's list of chats says about it.
fn headers(db: &Connection) -> rusqlite::Result<BTreeMap<String, Value>> {
    let mut chats = BTreeMap::new();
    if sqlite::has_table(db, TABLE)? {
        let sql = "SELECT substr(key, 14) AS id FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'";
        chats.extend(sqlite::rows(db, sql, [])?.iter().map(|row| (text(&row["id"]).to_owned(), Value::Null)));
    }
    let mut listed = Vec::new();
    for key in ["composer.composerData", "composer.composerHeaders"] {
        listed.extend_from_slice(items(&item(db, key)?["allComposers"]));
    }
    listed.extend(items(&item(db, "workbench.panel.aichat.view.aichat.chatdata")?["tabs"]).iter().map(
        |tab| {
            json!({
                "composerId": tab["tabId"],
                "name": tab["chatTitle"],
                "createdAt": tab["lastSendTime"],
                "conversation": tab["bubbles"],
            })
        },
    ));
    for row in sqlite::table(db, "composerHeaders", &["composerId", "workspaceId", "lastUpdatedAt", "value"])?
    {
        let mut header = export::parse(text(&row["value"])).as_object().cloned().unwrap_or_default();
        header.extend(
            ["composerId", "workspaceId", "lastUpdatedAt"].map(|key| (key.to_owned(), row[key].clone())),
        );
        listed.push(header.into());
    }
    for header in listed {
        let id = text(&header["composerId"]).to_owned();
        if chats.contains_key(&id) || !id.is_empty() && !items(&header["conversation"]).is_empty() {
            chats.insert(id, header);
        }
    }
    Ok(chats)
}

fn version(db: &Connection, id: &str, header: &Value) -> rusqlite::Result<u64> {
    [COMPOSER, BUBBLES].iter().try_fold(hash(0, header.to_string()), |seed, rows| {
        Ok(hash(seed, sqlite::version(db, TABLE, rows, id, "octet_length(value)")?.to_le_bytes()))
    })
}

/// A chat's own row, parsed, and the rows of its bubbles.
fn rows(db: &Connection, id: &str) -> rusqlite::Result<(Value, Vec<Value>)> {
    if !sqlite::has_table(db, TABLE)? {
        return Ok((Value::Null, Vec::new()));
    }
    let select =
        |rows| sqlite::rows(db, &format!("SELECT key, value FROM {TABLE} WHERE {rows} ORDER BY rowid"), [id]);
    Ok((export::parse(text(&select(COMPOSER)?.pop().unwrap_or_default()["value"])), select(BUBBLES)?))
}

struct Chat<'a> {
    id: &'a str,
    header: &'a Value,
    composer: Value,
}

impl Chat<'_> {
    fn field(&self, pointer: &str) -> &Value {
        let mut values =
            [self.header, &self.composer].into_iter().filter_map(|record| record.pointer(pointer));
        values.find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    fn lines(&self, rows: &[Value], workspaces: &mut Workspaces<'_>) -> Lines {
        let (mut lines, inline) = (Lines::default(), items(self.field("/conversation")));
        if rows.is_empty() && inline.is_empty() {
            return lines;
        }
        let stated = self.field("/workspaceIdentifier/uri/fsPath").as_str().map(str::to_owned);
        let workspace =
            self.field("/workspaceId").as_str().unwrap_or(text(self.field("/workspaceIdentifier/id")));
        // The fields are picked one by one, because some of the others are keys.
        lines.add(&json!({
            "type": "head",
            "name": self.field("/name"),
            "createdAt": self.field("/createdAt"),
            "parent": self.field("/subagentInfo/parentComposerId"),
            "model": self.field("/modelConfig/modelName"),
            "cwd": stated.or_else(|| workspaces.folder_of(self.id, workspace)),
        }));
        let stored: Vec<Value> =
            self.in_order(rows).into_iter().filter_map(|bubble| lines.object(bubble)).collect();
        let bubbles = if stored.is_empty() { inline } else { &stored };
        bubbles.iter().for_each(|bubble| lines.add(bubble));
        // This line turns an append into a rewrite, so it is only for bubbles that have no time.
        if bubbles.last().is_some_and(|last| last["createdAt"].is_null()) {
            lines.add(&json!({ "type": "end", "createdAt": self.field("/lastUpdatedAt") }));
        }
        lines
    }

    /// The bubbles that the chat lists, or all as they were stored if it lists none.
    fn in_order<'r>(&self, rows: &'r [Value]) -> Vec<&'r str> {
        let order = items(&self.composer["fullConversationHeadersOnly"]);
        if order.is_empty() {
            return rows.iter().map(|row| text(&row["value"])).collect();
        }
        let by_id: BTreeMap<&str, &str> = rows
            .iter()
            .filter_map(|row| Some((text(&row["key"]).splitn(3, ':').nth(2)?, text(&row["value"]))))
            .collect();
        order.iter().filter_map(|listed| by_id.get(text(&listed["bubbleId"])).copied()).collect()
    }
}

#[derive(Serialize, Deserialize)]
struct Bubbles {
    fidelity: i8,
    /// The latest time and model that were recorded. Many bubbles have neither.
    time: Option<Time>,
    model: Option<String>,
}

impl Parser for Bubbles {
    fn bulky_keys(&self) -> &'static [&'static str] {
        &["richText", "context", "codeBlocks", "attachedCodeChunks"]
    }

    fn record(&mut self, bubble: &Json<'_>, out: &mut Sink) {
        self.time = bubble["createdAt"].time().or(self.time);
        out.at(self.time);
        out.now.identity = hash(0, bubble["bubbleId"].name().unwrap_or(&out.facts.id));
        out.now.delegated = out.facts.part != Part::Main;
        if let Some(model) =
            bubble["modelInfo"]["modelName"].or(&bubble["model"]).name().filter(|name| *name != "default")
        {
            self.model = Some(model.to_owned());
        }
        let said = bubble["text"].name().unwrap_or(bubble["rawText"].text());
        match (bubble["type"].count(), bubble["type"].text()) {
            (1, _) | (_, "user") => out.say(Kind::User, said),
            (2, _) | (_, "ai") => {
                out.say(Kind::Thinking, content::text(&bubble["thinking"]));
                out.say(Kind::Assistant, said);
                tool(&bubble["toolFormerData"], out);
            }
            (_, "head") => self.head(bubble, out),
            (_, "end") => out.active(self.time),
            _ => out.unknown(&format!("bubble {}", bubble["type"].to_value())),
        }
        let count = |key: &str| bubble["tokenCount"][key].count();
        let tokens =
            Tokens { input: count("inputTokens"), output: count("outputTokens"), ..Tokens::default() };
        out.spend(out.now.identity.to_le_bytes(), self.model.as_deref(), tokens, None);
    }
}

impl Bubbles {
    fn head(&self, head: &Json<'_>, out: &mut Sink) {
        out.facts.fidelity = self.fidelity;
        out.active(self.time);
        out.title(Naming::Generated, head["name"].str());
        out.folder(head["cwd"].str());
        if let Some(parent) = head["parent"].name() {
            out.facts.part = Part::Subagent { parent: parent.to_owned() };
        }
    }
}

/// A call and its result, whose fields are JSON inside strings.
fn tool(call: &Json<'_>, out: &mut Sink) {
    let Some(name) = call["name"].name() else { return };
    let (id, status) = (call["toolCallId"].name(), call["status"].text());
    let is_blank = matches!(call["rawArgs"].str(), Some("" | "{}")) || call["rawArgs"].is_null();
    out.call(id, name, content::arguments(&call[if is_blank { "params" } else { "rawArgs" }]));
    let stored = call["result"].or(&call["error"]);
    let parsed = Json::parse(
        stored
            .str()
            .filter(|text| text.starts_with('{') && text.trim_end().ends_with('}'))
            .unwrap_or_default(),
    );
    let result = parsed.or(stored);
    let is_refused = matches!(status, "error" | "cancelled") || result["rejected"].is_true();
    if is_refused || status == "completed" || !result.is_null() {
        let failed = is_refused || content::is_failure(result["exitCodeV2"].or(&result["exitCode"]));
        out.result(id, content::output(result), Outcome::failed_if(failed));
    }
}
