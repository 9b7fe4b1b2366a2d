//! Gemini CLI: `tmp/<project>/chats/session-*`, as one JSON document or as a JSONL log of changes.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::reader::each_line;
use super::side_file::SideFile;
use super::walk::is_named;
use super::{
    Head, Json, Origin, Parser, Shape, Sink, Source, Walk, content, folders, resume_command, side_text,
};
use crate::env::Home;
use crate::model::{Facts, Kind, Naming, Outcome, Part, Resume, hash, path};

/// It stands for the home folder, not for `.gemini`.
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SPILL_FOLDER: &str = "tool-outputs";
const INJECTED: [&str; 2] = ["session_context", "hook_context"];

pub(super) struct Gemini;

impl Source for Gemini {
    fn name(&self) -> &str {
        "gemini"
    }

    fn roots(&self, home: &Home<'_>) -> Vec<PathBuf> {
        home.folders("", HOME_VARIABLE).iter().map(|home| home.join(".gemini")).collect()
    }

    fn find(&self, root: &Path, walk: &Walk) {
        let is_chat = |path: &Path| is_named(path, ".json") || is_named(path, ".jsonl");
        walk.each_folder(&root.join("tmp"), |project| {
            walk.tree(&project.join("chats"), 3, |path| is_chat(path).then_some(Shape::Plain));
            walk.tree(&project.join(SPILL_FOLDER), 1, |path| spilled_by(path).map(|_| Shape::Plain));
        });
    }

    /// The project's path, from the marker in its folder or else from the registry.
    fn context(&self, transcript: &Path) -> Option<String> {
        let folder = project_folder(transcript)?;
        let marked = side_text(&folder.join(".project_root")).map(|path| path.trim().to_owned());
        marked.filter(|path| !path.is_empty()).or_else(|| {
            let (name, registry) = (
                folder.file_name()?.to_str()?,
                side_text(&folder.parent()?.with_file_name("projects.json"))?,
            );
            let registry = Json::parse(&registry);
            let mut projects = registry["projects"].fields().iter();
            projects
                .find(|(path, slug)| slug.text() == name || project_hash(path) == name)
                .map(|(path, _)| path.to_string())
        })
    }

    fn recognize(&self, path: &Path, head: &Head<'_>) -> Option<Shape> {
        // The document is seldom whole in the head, but it starts with its own fields.
        let is_document = head.text.trim_start().starts_with('{')
            && head.text.lines().take(8).any(|line| line.trim_start().starts_with("\"projectHash\""));
        let is_line =
            |line: &Json<'_>| line["projectHash"].name().is_some() || line["type"].text() == "gemini";
        (is_document || head.records.iter().any(is_line) || spilled_by(path).is_some())
            .then_some(Shape::Plain)
    }

    fn parser(&self, origin: &Origin<'_>) -> Box<dyn Parser> {
        let name = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
        if let Some((session, name)) = spilled_by(origin.path).zip(name(origin.path)) {
            return Box::new(SideFile { session: session.to_owned(), part: Part::Spill { name } });
        }
        let owner = origin
            .path
            .parent()
            .filter(|folder| folder.ancestors().skip(1).take(3).any(|above| above.ends_with("chats")));
        let parent = owner.filter(|folder| !folder.ends_with("chats")).and_then(name);
        Box::new(Chat { project: origin.context.map(str::to_owned), parent })
    }

    fn spill_file(&self, transcript: &Path, name: &str) -> Option<PathBuf> {
        let sessions = project_folder(transcript)?.join(SPILL_FOLDER).read_dir().ok()?;
        sessions.flatten().map(|session| session.path().join(name)).find(|file| file.is_file())
    }

    fn folder_key(&self, folder: &str) -> Option<String> {
        Some(project_hash(folder))
    }

    fn retention(&self, root: &Path) -> Option<String> {
        let file = root.join("settings.json");
        let text = side_text(&file).unwrap_or_default();
        let retention = &Json::parse(&text)["general"]["sessionRetention"];
        let (age, advice) =
            (retention["maxAge"].name().unwrap_or("30d"), "set general.sessionRetention.enabled to false");
        (retention["enabled"] != Json::Bool(false))
            .then(|| format!("after {age}; to keep them, {advice} in {}", file.display()))
    }

    fn resume(&self, facts: &Facts, _file: &Path, root: Option<&Path>) -> Option<Resume> {
        Some(resume_command(
            facts,
            &["gemini", "--resume", &facts.id],
            HOME_VARIABLE,
            root.and_then(Path::parent),
        ))
    }
}

fn project_folder(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| folder.ends_with("chats"))?.parent()
}

fn project_hash(folder: &str) -> String {
    Sha256::digest(folder).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The id of the session whose spilled result is in `tool-outputs/session-<id>/`.
fn spilled_by(file: &Path) -> Option<&str> {
    let folder =
        file.parent().filter(|folder| folder.parent().is_some_and(|above| above.ends_with(SPILL_FOLDER)))?;
    folder.file_name()?.to_str()?.strip_prefix("session-")
}

#[derive(Serialize, Deserialize)]
struct Chat {
    project: Option<String>,
    /// The session that started this one, if it is a subagent's.
    parent: Option<String>,
}

impl Parser for Chat {
    fn needs_whole(&self) -> bool {
        true
    }

    fn whole(&mut self, text: &str, out: &mut Sink) {
        out.folder(self.project.as_deref());
        out.facts.part = self.parent.clone().map_or(Part::Main, |parent| Part::Subagent { parent });
        let mut log = Log::default();
        each_record(text, out, |record, out| log.apply(record, out));
        for Entry { message, is_rewound } in &log.entries {
            let first = out.facts.messages + 1;
            report(message, out);
            out.facts.abandoned.extend(is_rewound.then_some(first..out.facts.messages + 1));
        }
    }
}

/// Calls `each` with a document that spans lines, or else with every line.
fn each_record(text: &str, out: &mut Sink, mut each: impl FnMut(&Json<'_>, &mut Sink)) {
    let first = text.trim_start().lines().next().unwrap_or_default();
    match Json::parse(if Json::parse(first).is_null() { text } else { "" }) {
        document @ Json::Object(_) => each(&document, out),
        _ if first.trim_end() == "{" => out.damaged(1, "the document is cut short, or is not JSON"),
        _ => {
            // A last line that is still being written is no damage.
            let (lines, last) = text.rsplit_once('\n').unwrap_or(("", text));
            each_line(if Json::parse(last).is_null() { lines } else { text }, out, each);
        }
    }
}

/// Each message in its last form, also those that the client has dropped from its context.
#[derive(Default)]
struct Log {
    entries: Vec<Entry>,
    positions: FxHashMap<String, usize>,
}

struct Entry {
    message: Json<'static>,
    is_rewound: bool,
}

impl Log {
    fn apply(&mut self, record: &Json<'_>, out: &mut Sink) {
        if let Some(id) = record["$rewindTo"].name() {
            let from = self.positions.get(id).map_or(self.entries.len(), |at| *at);
            self.entries[from..].iter_mut().for_each(|entry| entry.is_rewound = true);
        } else if !record["$patch"].is_null() {
            // A patch masks or removes what the model has seen, and history keeps it.
        } else if !record["$set"].is_null() || !record["sessionId"].is_null() {
            let head = record["$set"].or(record);
            note_head(head, out);
            self.merge(head["messages"].items());
        } else if record["type"].name().is_some() {
            self.put(record);
        } else {
            out.unknown(record.fields().first().map_or("", |(key, _)| key));
        }
    }

    fn put(&mut self, message: &Json<'_>) {
        let (entry, end) = (Entry { message: message.detach(), is_rewound: false }, self.entries.len());
        let at = message["id"].name().map_or(end, |id| *self.positions.entry(id.to_owned()).or_insert(end));
        match self.entries.get_mut(at) {
            Some(earlier) => *earlier = entry,
            None => self.entries.push(entry),
        }
    }

    /// Takes what is new in a whole list. Compaction repeats the latest turns under new ids.
    fn merge(&mut self, messages: &[Json<'_>]) {
        if messages.is_empty() {
            return;
        }
        let gist = |message: &Json<'_>| {
            let calls = message["toolCalls"].items().iter().map(|call| call["id"].text());
            calls.fold(hash(hash(0, message["type"].text()), said(message)), hash)
        };
        let earlier: FxHashSet<u64> = self.entries.iter().map(|entry| gist(&entry.message)).collect();
        let mut follows_snapshot = false;
        for message in messages {
            // The client answers its own snapshot with a fixed phrase.
            let is_canned =
                follows_snapshot && message["type"].text() == "gemini" && message["tokens"].is_null();
            follows_snapshot = is_snapshot(message);
            if !is_canned
                && !self.positions.contains_key(message["id"].text())
                && !earlier.contains(&gist(message))
            {
                self.put(message);
            }
        }
    }
}

fn note_head(head: &Json<'_>, out: &mut Sink) {
    if let Some(id) = head["sessionId"].name() {
        out.facts.id = id.to_owned();
    }
    if let Some(hash) = head["projectHash"].name() {
        out.facts.folder_key = Some(hash.to_owned());
    }
    out.title(Naming::Generated, head["summary"].str());
}

/// A message's text, without the thoughts among its parts.
fn said(message: &Json<'_>) -> String {
    match &message["content"] {
        Json::Array(parts) => {
            content::join(parts.iter().filter(|part| !part["thought"].is_true()).map(content::text))
        }
        content => content::text(content),
    }
}

fn is_snapshot(message: &Json<'_>) -> bool {
    let text = said(message);
    message["type"].text() == "user"
        && text.trim_start().starts_with('<')
        && text.contains("<state_snapshot>")
}

fn report(message: &Json<'_>, out: &mut Sink) {
    out.at(message["timestamp"].time());
    out.now.identity = hash(out.now.identity, message["id"].text());
    out.now.delegated = out.facts.part != Part::Main;
    match message["type"].text() {
        "user" if is_snapshot(message) => out.say(Kind::Compaction, said(message)),
        "user" => out.say(Kind::User, prompt(message)),
        "gemini" => reply(message, out),
        "error" => out.say(Kind::Assistant, said(message)),
        "info" | "warning" => {}
        other => out.unknown(other),
    }
}

/// What the user typed. The content also has the files that they mentioned, and repeats results.
fn prompt(message: &Json<'_>) -> String {
    let is_results = message["content"].items().iter().any(|part| !part["functionResponse"].is_null());
    let text = content::text(message["displayContent"].or(&message["content"]));
    let typed = text.split("--- Content from referenced files ---").next().unwrap_or_default().trim_end();
    if is_results || typed == "System: Please continue." {
        String::new()
    } else {
        content::without(typed, &INJECTED).into_owned()
    }
}

fn reply(message: &Json<'_>, out: &mut Sink) {
    let thoughts = message["thoughts"].items().iter();
    out.say(
        Kind::Thinking,
        content::join(
            thoughts.flat_map(|thought| [thought["subject"].text(), thought["description"].text()]),
        ),
    );
    out.say(Kind::Assistant, said(message));
    let count = |key: &str| message["tokens"][key].count();
    let (sent, output) =
        (count("input").saturating_add(count("tool")), count("output").saturating_add(count("thoughts")));
    out.spend(
        out.now.identity.to_le_bytes(),
        message["model"].name(),
        content::tokens(sent, output, count("cached"), 0),
        None,
    );
    for call in message["toolCalls"].items() {
        folders::infer(&call["args"], project_hash, out);
        out.call(call["id"].name(), call["name"].text(), call["args"].to_value());
        result(call, out);
    }
}

fn result(call: &Json<'_>, out: &mut Sink) {
    let failed = matches!(call["status"].text(), "error" | "cancelled");
    if call["result"].is_null() && !failed {
        return;
    }
    let parts = call["result"].items().iter().filter(|part| part["inlineData"].is_null());
    let texts = parts.map(|part| content::output(part["functionResponse"]["response"].or(part)));
    let text = content::join(texts.chain(call["result"].str().map(str::to_owned)));
    // The shell tool succeeds whatever its command does, and says so in one of its last lines.
    let code = text
        .lines()
        .rev()
        .take(5)
        .find_map(|line| line.strip_prefix("Exit Code: ")?.trim().parse::<i32>().ok());
    let stated = text
        .lines()
        .take(1)
        .chain(text.lines().next_back())
        .find_map(|line| line.split_once("For full output see: "));
    let spill = stated.map(|(_, file)| path::name(file.trim().trim_end_matches(']')).to_owned());
    out.now.time = call["timestamp"].time().or(out.now.time);
    out.result(call["id"].name(), text, Outcome::failed_if(failed || code.is_some_and(|code| code != 0)));
    if let Some(name) = spill {
        out.spilled(&name);
    }
}
