//! What followed a failure.

/// The edits that put a failure right.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fix {}
