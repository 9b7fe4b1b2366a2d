//! One session's edits to one file, and what they made of it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::trace::{FileEvent, Trace};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Transcript, path};
use crate::text::{MASK_PREFIX, Redactor};

/// A file at one position of a transcript. Its texts are safe to show.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Replay {
    pub path: String,
    pub at: u32,
    pub edits: Vec<FileEvent>,
    /// The whole file, where the transcript holds enough to know it.
    pub content: Option<String>,
    /// Why it does not.
    pub unknown: Option<String>,
    /// Whether `content` differs from the file in that a secret is masked.
    pub redacted: bool,
}

/// Replays the edits to the file that `path` names, up to position `at` or to the end.
pub(crate) fn replay(
    transcript: &Transcript,
    path: &str,
    at: Option<u32>,
    redactor: Redactor,
) -> Result<Replay> {
    let (file, length) = (file_named(transcript, path, redactor)?, transcript.messages.len() as u32);
    let at = at.unwrap_or(length);
    if !(1..=length).contains(&at) {
        return Err(Error::usage(format!("there is no message {at}: the positions are 1 to {length}")));
    }
    let is_wanted = |other: &str| other == file;
    let mut trace = Trace::of(transcript, &is_wanted, at, redactor);
    let recorded = trace.take(&file);
    let content = recorded.as_ref().ok().map(|text| redactor.clean(text).into_owned());
    let masks = |text: Option<&String>| text.map(|text| text.matches(MASK_PREFIX).count());
    Ok(Replay {
        path: redactor.clean(&file).into_owned(),
        at,
        edits: trace.events,
        redacted: masks(content.as_ref()) > masks(recorded.as_ref().ok()),
        content,
        unknown: recorded.err(),
    })
}

/// The one file of the transcript that a whole path, or the end of one, stands for.
fn file_named(transcript: &Transcript, typed: &str, redactor: Redactor) -> Result<String> {
    let folder = transcript.facts.folders.first().map(|folder| folder.path.as_str());
    let (whole, tail) = (path::resolve(folder, typed), path::resolve(None, typed));
    let is_it = |file: &String| match (path::is_absolute(&tail), path::is_absolute(file)) {
        (true, true) => *file == tail,
        (true, false) => path::ends_with(&tail, file),
        (false, _) => !tail.is_empty() && path::ends_with(file, tail.trim_start_matches('~')),
    };
    let calls = transcript.messages.iter().filter_map(|message| message.call.as_ref());
    let files: BTreeSet<String> = calls.flat_map(|call| call.files()).filter(is_it).collect();
    match files.first() {
        _ if files.contains(&whole) => Ok(whole),
        Some(only) if files.len() == 1 => Ok(only.clone()),
        Some(_) => {
            let names: String = files.iter().map(|file| format!("\n  {}", redactor.clean(file))).collect();
            Err(Error::new(ErrorKind::Ambiguous, format!("{typed} fits several files; name one:{names}")))
        }
        None => Err(Error::not_found(format!("that session did not read or change {typed}"))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::{Call, Kind, Message, Outcome};

    fn replayed(calls: &[(&str, Value, &str)], file: &str, at: Option<u32>) -> Result<Replay> {
        let messages = calls.iter().flat_map(|(tool, input, output)| {
            let call = Call { tool: (*tool).to_owned(), input: input.clone(), folder: Some("/w".to_owned()) };
            let request = Message { call: Some(Box::new(call)), ..Message::new(Kind::ToolCall, "") };
            [request, Message { outcome: Some(Outcome::Ok), ..Message::new(Kind::ToolResult, *output) }]
        });
        let messages = (1..).zip(messages).map(|(n, message)| Message { n, ..message }).collect();
        replay(&Transcript { messages, ..Transcript::default() }, file, at, Redactor { redact: true })
    }

    #[test]
    fn content_is_given_only_where_it_is_known() {
        let read = ("Read", json!({"path": "a.rs"}), "     1\tone\n     2\ttwo");
        let part = ("Read", json!({"path": "a.rs", "limit": 1}), "     1\tone");
        let cut = ("read", json!({"path": "a.rs"}), "one\n\n[Showing lines 1-1 of 2]");
        let edit = |old| ("Edit", json!({"path": "a.rs", "old_string": old, "new_string": "2"}), "");
        let run = |command| ("Bash", json!({"command": command}), "");
        let cases = [
            (vec![read.clone(), edit("two")], None, Some("one\n2")),
            (vec![read.clone(), edit("two")], Some(2), Some("one\ntwo")),
            (vec![read.clone(), run("cargo test")], None, Some("one\ntwo")),
            (vec![read.clone(), edit("three")], None, None),
            (vec![read.clone(), run("sed -i s/a/b/ a.rs")], None, None),
            (vec![read.clone(), run("sed -i s/a/b/ *.rs")], None, None),
            (vec![read, run("cargo fmt")], None, None),
            (vec![edit("two")], None, None),
            (vec![part], None, None),
            (vec![cut], None, None),
        ];
        for (calls, at, expected) in cases {
            let replay = replayed(&calls, "a.rs", at).unwrap();
            assert_eq!(
                (replay.content.as_deref(), replay.unknown.is_none()),
                (expected, expected.is_some()),
                "{calls:?}"
            );
        }
    }

    #[test]
    fn a_masked_secret_is_said() {
        let token = ["ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
        let replay =
            replayed(&[("Write", json!({"path": ".env", "content": token}), "")], ".env", None).unwrap();
        let text = replay.to_string();
        assert!(replay.redacted && text.contains("secret masked") && !text.contains(&token));
    }

    #[test]
    fn a_name_must_fit_one_file() {
        let calls = ["a/mod.rs", "b/mod.rs"].map(|path| ("Write", json!({"path": path, "content": "x"}), ""));
        let kind = |file, at| replayed(&calls, file, at).err().map(|error| error.kind());
        assert_eq!(kind("a/mod.rs", None), None);
        assert_eq!(kind("mod.rs", None), Some(ErrorKind::Ambiguous));
        assert_eq!(kind("c.rs", None), Some(ErrorKind::NotFound));
        assert_eq!(kind("a/mod.rs", Some(9)), Some(ErrorKind::Usage));
    }
}
