//! The `search` tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::{self, Budget};
use super::tool::{self, Tool};
use crate::config::List;
use crate::error::Result;
use crate::model::Fix;
use crate::render::json::time;
use crate::search::{Filter, Match, Matched, Request};
use crate::view::View;

/// No budget that an agent can afford holds more sessions, or more hits of one.
const MOST: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    /// Words, a pasted error, a plain question, "a phrase", prefix*, OR, NOT. Leave out to list the latest sessions.
    query: Option<String>,
    /// A folder (`.` is the current one) or a project's name.
    project: Option<String>,
    /// Only the last N days.
    days: Option<u32>,
    /// 2026-03-04, yesterday, last week, 3d.
    since: Option<String>,
    /// As `since`; inclusive.
    until: Option<String>,
    /// Agents: claude, codex, pi, gemini, cursor, opencode, copilot, aider, windsurf.
    #[serde(default)]
    #[schemars(schema_with = "tool::names_schema")]
    source: List<String>,
    /// Kinds of message to search.
    #[serde(default, rename = "in")]
    #[schemars(schema_with = "tool::kinds_schema")]
    kinds: List<String>,
    /// Search inside the session with this id.
    session: Option<String>,
    /// Sessions on this git branch.
    branch: Option<String>,
    /// Sessions that called this tool.
    tool: Option<String>,
    /// Sessions that read or changed this file.
    file: Option<String>,
    /// The session that made this commit.
    commit: Option<String>,
    /// Sessions from this configured home.
    machine: Option<String>,
    /// Summarized sessions with one of these tags.
    #[serde(default)]
    #[schemars(schema_with = "tool::names_schema")]
    tag: List<String>,
    /// Summarized sessions on this topic.
    topic: Option<String>,
    /// Summarized sessions of this type.
    #[serde(rename = "type")]
    #[schemars(extend("enum" = WORKS))]
    work: Option<String>,
    /// Summarized sessions with this outcome.
    #[schemars(extend("enum" = OUTCOMES))]
    outcome: Option<String>,
    /// Match `query` as literal text.
    #[serde(default)]
    exact: bool,
    /// No partial matches or corrections.
    #[serde(default)]
    strict: bool,
    /// Also match by meaning. Slower.
    #[serde(default)]
    semantic: bool,
    /// Sessions to give.
    #[serde(default = "tool::count::<5>")]
    limit: usize,
    /// Sessions to skip.
    #[serde(default)]
    offset: usize,
    /// Hits for each session.
    #[serde(default = "tool::count::<2>")]
    hits: usize,
    #[serde(default = "Budget::of::<5000>")]
    max_bytes: Budget,
}

const WORKS: [&str; 6] = ["bug-fix", "feature", "refactor", "exploration", "question", "other"];
const OUTCOMES: [&str; 4] = ["yes", "partial", "no", "unclear"];

#[derive(Serialize, JsonSchema)]
pub(super) struct Reply {
    sessions: Vec<Session>,
    /// How many sessions match, on all pages.
    total: usize,
    /// Whether there may be history that was not searched.
    stale: bool,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Session {
    id: String,
    source: String,
    project: Option<String>,
    /// Its title, or else its first prompt.
    title: Option<String>,
    updated: Option<String>,
    /// `partial`, `corrected` or `semantic`, unless it has all the words.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    how: Option<&'static str>,
    hit_count: usize,
    hits: Vec<Hit>,
}

#[derive(Serialize, JsonSchema)]
struct Hit {
    /// What to give `read`: the session's id, or the path of the part of it that holds this hit.
    file: String,
    n: u32,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    text: String,
    /// Whether it was rewound.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    abandoned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Fix>,
}

impl Tool for Search {
    const NAME: &str = "search";
    const ABOUT: &str = "Search past sessions of all coding agents: chat, commands, their output and edits. \
        Start here. A hit on an error comes with its `fix`. For a hit's surroundings, give its `file` and `n` to `read`.";
    type Reply = Reply;

    fn run(&self, view: &View) -> Result<Reply> {
        let answer = crate::ops::search(view, &self.request(view)?)?;
        let mut reply = Reply {
            sessions: answer.sessions.into_iter().map(|matched| Session::new(view, matched)).collect(),
            total: answer.total,
            stale: answer.stale,
            notes: answer.notes.into_iter().chain(budget::warnings(view)).collect(),
        };
        reply.notes.extend((answer.indexed_sessions == 0).then(|| "No transcripts were found.".to_owned()));
        if reply.fit(self.max_bytes) {
            reply.notes.push("Hits were cut to fit; raise max_bytes.".to_owned());
        }
        let seen = self.offset.saturating_add(reply.sessions.len());
        if seen < reply.total {
            reply.notes.push(format!("{} more sessions; call again with offset={seen}.", reply.total - seen));
        }
        Ok(reply)
    }
}

impl Search {
    fn request(&self, view: &View) -> Result<Request> {
        if self.exact && self.semantic {
            return Err(crate::error::Error::usage("give `exact` or `semantic`, not both"));
        }
        let (since, until) = (self.since.as_deref(), self.until.as_deref());
        let filter = Filter {
            project: self.project.clone(),
            period: Filter::period(self.days, since, until, view.settings.env.now())?,
            sources: self.source.0.clone(),
            machine: self.machine.clone(),
            kinds: tool::kinds(&self.kinds.0)?,
            session: self.session.clone(),
            branch: self.branch.clone(),
            tool: self.tool.clone(),
            file: self.file.clone(),
            commit: self.commit.clone(),
            tags: self.tag.0.clone(),
            topic: self.topic.clone(),
            work: tool::one_of("type", self.work.as_deref(), &WORKS)?,
            outcome: tool::one_of("outcome", self.outcome.as_deref(), &OUTCOMES)?,
            include_caller: false,
        };
        let Self { exact, semantic, strict, offset, .. } = *self;
        let (query, limit, hits) =
            (self.query.clone().unwrap_or_default(), self.limit.min(MOST), self.hits.min(MOST));
        Ok(Request { query, filter, exact, semantic, strict, offset, limit, hits })
    }
}

impl Reply {
    /// Drops sessions from the end, then parts of the only one left. Returns whether it came to that.
    fn fit(&mut self, budget: Budget) -> bool {
        let mut is_cut = false;
        while !budget.holds(self) {
            let [only] = &mut self.sessions[..] else {
                if self.sessions.pop().is_none() {
                    break;
                }
                continue;
            };
            is_cut = true;
            match &mut only.hits[..] {
                [Hit { fix: fix @ Some(_), .. }] => *fix = None,
                [] | [_] => break,
                _ => drop(only.hits.pop()),
            }
        }
        is_cut
    }
}

impl Session {
    fn new(view: &View, Matched { session, key, how, hit_count, hits, .. }: Matched) -> Self {
        // An id is a third as long as a path, but stands for the main transcript only if it is unique.
        let is_named = view.named(view.sessions(), &session.id) == [key];
        let hits = hits.into_iter().map(|hit| Hit {
            file: if is_named && hit.file == session.file { session.id.clone() } else { hit.file },
            n: hit.n,
            kind: hit.kind.name(),
            tool: hit.tool,
            text: hit.text,
            abandoned: hit.abandoned,
            fix: hit.fix,
        });
        Self {
            hits: hits.collect(),
            id: session.id,
            source: session.source,
            project: session.project,
            title: session.title.or(session.first_prompt),
            updated: time(session.updated),
            how: (how != Match::All).then(|| how.name()),
            hit_count,
        }
    }
}
