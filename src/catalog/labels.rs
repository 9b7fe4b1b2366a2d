//! What a session can be looked up by.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::store::Draft;
use super::{Catalog, SessionEntry, Table};
use crate::model::{Remote, SessionId, Time, path};
use crate::text::tokenize;

/// A longer value is looked up by its start.
const LONGEST: usize = 4096;
/// Ends a value. No text has this byte, so a value sorts after every longer one that starts so.
const END: &[u8] = b"\xff";

/// A session may have several values for one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label {
    Agent,
    /// An id that any of its transcripts goes by or refers to, in lower case.
    Name,
    /// The machine or configured home that a transcript came from. It is empty for this machine's own.
    Machine,
    /// A working folder, or the project that one lies in.
    Folder,
    /// A project on this machine.
    Project,
    /// The words of its main project's name or of its repository's, joined.
    ProjectName,
    /// Its [`Site`].
    Site,
    /// A repository's former name in lower case, a zero byte, and the name that it moved to.
    Move,
    Branch,
    /// A word of its title or slug.
    Title,
    /// That it has a summary. The value is empty.
    Summary,
    /// A [`Facts::folder_key`](crate::model::Facts::folder_key).
    FolderKey,
    /// One of its transcripts' [`ties`](super::TranscriptEntry::ties), as a [`Label::number`].
    Tie,
    /// Its [`family`](super::Links::family), as a [`Label::number`].
    Family,
    /// The day on which its span ends, as a [`Label::day`].
    LastDay,
}

impl Label {
    pub fn number(number: u64) -> String {
        format!("{number:x}")
    }

    /// Later days sort later.
    fn day(time: Time) -> String {
        format!("{:05x}", (time.0 / Time::DAY).clamp(0, 0xf_ffff))
    }

    fn key(self, start: &str) -> Vec<u8> {
        [&[Table::Labels as u8, self as u8], &start.as_bytes()[..start.floor_char_boundary(LONGEST)]].concat()
    }
}

/// Where a session mostly worked, with the repository that the session itself knows that to be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Site<'a> {
    pub project: &'a str,
    /// Its first working folder in that project, which may be a worktree elsewhere.
    pub folder: &'a str,
    pub remote: Option<&'a str>,
}

impl<'a> Site<'a> {
    pub fn of(session: &'a SessionEntry) -> Option<Self> {
        let main = session.links.project.as_deref()?;
        let (folder, project) = session.folders().find(|(_, project)| *project == main)?;
        Some(Self { project, folder, remote: session.remote().map(|remote| &*remote.name) })
    }

    /// How the labels of a project's sites start, however it is spelled.
    pub fn start(project: &str) -> String {
        format!("{}\0", path::key(project))
    }

    fn label(self) -> String {
        Self::start(self.project) + &[self.project, self.remote.unwrap_or_default(), self.folder].join("\0")
    }

    pub fn parse(label: &'a str) -> Option<Self> {
        let [_, project, remote, folder] = label.splitn(4, '\0').collect_array()?;
        Some(Self { project, folder, remote: Some(remote).filter(|remote| !remote.is_empty()) })
    }
}

pub(super) fn put(draft: &mut Draft, session: &SessionEntry) {
    let id = session.id().0.to_be_bytes();
    let mut put = |label: Label, value: &str| draft.put(&[&label.key(value), END, &id], &[]);
    put(Label::Agent, &session.agent);
    put(Label::LastDay, &Label::day(session.span().end));
    put(Label::Name, &session.name.to_ascii_lowercase());
    for entry in &session.transcripts {
        let (facts, machine) = (&entry.facts, entry.stream.machine.as_deref());
        // A summary may be made on any machine.
        if facts.summary.is_none() {
            put(Label::Machine, machine.unwrap_or_default());
        }
        entry.names().for_each(|name| put(Label::Name, &name.to_ascii_lowercase()));
        entry.ties().for_each(|identity| put(Label::Tie, &Label::number(identity)));
        facts.folders.iter().filter(|_| machine.is_none()).for_each(|it| put(Label::Project, it.project()));
        facts.folder_key.iter().filter(|_| facts.folders.is_empty()).for_each(|it| put(Label::FolderKey, it));
    }
    session.folders().flat_map(<[&str; 2]>::from).for_each(|folder| put(Label::Folder, folder));
    session.facts().flat_map(|facts| &facts.branches).for_each(|branch| put(Label::Branch, branch));
    session.summary().iter().for_each(|_| put(Label::Summary, ""));
    session.links.family.iter().for_each(|family| put(Label::Family, &Label::number(family.0)));
    for title in [session.title(), session.slug()].into_iter().flatten() {
        tokenize(title, |token| put(Label::Title, token.text));
    }
    Site::of(session).iter().for_each(|site| put(Label::Site, &site.label()));
    for Remote { name, former, .. } in
        session.facts().flat_map(|facts| &facts.folders).flat_map(|it| &it.remote)
    {
        former.iter().for_each(|former| put(Label::Move, &format!("{}\0{name}", former.to_lowercase())));
    }
    for project in session.links.project.iter().chain(session.remote().map(|remote| &remote.name)) {
        let mut words = String::new();
        tokenize(path::name(project), |token| words.push_str(if token.is_whole { "" } else { token.text }));
        put(Label::ProjectName, &words);
    }
}

impl Catalog {
    /// The sessions that have that value.
    pub fn labelled(&self, label: Label, value: &str) -> impl Iterator<Item = SessionId> + use<'_> {
        self.sessions_under([&label.key(value), END].concat(), "")
    }

    /// The sessions that have a value which starts so, some more than once.
    pub fn labelled_from(&self, label: Label, start: &str) -> impl Iterator<Item = SessionId> + use<'_> {
        self.sessions_under(label.key(start), "")
    }

    /// The sessions that end on the day of `time`, or later.
    pub fn ending_from(&self, time: Time) -> impl Iterator<Item = SessionId> + use<'_> {
        self.sessions_under(Label::LastDay.key(""), &Label::day(time))
    }

    /// The sessions that have a value which passes `test`.
    pub fn labelled_if(&self, label: Label, test: impl Fn(&str) -> bool) -> FxHashSet<SessionId> {
        self.values(label)
            .filter(|value| test(value))
            .flat_map(|value| self.labelled(label, &value))
            .collect()
    }

    /// Every value that any session has, each once.
    pub fn values(&self, label: Label) -> impl Iterator<Item = Cow<'_, str>> {
        self.values_from(label, "")
    }

    /// What follows `start` in each of those that start so.
    pub fn values_from(&self, label: Label, start: &str) -> impl Iterator<Item = Cow<'_, str>> + use<'_> {
        let prefix = label.key(start);
        let first_from = move |from: &[u8]| {
            let (key, _) = self.store.scan(prefix.clone(), from).next()?;
            key.get(..key.len().checked_sub(END.len() + size_of::<SessionId>())?)
        };
        let first = first_from(&[]);
        let after =
            move |value: &&[u8]| first_from(&[value, END, &[0xff; size_of::<SessionId>() + 1]].concat());
        std::iter::successors(first, after).map(String::from_utf8_lossy)
    }

    fn sessions_under(&self, prefix: Vec<u8>, from: &str) -> impl Iterator<Item = SessionId> + use<'_> {
        let ids = self.store.scan(prefix, from.as_bytes()).filter_map(|(key, _)| key.last_chunk());
        ids.map(|id| SessionId(u64::from_be_bytes(*id)))
    }
}
