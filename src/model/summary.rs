//! What a language model wrote about a session.

use serde::{Deserialize, Serialize};

/// The result of `--summarize` for one session. The archive keeps it as JSON with these names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    pub summary: String,
    pub topics: Vec<String>,
    pub tags: Vec<String>,
    pub learnings: Vec<String>,
    /// `bug-fix`, `feature`, `refactor`, `exploration`, `question` or `other`.
    #[serde(rename = "type")]
    pub kind: String,
    pub languages: Vec<String>,
    pub tools: Vec<String>,
    pub files: Vec<String>,
    /// `yes`, `partial`, `no` or `unclear`.
    pub outcome: String,
    /// The model that wrote it, as `provider:model`.
    pub model: String,
    /// How many messages of every kind the session had then.
    pub messages: u32,
}

impl Summary {
    /// Every text that the model wrote.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { summary, topics, tags, learnings, languages, tools, files, .. } = self;
        [topics, tags, learnings, languages, tools, files].into_iter().flatten().chain([summary])
    }
}
