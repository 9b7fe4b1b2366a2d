//! `--setup`.
