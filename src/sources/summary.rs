//! The summaries that `--summarize` puts in the archive. They are on no disk, and are never found.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Head, Origin, Parser, Shape, Sink, Source, Walk};
use crate::env::Home;
use crate::model::{Kind, Message, Part, Summary};

pub(crate) const NAME: &str = "summary";

/// A summary as it is archived: one JSON line.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Note {
    pub agent: String,
    pub session: String,
    pub summary: Summary,
}

#[cfg(feature = "summarize")]
impl Note {
    /// The name of its stream.
    pub fn name(&self) -> String {
        format!("{NAME}:{}:{}", self.agent, self.session)
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("strings and numbers always serialize")
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summaries;

impl Source for Summaries {
    fn name(&self) -> &str {
        NAME
    }

    fn agent(&self) -> &str {
        ""
    }

    fn roots(&self, _home: &Home<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    fn find(&self, _root: &Path, _walk: &Walk) {}

    fn recognize(&self, _path: &Path, _head: &Head<'_>) -> Option<Shape> {
        None
    }

    fn parser(&self, _origin: &Origin<'_>) -> Box<dyn Parser> {
        Box::new(Self)
    }
}

impl Parser for Summaries {
    fn needs_whole(&self) -> bool {
        true
    }

    fn whole(&mut self, text: &str, out: &mut Sink) {
        let Note { agent, session, summary } = match serde_json::from_str(text) {
            Ok(note) => note,
            Err(error) => return out.damaged(1, error.to_string()),
        };
        (out.facts.agent, out.facts.id, out.facts.part) = (Some(agent), session, Part::Side);
        let digest = std::slice::from_ref(&summary.summary);
        for (field, texts) in [
            ("summary", digest),
            ("learning", &summary.learnings),
            ("topic", &summary.topics),
            ("tag", &summary.tags),
        ] {
            texts.iter().for_each(|text| {
                out.push(Message { tool: Some(field.to_owned()), ..Message::new(Kind::Summary, text) })
            });
        }
        out.facts.summary = Some(Box::new(summary));
    }
}
