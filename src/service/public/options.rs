//! Filters and paging.

use std::time::SystemTime;

use crate::model::Kind;
use crate::search::Request;

/// Which sessions a search or listing keeps, and how many it gives. Every filter must hold.
///
/// ```
/// use recall::{Kind, Options};
///
/// let commands_in_shop = Options::new().project("shop").kind(Kind::ToolCall).limit(5);
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options(Request);

impl Options {
    /// No filter, ten sessions, and three hits for each.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps work at or under a path, or in the project of that name.
    pub fn project(self, project: impl Into<String>) -> Self {
        self.with(|it| it.filter.project = Some(project.into()))
    }

    /// Keeps the sessions of that agent. Call it again to keep another's too.
    pub fn source(self, name: impl Into<String>) -> Self {
        self.with(|it| it.filter.sources.push(name.into()))
    }

    /// Keeps messages of that kind. Call it again to keep another too.
    pub fn kind(self, kind: Kind) -> Self {
        self.with(|it| it.filter.kinds.push(kind))
    }

    /// Keeps activity from that instant on.
    pub fn since(self, time: SystemTime) -> Self {
        self.with(|it| it.filter.period.start = time.into())
    }

    /// Keeps activity before that instant.
    pub fn before(self, time: SystemTime) -> Self {
        self.with(|it| it.filter.period.end = time.into())
    }

    /// Keeps the one session whose id is or starts with `id`.
    pub fn session(self, id: impl Into<String>) -> Self {
        self.with(|it| it.filter.session = Some(id.into()))
    }

    /// Keeps sessions on that git branch.
    pub fn branch(self, branch: impl Into<String>) -> Self {
        self.with(|it| it.filter.branch = Some(branch.into()))
    }

    /// Keeps sessions that read or changed the file whose path is or ends with `path`.
    pub fn file(self, path: impl Into<String>) -> Self {
        self.with(|it| it.filter.file = Some(path.into()))
    }

    /// Sets whether the query is literal text.
    pub fn exact(self, exact: bool) -> Self {
        self.with(|it| it.exact = exact)
    }

    /// Sets whether passages are also found by meaning. See [`History::embed`](crate::History::embed).
    pub fn semantic(self, semantic: bool) -> Self {
        self.with(|it| it.semantic = semantic)
    }

    /// Sets whether partial matches and corrections are left out.
    pub fn strict(self, strict: bool) -> Self {
        self.with(|it| it.strict = strict)
    }

    /// Gives at most that many sessions.
    pub fn limit(self, sessions: usize) -> Self {
        self.with(|it| it.limit = sessions)
    }

    /// Skips that many sessions.
    pub fn offset(self, sessions: usize) -> Self {
        self.with(|it| it.offset = sessions)
    }

    /// Gives at most that many hits for each session.
    pub fn hits(self, hits: usize) -> Self {
        self.with(|it| it.hits = hits)
    }

    fn with(mut self, change: impl FnOnce(&mut Request)) -> Self {
        change(&mut self.0);
        self
    }

    pub(super) fn request(&self, query: &str) -> Request {
        Request { query: query.to_owned(), ..self.0.clone() }
    }
}
