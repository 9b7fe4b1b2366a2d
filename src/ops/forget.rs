//! `--forget`.
