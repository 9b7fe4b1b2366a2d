//! One session's edits to one file, and what they made of it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::trace::{Event, Trace};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Transcript, path};
use crate::text::{MASK_PREFIX, Outlet};

/// A file at one position of a transcript. Its texts are safe to show.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Replay {
    pub path: String,
    pub at: u32,
    pub edits: Vec<Event>,
    /// The whole file, where the transcript holds enough to know it.
    pub content: Option<String>,
    /// Why it does not.
    pub unknown: Option<String>,
    /// Whether `content` differs from the file in that a secret is masked.
    pub redacted: bool,
}

/// Replays the edits to the file that `path` names, up to position `at` or to the end.
pub(crate) fn replay(transcript: &Transcript, path: &str, at: Option<u32>, outlet: Outlet) -> Result<Replay> {
    let (file, length) = (file_named(transcript, path, outlet)?, transcript.messages.len() as u32);
    let at = at.unwrap_or(length);
    if !(1..=length).contains(&at) {
        return Err(Error::usage(format!("there is no message {at}: the positions are 1 to {length}")));
    }
    let is_wanted = |other: &str| other == file;
    let mut trace = Trace::of(transcript, &is_wanted, at, outlet);
    let recorded = trace.take(&file);
    let content = recorded.as_ref().ok().map(|text| outlet.clean(text).into_owned());
    let masks = |text: Option<&String>| text.map(|text| text.matches(MASK_PREFIX).count());
    Ok(Replay {
        path: outlet.clean(&file).into_owned(),
        at,
        edits: trace.events,
        redacted: masks(content.as_ref()) > masks(recorded.as_ref().ok()),
        content,
        unknown: recorded.err(),
    })
}

/// The one file of the transcript that a whole path, or the end of one, stands for.
fn file_named(transcript: &Transcript, typed: &str, outlet: Outlet) -> Result<String> {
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
            let names: String = files.iter().map(|file| format!("\n  {}", outlet.clean(file))).collect();
            Err(Error::new(ErrorKind::Ambiguous, format!("{typed} fits several files; name one:{names}")))
        }
        None => Err(Error::not_found(format!("that session did not read or change {typed}"))),
    }
}
