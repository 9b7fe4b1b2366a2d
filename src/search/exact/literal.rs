//! Text that is sought as it stands.

use std::ops::Range;

use memchr::memmem;

use crate::text::{Fragment, fragments};

/// Text to be found as it is, or with any white space between its words.
#[derive(Debug, Clone)]
pub(crate) struct Literal {
    /// The whole text, or its words.
    pieces: Vec<String>,
    is_folded: bool,
}

impl Literal {
    pub fn as_typed(text: &str) -> Self {
        Self { pieces: vec![text.to_owned()], is_folded: false }
    }

    /// The same words with any white space between them, if that finds anything more.
    pub(super) fn folded(&self) -> Option<Self> {
        let pieces: Vec<String> = self.pieces[0].split_whitespace().map(str::to_owned).collect();
        (!pieces.is_empty() && pieces != self.pieces).then_some(Self { pieces, is_folded: true })
    }

    pub(super) fn fragments(&self) -> Vec<Fragment> {
        self.pieces.iter().flat_map(|piece| fragments(piece)).collect()
    }

    pub fn is_folded(&self) -> bool {
        self.is_folded
    }

    /// Where it occurs in `text`.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let finder = memmem::Finder::new(&self.pieces[0]);
        let mut from = 0;
        let starts = std::iter::from_fn(move || {
            let start = from + finder.find(text.as_bytes().get(from..)?)?;
            from = start + 1;
            Some(start)
        });
        starts.filter_map(|start| {
            let after = |rest: &'a str, piece: &String| {
                rest.strip_prefix(char::is_whitespace)?.trim_start().strip_prefix(piece)
            };
            let rest = self.pieces[1..].iter().try_fold(&text[start + self.pieces[0].len()..], after)?;
            Some(start..text.len() - rest.len())
        })
    }

    /// How often it occurs in `text`, as far as that matters to a score.
    pub(super) fn count(&self, text: &str) -> usize {
        self.find(text).take(16).count()
    }
}
