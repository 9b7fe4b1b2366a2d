//! What index and catalog must do to catch up with the archive.

use super::{Snapshot, plan};
use crate::catalog::TranscriptEntry;
use crate::error::Result;
use crate::model::{Stream, TranscriptId};
use crate::settings::Settings;

/// Up to this many new bytes are indexed in memory by each search, which is quicker than writing.
const LONGEST_TAIL: u64 = 48 << 10;
const MOST_IN_TAIL: usize = 64;

pub(super) struct Backlog {
    pub tasks: Vec<Task>,
    /// Whether it is time to write the index.
    pub is_due: bool,
}

/// What has become of one stream.
pub(super) struct Task {
    pub id: TranscriptId,
    pub old: Option<TranscriptEntry>,
    /// Missing if it has left the archive.
    pub new: Option<Stream>,
    pub action: Action,
}

/// What is done about a stream's documents.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Keep,
    /// Its parser goes on from where it was left.
    Append,
    /// It is parsed from its start, in place of any that it has.
    Parse,
    Drop,
}

/// What can read a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Parser {
    /// A program that embeds recall may have archived it.
    Unknown,
    /// Its version is not the one that made the index.
    Changed,
    Whole,
    Resumable,
}

impl Backlog {
    pub fn of(settings: &Settings, snapshot: &Snapshot) -> Result<Self> {
        let (index, catalog) = (&snapshot.index, &snapshot.catalog);
        let mut changed = settings.parsers();
        changed.retain(|source, version| index.manifest.parsers.get(source) != Some(version));
        let task = |id, old: Option<TranscriptEntry>, new: Option<Stream>| {
            let parser = match new.as_ref().and_then(|new| Some((new, settings.reader(new)?))) {
                None => Parser::Unknown,
                Some((new, _)) if changed.contains_key(&new.source) => Parser::Changed,
                Some((_, reader)) if reader.can_resume() => Parser::Resumable,
                Some(_) => Parser::Whole,
            };
            Task { id, action: Action::between(old.as_ref(), new.as_ref(), parser), old, new }
        };
        let mut tasks = Vec::new();
        for (&id, new) in &snapshot.news {
            tasks.push(task(id, catalog.find_transcript(id)?, new.clone()));
        }
        for old in catalog.transcripts().take_while(|_| !changed.is_empty()) {
            let (old, news) = (old?, &snapshot.news);
            if changed.contains_key(&old.stream.source) && !news.contains_key(&old.id()) {
                let stream = old.stream.clone();
                tasks.push(task(old.id(), Some(old), Some(stream)));
            }
        }
        let is_due = !changed.is_empty() || snapshot.has_erasure || !is_tail(&tasks);
        Ok(Self { tasks, is_due })
    }

    pub fn bytes(&self) -> u64 {
        self.tasks.iter().map(Task::bytes).sum()
    }

    /// Leaves the oldest transcripts as they are, so that the rest fit in `budget`. Returns whether any is.
    pub fn keep_newest(&mut self, budget: u64) -> bool {
        let modified = |task: &Task| task.new.as_ref().map_or(0, |new| new.stamp.modified);
        plan::keep_newest(&mut self.tasks, budget, |task| (modified(task), task.bytes()))
    }
}

/// Whether these tasks are little enough for every search to do them again. One that moves a
/// transcript into or out of a session never is, since that may mean a search for its copies.
fn is_tail(tasks: &[Task]) -> bool {
    let stays = |task: &Task| match (&task.old, &task.new) {
        (Some(old), Some(new)) => old.stream.state == new.state && old.stream.machine == new.machine,
        _ => false,
    };
    tasks.len() <= MOST_IN_TAIL
        && tasks.iter().all(stays)
        && tasks.iter().map(Task::bytes).sum::<u64>() <= LONGEST_TAIL
}

impl Action {
    fn between(old: Option<&TranscriptEntry>, new: Option<&Stream>, parser: Parser) -> Self {
        let Some(new) = new.filter(|new| new.state.is_transcript()) else { return Self::Drop };
        let reads_the_same =
            |old: &&TranscriptEntry| old.stream.path == new.path && old.stream.context == new.context;
        match (old.filter(reads_the_same).and_then(|old| old.parsed), parser) {
            (_, Parser::Unknown) => Self::Keep,
            (None, _) | (_, Parser::Changed) => Self::Parse,
            (Some(parsed), _) if parsed == new.length => Self::Keep,
            (Some(parsed), Parser::Resumable) if parsed < new.length => Self::Append,
            (Some(_), _) => Self::Parse,
        }
    }
}

impl Task {
    /// How many bytes it parses.
    pub fn bytes(&self) -> u64 {
        let length = self.new.as_ref().map_or(0, |new| new.length);
        match self.action {
            Action::Keep | Action::Drop => 0,
            Action::Append => length - self.old.as_ref().and_then(|old| old.parsed).unwrap_or(0),
            Action::Parse => length,
        }
    }

    /// Whether documents that it has are deleted.
    pub fn drops(&self) -> bool {
        matches!(self.action, Action::Parse | Action::Drop)
            && self.old.as_ref().is_some_and(|old| old.parsed.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::State;

    fn task(new: Option<Stream>, parser: Parser) -> Task {
        let stream = Stream { length: 1 << 20, ..Stream::default() };
        let old = Some(TranscriptEntry { parsed: Some(stream.length), stream, ..TranscriptEntry::default() });
        Task { id: TranscriptId(1), action: Action::between(old.as_ref(), new.as_ref(), parser), old, new }
    }

    #[test]
    fn each_change_gets_the_least_work_that_covers_it() {
        let same = Stream { length: 1 << 20, ..Stream::default() };
        let grown = Stream { length: same.length + 100, ..same.clone() };
        let in_state = |state| Some(Stream { state, ..same.clone() });
        // What happened, the action, and whether it may wait in the tail.
        let cases = [
            ("touched", Some(same.clone()), Parser::Resumable, Action::Keep, true),
            ("appended to", Some(grown.clone()), Parser::Resumable, Action::Append, true),
            (
                "much appended",
                Some(Stream { length: 2 << 20, ..same.clone() }),
                Parser::Resumable,
                Action::Append,
                false,
            ),
            ("grown, and parsed whole", Some(grown.clone()), Parser::Whole, Action::Parse, false),
            ("grown, with no parser", Some(grown), Parser::Unknown, Action::Keep, true),
            ("a new parser", Some(same.clone()), Parser::Changed, Action::Parse, false),
            (
                "moved",
                Some(Stream { path: "other".into(), ..same.clone() }),
                Parser::Resumable,
                Action::Parse,
                false,
            ),
            ("deleted by its agent", in_state(State::Gone), Parser::Resumable, Action::Keep, false),
            ("excluded", in_state(State::Refused), Parser::Resumable, Action::Drop, false),
            ("forgotten", None, Parser::Unknown, Action::Drop, false),
        ];
        for (name, new, parser, action, may_wait) in cases {
            let task = task(new, parser);
            assert_eq!(
                (task.action, task.drops()),
                (action, matches!(action, Action::Parse | Action::Drop)),
                "{name}"
            );
            assert_eq!(is_tail(&[task]), may_wait, "{name}");
        }
    }

    #[test]
    fn a_new_transcript_is_parsed_and_written_at_once() {
        let new = Some(Stream { length: 10, ..Stream::default() });
        let action = Action::between(None, new.as_ref(), Parser::Resumable);
        let task = Task { id: TranscriptId(1), old: None, new, action };
        assert!(action == Action::Parse && !task.drops() && !is_tail(&[task]));
    }
}
