//! Writes Claude Code transcripts, a step at a time.

use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::{Machine, jsonl};

/// A session that starts on 4 March 2026 in `/work/shop`, with a record every ten seconds.
#[derive(Debug, Clone)]
pub struct Claude {
    pub id: String,
    pub records: Vec<Value>,
    cwd: String,
    time: DateTime<Utc>,
}

impl Claude {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            records: Vec::new(),
            cwd: "/work/shop".to_owned(),
            time: "2026-03-04T10:00:00Z".parse().unwrap(),
        }
    }

    /// Sets the time of the next record.
    pub fn at(self, time: &str) -> Self {
        Self { time: time.parse().unwrap(), ..self }
    }

    pub fn cwd(self, cwd: impl AsRef<std::path::Path>) -> Self {
        Self { cwd: cwd.as_ref().to_str().unwrap().to_owned(), ..self }
    }

    pub fn user(self, text: &str) -> Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// A reply that costs 10 input and 20 output tokens.
    pub fn assistant(self, text: &str) -> Self {
        self.reply(json!({"type": "text", "text": text}))
    }

    /// A tool call, which costs as much, and its result.
    pub fn tool(self, name: &str, input: Value, output: &str, is_error: bool) -> Self {
        let id = format!("toolu_{}", self.records.len());
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error});
        self.reply(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
            .line(json!({"type": "user", "message": {"role": "user", "content": [result]}}))
    }

    pub fn bash(self, command: &str, output: &str) -> Self {
        self.tool("Bash", json!({"command": command}), output, false)
    }

    pub fn reply(self, block: Value) -> Self {
        let (id, usage) = (
            format!("msg_{}_{}", self.id, self.records.len()),
            json!({"input_tokens": 10, "output_tokens": 20}),
        );
        self.line(json!({"type": "assistant", "message": {"id": id, "role": "assistant", "model": "claude-sonnet-4-5", "content": [block], "usage": usage}}))
    }

    /// Any record, in the usual envelope. Its own fields win.
    pub fn line(mut self, fields: Value) -> Self {
        let mut record = json!({
            "uuid": format!("{}-{}", self.id, self.records.len()),
            "parentUuid": self.records.last().map(|last| &last["uuid"]),
            "sessionId": self.id,
            "cwd": self.cwd,
            "gitBranch": "main",
            "timestamp": self.time.to_rfc3339(),
        });
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.records.push(record);
        self.time += TimeDelta::seconds(10);
        self
    }

    /// A session that starts with a copy of this one's lines.
    pub fn fork(&self, id: &str) -> Self {
        Self { id: id.to_owned(), ..self.clone() }
    }

    pub fn text(&self) -> String {
        jsonl(&self.records)
    }

    /// Writes the transcript, and returns its path.
    pub fn write(&self, machine: &Machine) -> PathBuf {
        machine.write(format!(".claude/projects/-work-shop/{}.jsonl", self.id), self.text())
    }
}
