//! `--summarize`.
