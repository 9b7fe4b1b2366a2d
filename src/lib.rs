//! Search everything that your coding agents said and did.

mod calls;
mod env;
mod error;
mod model;
mod sources;
mod text;
