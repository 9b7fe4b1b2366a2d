//! `--edits`.
