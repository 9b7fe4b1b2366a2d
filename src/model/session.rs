//! A session as users see it, whatever number of files it is made of.

use serde::Serialize;

use super::{Summary, Time, Tokens};

/// A session's description. Its texts are masked and safe to print.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Session {
    pub id: String,
    /// The agent's name.
    pub source: String,
    /// Where most of the work happened.
    pub project: Option<String>,
    /// Every working folder, as recorded.
    pub projects: Vec<String>,
    pub branch: Option<String>,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub started: Option<Time>,
    pub updated: Option<Time>,
    /// The main transcript, in a form that `read-session` accepts.
    pub file: String,
    /// Whether only the archive has it.
    pub deleted: bool,
    pub machine: Option<String>,
    /// The session that this one was forked from.
    pub parent: Option<String>,
    /// How many chat messages it has.
    pub messages: u32,
    /// How many messages of every kind it has.
    pub length: u32,
    /// Whether it is one exchange that another tool set off.
    pub automated: bool,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    /// Whether any of the cost comes from the price table, not from the agent's own record.
    pub cost_estimated: Option<bool>,
    pub resume: Option<Resume>,
    pub summary: Option<Summary>,
}

impl Session {
    /// Enough of the id to tell sessions apart at a glance.
    pub fn short_id(&self) -> String {
        self.id.chars().take(12).collect()
    }

    pub fn project_name(&self) -> Option<&str> {
        self.project.as_deref().map(super::path::name)
    }
}

/// The command that reopens a session in its agent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Resume {
    /// The folder from which the agent will find the session.
    pub cwd: Option<String>,
    pub argv: Vec<String>,
    /// Variables that point the agent at the account which holds the session.
    #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub env: std::collections::BTreeMap<String, String>,
}
