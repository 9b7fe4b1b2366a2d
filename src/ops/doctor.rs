//! `--doctor`.
