//! Search by meaning.

use crate::error::{Error, Result};
use crate::search::{Answer, Request};
use crate::view::View;

/// Searches by words and by meaning together.
pub(crate) fn search(_view: &View, _request: &Request) -> Result<Answer> {
    Err(Error::declined("--semantic is not built yet"))
}

/// Embeds what is new, if embedding has ever been used.
pub(crate) fn keep_up(_view: &View) -> Result<()> {
    Ok(())
}

/// Removes from disk every vector whose message is no longer in the view.
pub(crate) fn prune(_view: &View) -> Result<()> {
    Ok(())
}
