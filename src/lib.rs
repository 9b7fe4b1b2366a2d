//! Search everything that your coding agents said and did.

mod archive;
mod calls;
#[doc(hidden)]
pub mod cli;
mod config;
mod env;
mod error;
mod files;
mod history;
mod index;
mod mcp;
mod model;
mod ops;
mod prices;
mod query;
mod read;
mod refresh;
mod render;
mod search;
mod semantic;
mod settings;
mod sources;
mod text;
mod tui;
mod view;
