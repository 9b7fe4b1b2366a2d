//! Answers and transcripts as text, in every format.

mod diff;
pub(crate) mod export;
pub(crate) mod json;
pub(crate) mod messages;
pub(crate) mod overview;
pub(crate) mod plain;
pub(crate) mod stats;
pub(crate) mod terminal;
pub(crate) mod units;
