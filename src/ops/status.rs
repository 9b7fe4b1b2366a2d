//! `--status`.
