//! `--watch`.
