//! `--stats`.
