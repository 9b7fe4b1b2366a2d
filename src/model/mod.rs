//! The one model into which every agent's history is read.

mod facts;
mod fix;
mod message;
pub(crate) mod path;
mod session;
mod stream;
mod summary;
mod time;
mod transcript;
mod usage;

pub(crate) use facts::{Facts, Folder, Naming, Part, Spill};
pub(crate) use fix::Fix;
pub use message::Kind;
pub(crate) use message::{Call, Message, Outcome, hash};
pub(crate) use session::{Resume, Session};
pub(crate) use stream::{Stamp, State, Stream, path_bytes};
pub(crate) use summary::Summary;
pub(crate) use time::{Period, Time};
pub(crate) use transcript::{Damage, Exchange, Transcript};
pub(crate) use usage::{Tokens, Usage};
