//! Answers and transcripts as text, in every format.

pub(crate) mod json;
pub(crate) mod plain;
