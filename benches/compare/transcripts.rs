//! A made-up session, and how each of three agents would write it down.

use chrono::{DateTime, SecondsFormat};
use serde_json::{Value, json};

use crate::text::Text;

/// A typed prompt, or a reply with at most one tool call.
#[derive(Default)]
pub struct Step {
    pub is_prompt: bool,
    pub text: String,
    pub thinking: String,
    /// The tool, its arguments and its output.
    pub call: Option<(&'static str, Value, String)>,
}

pub struct Session {
    pub id: String,
    pub folder: String,
    /// In seconds since 1970.
    pub start: i64,
    pub steps: Vec<Step>,
}

/// A transcript's path inside the home, and its records.
pub type Written = (String, Vec<Value>);

impl Step {
    pub fn prompt(text: impl Into<String>) -> Self {
        Self { is_prompt: true, text: text.into(), ..Self::default() }
    }

    fn with_tool(text: &mut Text, folder: &str) -> Self {
        let (name, start, lines) = text.code(110.0);
        let file = format!("{folder}/{name}");
        let call = match text.rng.u8(..100) {
            0..35 => {
                let numbered: Vec<String> =
                    lines.iter().zip(start..).map(|(line, at)| format!("{at:6}\t{line}")).collect();
                ("Read", json!({"file_path": file}), numbered.join("\n"))
            }
            35..60 => {
                let (old, new) = (
                    &lines[..lines.len().min(15)],
                    [&lines[..lines.len().min(8)], &text.code(14.0).2].concat(),
                );
                (
                    "Edit",
                    json!({"file_path": file, "old_string": old.join("\n"), "new_string": new.join("\n")}),
                    format!("The file {file} has been updated."),
                )
            }
            roll => {
                let command = ["pytest -x", "git log --oneline --", "grep -n def"][usize::from(roll % 3)];
                let mut show = |(line, at): (&String, usize)| {
                    if at % 4 == 0 { format!("{} {name}:{at}: {line}", text.hex(7)) } else { line.clone() }
                };
                (
                    "Bash",
                    json!({"command": format!("{command} {name}")}),
                    lines.iter().take(40).zip(start..).map(&mut show).collect::<Vec<_>>().join("\n"),
                )
            }
        };
        let mut sometimes = |percent, sentences| {
            if text.rng.u8(..100) < percent { text.prose(sentences) } else { String::new() }
        };
        Self { is_prompt: false, text: sometimes(30, 1.2), thinking: sometimes(15, 6.0), call: Some(call) }
    }
}

impl Session {
    /// A session of so many turns that ends at `end`.
    pub fn new(text: &mut Text, turns: usize, end: i64) -> Self {
        let folder = format!("/home/dev/work/project-{}", text.rng.u8(..24));
        let mut steps = Vec::new();
        for _ in 0..turns {
            steps.push(Step::prompt(text.prose(1.5)));
            steps.extend((0..=text.about(7.0)).map(|_| Step::with_tool(text, &folder)).collect::<Vec<_>>());
            steps.push(Step { text: text.prose(6.0), ..Step::default() });
        }
        Self { id: text.uuid(), folder, start: end - 10 * steps.len() as i64, steps }
    }

    fn time(&self, step: usize) -> String {
        DateTime::from_timestamp(self.start + 10 * step as i64, 0)
            .unwrap_or_default()
            .to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    pub fn claude(&self, text: &mut Text) -> Written {
        let mut records: Vec<Value> = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let (call_id, reply) = (format!("toolu_{}", text.hex(24)), text.hex(24));
            let usage = json!({"input_tokens": 10, "cache_creation_input_tokens": 500, "cache_read_input_tokens": 20_000, "output_tokens": 200, "service_tier": "standard"});
            let blocks = [
                (!step.thinking.is_empty()).then(|| json!({"type": "thinking", "thinking": step.thinking, "signature": text.hex(600)})),
                (!step.is_prompt && !step.text.is_empty()).then(|| json!({"type": "text", "text": step.text})),
                step.call.as_ref().map(|(tool, input, _)| json!({"type": "tool_use", "id": call_id, "name": tool, "input": input})),
            ];
            let replies = blocks.into_iter().flatten().map(|block| {
                let message = json!({"model": "claude-sonnet-4-5-20250929", "id": format!("msg_{reply}"), "type": "message", "role": "assistant", "content": [block], "stop_reason": null, "stop_sequence": null, "usage": usage});
                json!({"type": "assistant", "message": message, "requestId": format!("req_{reply}")})
            });
            let prompt = step
                .is_prompt
                .then(|| json!({"type": "user", "message": {"role": "user", "content": step.text}}));
            let result = step.call.as_ref().map(|(_, input, output)| {
                let block = json!({"tool_use_id": call_id, "type": "tool_result", "content": output});
                json!({"type": "user", "message": {"role": "user", "content": [block]}, "toolUseResult": {"stdout": output, "stderr": "", "interrupted": false, "input": input}})
            });
            for fields in prompt.into_iter().chain(replies).chain(result) {
                let parent = records.last().map(|last| &last["uuid"]);
                let envelope = json!({"parentUuid": parent, "isSidechain": false, "userType": "external", "cwd": self.folder, "sessionId": self.id, "version": "2.1.0", "gitBranch": "main", "uuid": text.uuid(), "timestamp": self.time(at)});
                records.push(
                    [envelope, fields]
                        .into_iter()
                        .flat_map(
                            |part| if let Value::Object(part) = part { part } else { Default::default() },
                        )
                        .collect(),
                );
            }
        }
        (format!(".claude/projects/{}/{}.jsonl", self.folder.replace('/', "-"), self.id), records)
    }

    pub fn codex(&self, text: &mut Text) -> Written {
        let meta = json!({"id": self.id, "timestamp": self.time(0), "cwd": self.folder, "originator": "codex_cli_rs", "cli_version": "0.98.0", "source": "cli", "git": {"branch": "main"}});
        let mut records = vec![json!({"timestamp": self.time(0), "type": "session_meta", "payload": meta})];
        for (at, step) in self.steps.iter().enumerate() {
            let mut add = |kind, payload| {
                records.push(json!({"timestamp": self.time(at), "type": kind, "payload": payload}))
            };
            if step.is_prompt {
                add("turn_context", json!({"cwd": self.folder, "model": "gpt-5-codex"}));
            }
            if !step.thinking.is_empty() {
                add(
                    "response_item",
                    json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": step.thinking}], "encrypted_content": text.hex(1200)}),
                );
            }
            if !step.text.is_empty() {
                let (role, block, event) = if step.is_prompt {
                    ("user", "input_text", "user_message")
                } else {
                    ("assistant", "output_text", "agent_message")
                };
                add(
                    "response_item",
                    json!({"type": "message", "role": role, "content": [{"type": block, "text": step.text}]}),
                );
                add("event_msg", json!({"type": event, "message": step.text}));
            }
            if let Some((_, input, output)) = &step.call {
                let id = format!("call_{}", text.hex(24));
                add(
                    "response_item",
                    json!({"type": "function_call", "name": "shell_command", "arguments": input.to_string(), "call_id": id}),
                );
                add(
                    "response_item",
                    json!({"type": "function_call_output", "call_id": id, "output": output}),
                );
            }
        }
        let time = self.time(0);
        (
            format!(
                ".codex/sessions/{}/rollout-{}-{}.jsonl",
                time[..10].replace('-', "/"),
                time[..19].replace(':', "-"),
                self.id
            ),
            records,
        )
    }

    pub fn pi(&self, text: &mut Text) -> Written {
        let mut records = vec![
            json!({"type": "session", "version": 3, "id": self.id, "timestamp": self.time(0), "cwd": self.folder}),
        ];
        for (at, step) in self.steps.iter().enumerate() {
            let call_id = format!("toolu_{}", text.hex(24));
            let blocks = [
                (!step.thinking.is_empty()).then(|| json!({"type": "thinking", "thinking": step.thinking})),
                (!step.text.is_empty()).then(|| json!({"type": "text", "text": step.text})),
                step.call.as_ref().map(|(tool, input, _)| json!({"type": "toolCall", "id": call_id, "name": tool.to_lowercase(), "arguments": input})),
            ];
            let content: Vec<Value> = blocks.into_iter().flatten().collect();
            let usage = json!({"input": 10, "output": 200, "cacheRead": 20_000, "cacheWrite": 500});
            let said = if step.is_prompt {
                json!({"role": "user", "content": content})
            } else {
                json!({"role": "assistant", "content": content, "provider": "anthropic", "model": "claude-sonnet-4-5", "usage": usage})
            };
            let result = step.call.as_ref().map(|(tool, _, output)| {
                json!({"role": "toolResult", "toolCallId": call_id, "toolName": tool.to_lowercase(), "content": [{"type": "text", "text": output}], "isError": false})
            });
            for message in [said].into_iter().chain(result) {
                let parent = records[1..].last().map(|last| &last["id"]);
                records.push(json!({"type": "message", "id": text.hex(8), "parentId": parent, "timestamp": self.time(at), "message": message}));
            }
        }
        (
            format!(
                ".pi/agent/sessions/-{}--/{}_{}.jsonl",
                self.folder.replace('/', "-"),
                self.time(0).replace([':', '.'], "-"),
                self.id
            ),
            records,
        )
    }
}
