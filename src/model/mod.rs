//! The one model into which every agent's history is read.

mod facts;
mod message;
pub(crate) mod path;
mod session;
mod summary;
mod time;
mod transcript;
mod usage;

pub(crate) use facts::{Facts, Folder, Naming, Part, Spill};
pub use message::Kind;
pub(crate) use message::{Call, Message, Outcome, hash};
pub(crate) use session::{Resume, Session};
pub(crate) use summary::Summary;
pub(crate) use time::{Period, Time};
pub(crate) use transcript::{Exchange, Transcript};
pub(crate) use usage::{Tokens, Usage};
