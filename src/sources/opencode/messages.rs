//! The lines in which an OpenCode session is archived, whichever layout it came from.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Layout;
use crate::model::{Kind, Naming, Outcome, Part, Time, Tokens, hash};
use crate::sources::export::Lines;
use crate::sources::{Json, Parser, Sink, content};

/// From this version on, the count of output tokens leaves out reasoning.
const REASONING_APART: [u32; 3] = [1, 3, 16];
/// Types of version 2 message, and of part, that hold nothing which was said or done.
const BOOKKEEPING: [&str; 15] = [
    "agent-switched",
    "model-switched",
    "synthetic",
    "system",
    "skill",
    "idle",
    "step-start",
    "step-finish",
    "snapshot",
    "patch",
    "file",
    "agent",
    "retry",
    "compaction",
    "subtask",
];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Messages {
    created: Option<Time>,
    output_has_reasoning: bool,
}

impl Messages {
    /// The first line.
    pub fn start(layout: Layout, session: &Value) -> Lines {
        let mut lines = Lines::default();
        lines.add(&json!({ "type": "session", "layout": layout as i8, "data": session }));
        lines
    }

    /// Adds a message whose parts are stored apart from it.
    pub fn add(lines: &mut Lines, id: &str, message: &str, parts: impl IntoIterator<Item = impl AsRef<str>>) {
        let Some(data) = lines.object(message) else { return };
        let parts: Vec<Value> = parts.into_iter().filter_map(|part| lines.object(part.as_ref())).collect();
        lines.add(&json!({ "type": data["role"], "id": id, "data": data, "parts": parts }));
    }

    fn session(&mut self, session: &Json<'_>, out: &mut Sink) {
        if let Some(id) = session["id"].name() {
            out.facts.id = id.to_owned();
        }
        if let Some(parent) = session["parentID"].name() {
            out.facts.part = Part::Subagent { parent: parent.to_owned() };
        }
        out.facts.forked_from = session["forkedFrom"].name().map(str::to_owned);
        out.folder(session["directory"].str());
        let is_placeholder =
            |title: &&str| title.starts_with("New session - ") || title.starts_with("Child session - ");
        out.title(Naming::Generated, session["title"].str().filter(|title| !is_placeholder(title)));
        let version: Vec<u32> =
            session["version"].text().split('.').map_while(|number| number.parse().ok()).collect();
        self.output_has_reasoning = version.len() == 3 && version[..] < REASONING_APART[..];
        self.created = out.now.time;
        out.active(self.created);
    }

    fn reply(&self, line: &Json<'_>, out: &mut Sink) {
        let message = &line["data"];
        let parts = line["parts"].or(&message["content"]).items();
        let kind = if message["summary"].is_true() { Kind::Compaction } else { Kind::Assistant };
        out.folder(message["path"]["cwd"].str());
        let mut unsaid = Some(said(parts));
        for part in parts {
            match part["type"].text() {
                "text" => out.say(kind, unsaid.take().unwrap_or_default()),
                "reasoning" => out.say(Kind::Thinking, part["text"].text()),
                "tool" => tool(part, out),
                known if BOOKKEEPING.contains(&known) => {}
                other => out.unknown(&format!("part {other}")),
            }
        }
        let error = &message["error"];
        if !error["name"].or(&error["type"]).text().to_lowercase().contains("aborted") {
            out.say(Kind::Assistant, error["data"].or(error)["message"].text());
        }
        let usage = &message["tokens"];
        let reasoning = if self.output_has_reasoning { 0 } else { usage["reasoning"].count() };
        let tokens = Tokens {
            input: usage["input"].count(),
            output: usage["output"].count().saturating_add(reasoning),
            cache_read: usage["cache"]["read"].count(),
            cache_write: usage["cache"]["write"].count(),
            cache_write_1h: 0,
        };
        let (model, cost) = (message["modelID"].or(&message["model"]["id"]).name(), message["cost"].number());
        out.spend(line["id"].text(), model, tokens, cost.filter(|cost| *cost > 0.0));
    }
}

impl Parser for Messages {
    fn bulky_keys(&self) -> &'static [&'static str] {
        &["diffs", "attachments", "providerState"]
    }

    fn record(&mut self, line: &Json<'_>, out: &mut Sink) {
        let data = &line["data"];
        out.at(data["time"]["created"].time());
        out.now.delegated = out.facts.part != Part::Main;
        // A fork's copies get new ids but keep their times, which is all that ties a version 1 fork
        // to its original.
        out.facts.unique_ids = true;
        if out.now.time.is_none() {
            out.now.identity = hash(0, line["id"].text());
        }
        out.now.inherited = out.now.time.zip(self.created).is_some_and(|(time, created)| time < created);
        match line["type"].text() {
            "session" => {
                out.facts.fidelity = line["layout"].count() as i8;
                self.session(data, out);
            }
            "user" => out.say(Kind::User, content::join([data["text"].text(), &said(line["parts"].items())])),
            "assistant" => self.reply(line, out),
            "shell" => {
                let outcome = Outcome::failed_if(content::is_failure(&data["exit"]));
                out.command(data["command"].text(), &content::output(&data["output"]), outcome);
            }
            "compaction" => out.say(Kind::Compaction, data["summary"].text()),
            "location-switched" => out.folder(data["location"]["directory"].str()),
            known if BOOKKEEPING.contains(&known) => {}
            other => out.unknown(other),
        }
    }
}

/// The text parts, without those that the client added.
fn said(parts: &[Json<'_>]) -> String {
    let own = parts.iter().filter(|part| part["type"].text() == "text" && !part["synthetic"].is_true());
    content::join(own.map(|part| part["text"].text()))
}

fn tool(part: &Json<'_>, out: &mut Sink) {
    let (id, state) = (part["callID"].or(&part["id"]).name(), &part["state"]);
    out.call(id, part["tool"].or(&part["name"]).text(), content::arguments(&state["input"]));
    let status = state["status"].text();
    if matches!(status, "completed" | "error") {
        let text = content::join(["output", "content", "error"].map(|key| content::output(&state[key])));
        out.result(
            id,
            text,
            Outcome::failed_if(status == "error" || content::is_failure(&state["metadata"]["exit"])),
        );
    }
}
